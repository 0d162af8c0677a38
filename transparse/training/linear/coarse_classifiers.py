"""Training the coarse classifiers of a `Cascade`: SVMs over a few templates of the full ones."""

import numpy as np

from transparse.core.options import LiblinearOptions
from transparse.features.extractor import Templates
from transparse.models.linear.cascade import select_templates
from transparse.models.linear.scorer import CoarseWeights, LinearScorer
from transparse.models.linear.weight_table import Classifier
from transparse.training.learner import Task
from transparse.training.linear.design_matrix import SolverJob
from transparse.training.linear.examples import Examples
from transparse.training.linear.liblinear_solver import solve_with_liblinear
from transparse.training.linear.process_pool import ProcessPool

_MIN_EXAMPLE_COUNT = 5000  # with fewer, a coarse classifier's margins are unreliable
_MIN_TEMPLATE_COUNT = 40  # a smaller classifier is fast already
_MIN_REDUCTION = 3  # a full classifier has at least this many times the templates
_SOLVER_OPTIONS = LiblinearOptions(cost=0.05, tolerance=0.5, min_count=2)
_SAMPLE_SIZE = 6000  # examples from which the templates are selected


def fit_coarse_classifiers(
    task: Task,
    scorer: LinearScorer,
    example_sets: list[Examples],
    max_template_count: int,
    pool: ProcessPool,
) -> dict[int, CoarseWeights]:
    """Return coarse versions, by index, of those classifiers of `scorer` that they speed up."""
    selections: dict[int, list[int]] = {}
    jobs = []
    for index, examples in enumerate(example_sets):
        templates = scorer.extractor.label_templates if index else scorer.extractor.move_templates
        template_count = min(max_template_count, len(templates.seeds) // _MIN_REDUCTION)
        if (
            len(examples.targets) >= _MIN_EXAMPLE_COUNT
            and examples.class_count > 1
            and len(templates.seeds) >= _MIN_TEMPLATE_COUNT
            and not (index and _has_label_mask(task, index - 1))
        ):
            selected = selections[index] = _select_informative_templates(
                scorer.tables[index], templates, examples, template_count
            )
            templates, scales = select_templates(templates, selected), np.ones(len(selected), "f4")
            jobs.append(SolverJob(examples, templates, scales, _SOLVER_OPTIONS, task.seed))
    costs = [len(job.examples.targets) for job in jobs]
    with task.progress.track("Solving the coarse classifiers", sum(costs)) as advance:
        weights = dict(pool.run(solve_with_liblinear, jobs, costs, advance))
    return {
        index: (selected, weights[job_index])
        for job_index, (index, selected) in enumerate(selections.items())
    }


def _has_label_mask(task: Task, label_set: int) -> bool:
    """If so, a wide margin over all labels says nothing about those that the mask allows."""
    no_arcs = np.empty(0, np.int32)
    get_label_mask = task.system.create_label_masker(task.sentences[:1])
    return get_label_mask(label_set, no_arcs, no_arcs) is not None


def _select_informative_templates(
    classifier: Classifier, templates: Templates, examples: Examples, count: int
) -> list[int]:
    """Return the indices of the bias and of `count` more templates.

    Each template adds a term to the margin of an example's best class over its second best. The
    selection is greedy, and maximizes the mean of the terms' sum over its standard deviation. That
    prefers templates that are rarely wrong together.
    """
    interval = 1 + len(examples.targets) // _SAMPLE_SIZE
    atoms = np.ascontiguousarray(examples.atoms[:, ::interval])
    best_classes = np.argsort(-classifier.compute_scores(atoms, templates), kind="stable")[:, :2]
    terms = np.empty((len(templates.seeds), atoms.shape[1]))
    for index in range(len(terms)):
        scores = classifier.compute_scores(atoms, select_templates(templates, [index]))
        terms[index] = np.subtract(*np.take_along_axis(scores, best_classes, axis=1).T)
    selected = np.flatnonzero(templates.degrees == 0).tolist()
    for _ in range(count):
        sums = terms[selected].sum(0) + terms
        ratios = sums.mean(1) / np.sqrt(sums.var(1) + 1)
        ratios[selected] = -np.inf
        selected.append(int(ratios.argmax()))
    return sorted(selected)
