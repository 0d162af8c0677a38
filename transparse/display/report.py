"""The error analysis as an HTML page."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import attrs

from transparse.core.errors import OptionError
from transparse.core.file_io import PathLike
from transparse.core.sentence import Sentence, validate_sentences
from transparse.display.diagram import Diagram
from transparse.display.diagram_creation import (
    create_comparison_diagram,
    create_merged_word_diagram,
)
from transparse.display.template_rendering import render_template
from transparse.evaluation.error_analysis import ErrorAnalysis
from transparse.evaluation.error_counts import Example
from transparse.evaluation.score_table import SEGMENTATION_TITLES, TAG_TITLES
from transparse.evaluation.structures import GROUP_HEADINGS
from transparse.evaluation.word_errors import CONFUSION_TITLES, SEGMENTATION_ERROR_TITLES
from transparse.formats.content_type import ContentType
from transparse.formats.output_guard import OutputGuard

_DEFAULT_WORST_COUNT = 10
_MAX_DRAWN_EXAMPLE_WORDS = 100  # a longer example of an arc is an excerpt around its dependent
_CONTEXT_WORDS = 8  # on each side of an example


def report(
    gold: Iterable[Sentence],
    predicted: Iterable[Sentence],
    path: PathLike,
    *,
    only: str | None = None,
    punctuation: bool = True,
    worst: int = _DEFAULT_WORST_COUNT,
    overwrite: bool = False,
) -> None:
    """Write the scores and the errors in segmentation, tags and arcs as a self-contained HTML page.

    Args:
        gold: The annotated sentences.
        predicted: The parser's output for the same text.
        path: The output file, or `-` for standard output.
        only: A structure, as in `evaluate`, to report only that one.
        punctuation: Whether punctuation counts in trees.
        worst: How many of the sentences with the most errors to draw.
        overwrite: Replace `path` even if it is a corpus, a model or an input.

    Raises:
        InputError: The corpora can't be scored, as in `evaluate`.
        OptionError: `only` or `worst` is invalid.
        OutputError: `path` is not writable, or is protected and `overwrite` is false.
    """
    write_report(
        gold, predicted, path, only=only, punctuation=punctuation, worst=worst, overwrite=overwrite
    )


def write_report(
    gold: Iterable[Sentence],
    predicted: Iterable[Sentence],
    path: PathLike,
    *,
    only: str | None,
    punctuation: bool,
    worst: int = _DEFAULT_WORST_COUNT,
    overwrite: bool,
) -> ErrorAnalysis:
    """As `report`, and return the analysis, since a stream can be read only once."""
    if not isinstance(worst, int) or worst < 0:
        raise OptionError(f"worst must be a number of sentences, not {worst!r}")
    guard = OutputGuard(path, ContentType.VISUALIZATION, overwrite=overwrite)
    gold_files: list[str] = []
    predicted_files: list[str] = []
    analysis = ErrorAnalysis(
        _track_files(gold, gold_files, guard),
        _track_files(predicted, predicted_files, guard),
        only=only,
        punctuation=punctuation,
        worst_count=worst,
    )
    page = render_template(
        "report.html",
        analysis=analysis,
        scores=analysis.scores,
        arc_errors=[
            errors
            for errors in analysis.arc_errors.values()
            if errors.structure.is_reported(analysis.scores)
        ],
        files=predicted_files[:1] + gold_files[:1],
        punctuation=punctuation,
        create_diagram=partial(_create_example_diagram, punctuation=punctuation),
        create_excerpt=_create_excerpt,
        max_example_words=_MAX_DRAWN_EXAMPLE_WORDS,
        group_headings=GROUP_HEADINGS,
        segmentation_titles=SEGMENTATION_TITLES,
        segmentation_error_titles=SEGMENTATION_ERROR_TITLES,
        tag_titles=TAG_TITLES,
        confusion_titles=CONFUSION_TITLES,
    )
    with guard.open() as stream:
        stream.writelines(text.encode() for text in page)
    return analysis


def _track_files(
    sentences: Iterable[Sentence], files: list[str], guard: OutputGuard
) -> Iterator[Sentence]:
    """Pass `sentences` through, and add their files to `files` and to the inputs of `guard`."""
    for sentence in validate_sentences(sentences):
        if sentence.origin and [sentence.origin.file] != files[-1:]:
            files.append(sentence.origin.file)
            guard.add_input(sentence.origin.file)
        yield sentence


def _create_example_diagram(example: Example, only: str, punctuation: bool) -> Diagram:
    words, number, word_ids = example
    diagram = create_comparison_diagram(words, number, only=only, punctuation=punctuation)
    return attrs.evolve(diagram, marked_words=word_ids)


class _Excerpt(NamedTuple):
    diagram: Diagram
    word_ids: list[int]  # the example's words, and the predicted words around them


def _create_excerpt(example: Example) -> _Excerpt:
    diagram, marked_words = create_merged_word_diagram(*example[:2]), example.word_ids
    first = max(1, marked_words[0] - _CONTEXT_WORDS)
    last = min(len(diagram.forms), marked_words[-1] + _CONTEXT_WORDS)
    word_ids = [
        word
        for word in range(first, last + 1)
        if word in marked_words or diagram.word_errors.get(word) != "missed"
    ]
    return _Excerpt(attrs.evolve(diagram, marked_words=marked_words), word_ids)
