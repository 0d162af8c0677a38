"""Hashing any short span of a text in constant time."""

import numpy as np

from transparse.core.hashing import mix_bits
from transparse.core.jit import Keys, Values, helper, kernel

MAX_LENGTH = 20  # characters in a word, piece or run; longer ones are cut off
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)

_POWERS = np.array([pow(int(MULTIPLIER), k, 2**64) for k in range(2 * MAX_LENGTH + 1)], np.uint64)


@kernel
def hash_prefixes(codes: Values) -> Keys:
    """Return the polynomial hash of each prefix of `codes`, from the empty one on."""
    prefixes = np.zeros(len(codes) + 1, np.uint64)
    for index, code in enumerate(codes):
        prefixes[index + 1] = prefixes[index] * MULTIPLIER + code
    return prefixes


@helper
def hash_span(prefixes: Keys, start: int, end: int) -> np.uint64:
    """Hash `codes[start:end]`, which may have up to `2 * MAX_LENGTH` characters."""
    return mix_bits(prefixes[end] - prefixes[start] * _POWERS[end - start])
