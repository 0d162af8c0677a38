"""Training linear models."""

from experiments.benchmark import input_files, transparse_jobs
from experiments.benchmark.job_scheduler import Job
from experiments.benchmark.peers.peer_jobs import create_malt_training_jobs, create_spacy_epoch_job
from experiments.benchmark.transparse_jobs import create_training_job, train_model
from experiments.benchmark.workspace import Workspace

LEARNERS = (
    "arc-eager --learner svm",
    "arc-eager --learner perceptron",
    transparse_jobs.TAGGER,
    transparse_jobs.WITH_TAGGER,
)


def create_default_jobs(workspace: Workspace) -> list[Job]:
    """Training `arc-eager` on two cores, beside one epoch of spaCy on one."""
    spacy_job = create_spacy_epoch_job(workspace)
    model_specs = [
        transparse_jobs.DEFAULT,
        *[f"{transparse_jobs.DEFAULT} {workspace.quick_options}"] * bool(workspace.quick_options),
    ]
    jobs = [
        create_training_job(workspace, workspace.trees, model_spec, peer=spacy_job.name)
        for model_spec in model_specs
    ]
    return [*jobs, spacy_job, *create_malt_training_jobs(workspace, spacy_job.name)]


def create_large_input_jobs(workspace: Workspace) -> list[Job]:
    """Training on the trees of every corpus. Repeated sentences have new forms and lemmas."""
    input_file = input_files.get_merged_treebank(workspace, 2_000_000)
    model = workspace.get_path("outputs", "large.model")
    # On the bundled sample, so that compiling is not counted.
    train_model(transparse_jobs.DEFAULT, model)
    job = Job(
        f"train {transparse_jobs.DEFAULT}",
        input_file,
        lambda: train_model(transparse_jobs.DEFAULT, model, input_file.path),
        get_details=lambda run: {"model_bytes": model.stat().st_size},
        runs_once=True,
    )
    return [job]


def create_corpus_jobs(workspace: Workspace) -> list[Job]:
    """Training on treebanks that no default was tuned on."""
    return [
        create_training_job(workspace, corpus, runs_once=True) for corpus in workspace.other_trees
    ]


def create_learner_jobs(workspace: Workspace) -> list[Job]:
    """Training with the other linear learners, and the tagger."""
    return [
        create_training_job(workspace, workspace.trees, model_spec, runs_once=True)
        for model_spec in LEARNERS
    ]
