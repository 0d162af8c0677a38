"""The formats of SemEval's Semantic Dependency Parsing tasks. SDP 2014 has no header or FRAME."""

import re
from collections.abc import Sequence

import attrs

from transparse.core.column_titles import get_column_title
from transparse.core.errors import InputError
from transparse.core.graph_columns import (
    SDP,
    SDP_FLAG_COLUMNS,
    get_argument_columns,
    is_sdp_graph_column,
)
from transparse.core.misc_attributes import get_misc_attribute, set_misc_attribute
from transparse.core.sentence import BLANK, Sentence
from transparse.formats.base import Rows, TabularFormat

_INPUT_COLUMNS = ("id", "form", "lemma", "upos")  # all that a file for parsing has
_COLUMNS_2014 = _INPUT_COLUMNS + SDP_FLAG_COLUMNS
_FLAGS = frozenset("+-")
_FRAME_ATTRIBUTE = "Frame"  # in MISC, it has the FRAME of a converted sentence

is_sdp_header = re.compile(r"#\s*SDP\s+2015\s*").fullmatch
_is_official_id = re.compile(r"#[0-9]{8}\s*").fullmatch


class Sdp(TabularFormat):
    """Both versions have one name. A sentence of SDP 2015 has the column `frame`."""

    name, title = SDP, "SDP"

    def __init__(self, has_frames: bool) -> None:
        self.has_frames = has_frames
        self.leading_columns = _COLUMNS_2014 + ("frame",) * has_frames
        self.expected_widths = f"4, or {len(self.leading_columns)} or more"

    def matches_rows(self, rows: Rows, non_word_lines: Sequence[str]) -> bool:
        could_be_2014 = not self.has_frames and any(map(_is_official_id, non_word_lines))
        if len(rows[0]) < len(_COLUMNS_2014):
            return could_be_2014 and len(rows[0]) == len(_INPUT_COLUMNS) and rows[0][0] == "1"
        width = len(self.leading_columns) + sum(row[5] == "+" for row in rows)
        has_flags = all(_FLAGS.issuperset(row[4:6]) for row in rows)
        return has_flags and (len(rows[0]) == width or could_be_2014)

    def get_column_names(self, width: int) -> tuple[str, ...] | None:
        if width < len(self.leading_columns):
            return _INPUT_COLUMNS if width == len(_INPUT_COLUMNS) else None
        return self.leading_columns + get_argument_columns(width - len(self.leading_columns))

    def complete_sentence(self, sentence: Sentence) -> Sentence:
        """Validate the graph, and remove the header, which belongs to the file."""
        if "top" in sentence.columns:
            self._validate_graph(sentence)
        elif self.has_frames:
            columns = {**sentence.columns, "frame": sentence.column("frame")}
            sentence = attrs.evolve(sentence, columns=columns)
        lines, origin = sentence.non_word_lines, sentence.origin
        if origin and lines and is_sdp_header(lines[0][1]):
            origin = origin._replace(line=origin.line + 1)
            return attrs.evolve(sentence, non_word_lines=lines[1:], origin=origin)
        return sentence

    def _validate_graph(self, sentence: Sentence) -> None:
        for name in SDP_FLAG_COLUMNS:
            for word, cell in enumerate(sentence.column(name), 1):
                if cell not in _FLAGS:
                    raise InputError(
                        f"{sentence.format_location(word)}: "
                        f"{get_column_title(name, SDP)} is {cell[:20]!r}; expected + or -"
                    )
        predicate_count = sentence.column("is_predicate").count("+")
        column_count = len(sentence.columns) - len(self.leading_columns)
        if column_count != predicate_count:
            raise InputError(
                f"{sentence.format_location()}: PRED has + in {predicate_count} rows, but the "
                f"number of columns after {'FRAME' if self.has_frames else 'PRED'} is "
                f"{column_count} (SDP {2015 if self.has_frames else 2014})"
            )

    def get_layout(self, sentence: Sentence) -> tuple[str, ...]:
        if not sentence.has_graph:
            return _INPUT_COLUMNS
        arguments = get_argument_columns(sentence.column("is_predicate").count("+"))
        return _COLUMNS_2014 + ("frame",) * ("frame" in sentence.columns) + arguments

    def format_header(self, sentence: Sentence) -> str:
        return "" if is_sdp_2014(sentence) else "#SDP 2015\n"

    def check_same_version(self, sentence: Sentence, first_sentence: Sentence) -> None:
        """Raise InputError unless both sentences can be in one file."""
        if self.format_header(sentence) != self.format_header(first_sentence):
            raise InputError(
                f"{sentence.format_location()}: a file can't mix SDP 2014 and SDP 2015; "
                "converting a sentence to conllu and back gives SDP 2015"
            )


def is_sdp_2014(sentence: Sentence) -> bool:
    return sentence.format == SDP and "frame" not in sentence.columns


def convert_from_sdp(sentence: Sentence) -> Sentence:
    """Return an SDP sentence as CoNLL-U: its graph in DEPS, FRAME in MISC, and a `sent_id`."""
    columns = {
        name: cells
        for name, cells in sentence.columns.items()
        if not (is_sdp_graph_column(name) or name == "frame")
    }
    sent_id = sentence.metadata.get("sent_id")
    lines = tuple(
        (index, f"# sent_id = {sent_id}" if line[1:].strip() == sent_id else line)
        for index, line in sentence.non_word_lines
    )
    converted = Sentence(columns, "conllu", lines, sentence.origin).with_graph(sentence.graph)
    misc = tuple(
        set_misc_attribute(cell, _FRAME_ATTRIBUTE, None if frame == BLANK else frame)
        for cell, frame in zip(sentence.column("misc"), sentence.column("frame"), strict=True)
    )
    return attrs.evolve(converted, columns={**converted.columns, "misc": misc})


def convert_to_sdp(source: Sentence, converted: Sentence, has_frames: bool) -> Sentence:
    """Add the graph, frames and ID of `source` to `converted`, which has SDP's input columns."""
    frames = (get_misc_attribute(cell, _FRAME_ATTRIBUTE) or BLANK for cell in source.column("misc"))
    # The official reader requires an ID.
    sent_id = source.metadata.get("sent_id") or (source.origin.line if source.origin else 0)
    columns = {**converted.columns, "frame": tuple(frames)} if has_frames else converted.columns
    converted = Sentence(columns, SDP, ((0, f"#{sent_id}"),) if len(source) else (), source.origin)
    # Unlike a missing DEPS column, a blank one may be a graph without arcs.
    return converted.with_graph(source.graph) if "deps" in source.columns else converted
