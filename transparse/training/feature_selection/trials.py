"""Scoring feature models. A trial trains and scores one feature model on one fold.

It trains as `train` would, but selects its atoms from examples that were extracted only once.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from statistics import fmean
from typing import NamedTuple

import attrs
import numpy as np

from transparse.core.progress import ProgressCallback
from transparse.core.sentence import Sentence
from transparse.decoding.batch_decoder import BatchDecoder
from transparse.features.extractor import Atom, FeatureExtractor
from transparse.features.feature_model import FeatureModel
from transparse.inference.cluster import ClusterSpec, open_worker_pool
from transparse.inference.parser import Parser
from transparse.models.linear.scorer import LinearScorer
from transparse.systems.base import System
from transparse.training.learner import Task
from transparse.training.linear.examples import ExampleCollector, Examples
from transparse.training.linear.liblinear import Liblinear
from transparse.training.linear.process_pool import ProcessPool


class Fold(NamedTuple):
    examples: list[Examples]  # per classifier, with the atoms of every feature that may be tried
    move_classes: list[int]
    vocabulary: list[str] | None
    held_out: list[Sentence]
    word_count: int  # of the training sentences


class FoldContext(NamedTuple):
    """The data that all trials on one fold share."""

    system: System
    learner: Liblinear
    split_width: int
    atom_rows: dict[Atom, int]  # each atom's row in `Examples.atoms`
    fold: Fold
    seed: int


Trial = tuple[int, FeatureModel]  # the fold's index, and the features
TrialRunner = Callable[[list[Trial]], Iterator[tuple[int, float]]]  # yields (trial index, score)

_solver_lock = threading.Lock()


class Trials:
    def __init__(self, task: Task, learner: Liblinear, fold_count: int) -> None:
        """`learner` has every feature that may be tried. `task.dev`, if any, is the only fold."""
        self.task, self.learner = task, learner
        self.extractor = learner.create_extractor(task)
        self.folds = [self._create_fold(*split) for split in self._split_corpus(fold_count)]

    def _split_corpus(self, fold_count: int) -> Iterator[tuple[Sequence[int], list[Sentence]]]:
        """Yield each fold's training indices and held-out sentences."""
        task = self.task
        if task.dev:
            yield range(len(task.sentences)), task.dev
            return
        order = np.random.default_rng(task.seed).permutation(len(task.sentences))
        for held_out_indices in np.array_split(order, fold_count):
            train_indices = np.setdiff1d(order, held_out_indices).tolist()
            yield train_indices, [task.sentences[index] for index in held_out_indices]

    def _create_fold(self, train_indices: Sequence[int], held_out: list[Sentence]) -> Fold:
        task, learner = self.task, self.learner
        sentences = [task.sentences[index] for index in train_indices]
        gold = [task.gold[index] for index in train_indices]
        vocabulary = learner.create_extractor(attrs.evolve(task, sentences=sentences)).vocabulary
        extractor = FeatureExtractor(
            task.system, self.extractor.features, self.extractor.split_width, False, vocabulary
        )
        collector = ExampleCollector(task.system, extractor).add_oracle_examples(sentences, gold)
        examples = collector.build_examples(learner.options.joint_labels)
        return Fold(*examples, vocabulary, held_out, sum(map(len, sentences)))

    @contextmanager
    def open_runner(self, cluster: ClusterSpec | None) -> Iterator[TrialRunner]:
        """Run trials in child processes, or on Dask workers, which receive the folds only once."""
        task = self.task
        split_width, atom_rows = self.extractor.split_width, self.extractor.atom_indices
        contexts = [
            FoldContext(task.system, self.learner, split_width, atom_rows, fold, task.seed)
            for fold in self.folds
        ]
        if cluster is not None:
            with open_worker_pool(cluster, contexts.copy, task.threads, task.progress) as workers:
                yield lambda trials: enumerate(workers.map(_run_trial_on_worker, trials))
            return
        with ProcessPool(task.threads) as process_pool:

            def run_trials(trials: list[Trial]) -> Iterator[tuple[int, float]]:
                jobs = [(contexts[fold_index], features) for fold_index, features in trials]
                return process_pool.run(_run_trial, jobs, [1] * len(jobs), lambda cost: None)

            yield run_trials

    def score_feature_models(
        self, models: Sequence[FeatureModel], run_trials: TrialRunner, advance: ProgressCallback
    ) -> Iterator[tuple[int, float]]:
        """Yield each model's index and mean score, as soon as all of its folds are scored."""
        fold_count = len(self.folds)
        trials = [(fold_index, features) for features in models for fold_index in range(fold_count)]
        fold_scores: list[list[float]] = [[] for _ in models]
        for trial_index, score in run_trials(trials):
            advance(1 / fold_count)
            model_index = trial_index // fold_count
            fold_scores[model_index].append(score)
            if len(fold_scores[model_index]) == fold_count:
                yield model_index, fmean(fold_scores[model_index])


def _run_trial_on_worker(contexts: list[FoldContext], trial: Trial) -> float:
    fold_index, features = trial
    with _solver_lock:  # the threads of a worker share LIBLINEAR's global random state
        return _run_trial((contexts[fold_index], features))


def _run_trial(job: tuple[FoldContext, FeatureModel]) -> float:
    (system, learner, split_width, atom_rows, fold, seed), features = job
    extractor = FeatureExtractor(
        system, features, split_width, learner.uses_feature_pairs, fold.vocabulary
    )
    rows = [atom_rows[atom] for atom in extractor.atom_indices]
    selected_examples = [
        examples._replace(atoms=examples.atoms[rows]) for examples in fold.examples
    ]
    jobs = learner.create_jobs(extractor, selected_examples, fold.word_count, seed)
    weights = list(map(learner.solver, jobs))
    scorer = LinearScorer.from_weights(extractor, fold.move_classes, weights, learner.score_kind)
    predicted = Parser(system, scorer).map_batches(
        BatchDecoder.decode, fold.held_out, validate=False
    )
    # A fold with no gold label has no LAS, and so adds the same score to every trial.
    return system.score_corpus(fold.held_out, predicted).get(system.metric, 0.0)
