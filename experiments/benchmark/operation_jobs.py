"""Each operation as a job on an input of any size, through the command line or the library."""

import sys
from pathlib import Path

from experiments.benchmark import input_files, process_timing, transparse_jobs
from experiments.benchmark.input_files import InputFile
from experiments.benchmark.job_scheduler import Job
from experiments.benchmark.process_timing import Command, ProcessResult
from experiments.benchmark.transparse_jobs import get_model, run_transparse
from experiments.benchmark.workspace import Workspace

COMMANDS = {
    "train": "train --system arc-eager INPUT -o OUTPUT --threads 1",
    "parse": "parse OTHER INPUT -o OUTPUT --threads 1",
    "tag": "parse OTHER INPUT -o OUTPUT --threads 1",
    "evaluate": "evaluate INPUT OTHER",
    "report": "evaluate INPUT OTHER --report OUTPUT",
    "convert": "convert INPUT --to conllx -o OUTPUT",
    "draw text": "show INPUT --to text -o OUTPUT",
    "draw page": "show INPUT --to html -o OUTPUT",
}


def create_command_job(
    workspace: Workspace,
    operation: str,
    input_file: InputFile,
    peer: str = "",
    runs_once: bool = False,
) -> Job:
    files = dict(
        zip(["INPUT", "OTHER"], _get_input_paths(workspace, operation, input_file), strict=False)
    )
    output = files["OUTPUT"] = workspace.get_path("outputs", operation)
    arguments: Command = [files.get(token, token) for token in COMMANDS[operation].split()]

    def run_command() -> ProcessResult:
        result = run_transparse(*arguments)
        output.unlink(missing_ok=True)  # it may be a gigabyte
        return result

    return Job(f"{operation}, command", input_file, run_command, peer, runs_once=runs_once)


def create_library_job(
    workspace: Workspace, operation: str, input_file: InputFile, peer: str = ""
) -> Job:
    """The operation `parse singly` calls `parser.parse` on one sentence at a time."""
    script: Command = [sys.executable, "-m", "experiments.benchmark.time_api", operation]
    script += _get_input_paths(workspace, operation, input_file)
    return Job(
        f"{operation}, library", input_file, lambda: process_timing.run_self_timed(script), peer
    )


def get_parsed_file(workspace: Workspace, input_file: InputFile) -> Path:
    def write_parsed(path: Path) -> None:
        run_transparse("parse", get_model(workspace, workspace.trees), input_file.path, "-o", path)

    return workspace.get_or_create("inputs", f"parsed.{input_file.path.name}", write_parsed)


def _get_input_paths(workspace: Workspace, operation: str, input_file: InputFile) -> list[Path]:
    """Return the input, and the model or the parsed file that the operation also needs."""
    if operation == "tag":
        return [
            input_files.get_forms_only(workspace, input_file).path,
            get_model(workspace, workspace.trees, transparse_jobs.TAGGER),
        ]
    if operation in ("parse", "parse singly"):
        return [input_file.path, get_model(workspace, workspace.trees)]
    return (
        [input_file.path, get_parsed_file(workspace, input_file)]
        if operation in ("evaluate", "report")
        else [input_file.path]
    )
