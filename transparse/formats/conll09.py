"""CoNLL-2009. Models read its predicted columns, so those are `lemma`, `upos` and `feats`."""

from collections.abc import Sequence
from typing import ClassVar

from transparse.core.frame_columns import get_role_columns
from transparse.core.sentence import Sentence
from transparse.formats.base import Rows, TabularFormat, could_be_heads, get_role_layout

COLUMNS = (
    *("id", "form", "gold_lemma", "lemma", "gold_upos", "upos", "gold_feats", "feats"),
    *("head", "phead", "deprel", "pdeprel", "fillpred"),
)


class Conll09(TabularFormat):
    name, title, expected_widths = "conll09", "CoNLL-2009", "13 or more"
    duplicate_columns: ClassVar = {
        "gold_lemma": "lemma",
        "gold_upos": "upos",
        "gold_feats": "feats",
        "phead": "head",
        "pdeprel": "deprel",
    }

    def matches_rows(self, rows: Rows, non_word_lines: Sequence[str]) -> bool:
        if len(rows[0]) < len(COLUMNS) or any(row[12] not in ("Y", "_", "-") for row in rows):
            return False
        # Universal Propositions has HEAD at the index of FEAT, and no head at the index of PHEAD.
        has_heads_in_feat = all(row[6].isdecimal() for row in rows)
        return all(row[9].isdecimal() for row in rows) or (
            not has_heads_in_feat and could_be_heads(rows, 9)
        )

    def get_column_names(self, width: int) -> tuple[str, ...] | None:
        if width <= len(COLUMNS):
            return COLUMNS if width == len(COLUMNS) else None  # a blind file
        return (*COLUMNS, "pred", *get_role_columns(width - len(COLUMNS) - 1))

    def get_layout(self, sentence: Sentence) -> tuple[str, ...]:
        return COLUMNS + get_role_layout(sentence)
