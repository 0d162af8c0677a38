"""Universal Propositions.

Version 1.0 is CoNLL-U with a roleset column and one column per predicate. Version 2.0 is CoNLL-U
Plus with a predicate's roleset, argument heads and argument spans in its own row.
"""

import re
from collections.abc import Sequence
from typing import ClassVar

from transparse.core.frame_columns import ARGUMENT_HEADS, ARGUMENT_SPANS, get_role_columns
from transparse.core.sentence import BLANK, CONLLU_COLUMNS, Sentence
from transparse.formats.base import Rows, TabularFormat, could_be_heads, get_role_layout
from transparse.formats.conllu import ConlluPlus

_ROLE_COLUMN_TITLES = {
    "pred": "UP:PRED",
    ARGUMENT_HEADS: "UP:ARGHEADS",
    ARGUMENT_SPANS: "UP:ARGSPANS",
}
_MERGED_COLUMNS = (*CONLLU_COLUMNS, *_ROLE_COLUMN_TITLES)
_STAND_OFF_COLUMNS = ("id", *_ROLE_COLUMN_TITLES)
_SPAN_CELL = re.compile(r"[^|]+:[0-9]+-[0-9]+(?:\||$)")


class Propositions(TabularFormat):
    """The English layout."""

    name, title, expected_widths = "up", "Universal Propositions", "11 or more"
    leading_columns: tuple[str, ...] = CONLLU_COLUMNS
    ends_in_empty_cells = True

    def matches_rows(self, rows: Rows, non_word_lines: Sequence[str]) -> bool:
        return len(rows[0]) > len(self.leading_columns) and could_be_heads(rows, 6)

    def get_column_names(self, width: int) -> tuple[str, ...] | None:
        role_column_count = width - len(self.leading_columns) - 1
        return (
            (*self.leading_columns, "pred", *get_role_columns(role_column_count))
            if role_column_count >= 0
            else None
        )

    def get_layout(self, sentence: Sentence) -> tuple[str, ...]:
        return self.leading_columns + (get_role_layout(sentence) or ("pred",))


class MultilingualPropositions(Propositions):
    """The other languages' layout, which has a predicate flag in place of DEPS and MISC."""

    name, expected_widths = "up-multilingual", "10 or more"
    leading_columns = (*CONLLU_COLUMNS[:8], "fillpred")

    def matches_rows(self, rows: Rows, non_word_lines: Sequence[str]) -> bool:
        return super().matches_rows(rows, non_word_lines) and any(row[8] == "Y" for row in rows)


class SpanPropositions(ConlluPlus):
    """Version 2.0: merged with its treebank, or stand-off, with no words."""

    name, title = "up2", "Universal Propositions 2.0"
    column_titles: ClassVar = ConlluPlus.column_titles | _ROLE_COLUMN_TITLES

    def __init__(self, header: str = "") -> None:
        super().__init__(header)
        if not header:
            self.expected_widths = f"{len(_STAND_OFF_COLUMNS)} or {len(_MERGED_COLUMNS)}"

    @property
    def declares_roles(self) -> bool:
        return {*self.declared_columns}.issuperset(_ROLE_COLUMN_TITLES)

    def matches_rows(self, rows: Rows, non_word_lines: Sequence[str]) -> bool:
        """A part of a file lacks the header."""
        has_width = self.get_column_names(len(rows[0])) is not None
        return (
            has_width
            and any(_SPAN_CELL.match(row[-1]) for row in rows)
            and all(row[0].isdecimal() and (row[-1] == BLANK or row[-3] != BLANK) for row in rows)
        )

    def get_column_names(self, width: int) -> tuple[str, ...] | None:
        if self.declared_columns:
            return super().get_column_names(width)
        return next(
            (names for names in (_STAND_OFF_COLUMNS, _MERGED_COLUMNS) if len(names) == width), None
        )

    def get_layout(self, sentence: Sentence) -> tuple[str, ...]:
        """A file's columns are kept. If the sentence has gained one, CoNLL-U's come first."""
        if not (sentence.origin and ARGUMENT_HEADS in (file_layout := sentence.origin.layout)):
            return _MERGED_COLUMNS
        added_columns = {*CONLLU_COLUMNS}.intersection(sentence.columns).difference(file_layout)
        if not added_columns or (added_columns == {"form"} and sentence.is_blank("form")):
            return file_layout
        return tuple(dict.fromkeys((*_MERGED_COLUMNS, *file_layout)))
