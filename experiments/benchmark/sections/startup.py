"""Single sentences, for which start-up and call overhead dominate."""

import os
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path

import transparse
from experiments.benchmark import input_files, process_timing, transparse_jobs
from experiments.benchmark.job_scheduler import Job
from experiments.benchmark.operation_jobs import create_command_job, create_library_job
from experiments.benchmark.peers.peer_jobs import create_spacy_call_job
from experiments.benchmark.process_timing import ONE_THREAD, Command, ProcessResult
from experiments.benchmark.transparse_jobs import WITH_TAGGER, create_parsing_job, get_model
from experiments.benchmark.workspace import Workspace


def create_sentence_jobs(workspace: Workspace) -> list[Job]:
    """One sentence at a time, and a whole process for one sentence."""
    test_split = input_files.get_test_split(workspace, workspace.trees)
    single_sentence = input_files.get_median_sentence(workspace, workspace.trees)
    call_job = create_spacy_call_job(workspace, test_split, "parse", "spaCy, one at a time")
    process_job = create_spacy_call_job(
        workspace, single_sentence, "process", "spaCy, whole process"
    )
    command_job = create_command_job(workspace, "parse", single_sentence, process_job.name)
    command_job.run()  # so that caches are warm
    text_job = create_parsing_job(
        workspace,
        workspace.trees,
        single_sentence,
        WITH_TAGGER,
        peer=process_job.name,
        from_text=True,
    )
    return [
        create_library_job(workspace, "parse singly", test_split, call_job.name),
        call_job,
        command_job,
        text_job,
        process_job,
    ]


def create_first_run_jobs(workspace: Workspace) -> list[Job]:
    """The first and the second run of a fresh copy of the package."""
    return [
        *_create_installation_jobs(workspace, "NUMBA_CACHE_DIR", True),
        *_create_installation_jobs(workspace, "read-only", False),
        *_create_first_training_jobs(workspace),
    ]


def _create_first_training_jobs(workspace: Workspace) -> list[Job]:
    """Training on the bundled sample from an empty cache, and then parsing with that model."""
    directory = workspace.get_path("outputs", "first training")
    input_file = input_files.get_median_sentence(workspace, workspace.trees)
    variables = ONE_THREAD | {"NUMBA_CACHE_DIR": os.fspath(directory / "numba")}

    def run_command(*arguments: str | Path) -> ProcessResult:
        command: Command = [*transparse_jobs.TRANSPARSE, *arguments, "--threads=1"]
        return process_timing.run_process(command, variables)

    def train_from_empty_cache() -> ProcessResult:
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir(parents=True)
        return run_command("train", "--system", *WITH_TAGGER.split(), "-o", directory / "model")

    runs = {
        f"train {WITH_TAGGER}, empty cache": train_from_empty_cache,
        "parse after that": lambda: run_command("parse", directory / "model", input_file.path),
    }
    return _create_single_run_jobs(input_file, runs)


def _create_installation_jobs(
    workspace: Workspace, name: str, sets_cache_variable: bool
) -> list[Job]:
    directory = workspace.get_path("outputs", name)
    input_file = input_files.get_median_sentence(workspace, workspace.trees)
    command: Command = [
        *transparse_jobs.TRANSPARSE,
        "parse",
        get_model(workspace, workspace.trees),
        input_file.path,
    ]
    variables = ONE_THREAD | {
        "XDG_CACHE_HOME": os.fspath(directory / "cache"),
        "NUMBA_CACHE_DIR": os.fspath(directory / "numba") * sets_cache_variable,
    }

    def run_again() -> ProcessResult:
        # `python -m` looks in `directory` first.
        return process_timing.run_process(command, variables, directory)

    def install_and_run() -> ProcessResult:
        shutil.rmtree(directory, ignore_errors=True)
        source = Path(transparse.__file__).parent
        ignore_bytecode = shutil.ignore_patterns("__pycache__")
        shutil.copytree(source, directory / "transparse", ignore=ignore_bytecode)
        if not sets_cache_variable:
            # Permissions don't stop root, so a regular file blocks each cache directory instead.
            for package in list(directory.rglob("__init__.py")):
                package.with_name("__pycache__").touch()
        return run_again()

    runs = {f"{name}, first run": install_and_run, f"{name}, second run": run_again}
    return _create_single_run_jobs(input_file, runs)


def _create_single_run_jobs(
    input_file: input_files.InputFile, runs: Mapping[str, Callable[[], ProcessResult]]
) -> list[Job]:
    def count_notices(run: ProcessResult) -> dict[str, object]:
        return {"notices": run.stderr.count("Compiling")}

    return [
        Job(name, input_file, run, get_details=count_notices, runs_once=True)
        for name, run in runs.items()
    ]
