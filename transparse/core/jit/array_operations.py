"""Loops that replace numpy indexing in methods that also run in kernels.

numba compiles these much faster than the numpy expressions that they stand for.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from transparse.core.jit import Ints, kernel


@kernel
def take_elements(array: NDArray[Any], indices: Ints) -> NDArray[Any]:
    """Return `array[indices]`."""
    result = np.empty(len(indices), array.dtype)
    for position, index in enumerate(indices):
        result[position] = array[index]
    return result


@kernel
def take_columns(matrix: NDArray[Any], indices: Ints) -> NDArray[Any]:
    """Return `matrix[:, indices]`."""
    result = np.empty((len(matrix), len(indices)), matrix.dtype)
    for row in range(len(matrix)):
        for position, index in enumerate(indices):
            result[row, position] = matrix[row, np.uint32(index)]
    return result


@kernel
def create_range(start: int, end: int) -> Ints:
    """Return `np.arange(start, end)`."""
    result = np.empty(end - start, np.int32)
    for index in range(end - start):
        result[index] = start + index
    return result


@kernel
def find_indices(array: NDArray[Any], value: int) -> Ints:
    """Return `np.flatnonzero(array == value)`."""
    indices, match_count = np.empty(len(array), np.int32), 0
    for index in range(len(array)):
        indices[match_count] = index
        match_count += array[index] == value
    return indices[:match_count]
