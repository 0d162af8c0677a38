"""Arc-eager (Nivre 2003), with the tree constraint of Nivre and Fernández-González (2014).

TOP is the word on top of the stack, and NEXT the first in the buffer. The root comes last in the
buffer, so a word becomes the root only when all the others have been seen.

    SHIFT         push NEXT
    REDUCE        pop TOP, which must have a head
    LEFT-ARC(r)   add NEXT → TOP and pop TOP, which must have no head
    RIGHT-ARC(r)  add TOP → NEXT and push NEXT
    UNSHIFT       put a TOP that reached the end without a head back in the buffer

A word that was put back can be shifted only onto an empty stack, so one word is left for the root.
"""

from collections.abc import Sequence

import attrs

from transparse.core.jit import Ints, helper
from transparse.core.sentence import Sentence
from transparse.systems.base import NO_ARC
from transparse.systems.state_layout import (
    DEPTH,
    LENGTH,
    NONE,
    OWN_REGISTERS,
    REGISTERS,
    ROOT,
    STACK,
    Gold,
    Row,
    attach,
    has_head,
    peek,
    pop,
    push,
)
from transparse.systems.tree_system import TreeSystem, gold_head, gold_label, tree_arc

SHIFT, REDUCE, LEFT_ARC, RIGHT_ARC, UNSHIFT = range(5)
STACK_SEQUENCE = 0  # index in `sequences`

NEXT = (REGISTERS, OWN_REGISTERS + 1)
HAS_REACHED_END = (REGISTERS, OWN_REGISTERS + 2)  # whether the last word has been shifted
MANY_ROOTS = (REGISTERS, OWN_REGISTERS + 3)


@helper
def shift_next(c: Row) -> None:
    push(c, c[NEXT])
    c[HAS_REACHED_END] = c[HAS_REACHED_END] or c[NEXT] == c[LENGTH]
    c[NEXT] = ROOT if c[HAS_REACHED_END] else c[NEXT] + 1


@helper
def is_in_buffer(c: Row, word: int) -> bool:
    return word == ROOT or word == c[NEXT] or (word > c[NEXT] and not c[HAS_REACHED_END])


@attrs.frozen(slots=False)
class ArcEager(TreeSystem):
    moves = ("SHIFT", "REDUCE", "LEFT-ARC", "RIGHT-ARC", "UNSHIFT")
    fields = STACK + 1
    has_costs, keeps_arcs_by, costs_need_many_roots = True, "cost", True
    sequences = ("Stack", "Input")
    focus = (("Stack", 0), ("Stack", 1), ("Input", 0))

    def prepare(self, states: Ints, sentences: Sequence[Sentence]) -> None:
        states[:, *DEPTH] = 0
        states[:, *NEXT] = states[:, *LENGTH] > 0
        states[:, *HAS_REACHED_END] = False
        states[:, *MANY_ROOTS] = self.many_roots

    @staticmethod
    def is_final(c: Row) -> bool:
        return c[NEXT] == ROOT and c[DEPTH] == 0

    @staticmethod
    def why_not(c: Row, move: int) -> str:
        top, front = peek(c, 0), c[NEXT]
        if front == ROOT and move in (SHIFT, RIGHT_ARC):
            return "the buffer has no word left"
        if move == SHIFT:
            return (
                "an unshifted word requires an empty stack"
                if c[HAS_REACHED_END] and c[DEPTH]
                else ""
            )
        if top == NONE:
            return "the stack is empty"
        if move == RIGHT_ARC:
            return ""
        if move == REDUCE:
            return "" if has_head(c, top) else "the word on top of the stack has no head"
        if has_head(c, top):
            return "the word on top of the stack has a head already"
        if front != ROOT or c[DEPTH] == 1 or c[MANY_ROOTS]:
            return "" if move == LEFT_ARC else "the word on top of the stack can still get a head"
        return "" if move == UNSHIFT else "only the last word on the stack may be the root"

    @staticmethod
    def arc(c: Row, move: int) -> tuple[int, int, int]:
        if move == LEFT_ARC:
            return tree_arc(c[NEXT], peek(c, 0))
        if move == RIGHT_ARC:
            return tree_arc(peek(c, 0), c[NEXT])
        return NO_ARC

    @staticmethod
    def apply(c: Row, move: int, label: int) -> None:
        if move == SHIFT:
            shift_next(c)
        elif move == REDUCE:
            pop(c)
        elif move == LEFT_ARC:
            attach(c, c[NEXT], pop(c), label)
        elif move == RIGHT_ARC:
            attach(c, peek(c, 0), c[NEXT], label)
            shift_next(c)
        else:
            c[NEXT] = pop(c)

    @staticmethod
    def oracle(c: Row, gold: Gold) -> tuple[int, int]:
        top, front = peek(c, 0), c[NEXT]
        if top == NONE:
            return SHIFT, NONE
        if gold_head(gold, top) == front:
            return LEFT_ARC, gold_label(gold, top)
        if front == ROOT:
            return REDUCE, NONE
        if gold_head(gold, front) == top:
            return RIGHT_ARC, gold_label(gold, front)
        if has_head(c, top):
            for k in range(1, c[DEPTH]):
                lower_word = peek(c, k)
                if gold_head(gold, front) == lower_word or gold_head(gold, lower_word) == front:
                    return REDUCE, NONE
        return SHIFT, NONE

    @staticmethod
    def cost(c: Row, move: int, gold: Gold) -> int:
        """The dynamic oracle (Goldberg and Nivre 2012). It is exact only with `many_roots`."""
        top, front, lost_count = peek(c, 0), c[NEXT], 0
        if move in (REDUCE, LEFT_ARC):  # TOP loses its arcs to and from the buffer
            for word in range(1, c[LENGTH] + 1):
                lost_count += gold_head(gold, word) == top and is_in_buffer(c, word)
            head = gold_head(gold, top)
            lost_count += move == LEFT_ARC and head != front and is_in_buffer(c, head)
        elif move != UNSHIFT:  # NEXT loses its arcs to and from the stack
            head = gold_head(gold, front)
            for k in range(c[DEPTH]):
                word = peek(c, k)
                lost_count += gold_head(gold, word) == front and not has_head(c, word)
                lost_count += word == head and (move == SHIFT or k > 0)
            lost_count += move == RIGHT_ARC and is_in_buffer(c, head)
        return lost_count

    @staticmethod
    def address(c: Row, sequence: int, k: int) -> int:
        if sequence == STACK_SEQUENCE:
            return peek(c, k)
        word_count = min(c[NEXT], 1) if c[HAS_REACHED_END] else c[LENGTH] - c[NEXT] + 1
        if k < word_count:
            return c[NEXT] + k
        return ROOT if k == word_count else NONE
