"""A treebank as running text, with the gold move at each boundary."""

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from transparse.core.sentence import Sentence
from transparse.systems.tokenization.candidates import PADDING, IndexedText
from transparse.systems.tokenization.characters import CharacterEncoder
from transparse.systems.tokenization.segments import Segment, split_into_segments
from transparse.systems.tokenization.token_spans import BoundaryActions

_PARAGRAPH_BREAK = "\n\n"
_FOLD_COUNT = 10


class LabeledText(NamedTuple):
    text: IndexedText
    gold: BoundaryActions  # padded as the text is


def format_running_text(sentences: Sequence[Sentence]) -> str:
    """Return the sentences' text, with a blank line at each `# newpar` and `# newdoc`."""
    segments = chain.from_iterable(split_corpus(sentences, joins_paragraphs=False))
    return "".join(segment.text + segment.spacing for segment in segments)


def split_corpus(sentences: Sequence[Sentence], *, joins_paragraphs: bool) -> list[list[Segment]]:
    """Return each sentence's segments.

    With `joins_paragraphs`, a paragraph that ends in punctuation runs on into the next. That gives
    more examples of sentence boundaries, and some treebanks have no others.
    """
    corpus: list[list[Segment]] = []
    for sentence in sentences:
        if corpus and _starts_paragraph(sentence):
            last = corpus[-1][-1]
            if not joins_paragraphs or last.text[-1].isalnum():
                corpus[-1][-1] = last._replace(spacing=_PARAGRAPH_BREAK)
        corpus.append(split_into_segments(sentence))
    return corpus


def _starts_paragraph(sentence: Sentence) -> bool:
    return any(line.startswith(("# newpar", "# newdoc")) for _, line in sentence.non_word_lines)


def split_into_folds(sentence_count: int) -> list[slice]:
    """Return contiguous folds, so that a document's own words are as new as they are in parsing."""
    bounds = sorted({sentence_count * fold // _FOLD_COUNT for fold in range(_FOLD_COUNT + 1)})
    return [slice(start, end) for start, end in pairwise(bounds)]


def label_text(segments: Sequence[Segment], encoder: CharacterEncoder) -> LabeledText:
    texts, moves, spacings, words = zip(*segments, strict=True)
    text = "".join(chain.from_iterable(zip(texts, spacings, strict=True)))
    characters = encoder.encode(text, _PARAGRAPH_BREAK.__eq__)
    spacing_lengths = np.array(list(map(len, spacings)))
    end_offsets = np.cumsum(spacing_lengths + list(map(len, texts))) - spacing_lengths
    ends = PADDING + characters.offsets.searchsorted(end_offsets)
    size = len(characters.offsets) + 2 * PADDING
    gold = BoundaryActions(np.zeros(size, np.int32), np.zeros(size, np.bool_))
    gold.moves[ends], gold.is_rewritten[ends] = moves, list(map(bool, words))
    return LabeledText(IndexedText.from_characters(characters), gold)
