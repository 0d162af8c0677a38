"""PropBank's `.gold_conll` and `.gold_skel` layout, with a column of brackets per predicate.

The reader converts the brackets to the span columns of `core/frame_columns.py`. The format has no
argument heads.
"""

import re
from collections.abc import Iterator, Sequence

import attrs

from transparse.core.annotation import Frame, Span
from transparse.core.column_store import BLANK, EMPTY_CELLS, Cells
from transparse.core.errors import InputError
from transparse.core.frame_columns import (
    ARGUMENT_SPANS,
    CONTINUATION_PREFIX,
    FRAME_FILE,
    PREDICATE_LABEL,
    PREDICATE_SPANS,
    format_labeled_spans,
)
from transparse.core.sentence import Sentence
from transparse.formats.base import Rows, TabularFormat
from transparse.formats.block_scanner import is_non_word_line
from transparse.formats.flat_spans import flatten_frames
from transparse.formats.tabular_parser import split_cells

SOURCE_COLUMNS = ("document", "sentence_index", "constituents")  # those that no other format has
SOURCE_TAG_COLUMN = "propbank_tag"  # in a merged sentence, the tags that differ from `xpos`

_FILE_COLUMNS = (
    *("document", "sentence_index", "word_index", "form", "xpos", "constituents"),
    *(FRAME_FILE, "pred"),
)
_LAYOUT = (
    "id",
    "form",
    "xpos",
    *SOURCE_COLUMNS,
    FRAME_FILE,
    "pred",
    PREDICATE_SPANS,
    ARGUMENT_SPANS,
)
_EMPTY, _NO_BRACKET, _SEPARATOR = "-", "*", "  "
_PREDICATE_LABELS = (PREDICATE_LABEL, CONTINUATION_PREFIX + PREDICATE_LABEL)
_LABEL = re.compile(r"[^()*|]+")
_BRACKETS = re.compile(rf"(?:\(({_LABEL.pattern}))?\*(\))?")
_INDEX = re.compile(r"[0-9]{1,9}")
_EWT_DOCUMENT = re.compile(r"google/ewt/([^/]+)/00/([^/]+)\.xml")
_NUMBERED_SENTENCE_ID = re.compile(r"(.+)-((?!0000)[0-9]{4})")


class PropBank(TabularFormat):
    name, title, expected_widths = "propbank", "PropBank", f"{len(_FILE_COLUMNS)} or more"
    has_ids, aligns_columns = False, True

    def matches_rows(self, rows: Rows, non_word_lines: Sequence[str]) -> bool:
        return len(rows[0]) >= len(_FILE_COLUMNS) and all(
            row[1].isdecimal()
            and row[2].isdecimal()
            and (_NO_BRACKET in row[5] or not row[0].isdecimal())
            for row in rows
        )

    def get_column_names(self, width: int) -> tuple[str, ...] | None:
        bracket_columns = (f"brackets{index}" for index in range(width - len(_FILE_COLUMNS)))
        return (*_FILE_COLUMNS, *bracket_columns) if width >= len(_FILE_COLUMNS) else None

    def get_layout(self, sentence: Sentence) -> tuple[str, ...]:
        return _LAYOUT

    def complete_sentence(self, sentence: Sentence) -> Sentence:
        assert sentence.origin is not None
        _check_indices(sentence)
        rolesets = [BLANK if cell == _EMPTY else cell for cell in sentence.column("pred")]
        predicates = [word for word, roleset in enumerate(rolesets, 1) if roleset != BLANK]
        bracket_columns = sentence.origin.layout[len(_FILE_COLUMNS) :]
        if len(bracket_columns) != len(predicates):
            raise InputError(
                f"{sentence.format_location()}: {len(predicates)} rolesets, "
                f"but {len(bracket_columns)} columns of brackets"
            )
        predicate_cells, argument_cells = [BLANK] * len(sentence), [BLANK] * len(sentence)
        for word, name in zip(predicates, bracket_columns, strict=True):
            spans = list(_parse_brackets(sentence, name))
            predicate_spans = [entry for entry in spans if entry[0] in _PREDICATE_LABELS]
            if predicate_spans != [(PREDICATE_LABEL, (word, word))]:
                predicate_cells[word - 1] = format_labeled_spans(predicate_spans)
            if not any(first <= word <= last for _, (first, last) in predicate_spans):
                raise InputError(
                    f"{sentence.format_location(word)}: {rolesets[word - 1][:60]} has no (V*) "
                    "in its column of brackets"
                )
            argument_cells[word - 1] = format_labeled_spans(
                entry for entry in spans if entry[0] not in _PREDICATE_LABELS
            )
        # The cells that the writer would supply are blank, so that dropping them is no loss.
        frame_files = zip(
            sentence.column(FRAME_FILE), map(_guess_frame_file, rolesets), strict=True
        )
        decoded = {
            FRAME_FILE: [BLANK if cell == default else cell for cell, default in frame_files],
            "pred": rolesets,
            PREDICATE_SPANS: predicate_cells,
            ARGUMENT_SPANS: argument_cells,
        }
        if {*sentence.column("constituents")} == {_NO_BRACKET}:
            decoded["constituents"] = [BLANK] * len(sentence)
        columns = {name: tuple(decoded.get(name) or sentence.column(name)) for name in _LAYOUT}
        origin = sentence.origin._replace(layout=_LAYOUT)
        return attrs.evolve(sentence, columns=columns, origin=origin)

    def encode_lines(self, sentence: Sentence) -> list[str]:
        """An unchanged sentence keeps the spacing of its file, which aligns the columns."""
        rolesets, constituents = sentence.column("pred"), sentence.column("constituents")
        frame_files = zip(sentence.column(FRAME_FILE), rolesets, strict=True)
        columns = [
            sentence.column("document"),
            sentence.column("sentence_index"),
            map(str, range(len(sentence))),
            sentence.column("form"),
            sentence.column("xpos"),
            [_NO_BRACKET if cell == BLANK else cell for cell in constituents],
            [
                _guess_frame_file(roleset) if cell == BLANK else cell
                for cell, roleset in frame_files
            ],
            [_EMPTY if roleset in EMPTY_CELLS else roleset for roleset in rolesets],
            *(_format_brackets(sentence, frame) for frame in flatten_frames(sentence)),
        ]
        rows = list(map(list, zip(*columns, strict=True)))
        source_lines = sentence.origin.text.split("\n") if sentence.origin else []
        is_unchanged = list(map(split_cells, source_lines)) == rows
        return source_lines if is_unchanged else list(map(_SEPARATOR.join, rows))


def list_sentence_ids(sentence: Sentence) -> list[str]:
    """Return the values of `sent_id` that a PropBank sentence may have in its treebank."""
    document, index = sentence.column("document")[0], int(sentence.column("sentence_index")[0])
    if match := _EWT_DOCUMENT.fullmatch(document):  # Universal Dependencies renamed these
        document = "-".join(match.groups())
    return [f"{document}-{index + 1:04}", *[document] * (index == 0)]


def create_propbank_columns(sentence: Sentence) -> dict[str, Cells]:
    """Return the columns, besides roles, that a conversion of `sentence` to PropBank adds or keeps.

    `list_sentence_ids` gives `sent_id` back from the document and the sentence index.
    """
    document, index = sentence.metadata.get("sent_id") or _EMPTY, 0
    if match := _NUMBERED_SENTENCE_ID.fullmatch(document):
        document, index = match[1], int(match[2]) - 1
    if is_non_word_line(f"{document} {index}"):  # it would read as a comment or a range
        document = BLANK + document
    columns = {
        "document": (document,) * len(sentence),
        "sentence_index": (str(index),) * len(sentence),
    }
    kept_names = filter(sentence.has_column, (*SOURCE_COLUMNS, FRAME_FILE, PREDICATE_SPANS))
    tag_column = "upos" if sentence.is_blank("xpos") else "xpos"
    tags = zip(sentence.column(SOURCE_TAG_COLUMN), sentence.column(tag_column), strict=True)
    columns["xpos"] = tuple([tag if source == BLANK else source for source, tag in tags])
    return columns | {name: sentence.column(name) for name in kept_names}


def _guess_frame_file(roleset: str) -> str:
    """`give_up.07` is usually in the file `give`."""
    return _EMPTY if roleset in EMPTY_CELLS else re.split(r"(?<=.)[._]", roleset)[0]


def _check_indices(sentence: Sentence) -> None:
    names = ("document", "sentence_index", "word_index")
    rows = list(zip(*map(sentence.column, names), strict=True))
    if not _INDEX.fullmatch(rows[0][1]):
        raise InputError(
            f"{sentence.format_location()}: the sentence index {rows[0][1][:20]!r} is not a number"
        )
    for index, row in enumerate(rows):
        if row != (expected := (*rows[0][:2], str(index))):
            raise InputError(
                f"{sentence.format_location(index + 1)}: expected {' '.join(expected)[-80:]!r}, "
                f"found {' '.join(row)[-80:]!r}; is a blank line missing or misplaced?"
            )


def _parse_brackets(sentence: Sentence, column: str) -> Iterator[tuple[str, Span]]:
    label, first = "", 0
    for word, cell in enumerate(sentence.column(column), 1):
        if cell == _NO_BRACKET:
            continue
        match = _BRACKETS.fullmatch(cell)
        if not match or bool(match[1]) == bool(label):
            expected = f"* or *) inside ({label[:60]}" if label else "*, (LABEL* or (LABEL*)"
            raise InputError(
                f"{sentence.format_location(word)}: expected {expected}, found {cell[:60]!r}"
            )
        if match[1]:
            label, first = match[1], word
        if match[2]:
            yield label, (first, word)
            label = ""
    if label:
        raise InputError(f"{sentence.format_location(first)}: ({label[:60]}* is never closed")


def _format_brackets(sentence: Sentence, frame: Frame) -> list[str]:
    cells = [_NO_BRACKET] * len(sentence)
    for role in frame.roles:
        assert role.span is not None
        if not _LABEL.fullmatch(role.label):
            raise InputError(
                f"{sentence.format_location(role.argument)}: {PropBank.title} cannot represent "
                f"the label {role.label[:60]!r}, which contains a bracket or an asterisk"
            )
        first, last = role.span
        cells[first - 1] = f"({role.label}{_NO_BRACKET}"
        cells[last - 1] += ")"
    return cells
