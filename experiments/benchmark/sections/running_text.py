"""From plain text to tags and trees."""

import sys

from experiments.benchmark import input_files, process_timing
from experiments.benchmark.job_scheduler import Job
from experiments.benchmark.peers.peer_jobs import create_spacy_job, create_udpipe_job
from experiments.benchmark.process_timing import Command
from experiments.benchmark.sections.parsing import WORD_COUNT
from experiments.benchmark.transparse_jobs import WITH_TAGGER, create_parsing_job, get_model
from experiments.benchmark.workspace import Workspace


def create_jobs(workspace: Workspace) -> list[Job]:
    """Running text to tags and trees on one thread, beside spaCy's parser and UDPipe 1."""
    corpus, model = workspace.trees, get_model(workspace, workspace.trees, WITH_TAGGER)
    sample = input_files.get_sample(workspace, corpus, WORD_COUNT)
    text = input_files.get_running_text(workspace, sample)
    script: Command = [sys.executable, "-m", "experiments.benchmark.time_tokenizer"]
    return [
        create_parsing_job(workspace, corpus, sample, WITH_TAGGER, from_text=True),
        Job(
            "its tokenizer",
            text,
            lambda: process_timing.run_self_timed([*script, model, text.path]),
            get_details=lambda run: {"part_of": WITH_TAGGER},
        ),
        create_spacy_job(workspace, corpus),
        create_udpipe_job(workspace, from_text=True),
    ]
