"""One sequence of words for two tokenizations of a text, so that their annotations compare by id.

As in a diff, a word that both corpora have gets one id, and every other word an id of its own.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, count, islice
from typing import NamedTuple

from transparse.core.sentence import BLANK, Sentence
from transparse.evaluation.arcs import ScoredArc
from transparse.evaluation.sentence_alignment import AlignedPair, MisalignedSpan
from transparse.evaluation.structures import ArcStructure

SENTENCE_END = " ¶"  # marks one in text for display


class MergedSide(NamedTuple):
    """The sentences of one corpus."""

    sentences: Sequence[Sentence]
    ids: Sequence[Sequence[int]]  # per sentence, the merged id by word id; the root keeps 0
    word_count: int  # of the merged sequence

    def get_cells[Cell](
        self, get_column: Callable[[Sentence], Sequence[Cell]]
    ) -> list[Cell | None]:
        """Return a cell per merged word. It is None for a word that this side lacks."""
        if len(self.sentences[0]) == self.word_count:
            return list(get_column(self.sentences[0]))
        cells: list[Cell | None] = [None] * self.word_count
        for sentence, ids in zip(self.sentences, self.ids, strict=True):
            for word, cell in zip(ids[1:], get_column(sentence), strict=True):
                cells[word - 1] = cell
        return cells

    def get_forms(self) -> list[str | None]:
        return self.get_cells(lambda sentence: sentence.column("form"))

    def find_words(self, find_in_sentence: Callable[[Sentence], set[int]]) -> set[int]:
        """Return the merged ids of the words that `find_in_sentence` returns."""
        pairs = zip(self.sentences, self.ids, strict=True)
        return {ids[word] for sentence, ids in pairs for word in find_in_sentence(sentence)}


class MergedWords(NamedTuple):
    """An `AlignedPair` or a `MisalignedSpan`, with merged word ids from 1."""

    gold: MergedSide
    predicted: MergedSide
    is_misaligned: bool = False

    @property
    def word_count(self) -> int:
        return self.gold.word_count

    def get_cells[Cell](self, get_column: Callable[[Sentence], Sequence[Cell]]) -> list[Cell]:
        """Return a cell per merged word: the predicted one, or the gold one if there is none."""
        cells = self.predicted.get_cells(get_column)
        return fill_missing_cells(cells, self.gold.get_cells(get_column) if None in cells else ())

    def is_comparable(self, structure: ArcStructure) -> bool:
        predicted = self.predicted.sentences[0]
        return all(structure.is_comparable(gold, predicted) for gold in self.gold.sentences)

    def find_excluded_words(self, structure: ArcStructure, punctuation: bool) -> set[int]:
        """Return the dependents whose arcs count in no metric."""
        sides = (self.gold, self.predicted) if self.is_misaligned else (self.gold,)
        return set[int]().union(
            *(
                side.find_words(lambda gold: structure.find_excluded_words(gold, punctuation))
                for side in sides
            )
        )

    def iterate_arcs(
        self, structure: ArcStructure, side: MergedSide
    ) -> Iterator[tuple[ScoredArc, ScoredArc]]:
        """Yield each arc of `side` with merged ids, and with the ids of its own sentence."""
        if not self.is_misaligned:
            arcs = structure.get_arcs(side.sentences[0], self.gold.sentences[0])
            yield from ((arc, arc) for arc in arcs)
            return
        unlabeled_words = self.gold.find_words(structure.find_unlabeled_words)
        for sentence, ids in zip(side.sentences, side.ids, strict=True):
            for arc in structure.get_arcs(sentence, sentence):
                head, dependent = (ids[word] for word in arc.endpoints)
                labels = (BLANK, BLANK) if dependent in unlabeled_words else (arc.key, arc.label)
                yield ScoredArc((head, dependent), *labels), arc


def fill_missing_cells[Cell](
    cells: Sequence[Cell | None], fallback_cells: Sequence[Cell | None]
) -> list[Cell]:
    """Replace each None in `cells` by the cell of the other side, which has that word."""
    filled = (fallback_cells[index] if cell is None else cell for index, cell in enumerate(cells))
    return [cell for cell in filled if cell is not None]


def merge_words(alignment: AlignedPair | MisalignedSpan) -> MergedWords:
    """Number the words in text order. Where they differ, the predicted words come first."""
    if isinstance(alignment, AlignedPair):
        word_count = len(alignment.gold)
        gold, predicted = (
            MergedSide([sentence], [range(word_count + 1)], word_count) for sentence in alignment
        )
        return MergedWords(gold, predicted)
    gold_ids: list[int] = []
    predicted_ids: list[int] = []
    ends = sum(map(len, alignment.gold)), sum(map(len, alignment.predicted))
    new_ids, word_count = count(1), sum(ends) - len(alignment.matches)
    for gold_index, predicted_index in chain(alignment.matches, [ends]):
        predicted_ids += islice(new_ids, predicted_index - len(predicted_ids))
        gold_ids += islice(new_ids, gold_index - len(gold_ids))
        gold_ids.append(matched_id := next(new_ids))  # after `ends`, it is never read
        predicted_ids.append(matched_id)
    gold, predicted = (
        MergedSide(
            sentences, [[0, *islice(ids, len(sentence))] for sentence in sentences], word_count
        )
        for sentences, ids in [
            (alignment.gold, iter(gold_ids)),
            (alignment.predicted, iter(predicted_ids)),
        ]
    )
    return MergedWords(gold, predicted, is_misaligned=True)
