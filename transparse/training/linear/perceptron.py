"""The averaged perceptron, trained globally with a beam (Zhang and Clark 2008).

Each step of a derivation has two stages, its choice and its label. A decision is what a stage
selects.
"""

import time
from collections.abc import Iterator
from math import sqrt
from typing import NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from transparse.core.batching import batch_by_length
from transparse.core.errors import TrainingError
from transparse.core.jit import Floats, Ints, Keys, Mask
from transparse.core.learning_curve import CurvePoint, LearningCurve
from transparse.core.options import PerceptronOptions
from transparse.core.progress import format_duration
from transparse.core.sentence import Sentence
from transparse.decoding.oracle import GoldStep, iterate_merged_steps
from transparse.features.extractor import FeatureExtractor
from transparse.features.kernels import compute_keys
from transparse.models.linear.perceptron_table import (
    PerceptronTable,
    PerceptronUpdates,
    apply_updates,
)
from transparse.models.linear.scorer import LinearScorer
from transparse.models.linear.sessions import MASKED_SCORE, CandidateFilter, LinearSession
from transparse.systems.state_layout import NONE, Gold
from transparse.training.learner import Learned, Task
from transparse.training.linear.base import LinearLearner
from transparse.training.linear.max_violation import RecordedSearch, find_max_violations
from transparse.training.linear.memory_limits import FEWER_FEATURES_HINT, require_memory

Indices = NDArray[np.intp]

_MIN_BATCHES_PER_EPOCH = 100  # a small corpus gets smaller batches
_BYTES_PER_WEIGHT = 6  # with its step-weighted sum
_REALLOCATION_FACTOR = 1.5  # a table's peak memory while it is copied, relative to its size
_MIN_EXTRAPOLATED_FRACTION = 0.01  # of an epoch; less is too little to extrapolate from


class Perceptron(LinearLearner):
    options: PerceptronOptions

    def fit(self, task: Task) -> Learned:
        options, metric = self.options, task.system.metric
        extractor = self.create_extractor(task)
        trainer = PerceptronTrainer(task, options, extractor, self.create_candidate_filter(task))
        best: Learned | None = None
        best_score, points = -np.inf, []
        with task.progress.track("Training", options.epochs * len(task.sentences)) as advance:
            for epoch in range(1, options.epochs + 1):
                start_time = time.monotonic()
                for batch in trainer.create_epoch_batches():
                    trainer.train_on_batch(batch)
                    advance(len(batch))
                    trainer.check_resource_limits()
                message = f"Epoch {epoch} of {options.epochs}: "
                if task.dev or epoch == options.epochs:
                    scorer = trainer.build_averaged_scorer()
                    scores = task.score_on_dev(scorer, options.beam)
                    if not best or scores.get(metric, 0) >= best_score:
                        best_score, recorded = scores.get(metric, 0), self.get_recorded_options()
                        best = Learned(scorer, scores, {"kept_epoch": epoch}, recorded)
                    if scores:
                        points.append(CurvePoint(epoch, scores[metric]))
                        message += f"dev {metric} {scores[metric]:.2f}, "
                task.progress.log_message(message + format_duration(time.monotonic() - start_time))
        assert best
        return attrs.evolve(best, learning_curve=LearningCurve("epoch", points) if points else None)


class _Decisions(NamedTuple):
    """Decisions and their features. All fields but `atoms` have one entry per decision."""

    atoms: Keys
    atom_columns: Indices
    table_indices: NDArray[np.integer]  # 0 for a choice; for a label, its label set plus 1
    values: Ints  # the choice or the label; NONE if there is none

    def select_subset(self, indices: NDArray[np.integer]) -> "_Decisions":
        return _Decisions(
            self.atoms,
            self.atom_columns[indices],
            self.table_indices[indices],
            self.values[indices],
        )


class OracleScores(NamedTuple):
    """For each stage of a batch's gold derivations, the gold decision and the best other one."""

    gold: _Decisions
    runners_up: _Decisions
    gold_scores: Floats
    runner_up_scores: Floats
    sentence_offsets: Ints  # each sentence's first stage, then the stage count


class PerceptronTrainer:
    """The weights of one training run, and the updates that change them."""

    def __init__(
        self,
        task: Task,
        options: PerceptronOptions,
        extractor: FeatureExtractor,
        candidate_filter: CandidateFilter | None,
    ) -> None:
        self.task, self.options, system = task, options, task.system
        self.random = np.random.default_rng(task.seed)
        move_class_counts = [1] * (1 if system.points else len(system.moves))
        class_counts = [len(move_class_counts), *map(len, system.label_sets)]
        self.tables = list(map(PerceptronTable, class_counts))
        label_templates = [extractor.label_templates] * len(system.label_sets)
        self.templates = [extractor.move_templates, *label_templates]
        # An update changes a score by up to the template count, so margins are at least that.
        beam_margin = options.beam_margin * max(options.margin, len(self.templates[0].seeds))
        if system.points:  # one step adds a whole arc, so a hypothesis may recover from any deficit
            beam_margin = 0
        self.scorer = LinearScorer(
            extractor,
            move_class_counts,
            self.tables,
            "global",
            candidate_filter,
            beam_margin=beam_margin,
        )
        self.sentence_lengths = np.array(list(map(len, task.sentences)))
        self.batch_count = self.word_count = 0  # trained on so far

    def create_epoch_batches(self) -> list[list[int]]:
        """Return batches of sentence indices, each of similar lengths, in random order."""
        lengths = self.sentence_lengths
        order = self.random.permutation(len(lengths))
        max_words = min(self.options.batch_words, int(lengths.sum()) // _MIN_BATCHES_PER_EPOCH + 1)
        batches = batch_by_length(lengths[order].tolist(), max_words)
        return [order[batches[index]].tolist() for index in self.random.permutation(len(batches))]

    def check_resource_limits(self) -> None:
        """Raise early if the tables will outgrow the free memory.

        New features get rarer, but in the first epoch the tables grow at least as the square root
        of the word count.
        """
        weight_count = sum(table.row_count * table.width for table in self.tables)
        epoch_fraction = self.word_count / self.sentence_lengths.sum()
        epoch_fraction = min(1, max(epoch_fraction, _MIN_EXTRAPOLATED_FRACTION))
        growth = _REALLOCATION_FACTOR / sqrt(epoch_fraction) - 1
        require_memory({FEWER_FEATURES_HINT: weight_count * _BYTES_PER_WEIGHT * growth})

    def train_on_batch(self, batch: list[int]) -> None:
        sentences = [self.task.sentences[index] for index in batch]
        oracle = self._score_oracle(sentences, [self.task.gold[index] for index in batch])
        self.apply_violation_updates(sentences, oracle)
        self.apply_margin_updates(oracle)
        self.batch_count += 1
        self.word_count += self.sentence_lengths[batch].sum()

    def apply_violation_updates(self, sentences: list[Sentence], oracle: OracleScores) -> None:
        """Update each sentence at the prefix where the beam most outscores the gold derivation."""
        search = RecordedSearch(self.task.system, self.scorer, sentences, self.options.beam)
        search.run()
        records, offsets = np.hstack(search.records).astype(np.int32), oracle.sentence_offsets
        demoted, depths, promoted = find_max_violations(
            records,
            np.hstack(search.record_scores),
            oracle.gold.values,
            oracle.gold_scores,
            offsets,
        )
        _, sentence_indices, values, label_sets, atom_columns = records[:, demoted]
        table_indices = np.where(depths % 2, 0, 1 + label_sets)
        predicted = _Decisions(np.hstack(search.atoms), atom_columns, table_indices, values)
        update_ids = np.concatenate([offsets.searchsorted(promoted, "right") - 1, sentence_indices])
        self._update_weights(oracle.gold.select_subset(promoted), predicted, update_ids, 0)

    def apply_margin_updates(self, oracle: OracleScores) -> None:
        """Update each gold decision that outscores its runner-up by at most the option `margin`."""
        margin = self.options.margin
        is_within_margin = oracle.runner_up_scores + margin >= oracle.gold_scores
        stages = np.flatnonzero((oracle.runners_up.values != NONE) & is_within_margin)
        stages = self.random.permutation(stages)
        promoted, demoted = (
            oracle.gold.select_subset(stages),
            oracle.runners_up.select_subset(stages),
        )
        self._update_weights(promoted, demoted, np.tile(np.arange(len(stages)), 2), margin)

    def build_averaged_scorer(self) -> LinearScorer:
        min_weight, scorer = self.options.min_weight, self.scorer
        weights = [table.compute_average(self.batch_count, min_weight) for table in self.tables]
        was_updated = any(table.row_count for table in self.tables)
        if was_updated and not any(len(sparse.keys) for sparse in weights):
            raise TrainingError("no weight is left; lower --min-weight")
        return LinearScorer.from_weights(
            scorer.extractor,
            scorer.move_class_counts,
            weights,
            "global",
            scorer.candidate_filter,
            beam_margin=scorer.beam_margin,
        )

    def _score_oracle(self, sentences: list[Sentence], gold: list[Gold]) -> OracleScores:
        session = self.scorer.start(sentences)
        blocks = [
            self._score_steps(session, sentences, sentence_indices, steps)
            for sentence_indices, steps in iterate_merged_steps(self.task.system, sentences, gold)
        ]
        fields, scores, gold_atoms, runner_up_atoms = map(np.hstack, zip(*blocks, strict=True))
        order = np.argsort(fields[0], kind="stable")  # by sentence
        sentence_indices, label_sets, *values = fields[:, order]
        scores, atoms = scores[:, order], np.hstack([gold_atoms, runner_up_atoms])
        table_indices = _interleave(np.zeros_like(label_sets), 1 + label_sets)
        # A runner-up label belongs to the gold choice, and so has that choice's atoms.
        runner_up_columns = _interleave(len(order) + order, order)
        return OracleScores(
            _Decisions(atoms, order.repeat(2), table_indices, _interleave(*values[:2])),
            _Decisions(atoms, runner_up_columns, table_indices, _interleave(*values[2:])),
            _interleave(*scores[:2]),
            _interleave(*scores[2:]),
            2 * sentence_indices.searchsorted(range(len(sentences) + 1)).astype(np.int32),
        )

    def _score_steps(
        self,
        session: LinearSession,
        sentences: list[Sentence],
        sentence_indices: Ints,
        steps: GoldStep,
    ) -> tuple[Ints, Floats, Keys, Keys]:
        """Find the runner-up of each gold choice and gold label.

        Returns four arrays with one column per step:
        - sentence index, label set, gold choice, gold label, runner-up choice, runner-up label;
        - the scores of the last four of those;
        - the atoms of the gold choice;
        - the atoms of the runner-up choice.
        """
        system, rows = self.task.system, steps.state_indices
        # Indexed by gold or runner-up, then by choice or label, then by step.
        stage_scores = np.zeros((2, 2, len(rows)), np.float32)
        scores = session.score_choices(steps.states, rows, sentence_indices, steps.legal)
        steps.legal[rows, steps.choices] = False
        runner_up_choices = _find_best_columns(scores, steps.legal)
        stage_scores[:, 0] = scores[rows, [steps.choices, runner_up_choices]]
        gold_atoms = session.extract_label_atoms(rows, steps.choices)
        runner_up_atoms = session.extract_label_atoms(rows, runner_up_choices)
        for side, atoms in enumerate([gold_atoms, runner_up_atoms]):
            # The candidate filter is not trained here, so score the choices that it masked too.
            if (is_masked := stage_scores[side, 0] == MASKED_SCORE).any():
                masked_atoms = atoms.compress(is_masked, axis=1)
                scores = self.tables[0].compute_scores(masked_atoms, self.templates[0])
                stage_scores[side, 0, is_masked] = scores[:, 0]
        get_label_mask = system.create_label_masker(sentences)
        runner_up_labels = np.full_like(steps.labels, NONE)
        for label_set, label_ids in enumerate(system.label_ids_by_set):
            indices = np.flatnonzero(steps.label_sets == label_set).astype(np.int32)
            gold_labels, dependents = steps.labels[indices], steps.dependents[indices]
            scores = session.score_labels(
                label_set, indices, steps.choices[indices], steps.heads[indices], dependents
            )
            mask = get_label_mask(label_set, sentence_indices[indices], dependents)
            is_alternative = (label_ids != gold_labels[:, None]) & (True if mask is None else mask)
            runner_up_columns = _find_best_columns(scores, is_alternative)
            columns = system.get_label_indices(label_set, gold_labels), runner_up_columns
            stage_scores[:, 1, indices] = scores[range(len(indices)), columns]
            runner_up_labels[indices] = np.append(label_ids, NONE)[runner_up_columns]
        values = steps.choices, steps.labels, runner_up_choices, runner_up_labels
        fields = np.array([sentence_indices, steps.label_sets, *values])
        return fields, stage_scores.reshape(4, -1), gold_atoms, runner_up_atoms

    def _group_by_table(self, decisions: _Decisions) -> Iterator[tuple[int, Indices, Keys, Ints]]:
        """Yield each table's index, and the indices, atoms and classes of its decisions."""
        system = self.task.system
        for table_index, table in enumerate(self.tables):
            if table_index and table.width <= 1:  # the decoder does not score a set of one label
                continue
            is_selected = (decisions.table_indices == table_index) & (decisions.values != NONE)
            indices = np.flatnonzero(is_selected)
            if table_index:
                classes = system.get_label_indices(table_index - 1, decisions.values[indices])
            else:
                classes = decisions.values[indices] * (not system.points)
            atoms = decisions.atoms.take(decisions.atom_columns[indices], axis=1)
            yield table_index, indices, atoms, classes

    def _update_weights(
        self, promoted: _Decisions, demoted: _Decisions, update_ids: Indices, margin: float
    ) -> None:
        """`update_ids` assigns each decision to an update: those of `promoted`, then `demoted`."""
        signs = np.repeat([1, -1], [len(promoted.values), len(demoted.values)])
        max_template_count = max(len(templates.seeds) for templates in self.templates)
        weight_offsets = np.zeros((len(update_ids), max_template_count), np.uint32)
        for start, decisions in ((0, promoted), (len(promoted.values), demoted)):
            for table_index, indices, atoms, classes in self._group_by_table(decisions):
                table, templates = self.tables[table_index], self.templates[table_index]
                keys = compute_keys(atoms, templates.atom_indices, templates.seeds)
                offsets = table.get_weight_offsets(keys, classes)
                weight_offsets[start + indices, : len(keys)] = offsets
        order = np.argsort(update_ids, kind="stable")
        table_indices = np.concatenate([promoted.table_indices, demoted.table_indices])
        update_offsets = np.append(np.unique(update_ids[order], return_index=True)[1], len(order))
        updates = PerceptronUpdates(
            table_indices[order], weight_offsets[order], signs[order], update_offsets
        )
        apply_updates(self.tables, updates, margin, self.batch_count)


def _find_best_columns(scores: Floats, allowed: Mask) -> Ints:
    """Return each row's best allowed column, or NONE if it has none."""
    best_columns = np.where(allowed, scores, -np.inf).argmax(1)
    return np.where(allowed.any(1), best_columns, NONE).astype(np.int32)


def _interleave(choice_values: np.ndarray, label_values: np.ndarray) -> np.ndarray:
    """Merge two arrays indexed by step into one indexed by stage."""
    return np.column_stack([choice_values, label_values]).ravel()
