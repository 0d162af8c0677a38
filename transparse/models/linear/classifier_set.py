"""A scorer's classifiers with their templates, addressed by index."""

from collections.abc import Sequence
from itertools import pairwise
from typing import cast

import numpy as np

from transparse.core.jit import Floats, Keys
from transparse.features.extractor import Templates
from transparse.models.linear.weight_table import Classifier, WeightTable, sum_weights
from transparse.systems.state_layout import NONE


class ClassifierSet:
    """Classifiers of any class. A search calls them from Python."""

    def __init__(self, classifiers: Sequence[Classifier], templates: Sequence[Templates]) -> None:
        self.classifiers, self.templates = classifiers, templates

    def compute_scores(self, index: int, atoms: Keys) -> Floats:
        return self.classifiers[index].compute_scores(atoms, self.templates[index])


class PackedTables(ClassifierSet):
    """Weight tables in shared arrays, so that one compiled search serves any number of them."""

    compiled_fields = "atom_indices seeds slots weight_rows bounds widths weight_scales"

    def __init__(self, tables: Sequence[WeightTable], templates: Sequence[Templates]) -> None:
        super().__init__(tables, templates)
        self.seeds = np.concatenate([seeds for _, seeds, _ in templates])
        self.widths = np.array([table.width for table in tables], np.int64)
        self.weight_scales = np.array([table.weight_scale for table in tables], np.float32)
        sizes = [
            (len(seeds), table.slot_count, table.weight_rows_size)
            for table, (_, seeds, _) in zip(tables, templates, strict=True)
        ]
        # By table, its first template, slot and weight. The last row has the totals.
        self.bounds = np.cumsum([(0, 0, 0), *sizes], axis=0, dtype=np.int64)
        atom_count = max(atom_indices.shape[1] for atom_indices, _, _ in templates)
        self.atom_indices = np.full((len(self.seeds), atom_count), NONE, np.int32)
        for start, (atom_indices, _, _) in zip(self.bounds[:, 0], templates, strict=False):
            row_count, column_count = atom_indices.shape
            self.atom_indices[start : start + row_count, :column_count] = atom_indices
        self.slots = np.zeros(self.bounds[-1, 1], np.uint64)
        self.weight_rows = np.zeros(self.bounds[-1, 2], np.int16)
        for table, (start, end) in zip(tables, pairwise(self.bounds), strict=True):
            arrays = self.slots[start[1] : end[1]], self.weight_rows[start[2] : end[2]]
            table.fill_arrays(*arrays)
            table.arrays = arrays

    def compute_scores(self, index: int, atoms: Keys) -> Floats:
        start, end = self.bounds[index], self.bounds[index + 1]
        return sum_weights(
            atoms,
            self.atom_indices[start[0] : end[0]],
            self.seeds[start[0] : end[0]],
            self.slots[start[1] : end[1]],
            self.weight_rows[start[2] : end[2]],
            self.widths[index],
            self.weight_scales[index],
        )


def create_classifier_set(
    classifiers: Sequence[Classifier], templates: Sequence[Templates]
) -> ClassifierSet:
    if all(type(classifier) is WeightTable for classifier in classifiers):
        return PackedTables(cast(Sequence[WeightTable], classifiers), templates)
    return ClassifierSet(classifiers, templates)
