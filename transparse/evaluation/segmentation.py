"""Scores of the segmentation of a text into sentences, tokens and words."""

from collections import Counter
from collections.abc import Iterable

from transparse.core.multiword_tokens import get_multiword_tokens
from transparse.core.sentence import Sentence
from transparse.evaluation.sentence_alignment import AlignedPair, MisalignedSpan, align_sentences

_METRICS = ("tokens", "sentences", "words")


class SegmentCounts:
    def __init__(self) -> None:
        self.correct: Counter[str] = Counter()
        self.total: Counter[str] = Counter()  # gold plus predicted
        self.has_differences = False
        # Sentence pairs with identical words, which is the usual case, and their words.
        self._pair_count = self._word_count = 0

    def add_pair(self, gold: Sentence, predicted: Sentence) -> None:
        self._pair_count += 1
        self._word_count += len(gold)
        gold_tokens, predicted_tokens = get_multiword_tokens(gold), get_multiword_tokens(predicted)
        if not (gold_tokens or predicted_tokens):
            return
        # `get_totals` counts each word as a token, so subtract the words inside ranges.
        gold_ranges, predicted_ranges = (
            {token.words for token in side} for side in (gold_tokens, predicted_tokens)
        )
        self.total["tokens"] -= sum(len(words) - 1 for words in (*gold_ranges, *predicted_ranges))
        words_in_ranges = set[int]().union(*gold_ranges, *predicted_ranges)
        self.correct["tokens"] += len(gold_ranges & predicted_ranges) - len(words_in_ranges)
        # Most formats have no ranges, so a difference between formats is not a tokenization error.
        self.has_differences |= gold_ranges != predicted_ranges and gold.format == predicted.format

    def add_span(self, span: MisalignedSpan) -> None:
        self.has_differences = True
        for name, (gold_spans, predicted_spans) in span.spans.items():
            self.correct[name] += len(gold_spans & predicted_spans)
            self.total[name] += len(gold_spans) + len(predicted_spans)
        self.correct["words"] += len(span.matches)
        self.total["words"] += sum(map(len, span.gold + span.predicted))

    def get_totals(self, name: str) -> tuple[int, int]:
        """Return the number of correct units `name`, and the number of gold plus predicted ones."""
        identical_count = self._pair_count if name == "sentences" else self._word_count
        return self.correct[name] + identical_count, self.total[name] + 2 * identical_count

    def compute_scores(self) -> dict[str, float]:
        totals = {name: self.get_totals(name) for name in _METRICS if self.has_differences}
        return {name: 200 * correct / total for name, (correct, total) in totals.items()}


def score_segmentation(gold: Iterable[Sentence], predicted: Iterable[Sentence]) -> dict[str, float]:
    """Return the F1 of tokens, sentences and words, even if the two sides are identical."""
    counts = SegmentCounts()
    counts.has_differences = True
    for part in align_sentences(gold, predicted):
        if isinstance(part, AlignedPair):
            counts.add_pair(*part)
        else:
            counts.add_span(part)
    return {name: round(score, 2) for name, score in counts.compute_scores().items()}
