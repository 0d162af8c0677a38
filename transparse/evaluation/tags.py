"""Scores of tags and lemmas, as the CoNLL-2018 scorer computes them."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import compress, count
from operator import ne

from transparse.core.sentence import BLANK, Sentence
from transparse.evaluation.sentence_alignment import MisalignedSpan

METRIC_BY_COLUMN = {"upos": "upos", "xpos": "xpos", "feats": "feats", "lemma": "lemmas"}

_UNIVERSAL_FEATURES = frozenset([
    "Abbr", "Animacy", "Aspect", "Case", "Definite", "Degree", "Evident", "Foreign", "Gender",
    "Mood", "Number", "NumType", "Person", "Polarity", "Polite", "Poss", "PronType", "Reflex",
    "Tense", "VerbForm", "Voice",
])  # fmt: skip


class TagCounts:
    def __init__(self) -> None:
        self.error_counts: Counter[str] = Counter()  # by column, among the aligned words
        # For the gold and the predicted corpus, the columns that have been blank so far.
        self.blank_columns = [set(METRIC_BY_COLUMN), set(METRIC_BY_COLUMN)]
        self.are_passed_through = True

    def add_pair(self, gold: Sentence, predicted: Sentence) -> None:
        self._update_blank_columns(gold, 0)
        self._update_blank_columns(predicted, 1)
        for name in METRIC_BY_COLUMN:
            predicted_cells = predicted.column(name)
            if (gold_cells := gold.get_gold_column(name)) != predicted_cells:
                self._count_errors(name, gold_cells, predicted_cells)
            self.are_passed_through = (
                self.are_passed_through and gold.column(name) == predicted_cells
            )

    def add_span(self, span: MisalignedSpan) -> None:
        self.are_passed_through = False
        for side, sentences in enumerate((span.gold, span.predicted)):
            for sentence in sentences:
                self._update_blank_columns(sentence, side)
        for name in METRIC_BY_COLUMN:
            self._count_errors(name, *span.get_matched_cells(name))

    def _update_blank_columns(self, sentence: Sentence, side: int) -> None:
        if blank_columns := self.blank_columns[side]:
            self.blank_columns[side] = set(filter(sentence.is_blank, blank_columns))

    def _count_errors(self, name: str, gold: Sequence[str], predicted: Sequence[str]) -> None:
        self.error_counts[name] += len(find_tag_errors(name, gold, predicted))

    def compute_scores(self, aligned_count: int, total_count: int) -> dict[str, float]:
        """Return F1 scores, given the number of aligned words and of gold plus predicted words."""
        scores = {
            metric: 200 * (aligned_count - self.error_counts[name]) / total_count
            for name, metric in METRIC_BY_COLUMN.items()
            if name not in self.blank_columns[0] | self.blank_columns[1]
        }
        return scores | {"tags": sum(scores.values()) / len(scores)} if scores else {}


def find_tag_errors(name: str, gold: Sequence[str], predicted: Sequence[str]) -> list[int]:
    """Return the indices of the wrong cells in the column `name`."""
    indices = compress(count(), map(ne, gold, predicted))
    if name == "lemma":  # any lemma is correct where the gold lemma is blank
        return [index for index in indices if gold[index] != BLANK]
    if name == "feats":
        return [
            index
            for index in indices
            if get_universal_features(gold[index]) != get_universal_features(predicted[index])
        ]
    return list(indices)


def is_exact_match(gold: Sentence, predicted: Sentence) -> bool:
    return all(gold.get_gold_column(name) == predicted.column(name) for name in METRIC_BY_COLUMN)


@lru_cache(4096)
def get_universal_features(feats: str) -> list[str]:
    return sorted(
        feature for feature in feats.split("|") if feature.partition("=")[0] in _UNIVERSAL_FEATURES
    )
