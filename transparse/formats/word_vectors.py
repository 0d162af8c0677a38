"""Word vectors in GloVe's text format, or word2vec's, which adds a header with the dimensions."""

import codecs
import re
from collections.abc import Iterator
from functools import partial
from io import TextIOWrapper
from itertools import chain, islice, takewhile
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from transparse.core.errors import InputError
from transparse.core.file_io import READ_ERRORS, PathLike, format_os_error, open_input
from transparse.formats.chunking import MAX_LINE_CHARACTERS

_ENTRY_DESCRIPTION = "a word and then numbers with a decimal point"
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")  # as `surrogateescape` represents one
_MAX_FLOAT32 = float(np.finfo(np.float32).max)


class WordVectors(NamedTuple):
    words: list[str]
    table: NDArray[np.float32]  # (words, width)
    skipped_count: int = 0  # entries whose word is whitespace or ends inside a UTF-8 sequence


class _VectorLine(NamedTuple):
    line_number: int
    cells: list[str]
    is_indented: bool


def read_vectors(path: PathLike, max_entries: int | None = None) -> WordVectors:
    """Read the first `max_entries` entries of a file, which may be compressed; all for None."""
    lines = _read_lines(path)
    first_lines = list(islice(lines, 2))
    if not first_lines:
        raise InputError(f"{path}: no vectors; expected lines of {_ENTRY_DESCRIPTION}")
    reference_line, cells, _ = first_lines[0]
    if len(cells) == 2 and all(cell.isdecimal() and len(cell) < 20 for cell in cells):
        declared_count, dimension, first_lines = int(cells[0]), int(cells[1]), first_lines[1:]
    else:
        # An indented line may have whitespace as its word, which would understate the width.
        reference_line, cells, _ = min(first_lines, key=lambda line: line.is_indented)
        declared_count, dimension = 0, len(list(takewhile(_is_number, reversed(cells[1:]))))
    words, vector_bytes, skipped_count = [], bytearray(), 0
    expected = (
        f"a word and {dimension} numbers, as in line {reference_line}"
        if dimension
        else _ENTRY_DESCRIPTION
    )
    for line_number, cells, is_indented in islice(chain(first_lines, lines), max_entries):
        is_whitespace_word = is_indented and len(cells) == dimension
        entry_cells = [" ", *cells] if is_whitespace_word else cells
        word, vector = _parse_entry(entry_cells, dimension, f"{path}:{line_number}", expected)
        if is_whitespace_word or _UNDECODED_BYTE.search(word):
            skipped_count += 1
        else:
            words.append(word)
            vector_bytes += vector.data
    if not words:
        raise InputError(f"{path}: no vectors; expected lines of {_ENTRY_DESCRIPTION}")
    if (entry_count := len(words) + skipped_count) < min(
        declared_count, max_entries or declared_count
    ):
        raise InputError(
            f"{path}: truncated: the header declares {declared_count:,} vectors, "
            f"but the file has {entry_count:,}"
        )
    return WordVectors(
        words, np.frombuffer(vector_bytes, np.float32).reshape(-1, dimension), skipped_count
    )


def _read_lines(path: PathLike) -> Iterator[_VectorLine]:
    """Yield the nonblank lines, split into cells."""
    try:
        with open_input(path) as stream:
            text = TextIOWrapper(stream, "utf-8-sig", "surrogateescape")
            bounded_lines = iter(partial(text.readline, MAX_LINE_CHARACTERS + 1), "")
            for line_number, line in enumerate(bounded_lines, 1):
                if len(line := line.removesuffix("\n")) > MAX_LINE_CHARACTERS:
                    raise InputError(
                        f"{path}:{line_number}: "
                        f"a line may have at most {MAX_LINE_CHARACTERS:,} characters"
                    )
                if line.strip():
                    # Other whitespace characters are words in Polyglot and fastText.
                    cells = list(filter(None, line.replace("\t", " ").split(" ")))
                    if not line.isascii():
                        _check_encoding(cells, f"{path}:{line_number}")
                    yield _VectorLine(line_number, cells, line[0] in " \t")
    except READ_ERRORS as error:
        raise InputError(f"{path}: can't read: {format_os_error(error)}") from error


def _check_encoding(cells: list[str], location: str) -> None:
    """Only the first cell may be invalid UTF-8, and only by an incomplete last character.

    word2vec truncates a long word at a fixed number of bytes.
    """
    try:
        codecs.getincrementaldecoder("utf-8")().decode(cells[0].encode(errors="surrogateescape"))
        "".join(cells[1:]).encode()
    except UnicodeError:
        raise InputError(
            f"{location}: this is not UTF-8 text; "
            "save it as UTF-8, unpack a zip, or save binary vectors as text"
        ) from None


def _parse_entry(
    cells: list[str], dimension: int, location: str, expected: str
) -> tuple[str, NDArray[np.float32]]:
    """Return the word and the vector of a line. `expected` describes a valid line, for errors."""
    word_cells, value_cells = cells[:-dimension], cells[-dimension:]
    try:
        vector = np.array(value_cells, np.float64)
    except ValueError:
        vector = np.empty(0)
    # GloVe has a few words with spaces (`. . .`), but a number in a word means an extra value.
    has_extra_number = any(_is_number(cell.replace(",", ".")) for cell in word_cells[1:])
    if not word_cells or len(vector) != dimension or has_extra_number:
        raise InputError(f"{location}: expected {expected}: {' '.join(cells)[:60]!r}")
    if not np.abs(vector).max() <= _MAX_FLOAT32:
        raise InputError(f"{location}: the vector of {word_cells[0]!r} is not finite")
    return " ".join(word_cells), vector.astype(np.float32)


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True
