"""A command that fails leaves no incomplete output, and does not damage an existing file."""

import errno
import io
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

import transparse
from tests.models_v1 import get_model_path
from tests.support import RO_TEST, RO_TRAIN, read_corpus, run_command
from transparse.cli import commands

WRITING_COMMANDS = [
    "parse model in -o out",
    "parse model in -o out.gz",
    "parse model in --k-best 2 -o out",
    "rank model in -o out",
    "convert in --to conllx -o out",
    "show in -o out.html",
    "explain model in -n 1 -o out",
    "oracle --system arc-eager in -n 1 --html out",
    "evaluate in in --report out",
    "calibrate model in",
    "train --system arc-eager in -o model",
    "select-features in --dev in --candidates features --features features -o new",
    "split in -o directory",
]
PRINTING_COMMANDS = [
    *("parse model in", "rank model in", "convert in --to conllx", "show in", "evaluate in in"),
    *("explain model in -n 1", "oracle --system arc-eager in", "info model", "list"),
]


@pytest.fixture(autouse=True)
def existing_files(working_directory, in_process_solver):
    shutil.copy(get_model_path("liblinear"), "model")
    shutil.copy(RO_TEST, "in")
    Path("features").write_bytes(b"InputColumn(UPOS, Stack[0])")
    for name in ("out", "out.gz", "out.html"):
        Path(name).write_bytes(b"previous output")


def read_all_files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("command_line", WRITING_COMMANDS)
def test_full_disk_at_fsync_changes_no_file(cli, command_line, monkeypatch):
    """On a network file system, every write may succeed and only fsync fail."""
    fsync_successes = iter([True] * command_line.startswith("split"))  # its first file succeeds

    def fsync(descriptor):
        if not next(fsync_successes, False):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    contents_before, result = read_all_files(), cli(*command_line.split())
    assert result.exit_code == 1
    assert result.stderr.endswith("can't write: No space left on device\n")
    assert read_all_files() == contents_before


@pytest.mark.parametrize("command_line", WRITING_COMMANDS)
def test_late_input_error_changes_no_file(cli, command_line):
    Path("in").write_bytes(RO_TEST.read_bytes() + b"1\tbroken\n")
    contents_before, result = read_all_files(), cli(*command_line.replace("-n 1", "").split())
    assert (result.exit_code, "in:303" in result.stderr) == (1, True)
    assert read_all_files() == contents_before


@pytest.mark.parametrize(
    "command_line", ["parse model in", "rank model in", "convert in --to conllx"]
)
def test_output_may_be_the_input(cli, command_line, monkeypatch):
    def replace(source, target, replace=os.replace):
        """On Windows, this fails if either file is open."""
        assert not {str(source), str(target)} & {
            handle.path for handle in psutil.Process().open_files()
        }
        replace(source, target)

    monkeypatch.setattr(os, "replace", replace)
    expected = cli(*command_line.split()).stdout_bytes
    assert cli(*command_line.split(), "-o", "in", "--overwrite").exit_code == 0
    assert Path("in").read_bytes() == expected != RO_TEST.read_bytes()


@pytest.mark.parametrize(
    "command_line",
    [
        *("evaluate in in --report", "show in --to text -o"),
        *("explain model in -n 1 -o", "oracle --system swap in -n 1 --html"),
    ],
)
def test_visualization_replaces_only_a_visualization(cli, command_line):
    assert [cli(*command_line.split(), "new").exit_code for _ in range(2)] == [0, 0]
    assert "in is a corpus" in cli(*command_line.split(), "in").stderr
    assert Path("in").read_bytes() == RO_TEST.read_bytes()


@pytest.mark.parametrize("name", ["new", "new.log.jsonl", "new.checkpoint"])
@pytest.mark.parametrize("flags", [[], ["--resume"]])
def test_train_does_not_replace_other_files(cli, name, flags):
    Path(name).write_bytes(b"user data")
    contents_before, result = (
        read_all_files(),
        cli("train", "--system=tree-pointer", "in", "-o", "new", *flags),
    )
    assert (result.exit_code, name in result.stderr) == (1, True)
    assert read_all_files() == contents_before


@pytest.mark.parametrize("command_line", PRINTING_COMMANDS)
def test_closed_pipe_exits_without_message(command_line, monkeypatch, capsys):
    reader, writer = os.pipe()
    os.close(reader)
    with io.TextIOWrapper(io.FileIO(writer, "w"), "utf-8") as closed_pipe:
        monkeypatch.setattr(sys, "stdout", closed_pipe)
        monkeypatch.setattr(sys, "stderr", sys.stderr)  # which click replaces
        with pytest.raises(SystemExit, match="1"):
            commands(command_line.split())
    assert "Error" not in capsys.readouterr().err


def test_file_size_limit_changes_no_file():
    resource = pytest.importorskip("resource")

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    contents_before = read_all_files()
    result = run_command(
        "convert", RO_TRAIN, "--to", "conllx", "-o", "out", preexec_fn=limit_file_size
    )
    assert result.stderr == b"Error: out: can't write: File too large\n"
    assert read_all_files() == contents_before


def test_sigkill_keeps_the_previous_output():
    command = [sys.executable, "-m", "transparse", "convert", "-", "--to", "conllx", "-o", "out"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        process.stdin.write(RO_TRAIN.read_bytes() * 10)  # returns once the command is reading
        process.stdin.flush()
        process.kill()
    assert list(Path().glob(".*.partial"))
    assert Path("out").read_bytes() == b"previous output"


def test_concurrent_writes_leave_one_complete_file():
    sentences = read_corpus(RO_TEST)
    corpora = [sentences[start:] * 20 for start in range(8)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(transparse.write, corpora, ["out"] * 8))
    assert read_corpus("out") in corpora
    assert not list(Path().glob(".*"))


@pytest.mark.parametrize("arguments", [["rank", "--top", 2], ["parse", "--k-best", 2]])
def test_lossy_output_does_not_replace_the_input(cli, arguments):
    shutil.copy(RO_TEST, "in")
    result = cli(arguments[0], get_model_path("liblinear"), "in", *arguments[1:], "-o", "./in")
    assert (result.exit_code, Path("in").read_bytes()) == (1, RO_TEST.read_bytes())
    assert "is an input" in result.stderr
