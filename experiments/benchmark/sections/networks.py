"""Parsing with networks, and training them."""

import json
import sys
from functools import partial
from typing import Any

from experiments.benchmark import input_files, process_timing
from experiments.benchmark.job_scheduler import Job
from experiments.benchmark.peers.peer_jobs import create_spacy_job, create_supar_job
from experiments.benchmark.process_timing import ONE_THREAD, Command
from experiments.benchmark.transparse_jobs import create_parsing_job, get_model, run_transparse
from experiments.benchmark.workspace import Workspace
from experiments.corpus import Corpus

WORD_COUNTS = {"spaCy": 1_000_000, "SuPar": 250_000}  # by peer; up to a minute of work


def create_role_jobs(workspace: Workspace) -> list[Job]:
    """`srl-pointer` beside SuPar's semantic parser."""
    return create_role_jobs_for_corpus(workspace, workspace.roles)


def create_role_jobs_for_corpus(workspace: Workspace, corpus: Corpus) -> list[Job]:
    return [
        *_create_parsing_jobs(workspace, corpus, "srl-pointer", "SuPar"),
        create_supar_job(workspace, corpus, "roles"),
    ]


def create_tree_jobs(workspace: Workspace) -> list[Job]:
    """Networks for trees, each with the layers and the width of its encoder."""
    model_spec = "tree-pointer --with-tagger --preset fast"
    return [
        *_create_parsing_jobs(workspace, workspace.trees, model_spec, "spaCy"),
        create_spacy_job(workspace, workspace.trees),
        create_supar_job(workspace, workspace.trees, "trees", "spaCy"),
    ]


def create_training_jobs(workspace: Workspace) -> list[Job]:
    """Words per second in training, and in the encoder's forward and backward pass."""
    script = [sys.executable, "-m", "experiments.benchmark.time_encoder"]
    script += ["--seconds", str(15 * min(1, workspace.scale))]
    jobs = []
    for system, corpus in {"srl-pointer": workspace.roles, "tree-pointer": workspace.trees}.items():
        input_file = input_files.get_training_split(workspace, corpus)
        run = partial(
            process_timing.run_process, [*script, input_file.path, "--system", system], ONE_THREAD
        )
        jobs.append(
            Job(
                system,
                input_file,
                run,
                get_details=lambda run: {"reported": json.loads(run.stdout)},
                runs_once=True,
            )
        )
    return jobs


def _create_parsing_jobs(
    workspace: Workspace, corpus: Corpus, model_spec: str, peer: str
) -> list[Job]:
    """Use the corpus's `--network` models, or else train one from `model_spec`."""
    paths = [path for name, path in workspace.networks if name == corpus.name]
    input_file = input_files.get_sample(workspace, corpus, WORD_COUNTS[peer])
    script: Command = [sys.executable, "-m", "experiments.benchmark.time_bare_encoder"]
    jobs = []
    for path in paths or [get_model(workspace, corpus, model_spec)]:
        metadata = json.loads(run_transparse("info", path, "--json").stdout)
        name, from_text = _describe_network(metadata), bool(metadata["tokenizer"])
        for threads, reference in {1: peer, 2: name}.items():
            arguments = input_file, name, path, threads, reference
            jobs.append(create_parsing_job(workspace, corpus, *arguments, from_text=from_text))
        run = partial(process_timing.run_self_timed, [*script, path, input_file.path])
        details = partial(lambda run, whole: {"part_of": whole}, whole=name)
        jobs.append(Job(f"{name}, its encoder", input_file, run, get_details=details))
    return jobs


def _describe_network(metadata: dict[str, Any]) -> str:
    description = "{system}, network {encoder_layers}×{encoder_size}"
    suffix = ", from text" if metadata["tokenizer"] else ""
    return description.format(**metadata["options"] | {"system": metadata["system"]}) + suffix
