"""CoNLL-U, and CoNLL-U Plus, whose first line names its columns."""

from collections.abc import Sequence
from typing import ClassVar

from transparse.core.errors import InputError
from transparse.core.sentence import CONLLU_COLUMNS, Sentence
from transparse.formats.base import Rows, TabularFormat, get_role_layout

COLUMNS_HEADER = "# global.columns"


def has_conllu_features(rows: Rows, non_word_lines: Sequence[str]) -> bool:
    """Whether a sentence has a range, an empty node, DEPS or MISC, which CoNLL-X never has."""
    return len(rows[0]) == len(CONLLU_COLUMNS) and (
        any(line[0] != "#" for line in non_word_lines)
        or any(":" in row[8] or "=" in row[9] for row in rows)
    )


class Conllu(TabularFormat):
    name, title, expected_widths = "conllu", "CoNLL-U", "10"

    def matches_rows(self, rows: Rows, non_word_lines: Sequence[str]) -> bool:
        return len(rows[0]) == len(CONLLU_COLUMNS)

    def get_column_names(self, width: int) -> tuple[str, ...] | None:
        return CONLLU_COLUMNS if width == len(CONLLU_COLUMNS) else None

    def get_layout(self, sentence: Sentence) -> tuple[str, ...]:
        return CONLLU_COLUMNS + get_role_layout(
            sentence
        )  # with roles, this is Universal Propositions

    def format_comment(self, line: str, layout: tuple[str, ...]) -> str:
        """A `# global.columns` header can't describe role columns, whose number varies."""
        return "" if line.startswith(COLUMNS_HEADER) and layout != CONLLU_COLUMNS else line


class ConlluPlus(TabularFormat):
    name, title = "conllu-plus", "CoNLL-U Plus"

    # By column name, its title in the header. Other columns are named by their titles.
    column_titles: ClassVar = {name: name.upper() for name in CONLLU_COLUMNS}

    def __init__(self, header: str = "") -> None:
        declared_names = header.partition("=")[2].split()
        names_by_title = {title: name for name, title in self.column_titles.items()}
        self.declared_columns = tuple(
            names_by_title.get(name.upper(), name) for name in declared_names
        )
        self.expected_widths = str(len(declared_names))

    def matches_rows(self, rows: Rows, non_word_lines: Sequence[str]) -> bool:
        return False  # detected by its header only

    def get_column_names(self, width: int) -> tuple[str, ...] | None:
        return self.declared_columns if width == len(self.declared_columns) else None

    def get_layout(self, sentence: Sentence) -> tuple[str, ...]:
        if "pred" in sentence.columns:
            raise InputError(
                f"{sentence.format_location()}: {self.title} cannot represent roles; "
                "run `transparse convert --to conllu` on the input first"
            )
        return tuple(sentence.columns)

    def format_header(self, sentence: Sentence) -> str:
        """Return the `# global.columns` line, unless `sentence` already has it.

        Only the first sentence of the input has it, and that may have gone to another output.
        """
        has_header = any(line.startswith(COLUMNS_HEADER) for _, line in sentence.non_word_lines[:1])
        if has_header or not len(sentence):
            return ""
        return self.format_comment(COLUMNS_HEADER, self.get_layout(sentence)) + "\n"

    def format_comment(self, line: str, layout: tuple[str, ...]) -> str:
        if not line.startswith(COLUMNS_HEADER):
            return line
        return f"{COLUMNS_HEADER} = " + " ".join(
            self.column_titles.get(name, name) for name in layout
        )
