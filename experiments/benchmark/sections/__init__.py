"""The benchmark's sections. Each function prepares its inputs and returns the jobs to compare.

A function's docstring is its section's description in the help and in the report.
"""

from collections.abc import Callable

from experiments.benchmark.job_scheduler import Job
from experiments.benchmark.sections import (
    networks,
    operations,
    parsing,
    running_text,
    startup,
    training,
)
from experiments.benchmark.workspace import Workspace

# Training comes first, so that the others use its models.
SECTIONS: dict[str, Callable[[Workspace], list[Job]]] = {
    "training": training.create_default_jobs,
    "parsing": parsing.create_default_jobs,
    "text": running_text.create_jobs,
    "sentence": startup.create_sentence_jobs,
    "first-run": startup.create_first_run_jobs,
    "roles": networks.create_role_jobs,
    "networks": networks.create_tree_jobs,
    "network-training": networks.create_training_jobs,
    "evaluate": operations.create_evaluation_jobs,
    "large": operations.create_large_input_jobs,
    "large-training": training.create_large_input_jobs,
    "small": operations.create_small_input_jobs,
    "corpora-training": training.create_corpus_jobs,
    "corpora": parsing.create_corpus_jobs,
    "learner-training": training.create_learner_jobs,
    "learners": parsing.create_learner_jobs,
    "cluster": parsing.create_cluster_jobs,
}
