"""Behaviour that needs a real process: pipes, signals and imports."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.formats.support import format_sentence
from tests.support import EN_TEST, RO_TEST, RO_TRAIN, SMALL_NETWORK, format_flags, run_command
from transparse.training.model_names import reserve_model_name


def start_command(*arguments, **options):
    command = [sys.executable, "-m", "transparse", *map(str, arguments)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, **options)


def restore_default_signals():
    """The test runner may ignore these, as under nohup."""
    for signal_number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(signal_number, signal.SIG_DFL)


def wait_for_solver(process):
    """Wait until a child process has loaded LIBLINEAR."""
    while process.poll() is None:
        for child in psutil.Process(process.pid).children():
            if any("liblinear" in mapping.path for mapping in child.memory_maps()):
                return
        time.sleep(0.1)
    pytest.fail("the command exited before a solver started")


def get_imported_packages(*arguments):
    result = run_command(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert result.returncode == 0
    return set(re.findall(r"\| +(\w+)$", result.stderr.decode(), re.MULTILINE))


def test_help_imports_neither_numba_nor_torch():
    assert get_imported_packages("train", "--help") & {"click", "numba", "torch"} == {"click"}


def test_linear_model_parses_without_torch(get_trained_model):
    imported = get_imported_packages("parse", get_trained_model("svm").path, RO_TEST)
    assert imported & {"numba", "torch", "sklearn", "liblinear", "spacy"} == {"numba"}


def test_network_training_prints_no_library_warnings_at_exit(working_directory):
    result = run_command(
        "train", "--system", "srl-pointer", EN_TEST, *format_flags(SMALL_NETWORK | {"epochs": 1})
    )
    assert result.stderr.decode().splitlines()[-1].endswith("is needed only to train further.")


def test_stdin_to_stdout_in_ascii_locale(get_trained_model):
    model, environment = (
        get_trained_model("svm"),
        os.environ | {"PYTHONIOENCODING": "ascii", "LC_ALL": "C"},
    )
    result = run_command("parse", model.path, input=RO_TEST.read_bytes(), env=environment)
    assert result.stdout.decode() == "".join(map(format_sentence, model.parser.pipe(model.test)))


def test_closed_pipe_exits_without_message(get_trained_model, write_file):
    path = write_file(RO_TEST.read_bytes() * 50)
    with start_command(
        "parse", get_trained_model("svm").path, path, stdout=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize(
    ("signal_number", "send_signal", "expected_status"),
    [
        (signal.SIGINT, os.killpg, 130),  # to the process group, as a terminal does
        (signal.SIGHUP, os.kill, 129),
        (signal.SIGKILL, os.kill, -signal.SIGKILL),
    ],
)
def test_signal_stops_learner_and_child_processes(
    signal_number, send_signal, expected_status, write_file, working_directory
):
    # Too few features to separate the examples, so the solver can't converge for hours.
    features = write_file("InputColumn(UPOS, Stack[0])\nInputColumn(UPOS, Input[0])", "features")
    arguments = "--system=arc-eager", "--tolerance=1e-9", "--cost=1e6", "--features", features
    path = write_file(RO_TRAIN.read_bytes() * 20)
    paths_before = set(working_directory.iterdir())
    with start_command(
        "train", path, *arguments, start_new_session=True, preexec_fn=restore_default_signals
    ) as process:
        try:
            wait_for_solver(process)
            send_signal(process.pid, signal_number)
            _, stderr = process.communicate(timeout=60)  # the children hold the pipe open too
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    assert process.returncode == expected_status
    assert b"Traceback" not in stderr
    new_names = [path.name for path in set(working_directory.iterdir()) - paths_before]
    if signal_number == signal.SIGKILL:  # which leaves the lock file, but releases the lock
        assert new_names == [".arc-eager.model.lock"]
        with reserve_model_name("arc-eager") as name:
            assert name == "arc-eager.model"
        assert set(working_directory.iterdir()) == paths_before
    else:
        assert new_names == []


def test_local_cluster_workers_exit_when_client_is_killed():
    source = """
import sys
from transparse.inference.cluster.connection import connect_to_cluster
with connect_to_cluster("local", 1):
    print("ready", flush=True)
    sys.stdin.read()
"""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", source], **pipes) as process:
        assert process.stdout.readline() == b"ready\n"
        assert psutil.Process(process.pid).children()
        process.kill()
        process.communicate(timeout=60)  # the children hold the pipes open too


def test_sigterm_leaves_no_partial_file(get_trained_model, working_directory):
    with start_command(
        "parse", get_trained_model("svm").path, "-o", "out", stdin=subprocess.PIPE
    ) as process:
        process.stdin.write(RO_TEST.read_bytes() * 200)  # returns once the command is reading
        assert list(working_directory.iterdir())
        process.terminate()
        assert process.wait(60) == 128 + signal.SIGTERM
    assert not list(working_directory.iterdir())


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_full_stdout_prints_one_message():
    with Path("/dev/full").open("wb") as full_device:
        process = start_command("convert", RO_TEST, "--to", "conllx", stdout=full_device)
    assert process.communicate()[1] == b"Error: <stdout>: can't write: No space left on device\n"


@pytest.mark.skipif(os.name != "posix", reason="needs a shell that closes streams")
@pytest.mark.parametrize("redirection", ["<&-", '< "$1" >&-'])
def test_closed_standard_stream_prints_a_message(redirection):
    shell_command = f'"$0" -m transparse convert - --to conllx {redirection}'
    result = subprocess.run(
        ["sh", "-c", shell_command, sys.executable, RO_TEST], capture_output=True
    )
    assert (result.returncode, result.stderr.splitlines()[-1][-12:]) == (1, b"it is closed")
