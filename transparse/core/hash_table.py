"""Open-addressing hash tables for kernels.

A table is a uint64 array whose length is a power of two. A slot holds the upper half of a key and
a nonzero 32-bit value, or else 0.
"""

import numpy as np

from transparse.core.jit import Keys, helper

VALUE_MASK = np.uint64(2**32 - 1)

_VALUE_BITS = np.uint64(32)


@helper
def find_slot(slots: Keys, key: np.uint64) -> np.uint64:
    """Return the index of the slot that holds `key`, or else of the empty one where it belongs."""
    index_mask = np.uint64(len(slots) - 1)
    slot = key & index_mask
    # One comparison, and so one branch, tests for both the key's upper half and an empty slot.
    while min(slots[slot] ^ key, slots[slot] << _VALUE_BITS) > VALUE_MASK:
        slot = slot + np.uint64(1) & index_mask
    return slot


@helper
def pack_slot(key: np.uint64, value: int) -> np.uint64:
    return key & ~VALUE_MASK | np.uint64(value)
