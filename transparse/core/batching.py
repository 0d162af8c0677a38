"""Splitting a corpus into windows, and a window into batches of similar sentence length."""

import sys
from collections.abc import Iterable, Iterator, Sequence

from transparse.core.sentence import Sentence


def split_into_windows(
    sentences: Iterable[Sentence], window_word_count: int
) -> Iterator[list[Sentence]]:
    """Yield lists of consecutive sentences, each ending once it has `window_word_count` words."""
    window: list[Sentence] = []
    word_count = 0
    for sentence in sentences:
        window.append(sentence)
        word_count += sentence.columns.row_count or 1
        if word_count >= window_word_count:
            yield window
            window, word_count = [], 0
    if window:
        yield window


def batch_by_length(
    lengths: Sequence[int], padded_words: int, max_sentences: int = sys.maxsize
) -> list[list[int]]:
    """Group the indices of `lengths` into batches, longest first.

    A batch has at most `max_sentences` sentences and, unless it has only one, at most
    `padded_words` words when each sentence gets a root and is padded to the longest.
    """
    batches: list[list[int]] = []
    remaining_capacity = 0
    for index in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        if remaining_capacity < 1:
            batches.append([])
            remaining_capacity = min(max_sentences, padded_words // (lengths[index] + 1))
        batches[-1].append(index)
        remaining_capacity -= 1
    return batches
