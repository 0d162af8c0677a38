"""Diagrams as one SVG image, stacked vertically and wrapped to a width."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from tempfile import SpooledTemporaryFile
from typing import NamedTuple

from transparse.display.diagram import Diagram
from transparse.display.frame_text import format_bracketed_text, mark_frame
from transparse.display.svg_layout import FONT_SIZES, Block, Figure, layout_figures
from transparse.display.template_rendering import render_template
from transparse.display.text_metrics import estimate_pixel_width
from transparse.display.text_wrapping import Segment, split_words, wrap_segments

_DEFAULT_WIDTH = 1200
_MARGIN = 18
_LINE_SPACING = 1.5
_BUFFER_CHARACTERS = 2**18


class _TextLine(NamedTuple):
    segments: list[Segment]
    font_size: float
    direction: str
    y: float


def render_sheet(diagrams: Iterable[Diagram], max_width: int | None) -> Iterator[str]:
    """The file starts with its size, so the diagrams are first written to a temporary file."""
    content_width = (max_width or _DEFAULT_WIDTH) - 2 * _MARGIN
    width, bottom, has_errors = 0.0, _MARGIN / 2, False
    diagrams = iter(diagrams)
    first_diagrams = list(islice(diagrams, 2))
    with SpooledTemporaryFile(_BUFFER_CHARACTERS, "w+", encoding="utf-8", newline="") as body:
        for diagram in chain(first_diagrams, diagrams):
            layout = _DiagramLayout(diagram, content_width, bottom, len(first_diagrams) > 1)
            body.write("".join(render_template("sheet_diagram.svg", layout=layout, left=_MARGIN)))
            width, bottom = max(width, layout.width), layout.bottom + _MARGIN / 2
            has_errors |= diagram.has_arc_errors
        body.seek(0)
        yield from render_template(
            "sheet.svg",
            body=iter(partial(body.read, _BUFFER_CHARACTERS), ""),
            content_width=width,
            bottom=bottom,
            margin=_MARGIN,
            has_errors=has_errors,
        )


class _DiagramLayout:
    """The rows of one diagram from `top` down. x is measured from where its text starts."""

    def __init__(self, diagram: Diagram, max_width: float, top: float, has_caption: bool) -> None:
        self.diagram, self._max_width = diagram, max_width
        self.width, self.bottom = 0.0, top
        self.lines: list[_TextLine] = []
        self.blocks: list[tuple[Block, float, float]] = []  # with x and y
        if has_caption:
            caption = " · ".join(filter(None, [diagram.title, diagram.error_summary]))
            self._add_text(split_words(caption, "dim"), FONT_SIZES["label"], "ltr")
        if diagram.has_text_comment:
            self._add_text(split_words(diagram.text, ""), FONT_SIZES["text"], diagram.direction)
        for figure in layout_figures(diagram):
            for row in _wrap_blocks(figure, max_width):
                self._add_row(row)
        for frame in diagram.group_frames():
            if spans := mark_frame(diagram, frame):
                segments = format_bracketed_text(spans)
                self._add_text(segments, FONT_SIZES["token"], diagram.direction)

    def _add_text(self, segments: Iterable[Segment], font_size: float, direction: str) -> None:
        measure = partial(estimate_pixel_width, font_size=font_size * 1.05)  # some text is bold
        for line in wrap_segments(segments, self._max_width, measure):
            self.bottom += _LINE_SPACING * font_size
            self.lines.append(_TextLine(line, font_size, direction, self.bottom - font_size / 3))
            self.width = max(self.width, sum(measure(text) for text, _ in line))

    def _add_row(self, row: list[Block]) -> None:
        word_y, x = self.bottom + max(block.top for block in row), 0
        for block in row:
            self.blocks.append((block, x, word_y - block.top))
            self.bottom = max(self.bottom, word_y - block.top + block.height)
            x += block.width
        self.width = max(self.width, x)


def _wrap_blocks(figure: Figure, max_width: float) -> list[list[Block]]:
    rows: list[list[Block]] = []
    row_width = 0
    for block in figure:
        if not rows or row_width + block.width > max_width:
            rows.append([])
            row_width = 0
        rows[-1].append(block)
        row_width += block.width
    return rows
