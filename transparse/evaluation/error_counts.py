"""The tables of an error analysis: scores by group, and confusions with their examples."""

from bisect import insort
from collections import Counter
from heapq import nsmallest
from typing import Any, NamedTuple

import attrs

from transparse.evaluation.word_merging import MergedWords

MAX_CONFUSIONS = 10
_MAX_EXAMPLES = 3  # per confusion
_MAX_CONFUSIONS_WITH_EXAMPLES = 3 * MAX_CONFUSIONS

type _Pair = tuple[str, str]  # the gold and the predicted value


class Example(NamedTuple):
    """An occurrence of a confusion, or a sentence with many errors."""

    words: MergedWords
    number: int  # of the first predicted sentence of `words`, from 1
    word_ids: tuple[int, ...] = ()  # merged ids of the words, or of an arc's head and dependent


class Confusion(NamedTuple):
    gold: str
    predicted: str
    frequency: int
    examples: list[Example]


class ConfusionCounts:
    """Counts all confusions, and keeps short examples of the most frequent ones only."""

    def __init__(self) -> None:
        self._counts: Counter[_Pair] = Counter()
        self._examples: dict[_Pair, list[Example]] = {}

    def add(self, gold: str, predicted: str, example: Example) -> None:
        self._counts[gold, predicted] += 1
        examples = self._examples.setdefault((gold, predicted), [])
        if all(other.number != example.number for other in examples):
            insort(examples, example, key=lambda item: item.words.word_count)
            del examples[_MAX_EXAMPLES:]
        if len(self._examples) > _MAX_CONFUSIONS_WITH_EXAMPLES:
            # Counts only grow, so a dropped pair must occur again before it can be reported.
            kept_pairs = nsmallest(2 * MAX_CONFUSIONS, self._examples, self._get_rank_key)
            self._examples = {pair: self._examples[pair] for pair in kept_pairs}

    def _get_rank_key(self, pair: _Pair) -> tuple[int, _Pair]:
        return -self._counts[pair], pair

    def get_most_frequent(self) -> list[Confusion]:
        pairs = nsmallest(MAX_CONFUSIONS, self._examples, self._get_rank_key)
        return [Confusion(*pair, self._counts[pair], self._examples[pair]) for pair in pairs]

    def serialize(self) -> list[dict[str, Any]]:
        return [
            {"gold": gold, "predicted": predicted, "count": frequency}
            for gold, predicted, frequency, _ in self.get_most_frequent()
        ]


@attrs.frozen
class GroupCounts:
    """Items by group, such as arcs by label.

    A correct item counts in its group on each side. They differ if its length in words does.
    """

    gold: Counter[str] = attrs.Factory(Counter)
    predicted: Counter[str] = attrs.Factory(Counter)
    correct_gold: Counter[str] = attrs.Factory(Counter)
    correct_predicted: Counter[str] = attrs.Factory(Counter)

    def compute_scores(self) -> dict[str, dict[str, float]]:
        """Return the scores of each group, by descending gold frequency."""
        keys = sorted(self.gold | self.predicted, key=lambda key: (-self.gold[key], key))
        return {key: self._compute_group_scores(key) for key in keys}

    def _compute_group_scores(self, key: str) -> dict[str, float]:
        gold, predicted = self.gold[key], self.predicted[key]
        correct_gold, correct_predicted = self.correct_gold[key], self.correct_predicted[key]
        return {
            "gold": gold,
            "predicted": predicted,
            "precision": round(100 * correct_predicted / (predicted or 1), 2),
            "recall": round(100 * correct_gold / (gold or 1), 2),
            "f1": round(100 * (correct_gold + correct_predicted) / (gold + predicted), 2),
        }
