"""The peers' jobs. Peers are trained only briefly, which hardly affects their parsing speed."""

import os
import shutil
import sys
from pathlib import Path

import click

from experiments.benchmark import input_files, process_timing
from experiments.benchmark.input_files import InputFile
from experiments.benchmark.job_scheduler import Job
from experiments.benchmark.process_timing import ONE_THREAD, Command, ProcessResult
from experiments.benchmark.workspace import Workspace
from experiments.corpus import Corpus

# Five to fifteen seconds of work each, which is enough for a stable measurement.
SPACY_WORDS = 70_000
SUPAR_WORDS = {"trees": 20_000, "roles": 5_000}
UDPIPE_WORDS = 50_000


def create_spacy_job(workspace: Workspace, corpus: Corpus) -> Job:
    return create_spacy_call_job(
        workspace, input_files.get_sample(workspace, corpus, SPACY_WORDS), "pipe", "spaCy"
    )


def create_spacy_call_job(workspace: Workspace, input_file: InputFile, call: str, name: str) -> Job:
    """One model serves every corpus. time_spacy.py lists the calls."""
    model = workspace.get_or_create(
        "models", f"{workspace.trees.name}.spacy", lambda path: _train_spacy(workspace, path)
    )
    script = _build_script_command(
        workspace, "spacy", call, input_files.get_json_copy(workspace, input_file), model
    )
    if call == "process":
        return Job(name, input_file, lambda: process_timing.run_process(script, ONE_THREAD))
    return Job(name, input_file, lambda: process_timing.run_self_timed(script))


def create_spacy_epoch_job(workspace: Workspace) -> Job:
    input_file = input_files.get_training_split(workspace, workspace.trees)
    model = workspace.get_path("outputs", "spacy")
    return Job(
        "spaCy, one epoch", input_file, lambda: _train_spacy(workspace, model), runs_once=True
    )


def create_supar_job(
    workspace: Workspace, corpus: Corpus, output_structure: str, peer: str = ""
) -> Job:
    input_file = input_files.get_sample(workspace, corpus, SUPAR_WORDS[output_structure])
    script = _build_script_command(
        workspace, "supar", output_structure, input_files.get_json_copy(workspace, input_file)
    )
    return Job("SuPar", input_file, lambda: process_timing.run_self_timed(script), peer)


def create_udpipe_job(workspace: Workspace, from_text: bool = False) -> Job:
    """UDPipe trains slowly, so it is trained only on the input that it is timed on.

    With `from_text`, it also tokenizes and tags.
    """
    sample = input_files.get_sample(workspace, workspace.trees, UDPIPE_WORDS)
    input_file = input_files.get_running_text(workspace, sample) if from_text else sample
    input_format = "text" if from_text else "conllu"

    def train_udpipe(path: Path) -> None:
        process_timing.run_process(
            _build_script_command(workspace, "udpipe", "train", sample.path, path, input_format)
        )

    model = workspace.get_or_create(
        "models", f"{workspace.trees.name}.{input_format}.udpipe", train_udpipe
    )
    output = workspace.get_path("outputs", "udpipe")
    script = _build_script_command(
        workspace, "udpipe", "parse", input_file.path, model, input_format, output
    )
    return Job(
        "UDPipe 1",
        input_file,
        lambda: process_timing.run_process(script, ONE_THREAD),
        "spaCy",
    )


def create_udeval_job(input_file: InputFile, parsed: Path) -> Job:
    script = Path(sys.executable).with_name("udeval")
    return Job(
        "udeval", input_file, lambda: process_timing.run_process([script, input_file.path, parsed])
    )


def create_malt_jobs(workspace: Workspace, input_file: InputFile) -> list[Job]:
    """Return no jobs unless MALT_JAR is set."""
    if not os.environ.get("MALT_JAR"):
        return []
    model = workspace.get_path("models", f"{workspace.trees.name}.mco")
    if not model.exists():
        _train_malt(workspace)
    files: Command = ["-i", input_file.path, "-o", workspace.get_path("outputs", "malt")]
    return [
        Job(
            "MaltParser",
            input_file,
            lambda: _run_malt(workspace, "parse", *files, "-of", "conllu"),
            "spaCy",
        )
    ]


def create_malt_training_jobs(workspace: Workspace, peer: str) -> list[Job]:
    job = Job(
        "MaltParser",
        input_files.get_training_split(workspace, workspace.trees),
        lambda: _train_malt(workspace),
        peer,
        runs_once=True,
    )
    return [job] if os.environ.get("MALT_JAR") else []


def _train_malt(workspace: Workspace) -> ProcessResult:
    return _run_malt(
        workspace,
        "learn",
        "-i",
        input_files.get_training_split(workspace, workspace.trees).path,
        "-grl",
        "root",
    )


def _run_malt(workspace: Workspace, mode: str, *arguments: str | Path) -> ProcessResult:
    jar = Path(os.environ["MALT_JAR"]).resolve()
    if not (jar.is_file() and shutil.which("java")):
        raise click.ClickException(f"MaltParser needs `java`, and MALT_JAR to be a file: {jar}")
    command: Command = [
        "java",
        "-jar",
        jar,
        "-c",
        workspace.trees.name,
        "-m",
        mode,
        "-if",
        "conllu",
    ]
    # MaltParser writes its model, NAME.mco, to the working directory.
    return process_timing.run_process(
        [*command, *arguments], directory=workspace.get_path("models", "")
    )


def _train_spacy(workspace: Workspace, model: Path) -> ProcessResult:
    sentences = input_files.get_json_copy(
        workspace, input_files.get_training_split(workspace, workspace.trees)
    )
    return process_timing.run_self_timed(
        _build_script_command(workspace, "spacy", "train", sentences, model)
    )


def _build_script_command(workspace: Workspace, peer: str, *arguments: str | Path) -> Command:
    python = workspace.udpipe_python if peer == "udpipe" else workspace.python
    return [python, Path(__file__).with_name(f"time_{peer}.py"), *arguments]
