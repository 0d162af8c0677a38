"""Jobs that train, evaluate and parse through transparse's command line."""

import json
import shlex
import sys
from pathlib import Path
from typing import Any

from experiments.benchmark import input_files, process_timing
from experiments.benchmark.input_files import InputFile
from experiments.benchmark.job_scheduler import Job
from experiments.benchmark.process_timing import ONE_THREAD, Command, ProcessResult
from experiments.benchmark.workspace import Workspace
from experiments.corpus import Corpus
from transparse.core.signatures import compute_file_digest

TRANSPARSE: Command = [sys.executable, "-m", "transparse"]

# A `model_spec` is the arguments that follow `train --system`.
DEFAULT, TAGGER, WITH_TAGGER = "arc-eager", "tagger", "arc-eager --with-tagger"


def run_transparse(*arguments: str | Path, one_thread: bool = True) -> ProcessResult:
    return process_timing.run_process([*TRANSPARSE, *arguments], ONE_THREAD if one_thread else {})


def train_model(model_spec: str, target: Path, *data: str | Path) -> ProcessResult:
    arguments = ["--system", *shlex.split(model_spec), "--threads", "2"]
    return run_transparse("train", *arguments, *data, "-o", target, one_thread=False)


def get_model(workspace: Workspace, corpus: Corpus, model_spec: str = DEFAULT) -> Path:
    """Return the model that the last timed training wrote, or train one now."""
    name = _get_model_file_name(corpus, model_spec)
    return workspace.get_or_create(
        "models",
        name,
        lambda path: train_model(
            model_spec, path, *_get_corpus_arguments(workspace, corpus, model_spec)
        ),
    )


def create_training_job(
    workspace: Workspace, corpus: Corpus, model_spec: str = DEFAULT, **fields: Any
) -> Job:
    path = workspace.get_path("models", _get_model_file_name(corpus, model_spec))
    # Warm up the kernel cache on the bundled sample.
    train_model(model_spec, workspace.get_path("outputs", "sample.model"))
    return Job(
        f"train {model_spec}",
        input_files.get_training_split(workspace, corpus),
        lambda: train_model(
            model_spec, path, *_get_corpus_arguments(workspace, corpus, model_spec)
        ),
        get_details=lambda run: evaluate_model(workspace, corpus, path, model_spec),
        **fields,
    )


def create_parsing_job(
    workspace: Workspace,
    corpus: Corpus,
    input_file: InputFile,
    name: str = DEFAULT,
    path: Path | None = None,
    threads: int = 1,
    peer: str = "spaCy",
    from_text: bool = False,
) -> Job:
    """Time a whole process, file to file. Without a model `path`, `name` is a `model_spec`."""
    path = path or get_model(workspace, corpus, name)
    # Evaluation also fills the compile cache.
    details = evaluate_model(workspace, corpus, path, name, from_text) | {"from_text": from_text}
    output = workspace.get_path("outputs", f"parsed.{threads}")
    arguments: Command = [
        path,
        *_get_input_arguments(workspace, input_file, name, from_text),
        "-o",
        output,
        f"--threads={threads}",
    ]

    def run_parser() -> ProcessResult:
        result = run_transparse("parse", *arguments, one_thread=threads == 1)
        details["digest"] = compute_file_digest(output)
        return result

    return Job(
        name + f", {threads} threads" * (threads > 1),
        input_file,
        run_parser,
        peer,
        lambda run: details,
    )


def evaluate_model(
    workspace: Workspace, corpus: Corpus, path: Path, model_spec: str, from_text: bool = False
) -> dict[str, Any]:
    """Return a model's accuracy on the test split, and its size."""
    gold = input_files.get_test_split(workspace, corpus)
    output = workspace.get_path("outputs", "scored")
    run_transparse(
        "parse",
        path,
        *_get_input_arguments(workspace, gold, model_spec, from_text),
        "-o",
        output,
        "--threads",
        "1",
    )
    if corpus in (workspace.roles, *workspace.other_roles):
        key, metric = "labeled_f1", "F1"
    else:
        key, metric = ("upos", "UPOS") if model_spec == TAGGER else ("las", "LAS")
    # Otherwise, perfect tags without a tree are rejected as a file that was never parsed.
    flags = ["--json", *["--only=tags"] * (model_spec == TAGGER)]
    scores = json.loads(run_transparse("evaluate", gold.path, output, *flags).stdout)
    return {"accuracy": scores[key], "metric": metric, "model_bytes": path.stat().st_size}


def _get_input_arguments(
    workspace: Workspace, input_file: InputFile, model_spec: str, from_text: bool
) -> Command:
    if from_text:
        return [input_files.get_running_text(workspace, input_file).path, "--format=text"]
    if model_spec in (TAGGER, WITH_TAGGER):
        return [input_files.get_forms_only(workspace, input_file).path]
    return [input_file.path]


def _get_corpus_arguments(workspace: Workspace, corpus: Corpus, model_spec: str) -> Command:
    """Only learners that select an epoch get a dev corpus."""
    dev: Command = (
        ["--dev", corpus.get_path("dev")]
        if "perceptron" in model_spec or "pointer" in model_spec
        else []
    )
    return [input_files.get_training_split(workspace, corpus).path, *dev]


def _get_model_file_name(corpus: Corpus, model_spec: str) -> str:
    return ".".join(
        [corpus.name, *(Path(word).name.strip("-") for word in model_spec.split()), "model"]
    )
