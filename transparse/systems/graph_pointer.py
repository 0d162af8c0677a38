"""SHIFT and ARC-p, the moves of `shift_arc`, for any labelled graph.

In a rooted graph, such as Enhanced UD's, a path from the root reaches every word. So SHIFT requires
that word i has an ancestor that is the root or a later word. The last word has no later one, so it
may not skip the last of the heads that the root reaches.

Features read each word's first arc that closes no cycle, as the partial tree.
"""

from collections.abc import Sequence

import attrs
import numpy as np

from transparse.core.column_kernels import find_distinct_cells
from transparse.core.jit import Ints, helper
from transparse.core.sentence import Sentence
from transparse.systems.base import NO_ARC
from transparse.systems.graph_system import GraphSystem
from transparse.systems.shift_arc import (
    FIRST_FREE_REGISTER,
    FOCUS,
    HEAD_SEQUENCE,
    LAST_HEAD,
    OUT_OF_ORDER,
    advance_pointer,
    find_remaining_gold_arcs,
    is_input_exhausted,
    locate_word,
)
from transparse.systems.state_layout import (
    GOLD_HEAD,
    GOLD_LABEL,
    LENGTH,
    NONE,
    OWN_FIELDS,
    REGISTERS,
    ROOT,
    Gold,
    Row,
    attach,
    has_head,
)
from transparse.systems.tree_system import tree_arc

IS_ROOTED = (REGISTERS, FIRST_FREE_REGISTER)
NEEDS_HEAD = (REGISTERS, FIRST_FREE_REGISTER + 1)  # whether word i may not shift yet
LAST_ROOTED = (REGISTERS, FIRST_FREE_REGISTER + 2)  # the last word before i that the root reaches

PARENT = OWN_FIELDS  # each word's head in the tree of an earlier stage
ANCESTORS = OWN_FIELDS + 1  # each word's ancestors as a bit set, with one field per `_BITS` words
_BITS = 31  # of an int32, without its sign


@helper
def has_ancestor(c: Row, word: int, ancestor: int) -> bool:
    return bool(c[ANCESTORS + ancestor // _BITS, word] >> (ancestor % _BITS) & 1)


@helper
def inherit_ancestors(c: Row, word: int, ancestor: int) -> None:
    """Add `ancestor` and its own ancestors to those of `word`."""
    for field in range(ANCESTORS, ANCESTORS + c[LENGTH] // _BITS + 1):
        c[field, word] |= c[field, ancestor]
    c[ANCESTORS + ancestor // _BITS, word] |= 1 << (ancestor % _BITS)


@helper
def can_be_reached(c: Row, i: int) -> bool:
    """Whether the root or a word after `i` is an ancestor of word `i`."""
    later_bits = c[ANCESTORS + i // _BITS, i] >> (i % _BITS + 1)
    for field in range(ANCESTORS + i // _BITS + 1, ANCESTORS + c[LENGTH] // _BITS + 1):
        later_bits |= c[field, i]
    return bool(later_bits) or has_ancestor(c, i, ROOT)


@helper
def update_ancestors(c: Row, p: int) -> None:
    """Record the effect of pointing at `p` on the ancestors, and on the registers they imply."""
    i = c[FOCUS]
    if p != i:
        inherit_ancestors(c, i, p)
        c[NEEDS_HEAD] = c[IS_ROOTED] and not can_be_reached(c, i)
        return
    for word in range(1, i + 1):
        if has_ancestor(c, word, i):
            inherit_ancestors(c, word, i)
        if has_ancestor(c, word, ROOT):
            c[LAST_ROOTED] = word
    c[NEEDS_HEAD] = c[IS_ROOTED]


@attrs.frozen(slots=False)
class GraphPointer(GraphSystem):
    moves = ()
    points = shifts_by_pointing = True
    sequences = ("Input", "Head", "Parent")
    feature_models, feature_family = ("heads", "heads-single"), "graphs"
    tree_feature_models = ("graphs", "graphs-single", "graphs-gate")
    focus = (("Input", 0), ("Head", 0), ("Parent", 0))

    def get_field_count(self, width: int) -> int:
        return ANCESTORS + width // _BITS + 1

    def prepare(self, states: Ints, sentences: Sequence[Sentence]) -> None:
        states[:, *FOCUS], states[:, *LAST_ROOTED] = 1, ROOT
        states[:, *IS_ROOTED] = states[:, *NEEDS_HEAD] = self.is_rooted
        states[:, ANCESTORS:] = 0
        if self.follows_tree:
            states[:, PARENT] = _read_heads(sentences, states.shape[2])

    @staticmethod
    def is_final(c: Row) -> bool:
        return is_input_exhausted(c)

    @staticmethod
    def why_not(c: Row, p: int) -> str:
        i = c[FOCUS]
        if p == i:
            return "neither the root nor a later word reaches the word" if c[NEEDS_HEAD] else ""
        if p <= c[LAST_HEAD]:
            return OUT_OF_ORDER
        if c[NEEDS_HEAD] and i == c[LENGTH] and p > c[LAST_ROOTED]:
            return "no head would remain through which the root reaches the word"
        return ""

    @staticmethod
    def arc(c: Row, p: int) -> tuple[int, int, int]:
        return NO_ARC if p == c[FOCUS] else tree_arc(p, c[FOCUS])

    @staticmethod
    def apply(c: Row, p: int, label: int) -> None:
        i = c[FOCUS]
        if not (p == i or has_head(c, i) or has_ancestor(c, p, i)):
            attach(c, p, i, label)
        update_ancestors(c, p)
        advance_pointer(c, p)

    @staticmethod
    def oracle(c: Row, gold: Gold) -> tuple[int, int]:
        """Take word i's heads in ascending order; then SHIFT."""
        start, end = find_remaining_gold_arcs(c, gold)
        head = gold[start, GOLD_HEAD] if start < end else c[FOCUS]
        if c[NEEDS_HEAD] and c[FOCUS] == c[LENGTH] and head > c[LAST_ROOTED]:  # after a wrong arc
            return c[LAST_ROOTED], NONE
        if start < end:
            return head, gold[start, GOLD_LABEL]
        return (c[LENGTH] if c[NEEDS_HEAD] else head), NONE

    @staticmethod
    def address(c: Row, sequence: int, k: int) -> int:
        """Parent[0] is word i's head in the earlier tree, as long as word i can take it."""
        if sequence <= HEAD_SEQUENCE:
            return locate_word(c, sequence, k)
        parent = NONE if k or is_input_exhausted(c) else c[PARENT, c[FOCUS]]
        return parent if parent > c[LAST_HEAD] else NONE


def _read_heads(sentences: Sequence[Sentence], width: int) -> Ints:
    """Return HEAD in the shape (sentences, `width`), with NONE for any cell that is no word."""
    (cells,), (cell_ids,) = find_distinct_cells(sentences, ("head",))
    values = [int(cell) if cell.isdecimal() and len(cell) < 9 else NONE for cell in cells]
    lengths, words = np.array([*map(len, sentences)])[:, None], np.arange(width)
    heads = np.full((len(sentences), width), NONE, np.int32)
    heads[(words > ROOT) & (words <= lengths)] = np.array(values, np.int32)[cell_ids]
    heads[heads > lengths] = NONE
    return heads
