"""Aligning two corpora: by sentence where their words are identical, otherwise by character."""

from collections.abc import Iterable, Iterator
from itertools import accumulate, chain, pairwise, takewhile, zip_longest
from operator import eq
from typing import NamedTuple

import attrs

from transparse.core.errors import InputError
from transparse.core.multiword_tokens import get_surface_tokens
from transparse.core.sentence import Sentence, validate_sentences
from transparse.evaluation.word_alignment import WordSpan, align_words

_MAX_SHOWN_CHARACTERS = 20  # of the differing text, in error messages


class AlignedPair(NamedTuple):
    """Two sentences with the same words."""

    gold: Sentence
    predicted: Sentence


@attrs.frozen
class MisalignedSpan:
    """The sentences between two boundaries that both corpora have, where their words differ."""

    gold: list[Sentence]
    predicted: list[Sentence]
    # (gold, predicted) word indices, from 0 across the whole span
    matches: list[tuple[int, int]]
    # The (gold, predicted) character ranges, under the keys `tokens` and `sentences`.
    spans: dict[str, tuple[set[tuple[int, int]], set[tuple[int, int]]]]

    def get_matched_cells(self, name: str) -> tuple[list[str], list[str]]:
        """Return the gold and the predicted cells of column `name` for the matching words."""
        gold_cells, predicted_cells = (
            list(chain.from_iterable(sentence.column(name) for sentence in side))
            for side in (self.gold, self.predicted)
        )
        return (
            [gold_cells[index] for index, _ in self.matches],
            [predicted_cells[index] for _, index in self.matches],
        )

    def create_alignment_error(self, reason: str) -> InputError:
        """Return the error for an operation that needs identical words. `reason` says which."""
        gold, predicted = self.gold[0], self.predicted[0]
        word = _find_first_difference(gold, predicted) or 1
        return InputError(
            f"{predicted.format_location(word)}: the corpora don't align: the tokens or "
            f"sentences differ from those at {gold.format_location(word)}, and {reason}"
        )


def align_sentences(
    gold: Iterable[Sentence], predicted: Iterable[Sentence]
) -> Iterator[AlignedPair | MisalignedSpan]:
    """Yield an `AlignedPair` or a `MisalignedSpan` for each consecutive part of the corpora."""
    gold_iterator, predicted_iterator = (
        filter(len, validate_sentences(side)) for side in (gold, predicted)
    )
    for gold_sentence in gold_iterator:
        if (predicted_sentence := next(predicted_iterator, None)) is None:
            raise _create_length_error("predicted", gold_sentence.format_location())
        if gold_sentence.columns["form"] == predicted_sentence.columns[
            "form"
        ] or not _find_first_difference(gold_sentence, predicted_sentence):
            yield AlignedPair(gold_sentence, predicted_sentence)
        else:
            yield _read_misaligned_span(
                _SpanBuffer("gold", gold_sentence, gold_iterator),
                _SpanBuffer("predicted", predicted_sentence, predicted_iterator),
            )
    if (predicted_sentence := next(predicted_iterator, None)) is not None:
        raise _create_length_error("gold", predicted_sentence.format_location())


def align_identical_words(
    gold: Iterable[Sentence], predicted: Iterable[Sentence], reason: str
) -> Iterator[AlignedPair]:
    """Yield sentence pairs, and raise `InputError` with `reason` where the words differ."""
    for alignment in align_sentences(gold, predicted):
        if isinstance(alignment, MisalignedSpan):
            raise alignment.create_alignment_error(reason)
        yield alignment


def _find_first_difference(gold: Sentence, predicted: Sentence) -> int | None:
    """Return the ID of the first word whose forms differ, or None."""
    forms = zip_longest(gold.columns["form"], predicted.columns["form"], fillvalue="")
    for word, (gold_form, predicted_form) in enumerate(forms, 1):
        # CoNLL-2009 replaces a space in a word by `_`.
        if "_".join(gold_form.split()) != "_".join(predicted_form.split()):
            return word
    return None


def _create_length_error(corpus_name: str, location: str) -> InputError:
    return InputError(f"{location}: the {corpus_name} corpus ends before this sentence")


class _SpanBuffer:
    """One corpus's sentences in a misaligned span. Offsets count non-whitespace characters."""

    def __init__(
        self, name: str, first_sentence: Sentence, remaining_sentences: Iterator[Sentence]
    ) -> None:
        self.name, self.remaining_sentences = name, remaining_sentences
        self.sentences: list[Sentence] = []
        self.words: list[WordSpan] = []
        self.sentence_ends: list[int] = []  # end offset of each sentence
        self.uncompared_text = ""  # suffix not yet compared with the other corpus
        self.add_sentence(first_sentence)

    def add_sentence(self, sentence: Sentence) -> None:
        tokens, forms = get_surface_tokens(sentence), sentence.column("form")
        texts = ["".join(token.form.split()) for token in tokens]
        offsets = list(
            accumulate(map(len, texts), initial=self.sentence_ends[-1] if self.sentence_ends else 0)
        )
        for token, text, (start, end) in zip(tokens, texts, pairwise(offsets), strict=True):
            is_in_multiword = len(token.words) > 1
            self.words += [
                WordSpan(
                    start, end, is_in_multiword, (forms[index] if is_in_multiword else text).lower()
                )
                for index in token.words
            ]
        self.sentences.append(sentence)
        self.sentence_ends.append(offsets[-1])
        self.uncompared_text += "".join(texts)

    def format_location(self) -> str:
        """Return the location of the word where `uncompared_text` starts, in the last sentence."""
        offset = self.sentence_ends[-1] - len(self.uncompared_text)
        last_sentence = self.sentences[-1]
        return last_sentence.format_location(
            1 + sum(word.end <= offset for word in self.words[-len(last_sentence) :])
        )

    def get_spans(self) -> dict[str, set[tuple[int, int]]]:
        tokens = {(word.start, word.end) for word in self.words}
        return {"tokens": tokens, "sentences": set(pairwise([0, *self.sentence_ends]))}


def _read_misaligned_span(gold: _SpanBuffer, predicted: _SpanBuffer) -> MisalignedSpan:
    """Read from the corpus that is behind until both end a sentence at the same offset."""
    while True:
        prefix_length = sum(
            takewhile(bool, map(eq, gold.uncompared_text, predicted.uncompared_text))
        )
        gold.uncompared_text = gold.uncompared_text[prefix_length:]
        predicted.uncompared_text = predicted.uncompared_text[prefix_length:]
        if gold.uncompared_text and predicted.uncompared_text:
            raise InputError(
                f"{predicted.format_location()}: the corpora don't align: the text continues with "
                f"{predicted.uncompared_text[:_MAX_SHOWN_CHARACTERS]!r} here, but with "
                f"{gold.uncompared_text[:_MAX_SHOWN_CHARACTERS]!r} at {gold.format_location()}"
            )
        if not (gold.uncompared_text or predicted.uncompared_text):
            break
        behind, ahead = (predicted, gold) if gold.uncompared_text else (gold, predicted)
        if (sentence := next(behind.remaining_sentences, None)) is None:
            raise _create_length_error(behind.name, ahead.format_location())
        behind.add_sentence(sentence)
    gold_spans, predicted_spans = gold.get_spans(), predicted.get_spans()
    spans = {name: (gold_spans[name], predicted_spans[name]) for name in gold_spans}
    return MisalignedSpan(
        gold.sentences, predicted.sentences, align_words(gold.words, predicted.words), spans
    )
