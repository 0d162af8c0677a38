"""The errors in the words themselves: in their segmentation, and in their tags and lemmas."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from operator import methodcaller
from typing import Any

from transparse.core.sentence import BLANK
from transparse.evaluation.error_counts import ConfusionCounts, Example, GroupCounts
from transparse.evaluation.structures import Scores
from transparse.evaluation.tags import METRIC_BY_COLUMN, find_tag_errors, get_universal_features
from transparse.evaluation.word_merging import SENTENCE_END, MergedWords

SEGMENTATION_ERROR_TITLES = {
    "split_words": "Text split into too many words",
    "merged_words": "Text split into too few words",
    "different_words": "As many words, but different ones",
    "spurious_sentence_ends": "Spurious sentence ends",
    "missed_sentence_ends": "Missed sentence ends",
}
# The headings of the tables of confusions, by metric.
CONFUSION_TITLES = {
    "words": "Most frequent word errors (| separates words)",
    "sentences": "Most frequent sentence errors (¶ ends a sentence)",
    "upos": "Most frequent UPOS errors",
    "xpos": "Most frequent XPOS errors",
    "feats": "Most frequent feature errors",
    "lemmas": "Most frequent lemma errors",
}


class SegmentationErrors:
    def __init__(self) -> None:
        self.counts = dict.fromkeys(SEGMENTATION_ERROR_TITLES, 0)
        self.confusions = {"words": ConfusionCounts(), "sentences": ConfusionCounts()}

    def add(self, words: MergedWords, number: int) -> None:
        if words.is_misaligned:
            self._add_word_errors(words, number)
            self._add_sentence_errors(words, number)

    def _add_word_errors(self, words: MergedWords, number: int) -> None:
        """Count each run of unmatched words as one error."""
        rows = enumerate(zip(words.gold.get_forms(), words.predicted.get_forms(), strict=True), 1)
        for is_unmatched, run in groupby(rows, lambda row: None in row[1]):
            if is_unmatched:
                word_ids, pairs = zip(*run, strict=True)
                gold, predicted = (list(filter(None, side)) for side in zip(*pairs, strict=True))
                error_type = "split_words" if len(predicted) > len(gold) else "merged_words"
                self.counts["different_words" if len(predicted) == len(gold) else error_type] += 1
                texts = " | ".join(gold) or BLANK, " | ".join(predicted) or BLANK
                self.confusions["words"].add(*texts, Example(words, number, word_ids))

    def _add_sentence_errors(self, words: MergedWords, number: int) -> None:
        """A misaligned span stops at the first shared sentence end, so all others are errors."""
        for side in words.gold, words.predicted:
            for sentence, ids in zip(side.sentences[:-1], side.ids, strict=False):
                form, example = sentence.column("form")[-1], Example(words, number, (ids[-1],))
                if side is words.gold:
                    self.counts["missed_sentence_ends"] += 1
                    self.confusions["sentences"].add(form + SENTENCE_END, form, example)
                else:
                    self.counts["spurious_sentence_ends"] += 1
                    self.confusions["sentences"].add(form, form + SENTENCE_END, example)

    def serialize(self, scores: Scores) -> dict[str, Any]:
        confusions = {metric: counts.serialize() for metric, counts in self.confusions.items()}
        return {"counts": dict(self.counts), "confusions": confusions}


class TagErrors:
    """Confusions are those of matched words. In precision and recall, other words are errors."""

    def __init__(self) -> None:
        self.confusions = {metric: ConfusionCounts() for metric in METRIC_BY_COLUMN.values()}
        # By column, the (gold, predicted) cells. A side that lacks the word has None.
        self._cell_pairs = {
            name: Counter[tuple[str | None, str | None]]() for name in ("upos", "feats")
        }

    def add(self, words: MergedWords, number: int) -> None:
        gold_method = "column" if words.is_misaligned else "get_gold_column"  # as in `TagCounts`
        for name, metric in METRIC_BY_COLUMN.items():
            gold = words.gold.get_cells(methodcaller(gold_method, name))
            predicted = words.predicted.get_cells(methodcaller("column", name))
            if name in self._cell_pairs:
                self._cell_pairs[name].update(zip(gold, predicted, strict=True))
            if gold == predicted:
                continue
            rows = enumerate(zip(gold, predicted, strict=True), 1)
            differences = [
                (word, gold_cell, cell)
                for word, (gold_cell, cell) in rows
                if gold_cell and cell and gold_cell != cell
            ]
            for word, gold_cell, cell in differences:
                for pair in _find_confusions(name, gold_cell, cell):
                    self.confusions[metric].add(*pair, Example(words, number, (word,)))

    def serialize(self, scores: Scores) -> dict[str, Any]:
        """Return the tables of the columns that `scores` has."""
        groups = {
            grouping: self._count_groups(name).compute_scores()
            for grouping, name in {"by_upos": "upos", "by_feature": "feats"}.items()
            if name in scores
        }
        tables = self.confusions.items()
        confusions = {metric: counts.serialize() for metric, counts in tables if metric in scores}
        return groups | {"confusions": confusions}

    def _count_groups(self, name: str) -> GroupCounts:
        counts = GroupCounts()
        for cells, frequency in self._cell_pairs[name].items():
            gold, predicted = (_split_cell(name, cell) for cell in cells)
            for key in gold:
                counts.gold[key] += frequency
            for key, value in predicted.items():
                counts.predicted[key] += frequency
                if gold.get(key) == value:
                    counts.correct_gold[key] += frequency
                    counts.correct_predicted[key] += frequency
        return counts


def _split_cell(name: str, cell: str | None) -> dict[str, str]:
    """Return the items of a cell by group: each universal feature by name, or else the cell."""
    if cell is None:
        return {}
    if name == "feats":
        return {feature.partition("=")[0]: feature for feature in get_universal_features(cell)}
    return {cell: cell}


def _find_confusions(name: str, gold_cell: str, predicted_cell: str) -> Iterator[tuple[str, str]]:
    if name == "feats":
        gold, predicted = _split_cell(name, gold_cell), _split_cell(name, predicted_cell)
        pairs = ((gold.get(key, BLANK), predicted.get(key, BLANK)) for key in gold | predicted)
        yield from (pair for pair in pairs if pair[0] != pair[1])
    elif find_tag_errors(name, [gold_cell], [predicted_cell]):
        yield gold_cell, predicted_cell
