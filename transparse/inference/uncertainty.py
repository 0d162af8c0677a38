"""Ranking sentences by a parser's uncertainty."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import attrs
import numpy as np

from transparse.core.sentence import Sentence
from transparse.decoding.batch_decoder import BatchDecoder
from transparse.decoding.confidence import DoubleMatrix
from transparse.decoding.margin_search import FIRST_FOCUS_WORD
from transparse.formats.losses import rename_boundary_comment
from transparse.formats.sentence_conversion import FORMATS_WITH_COMMENTS
from transparse.inference.batch_scheduler import create_thread_pool
from transparse.inference.parser import Parser

_LOG_ODDS_MEDIAN_MARGIN = 8  # typical of a parser whose scores are log-odds
_COMMENT_PREFIX = "# doubt = "


class Ranked(NamedTuple):
    """One result of `rank`.

    Attributes:
        place: The sentence's index in the input, from 0.
        sentence: The parsed sentence.
        doubt: The uncertainty, as the expected number of incorrect decisions per word.
    """

    place: int
    sentence: Sentence
    doubt: float

    def get_commented_sentence(self) -> Sentence:
        """Return the sentence with a `# doubt` comment, if its format has comments.

        `# newdoc` and `# newpar` describe the input's order, so they become `# original newdoc`
        and `# original newpar`.
        """
        sentence = self.sentence
        if sentence.format not in FORMATS_WITH_COMMENTS:
            return sentence
        lines = [
            (position, rename_boundary_comment(text))
            for position, text in sentence.non_word_lines
            if not text.startswith(_COMMENT_PREFIX)
        ]
        leading_comment_count = sum(not position and text[0] == "#" for position, text in lines)
        lines.insert(leading_comment_count, (0, f"{_COMMENT_PREFIX}{self.doubt:.4f}"))
        return attrs.evolve(sentence, non_word_lines=tuple(lines))


def rank(
    parser: Parser, sentences: Iterable[Sentence], *, threads: int | None = None
) -> list[Ranked]:
    """Parse sentences, and sort them by descending uncertainty.

    Args:
        parser: Any parser. It need not be calibrated.
        sentences: The input. Empty sentences are omitted from the result.
        threads: The thread count; by default, one per core.
    """
    return rank_with_filled_columns(parser, sentences, threads, frozenset())


def rank_with_filled_columns(
    parser: Parser,
    sentences: Iterable[Sentence],
    threads: int | None,
    filled_columns: frozenset[str],
) -> list[Ranked]:
    """As `rank`, for input in which another model has predicted `filled_columns`."""
    results = parser.map_batches(
        _decode_with_margins, sentences, create_thread_pool(threads), filled_columns=filled_columns
    )
    parses = [
        (index, *result) for index, result in enumerate(results) if not isinstance(result, Sentence)
    ]
    scale = 1.0
    if not parser.scorer.is_local:  # global scores have an arbitrary scale
        all_margins = np.concatenate([[1e-9], *(margins for _, _, margins in parses)])
        scale = max(1e-9, float(np.median(abs(all_margins))) / _LOG_ODDS_MEDIAN_MARGIN)
    ranking = (
        Ranked(index, sentence, _estimate_error_count(margins / scale) / len(sentence))
        for index, sentence, margins in parses
    )
    return sorted(ranking, key=lambda ranked: -ranked.doubt)


def _decode_with_margins(
    decoder: BatchDecoder, batch: Sequence[Sentence]
) -> list[tuple[Sentence, DoubleMatrix]]:
    """Return each parsed sentence with the finite margins of its decisions."""
    search_result, step_margins = decoder.decode_with_margins(batch, decoder.beam)
    derivations = search_result.derivations
    offsets = derivations.sentence.searchsorted(range(1, len(batch)))
    finite_margins = [
        margins[np.isfinite(margins)]
        for margins in np.split(step_margins[:FIRST_FOCUS_WORD].T, offsets)
    ]
    return list(zip(decoder.system.annotate(batch, derivations), finite_margins, strict=True))


def _estimate_error_count(margins: DoubleMatrix) -> float:
    """Return the sum of sigmoid(-margin), computed with tanh, which can't overflow."""
    return float((1 - np.tanh(margins / 2)).sum() / 2)
