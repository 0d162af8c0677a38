"""The errors in one structure of arcs: by sentence, by group, and as label confusions."""

from array import array
from collections import Counter
from heapq import heappush, heappushpop
from typing import Any

import numpy as np

from transparse.evaluation.arcs import LENGTH_BINS, SENSE_LABEL, ScoredArc, get_coarse_tags
from transparse.evaluation.error_counts import ConfusionCounts, Example, GroupCounts
from transparse.evaluation.significance import SentenceCounts, compute_confidence_interval
from transparse.evaluation.structures import ArcStructure, Scores
from transparse.evaluation.word_merging import MergedWords, fill_missing_cells

_GROUPINGS = ("by_tag", "by_label", "by_length")  # the tag is that of the dependent

type _Arcs = dict[ScoredArc, ScoredArc]  # from merged ids to those of the arc's own sentence


class ArcErrors:
    """Keeps the `worst_count` sentences with the most errors, and 16 bytes of each other one."""

    def __init__(self, structure: ArcStructure, punctuation: bool, worst_count: int) -> None:
        self.structure, self._punctuation = structure, punctuation
        self._labeled = _ArcCounts()
        # Arcs without a gold label count in the labeled metric only if no gold arc has a label.
        self._unlabeled_corpus: _ArcCounts | None = _ArcCounts()
        self._worst_count = worst_count
        self._worst: list[tuple[int, int, MergedWords]] = []  # a heap of (errors, -number, words)

    @property
    def _counts(self) -> "_ArcCounts":
        return self._unlabeled_corpus or self._labeled

    @property
    def confusions(self) -> ConfusionCounts:
        return self._counts.confusions

    def add(self, words: MergedWords, number: int) -> None:
        structure = self.structure
        if not words.is_comparable(structure):
            return
        excluded_words = words.find_excluded_words(structure, self._punctuation)
        gold, predicted = (
            _exclude_dependents(dict(words.iterate_arcs(structure, side)), excluded_words)
            for side in (words.gold, words.predicted)
        )
        if error_count := len(gold.keys() ^ predicted.keys()):
            push = heappush if len(self._worst) < self._worst_count else heappushpop
            push(self._worst, (error_count, -number, words))
        first_gold = words.gold.sentences[0]
        gold_keys, predicted_keys = (
            Counter(structure.get_relaxed_key(arc, first_gold) for arc in arcs)
            for arcs in (gold, predicted)
        )
        relaxed_counts = (gold_keys & predicted_keys).total(), len(gold) + len(predicted)
        unlabeled_words = words.gold.find_words(structure.find_unlabeled_words)
        if len(unlabeled_words) < sum(map(len, words.gold.sentences)):
            self._unlabeled_corpus = None
        if self._unlabeled_corpus:
            self._unlabeled_corpus.add(words, number, gold, predicted, relaxed_counts)
        gold, predicted = (_exclude_dependents(arcs, unlabeled_words) for arcs in (gold, predicted))
        self._labeled.add(words, number, gold, predicted, relaxed_counts)

    def get_worst_sentences(self) -> list[Example]:
        """Return them by descending error count."""
        return [Example(words, -number) for _, number, words in sorted(self._worst, reverse=True)]

    def get_sentence_counts(self, scores: Scores) -> dict[str, SentenceCounts]:
        """Return the counts of the structure's metrics that `scores` has."""
        rows = np.array(self._counts.sentence_counts, np.int64).reshape(-1, 4)
        rows[:, ::2] *= 2
        tables = zip(self.structure.get_metrics(scores), np.hsplit(rows, 2), strict=True)
        return {metric: table for metric, table in tables if metric in scores}

    def serialize(self, scores: Scores) -> dict[str, Any]:
        intervals = {
            metric: [round(bound, 2) for bound in compute_confidence_interval(counts)]
            for metric, counts in self.get_sentence_counts(scores).items()
        }
        groups = {name: counts.compute_scores() for name, counts in self._counts.groups.items()}
        by_length = groups["by_length"]
        groups["by_length"] = {key: by_length[key] for key in LENGTH_BINS if key in by_length}
        return {"intervals": intervals, **groups, "confusions": self.confusions.serialize()}


class _ArcCounts:
    def __init__(self) -> None:
        # Four per sentence: correct arcs and gold plus predicted arcs, whole and then relaxed.
        self.sentence_counts = array("I")
        self.groups = {name: GroupCounts() for name in _GROUPINGS}
        self.confusions = ConfusionCounts()  # of the labels of correctly attached arcs

    def add(
        self,
        words: MergedWords,
        number: int,
        gold: _Arcs,
        predicted: _Arcs,
        relaxed_counts: tuple[int, int],
    ) -> None:
        correct_count = len(gold.keys() & predicted.keys())
        self.sentence_counts.extend((correct_count, len(gold) + len(predicted), *relaxed_counts))
        tags = fill_missing_cells(
            words.gold.get_cells(get_coarse_tags),
            words.predicted.get_cells(get_coarse_tags) if words.is_misaligned else (),
        )
        for arcs, other_arcs in (gold, predicted), (predicted, gold):
            for arc, original in arcs.items():
                keys = tags[arc.endpoints[1] - 1], arc.label, original.length_bin
                is_correct = arc in other_arcs
                for counts, key in zip(self.groups.values(), keys, strict=True):
                    if arcs is gold:
                        counts.gold[key] += 1
                        counts.correct_gold[key] += is_correct
                    else:
                        counts.predicted[key] += 1
                        counts.correct_predicted[key] += is_correct
        wrong_labels = {arc.endpoints: arc.label for arc in sorted(predicted.keys() - gold.keys())}
        for arc in sorted(gold.keys() - predicted.keys()):
            if arc.endpoints in wrong_labels and arc.label != SENSE_LABEL:
                example = Example(words, number, arc.endpoints)
                self.confusions.add(arc.label, wrong_labels[arc.endpoints], example)


def _exclude_dependents(arcs: _Arcs, words: set[int]) -> _Arcs:
    if not words:
        return arcs
    return {arc: original for arc, original in arcs.items() if arc.endpoints[1] not in words}
