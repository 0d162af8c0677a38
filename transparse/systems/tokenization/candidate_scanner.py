"""From a text to the decoder's input: its candidate boundaries, their columns and legal moves."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from transparse.core.jit import Ints, Keys, Values
from transparse.systems.tokenization.boundary_columns import compute_columns
from transparse.systems.tokenization.candidates import (
    PADDING,
    IndexedText,
    build_trigger_table,
    mark_boundaries,
)
from transparse.systems.tokenization.characters import (
    BREAK_CODE,
    GROUP_MASK,
    SPACE,
    SYMBOL,
    CharacterEncoder,
)
from transparse.systems.tokenization.lexicon import match_words
from transparse.systems.tokenization.segments import CONTINUE, END_SENTENCE, END_TOKEN, END_WORD
from transparse.systems.tokenization.windows import CAN_REWRITE, RESETS_HISTORY

_ALWAYS_LEGAL = 1 << END_TOKEN | 1 << END_SENTENCE


class Candidates(NamedTuple):
    boundaries: Ints  # boundary k lies before character k
    values: Values
    flags: Ints


class CandidateScanner:
    def __init__(
        self,
        encoder: CharacterEncoder,
        triggers: Sequence[int],
        rule_endings: Sequence[str],
        *,
        has_inner_spaces: bool,
        has_multiword_tokens: bool,
    ) -> None:
        size = 2 ** (8 * len(triggers)).bit_length()
        self.trigger_table = build_trigger_table(np.array(triggers, np.uint64), size)
        # A boundary can take a rewrite rule if its last two characters end a rule's key.
        codes = encoder.encode(" ".join(["", *rule_endings, ""]), str.isspace)
        ends = np.flatnonzero(codes.classes == SPACE)[1:]
        is_single = codes.classes[ends - 2] == SPACE
        self.last_codes = np.unique(codes.codes[ends - 1][is_single])
        self.last_pairs = np.unique(_pack_pairs(codes.codes, ends[~is_single]))
        self.flags_at_space = np.int32(_ALWAYS_LEGAL | has_inner_spaces << CONTINUE)
        self.flags_in_run = np.int32(
            _ALWAYS_LEGAL | 1 << CONTINUE | has_multiword_tokens << END_WORD
        )

    def scan(self, text: IndexedText, lexicon_table: Keys) -> Candidates:
        codes, classes, prefixes, extents = text.codes, text.classes, text.prefixes, text.extents
        is_boundary = mark_boundaries(prefixes, classes, extents, self.trigger_table)
        matches = match_words(lexicon_table, prefixes, classes, is_boundary)
        boundaries = np.flatnonzero(is_boundary[1:] & (classes != SPACE)).astype(np.int32) + 1
        values = compute_columns(
            codes, classes, prefixes, extents, lexicon_table, matches, boundaries
        )
        is_at_space = classes[boundaries] == SPACE
        flags = np.where(is_at_space, self.flags_at_space, self.flags_in_run)
        flags[codes[boundaries] == BREAK_CODE] = 1 << END_SENTENCE
        flags[is_at_space | (classes[boundaries - 1] & GROUP_MASK == SYMBOL)] |= RESETS_HISTORY
        if len(self.last_codes) or len(self.last_pairs):
            has_pair = np.isin(_pack_pairs(codes, boundaries), self.last_pairs)
            flags[has_pair | np.isin(codes[boundaries - 1], self.last_codes)] |= CAN_REWRITE
        return Candidates(boundaries - PADDING, values, flags)


def _pack_pairs(codes: Values, boundaries: np.ndarray) -> Keys:
    """Return the two codes before each boundary as one number."""
    return codes[boundaries - 2].astype(np.uint64) << np.uint64(32) | codes[boundaries - 1]
