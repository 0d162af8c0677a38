"""Which boundaries between characters need a classifier.

A boundary between two letters of one word is skipped unless one of its *trigger* keys was a word
boundary in training often enough: the letters before it, the letters after it, both, or the script.
A language with spaces then takes about one decision a word, and Chinese one a character.
"""

import attrs
import numpy as np

from transparse.core.hash_table import find_slot, pack_slot
from transparse.core.hashing import mix_bits
from transparse.core.jit import Ints, Keys, Mask, Values, helper, kernel
from transparse.systems.tokenization.boundary_columns import PIECE_LENGTH, measure_extents
from transparse.systems.tokenization.characters import (
    BREAK_CODE,
    GROUP_MASK,
    LETTER,
    SPACE,
    UPPERCASE,
    Characters,
)
from transparse.systems.tokenization.span_hashing import (
    MAX_LENGTH,
    MULTIPLIER,
    hash_prefixes,
    hash_span,
)

PADDING = MAX_LENGTH + 1  # paragraph breaks on each side of a text, so that kernels need no checks

_KEYS_PER_BOUNDARY = 4
_MIN_SPLIT_RATE = 0.01


@attrs.frozen(eq=False)
class IndexedText:
    """A text's characters with `PADDING`, and the arrays that kernels read spans from."""

    codes: Values
    classes: Values
    prefixes: Keys
    extents: Ints

    @classmethod
    def from_characters(cls, characters: Characters) -> "IndexedText":
        codes = np.pad(characters.codes, PADDING, constant_values=BREAK_CODE)
        classes = np.pad(characters.classes, PADDING, constant_values=SPACE)
        prefixes, extents = hash_prefixes(codes), measure_extents(classes)
        return cls(codes, classes, prefixes, extents)


def learn_triggers(text: IndexedText, is_split: Mask) -> list[int]:
    """Return the trigger keys. `is_split` tells, by boundary, where a word ends."""
    boundaries, keys = _collect_keys(text.prefixes, text.classes, text.extents)
    split_keys, split_counts = np.unique(keys[is_split[boundaries]], return_counts=True)
    keys = np.sort(keys, axis=None)
    counts = keys.searchsorted(split_keys, "right") - keys.searchsorted(split_keys)
    return split_keys[split_counts >= _MIN_SPLIT_RATE * counts].tolist()


@kernel
def build_trigger_table(keys: Keys, size: int) -> Keys:
    table = np.zeros(size, np.uint64)
    for key in keys:
        table[find_slot(table, key)] = pack_slot(key, 1)
    return table


@helper
def _is_between_letters(classes: Values, boundary: int) -> bool:
    """Whether the characters are letters of one script, and the case does not rise."""
    left, right = classes[boundary - 1], classes[boundary]
    return bool(right & GROUP_MASK == LETTER and (left == right) | (left == UPPERCASE))


@helper
def _compute_keys(
    prefixes: Keys, classes: Values, extents: Ints, boundary: int
) -> tuple[np.uint64, np.uint64, np.uint64, np.uint64]:
    left = hash_span(prefixes, boundary - extents[boundary, PIECE_LENGTH], boundary)
    right = hash_span(prefixes, boundary, boundary + extents[boundary, PIECE_LENGTH + 1])
    scripts = np.uint64(classes[boundary - 1]) << np.uint64(32) | np.uint64(classes[boundary])
    return mix_bits(scripts), left, ~right, left * MULTIPLIER + right


@kernel
def _collect_keys(prefixes: Keys, classes: Values, extents: Ints) -> tuple[Ints, Keys]:
    boundaries = np.empty(len(classes), np.int32)
    keys, count = np.empty((len(classes), _KEYS_PER_BOUNDARY), np.uint64), 0
    for boundary in range(1, len(classes)):
        if _is_between_letters(classes, boundary):
            for index, key in enumerate(_compute_keys(prefixes, classes, extents, boundary)):
                keys[count, index] = key
            boundaries[count], count = boundary, count + 1
    return boundaries[:count], keys[:count]


@kernel
def mark_boundaries(prefixes: Keys, classes: Values, extents: Ints, trigger_table: Keys) -> Mask:
    """Return, by boundary, whether a word may start or end there."""
    is_boundary = np.ones(len(prefixes), np.bool_)
    for boundary in range(1, len(classes)):
        if _is_between_letters(classes, boundary):
            is_triggered = False
            for key in _compute_keys(prefixes, classes, extents, boundary):
                is_triggered |= trigger_table[find_slot(trigger_table, key)] != 0
            is_boundary[boundary] = is_triggered
    return is_boundary
