"""Run a child process, and measure its time and memory."""

import json
import os
import shlex
import subprocess
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import click
import psutil

Command = list[str | Path]

ONE_THREAD = {
    f"{library}_NUM_THREADS": "1" for library in ("OMP", "MKL", "OPENBLAS", "BLIS", "NUMBA")
} | {"VECLIB_MAXIMUM_THREADS": "1"}


@dataclass(frozen=True)
class ProcessResult:
    seconds: float
    peak_bytes: int
    stdout: str
    stderr: str


def run_process(
    command: Command, variables: Mapping[str, str] = {}, directory: Path | None = None
) -> ProcessResult:
    """Time the whole process, including start-up."""
    start, pipe = time.perf_counter(), subprocess.PIPE
    child = subprocess.Popen(
        command,
        env=os.environ | variables,
        cwd=directory,
        stdout=pipe,
        stderr=pipe,
        encoding="utf-8",
    )
    process, peak_bytes, interval = psutil.Process(child.pid), 0, 0.01

    def wait_for_child() -> tuple[str, str, float]:
        return *child.communicate(), time.perf_counter() - start

    # A thread waits for the child, so its end is seen at once and not at the next sample.
    with ThreadPoolExecutor(1) as pool:
        finished = pool.submit(wait_for_child)
        while not wait([finished], interval).done:
            # The interval grows, so that sampling takes little CPU from the child.
            peak_bytes = max(peak_bytes, _get_resident_bytes(process))
            interval = min(0.1, interval * 1.1)
    stdout, stderr, seconds = finished.result()
    if child.returncode:
        command_line = shlex.join(map(str, command))
        raise click.ClickException(
            f"`{command_line}` ended with status {child.returncode}\n{stderr}"
        )
    return ProcessResult(seconds, peak_bytes, stdout, stderr)


def run_self_timed(command: Command) -> ProcessResult:
    """Run a script that times its own work on one thread and prints the seconds as JSON."""
    result = run_process(command, ONE_THREAD)
    return replace(result, seconds=json.loads(result.stdout)["seconds"])


def _get_resident_bytes(root: psutil.Process) -> int:
    """Sum the RSS of a process and its descendants. Shared pages count once per process."""
    total = 0
    with suppress(psutil.NoSuchProcess):
        for process in [root, *root.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                total += process.memory_info().rss
    return total
