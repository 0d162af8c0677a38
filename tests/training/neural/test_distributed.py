"""Training under torchrun."""

import json
import os
import subprocess
import sys

import pytest

from tests.support import EN_TEST, SMALL_NETWORK, format_flags
from transparse.training.neural.torchrun_environment import get_process_ranks

TRAIN_ARGUMENTS = [
    "train",
    "--system",
    "tree-pointer",
    "--system",
    "srl-pointer",
    EN_TEST,
    "--device=cpu",
    *format_flags(SMALL_NETWORK),
]
TRAIN_ARGUMENTS += ["--epochs=2", "--threads=1", "--schedule=plateau"]


def run_torchrun(*arguments):
    command = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    command += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    command += ["-m", "transparse", *map(str, arguments)]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    return subprocess.run(command, capture_output=True, text=True, timeout=300, env=environment)


@pytest.mark.skipif(sys.platform != "linux", reason="it names the loopback interface")
def test_two_processes_resume_single_process_run_to_identical_model(cli, working_directory):
    cli(*TRAIN_ARGUMENTS, "-o", "single")
    cli(*TRAIN_ARGUMENTS, "-o", "distributed", "--epochs=1")
    result = run_torchrun(*TRAIN_ARGUMENTS, "-o", "distributed", "--resume")
    assert result.returncode == 0, result.stderr
    assert (working_directory / "distributed").read_bytes() == (
        working_directory / "single"
    ).read_bytes()
    for message in (
        "on 2 processes",
        "Resuming after epoch 1",
        "Epoch 2 of 2",
        "Saved distributed",
    ):
        assert result.stderr.count(message) == 1
    expected_losses, actual_losses = (
        [
            json.loads(line)["loss"]
            for line in (working_directory / f"{name}.log.jsonl").read_text().splitlines()
        ]
        for name in ("single", "distributed")
    )
    assert actual_losses == expected_losses


def test_ranks_divide_threads_and_only_networks_train(cli, monkeypatch):
    for name, value in {"RANK": 5, "WORLD_SIZE": 8, "LOCAL_RANK": 1, "LOCAL_WORLD_SIZE": 4}.items():
        monkeypatch.setenv(name, str(value))
    ranks = get_process_ranks()  # RANK alone does not mean torchrun
    assert (ranks.is_main_process, ranks.divide_threads(16)) == (True, 16)
    monkeypatch.setenv("TORCHELASTIC_RUN_ID", "run")
    ranks = get_process_ranks()
    assert not ranks.is_main_process
    assert (ranks.divide_threads(16), ranks.divide_threads(2)) == (4, 1)
    assert "only the learner pointer" in cli("train", "--system", "arc-eager").stderr
