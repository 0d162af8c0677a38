"""A fixed-size hash table from cells to feature values, so that Python sees only new cells."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from threading import Lock

import numpy as np

from transparse.core.column_kernels import Bytes
from transparse.core.hashing import mix_bits
from transparse.core.jit import Ints, Keys, Values, helper, kernel
from transparse.core.jit.intrinsics import prefetch

_MAX_VALUE_COUNT = 2**20  # bounds the memory, whatever the input
_MAX_ROW_COUNT = 2**17
_MAX_PROBE_COUNT = 4  # if all probed rows are in use, a new cell evicts the last
_TAB, _NEWLINE = b"\t\n"


class ValueCache:
    """Threads may share a cache: `lock` guards the arrays.

    The kernels that run under the lock are brief, and keep the GIL to avoid a thread switch.
    """

    def __init__(self, width: int) -> None:
        row_count = min(_MAX_ROW_COUNT, 1 + _MAX_VALUE_COUNT // max(width, 1)) + _MAX_PROBE_COUNT
        self.keys = np.zeros(row_count, np.uint64)
        self.values = np.zeros((row_count, width), np.uint32)
        self.lock = Lock()

    def __reduce__(self) -> tuple[object, ...]:
        return ValueCache, (self.values.shape[1],)

    def get_or_compute(
        self, text: Bytes, compute_values: Callable[[int, list[str]], Values]
    ) -> tuple[Values, Ints]:
        """Return the values of each cell in `text`, and the index of each column's first cell.

        `text` comes from `find_distinct_cell_bytes`. `compute_values` takes a column index and
        cells, and returns a row for each.
        """
        keys, column_starts = _hash_cells(text)
        with self.lock:
            cell_values, missing_cells = _look_up_values(keys, self.keys, self.values)
        if len(missing_cells):
            all_cells = (
                text.tobytes().replace(b"\n", b"").decode(errors="surrogatepass").split("\t")
            )
            cells = [all_cells[cell] for cell in missing_cells.tolist()]
            bounds = [*missing_cells.searchsorted(column_starts).tolist(), len(missing_cells)]
            for column, (start, end) in enumerate(pairwise(bounds)):
                if start < end:
                    new_values = compute_values(column, cells[start:end])
                    cell_values[missing_cells[start:end], : new_values.shape[1]] = new_values
            with self.lock:
                _store_values(keys, cell_values, missing_cells, self.keys, self.values)
        return cell_values, column_starts


@kernel
def _hash_cells(text: Bytes) -> tuple[Keys, Ints]:
    """Return the cells' FNV-1a hashes, and the index of each column's first cell."""
    cell_count = column_count = 0
    for byte in text:
        cell_count, column_count = cell_count + (byte == _TAB), column_count + (byte == _NEWLINE)
    keys = np.empty(cell_count, np.uint64)
    column_starts, cell, offset = np.empty(column_count, np.int32), 0, 0
    for column in range(column_count):
        column_starts[column], seed = cell, mix_bits(np.uint64(column + 1))
        while text[offset] != _NEWLINE:
            key = seed
            while text[offset] != _TAB:
                key, offset = (key ^ np.uint64(text[offset])) * np.uint64(0x100000001B3), offset + 1
            keys[cell] = mix_bits(key) | np.uint64(1)  # 0 marks a free row
            cell, offset = cell + 1, offset + 1
        offset += 1
    return keys, column_starts


@helper
def _get_first_probe(key: np.uint64, stored_keys: Keys) -> int:
    """Scale the high 32 bits of `key` to a row index, which avoids a division."""
    row_count = np.uint64(len(stored_keys) - _MAX_PROBE_COUNT)
    return int(np.int64((key >> np.uint64(32)) * row_count >> np.uint64(32)))


@helper
def _find_row(key: np.uint64, stored_keys: Keys) -> int:
    """Return the row that has `key`, or else the row in which to store it."""
    first_probe = _get_first_probe(key, stored_keys)
    for row in range(first_probe, first_probe + _MAX_PROBE_COUNT):
        if stored_keys[row] == key or not stored_keys[row]:
            return row
    return first_probe + _MAX_PROBE_COUNT - 1


@partial(kernel, nogil=False)
def _look_up_values(keys: Keys, stored_keys: Keys, stored_values: Values) -> tuple[Values, Ints]:
    cell_values = np.empty((len(keys), stored_values.shape[1]), np.uint32)
    missing_cells, missing_count = np.empty(len(keys), np.int32), 0
    for cell, key in enumerate(keys):
        prefetch_row = _get_first_probe(keys[min(cell + 16, len(keys) - 1)], stored_keys)
        prefetch(stored_keys, prefetch_row)
        prefetch(stored_values, prefetch_row * stored_values.shape[1])
        row = _find_row(key, stored_keys)
        for index in range(stored_values.shape[1]):
            cell_values[cell, index] = stored_values[row, index]
        missing_cells[missing_count] = cell
        missing_count += stored_keys[row] != key
    return cell_values, missing_cells[:missing_count]


@partial(kernel, nogil=False)
def _store_values(
    keys: Keys, cell_values: Values, missing_cells: Ints, stored_keys: Keys, stored_values: Values
) -> None:
    for cell in missing_cells:
        row = _find_row(keys[cell], stored_keys)
        stored_keys[row] = keys[cell]
        for index in range(stored_values.shape[1]):
            stored_values[row, index] = cell_values[cell, index]
