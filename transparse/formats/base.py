"""The base classes of the corpus formats."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import count, takewhile
from typing import ClassVar

from transparse.core.sentence import Sentence

Rows = Sequence[Sequence[str]]


class Format(ABC):
    """The interface that the writer and the conversion functions use for every format."""

    name: str
    title: str
    footer = ""  # written at the end of a file
    # Maps each secondary column, such as a gold tag, to the column that fills it by default.
    duplicate_columns: ClassVar[dict[str, str]] = {}

    @abstractmethod
    def get_layout(self, sentence: Sentence) -> tuple[str, ...]:
        """Return the names of the columns to write for `sentence`."""

    def format_header(self, sentence: Sentence) -> str:
        """Return the text that precedes `sentence` if it is the first of a file."""
        return ""

    def format_comment(self, line: str, layout: tuple[str, ...]) -> str:
        """Return the comment `line` adapted to the columns in `layout`, or "" to omit it."""
        return line


class TabularFormat(Format):
    """A format with one word per line, which the tabular reader detects and parses."""

    expected_widths: str  # the valid column counts, for error messages
    ends_in_empty_cells = False  # if false, trailing tabs are ignored
    has_ids = True
    aligns_columns = False  # if true, the reader keeps each sentence's spacing in its `origin`

    @abstractmethod
    def matches_rows(self, rows: Rows, non_word_lines: Sequence[str]) -> bool:
        """Whether a sentence appears to have this format. `rows` has the cells of each word."""

    @abstractmethod
    def get_column_names(self, width: int) -> tuple[str, ...] | None:
        """Return the column names for rows of `width` cells, or None if that width is invalid."""

    def complete_sentence(self, sentence: Sentence) -> Sentence:
        """Return a parsed sentence as the reader yields it, or raise InputError."""
        return sentence


def get_role_layout(sentence: Sentence) -> tuple[str, ...]:
    """Return the names of the roleset column and the role columns, if `sentence` has them."""
    if "pred" not in sentence.columns.names:
        return ()
    return (
        "pred",
        *takewhile(sentence.columns.__contains__, (f"apred{number}" for number in count(1))),
    )


def could_be_heads(rows: Rows, index: int) -> bool:
    """Whether every cell in column `index` is a number or blank."""
    return all(row[index].isdecimal() or row[index] in ("_", "-") for row in rows)
