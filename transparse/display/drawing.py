"""The public drawing API: sentences as terminal text, SVG or HTML."""

# Importing jinja2 takes longer than drawing text.
__lazy_modules__ = [
    "rich.console",
    "transparse.display.svg_sheet",
    "transparse.display.template_rendering",
]

import shutil
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import attrs
from rich.console import Console

from transparse.core.errors import InputError, OptionError, get_by_name
from transparse.core.file_io import STANDARD_STREAM, PathLike
from transparse.core.sentence import Sentence, validate_sentences
from transparse.display import terminal
from transparse.display.diagram import Diagram
from transparse.display.diagram_creation import create_comparison_diagram, create_diagram
from transparse.display.sentence_filter import SentenceNumbers, select_sentences
from transparse.display.svg_sheet import render_sheet
from transparse.display.template_rendering import render_template
from transparse.evaluation.sentence_alignment import align_sentences
from transparse.evaluation.structures import ARC_STRUCTURES
from transparse.evaluation.word_merging import merge_words
from transparse.formats.content_type import ContentType
from transparse.formats.output_guard import OutputGuard
from transparse.formats.sentence_conversion import with_selected_tree

_MIN_COLUMNS, _MIN_PIXELS = 20, 400
_MIN_WIDTH_BY_FORMAT = {"text": _MIN_COLUMNS, "svg": _MIN_PIXELS, "html": None}
_FORMAT_BY_SUFFIX = {".txt": "text", ".svg": "svg", ".html": "html", ".htm": "html"}


@attrs.frozen(repr=False)
class Drawing:
    """The result of `draw`. `print` shows it as text, and a notebook as HTML."""

    _diagrams: list[Diagram]

    def __len__(self) -> int:
        return len(self._diagrams)

    def __repr__(self) -> str:
        return self.text(width=_get_terminal_width()).removesuffix("\n")

    def _repr_html_(self) -> str:
        return "".join(render_template("notebook.html", diagrams=self._diagrams))

    def text(self, *, color: bool = False, width: int | None = None) -> str:
        """Return the drawing as terminal text.

        Args:
            color: Add ANSI color codes.
            width: The number of columns to wrap lines to. By default, they are not wrapped.
        """
        return "".join(_render_diagrams(self._diagrams, "text", width, color))

    def svg(self, *, width: int | None = None) -> str:
        """Return the drawing as one SVG image.

        Args:
            width: The number of pixels to wrap sentences to. Defaults to 1,200.
        """
        return "".join(_render_diagrams(self._diagrams, "svg", width))

    def html(self) -> str:
        """Return the drawing as a self-contained HTML page, which wraps to its window."""
        return "".join(_render_diagrams(self._diagrams, "html"))

    def save(
        self,
        path: PathLike,
        *,
        to: str | None = None,
        width: int | None = None,
        overwrite: bool = False,
    ) -> None:
        """Write the drawing to a file.

        Args:
            path: The output file, or `-` for standard output.
            to: `text`, `svg` or `html`. By default, the suffix of `path` selects the format.
            width: As in `text` and `svg`. Text on a terminal defaults to the terminal's width.
            overwrite: Replace `path` even if it is a corpus, a model or an input.

        Raises:
            OptionError: The format is unknown or cannot be derived from `path`, or `width` is
                invalid.
            OutputError: `path` is not writable, or is protected and `overwrite` is false.
        """
        inputs = {diagram.input_file for diagram in self._diagrams}
        guard = OutputGuard(path, ContentType.VISUALIZATION, inputs=inputs, overwrite=overwrite)
        _write_diagrams(self._diagrams, guard, to, width)


def draw(
    sentences: Sentence | Iterable[Sentence],
    *,
    gold: Sentence | Iterable[Sentence] | None = None,
    numbers: SentenceNumbers | None = None,
    ids: str | Iterable[str] = (),
    only: str | None = None,
    errors_only: bool = False,
) -> Drawing:
    """Draw the trees, graphs and roles of sentences.

    Args:
        sentences: One sentence or several.
        gold: Annotated sentences of the same text. Words and arcs that differ are marked.
        numbers: Sentence numbers to select, from 1: `3`, `[1, 2]` or `"1,5-8,20-"`.
        ids: `sent_id` values to select, in addition to `numbers`.
        only: `trees`, `graphs` or `roles`, to draw only that structure.
        errors_only: Omit the sentences without errors. Requires `gold`.

    Returns:
        A `Drawing`, which renders as text, SVG or HTML.

    Raises:
        InputError: A selected sentence does not exist, or `gold` has another text or no annotation.
        OptionError: `numbers`, `only` or `errors_only` is invalid.
    """
    return Drawing(list(_create_diagrams(sentences, gold, numbers, ids, only, errors_only)))


def write_drawing(
    sentences: Iterable[Sentence],
    path: PathLike,
    *,
    to: str | None = None,
    width: int | None = None,
    inputs: Iterable[PathLike | None] = (),
    overwrite: bool = False,
    **draw_options: Any,
) -> bool:
    """A streaming `draw(sentences, **draw_options).save(path)`. Return whether anything was drawn.

    `inputs` are the files that the sentences are read from, which the output must not replace.
    """
    guard = OutputGuard(path, ContentType.VISUALIZATION, inputs=inputs, overwrite=overwrite)
    diagrams = _create_diagrams(sentences, **draw_options)
    # Most errors are raised here, before the head of a page is written.
    first_diagrams = list(islice(diagrams, 1))
    _write_diagrams(chain(first_diagrams, diagrams), guard, to, width)
    return bool(first_diagrams)


def _create_diagrams(
    sentences: Sentence | Iterable[Sentence],
    gold: Sentence | Iterable[Sentence] | None = None,
    numbers: SentenceNumbers | None = None,
    ids: str | Iterable[str] = (),
    only: str | None = None,
    errors_only: bool = False,
) -> Iterator[Diagram]:
    if only is not None:
        get_by_name("structure", only, ARC_STRUCTURES)
    if errors_only and gold is None:
        raise OptionError("errors_only requires a gold corpus (--gold)")
    is_numbered = not isinstance(sentences, Sentence)
    predicted = _prepare_sentences(sentences)
    if gold is None:
        for number, sentence in select_sentences(predicted, numbers, ids):
            yield create_diagram(sentence, number if is_numbered else None, only=only)
        return
    merged = map(merge_words, align_sentences(_prepare_sentences(gold), predicted))
    # Buffer the diagrams until one has been compared, so that gold sentences without annotation
    # raise an error before any output.
    pending: list[Diagram] = []
    is_gold_usable = False
    for number, words in select_sentences(merged, numbers, ids):
        pending.append(create_comparison_diagram(words, number if is_numbered else None, only=only))
        if is_gold_usable := is_gold_usable or pending[-1].is_compared:
            yield from (diagram for diagram in pending if not errors_only or diagram.has_errors)
            pending.clear()
    if pending:
        raise InputError(
            f"the gold sentences have no {only or 'trees, graphs or roles'} to compare with"
        )


def _prepare_sentences(sentences: Sentence | Iterable[Sentence]) -> Iterator[Sentence]:
    corpus = [sentences] if isinstance(sentences, Sentence) else sentences
    return map(with_selected_tree, filter(len, validate_sentences(corpus)))


def _write_diagrams(
    diagrams: Iterable[Diagram], guard: OutputGuard, to: str | None, width: int | None
) -> None:
    path = guard.path
    is_stdout = path == STANDARD_STREAM
    to = to or ("text" if is_stdout else _FORMAT_BY_SUFFIX.get(Path(path).suffix.lower()))
    if to is None:
        raise OptionError(f"{path}: the file name must end in .svg, .html or .txt; or use --to")
    if width is None and is_stdout and to == "text":
        width = _get_terminal_width()
    fragments = _render_diagrams(diagrams, to, width, color=is_stdout and _supports_color())
    with guard.open() as stream:
        stream.writelines(fragment.encode() for fragment in fragments)


def _get_terminal_width() -> int | None:
    """Return COLUMNS, or else the width of standard output if it is a terminal."""
    columns = shutil.get_terminal_size((0, 0)).columns
    return max(columns, _MIN_COLUMNS) if columns else None


def _supports_color() -> bool:
    console = Console()
    return console.color_system is not None and not console.no_color


def _render_diagrams(
    diagrams: Iterable[Diagram], to: str, width: int | None = None, color: bool = False
) -> Iterator[str]:
    min_width = get_by_name("drawing format", to, _MIN_WIDTH_BY_FORMAT)
    if width is not None:
        if min_width is None:
            raise OptionError("width applies to text and svg; html wraps to the browser's window")
        if not isinstance(width, int) or width < min_width:
            raise OptionError(f"width must be at least {min_width} for {to}, not {width!r}")
    if to == "html":
        return render_template("show.html", diagrams=diagrams)
    if to == "svg":
        return render_sheet(diagrams, width)
    return (
        "\n" * bool(index) + "".join(terminal.render_terminal_lines(diagram, color, width))
        for index, diagram in enumerate(diagrams)
    )
