"""Integer hash functions for kernels."""

import numpy as np

from transparse.core.jit import helper


@helper
def mix_bits(value: np.uint64) -> np.uint64:
    """Apply the finalizer of SplitMix64, in which each input bit affects every output bit."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))
