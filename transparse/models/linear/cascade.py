"""Scoring easy decisions with few features.

A coarse classifier reads only the most informative templates. Where its best action leads by
`margin`, its scores are final. The full classifier scores the remaining decisions.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from transparse.core.jit import Floats, Ints, Keys, Mask, kernel
from transparse.core.jit.array_operations import create_range, take_columns, take_elements
from transparse.features.extractor import Templates
from transparse.models.linear.classifier_set import create_classifier_set
from transparse.models.linear.weight_table import Classifier
from transparse.systems.state_layout import NONE


class CoarseClassifier(NamedTuple):
    template_indices: list[int]  # into the templates of the full classifier
    table: Classifier


class Cascade:
    """Classifier 0 is for the choices, and classifier `1 + i` for label set `i`."""

    compiled_fields = "classifier_set coarse_indices margin move_class_counts"

    def __init__(
        self,
        classifiers: Sequence[Classifier],
        templates: Sequence[Templates],
        move_class_counts: Sequence[int],
        coarse_classifiers: Mapping[int, CoarseClassifier],
        margin: float,
    ) -> None:
        self.margin, self.move_class_counts = float(margin), np.array(move_class_counts, np.int32)
        # By classifier, the index of its coarse version in `classifier_set`.
        self.coarse_indices = np.full(len(classifiers), NONE, np.int64)
        classifiers, templates = list(classifiers), list(templates)
        for index, (template_indices, table) in coarse_classifiers.items():
            is_valid = index in range(len(self.coarse_indices)) and all(
                template in range(len(templates[index].seeds)) for template in template_indices
            )
            if not is_valid or len(set(template_indices)) != len(template_indices):
                raise ValueError(f"the coarse classifier {index} has invalid template indices")
            self.coarse_indices[index] = len(classifiers)
            classifiers.append(table)
            templates.append(select_templates(templates[index], template_indices))
        self.classifier_set = create_classifier_set(classifiers, templates)

    def score_moves(self, atoms: Keys, atom_columns: Ints, legal: Mask) -> Floats:
        """Score the moves of each hypothesis. They are 0 if its entry of `atom_columns` is NONE."""
        class_scores = self.classifier_set.compute_scores(self.get_first_classifier(0), atoms)
        scores = _compute_move_scores(class_scores, atom_columns, self.move_class_counts)
        uncertain = self.find_uncertain(0, scores, legal)
        if len(uncertain):
            uncertain_atoms = take_columns(atoms, take_elements(atom_columns, uncertain))
            class_scores = self.classifier_set.compute_scores(0, uncertain_atoms)
            rows = create_range(0, len(uncertain))
            full_scores = _compute_move_scores(class_scores, rows, self.move_class_counts)
            _replace_rows(scores, uncertain, full_scores)
        return scores

    def score_labels(self, label_set: int, atoms: Keys) -> Floats:
        index = 1 + label_set
        scores = self.classifier_set.compute_scores(self.get_first_classifier(index), atoms)
        uncertain = self.find_uncertain(index, scores, np.ones(scores.shape, np.bool_))
        if len(uncertain):
            full_scores = self.classifier_set.compute_scores(index, take_columns(atoms, uncertain))
            _replace_rows(scores, uncertain, full_scores)
        return scores

    def get_first_classifier(self, index: int) -> int:
        return index if self.coarse_indices[index] == NONE else self.coarse_indices[index]

    def find_uncertain(self, index: int, scores: Floats, allowed: Mask) -> Ints:
        """Return the rows of the first classifier's `scores` that classifier `index` replaces."""
        if self.coarse_indices[index] == NONE:
            return create_range(0, 0)
        return _find_rows_below_margin(scores, allowed, self.margin)

    def find_deciding_classifier(self, index: int, atoms: Keys, legal: Mask) -> int:
        """Return the index in `classifier_set` of what scores the only decision of `atoms`."""
        first_index = self.get_first_classifier(index)
        scores = self.classifier_set.compute_scores(first_index, atoms)
        if not index:
            scores = _compute_move_scores(scores, create_range(0, 1), self.move_class_counts)
        allowed = np.ones(scores.shape, np.bool_) if index else legal
        return index if len(self.find_uncertain(index, scores, allowed)) else first_index


def select_templates(templates: Templates, indices: Sequence[int]) -> Templates:
    return Templates._make(field[list(indices)] for field in templates)


@kernel
def _compute_move_scores(class_scores: Floats, rows: Ints, move_class_counts: Ints) -> Floats:
    """Return the maximum over each move's classes in `class_scores[rows]`; 0 for the row NONE."""
    scores = np.zeros((len(rows), len(move_class_counts)), np.float32)
    for hypothesis, row in enumerate(rows):
        end = 0
        for move in range(len(move_class_counts) if row != NONE else 0):
            start, end = end, end + move_class_counts[move]
            scores[hypothesis, move] = class_scores[row, start]
            for column in range(start + 1, end):
                scores[hypothesis, move] = max(scores[hypothesis, move], class_scores[row, column])
    return scores


@kernel
def _find_rows_below_margin(scores: Floats, allowed: Mask, margin: float) -> Ints:
    """Return the rows in which another allowed score is within `margin` of the best one."""
    rows, row_count = np.empty(len(scores), np.int32), 0
    for row in range(len(scores)):
        best = second = np.float32(-np.inf)
        for column in range(scores.shape[1]):
            if scores[row, column] > second and allowed[row, column]:
                best, second = max(best, scores[row, column]), min(best, scores[row, column])
        if best - second < margin:
            rows[row_count], row_count = row, row_count + 1
    return rows[:row_count]


@kernel
def _replace_rows(matrix: Floats, rows: Ints, new_rows: Floats) -> None:
    for index, row in enumerate(rows):
        for column in range(matrix.shape[1]):
            matrix[row, column] = new_rows[index, column]
