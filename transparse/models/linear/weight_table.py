"""One classifier's weights, looked up by feature key in an open-addressing hash table."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from transparse.core.hash_table import VALUE_MASK, find_slot, pack_slot
from transparse.core.jit import Floats, Ints, Keys, kernel
from transparse.core.jit.intrinsics import SIMD_LANES, add_lanes, prefetch
from transparse.features.extractor import Templates
from transparse.features.kernels import write_keys

Shorts = NDArray[np.int16]

MAX_CLASSES = MAX_WEIGHT = 2**15 - 1  # class indices and weights are both stored as `Shorts`

_DENSE_RATIO = 12  # if one class in this many has a weight, a dense row is faster to add
_PREFETCH_COUNT = 512  # look-ups that are in progress at once
# By bit pattern, since numba has no float16.
_FLOAT16_VALUES = np.arange(2**16, dtype=np.uint16).view(np.float16).astype(np.float32)


class SparseWeights(NamedTuple):
    """The nonzero weights, grouped by feature. The field names are keys in the model file."""

    keys: Keys
    counts: NDArray[np.uint16]  # the number of weights of each key
    classes: NDArray[np.uint16]
    weights: NDArray[np.float16]

    @classmethod
    def from_dense(cls, keys: Keys, weights: Floats, min_weight: float) -> Self:
        """Convert a (key_count, class_count) matrix, dropping magnitudes below `min_weight`."""
        is_stored = (weights != 0) & (abs(weights) >= min_weight)
        counts = is_stored.sum(1, dtype=np.uint16)
        classes = is_stored.nonzero()[1].astype(np.uint16)
        stored_weights = weights[is_stored].astype(np.float16)
        return cls(keys[counts > 0], counts[counts > 0], classes, stored_weights)

    @classmethod
    def create_empty(cls) -> Self:
        return cls.from_dense(np.empty(0, np.uint64), np.empty((0, 1), np.float32), 0)

    @classmethod
    def concatenate(cls, blocks: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*blocks, strict=True)))

    def get_max_magnitude(self) -> np.float32:
        # numpy is slow on float16. Without the sign, the bit patterns sort in the same order.
        bits = (self.weights.view(np.uint16) & 0x7FFF).max(initial=0)
        return np.float32(bits.view(np.float16))

    def validate(self, class_count: int) -> None:
        """Check every value that the kernels use as an index, since they check no bounds."""
        dtypes = map(np.dtype, (np.uint64, np.uint16, np.uint16, np.float16))
        arrays: Sequence[NDArray[Any]] = self
        if not (
            [(array.dtype, array.ndim) for array in arrays] == [(dtype, 1) for dtype in dtypes]
            and len(self.keys) == len(self.counts)
            and self.counts.sum() == len(self.classes) == len(self.weights) < 2**29
            and self.counts.max(initial=0) <= class_count <= MAX_CLASSES
            and self.classes.max(initial=0) < class_count
            and self.keys.all()
            and self.counts.all()
            and np.isfinite(self.get_max_magnitude())
        ):
            raise ValueError("a table of weights is inconsistent")


class Classifier(Protocol):
    def compute_scores(self, atoms: Keys, templates: Templates) -> Floats:
        """Map atoms of shape (atom_count, example_count) to (example_count, class_count) scores."""


class WeightTable:
    """Weights in a compact layout, because memory latency dominates parsing time.

    A slot holds the upper half of a key and the offset of its row in `weight_rows`. A dense row is
    `width` followed by one weight per class. A sparse row is a count followed by that many (class,
    weight) pairs. Weights are 16-bit integers, in units of `weight_scale`. Dense rows are read
    SIMD_LANES weights at a time, so that much padding follows the last row.
    """

    def __init__(self, sparse: SparseWeights, class_count: int, scale: float = 1) -> None:
        sparse.validate(class_count)
        self.sparse, self.width = sparse, class_count
        self.quantization_step = max(sparse.get_max_magnitude(), np.float32(1e-3)) / MAX_WEIGHT
        self.weight_scale = np.float32(scale * self.quantization_step)
        self.slot_count = 2 ** (3 * len(sparse.keys)).bit_length()
        self.min_dense_count = -(-class_count // _DENSE_RATIO)
        sparse_counts = sparse.counts[sparse.counts < self.min_dense_count]
        dense_size = class_count * (len(sparse.keys) - len(sparse_counts))
        row_sizes = len(sparse.keys) + dense_size + 2 * int(sparse_counts.sum())
        self.weight_rows_size = 1 + row_sizes + SIMD_LANES

    @cached_property
    def arrays(self) -> tuple[Keys, Shorts]:
        """The slots and the weight rows. `PackedTables` sets them to views of its own arrays."""
        # Allocated here because numpy's arrays get huge pages, and numba's don't.
        arrays = np.zeros(self.slot_count, np.uint64), np.zeros(self.weight_rows_size, np.int16)
        self.fill_arrays(*arrays)
        return arrays

    def fill_arrays(self, slots: Keys, weight_rows: Shorts) -> None:
        """Write the table into zeroed arrays of `slot_count` and `weight_rows_size` elements."""
        keys, counts, classes, weights = self.sparse
        _fill_table(
            (keys, counts, classes, weights.view(np.uint16)),
            _FLOAT16_VALUES,
            np.float32(self.quantization_step),
            self.width,
            self.min_dense_count,
            slots,
            weight_rows,
        )

    def compute_scores(self, atoms: Keys, templates: Templates) -> Floats:
        atom_indices, seeds, _ = templates
        return sum_weights(atoms, atom_indices, seeds, *self.arrays, self.width, self.weight_scale)


@kernel
def _fill_table(
    sparse: tuple[Keys, NDArray[np.uint16], NDArray[np.uint16], NDArray[np.uint16]],
    float16_values: Floats,
    quantization_step: np.float32,
    width: int,
    min_dense_count: int,
    slots: Keys,
    weight_rows: Shorts,
) -> None:
    keys, counts, classes, weight_bits = sparse
    first_entry, offset = 0, 1
    for index, key in enumerate(keys):
        prefetch(slots, keys[min(index + 32, len(keys) - 1)] & np.uint64(len(slots) - 1))
        slots[find_slot(slots, key)] = pack_slot(key, offset)
        is_dense = counts[index] >= min_dense_count
        weight_rows[offset] = width if is_dense else counts[index]
        offset += 1
        for entry in range(first_entry, first_entry + counts[index]):
            weight = np.rint(float16_values[weight_bits[entry]] / quantization_step)
            if is_dense:
                weight_rows[offset + classes[entry]] = weight
            else:
                weight_rows[offset], weight_rows[offset + 1] = classes[entry], weight
                offset += 2
        first_entry, offset = first_entry + counts[index], offset + width * is_dense


@kernel
def sum_weights(
    atoms: Keys,
    atom_indices: Ints,
    seeds: Keys,
    slots: Keys,
    weight_rows: Shorts,
    width: int,
    weight_scale: np.float32,
) -> Floats:
    """Sum the weight rows of each example's features.

    Each block of templates takes three passes: compute the keys, find their slots, and add their
    rows. A pass prefetches the memory that the next one reads.
    """
    example_count, slot_mask = atoms.shape[1], np.uint64(len(slots) - 1)
    one, two, dense_size = np.uint64(1), np.uint64(2), np.uint64(width)
    block_size = 1 + _PREFETCH_COUNT // max(example_count, 1)
    padded_width = -(-width // SIMD_LANES) * SIMD_LANES  # sums past `width` are never read
    sums = np.zeros(example_count * padded_width, np.int32)
    keys = np.empty((block_size, example_count), np.uint64)
    hits = np.empty((block_size * example_count, 2), np.uint32)  # offsets in `sums`, `weight_rows`
    for first in range(0, len(seeds), block_size):
        template_count = min(block_size, len(seeds) - first)
        for index in range(template_count):
            write_keys(atoms, atom_indices[first + index], seeds[first + index], keys[index])
            for example in range(example_count):
                prefetch(slots, keys[index, example] & slot_mask)
        hit_count = np.uint64(0)
        for index in range(template_count):
            for example in range(example_count):
                row_start = slots[find_slot(slots, keys[index, example])] & VALUE_MASK
                prefetch(weight_rows, row_start)
                hits[hit_count, 0], hits[hit_count, 1] = example * padded_width, row_start
                hit_count += np.uint64(row_start != 0)
        for hit in range(hit_count):
            sum_offset, weight_offset = np.uint64(hits[hit, 0]), hits[hit, 1] + one
            if width <= SIMD_LANES:  # with so few classes, every row is dense
                add_lanes(sums, sum_offset, weight_rows, weight_offset)
                continue
            size = np.uint64(weight_rows[weight_offset - one])
            if size == dense_size:
                for column in range(np.uint64(0), dense_size, np.uint64(SIMD_LANES)):
                    add_lanes(sums, sum_offset + column, weight_rows, weight_offset + column)
            else:
                for entry in range(size):
                    pair = weight_offset + two * entry
                    sums[sum_offset + np.uint16(weight_rows[pair])] += weight_rows[pair + one]
    scores = np.empty((example_count, width), np.float32)
    for example in range(example_count):
        for class_index in range(width):
            total = sums[np.uint64(example * padded_width + class_index)]
            scores[example, class_index] = np.float32(total) * weight_scale
    return scores
