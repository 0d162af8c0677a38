"""The seven columns of Stanford CoreNLP's `-outputFormat conll`. Its one tag is read as `upos`."""

from collections.abc import Sequence

from transparse.core.sentence import Sentence
from transparse.formats.base import Rows, TabularFormat, could_be_heads

COLUMNS = ("id", "form", "lemma", "upos", "ner", "head", "deprel")


class CoreNlp(TabularFormat):
    name, title, expected_widths = "corenlp", "CoreNLP", "7"

    def matches_rows(self, rows: Rows, non_word_lines: Sequence[str]) -> bool:
        # A number in the last column is the HEAD of a CoNLL-U line truncated to seven columns.
        return (
            len(rows[0]) == len(COLUMNS)
            and could_be_heads(rows, COLUMNS.index("head"))
            and any(row[0].isdecimal() and not row[-1].isdecimal() for row in rows)
        )

    def get_column_names(self, width: int) -> tuple[str, ...] | None:
        return COLUMNS if width == len(COLUMNS) else None

    def get_layout(self, sentence: Sentence) -> tuple[str, ...]:
        return COLUMNS
