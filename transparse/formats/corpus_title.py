"""Detecting a title above the first sentence of a corpus.

Lines count as a title only if none of them could be a word line and a sentence follows them.
Anything else is left in the text, so that the reader reports it as an error.
"""

import re
from collections.abc import Callable
from functools import partial
from itertools import islice, takewhile

from transparse.formats.conllu import COLUMNS_HEADER

_MAX_TITLE_LINES = 5
_MIN_WORD_COLUMNS = 6  # CoNLL-X input for parsing is the narrowest format with IDs
_NONBLANK_LINE = re.compile(r"\S.*")
_FIRST_ID = re.compile(r"1(-\d+)?")  # word 1, or a range that starts there
# A document, a sentence index, a word index, a word, a tag and constituents.
_PROPBANK_ROW = re.compile(r"\S++\s++\d++\s++(\d++)(?:\s++\S++){2}\s++[^\s*]*+\*")
_BLANK_THEN_LINE = re.compile(r"\n[\t ]*\n\s*+(.*)")


def remove_title(text: str) -> str:
    """Replace a title at the start of `text` by blank lines, which preserves line numbers."""
    end = (
        _find_title_above_propbank(text)
        or _find_title_above_ids(text)
        or _find_title_above_malt_tab(text)
    )
    return "\n" * text.count("\n", 0, end) + text[end:]


def _find_title_above_propbank(text: str) -> int:
    """The end offset of a title above PropBank's layout, or 0."""
    end = _find_end_of_lines(text, lambda line: not _PROPBANK_ROW.match(line) and "*" not in line)
    next_line = _NONBLANK_LINE.search(text, end)
    return (
        end if next_line and (match := _PROPBANK_ROW.match(next_line[0])) and match[1] == "0" else 0
    )


def _find_title_above_ids(text: str) -> int:
    """The end offset of a title above a format whose first column is ID, or 0."""
    end = _find_end_of_lines(text, _is_title_above_ids)
    for index, match in enumerate(_NONBLANK_LINE.finditer(text, end) if end else ()):
        if index == 0 and match[0].startswith(COLUMNS_HEADER):  # CoNLL-U Plus may have any width
            return end
        if not match[0].startswith("#"):
            first_cell, *other_cells = re.findall(r"[^\t ]+", match[0])
            has_word_width = 1 + len(other_cells) >= _MIN_WORD_COLUMNS
            return end if has_word_width and _FIRST_ID.fullmatch(first_cell) else 0
    return 0


def _is_title_above_ids(line: str) -> bool:
    if _PROPBANK_ROW.match(line):
        return False
    if "\t" in line:
        return line.lower().startswith("id\t")  # a row of column names
    if line[0].isdecimal():  # `2024 edition`, unless it could be a space-separated word line
        return len(_split_at_spaces(line)) < _MIN_WORD_COLUMNS
    return not line.startswith("#")


def _find_title_above_malt_tab(text: str) -> int:
    """The end offset of a title above Malt-TAB, or 0.

    There are no IDs to recognize, so a blank line and a tab-separated word line must follow.
    """
    for column_count in (4, 2):
        end = _find_end_of_lines(text, partial(_is_title_above_malt_tab, column_count))
        if end and (match := _BLANK_THEN_LINE.match(text, end)):
            cells = match[1].split("\t")[:column_count]
            has_word_width = len(cells) == column_count and all(cells)
            # A leading digit or `#` more likely starts a sentence of a format with IDs.
            if has_word_width and not (cells[0][0].isdecimal() or cells[0][0] == "#"):
                return end
    return 0


def _is_title_above_malt_tab(column_count: int, line: str) -> bool:
    """False for a line that could be a word line, also one with spaces in place of tabs."""
    if "\t" in line:
        return False
    cells = _split_at_spaces(line)
    if column_count == 2:
        return len(cells) not in (2, 4)
    return not (len(cells) == 4 and (cells[2].isdecimal() or cells[2] == "_"))  # HEAD


def _find_end_of_lines(text: str, is_title_line: Callable[[str], bool]) -> int:
    """The end offset of the leading nonblank lines that satisfy `is_title_line`, or 0."""
    candidates = islice(_NONBLANK_LINE.finditer(text), _MAX_TITLE_LINES)
    # A spreadsheet pads a title with tabs.
    title_lines = takewhile(lambda match: is_title_line(match[0].rstrip("\t ")), candidates)
    return max((match.end() for match in title_lines), default=0)


def _split_at_spaces(line: str) -> list[str]:
    return re.split(" +", line)
