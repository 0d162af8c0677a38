"""What `covington` and `two_planar` have in common: an arc joins the words LEFT and NEXT.

NEXT is the first word in the buffer, and LEFT precedes it. One pass over the sentence builds a
forest. The root follows the last word, and LEFT is then the last word without a head. If the
treebank allows only one root and there are several such words, they are joined as in `arc_eager`:

    UNSHIFT   put LEFT back in the buffer, where it stays until it has a head or is the only root

A stack holds the words before NEXT in their order, so its field only marks the popped ones.
"""

from collections.abc import Sequence
from random import Random

import attrs

from transparse.core.jit import Ints, helper
from transparse.core.sentence import Sentence
from transparse.systems.base import NO_ARC
from transparse.systems.random_sentences import create_random_tree
from transparse.systems.state_layout import (
    LENGTH,
    NONE,
    OWN_REGISTERS,
    REGISTERS,
    ROOT,
    SUBTREE_ROOT,
    Row,
    attach_subtree,
    has_head,
)
from transparse.systems.tree_system import TreeSystem, tree_arc

SHIFT, SKIP, LEFT_ARC, RIGHT_ARC, UNSHIFT = range(5)  # SKIP is NO-ARC or REDUCE
STACK_SEQUENCE, INPUT_SEQUENCE = range(2)  # the first two of `sequences`

LEFT = (REGISTERS, OWN_REGISTERS)
NEXT = (REGISTERS, OWN_REGISTERS + 1)
HAS_REACHED_END = (REGISTERS, OWN_REGISTERS + 2)  # whether the last word has been shifted
MANY_ROOTS = (REGISTERS, OWN_REGISTERS + 3)
PROJECTIVE = (REGISTERS, OWN_REGISTERS + 4)
POPPED = SUBTREE_ROOT + 1  # the field of the first stack: NONE, or 1 for a popped word


@helper
def find_headless_word(c: Row, end: int) -> int:
    """Return the last word before `end` that has no head, or NONE."""
    for word in range(end - 1, ROOT, -1):
        if not has_head(c, word):
            return word
    return NONE


@helper
def find_stack_word(c: Row, field: int, end: int, k: int) -> int:
    """Return word `k`, from the top, of the words before `end` on the stack `field`, or NONE."""
    for word in range(end - 1, ROOT, -1):
        k -= c[field, word] == NONE
        if k < 0:
            return word
    return NONE


@helper
def get_buffer_word(c: Row, k: int) -> int:
    word_count = min(c[NEXT], 1) if c[HAS_REACHED_END] else c[LENGTH] - c[NEXT] + 1
    return c[NEXT] + k if k < word_count else ROOT if k == word_count else NONE


@helper
def get_buffer_start(c: Row) -> int:
    """Return the position of NEXT in the sentence, in which the root comes last."""
    return c[LENGTH] + 1 if c[NEXT] == ROOT else c[NEXT]


@helper
def get_arc(c: Row, move: int) -> tuple[int, int, int]:
    if move == LEFT_ARC:
        return tree_arc(c[NEXT], c[LEFT])
    return tree_arc(c[LEFT], c[NEXT]) if move == RIGHT_ARC else NO_ARC


@helper
def get_precondition_error(c: Row, move: int) -> str:
    if c[NEXT] == ROOT:
        if c[MANY_ROOTS] or find_headless_word(c, c[LEFT]) == NONE:
            return "" if move == LEFT_ARC else "the word on the left can only be a root"
        return "" if move == UNSHIFT else "several words have no head, and only one may be the root"
    if move == UNSHIFT:
        return "the buffer still has words"
    if move == SHIFT:
        needs_head = c[HAS_REACHED_END] and c[LEFT] != NONE and not has_head(c, c[NEXT])
        return "an unshifted word needs a head" if needs_head else ""
    if c[LEFT] == NONE:
        return "there is no word on the left"
    if move == SKIP:
        needs_head = (c[PROJECTIVE] or c[HAS_REACHED_END]) and not has_head(c, c[LEFT])
        return "the word on the left has no head" if needs_head else ""
    head, dependent, _ = get_arc(c, move)
    if has_head(c, dependent):
        return "the dependent has a head already"
    return "the arc would close a cycle" if c[SUBTREE_ROOT, head] == dependent else ""


@helper
def apply_move(c: Row, move: int, label: int) -> None:
    """Update NEXT and the arcs. The caller updates LEFT unless NEXT is then the root."""
    if move == SHIFT:
        c[HAS_REACHED_END] = c[HAS_REACHED_END] or c[NEXT] == c[LENGTH]
        c[NEXT] = ROOT if c[HAS_REACHED_END] else c[NEXT] + 1
    elif move == UNSHIFT:
        c[NEXT] = c[LEFT]
    elif move in (LEFT_ARC, RIGHT_ARC):
        head, dependent, _ = get_arc(c, move)
        attach_subtree(c, head, dependent, label)
    if c[NEXT] == ROOT:
        c[LEFT] = find_headless_word(c, c[LENGTH] + 1)


@attrs.frozen(slots=False)
class ForestSystem(TreeSystem):
    keeps_arcs_by = "cost"

    def prepare(self, states: Ints, sentences: Sequence[Sentence]) -> None:
        states[:, *NEXT] = states[:, *LENGTH] > 0
        states[:, *HAS_REACHED_END], states[:, *MANY_ROOTS] = False, self.many_roots
        states[:, *PROJECTIVE] = self.is_projective(self.options)
        states[:, SUBTREE_ROOT] = range(states.shape[2])

    @staticmethod
    def is_final(c: Row) -> bool:
        return c[NEXT] == ROOT and c[LEFT] == NONE

    @staticmethod
    def arc(c: Row, move: int) -> tuple[int, int, int]:
        return get_arc(c, move)

    @classmethod
    def create_random_sentence(cls, random: Random, length: int, many_roots: bool) -> Sentence:
        return create_random_tree(random, length, is_projective=False, many_roots=many_roots)
