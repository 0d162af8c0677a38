"""The moves and the oracle that arc-standard and swap have in common; `arc_standard` lists them.

An arc joins s₀ and s₁, the two words on top of the stack. The root is attached last, to the only
remaining word unless the treebank has sentences with several roots.
"""

from collections.abc import Sequence
from typing import ClassVar

import attrs
import numpy as np

from transparse.core.jit import Ints, helper
from transparse.core.sentence import Sentence
from transparse.systems.actions import Arc
from transparse.systems.base import NO_ARC
from transparse.systems.state_layout import (
    DEPTH,
    GOLD_DEPENDENT,
    GOLD_HEAD,
    HEAD,
    LDEP,
    LENGTH,
    LSIB,
    NONE,
    OWN_REGISTERS,
    RDEP,
    REGISTERS,
    ROOT,
    RSIB,
    STACK,
    Gold,
    Row,
    attach,
    peek,
    pop,
    push,
)
from transparse.systems.tree_system import TreeSystem, gold_head, gold_label, tree_arc

SHIFT, LEFT_ARC, RIGHT_ARC, ROOT_ARC = range(4)

NEXT = (REGISTERS, OWN_REGISTERS + 1)  # the first word that was never shifted
MANY_ROOTS = (REGISTERS, OWN_REGISTERS + 2)

# Additional columns of `Gold`: a word's number of dependents, and the first and last of them.
GOLD_DEPENDENT_COUNT, GOLD_FIRST_DEPENDENT, GOLD_LAST_DEPENDENT = 3, 4, 5


@helper
def get_lookahead_word(c: Row, k: int) -> int:
    """Return word `k` of those that were never shifted, which the root follows."""
    word = c[NEXT] + k
    return word if word <= c[LENGTH] else ROOT if word == c[LENGTH] + 1 else NONE


@helper
def get_precondition_error(c: Row, move: int, is_buffer_empty: bool) -> str:
    if move == SHIFT:
        return "the buffer has no word left" if is_buffer_empty else ""
    if move != ROOT_ARC:
        return "" if c[DEPTH] >= 2 else "the stack has fewer than two words"
    if not is_buffer_empty:
        return "the buffer still has words"
    return "" if c[DEPTH] == 1 or c[MANY_ROOTS] else "only the last word left may be the root"


@helper
def get_arc(c: Row, move: int) -> tuple[int, int, int]:
    if move == LEFT_ARC:
        return tree_arc(peek(c, 0), peek(c, 1))
    if move == RIGHT_ARC:
        return tree_arc(peek(c, 1), peek(c, 0))
    return tree_arc(ROOT, peek(c, 0)) if move == ROOT_ARC else NO_ARC


@helper
def apply_move(c: Row, move: int, label: int) -> None:
    if move == SHIFT:
        push(c, c[NEXT])
        c[NEXT] += 1
        return
    head, dependent, _ = get_arc(c, move)
    attach(c, head, dependent, label)
    pop(c)
    if move == LEFT_ARC:
        c[STACK, c[DEPTH] - 1] = head


@helper
def is_complete(c: Row, word: int, gold: Gold) -> bool:
    """Whether a word has all its gold dependents."""
    missing_count = gold[word - 1, GOLD_DEPENDENT_COUNT]
    if missing_count == 0:
        return True
    # Test the outermost two first: counting on every step is quadratic for a flat tree.
    first, last = gold[word - 1, GOLD_FIRST_DEPENDENT], gold[word - 1, GOLD_LAST_DEPENDENT]
    if c[HEAD, first] != word or c[HEAD, last] != word:
        return False
    for outermost, inward in ((LDEP, RSIB), (RDEP, LSIB)):
        dependent = c[outermost, word]
        for _ in range(c.shape[1]):  # a faulty subclass can make the links cyclic
            if dependent == NONE:
                break
            missing_count -= gold_head(gold, dependent) == word
            dependent = c[inward, dependent]
    return missing_count == 0


@helper
def get_oracle_action(c: Row, gold: Gold, is_buffer_empty: bool) -> tuple[int, int]:
    """Return the move that attaches a complete word to its gold head, or else SHIFT.

    In a partial tree, a word whose head is not fixed takes any head.
    """
    for move in range(LEFT_ARC, ROOT_ARC + 1):
        if c[DEPTH] > 0 and len(get_precondition_error(c, move, is_buffer_empty)) == 0:
            head, word, _ = get_arc(c, move)
            if gold_head(gold, word) in (head, NONE) and is_complete(c, word, gold):
                return move, gold_label(gold, word)
    return SHIFT, NONE


@attrs.frozen(slots=False)
class BottomUp(TreeSystem):
    moves: ClassVar[tuple[str, ...]] = ("SHIFT", "LEFT-ARC", "RIGHT-ARC", "ROOT-ARC")
    fields = STACK + 1
    keeps_arcs_by = "oracle"
    feature_family = "bottom-up"

    def prepare(self, states: Ints, sentences: Sequence[Sentence]) -> None:
        states[:, *DEPTH] = 0
        states[:, *NEXT] = 1
        states[:, *MANY_ROOTS] = self.many_roots

    def encode_gold(self, arcs: Sequence[Arc]) -> Gold:
        gold = super().encode_gold(arcs)
        heads, words = gold[:, GOLD_HEAD].clip(ROOT), gold[:, GOLD_DEPENDENT]
        counts = np.bincount(heads, minlength=len(gold) + 1)
        first, last = np.zeros((2, len(counts)), np.int32)
        first[heads[::-1]], last[heads] = words[::-1], words  # a repeated index keeps the last
        return np.column_stack([gold, counts[1:], first[1:], last[1:]]).astype(np.int32)

    @staticmethod
    def arc(c: Row, move: int) -> tuple[int, int, int]:
        return get_arc(c, move)
