"""Every operation, from one sentence to ten million words."""

from experiments.benchmark import input_files, operation_jobs
from experiments.benchmark.job_scheduler import Job
from experiments.benchmark.operation_jobs import (
    create_command_job,
    create_library_job,
    get_parsed_file,
)
from experiments.benchmark.peers.peer_jobs import create_udeval_job
from experiments.benchmark.workspace import Workspace

# The smaller of the two input sizes. Ten million words of diagrams would be unrealistic.
_WORD_COUNTS = dict.fromkeys(["parse", "tag", "evaluate", "convert"], 1_000_000) | {
    "draw text": 100_000
}


def create_small_input_jobs(workspace: Workspace) -> list[Job]:
    """Each operation on one sentence and on the test split."""
    inputs = (
        input_files.get_median_sentence(workspace, workspace.trees),
        input_files.get_test_split(workspace, workspace.trees),
    )
    job_factories = create_command_job, create_library_job
    return [
        create_job(workspace, operation, input_file)
        for operation in operation_jobs.COMMANDS
        for create_job in job_factories
        for input_file in inputs
    ]


def create_large_input_jobs(workspace: Workspace) -> list[Job]:
    """Each operation on a large file, and on ten times as much."""
    return [
        create_command_job(
            workspace,
            operation,
            input_files.get_sample(workspace, workspace.trees, word_count * factor),
            runs_once=factor > 1,
        )
        for operation, word_count in _WORD_COUNTS.items()
        for factor in (1, 10)
    ]


def create_evaluation_jobs(workspace: Workspace) -> list[Job]:
    """`evaluate` beside the CoNLL-2018 scorer, both as whole processes."""
    input_file = input_files.get_sample(workspace, workspace.trees, 200_000)
    udeval = create_udeval_job(input_file, get_parsed_file(workspace, input_file))
    return [create_command_job(workspace, "evaluate", input_file, udeval.name), udeval]
