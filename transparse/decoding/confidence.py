"""Arc confidence: a logistic regression on the margins that `MarginSearch` records.

The margins of an arc's own decisions are not enough, because an earlier step forces many wrong
arcs. So the smallest margin of any step that had either of its words in focus is a feature too.
`training/calibration.py` fits the regression, and `System.annotate_confidence` writes its output.
"""

import attrs
import numpy as np
from numpy.typing import NDArray

from transparse.decoding.margin_search import CHOICE_MARGIN, FIRST_FOCUS_WORD, LABEL_MARGIN
from transparse.systems.actions import BatchDerivations
from transparse.systems.base import System

DoubleMatrix = NDArray[np.float64]

_MAX_MAGNITUDE = 1e100  # products of smaller parameters cannot overflow


def count_confidence_features(system: System) -> int:
    return 5 + 2 * len(system.focus)


def compute_confidence_features(
    derivations: BatchDerivations, step_margins: DoubleMatrix
) -> DoubleMatrix:
    """Return confidence features of shape (arc_count, feature_count).

    `step_margins` is as `BatchDecoder.decode_with_margins` returns it. The columns are:
    - the arc's length, or 0 for a root arc;
    - the margin of its choice, that of its label, and their minimum;
    - for each focus address, the smallest choice margin while it held the dependent, and the head;
    - the smallest label margin of an arc into the head.
    """
    arcs, focus_words = derivations.select_arcs(), step_margins[FIRST_FOCUS_WORD:].astype(np.intp)
    arc_margins = step_margins[:FIRST_FOCUS_WORD, derivations.head >= 0]
    last_word = max(words.max() for words in (focus_words, derivations.head, derivations.dependent))
    shape = derivations.sentence[-1] + 1, last_word + 2  # the last column is for NONE (-1)
    columns = [abs(arcs.head - arcs.dependent) * (arcs.head > 0), *arc_margins, arc_margins.min(0)]
    for words in focus_words:
        min_margins = np.full(shape, np.inf)
        np.minimum.at(min_margins, (derivations.sentence, words), step_margins[CHOICE_MARGIN])
        columns.append(min_margins[arcs.sentence, arcs.dependent])
        columns.append(min_margins[arcs.sentence, arcs.head])
    min_label_margins = np.full(shape, np.inf)
    np.minimum.at(min_label_margins, (arcs.sentence, arcs.dependent), arc_margins[LABEL_MARGIN])
    columns.append(min_label_margins[arcs.sentence, arcs.head])
    return np.column_stack(columns)


@attrs.frozen
class Calibration:
    """The regression's parameters. The field names are keys in the model file."""

    scales: list[float]  # the typical magnitude of each feature
    weights: list[float]  # two per feature
    bias: float

    def validate(self, feature_count: int) -> None:
        """Raise ValueError unless the parameters suit `feature_count` features."""
        if not (
            len(self.weights) == 2 * len(self.scales) == 2 * feature_count
            and np.abs([*self.scales, *self.weights, self.bias]).max() < _MAX_MAGNITUDE
            and min(self.scales) > 1 / _MAX_MAGNITUDE
        ):
            raise ValueError(
                f"the calibration has {len(self.scales)} scales and {len(self.weights)} weights; "
                f"expected {feature_count} and {2 * feature_count}, finite and below "
                f"{_MAX_MAGNITUDE:.0e}, with positive scales"
            )

    def transform_features(self, features: DoubleMatrix) -> DoubleMatrix:
        """Apply tanh at two slopes. It bounds the features, since a margin may be infinite."""
        return np.hstack([np.tanh(features * slope / self.scales) for slope in (1, 4)])

    def compute_probabilities(self, features: DoubleMatrix) -> DoubleMatrix:
        logits = self.transform_features(features) @ self.weights + self.bias
        return 0.5 + 0.5 * np.tanh(logits / 2)  # the logistic function, without overflow
