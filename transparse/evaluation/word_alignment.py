"""Aligning the words of two tokenizations, by the rules of the CoNLL-2018 scorer.

Ordinary words match if they cover the same characters. The words of a multiword token have no
character range of their own, so around one, forms are matched by longest common subsequence.
"""

import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple


class WordSpan(NamedTuple):
    """A word, with the characters that its token covers."""

    start: int
    end: int
    is_in_multiword: bool
    form: str  # in lower case

    def is_before(self, end_offset: int) -> bool:
        return self.start < end_offset if self.is_in_multiword else self.end <= end_offset


_SENTINEL = WordSpan(sys.maxsize, sys.maxsize, False, "")


def align_words(gold: Sequence[WordSpan], predicted: Sequence[WordSpan]) -> list[tuple[int, int]]:
    """Return the (gold, predicted) indices of the matching words."""
    gold, predicted = [*gold, _SENTINEL], [*predicted, _SENTINEL]
    matches: list[tuple[int, int]] = []
    gold_index = predicted_index = 0
    while gold[gold_index] is not _SENTINEL and predicted[predicted_index] is not _SENTINEL:
        gold_word, predicted_word = gold[gold_index], predicted[predicted_index]
        if gold_word.is_in_multiword or predicted_word.is_in_multiword:
            # An ordinary word that starts before the multiword token is outside its region.
            gold_index += not gold_word.is_in_multiword and gold_word.start < predicted_word.start
            predicted_index += (
                not predicted_word.is_in_multiword and predicted_word.start < gold_word.start
            )
            end_offset = gold_word.end if gold_word.is_in_multiword else predicted_word.end
            gold_end, predicted_end = _find_region_end(
                gold, predicted, gold_index, predicted_index, end_offset
            )
            region_matches = _match_common_subsequence(
                gold[gold_index:gold_end], predicted[predicted_index:predicted_end]
            )
            matches += [(gold_index + i, predicted_index + j) for i, j in region_matches]
            gold_index, predicted_index = gold_end, predicted_end
        elif (gold_word.start, gold_word.end) == (predicted_word.start, predicted_word.end):
            matches.append((gold_index, predicted_index))
            gold_index, predicted_index = gold_index + 1, predicted_index + 1
        else:
            gold_index, predicted_index = _advance_earlier_word(
                gold_word, predicted_word, gold_index, predicted_index
            )
    return matches


def _advance_earlier_word(
    gold_word: WordSpan, predicted_word: WordSpan, gold_index: int, predicted_index: int
) -> tuple[int, int]:
    """Advance the index of the word that starts first."""
    return (
        (gold_index + 1, predicted_index)
        if gold_word.start <= predicted_word.start
        else (gold_index, predicted_index + 1)
    )


def _find_region_end(
    gold: Sequence[WordSpan],
    predicted: Sequence[WordSpan],
    gold_index: int,
    predicted_index: int,
    end_offset: int,
) -> tuple[int, int]:
    """Return the end indices of a multiword token's region, which overlapping tokens extend."""
    while gold[gold_index].is_before(end_offset) or predicted[predicted_index].is_before(
        end_offset
    ):
        earlier_word = min(
            gold[gold_index], predicted[predicted_index], key=lambda word: word.start
        )
        if earlier_word.is_in_multiword:
            end_offset = max(end_offset, earlier_word.end)
        gold_index, predicted_index = _advance_earlier_word(
            gold[gold_index], predicted[predicted_index], gold_index, predicted_index
        )
    return gold_index, predicted_index


def _match_common_subsequence(
    gold: Sequence[WordSpan], predicted: Sequence[WordSpan]
) -> Iterator[tuple[int, int]]:
    """Yield the index pairs of a longest common subsequence of the forms."""
    # lengths[i][j] is the subsequence length for gold[i:] and predicted[j:].
    lengths = [[0] * (len(predicted) + 1)]
    for gold_word in reversed(gold):
        next_row, row = lengths[0], [0] * (len(predicted) + 1)
        for j in reversed(range(len(predicted))):
            is_same = gold_word.form == predicted[j].form
            row[j] = next_row[j + 1] + 1 if is_same else max(next_row[j], row[j + 1])
        lengths.insert(0, row)
    i = j = 0
    while lengths[i][j]:
        if gold[i].form == predicted[j].form:
            yield i, j
            i, j = i + 1, j + 1
        elif lengths[i + 1][j] == lengths[i][j]:
            i += 1
        else:
            j += 1
