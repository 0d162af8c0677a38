"""Diagrams as terminal text. Each word has its own row, so long sentences stay narrow."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import groupby
from math import inf
from operator import itemgetter
from typing import NamedTuple

from rich.cells import cached_cell_len as cell_len
from rich.style import Style

from transparse.display.arc_levels import MAX_LEVELS, assign_arc_levels
from transparse.display.diagram import Diagram, DiagramArc
from transparse.display.frame_text import format_bracketed_text, mark_frame
from transparse.display.text_metrics import detect_word_direction
from transparse.display.text_wrapping import Segment, strip_trailing_spaces, wrap_segments

_STYLES = {
    "bold": Style(bold=True),
    "dim": Style(dim=True),
    "tree": Style(color="cyan"),
    "graph": Style(color="blue"),
    "role": Style(color="green"),
    "roleset": Style(color="magenta"),
    "wrong": Style(color="red", bold=True),
    "missed": Style(color="yellow"),
}
_UP, _DOWN = 1, 2
# Junction characters by vertical directions: without and with a line continuing to the left.
_JUNCTIONS = {0: "──", _UP: "╰┴", _DOWN: "╭┬", _UP | _DOWN: "├┼"}
_MAX_PADDED_LEVELS = 12  # with more levels, the padding between them is dropped
# What a line that continues a row has below each character of the arc drawing, other than a space.
_CONTINUATIONS = {"╎": "╎"} | dict.fromkeys("│╭┬├┼", "│")
_CONTINUATION_INDENT = "   "
_LEFT_TO_RIGHT_MARK = "\u200e"
_WORD_PREFIXES = {"": "", "wrong": "✗ ", "missed": "gold: "}


def render_terminal_lines(diagram: Diagram, color: bool, width: int | None) -> Iterator[str]:
    """Yield the lines of a diagram, each of at most `width` columns and ending in a newline."""
    max_width = width or inf
    lines: list[list[Segment]] = []
    if diagram.title or diagram.error_summary:
        title = diagram.title and f"{diagram.title}  "
        heading = [(title, "bold"), (diagram.error_summary, "dim")]
        lines += wrap_segments(heading, max_width, cell_len)
    if diagram.has_text_comment:
        lines += wrap_segments([(diagram.text, "")], max_width, cell_len)
    for is_compact in False, True:
        table = list(_align_columns(_create_word_rows(diagram, max_width, is_compact), max_width))
        if len(table) == len(diagram.forms):  # no row is wrapped
            break
    lines += table
    for frame in diagram.group_frames():
        lines.append([])
        if spans := mark_frame(diagram, frame):
            lines += wrap_segments(format_bracketed_text(spans), max_width, cell_len)
        lines += _align_columns(_create_frame_rows(diagram, frame), max_width)
    for line in map(strip_trailing_spaces, lines):
        yield (_join_colored(line) if color else _join_plain(line)) + "\n"


def _join_plain(segments: Iterable[Segment]) -> str:
    return "".join([text for text, _ in segments])


def _join_colored(segments: Iterable[Segment]) -> str:
    return "".join(
        _get_style(names).render(_join_plain(run))
        for names, run in groupby(segments, itemgetter(1))
    )


@cache
def _get_style(names: str) -> Style:
    return Style.chain(Style(), *map(_STYLES.__getitem__, names.split()))


class _TableRow(NamedTuple):
    drawing: list[Segment]
    cells: list[Segment]  # to its right, aligned in columns
    extra_cells: Sequence[Segment] = ()  # any number, unaligned


def _create_word_rows(diagram: Diagram, max_width: float, is_compact: bool) -> list[_TableRow]:
    """Draw the tree, or else the graph. A word's row ends with its incoming arcs of the graph."""
    predicted_arcs = {arc.dependent: arc for arc in diagram.tree if arc.error_type != "missed"}
    missed_arcs = {arc.dependent: arc for arc in diagram.tree if arc.error_type == "missed"}
    graph_cells: defaultdict[int, list[Segment]] = defaultdict(list)
    for graph_arc in diagram.graph:
        graph_cells[graph_arc.dependent].append(_create_arc_cell(diagram, graph_arc))
    # By first word, as in a CoNLL-U range line.
    token_texts = {
        words.start + 1: f"{words.start + 1}-{words.stop} {_isolate_direction(form)}"
        for form, _, words in diagram.multiword_tokens
    }
    drawn_arcs = [arc for arc in diagram.tree or diagram.graph if arc.error_type != "missed"]
    rows = []
    for word, drawing in enumerate(
        _draw_arcs(drawn_arcs, len(diagram.forms), max_width, is_compact), 1
    ):
        arc, gold_arc = predicted_arcs.get(word), missed_arcs.get(word)
        cells = [
            (arc.marked_label, arc.style) if arc else ("", ""),
            *_create_word_cells(diagram, word),
            (diagram.tags[word - 1], "dim"),
            (f"← {arc.head}" if arc else "", "dim"),
            (arc.confidence if arc else "", "dim"),
            (token_texts.get(word, ""), "dim"),
            _create_arc_cell(diagram, gold_arc) if gold_arc else ("", ""),
        ]
        rows.append(_TableRow(drawing, cells, graph_cells.get(word, ())))
    return rows


def _create_arc_cell(diagram: Diagram, arc: DiagramArc) -> Segment:
    head = f"{arc.head} {_isolate_direction(diagram.forms[arc.head - 1])}" if arc.head else "0"
    return f"{arc.standalone_label} ← {head} {arc.confidence}".rstrip(" "), arc.style


def _create_frame_rows(diagram: Diagram, frame: list[DiagramArc]) -> list[_TableRow]:
    """Return the rows of a frame, in which one vertical line joins predicate and arguments."""
    rows: list[_TableRow] = []
    for index, arc in enumerate(frame):
        junction = _JUNCTIONS[_UP * (index > 0) | _DOWN * (index < len(frame) - 1)][0]
        line = ("╌" if arc.error_type else "─") + ("●" if arc.is_roleset else "▸")
        # The marked text above has the phrases of the other arcs.
        has_phrase = arc.error_type == "missed" and arc.phrase != diagram.forms[arc.dependent - 1]
        cells = [
            (arc.standalone_label, arc.error_type or ("bold" if arc.is_roleset else "role")),
            *_create_word_cells(diagram, arc.dependent),
            (arc.confidence, "dim"),
            (arc.phrase if has_phrase else "", "dim"),
            (arc.gold_phrase and f"gold span: {arc.gold_phrase}", "missed"),
        ]
        rows.append(_TableRow([(junction, "dim"), (line, arc.error_type or "dim")], cells))
    return rows


def _create_word_cells(diagram: Diagram, word: int) -> list[Segment]:
    error_type = diagram.word_errors.get(word, "")
    form = _WORD_PREFIXES[error_type] + _isolate_direction(diagram.forms[word - 1])
    return [(f"{word:{len(str(len(diagram.forms)))}}", "dim"), (form, error_type)]


def _isolate_direction(form: str) -> str:
    """Without the mark, a terminal that reorders text would move the next cell's number."""
    return form + _LEFT_TO_RIGHT_MARK if detect_word_direction(form) == "rtl" else form


def _draw_arcs(
    arcs: Sequence[DiagramArc], word_count: int, max_width: float, is_compact: bool
) -> Iterator[list[Segment]]:
    """Yield the arc drawing of each word's row. At a crossing, the vertical line is unbroken."""
    arcs = [arc for arc in arcs if not arc.is_badge]
    max_levels = int(min(MAX_LEVELS, max_width / 2))
    # In a single level, a chain would look like siblings.
    levels = assign_arc_levels(arcs, word_count, allow_chains=False, max_levels=max_levels)
    level_count = max(levels, default=0)
    is_padded = level_count <= _MAX_PADDED_LEVELS and not is_compact
    passing_arcs: list[list[DiagramArc | None]] = [
        [None] * (word_count + 1) for _ in range(level_count + 1)
    ]
    # directions by word and level
    junctions: list[dict[int, int]] = [{} for _ in range(word_count + 1)]
    for arc, level in zip(arcs, levels, strict=True):
        junctions[arc.dependent].setdefault(level, 0)
        if arc.head:
            first, last = sorted((arc.head, arc.dependent))
            passing_arcs[level][first + 1 : last] = [arc] * (last - first - 1)
            junctions[first][level] = junctions[first].get(level, 0) | _DOWN
            junctions[last][level] = junctions[last].get(level, 0) | _UP
    incoming_arcs = {
        arc.dependent: (arc.error_type, level)
        for arc, level in sorted(
            zip(arcs, levels, strict=True), key=lambda pair: pair[0].error_type
        )
    }
    for word in range(1, word_count + 1):
        row: list[Segment] = []
        outermost, (error_type, incoming_level) = (
            max(junctions[word], default=0),
            incoming_arcs.get(word, ("", 0)),
        )
        for level in range(level_count, 0, -1):
            style = error_type if error_type and level <= incoming_level else "dim"
            line = (" " if level > outermost else "╌" if style == "wrong" else "─"), style
            passing_arc = passing_arcs[level][word]
            if level in junctions[word]:
                directions = _UP | _DOWN if passing_arc else junctions[word][level]
                row.append((_JUNCTIONS[directions][level < outermost], style))
            elif passing_arc:
                row.append(("╎", "wrong") if passing_arc.error_type else ("│", "dim"))
            else:
                row.append(line)
            row += [line] * is_padded
        end = "▸" if incoming_level else "─" if outermost else " "
        yield [*row, (end, error_type or "dim")] if level_count else []


def _align_columns(rows: list[_TableRow], max_width: float) -> Iterator[list[Segment]]:
    """Align the cells in columns, and omit empty columns. A wide row continues on further lines."""
    widths_by_row = [[cell_len(text) for text, _ in row.cells] for row in rows]
    column_widths = list(map(max, zip(*widths_by_row, strict=True)))
    for (drawing, cells, extra_cells), cell_widths in zip(rows, widths_by_row, strict=True):
        prefix = [*drawing, (" ", "")] if drawing else []
        free_width = max_width - len(_join_plain(prefix))
        # One long cell must not push the next column of every row onto another line.
        padded_cells = [
            (text + " " * (max(0, int(min(column_width, free_width / 2)) - cell_width) + 2), style)
            for (text, style), cell_width, column_width in zip(
                cells, cell_widths, column_widths, strict=True
            )
            if column_width
        ]
        padded_cells += [(f"{text}  ", style) for text, style in extra_cells]
        if free_width == inf or cell_len(_join_plain(padded_cells).rstrip()) <= free_width:
            yield prefix + padded_cells
            continue
        continuation = [
            (_CONTINUATIONS.get(character, " "), style)
            for text, style in prefix
            for character in text
        ]
        for line in wrap_segments(padded_cells, free_width - len(_CONTINUATION_INDENT), cell_len):
            yield prefix + line
            prefix = [*continuation, (_CONTINUATION_INDENT, "")]
