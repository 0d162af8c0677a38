"""The recurrence of an LSTM as a kernel, for inference on a CPU.

Unlike torch's kernel, it skips padding and takes input projections from a table, so that a word
type is projected once. A sentence's result does not depend on the other sentences of its batch.
The four gates are in torch's order: input, forget, candidate and output.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from transparse.core.jit import Floats, helper, kernel
from transparse.core.jit.intrinsics import get_element_pointer, multiply_add

Indices = NDArray[np.int64]

# A tile of a matrix product is held in 12 vector registers.
_TILE_ROWS, _TILE_VECTORS = 4, 3
_LANES = 16 if binding.get_host_cpu_features().get("avx512f") else 8
_TILE_COLUMNS = _TILE_VECTORS * _LANES
_BLOCK_ROWS = 4 * _TILE_ROWS  # sentences that advance together, and share each load of a panel

_ONE, _HALF = np.float32(1), np.float32(0.5)
# Eigen's rational approximation of tanh, accurate to float32: coefficients of powers of x².
_TANH_LIMIT = np.float32(7.9053111)
_N0, _N1, _N2, _N3, _N4, _N5, _N6 = np.array(
    [
        4.8935246e-3,
        6.3726193e-4,
        1.4857224e-5,
        5.1222971e-8,
        -8.6046715e-11,
        2.0001879e-13,
        -2.7607685e-16,
    ],
    np.float32,
)
_D0, _D1, _D2, _D3 = np.array([4.8935252e-3, 2.2684346e-3, 1.1853471e-4, 1.1982584e-6], np.float32)


@helper
def _compute_tanh(x: Any) -> Any:
    """Unlike the C library's function, this can be vectorized."""
    x = min(max(x, -_TANH_LIMIT), _TANH_LIMIT)
    square = x * x
    numerator = multiply_add(multiply_add(_N6, square, _N5), square, _N4)
    numerator = multiply_add(multiply_add(numerator, square, _N3), square, _N2)
    numerator = multiply_add(multiply_add(numerator, square, _N1), square, _N0)
    denominator = multiply_add(multiply_add(_D3, square, _D2), square, _D1)
    return x * numerator / multiply_add(denominator, square, _D0)


@intrinsic  # type: ignore[untyped-decorator]
def _multiply_tile(
    typing_context: Any, left: Any, panel: Any, product: Any, offset: Any, stride: Any
) -> Any:
    """Multiply `_TILE_ROWS` consecutive rows, of which `left` is the first, by `panel`.

    Row i of the result is stored at `product.flat[offset + i * stride]`.
    """

    def emit_ir(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        scalar, constant = ir.FloatType(), cgutils.intp_t
        vector = ir.VectorType(scalar, _LANES)
        lane_zero = ir.Constant(ir.VectorType(cgutils.int32_t, _LANES), None)
        depth = context.make_array(left)(context, builder, arguments[0]).nitems
        totals = [
            [cgutils.alloca_once_value(builder, vector(None)) for _ in range(_TILE_VECTORS)]
            for _ in range(_TILE_ROWS)
        ]

        def get_pointer(argument: int, row: Any, row_size: Any, column: Any) -> Any:
            array = arguments[argument], builder.add(builder.mul(row, row_size), column)
            return get_element_pointer(context, builder, signature.args[argument], array)

        with cgutils.for_range(builder, depth) as loop:
            pointers = (
                get_pointer(1, loop.index, constant(_TILE_COLUMNS), constant(column))
                for column in range(0, _TILE_COLUMNS, _LANES)
            )
            weights = [builder.load(pointer, align=4, typ=vector) for pointer in pointers]
            for row, row_totals in enumerate(totals):
                factor = builder.load(get_pointer(0, constant(row), depth, loop.index), typ=scalar)
                factors = builder.insert_element(vector(None), factor, cgutils.int32_t(0))
                factors = builder.shuffle_vector(factors, factors, lane_zero)
                for weight, total in zip(weights, row_totals, strict=True):
                    term = builder.fmul(factors, weight, flags=("contract",))
                    value = builder.fadd(term, builder.load(total), flags=("contract",))
                    builder.store(value, total)
        for row, row_totals in enumerate(totals):
            for index, total in enumerate(row_totals):
                column = builder.add(arguments[3], constant(index * _LANES))
                pointer = get_pointer(2, constant(row), arguments[4], column)
                builder.store(builder.load(total), pointer, align=4)

    return numba.void(left, panel, product, numba.intp, numba.intp), emit_ir


@kernel
def _pack_panels(matrix: Floats) -> Floats:
    """Split the columns of `matrix` into contiguous panels, and pad the last with zeros."""
    depth, width = matrix.shape
    panels = np.zeros((-(-width // _TILE_COLUMNS), depth, _TILE_COLUMNS), np.float32)
    for panel in range(len(panels)):
        start = panel * _TILE_COLUMNS
        for row in range(depth):
            for column in range(min(_TILE_COLUMNS, width - start)):
                panels[panel, row, column] = matrix[row, np.uint64(start + column)]
    return panels


@helper
def _multiply_rows(left: Floats, row_count: int, panels: Floats, product: Floats) -> None:
    """Set at least `row_count` rows of `product` to `left` times the matrix of `panels`."""
    for panel in range(len(panels)):
        for row in range(0, row_count, _TILE_ROWS):
            offset = row * product.shape[1] + panel * _TILE_COLUMNS
            _multiply_tile(left[row], panels[panel], product, offset, product.shape[1])


@helper
def _count_required_rows(lengths: Indices, step: int) -> int:
    """Return the number of rows up to the last sentence that has more than `step` words."""
    count = len(lengths)
    while count and lengths[count - 1] <= step:
        count -= 1
    return count


@helper
def _apply_cell(inputs: Floats, gates: Floats, cells: Floats, hidden: Floats) -> None:
    """Add `inputs` to `gates` and activate them, and update `cells` and `hidden`."""
    size = len(cells)
    for gate in range(4):
        # sigmoid(x) = tanh(x / 2) / 2 + 1 / 2
        scale, shift = (_ONE, _ONE - _ONE) if gate == 2 else (_HALF, _HALF)
        values, addends = gates[gate * size :], inputs[gate * size :]
        for unit in range(size):
            values[unit] = _compute_tanh((values[unit] + addends[unit]) * scale) * scale + shift
    forget_gate, candidate, output_gate = gates[size:], gates[2 * size :], gates[3 * size :]
    for unit in range(size):
        cells[unit] = forget_gate[unit] * cells[unit] + gates[unit] * candidate[unit]
    for unit in range(size):
        hidden[unit] = output_gate[unit] * _compute_tanh(cells[unit])


@helper
def _copy_vector(source: Floats, target: Floats) -> None:
    for index in range(len(target)):
        target[index] = source[index]


@kernel
def run_recurrence(
    inputs: Floats, indices: Indices, lengths: Indices, weight: Floats, is_reversed: bool
) -> Floats:
    """Return hidden states of shape (sentences, words, size), which are 0 for padding.

    `inputs` are projected inputs, with both biases, and `indices` has each word's row of them.
    """
    (sentence_count, width), size = indices.shape, weight.shape[1]
    panels = _pack_panels(weight.T)
    states = np.zeros((sentence_count, width, size), np.float32)
    gates = np.empty((_BLOCK_ROWS, len(panels) * _TILE_COLUMNS), np.float32)
    for start in range(0, sentence_count, _BLOCK_ROWS):
        block_lengths = lengths[start : start + _BLOCK_ROWS]
        hidden = np.zeros((_BLOCK_ROWS, size), np.float32)
        cells = np.zeros((_BLOCK_ROWS, size), np.float32)
        for step in range(width):
            row_count = _count_required_rows(block_lengths, step)
            _multiply_rows(hidden, row_count, panels, gates)
            for row in range(row_count):
                if step < block_lengths[row]:
                    word = block_lengths[row] - 1 - step if is_reversed else step
                    word_inputs = inputs[indices[start + row, word]]
                    _apply_cell(word_inputs, gates[row], cells[row], hidden[row])
                    _copy_vector(hidden[row], states[start + row, word])
    return states
