"""The columns that the tokenizer's features read: the context of a boundary between characters.

A *run* is the text between two spaces. A *piece* is a maximal sequence of letters and digits, or
one other character. Both are cut off at `MAX_LENGTH` characters, so a boundary's values depend on
at most `CONTEXT_LENGTH` characters on each side, and on none beyond a paragraph break. Model files
hold hashes of these values, so any change to them is a new format version.
"""

import numpy as np

from transparse.core.jit import Ints, Keys, Values, helper, kernel
from transparse.systems.tokenization.characters import BREAK_CODE, DIGIT, GROUP_MASK, SPACE
from transparse.systems.tokenization.lexicon import (
    CASE_MASK,
    CASE_SHIFT,
    MATCH_ENTRY,
    MATCH_LENGTH,
    SPANNING_ENTRY,
    SPANNING_LENGTH,
    SPANNING_OFFSET,
    TAG_SHIFT,
    get_entry,
)
from transparse.systems.tokenization.span_hashing import MAX_LENGTH, MULTIPLIER, hash_span

CONTEXT_LENGTH = 6 * (MAX_LENGTH + 1)
PIECE_LENGTH, RUN_LENGTH = 0, 2  # the columns of `measure_extents`, for the left side

# L is the side before the boundary, and R the side after it. Numbers count away from it.
BOUNDARY_COLUMNS = (
    *("CHAR_L1", "CHAR_R1", "CHAR_L2", "CHAR_R2", "CHAR_L3", "CHAR_R3"),
    *("CLASS_L1", "CLASS_R1", "CLASS_L2", "CLASS_R2", "CLASS_L3", "CLASS_R3"),
    *(
        f"{name}_{side}{distance}"
        for distance in "123"
        for name in ("PIECE", "SHAPE", "TAG", "CASE")
        for side in "LR"
    ),
    *("RUN_L", "RUN_R", "RUN_SHAPE_L", "RUN_SHAPE_R"),
    *("WORD_L", "WORD_R", "WORD_LENGTH_L", "WORD_LENGTH_R", "WORD_TAG_L", "WORD_TAG_R"),
    *("SPANNING_LENGTH_L", "SPANNING_LENGTH_R", "SPANNING_TAG", "JOINED_TAG"),
)
_COLUMN_COUNT = len(BOUNDARY_COLUMNS)
_CHAR, _CLASS, _PIECE, _RUN, _WORD, _SPANNING = map(
    BOUNDARY_COLUMNS.index,
    ("CHAR_L1", "CLASS_L1", "PIECE_L1", "RUN_L", "WORD_L", "SPANNING_LENGTH_L"),
)


@kernel
def measure_extents(classes: Values) -> Ints:
    """Return, by boundary, the lengths of the pieces before and after it, then of the runs."""
    extents = np.zeros((len(classes) + 1, 4), np.int32)
    for side in range(2):
        piece_length = run_length = 0
        for step in range(len(classes)):
            index = len(classes) - 1 - step if side else step
            group = classes[index] & GROUP_MASK
            piece_length = min(piece_length + 1, MAX_LENGTH) if group >= DIGIT else 0
            run_length = min(run_length + 1, MAX_LENGTH) if group != SPACE else 0
            extents[index + 1 - side, PIECE_LENGTH + side] = max(piece_length, min(run_length, 1))
            extents[index + 1 - side, RUN_LENGTH + side] = run_length
    return extents


@helper
def _get_span(position: int, side: int, length: int) -> tuple[int, int]:
    return (position, position + length) if side else (position - length, position)


@helper
def _hash_shape(classes: Values, start: int, end: int) -> np.uint64:
    """Hash a sequence of classes, counting at most two equal ones in a row."""
    shape = np.uint64(1)
    for index in range(start, end):
        if index < start + 2 or not classes[index] == classes[index - 1] == classes[index - 2]:
            shape = shape * MULTIPLIER + classes[index]
    return shape ^ shape >> np.uint64(32)


@kernel
def compute_columns(
    codes: Values,
    classes: Values,
    prefixes: Keys,
    extents: Ints,
    lexicon_table: Keys,
    matches: Ints,
    boundaries: Ints,
) -> Values:
    """Return (boundaries, BOUNDARY_COLUMNS). Boundary k lies before character k."""
    values = np.zeros((len(boundaries), _COLUMN_COUNT), np.uint32)
    for item, boundary in enumerate(boundaries):
        row = values[item]
        for side in range(2):
            step = 2 * side - 1
            for distance in range(3):
                index = boundary + side - 1 + step * distance
                if codes[index] == BREAK_CODE:
                    break
                row[_CHAR + 2 * distance + side] = codes[index]
                row[_CLASS + 2 * distance + side] = classes[index]
            position = boundary
            for distance in range(3):
                if codes[position + side - 1] == BREAK_CODE:
                    break
                is_spaced = classes[position + side - 1] == SPACE
                position += step * is_spaced
                if not distance:
                    start, end = _get_span(position, side, extents[position, RUN_LENGTH + side])
                    row[_RUN + side] = hash_span(prefixes, start, end)
                    row[_RUN + 2 + side] = _hash_shape(classes, start, end)
                    start, end = _get_span(position, side, matches[position, MATCH_LENGTH + side])
                    row[_WORD + side] = hash_span(prefixes, start, end)
                    row[_WORD + 2 + side] = end - start
                    row[_WORD + 4 + side] = matches[position, MATCH_ENTRY + side] >> TAG_SHIFT
                start, end = _get_span(position, side, extents[position, PIECE_LENGTH + side])
                key, column = hash_span(prefixes, start, end), _PIECE + 8 * distance + side
                entry = get_entry(lexicon_table, key)
                row[column] = key + np.uint64(is_spaced)
                row[column + 2] = _hash_shape(classes, start, end) + np.uint64(is_spaced)
                row[column + 4] = entry >> TAG_SHIFT
                row[column + 6] = entry >> CASE_SHIFT & CASE_MASK
                position += step * (end - start)
        row[_SPANNING] = matches[boundary, SPANNING_OFFSET]
        row[_SPANNING + 1] = matches[boundary, SPANNING_LENGTH] - matches[boundary, SPANNING_OFFSET]
        row[_SPANNING + 2] = matches[boundary, SPANNING_ENTRY] >> TAG_SHIFT
        start = boundary - extents[boundary, PIECE_LENGTH]
        joined_key = hash_span(prefixes, start, boundary + extents[boundary, PIECE_LENGTH + 1])
        row[_SPANNING + 3] = get_entry(lexicon_table, joined_key) >> TAG_SHIFT
        for column in range(_COLUMN_COUNT):
            row[column] += 1  # to the feature extractor, 0 is an absent value
    return values
