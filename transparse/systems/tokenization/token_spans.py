"""From the move at each boundary of a text to its segments, within the length limits."""

from typing import NamedTuple

import numpy as np

from transparse.core.jit import Ints, Mask, Values, kernel
from transparse.core.sentence import MAX_WORDS
from transparse.systems.tokenization.characters import SPACE, Characters
from transparse.systems.tokenization.segments import END_SENTENCE, END_TOKEN, END_WORD

MAX_TOKEN_LENGTH = 10_000  # code points, after which a token ends at the next boundary
MAX_REWRITTEN_WORDS = 50  # that one segment may stand for

# After this many code points a sentence ends with the next word, so that `# text` stays readable.
_MAX_SENTENCE_LENGTH = 500_000


class BoundaryActions(NamedTuple):
    """The actions in a text, by boundary. Boundary k lies before character k."""

    moves: Ints
    is_rewritten: Mask  # the segment that ends here


class SegmentSpans(NamedTuple):
    """By segment: its first and last boundary, and the move that ends it."""

    starts: Ints
    ends: Ints
    moves: Ints


def find_segments(characters: Characters, actions: BoundaryActions, first: int) -> SegmentSpans:
    """Return the segments from boundary `first` on, which must be the start of a sentence."""
    return SegmentSpans(*_find_segments(characters.classes, characters.offsets, *actions, first))


@kernel
def _find_segments(
    classes: Values, offsets: Ints, moves: Ints, is_rewritten: Mask, first: int
) -> tuple[Ints, Ints, Ints]:
    """It keeps to the length limits, and turns off rewriting in a token with a space."""
    starts, ends = np.empty(len(classes), np.int32), np.empty(len(classes), np.int32)
    segment_moves = np.empty(len(classes), np.int32)
    count = first_of_token = first_of_sentence = word_count = 0
    start, has_space = first, False
    for boundary in range(first + 1, len(classes) + 1):
        if classes[boundary - 1] == SPACE:
            has_space |= start < boundary - 1
            start += start == boundary - 1
            continue
        move, starts[count] = moves[boundary], start
        if offsets[boundary] - offsets[starts[first_of_token]] >= MAX_TOKEN_LENGTH:
            move = max(move, END_TOKEN)
        if not move:
            continue
        word_count += MAX_REWRITTEN_WORDS if is_rewritten[boundary] else 1
        sentence_length = offsets[boundary] - offsets[starts[first_of_sentence]]
        if word_count > MAX_WORDS - MAX_REWRITTEN_WORDS or sentence_length >= _MAX_SENTENCE_LENGTH:
            move = END_SENTENCE
        ends[count], segment_moves[count] = boundary, move
        count, start = count + 1, boundary
        if move == END_WORD:
            continue
        for segment in range(first_of_token, count if has_space else 0):
            # CoNLL-U allows no space in a multiword token, so its words become tokens.
            segment_moves[segment] = max(segment_moves[segment], END_TOKEN)
            is_rewritten[ends[segment]] = False
        first_of_token, has_space = count, False
        if move == END_SENTENCE:
            first_of_sentence, word_count = count, 0
    return starts[:count], ends[:count], segment_moves[:count]
