"""CoNLL-2008. Its rows are split tokens, so the SPLIT_ columns are `form` and `lemma`."""

from collections.abc import Sequence
from typing import ClassVar

from transparse.core.frame_columns import get_role_columns
from transparse.core.sentence import BLANK, Sentence
from transparse.formats.base import Rows, TabularFormat, could_be_heads, get_role_layout
from transparse.formats.conllu import has_conllu_features

COLUMNS = (
    *("id", "whole_form", "whole_lemma", "gold_upos", "whole_upos"),
    *("form", "lemma", "upos", "head", "deprel"),
)
_BLIND_COLUMN_COUNT = 8


class Conll08(TabularFormat):
    name, title, expected_widths = "conll08", "CoNLL-2008", "8, or 10 or more"
    duplicate_columns: ClassVar = {
        "whole_form": "form",
        "whole_lemma": "lemma",
        "gold_upos": "upos",
        "whole_upos": "upos",
    }

    def matches_rows(self, rows: Rows, non_word_lines: Sequence[str]) -> bool:
        if not self.get_column_names(len(rows[0])):
            return False
        if len(rows[0]) > _BLIND_COLUMN_COUNT and (
            not could_be_heads(rows, 8) or rows[0][9].isdecimal()
        ):
            return False
        # Role columns need a predicate. Without one, 13 columns are a blind CoNLL-2009 sentence.
        has_role_columns = len(rows[0]) > len(COLUMNS) + 1
        if has_role_columns and all(row[len(COLUMNS)] == BLANK for row in rows):
            return False
        if has_conllu_features(rows, non_word_lines):
            return False
        # Only this format has each word twice: in FORM, and its first part in SPLIT_FORM. A blank
        # sixth column does not count as a prefix of a FORM such as `_Ana`, because it is the FEATS
        # of CoNLL-U or CoNLL-X.
        is_split_prefix = [
            row[5] != BLANK and row[1].startswith(row[5]) for row in rows if row[1] != BLANK
        ]
        return sum(is_split_prefix) > len(is_split_prefix) / 2

    def get_column_names(self, width: int) -> tuple[str, ...] | None:
        if width <= len(COLUMNS):
            return COLUMNS[:width] if width in (_BLIND_COLUMN_COUNT, len(COLUMNS)) else None
        return (*COLUMNS, "pred", *get_role_columns(width - len(COLUMNS) - 1))

    def get_layout(self, sentence: Sentence) -> tuple[str, ...]:
        is_blind = "head" not in sentence.columns and "pred" not in sentence.columns
        return COLUMNS[:_BLIND_COLUMN_COUNT] if is_blind else COLUMNS + get_role_layout(sentence)
