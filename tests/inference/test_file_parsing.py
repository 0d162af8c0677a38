"""Parsing several files in one process: output names, errors and repeated runs."""

import gzip
import lzma
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import transparse
from tests.formats.support import format_sentence
from tests.support import RO_TEST
from transparse.inference.bulk.local_runner import LocalRunner

BLOCKS = [block + "\n\n" for block in RO_TEST.read_text("utf-8").split("\n\n")[:12]]
COMPRESSORS = {".gz": gzip, ".xz": lzma}


def write_input(name, *block_indices):
    path, content = Path(name), "".join(BLOCKS[index] for index in block_indices).encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(
        COMPRESSORS[path.suffix].compress(content) if path.suffix in COMPRESSORS else content
    )


def list_outputs(directory="out"):
    paths = (path.relative_to(directory) for path in Path(directory).rglob("*") if path.is_file())
    return sorted(path.as_posix() for path in paths if path.parts[0] != ".transparse")


@pytest.fixture
def model(get_trained_model, working_directory):
    return get_trained_model("svm")


@pytest.fixture
def parse_files(model):
    def parse_files(inputs="in/*", output="out", **options):
        result = transparse.parse_files(model.path, inputs, output, threads=1, **options)
        return [path.relative_to(output).as_posix() for path in result.written]

    return parse_files


@pytest.mark.parametrize(
    "inputs",
    [["in/**"], ["in/*", "in/*/*"], ["in/a.gz", "in/b.xz", "in/sub", "in/sub/c", "./in/a.gz"]],
)
def test_outputs_keep_names_and_compression(cli, model, inputs):
    files = {"in/a.gz": [0, 1], "in/b.xz": [2], "in/sub/c": [], "in/.hidden": [3]}
    for name, block_indices in files.items():
        write_input(name, *block_indices)
    result = cli("parse", model.path, *inputs, "-o", "out")
    assert (result.exit_code, list_outputs()) == (0, ["a.gz", "b.xz", "c"])
    assert "3 written" in result.stderr
    assert "Parsed 3 sentences" in result.stderr
    expected = [
        format_sentence(model.parser.parse(sentence)).encode() for sentence in model.test[:3]
    ]
    assert gzip.decompress(Path("out/a.gz").read_bytes()) == expected[0] + expected[1]
    assert lzma.decompress(Path("out/b.xz").read_bytes()) == expected[2]
    assert Path("out/c").read_bytes() == b""


def test_brackets_are_literal_and_trailing_slash_means_directory(parse_files):
    write_input("a[1]", 0)
    write_input("a1", 1)
    parse_files("a[1]", "parsed")
    assert parse_files("a[1]", "out/") == ["a[1]"]
    assert Path("parsed").read_bytes() == Path("out/a[1]").read_bytes()


def test_colliding_names_keep_directories(parse_files):
    write_input("in/x/a", 0)
    write_input("in/y/b", 1)
    assert parse_files("in/**") == ["a", "b"]
    write_input("in/y/A", 2)
    assert parse_files("in/**") == ["y/A"]
    assert parse_files("in/**", "fresh") == ["x/a", "y/A", "y/b"]


def test_unrelated_files_are_not_overwritten(parse_files):
    write_input("x/a", 0)
    write_input("y/a", 1)
    parse_files("x/*")
    before = Path("out/a").read_bytes(), Path("x/a").read_bytes()
    with pytest.raises(transparse.OutputError, match=r"is the output of .*x.a"):
        parse_files("y/*")
    with pytest.raises(transparse.OutputError, match="was not parsed into this directory"):
        parse_files("y/*", "x")
    assert (Path("out/a").read_bytes(), Path("x/a").read_bytes()) == before
    Path("out/a").unlink()
    assert parse_files("y/*") == ["a"]


def test_outputs_are_not_taken_as_inputs(parse_files):
    write_input("in/a", 0)
    assert parse_files("in/**", "in/out") == ["a"]
    assert (
        parse_files("in/**", "in/out") == parse_files(list(Path("in").rglob("*")), "in/out") == []
    )
    assert list_outputs("in/out") == ["a"]
    with pytest.raises(transparse.InputError, match="no file to parse"):
        parse_files("in/out/*", "in/out")


def modify_preserving_stat(path):
    """Change the content, but keep the size and the modification time."""
    status = path.stat()
    path.write_bytes(path.read_bytes().replace(b"PUNCT", b"PROPN"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda: Path("in/a").touch(), []),
        (lambda: modify_preserving_stat(Path("in/a")), ["a"]),
        (lambda: modify_preserving_stat(Path("out/b")), ["b"]),
        (lambda: Path("out/b").unlink(), ["b"]),
        (lambda: write_input("in/c", 2), ["c"]),
    ],
)
def test_second_run_parses_only_changed_files(parse_files, change, expected):
    write_input("in/a", 0, 1)
    write_input("in/b", 2, 3)
    parse_files()
    change()
    assert (parse_files(), parse_files()) == (expected, [])
    parse_files(output="fresh")
    assert all(
        Path("out", name).read_bytes() == Path("fresh", name).read_bytes()
        for name in list_outputs("fresh")
    )


def test_changed_options_or_model_invalidate_outputs(parse_files, get_trained_model, cli, model):
    write_input("in/a", 0)
    parse_files()
    assert "1 skipped" in cli("parse", model.path, "in/*", "-o", "out").stderr
    for options in ({"beam": 2}, {"to": "jsonl"}, {"k_best": 2}, {"encoding": "latin-1"}):
        if "to" in options or "k_best" in options:  # the output has another name
            assert (parse_files(**options), parse_files(**options), parse_files()) == (
                ["a.jsonl"],
                [],
                [],
            )
        else:
            assert (parse_files(**options), parse_files(**options), parse_files()) == (
                ["a"],
                [],
                ["a"],
            )
    assert transparse.parse_files(get_trained_model("liblinear").path, "in/*", "out").written
    Path("in").rename("moved")
    assert transparse.parse_files(get_trained_model("liblinear").path, "moved/*", "out").skipped


def test_invalid_file_does_not_stop_others(cli, model):
    for name in ("a", "b", "c.gz", "d"):
        write_input(f"in/{name}", 0, 1)
    Path("in/b").write_text(BLOCKS[0] + "1\tshort\n", "utf-8")
    Path("in/c.gz").write_bytes(Path("in/c.gz").read_bytes()[:-20])
    result = cli("parse", model.path, "in/*", "-o", "out")
    assert (result.exit_code, list_outputs()) == (1, ["a", "d"])
    assert "2 of 4 files failed" in result.stderr
    assert f"in/b:{BLOCKS[0].count(chr(10)) + 1}:" in result.stderr
    assert "in/c.gz: can't read" in result.stderr
    write_input("in/b", 0)
    write_input("in/c.gz", 0)
    assert "2 written, 2 skipped" in cli("parse", model.path, "in/*", "-o", "out").stderr


@pytest.mark.parametrize(
    ("arguments", "exit_code", "message"),
    [
        ("a none/* -o out", 1, "none/*: no file matches"),
        ("a absent -o out", 1, "absent: can't read"),
        ("a b", 2, "-o DIRECTORY"),
        ("a - -o out", 2, "standard input"),
        ("a b -o b", 1, "b is a file"),
        ("a b -o b/out", 1, "b/out: can't write"),
    ],
)
def test_invalid_arguments_fail_before_parsing(
    cli, model, working_directory, arguments, exit_code, message
):
    write_input("a", 0)
    write_input("b", 1)
    result = cli("parse", model.path, *arguments.split())
    assert (result.exit_code, sorted(working_directory.iterdir())) == (
        exit_code,
        [working_directory / "a", working_directory / "b"],
    )
    assert message in result.stderr


@pytest.mark.parametrize("module", ["distributed", "cryptography"])
def test_missing_extra_is_reported(cli, model, monkeypatch, module):
    monkeypatch.setitem(sys.modules, module, None)
    for arguments in (["parse", model.path, RO_TEST], ["select-features", RO_TEST, "-o", "chosen"]):
        message = cli(*arguments, "--cluster", "local").stderr
        assert "needs the extra `cluster`: run pip install" in message
        assert '"distributed' in message


def test_concurrent_runs_share_directory(parse_files, monkeypatch):
    """Both runs find that the output `same` is missing before either has written it."""
    write_input("x/first", 0)
    write_input("x/same", 1)
    write_input("y/other", 2)
    write_input("y/same", 3)
    barrier, parse_file = threading.Barrier(2), LocalRunner.parse_file

    def parse_after_barrier(*arguments):
        barrier.wait(60)
        parse_file(*arguments)

    monkeypatch.setattr(LocalRunner, "parse_file", parse_after_barrier)
    with ThreadPoolExecutor(2) as pool:
        conflicting_runs = [pool.submit(parse_files, pattern) for pattern in ("x/*", "y/*")]
        (error,) = filter(None, (run.exception() for run in conflicting_runs))
        identical_runs = [pool.submit(parse_files, "x/*", "shared") for _ in range(2)]
        assert sorted(name for run in identical_runs for name in run.result()) == ["first", "same"]
    assert "is the output of" in str(error)
    assert list_outputs() == ["first", "other", "same"]


KILLED_RUN_SCRIPT = """
import os, sys, transparse
from transparse.inference.bulk.local_runner import LocalRunner
encode_results = LocalRunner.encode_results
def encode_and_exit(*arguments):
    yield from encode_results(*arguments)
    if os.path.exists("out/a"):
        os._exit(9)
LocalRunner.encode_results = encode_and_exit
transparse.parse_files(sys.argv[1], "in/*", "out", threads=1)
"""


def test_killed_run_leaves_no_partial_output(parse_files, model):
    write_input("in/a", 0)
    write_input("in/b", *[*range(12)] * 30)
    assert subprocess.run([sys.executable, "-c", KILLED_RUN_SCRIPT, model.path]).returncode == 9
    assert list_outputs() == ["a"]
    assert list(Path("out").rglob("*.partial"))
    assert parse_files() == ["b"]
    assert not list(Path("out").rglob("*.partial"))


def test_edited_output_is_backed_up(parse_files):
    write_input("in/a", 0)
    parse_files()
    Path("out/a").write_text("corrected")
    assert parse_files() == ["a"]
    assert [path.read_text() for path in Path("out").glob("*/*.edited")] == ["corrected"]


def test_input_directory_is_not_replaced_if_annotation_would_be_lost(parse_files):
    write_input("in/a", *range(len(BLOCKS)))
    with pytest.raises(transparse.OutputError, match="is an input, and the output would change"):
        parse_files("in/*", "in")
    assert Path("in/a").read_text("utf-8") == "".join(BLOCKS)
