"""CoNLL-X. CPOSTAG is read as `upos` and POSTAG as `xpos`."""

from collections.abc import Sequence

from transparse.core.sentence import Sentence
from transparse.formats.base import Rows, TabularFormat, get_role_layout

COLUMNS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "phead", "pdeprel")

_UNIVERSAL_TAGS = {
    *("ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM", "PART", "PRON"),
    *("PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X", "_"),
}


class Conllx(TabularFormat):
    name, title, expected_widths = "conllx", "CoNLL-X", "6, 8 or 10"

    def matches_rows(self, rows: Rows, non_word_lines: Sequence[str]) -> bool:
        if len(rows[0]) != len(COLUMNS):
            return len(rows[0]) in (6, 8)
        if all(row[8].isdecimal() for row in rows):
            return True
        if non_word_lines or any(row[8] != "_" or row[9] != "_" for row in rows):
            return False
        # Only the tags can now distinguish it from CoNLL-U.
        return any(row[3] not in _UNIVERSAL_TAGS for row in rows) or all(
            row[3] == row[4] for row in rows
        )

    def get_column_names(self, width: int) -> tuple[str, ...] | None:
        return COLUMNS[:width] if width in (6, 8, 10) else None

    def get_layout(self, sentence: Sentence) -> tuple[str, ...]:
        if sentence.origin and tuple(sentence.columns) == sentence.origin.layout == COLUMNS[:8]:
            return COLUMNS[:8]
        if "head" not in sentence.columns and "pred" not in sentence.columns:
            return COLUMNS[:6]
        return COLUMNS + get_role_layout(sentence)
