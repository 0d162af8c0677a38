"""Finding and checking the word lines of many sentences at once, with array operations."""

__lazy_modules__ = ["numpy", "numpy.typing"]  # `--help` needs neither

import re
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from transparse.core.sentence import MAX_WORDS

_TAB, _NEWLINE, _SPACE, _ZERO = b"\t\n 0"
_PREFIX_BYTES = 8  # of each line, which are read as one integer

# Matches the start of a comment, a range or an empty node.
is_non_word_line = re.compile(r"#|[0-9]++[-.][0-9]++[\t ]++[^\t\n ]").match


class ScannedBlock(NamedTuple):
    """The lines between two empty lines."""

    line_index: int  # of its first line, from 0
    non_word_lines: list[tuple[int, str]]  # each with the number of preceding words
    word_lines: bytes  # the other lines, each with its newline
    word_count: int
    width: int  # the number of cells in each word line; 0 if they are not well formed


def scan_blocks(text: str, *, allows_spaces: bool) -> list[ScannedBlock]:
    """Split `text` at empty lines.

    Word lines are well formed if their IDs count from 1, they have equally many tabs, and no value
    follows an empty cell. Unless `allows_spaces`, no cell may start or end with a space either.
    """
    encoded = text.encode(errors="surrogatepass") + b"\n\n" + bytes(_PREFIX_BYTES)
    data = np.frombuffer(encoded, np.uint8)
    is_tab, is_newline = data == _TAB, data == _NEWLINE
    ends = np.flatnonzero(is_newline)
    starts = np.append(0, ends[:-1] + 1)
    prefixes = np.ndarray(len(data) - _PREFIX_BYTES + 1, "<u8", encoded, strides=(1,))[starts]
    is_word = starts < ends
    first_lines, end_lines = np.flatnonzero(np.diff(is_word, prepend=False)).reshape(-1, 2).T

    non_word_lines = {}
    candidates = np.flatnonzero(is_word & ~_starts_with_number(prefixes))
    for index, start, end in np.array(
        [candidates, starts[candidates], ends[candidates]]
    ).T.tolist():
        if is_non_word_line(line := encoded[start:end].decode(errors="surrogatepass")):
            non_word_lines[index] = line, start, end + 1
    is_word[list(non_word_lines)] = False

    words = np.flatnonzero(is_word)  # as line indices
    first_words = words.searchsorted(first_lines)
    word_counts = words.searchsorted(end_lines) - first_words
    blocks = np.repeat(np.arange(len(first_lines)), word_counts)  # by word
    widths = np.diff(np.flatnonzero(is_tab).searchsorted(ends), prepend=0)[words] + 1
    has_fault = np.zeros(len(ends), np.bool_)  # by line
    has_fault[ends.searchsorted(_find_faults(data, is_tab, is_newline, allows_spaces))] = True
    id_prefixes, id_masks = _get_id_prefixes().take(
        np.arange(len(words)) - first_words[blocks], axis=1, mode="clip"
    )
    is_valid = (prefixes[words] & id_masks == id_prefixes) & ~has_fault[words]
    is_valid &= widths == widths[first_words[blocks]]
    block_widths = np.append(widths, 0)[first_words] * (word_counts > 0)
    block_widths[blocks[~is_valid]] = 0

    results, remaining_lines = [], list(non_word_lines.items())[::-1]
    fields = first_lines, end_lines, starts[first_lines], starts[end_lines], word_counts
    for first_line, end_line, start, end, word_count, width in np.array(
        [*fields, block_widths]
    ).T.tolist():
        lines: list[tuple[int, str]] = []
        word_lines = []
        while remaining_lines and remaining_lines[-1][0] < end_line:
            index, (line, line_start, line_end) = remaining_lines.pop()
            lines.append((index - first_line - len(lines), line))
            if start < line_start:
                word_lines.append(encoded[start:line_start])
            start = line_end
        word_lines.append(encoded[start:end])
        results.append(ScannedBlock(first_line, lines, b"".join(word_lines), word_count, width))
    return results


def _starts_with_number(prefixes: NDArray[np.uint64]) -> NDArray[np.bool_]:
    """Return whether each line has only digits, if any, before a tab in its prefix."""
    characters = prefixes.view(np.uint8).reshape(-1, _PREFIX_BYTES)
    return characters[np.arange(len(prefixes)), (characters - _ZERO < 10).argmin(1)] == _TAB


def _find_faults(
    data: NDArray[np.uint8],
    is_tab: NDArray[np.bool_],
    is_newline: NDArray[np.bool_],
    allows_spaces: bool,
) -> NDArray[np.intp]:
    """Return the offsets of empty cells before a value, and of spaces at the edge of a cell."""
    is_separator = is_tab | is_newline
    is_fault = is_tab[:-2] & is_tab[1:-1] & ~is_separator[2:]
    if not allows_spaces:
        is_space = data == _SPACE
        is_fault |= is_space[:-2] & is_separator[1:-1] | is_tab[:-2] & is_space[1:-1]
    return np.flatnonzero(is_fault)


@cache
def _get_id_prefixes() -> NDArray[np.uint64]:
    """Return two rows: each word ID followed by a tab, as an integer, and the mask of its bytes.

    No line matches the last column, which is for IDs beyond `MAX_WORDS`.
    """
    prefixes = np.array([b"%d\t" % word_id for word_id in range(1, MAX_WORDS + 1)], "S8")
    masks = np.where(prefixes.view(np.uint8), np.uint8(255), np.uint8(0))
    return np.array(
        [np.append(prefixes.view("<u8"), np.uint64(1)), np.append(masks.view("<u8"), np.uint64(0))]
    )
