"""The peers' own virtual environments, which keep them out of transparse's dependencies."""

import sys
from pathlib import Path

import click

from experiments.benchmark.process_timing import run_process

REQUIREMENTS = Path(__file__).with_name("requirements.txt")
# UDPipe has an environment of its own, so that timing it needs no download of torch.
UDPIPE_REQUIREMENTS = Path(__file__).with_name("udpipe-requirements.txt")
# Installed without its dependencies: it asks for transformers, which its LSTM parser never loads.
SUPAR = "supar==1.1.4"
# Where UDPipe has no wheel, Python's usual -O2 would leave it a third as fast as its wheels are.
_COMPILER_FLAGS = {"CFLAGS": "-O3", "CXXFLAGS": "-O3"}


def prepare_environment(directory: Path, requirements: Path, *standalone_packages: str) -> Path:
    """Create the environment unless it is up to date, and return its interpreter.

    `standalone_packages` are installed without their dependencies.
    """
    python, stamp = directory / "bin" / "python", directory / "installed.txt"
    contents = requirements.read_text() + " ".join(standalone_packages)
    if not (python.exists() and stamp.exists() and stamp.read_text() == contents):
        click.echo(f"Installing the peers in {directory}", err=True)
        run_process([sys.executable, "-m", "venv", directory])
        run_process(
            [python, "-m", "pip", "install", "--requirement", requirements], _COMPILER_FLAGS
        )
        for package in standalone_packages:
            run_process([python, "-m", "pip", "install", "--no-deps", package])
        stamp.write_text(contents)  # last, so that an interrupted install is done again
    return python
