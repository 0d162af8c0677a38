"""Trains one classifier for the choices and one for each label set, on the oracle's decisions."""

from collections.abc import Callable, Iterable
from typing import Any

import attrs
import numpy as np

from transparse.core.errors import OptionError, TrainingError
from transparse.core.options import ClassifierOptions
from transparse.core.options.linear import LIBLINEAR_INDEX_LIMIT
from transparse.core.progress import format_corpus_size
from transparse.features.extractor import FeatureExtractor
from transparse.models.linear.scorer import LinearScorer, ScoreKind
from transparse.models.linear.weight_table import Classifier, SparseWeights, WeightTable
from transparse.systems.base import System
from transparse.training.learner import Learned, Task
from transparse.training.linear.base import LinearLearner
from transparse.training.linear.design_matrix import FEWER_CLASSES_HINT, SolverJob
from transparse.training.linear.examples import ExampleCollector, Examples
from transparse.training.linear.exploration import add_exploration_examples
from transparse.training.linear.hard_negatives import HardNegativeMiner
from transparse.training.linear.memory_limits import get_free_bytes, require_memory
from transparse.training.linear.process_pool import ProcessPool, open_shared_pool

_PREFILTER_MIN_WORDS = 500_000
_PREFILTER_SAMPLING_INTERVAL = 5  # the prefilter model is trained on one sentence in this many


class ClassifierLearner(LinearLearner):
    options: ClassifierOptions
    score_kind: ScoreKind = "local"
    solver: Callable[[SolverJob], SparseWeights | Classifier]  # runs in a child process
    parallel_memory_budget = 1e9  # bytes for all concurrent solvers, unless one alone needs more
    explores_after_tagger = False  # by default; wrong tags cause more parsing errors

    def __init__(self, system: type[System], options: Any) -> None:
        super().__init__(system, options)
        if options.explore and not _can_explore(system):
            raise OptionError(
                "explore needs a system with a dynamic oracle and no pointer, such as arc-eager"
            )

    @classmethod
    def get_defaults_after_tagger(cls, system: type[System]) -> dict[str, Any]:
        return {"explore": 1} if cls.explores_after_tagger and _can_explore(system) else {}

    def fit(self, task: Task) -> Learned:
        extractor = self.create_extractor(task)
        suffix = " and their pairs" if self.uses_feature_pairs else ""
        task.progress.log_message(f"Extracting {len(extractor.features)} features{suffix}.")
        with open_shared_pool(task.threads) as pool:
            collector = self._collect_oracle_examples(task, extractor, pool)
            for round_index in range(self.options.explore if len(task.sentences) > 1 else 0):
                collector.merge_examples(
                    self._collect_exploration_examples(task, round_index, extractor, pool)
                )
            scorer = self.fit_final_scorer(task, collector, pool)
        tables = [table for table in scorer.tables if isinstance(table, WeightTable)]
        if weight_count := sum(len(table.sparse.weights) for table in tables):
            task.progress.log_message(f"Kept {weight_count:,} weights.")
        defaults = self.compute_solver_defaults(extractor, sum(map(len, task.sentences)))
        return Learned(scorer, options=self.get_recorded_options() | defaults)

    def compute_solver_defaults(
        self, extractor: FeatureExtractor, word_count: int
    ) -> dict[str, Any]:
        """Return the values of the unset options that follow the size of the training problem."""
        return {}

    def fit_final_scorer(
        self, task: Task, collector: ExampleCollector, pool: ProcessPool
    ) -> LinearScorer:
        examples = collector.build_examples(self.options.joint_labels)
        return self.fit_scorer(task, collector.extractor, *examples, pool)

    def get_feature_scales(self) -> tuple[float, ...]:
        """Return the value of the bias, of a single feature and, if there are any, of a pair."""
        return 1, 1

    def supports_example_filtering(self) -> bool:
        """Return whether an example that is correct by a wide margin cannot affect the solution."""
        return False

    def check_resource_limits(self, task: Task, example_count: int, run_count: int) -> None:
        """Raise if the solver cannot handle `task`, and warn if `run_count` runs would be slow."""

    def create_jobs(
        self, extractor: FeatureExtractor, example_sets: list[Examples], word_count: int, seed: int
    ) -> list[SolverJob]:
        """Return one job per classifier. The first example set is for the choices."""
        options = attrs.evolve(self.options, **self.compute_solver_defaults(extractor, word_count))
        scales = np.array(self.get_feature_scales(), np.float32)
        label_templates = [extractor.label_templates] * (len(example_sets) - 1)
        return [
            SolverJob(examples, templates, scales[templates.degrees], options, seed)
            for examples, templates in zip(
                example_sets, [extractor.move_templates, *label_templates], strict=True
            )
        ]

    def _collect_oracle_examples(
        self, task: Task, extractor: FeatureExtractor, pool: ProcessPool
    ) -> ExampleCollector:
        """In a large corpus, keep only the examples near the margin of a model of a sample."""
        prefilter_model = None
        word_count = sum(map(len, task.sentences))
        if self.supports_example_filtering() and word_count > _PREFILTER_MIN_WORDS:
            sample = sample_sentences(task)
            task.progress.log_message(
                f"Learning from {format_corpus_size(sample.sentences)}, to mine hard negatives."
            )
            prefilter_model = self._fit_to_oracle(sample, extractor, pool)
        collector = ExampleCollector(task.system, extractor, prefilter_model)
        return collector.add_oracle_examples(task.sentences, task.gold)

    def _collect_exploration_examples(
        self, task: Task, round_index: int, extractor: FeatureExtractor, pool: ProcessPool
    ) -> ExampleCollector:
        """Parse each half with a model of the other: a parser rarely errs on its training data."""
        task.progress.log_message(f"Exploration round {round_index + 1} of {self.options.explore}.")
        order = np.random.default_rng([task.seed, round_index]).permutation(len(task.sentences))
        halves = [_select_sentences(task, indices) for indices in np.array_split(order, 2)]
        collector = ExampleCollector(task.system, extractor)
        for training_half, held_out in (halves, halves[::-1]):
            scorer = self._fit_to_oracle(training_half, extractor, pool)
            add_exploration_examples(
                task.system, scorer, held_out.sentences, held_out.gold, collector
            )
        return collector

    def _fit_to_oracle(
        self, task: Task, extractor: FeatureExtractor, pool: ProcessPool
    ) -> LinearScorer:
        collector = self._collect_oracle_examples(task, extractor, pool)
        return self.fit_scorer(
            task, extractor, *collector.build_examples(self.options.joint_labels), pool
        )

    def fit_scorer(
        self,
        task: Task,
        extractor: FeatureExtractor,
        example_sets: list[Examples],
        move_class_counts: list[int],
        pool: ProcessPool,
    ) -> LinearScorer:
        """Fit one classifier per example set. This empties `example_sets`."""
        candidate_filter = self.create_candidate_filter(task)
        miner = HardNegativeMiner(task, extractor, candidate_filter) if task.system.points else None
        if miner:
            example_sets[0] = miner.build_examples()
        example_count = sum(len(examples.targets) for examples in example_sets)
        task.progress.log_message(f"Learning from {example_count:,} decisions.")
        self.check_resource_limits(task, len(example_sets[0].targets), 1)
        weights = self._run_solvers(task, extractor, example_sets, pool)

        def build_scorer() -> LinearScorer:
            return LinearScorer.from_weights(
                extractor, move_class_counts, weights, self.score_kind, candidate_filter
            )

        scorer = build_scorer()
        if not miner:
            return scorer
        for round_number in range(1, self.options.rivals + 1):
            new_count = miner.add_hard_negatives(scorer)
            task.progress.log_message(
                f"Round {round_number} of {self.options.rivals}: {new_count:,} new hard negatives."
            )
            if not new_count:
                break
            weights[:1] = self._run_solvers(task, extractor, [miner.build_examples()], pool)
            scorer = build_scorer()
        return scorer

    def _run_solvers(
        self,
        task: Task,
        extractor: FeatureExtractor,
        example_sets: list[Examples],
        pool: ProcessPool,
    ) -> list[SparseWeights | Classifier]:
        """Fit one classifier per set. Empties `example_sets`, so that solved sets are freed."""
        jobs = self.create_jobs(extractor, example_sets, sum(map(len, task.sentences)), task.seed)
        index_count = max(len(examples.targets) * examples.class_count for examples in example_sets)
        if index_count >= LIBLINEAR_INDEX_LIMIT:
            raise TrainingError(
                f"decisions times classes is {index_count:,}, but LIBLINEAR's limit is "
                f"{LIBLINEAR_INDEX_LIMIT:,}; try {FEWER_CLASSES_HINT}"
            )
        estimates = [job.estimate_memory() for job in jobs]
        job_bytes = [sum(estimate.values()) for estimate in estimates]
        require_memory(estimates[np.argmax(job_bytes)])
        budget = max(*job_bytes, min(self.parallel_memory_budget, get_free_bytes()))
        with task.progress.track("Solving", sum(job_bytes)) as advance:
            memory_fractions = [byte_count / budget for byte_count in job_bytes]
            results = pool.run(self.solver, jobs, job_bytes, advance, memory_fractions)
            del jobs, example_sets[:]
            classifiers = [result for _, result in sorted(results, key=lambda pair: pair[0])]
        is_empty = all(  # a classifier with a single class keeps its bias
            isinstance(classifier, SparseWeights) and len(classifier.keys) <= 1
            for classifier in classifiers
        )
        if is_empty and any(estimates):
            raise TrainingError("no weight is left; lower --min-count or --min-weight")
        return classifiers


def _can_explore(system: type[System]) -> bool:
    return system.has_costs and not system.points


def sample_sentences(task: Task) -> Task:
    """Return the part of a large corpus that the prefilter model is trained on."""
    order = np.random.default_rng(task.seed).permutation(len(task.sentences))
    return _select_sentences(task, order[::_PREFILTER_SAMPLING_INTERVAL])


def _select_sentences(task: Task, indices: Iterable[int]) -> Task:
    pairs = ((task.sentences[index], task.gold[index]) for index in indices)
    sentences, gold = zip(*pairs, strict=True)
    return attrs.evolve(task, sentences=list(sentences), gold=list(gold))
