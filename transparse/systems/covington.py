"""Covington's algorithm (2001) as a transition system (Nivre 2008), which builds any tree.

NEXT is compared with the words before it, from right to left. LEFT is the current one; words that
no legal arc could join to NEXT are skipped. `forest` has the preconditions and UNSHIFT.

    SHIFT         advance NEXT, and start again at the word before it
    NO-ARC        move LEFT on
    LEFT-ARC(r)   add NEXT → LEFT, and move LEFT on
    RIGHT-ARC(r)  add LEFT → NEXT, and move LEFT on

An arc pops the attached words that it covers, and a left dependent, from the stack. With the option
`projective`, LEFT visits only the stack, and stops at a word without a head or once NEXT has one.
"""

from typing import Any

import attrs

from transparse.core.jit import helper
from transparse.core.options import CovingtonOptions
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
    STACK_SEQUENCE,
    UNSHIFT,
    ForestSystem,
    apply_move,
    find_headless_word,
    find_stack_word,
    get_arc,
    get_buffer_start,
    get_buffer_word,
    get_precondition_error,
)
from transparse.systems.state_layout import (
    HEAD,
    LENGTH,
    NONE,
    ROOT,
    SUBTREE_ROOT,
    Gold,
    Row,
    has_head,
)
from transparse.systems.tree_system import gold_head, gold_label

LEFT_SEQUENCE, RIGHT_SEQUENCE, LEFT_CONTEXT, RIGHT_CONTEXT, HEADLESS_SEQUENCE = range(2, 7)


@helper
def find_candidate(c: Row, end: int) -> int:
    """Return the last word before `end` that an arc can join to NEXT, or NONE."""
    is_attached = has_head(c, c[NEXT])
    if is_attached and (c[PROJECTIVE] or c[HAS_REACHED_END]):
        return NONE
    for word in range(end - 1, ROOT, -1):
        is_connected = c[SUBTREE_ROOT, word] == c[SUBTREE_ROOT, c[NEXT]]
        is_covered = c[PROJECTIVE] and c[POPPED, word] != NONE
        if not (is_connected or is_covered or (is_attached and has_head(c, word))):
            return word
    return NONE


@helper
def find_context_word(c: Row, k: int, is_from_left: bool) -> int:
    """Return word `k` of those between LEFT and NEXT that have no head in that span, or NONE."""
    start, end = c[LEFT], get_buffer_start(c)
    for offset in range(1, end - start):
        word = start + offset if is_from_left else end - offset
        k -= not start <= c[HEAD, word] <= end
        if k < 0:
            return word
    return NONE


@helper
def get_best_head(c: Row, word: int, gold: Gold, move: int) -> int:
    """Return the head of `word` after `move`, or its gold head if that is reachable, or NONE."""
    new_head, dependent, _ = get_arc(c, move)
    if word == dependent or has_head(c, word):
        return new_head if word == dependent else c[HEAD, word]
    head = gold_head(gold, word)
    if head <= ROOT:
        return head
    first, last = min(head, word), max(head, word)
    is_popped = dependent != NONE and c[LEFT] + (move == RIGHT_ARC) <= first < c[NEXT]
    if c[PROJECTIVE] and (is_popped or c[POPPED, first] != NONE):
        return NONE
    if last != c[NEXT]:
        return head if last > c[NEXT] and not c[HAS_REACHED_END] else NONE
    ends_scan = move == SHIFT or (move == RIGHT_ARC and c[PROJECTIVE])
    return head if not ends_scan and first <= c[LEFT] - (move != NONE) else NONE


@helper
def compute_loss(c: Row, gold: Gold, move: int) -> int:
    """Count the unreachable gold arcs after `move`, and the cycles through NEXT or LEFT."""
    loss = 0
    for word in range(1, c[LENGTH] + 1):
        loss += gold_head(gold, word) not in (NONE, get_best_head(c, word, gold, move))
    for start in (c[NEXT], c[LEFT]):
        word = start
        for _ in range(c[LENGTH]):  # the path of heads may lead into another cycle
            word = get_best_head(c, word, gold, move)
            if word <= ROOT or word in (start, c[NEXT]):
                break
        loss += word == start
    return loss


@attrs.frozen(slots=False)
class Covington(ForestSystem):
    Options = CovingtonOptions
    moves = ("SHIFT", "NO-ARC", "LEFT-ARC", "RIGHT-ARC", "UNSHIFT")
    fields = POPPED + 1
    has_costs, costs_need_many_roots, feature_family = True, True, "covington"
    sequences = ("Stack", "Input", "Left", "Right", "LeftContext", "RightContext", "Headless")
    focus = (("Stack", 0), ("Stack", 1), ("Input", 0))

    @staticmethod
    def is_projective(options: Any) -> bool:
        return bool(options.projective)

    @staticmethod
    def why_not(c: Row, move: int) -> str:
        return get_precondition_error(c, move)

    @staticmethod
    def apply(c: Row, move: int, label: int) -> None:
        apply_move(c, move, label)
        if c[NEXT] == ROOT:
            return
        if move in (LEFT_ARC, RIGHT_ARC):
            for word in range(c[LEFT] + (move == RIGHT_ARC), c[NEXT]):
                c[POPPED, word] = 1 if has_head(c, word) else NONE
        c[LEFT] = find_candidate(c, c[NEXT] if move in (SHIFT, UNSHIFT) else c[LEFT])

    @staticmethod
    def oracle(c: Row, gold: Gold) -> tuple[int, int]:
        left, front = c[LEFT], c[NEXT]
        if left != NONE and (front == ROOT or gold_head(gold, left) == front):
            return LEFT_ARC, gold_label(gold, left)
        if left != NONE and gold_head(gold, front) == left:
            return RIGHT_ARC, gold_label(gold, front)
        for word in range(left - 1, ROOT, -1):
            if gold_head(gold, word) == front or gold_head(gold, front) == word:
                return SKIP, NONE
        return SHIFT, NONE

    @staticmethod
    def cost(c: Row, move: int, gold: Gold) -> int:
        """The dynamic oracle (Gómez-Rodríguez and Fernández-González 2015).

        Each cycle of built and reachable arcs loses one arc. It is exact only with `many_roots`.
        """
        if c[LEFT] == NONE or c[NEXT] == ROOT:  # only one move is legal
            return 0
        return compute_loss(c, gold, move) - compute_loss(c, gold, NONE)

    @staticmethod
    def address(c: Row, sequence: int, k: int) -> int:
        left = c[LEFT]
        if sequence in (INPUT_SEQUENCE, RIGHT_SEQUENCE):
            return get_buffer_word(c, k)
        if left == NONE:
            return NONE
        if sequence == STACK_SEQUENCE:
            return find_stack_word(c, POPPED, left, k - 1) if k else left
        if sequence == LEFT_SEQUENCE:
            return left - k if k < left else NONE
        if sequence == HEADLESS_SEQUENCE:
            for _ in range(k + 1):
                left = find_headless_word(c, left)
            return left
        return find_context_word(c, k, sequence == LEFT_CONTEXT)
