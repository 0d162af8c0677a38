"""Malt-TAB: form, tag, head and label. It has no IDs and no comments."""

from collections.abc import Sequence

from transparse.core.sentence import Sentence
from transparse.formats.base import Rows, TabularFormat, could_be_heads
from transparse.formats.tabular_parser import split_cells

COLUMNS = ("form", "upos", "head", "deprel")


class MaltTab(TabularFormat):
    name, title, expected_widths = "malt-tab", "Malt-TAB", "2 or 4"
    has_ids = False

    def matches_rows(self, rows: Rows, non_word_lines: Sequence[str]) -> bool:
        first_id = 0 if len(rows) > 1 and rows[0][0] == "0" else 1
        if all(row[0] == str(word_id) for word_id, row in enumerate(rows, first_id)):
            return False  # an ID column, so this is another format
        return len(rows[0]) == 2 or (len(rows[0]) == len(COLUMNS) and could_be_heads(rows, 2))

    def get_column_names(self, width: int) -> tuple[str, ...] | None:
        return COLUMNS[:width] if width in (2, len(COLUMNS)) else None

    def get_layout(self, sentence: Sentence) -> tuple[str, ...]:
        return COLUMNS if "head" in sentence.columns else COLUMNS[:2]


def lacks_sentence_breaks(lines: Sequence[str]) -> bool:
    """Whether `lines` appear to be several sentences without blank lines between them.

    Without IDs, the only evidence is several roots and no head in the second half of the lines.
    """
    cells = (row[2] for row in map(split_cells, lines) if len(row) == len(COLUMNS))
    heads = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 10]
    half = len(heads) // 2
    return heads.count(0) > 1 and max(heads) <= half and any(heads[half:])
