"""A binary max-heap of indices into `keys`. Of two equal keys, the lower index comes first."""

import numpy as np
from numpy.typing import NDArray

from transparse.core.jit import Ints, helper


@helper
def sift_down(heap: Ints, size: int, keys: NDArray[np.float64], position: int) -> None:
    """Restore the order of `heap[:size]` after the key at `position` has decreased."""
    index = heap[position]
    while 2 * position + 1 < size:
        child = 2 * position + 1
        if child + 1 < size and _precedes(keys, heap[child + 1], heap[child]):
            child += 1
        if not _precedes(keys, heap[child], index):
            break
        heap[position], position = heap[child], child
    heap[position] = index


@helper
def heapify(heap: Ints, size: int, keys: NDArray[np.float64]) -> None:
    for position in range(size // 2 - 1, -1, -1):
        sift_down(heap, size, keys, position)


@helper
def _precedes(keys: NDArray[np.float64], index: int, other_index: int) -> bool:
    key, other_key = keys[index], keys[other_index]
    return key > other_key or (key == other_key and index < other_index)
