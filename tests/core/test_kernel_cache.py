import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

import transparse
from tests.support import RO_TEST

PROGRAM = """
import logging, sys
from transparse.core.jit.array_operations import create_range
logging.basicConfig(level="INFO", stream=sys.stdout, format="%(message)s")
print(create_range(2, 4).tolist())
"""
COLD_OUTPUT, WARM_OUTPUT = ["Compiling create_range", "[2, 3]"], ["[2, 3]"]


def run_program(program=PROGRAM, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    process = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True)
    assert not process.stderr
    return process.stdout.decode().splitlines()


def test_kernel_is_cached_and_recompiled_if_the_cache_is_damaged(tmp_path):
    assert [run_program(NUMBA_CACHE_DIR=tmp_path) for _ in range(2)] == [COLD_OUTPUT, WARM_OUTPUT]
    for path in tmp_path.rglob("*.nb[ci]"):
        path.write_bytes(path.read_bytes()[:40])
    assert [run_program(NUMBA_CACHE_DIR=tmp_path) for _ in range(2)] == [COLD_OUTPUT, WARM_OUTPUT]


@pytest.mark.skipif(sys.platform != "linux", reason="XDG_CACHE_HOME names the user's cache")
def test_read_only_install_uses_the_user_cache_or_none(tmp_path, monkeypatch):
    """A regular file named `__pycache__` prevents even root from writing a cache there."""
    package = tmp_path / "site" / "transparse"
    source = Path(transparse.__file__).parent
    shutil.copytree(source, package, ignore=shutil.ignore_patterns("__pycache__"))
    unwritable_path = package / "core" / "jit" / "__pycache__"
    unwritable_path.touch()
    monkeypatch.chdir(package.parent)
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    assert run_program(XDG_CACHE_HOME=unwritable_path) == COLD_OUTPUT
    assert [run_program(XDG_CACHE_HOME=tmp_path / "user") for _ in range(2)] == [
        COLD_OUTPUT,
        WARM_OUTPUT,
    ]


NESTED_PROGRAM = """
import logging, sys
from transparse.core.jit import helper, kernel
from transparse.core.jit.array_operations import create_range
logging.basicConfig(level="INFO", stream=sys.stdout, format="%(message)s")

@helper
def print_number(number):
    print("number", number)

@kernel
def print_last(end):
    print_number(create_range(0, end)[-1])

print_last(4)
print(create_range(2, 4).tolist())
"""


def test_nested_kernel_is_compiled_once_and_stored_with_its_caller(tmp_path):
    run = partial(run_program, NESTED_PROGRAM, NUMBA_CACHE_DIR=tmp_path)
    assert run() == ["Compiling print_last", "Compiling create_range", "number 3", "[2, 3]"]
    for path in tmp_path.rglob("*create_range*"):
        path.unlink()
    assert run() == ["number 3", *COLD_OUTPUT]


WARM_UP_PROGRAM = """
import sys, transparse
from transparse.core.jit.disk_cache import KernelCache
transparse.compile_kernels([sys.argv[1]])
KernelCache.load_overload = lambda self, *_: sys.exit(f"{self.function.__name__} was missing")
parser = transparse.load(sys.argv[1])
sentences = [*transparse.read(sys.argv[2]), *parser.parse_text("Ana are mere. Are 12 (doi).")]
print(len(list(parser.pipe(sentences))) == len(sentences))
"""


def test_compile_covers_every_kernel_that_parsing_needs(tagged_model_path):
    command = [sys.executable, "-c", WARM_UP_PROGRAM, tagged_model_path, RO_TEST]
    process = subprocess.run(command, capture_output=True, text=True)
    assert (process.stderr, process.stdout) == ("", "True\n")


def test_compile_command_trains_the_named_system(cli, in_process_solver):
    assert "compiled" in cli("compile", "--system", "arc-eager").stderr
