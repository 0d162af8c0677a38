"""The 2-planar system (Gómez-Rodríguez and Nivre 2010), with one stack for each of two planes.

Arcs in one plane do not cross. LEFT is the top of the active stack, and `forest` has the
preconditions and UNSHIFT. Training lifts the few arcs that fit in neither plane.

    SHIFT         push NEXT onto both stacks
    REDUCE        pop LEFT from the active stack
    LEFT-ARC(r)   add NEXT → LEFT
    RIGHT-ARC(r)  add LEFT → NEXT
    SWITCH        activate the other stack, but not twice in a row

With the option `planar` there is no SWITCH and REDUCE needs a head, so trees are projective.
"""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from transparse.core.jit import Ints, helper
from transparse.core.options import TwoPlanarOptions
from transparse.core.sentence import Sentence
from transparse.systems.actions import Arc
from transparse.systems.forest import (
    HAS_REACHED_END,
    INPUT_SEQUENCE,
    LEFT,
    LEFT_ARC,
    NEXT,
    POPPED,
    PROJECTIVE,
    RIGHT_ARC,
    SHIFT,
    SKIP,
    UNSHIFT,
    ForestSystem,
    apply_move,
    find_stack_word,
    get_arc,
    get_buffer_start,
    get_buffer_word,
    get_precondition_error,
)
from transparse.systems.planes import assign_planes
from transparse.systems.state_layout import (
    GOLD_HEAD,
    HEAD,
    LENGTH,
    NONE,
    OWN_REGISTERS,
    REGISTERS,
    ROOT,
    Gold,
    Row,
    has_head,
)
from transparse.systems.tree_system import gold_head, gold_label

SWITCH = UNSHIFT + 1
INACTIVE_SEQUENCE, REDUCED_SEQUENCE = 3, 4  # indices in `sequences`

PLANE = (REGISTERS, OWN_REGISTERS + 5)  # the active one; its stack is the field POPPED + plane
HAS_SWITCHED = (REGISTERS, OWN_REGISTERS + 6)  # whether the last move was SWITCH
GOLD_PLANE = 3  # an additional column of `Gold`


@helper
def get_pending_plane(c: Row, gold: Gold, word: int, other: int) -> int:
    """Return the plane of the gold arc between two words if it is still to be added, or NONE."""
    head, dependent = (other, word) if gold_head(gold, word) == other else (word, other)
    is_pending = gold_head(gold, dependent) == head and not has_head(c, dependent)
    return gold[dependent - 1, GOLD_PLANE] if is_pending else NONE


@helper
def count_pending_arcs(c: Row, gold: Gold, word: int, start: int, end: int, plane: int) -> int:
    """Count the gold arcs to be added in `plane` between `word` and `range(start, end)`."""
    count = 0
    for other in range(start, end):
        count += get_pending_plane(c, gold, word, other) == plane
    return count


@helper
def has_conflict(c: Row, gold: Gold, head: int, dependent: int) -> bool:
    """Whether an arc replaces a gold arc, or forms a cycle with the built and the gold arcs."""
    if gold_head(gold, dependent) != NONE:
        return gold_head(gold, dependent) != head
    for _ in range(c[LENGTH]):
        if head <= ROOT or head == dependent:
            break
        head = c[HEAD, head] if has_head(c, head) else gold_head(gold, head)
    return head == dependent


@attrs.frozen(slots=False)
class TwoPlanar(ForestSystem):
    Options = TwoPlanarOptions
    moves = ("SHIFT", "REDUCE", "LEFT-ARC", "RIGHT-ARC", "UNSHIFT", "SWITCH")
    fields = POPPED + 2
    feature_family = "two-planar"
    sequences = ("Stack", "Input", "ActiveStack", "InactiveStack", "Reduced")
    focus = (("Stack", 0), ("Stack", 1), ("Input", 0), ("InactiveStack", 0))

    def prepare(self, states: Ints, sentences: Sequence[Sentence]) -> None:
        super().prepare(states, sentences)
        states[:, *PLANE], states[:, *HAS_SWITCHED] = 0, False

    @staticmethod
    def is_projective(options: Any) -> bool:
        return bool(options.planar)

    @staticmethod
    def find_excluded_arcs(heads: Sequence[int]) -> list[int]:
        return assign_planes(heads)[1]

    def encode_gold(self, arcs: Sequence[Arc]) -> Gold:
        gold = super().encode_gold(arcs)
        planes, _ = assign_planes(gold[:, GOLD_HEAD].tolist())
        return np.column_stack([gold, planes]).astype(np.int32)

    @staticmethod
    def why_not(c: Row, move: int) -> str:
        if move != SWITCH:
            return get_precondition_error(c, move)
        if c[PROJECTIVE] or c[HAS_REACHED_END]:
            return "only one stack is in use"
        return "the last move was SWITCH" if c[HAS_SWITCHED] else ""

    @staticmethod
    def apply(c: Row, move: int, label: int) -> None:
        apply_move(c, move, label)
        c[HAS_SWITCHED] = move == SWITCH
        if move == SWITCH:
            c[PLANE] = 1 - c[PLANE]
        elif move == SKIP:
            c[POPPED + c[PLANE], c[LEFT]] = 1
        elif move == UNSHIFT:  # the other words without a head return to the stack
            for word in range(1, c[NEXT]):
                if not has_head(c, word):
                    c[POPPED + c[PLANE], word] = NONE
        if c[NEXT] != ROOT:
            c[LEFT] = find_stack_word(c, POPPED + c[PLANE], c[NEXT], 0)

    @staticmethod
    def oracle(c: Row, gold: Gold) -> tuple[int, int]:
        """Add the arcs of NEXT from the shortest on, and pop a left dependent once it is done."""
        left, front = c[LEFT], c[NEXT]
        if front == ROOT:
            return LEFT_ARC, gold_label(gold, left)
        is_left_dependent = left != NONE and c[HEAD, left] > left
        if is_left_dependent and not count_pending_arcs(
            c, gold, left, front, c[LENGTH] + 1, c[PLANE]
        ):
            return SKIP, NONE
        for word in range(front - 1, ROOT, -1):
            plane = get_pending_plane(c, gold, front, word)
            if plane == NONE:
                continue
            if plane != c[PLANE] or word != left:
                return SWITCH if plane != c[PLANE] else SKIP, NONE
            if gold_head(gold, left) == front:
                return LEFT_ARC, gold_label(gold, left)
            return RIGHT_ARC, gold_label(gold, front)
        return SHIFT, NONE

    @staticmethod
    def cost(c: Row, move: int, gold: Gold) -> int:
        """Positive if `move` loses an arc in its gold plane. This serves only fixed arcs."""
        left, front, plane, end = c[LEFT], c[NEXT], c[PLANE], c[LENGTH] + 1
        if front == ROOT:
            return 0
        if move in (SHIFT, SWITCH):
            active_count = count_pending_arcs(c, gold, front, 1, front, plane)
            inactive_count = count_pending_arcs(c, gold, front, 1, front, 1 - plane)
            if move == SHIFT:
                return active_count + inactive_count
            return 0 if inactive_count else active_count
        if move == SKIP:
            return count_pending_arcs(c, gold, left, front, end, plane)
        head, dependent, _ = get_arc(c, move)
        lost_count = int(has_conflict(c, gold, head, dependent))
        if c[PROJECTIVE]:  # a dependent can have no arc that passes over its head
            start, end = (front + 1, end) if move == LEFT_ARC else (1, left)
            lost_count += count_pending_arcs(c, gold, dependent, start, end, plane)
        return lost_count

    @staticmethod
    def address(c: Row, sequence: int, k: int) -> int:
        if sequence == INPUT_SEQUENCE:
            return get_buffer_word(c, k)
        if sequence == REDUCED_SEQUENCE:  # popped from the active stack without a head
            for word in range(get_buffer_start(c) - 1, ROOT, -1):
                k -= not has_head(c, word) and c[POPPED + c[PLANE], word] != NONE
                if k < 0:
                    return word
            return NONE
        if sequence == INACTIVE_SEQUENCE:
            return find_stack_word(c, POPPED + 1 - c[PLANE], get_buffer_start(c), k)
        return find_stack_word(c, POPPED + c[PLANE], c[LEFT], k - 1) if k else c[LEFT]
