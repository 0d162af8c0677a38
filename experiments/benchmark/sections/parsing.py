"""Parsing long files."""

import json
import sys

from experiments.benchmark import input_files, process_timing
from experiments.benchmark.job_scheduler import Job
from experiments.benchmark.operation_jobs import create_library_job
from experiments.benchmark.peers.peer_jobs import (
    create_malt_jobs,
    create_spacy_job,
    create_udpipe_job,
)
from experiments.benchmark.process_timing import Command
from experiments.benchmark.sections import networks, training
from experiments.benchmark.transparse_jobs import create_parsing_job, get_model
from experiments.benchmark.workspace import Workspace

WORD_COUNT = 1_000_000


def create_default_jobs(workspace: Workspace) -> list[Job]:
    """The default `arc-eager` beside the peers."""
    input_file = input_files.get_sample(workspace, workspace.trees, WORD_COUNT)
    return [
        *(
            create_parsing_job(workspace, workspace.trees, input_file, threads=threads)
            for threads in (1, 2)
        ),
        create_library_job(workspace, "parse", input_file, "spaCy"),
        create_spacy_job(workspace, workspace.trees),
        create_udpipe_job(workspace),
        *create_malt_jobs(workspace, input_file),
    ]


def create_learner_jobs(workspace: Workspace) -> list[Job]:
    """The other linear learners. Models that tag get forms alone."""
    input_file = input_files.get_sample(workspace, workspace.trees, WORD_COUNT)
    jobs = [
        create_parsing_job(workspace, workspace.trees, input_file, model_spec)
        for model_spec in training.LEARNERS
    ]
    return [*jobs, create_spacy_job(workspace, workspace.trees)]


def create_corpus_jobs(workspace: Workspace) -> list[Job]:
    """Corpora that no default was tuned on. spaCy keeps its model of the main treebank."""
    jobs = []
    for corpus in workspace.other_trees:
        jobs += [
            create_parsing_job(
                workspace, corpus, input_files.get_sample(workspace, corpus, WORD_COUNT)
            )
        ]
        jobs += [create_spacy_job(workspace, corpus)]
    return jobs + [
        job
        for corpus in workspace.other_roles
        for job in networks.create_role_jobs_for_corpus(workspace, corpus)
    ]


def create_cluster_jobs(workspace: Workspace) -> list[Job]:
    """The overhead of a Dask worker."""
    input_file = input_files.get_sample(workspace, workspace.trees, WORD_COUNT)
    model = get_model(workspace, workspace.trees)
    script: Command = [
        sys.executable,
        "-m",
        "experiments.benchmark.cluster",
        model,
        input_file.path,
    ]
    job = Job(
        "cluster",
        input_file,
        lambda: process_timing.run_process(script),
        get_details=lambda run: {"reported": json.loads(run.stdout)},
        runs_once=True,
    )
    return [job]
