"""Reading and replacing the columns of a batch of sentences without creating a string per cell.

The kernels take a batch as three arrays:

- `text`: the sentences' tab-separated rows as UTF-8, followed by padding.
- `lengths`: the word count of each sentence.
- `layouts`: one row per sentence, with its column count and then the index of each requested
  column, or `_ABSENT`.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from transparse.core.column_store import ColumnStore, check_cells
from transparse.core.jit import Ints, helper, kernel
from transparse.core.jit.intrinsics import STRIDE_BYTES, count_trailing_zeros, match_bytes
from transparse.core.sentence import BLANK, CONLLU_COLUMNS, Sentence

Bytes = NDArray[np.uint8]
Offsets = NDArray[np.int64]  # byte offsets

_TAB, _NEWLINE = b"\t\n"
_ABSENT = -1
_BLANK = ord(BLANK)
_PADDING = bytes(STRIDE_BYTES)  # keeps the last SIMD load of a text within bounds


class StringPool(NamedTuple):
    """Strings for kernels to write into cells. String i is `text[bounds[i] : bounds[i + 1]]`."""

    text: Bytes
    bounds: Offsets

    @classmethod
    def from_strings(cls, strings: Iterable[str]) -> "StringPool":
        check_cells("label", strings := list(strings))
        encoded = [string.encode(errors="surrogatepass") for string in strings]
        bounds = np.array([0, *accumulate(map(len, encoded))])
        return cls(np.frombuffer(b"".join(encoded), np.uint8), bounds)

    def concatenate(self, strings: Iterable[str]) -> "StringPool":
        text, bounds = StringPool.from_strings(strings)
        bounds = np.concatenate((self.bounds, len(self.text) + bounds[1:]))
        return StringPool(np.frombuffer(self.text.tobytes() + text.tobytes(), np.uint8), bounds)


def find_distinct_cells(
    sentences: Sequence[Sentence], names: tuple[str, ...]
) -> tuple[list[list[str]], Ints]:
    """Return the distinct cells of each column in `names`, and each word's index into them.

    The indices have shape (column count, word count).
    """
    text, cell_ids = find_distinct_cell_bytes(sentences, names)
    lines = text.tobytes().decode(errors="surrogatepass").split("\n")
    return [line.split("\t")[:-1] for line in lines[:-1]], cell_ids


def find_distinct_cell_bytes(
    sentences: Sequence[Sentence], names: tuple[str, ...]
) -> tuple[Bytes, Ints]:
    """Like `find_distinct_cells`, but as UTF-8: one line per column, and a tab after each cell."""
    return _deduplicate_cells(*_encode_batch(sentences, names))


def replace_columns(
    sentences: Sequence[Sentence],
    columns: Mapping[str, NDArray[np.integer]],
    strings: StringPool,
    optional: tuple[str, ...] = (),
) -> list[Sentence]:
    """Return copies of `sentences` in which `columns` gives each word's index into `strings`.

    A column that a sentence lacks is added to it, unless its name is in `optional`.
    """
    names = tuple(columns)
    string_ids = np.array(list(columns.values()), np.int32)
    new_layouts = [
        _extend_layout(sentence.columns.names, sentence.format, names, optional)
        for sentence in sentences
    ]
    output, bounds = _replace_cells(
        *_encode_batch(sentences, names), _encode_layouts(new_layouts, names), string_ids, *strings
    )
    text, results = output.tobytes(), []
    for sentence, layout, (start, end) in zip(
        sentences, new_layouts, pairwise(bounds.tolist()), strict=True
    ):
        store = ColumnStore.from_text(text[start:end], layout, sentence.columns.row_count)
        results.append(Sentence(store, sentence.format, sentence.non_word_lines, sentence.origin))
    return results


@lru_cache(1000)
def _extend_layout(
    layout: tuple[str, ...], format: str, names: tuple[str, ...], optional: tuple[str, ...]
) -> tuple[str, ...]:
    """Add the missing `names`. In CoNLL-U's order, the writer can copy the rows as they are."""
    extended = (*layout, *(name for name in names if name not in (*layout, *optional)))
    ordered = tuple(name for name in CONLLU_COLUMNS if name in extended)
    keeps_order = tuple(name for name in ordered if name in layout) == layout
    return (
        ordered
        if format == "conllu" and keeps_order and len(ordered) == len(extended)
        else extended
    )


def _encode_batch(
    sentences: Sequence[Sentence], names: tuple[str, ...]
) -> tuple[Bytes, Ints, Ints]:
    """Return `text`, `lengths` and `layouts` for the columns `names`."""
    stores = [sentence.columns for sentence in sentences]
    text = np.frombuffer(b"".join([*(store.text for store in stores), _PADDING]), np.uint8)
    lengths = np.array([store.row_count for store in stores], np.int32)
    return text, lengths, _encode_layouts([store.names for store in stores], names)


def _encode_layouts(layouts: list[tuple[str, ...]], names: tuple[str, ...]) -> Ints:
    rows = [_encode_layout(layout, names) * len(list(run)) for layout, run in groupby(layouts)]
    return np.frombuffer(b"".join(rows), np.int32).reshape(-1, 1 + len(names))


@lru_cache(1000)
def _encode_layout(layout: tuple[str, ...], names: tuple[str, ...]) -> bytes:
    column_indices = [layout.index(name) if name in layout else _ABSENT for name in names]
    return np.array([len(layout), *column_indices], np.int32).tobytes()


@kernel
def _find_cell_starts(text: Bytes, lengths: Ints, layouts: Ints) -> Offsets:
    """Return the offset of each cell in `text`, and then the offset after the last separator."""
    cell_count = 0
    for sentence, length in enumerate(lengths):
        cell_count += length * layouts[sentence, 0]
    starts, start_count = np.empty(cell_count + 1, np.int64), np.uint64(1)
    starts[0] = 0
    for offset in range(0, len(text) - STRIDE_BYTES, STRIDE_BYTES):
        separator_bits = match_bytes(text, offset, _TAB) | match_bytes(text, offset, _NEWLINE)
        while separator_bits:
            starts[start_count] = offset + 1 + count_trailing_zeros(separator_bits)
            start_count += np.uint64(1)
            separator_bits &= separator_bits - np.uint64(1)
    return starts


@helper
def _append_bytes(source: Bytes, start: int, end: int, target: Bytes, target_size: int) -> int:
    """Copy `source[start:end]` to `target[target_size:]`, and return the new size."""
    for index in range(end - start):
        target[np.uint64(target_size + index)] = source[np.uint64(start + index)]
    return target_size + end - start


@helper
def _hash_bytes(text: Bytes, start: int, end: int) -> np.uint64:
    """Return a 32-bit hash of `text[start:end]`."""
    key = np.uint64(end - start)
    for offset in range(np.uint64(start), np.uint64(end)):
        key = (key << np.uint64(7) | key >> np.uint64(57)) + np.uint64(text[offset])
    return key * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)


@helper
def _are_bytes_equal(text: Bytes, start: int, other_start: int, size: int) -> bool:
    differing_bits = 0
    for index in range(size):
        differing_bits |= text[np.uint64(start + index)] ^ text[np.uint64(other_start + index)]
    return differing_bits == 0


@kernel
def _deduplicate_cells(text: Bytes, lengths: Ints, layouts: Ints) -> tuple[Bytes, Ints]:
    starts = _find_cell_starts(text, lengths, layouts)
    column_count, word_count = layouts.shape[1] - 1, lengths.sum()
    cell_ids = np.empty((column_count, word_count), np.int32)
    output, size = np.empty(len(text) + 3 * column_count, np.uint8), 0
    slots = np.empty(2 * word_count + 1, np.int32)  # an open-addressing hash table of cell ids
    first_occurrences = np.empty(word_count, np.int64)  # by cell id, an index into `starts`
    for column in range(column_count):
        slots[:] = _ABSENT
        first_cell = word = id_count = 0
        blank_id = _ABSENT
        for sentence, length in enumerate(lengths):
            width, column_index = layouts[sentence, 0], layouts[sentence, 1 + column]
            column_start = first_cell + column_index
            for cell in range(column_start, column_start + length * width, width):
                if column_index == _ABSENT:
                    if blank_id == _ABSENT:
                        blank_id, id_count = id_count, id_count + 1
                        output[size], output[size + 1] = _BLANK, _TAB
                        size += 2
                    cell_ids[column, word], word = blank_id, word + 1
                    continue
                start, end = starts[cell], starts[cell + 1] - 1
                cell_hash = _hash_bytes(text, start, end)
                slot = int(np.int64(cell_hash * np.uint64(len(slots)) >> np.uint64(32)))
                while slots[slot] != _ABSENT:
                    other_cell = first_occurrences[slots[slot]]
                    other_start = starts[other_cell]
                    has_equal_size = starts[other_cell + 1] - 1 - other_start == end - start
                    if has_equal_size and _are_bytes_equal(text, start, other_start, end - start):
                        break
                    slot = slot + 1 if slot + 1 < len(slots) else 0
                if slots[slot] == _ABSENT:
                    slots[slot], first_occurrences[id_count] = id_count, cell
                    id_count += 1
                    size = _append_bytes(text, start, end, output, size) + 1
                    output[size - 1] = _TAB
                cell_ids[column, word], word = slots[slot], word + 1
            first_cell += length * width
        output[size], size = _NEWLINE, size + 1
    return output[:size], cell_ids


@kernel
def _replace_cells(
    text: Bytes,
    lengths: Ints,
    layouts: Ints,
    new_layouts: Ints,
    string_ids: Ints,
    strings: Bytes,
    bounds: Offsets,
) -> tuple[Bytes, Offsets]:
    """Return the new text, and the offset of each sentence in it followed by its size."""
    starts, capacity = _find_cell_starts(text, lengths, layouts), len(text)
    for string_id in string_ids.flat:
        capacity += bounds[string_id + 1] - bounds[string_id] + 1
    output, sentence_bounds = np.empty(capacity, np.uint8), np.zeros(len(lengths) + 1, np.int64)
    cell = word = size = 0
    for sentence, length in enumerate(lengths):
        width = new_layouts[sentence, 0]
        # For each output column, its row of `string_ids`, or _ABSENT if it is copied from `text`.
        sources = np.full(width, _ABSENT)
        for column in range(len(string_ids)):
            if new_layouts[sentence, 1 + column] != _ABSENT:
                sources[new_layouts[sentence, 1 + column]] = column
        for _ in range(length):
            index = 0
            while index < width:
                source, first_cell = sources[index], cell
                if source != _ABSENT:
                    string_id = string_ids[source, word]
                    start, end = bounds[string_id], bounds[string_id + 1]
                    size = _append_bytes(strings, start, end, output, size)
                    index, cell = index + 1, cell + (layouts[sentence, 1 + source] != _ABSENT)
                else:  # copy adjacent unchanged cells together
                    while index < width and sources[index] == _ABSENT:
                        index, cell = index + 1, cell + 1
                    size = _append_bytes(text, starts[first_cell], starts[cell] - 1, output, size)
                output[size], size = _TAB, size + 1
            output[size - 1], word = _NEWLINE, word + 1
        sentence_bounds[sentence + 1] = size
    return output[:size], sentence_bounds
