"""Timed jobs, and the order in which they run."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import click

from experiments.benchmark.input_files import InputFile
from experiments.benchmark.measurements import Measurement, Section
from experiments.benchmark.process_timing import ProcessResult


@dataclass(frozen=True)
class Job:
    name: str
    input_file: InputFile
    run: Callable[[], ProcessResult]
    peer: str = ""
    get_details: Callable[[ProcessResult], dict[str, Any]] = (
        lambda run: {}
    )  # called on the last run
    runs_once: bool = False  # too slow to repeat


def run_interleaved(jobs: list[Job], repeat_count: int) -> Section:
    """Interleave the jobs, so that load changes affect all equally. Slow ones run mid-way."""
    runs: list[list[ProcessResult]] = [[] for _ in jobs]
    for repetition in range(repeat_count):
        for job, job_runs in zip(jobs, runs, strict=True):
            if repetition == repeat_count // 2 or not job.runs_once:
                job_runs.append(job.run())
                word_count, seconds = job.input_file.word_count, job_runs[-1].seconds
                click.echo(f"{job.name}, {word_count:,} words: {seconds:.3f} s", err=True)
    return Section(map(_create_measurement, jobs, runs))


def _create_measurement(job: Job, runs: list[ProcessResult]) -> Measurement:
    return Measurement(
        name=job.name,
        corpus=job.input_file.corpus,
        word_count=job.input_file.word_count,
        distinct_word_count=job.input_file.distinct_word_count,
        peer=job.peer,
        run_seconds=[run.seconds for run in runs],
        peak_bytes=max(run.peak_bytes for run in runs),
        details=job.get_details(runs[-1]),
    )
