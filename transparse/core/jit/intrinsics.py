"""LLVM intrinsics for prefetch, SIMD and bit scans. Only compiled functions can call them."""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

SIMD_LANES = 8  # the elements that `add_lanes` adds
STRIDE_BYTES = 64  # the bytes that `match_bytes` compares


def get_element_pointer(context: Any, builder: Any, array_type: Any, array_and_index: Any) -> Any:
    array, index = array_and_index
    data = context.make_array(array_type)(context, builder, array).data
    pointer = builder.gep(data, [index])
    pointer.type = ir.PointerType()  # llvmlite omits a `bitcast` from a typed to an opaque pointer
    return pointer


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Start to load `array[index]` into the CPU cache, without waiting for it."""

    def emit_ir(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = get_element_pointer(context, builder, array, arguments)
        flags = [cgutils.int32_t(flag) for flag in (0, 3, 1)]  # read, high locality, data cache
        argument_types = [pointer.type, *(flag.type for flag in flags)]
        function_type = ir.FunctionType(ir.VoidType(), argument_types)
        function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        builder.call(function, [pointer, *flags])

    return numba.void(array, index), emit_ir


@intrinsic  # type: ignore[untyped-decorator]
def add_lanes(typing_context: Any, totals: Any, offset: Any, values: Any, start: Any) -> Any:
    """Add `SIMD_LANES` int16 elements of `values[start:]` to the int32 `totals[offset:]`."""

    def emit_ir(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        int32_vector = ir.VectorType(ir.IntType(32), SIMD_LANES)
        int16_vector = ir.VectorType(ir.IntType(16), SIMD_LANES)
        target = get_element_pointer(context, builder, totals, arguments[:2])
        source = get_element_pointer(context, builder, values, arguments[2:])
        addends = builder.sext(builder.load(source, align=2, typ=int16_vector), int32_vector)
        total = builder.add(builder.load(target, align=4, typ=int32_vector), addends)
        builder.store(total, target, align=4)

    return numba.void(totals, numba.uint64, values, numba.uint64), emit_ir


@intrinsic  # type: ignore[untyped-decorator]
def match_bytes(typing_context: Any, text: Any, start: Any, byte: Any) -> Any:
    """Return a mask of `STRIDE_BYTES` bits, with bit i set if `text[start + i] == byte`."""

    def emit_ir(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        byte_vector = ir.VectorType(cgutils.int8_t, STRIDE_BYTES)
        pointer = get_element_pointer(context, builder, text, arguments[:2])
        loaded = builder.load(pointer, align=1, typ=byte_vector)
        pattern = ir.Constant(byte_vector, None)
        for lane in range(STRIDE_BYTES):
            pattern = builder.insert_element(pattern, arguments[2], cgutils.int32_t(lane))
        matches = builder.icmp_unsigned("==", loaded, pattern)
        return builder.bitcast(matches, ir.IntType(STRIDE_BYTES))

    return numba.uint64(text, numba.int64, numba.uint8), emit_ir


@intrinsic  # type: ignore[untyped-decorator]
def count_trailing_zeros(typing_context: Any, bits: Any) -> Any:
    """Return the index of the lowest set bit of the 64-bit integer `bits`, or 64 if it is 0."""

    def emit_ir(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return numba.int64(numba.uint64), emit_ir


@intrinsic  # type: ignore[untyped-decorator]
def multiply_add(typing_context: Any, left: Any, right: Any, addend: Any) -> Any:
    """Return `left * right + addend` in float32. A loop that sums this way may be vectorized."""

    def emit_ir(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        product = builder.fmul(arguments[0], arguments[1], flags=("contract",))
        return builder.fadd(product, arguments[2], flags=("contract", "reassoc"))

    return numba.float32(numba.float32, numba.float32, numba.float32), emit_ir
