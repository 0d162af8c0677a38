"""The perceptron's mutable weights, laid out so that `WeightTable.compute_scores` reads them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from transparse.core.errors import TrainingError
from transparse.core.hash_table import find_slot, pack_slot
from transparse.core.jit import Floats, Ints, Keys, kernel
from transparse.core.jit.intrinsics import SIMD_LANES
from transparse.features.kernels import NO_KEY
from transparse.models.linear.weight_table import MAX_WEIGHT, Shorts, SparseWeights, WeightTable

WeightOffsets = NDArray[np.uint32]  # indices into `weight_rows`; 0 means no weight

_AVERAGING_BLOCK_ROWS = 100_000


class PerceptronTable(WeightTable):
    """A growing table of integer weights. A feature gets a dense row at its first update."""

    def __init__(self, class_count: int) -> None:
        self.width, self.weight_scale, self.row_count = class_count, np.float32(1), 0
        self.keys, self.weight_rows = np.empty(0, np.uint64), np.zeros(1, np.int16)
        # Sum of update × step. The averaged weight is `weight - sum / step_count`.
        self.step_weighted_sums = np.zeros(1, np.float32)
        self._reserve_rows(1)

    def get_weight_offsets(self, keys: Keys, classes: Ints) -> WeightOffsets:
        """Return in row `i` the offsets of the weights of features `keys[:, i]` for `classes[i]`.

        New features are added to the table.
        """
        self._reserve_rows(self.row_count + keys.size)
        offsets, self.row_count = _find_or_add_rows(
            keys, classes, self.width, self.row_count, self.keys, self.slots, self.weight_rows
        )
        return offsets

    def compute_average(self, step_count: int, min_weight: float) -> SparseWeights:
        """Return the weights averaged over `step_count` steps, without those below `min_weight`."""
        row_size, blocks = self.width + 1, []
        for start in range(0, self.row_count or 1, _AVERAGING_BLOCK_ROWS):
            end = min(start + _AVERAGING_BLOCK_ROWS, self.row_count)
            span = slice(1 + start * row_size, 1 + end * row_size)
            means = self.weight_rows[span] - self.step_weighted_sums[span] / step_count
            weights = means.reshape(-1, row_size)[:, 1:].astype(np.float32)
            blocks.append(SparseWeights.from_dense(self.keys[start:end], weights, min_weight))
        return SparseWeights.concatenate(blocks)

    def _reserve_rows(self, row_count: int) -> None:
        if row_count <= len(self.keys):
            return
        capacity = row_count + row_count // 2
        if (size := 1 + capacity * (self.width + 1) + SIMD_LANES) >= 2**32:
            raise TrainingError("the perceptron has too many weights; use fewer features")
        self.keys = _extend_with_zeros(self.keys, capacity)
        self.weight_rows = _extend_with_zeros(self.weight_rows, size)
        self.step_weighted_sums = _extend_with_zeros(self.step_weighted_sums, size)
        self.slots = np.zeros(2 ** (2 * capacity).bit_length(), np.uint64)
        self.arrays = self.slots, self.weight_rows
        _rehash_keys(self.keys[: self.row_count], self.width, self.slots)


class PerceptronUpdates(NamedTuple):
    """Decisions, grouped into updates. An update promotes some decisions and demotes others."""

    table_indices: NDArray[np.integer]
    weight_offsets: WeightOffsets  # (decision_count, feature_count)
    signs: NDArray[np.integer]  # 1 to promote a decision, -1 to demote it
    update_offsets: NDArray[np.integer]  # each update's first decision, then the decision count


def apply_updates(
    tables: Sequence[PerceptronTable], updates: PerceptronUpdates, margin: float, step: int
) -> None:
    """Apply each update whose promoted decisions outscore the demoted ones by at most `margin`."""
    weight_rows = tuple(table.weight_rows for table in tables)
    step_weighted_sums = tuple(table.step_weighted_sums for table in tables)
    _update_weights(*updates, float(margin), step, weight_rows, step_weighted_sums)


def _extend_with_zeros(array: NDArray[Any], size: int) -> NDArray[Any]:
    extended = np.zeros(size, array.dtype)
    extended[: len(array)] = array
    return extended


@kernel
def _rehash_keys(keys: Keys, width: int, slots: Keys) -> None:
    for row, key in enumerate(keys):
        slots[find_slot(slots, key)] = pack_slot(key, 1 + row * (width + 1))


@kernel
def _find_or_add_rows(
    keys: Keys,
    classes: Ints,
    width: int,
    row_count: int,
    stored_keys: Keys,
    slots: Keys,
    weight_rows: Shorts,
) -> tuple[WeightOffsets, int]:
    offsets = np.zeros(keys.shape[::-1], np.uint32)
    for template in range(len(keys)):
        for decision, key in enumerate(keys[template]):
            if key == NO_KEY:
                continue
            slot = find_slot(slots, key)
            if not slots[slot]:
                row_start = 1 + row_count * (width + 1)
                slots[slot] = pack_slot(key, row_start)
                weight_rows[row_start], stored_keys[row_count] = width, key
                row_count += 1
            offsets[decision, template] = np.uint32(slots[slot]) + 1 + classes[decision]
    return offsets, row_count


@kernel
def _update_weights(
    table_indices: NDArray[np.integer],
    weight_offsets: WeightOffsets,
    signs: NDArray[np.integer],
    update_offsets: NDArray[np.integer],
    margin: float,
    step: int,
    weight_rows: tuple[Shorts, ...],
    step_weighted_sums: tuple[Floats, ...],
) -> None:
    for update in range(len(update_offsets) - 1):
        decisions = range(update_offsets[update], update_offsets[update + 1])
        current_margin = 0.0
        for decision in decisions:
            weights = weight_rows[table_indices[decision]]
            for offset in weight_offsets[decision]:
                current_margin += signs[decision] * weights[offset]
        # The search used older weights. Without this, a batch would correct one error repeatedly.
        if current_margin > margin:
            continue
        for decision in decisions:
            table, sign = table_indices[decision], signs[decision]
            weights, sums = weight_rows[table], step_weighted_sums[table]
            for offset in weight_offsets[decision]:
                if offset and abs(weights[offset] + sign) <= MAX_WEIGHT:
                    weights[offset] += sign
                    sums[offset] += sign * step
