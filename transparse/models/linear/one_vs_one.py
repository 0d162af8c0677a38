"""One-vs-one classification: one weight column per pair of classes, and prediction by voting."""

import numpy as np

from transparse.core.jit import Floats, Keys, kernel
from transparse.features.extractor import Templates
from transparse.models.linear.weight_table import SparseWeights, WeightTable

MAX_ONE_VS_ONE_CLASSES = 256  # the number of pairs must not exceed MAX_CLASSES


class OneVsOneTable(WeightTable):
    def __init__(self, sparse: SparseWeights, class_count: int) -> None:
        super().__init__(sparse, max(1, class_count * (class_count - 1) // 2))
        self.class_count = class_count

    def compute_scores(self, atoms: Keys, templates: Templates) -> Floats:
        """Return each class's votes. As in LIBSVM, the decoder gives a tie to the lower class."""
        return _count_votes(super().compute_scores(atoms, templates), self.class_count)


@kernel
def _count_votes(margins: Floats, class_count: int) -> Floats:
    votes = np.zeros((len(margins), class_count), np.float32)
    for example in range(len(margins)):
        pair = 0
        for first in range(class_count):
            for second in range(first + 1, class_count):
                votes[example, first if margins[example, pair] > 0 else second] += 1
                pair += 1
    return votes
