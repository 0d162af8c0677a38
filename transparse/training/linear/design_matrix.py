"""A solver's input: one classifier's examples, as a sparse matrix with one column per feature."""

from collections.abc import Iterator
from functools import cached_property

import attrs
import numpy as np
from scipy.sparse import csr_matrix, vstack

from transparse.core.hash_table import VALUE_MASK, find_slot, pack_slot
from transparse.core.jit import Floats, Ints, Keys, kernel
from transparse.core.options import ClassifierOptions
from transparse.features.extractor import Templates
from transparse.features.kernels import NO_KEY, compute_keys
from transparse.models.linear.weight_table import SparseWeights
from transparse.training.linear.examples import Examples
from transparse.training.linear.memory_limits import FEWER_FEATURES_HINT, require_memory

FEWER_CLASSES_HINT = "fewer labels (for trees, --marking baseline), or fewer sentences"

_FEATURE_NODE_BYTES = 16  # LIBLINEAR's `struct feature_node`
_SAMPLING_INTERVAL = 100  # memory is first estimated from one example in this many
_BLOCK_ELEMENTS = 2**19


@attrs.frozen(eq=False, slots=False)
class FeatureColumns:
    """Features by decreasing frequency, which keeps frequent weights adjacent during parsing."""

    keys: Keys
    values: Floats
    counts: Ints

    def truncate(self, max_count: int) -> "FeatureColumns":
        """Return a copy with the `max_count` most frequent features, and at least one."""
        indices = np.arange(min(max(1, max_count), len(self.keys)))
        return FeatureColumns(self.keys[indices], self.values[indices], self.counts[indices])

    def build_matrix(self, atoms: Keys, templates: Templates) -> csr_matrix:
        """Return the design matrix, of shape (example_count, feature_count)."""
        blocks = iterate_row_blocks(atoms.shape[1], len(templates.seeds))
        return vstack([self._build_block(atoms[:, block], templates) for block in blocks], "csr")

    def _build_block(self, atoms: Keys, templates: Templates) -> csr_matrix:
        keys = compute_keys(np.ascontiguousarray(atoms), templates.atom_indices, templates.seeds)
        columns = np.sort(_find_columns(keys, self.keys, self._slots))
        is_present = columns < len(self.keys)
        indices, row_starts = columns[is_present], np.append(0, is_present.sum(1).cumsum())
        shape = len(columns), len(self.keys)
        return csr_matrix((self.values[indices], indices, row_starts), shape)

    @cached_property
    def _slots(self) -> Keys:
        slots = np.zeros(2 ** (2 * len(self.keys)).bit_length(), np.uint64)
        _insert_keys(self.keys, slots)
        return slots


@attrs.frozen(eq=False, slots=False)
class SolverJob:
    """Everything that a solver needs to fit one classifier."""

    examples: Examples
    templates: Templates
    scales: Floats  # by template, the value of its features; 0 excludes the template
    options: ClassifierOptions
    seed: int

    def has_multiple_classes(self) -> bool:
        return len(np.unique(self.examples.targets)) > 1

    def create_constant_weights(self) -> SparseWeights:
        """Return a bias for the only class that occurs, if any. Solvers need at least two."""
        _, targets, class_count, are_pairs = self.examples
        weights = np.zeros((1, class_count), np.float32)
        if not are_pairs:
            weights[0, targets] = 1
        return SparseWeights.from_dense(
            self.templates.seeds[self.templates.degrees == 0], weights, 0
        )

    @cached_property
    def columns(self) -> FeatureColumns:
        """The most frequent features, within the limit of `max_weights`."""
        return self.count_features().truncate(self.options.max_weights // self.examples.class_count)

    def count_features(self) -> FeatureColumns:
        """Return the features that occur at least `min_count` times, and the bias."""
        atom_indices, seeds, degrees = self.templates
        atoms, blocks = self.examples.atoms, []
        # Counting takes memory too, so first check a lower bound that is estimated from a sample.
        sample_atoms = np.ascontiguousarray(atoms[:, ::_SAMPLING_INTERVAL])
        sample_keys = compute_keys(sample_atoms, atom_indices, seeds)
        node_count = _SAMPLING_INTERVAL * np.count_nonzero(sample_keys != NO_KEY)
        require_memory({FEWER_FEATURES_HINT: _FEATURE_NODE_BYTES / 2 * node_count})
        for seed in dict.fromkeys(seeds[self.scales > 0]):
            group = np.flatnonzero(seeds == seed)  # templates with one seed share their features
            occurrences = compute_keys(atoms, atom_indices[group], seeds[group])
            keys, counts = np.unique(occurrences, return_counts=True)
            min_count = self.options.min_count if degrees[group[0]] else 1
            selected = np.flatnonzero((keys != NO_KEY) & (counts >= min_count))
            values = self.scales[group[0]].repeat(len(selected))
            blocks.append((keys[selected], values, counts[selected]))
        keys, values, counts = map(np.concatenate, zip(*blocks, strict=True))
        order = np.argsort(-counts, kind="stable")
        return FeatureColumns(keys[order], values[order], counts[order].astype(np.int32))

    def estimate_memory(self) -> dict[str, float]:
        """Return the bytes that solving takes, keyed by the advice that would reduce them.

        LIBLINEAR needs a node per nonzero entry, a double per class and feature, and a double and
        an int per class and example. Other solvers need similar amounts.
        """
        if not self.has_multiple_classes():
            return {}
        atoms, targets, class_count, _ = self.examples
        node_count, weight_count = self.columns.counts.sum(), len(self.columns.keys) * class_count
        return {
            FEWER_FEATURES_HINT: atoms.nbytes + _FEATURE_NODE_BYTES * int(node_count),
            "a lower --max-weights, or a higher --min-count": 8 * weight_count,
            FEWER_CLASSES_HINT: 12 * len(targets) * class_count,
        }


def iterate_row_blocks(row_count: int, column_count: int) -> Iterator[slice]:
    """Yield slices of a large matrix's rows, so that temporary arrays stay small."""
    size = 1 + _BLOCK_ELEMENTS // column_count
    return (slice(start, start + size) for start in range(0, row_count or 1, size))


@kernel
def _insert_keys(keys: Keys, slots: Keys) -> None:
    """Map each key to its index plus 1, since a slot's value must be nonzero."""
    for column, key in enumerate(keys):
        slots[find_slot(slots, key)] = pack_slot(key, column + 1)


@kernel
def _find_columns(keys: Keys, column_keys: Keys, slots: Keys) -> Ints:
    """Return each key's index in `column_keys`, or their count if it is absent; transposed."""
    columns = np.empty(keys.shape[::-1], np.int32)
    for (template, example), key in np.ndenumerate(keys):
        column = np.int64(slots[find_slot(slots, key)] & VALUE_MASK) - 1
        # A slot has only half of its key, and solvers allocate by the exact feature counts.
        is_present = column >= 0 and column_keys[column] == key
        columns[example, template] = column if is_present else len(column_keys)
    return columns
