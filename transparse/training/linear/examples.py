"""The oracle's decisions as training examples: one set for the moves, one for each label set."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from transparse.core.jit import Floats, Ints, Keys, Mask
from transparse.core.sentence import Sentence
from transparse.decoding import follow_oracle, iterate_oracle_batches
from transparse.features.extractor import FeatureExtractor
from transparse.models.linear.scorer import INVERSE_TEMPERATURE, LinearScorer
from transparse.systems.base import System
from transparse.systems.state_layout import NONE, Gold
from transparse.training.linear.memory_limits import FEWER_FEATURES_HINT, require_memory

_PREFILTER_MARGIN = 1.1  # an SVM's margin is 1, but the prefilter only approximates the final model


class Examples(NamedTuple):
    atoms: Keys  # (atom_count, example_count)
    targets: Ints
    class_count: int
    # If true, the first half are correct choices (class 0), and the second half their negatives.
    are_pairs: bool = False


class ExampleCollector:
    """Collects the atoms of configurations, with the correct choice and label for each.

    Examples that `prefilter_model` classifies correctly by a wide margin are omitted.
    """

    def __init__(
        self,
        system: System,
        extractor: FeatureExtractor,
        prefilter_model: LinearScorer | None = None,
    ) -> None:
        self.system, self.extractor, self.prefilter_model = system, extractor, prefilter_model
        # For each classifier, one row per example: its choice, its label and its atoms. Unlike a
        # list of small arrays, a bytearray returns its memory to the operating system when freed.
        self.buffers = [bytearray() for _ in range(1 + len(system.label_ids_by_set))]

    def add_examples(
        self, atoms: Keys, is_informative: Mask, choices: Ints, labels: Ints, label_sets: Ints
    ) -> None:
        """Append examples.

        Where `is_informative` is false, no legal move has a higher cost than the choice, and the
        example is left out of the move classifier.
        """
        system, extractor = self.system, self.extractor
        rows = np.vstack([choices, labels, atoms], dtype=np.uint64, casting="unsafe").T
        label_set_masks = (label_sets == index for index in range(len(system.label_ids_by_set)))
        for classifier, indices in enumerate(
            map(np.flatnonzero, [is_informative, *label_set_masks])
        ):
            if self.prefilter_model and len(indices):
                if classifier:
                    targets = system.get_label_indices(classifier - 1, labels[indices])
                    templates = extractor.label_templates
                else:
                    targets, templates = choices[indices], extractor.move_templates
                table = self.prefilter_model.tables[classifier]
                scores = table.compute_scores(atoms.take(indices, axis=1), templates)
                indices = indices[_is_within_margin(scores, targets)]
            self.buffers[classifier] += rows[indices].tobytes()

    def add_oracle_examples(self, sentences: Sequence[Sentence], gold: Sequence[Gold]) -> Self:
        """Append the decisions of the static oracle."""
        total_words, processed_words = sum(map(len, sentences)), 0
        for batch, batch_gold in iterate_oracle_batches(sentences, gold):
            values = self.extractor.read_values(batch)
            for step in follow_oracle(self.system, batch, batch_gold):
                atoms = self.extractor.extract_atoms(
                    values, step.states, step.state_indices, step.state_indices, step.choices
                )
                # The choices of a pointer system come from `HardNegativeMiner` instead.
                is_informative = (step.legal.sum(1) > 1) & (not self.system.points)
                self.add_examples(atoms, is_informative, step.choices, step.labels, step.label_sets)
            processed_words += sum(map(len, batch))
            # The projected size of the buffers is a lower bound, since the solver copies them.
            projected_bytes = sum(map(len, self.buffers)) * total_words / processed_words
            require_memory({FEWER_FEATURES_HINT: projected_bytes})
        return self

    def merge_examples(self, other: Self) -> None:
        """Append the examples of `other` whose configurations are new."""
        for classifier, rows in enumerate(map(self._view_rows, other.buffers)):
            # Atoms are hashes, so their sum is a hash of the configuration.
            stored_hashes = self._view_rows(self.buffers[classifier])[:, 2:].sum(1)
            self.buffers[classifier] += rows[~np.isin(rows[:, 2:].sum(1), stored_hashes)].tobytes()

    def build_examples(self, joint_label_count: int) -> tuple[list[Examples], list[int]]:
        """Return each classifier's examples, and each move's class count. Consumes the buffers."""
        system = self.system
        (moves, labels), atoms = self._pop_buffer()
        move_count = 1 if system.points else len(system.moves)
        targets, class_counts = _assign_move_classes(moves, labels, move_count, joint_label_count)
        example_sets = [Examples(atoms, targets, sum(class_counts))]
        for label_set, label_ids in enumerate(system.label_ids_by_set):
            (_, labels), atoms = self._pop_buffer()
            targets = system.get_label_indices(label_set, labels)
            example_sets.append(Examples(atoms, targets, len(label_ids)))
        return example_sets, class_counts

    def _pop_buffer(self) -> tuple[Ints, Keys]:
        """Remove the first buffer. Returns its choices and labels, and its atoms."""
        fields = self._view_rows(self.buffers.pop(0)).T
        return fields[:2].astype(np.int32), np.ascontiguousarray(fields[2:])

    def _view_rows(self, buffer: bytearray) -> Keys:
        return np.frombuffer(buffer, np.uint64).reshape(-1, 2 + len(self.extractor.atom_indices))


def _is_within_margin(scores: Floats, targets: Ints) -> Mask:
    """Compare each target's score with the best other class's. Overwrites `scores`."""
    target_indices = np.arange(len(scores)), targets
    target_scores, scores[target_indices] = scores[target_indices], -np.inf
    return target_scores < scores.max(1) + _PREFILTER_MARGIN * INVERSE_TEMPERATURE


def _assign_move_classes(
    moves: Ints, labels: Ints, move_count: int, joint_label_count: int
) -> tuple[Ints, list[int]]:
    """Give each of a move's `joint_label_count` most frequent labels a class, and the rest one.

    A single class for all arcs of a move fits them worse, but is much faster to train. Returns the
    class of each example and the class count of each move.
    """
    classes, class_counts = np.empty_like(moves), list[int]()
    for move in range(move_count):
        has_move, first_class = moves == move, sum(class_counts)
        label_counts = Counter(labels[has_move & (labels != NONE)].tolist())
        frequent_labels = label_counts.most_common(joint_label_count)
        classes[has_move] = first_class
        for offset, (label, _) in enumerate(frequent_labels, 1):
            classes[has_move & (labels == label)] = first_class + offset
        class_counts.append(1 + len(frequent_labels))
    return classes, class_counts
