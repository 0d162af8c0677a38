"""Each intrinsic is compared with numpy."""

import numba
import numpy as np

from transparse.core.jit import kernel
from transparse.core.jit.intrinsics import (
    SIMD_LANES,
    STRIDE_BYTES,
    add_lanes,
    count_trailing_zeros,
    match_bytes,
    prefetch,
)


def test_add_lanes_adds_sign_extended_values_at_unaligned_offsets():
    add_at_offsets = kernel(lambda totals, values: add_lanes(totals, 3, values, 5))
    generator = np.random.default_rng(0)
    totals = generator.integers(-(2**30), 2**30, 3 * SIMD_LANES, np.int32)
    values = generator.integers(-(2**15), 2**15, 3 * SIMD_LANES, np.int16)
    values[5:7] = -(2**15), 2**15 - 1
    expected = totals.copy()
    expected[3 : 3 + SIMD_LANES] += values[5 : 5 + SIMD_LANES]
    add_at_offsets(totals, values)
    assert totals.tolist() == expected.tolist()


def test_match_bytes_sets_a_bit_for_each_equal_byte():
    find_matches = kernel(lambda text, start, byte: match_bytes(text, start, byte))
    text = np.random.default_rng(0).choice(np.array([0, 9, 255], np.uint8), 2 * STRIDE_BYTES)
    for start in (0, 1, STRIDE_BYTES):
        for byte in (0, 9, 10, 255):
            expected = np.packbits(text[start : start + STRIDE_BYTES] == byte, bitorder="little")
            assert find_matches(text, start, byte) == int.from_bytes(expected.tobytes(), "little")


def test_count_trailing_zeros_finds_the_lowest_set_bit():
    count_zeros = kernel(lambda bits: count_trailing_zeros(bits))
    values = np.append(np.uint64(0xF5) << np.arange(64, dtype=np.uint64), np.uint64(0))
    expected = np.bitwise_count(~values & (values - np.uint64(1)))
    assert [count_zeros(value) for value in values] == expected.tolist() == list(range(65))


def test_prefetch_is_emitted_and_changes_nothing():
    def read_after_prefetch(values, index):
        prefetch(values, index)
        return values[2]

    compiled = numba.njit(read_after_prefetch)  # uncached, so that its IR can be inspected
    values = np.arange(4)
    assert compiled(values, 2) == compiled(values, 10**12) == 2
    assert values.tolist() == [0, 1, 2, 3]
    assert "call void @llvm.prefetch" in compiled.inspect_llvm(compiled.signatures[0])
