"""Arc-standard with SWAP, which builds any tree (Nivre 2009).

    SWAP   move s₁ back to the buffer; it must precede s₀ in the sentence

The oracle sorts the words into the order in which the tree is projective. With the option `lazy`
(Nivre, Kuhlmann and Hall 2009), it postpones SWAP while the first word of the buffer is in the
same maximal projective component as s₀.

Features address the configuration as in MaltParser's `stacklazy`: an arc joins Stack[1] and
Stack[0], Input is the swapped words, and Lookahead the rest of the buffer. Buffer is both.
"""

from collections.abc import Sequence

import attrs
import numpy as np

from transparse.core.jit import Ints, helper
from transparse.core.options import SwapOptions
from transparse.core.sentence import Sentence
from transparse.systems.actions import Arc
from transparse.systems.bottom_up import (
    NEXT,
    SHIFT,
    BottomUp,
    apply_move,
    get_lookahead_word,
    get_oracle_action,
    get_precondition_error,
)
from transparse.systems.partial_trees import remove_crossing_arcs
from transparse.systems.projective_order import (
    compute_projective_components,
    compute_projective_order,
    count_inversions,
)
from transparse.systems.pseudo_projective import find_crossing_arcs
from transparse.systems.state_layout import (
    DEPTH,
    GOLD_HEAD,
    LENGTH,
    NONE,
    OWN_REGISTERS,
    REGISTERS,
    ROOT,
    Gold,
    Row,
    peek,
    pop,
    push,
)

SWAP = len(BottomUp.moves)
STACK_SEQUENCE, INPUT_SEQUENCE, LOOKAHEAD_SEQUENCE, BUFFER_SEQUENCE = range(4)  # in `sequences`

# The words that SWAP returned to the front of the buffer form a second stack.
SWAPPED, SWAPPED_COUNT = BottomUp.fields, (REGISTERS, OWN_REGISTERS + 3)

# Additional columns of `Gold`: a word's rank in the projective order, and its component.
GOLD_ORDER, GOLD_COMPONENT = 6, 7

# The oracle swaps at most the pairs of words that its order inverts. No sentence of up to 63 words
# has more pairs than this.
MAX_FIXED_INVERSIONS = 2000


@helper
def get_buffer_word(c: Row, k: int) -> int:
    if k < c[SWAPPED_COUNT]:
        return c[SWAPPED, c[SWAPPED_COUNT] - 1 - k]
    return get_lookahead_word(c, k - c[SWAPPED_COUNT])


@attrs.frozen(slots=False)
class Swap(BottomUp):
    Options = SwapOptions
    moves = (*BottomUp.moves, "SWAP")
    fields = SWAPPED + 1
    sequences = ("Stack", "Input", "Lookahead", "Buffer")
    focus = (("Stack", 1), ("Stack", 0), ("Buffer", 0))

    def prepare(self, states: Ints, sentences: Sequence[Sentence]) -> None:
        super().prepare(states, sentences)
        states[:, *SWAPPED_COUNT] = 0

    @staticmethod
    def is_final(c: Row) -> bool:
        return c[NEXT] > c[LENGTH] and c[SWAPPED_COUNT] == c[DEPTH] == 0

    @staticmethod
    def why_not(c: Row, move: int) -> str:
        if move == SWAP and c[DEPTH] >= 2 and peek(c, 1) > peek(c, 0):
            return "the two words on top of the stack have been swapped already"
        return get_precondition_error(c, move, get_buffer_word(c, 0) == ROOT)

    @staticmethod
    def apply(c: Row, move: int, label: int) -> None:
        if move == SWAP:
            top = pop(c)
            c[SWAPPED, c[SWAPPED_COUNT]] = pop(c)
            c[SWAPPED_COUNT] += 1
            push(c, top)
        elif move == SHIFT and c[SWAPPED_COUNT] > 0:
            push(c, get_buffer_word(c, 0))
            c[SWAPPED_COUNT] -= 1
        else:
            apply_move(c, move, label)

    @staticmethod
    def oracle(c: Row, gold: Gold) -> tuple[int, int]:
        top, second, front = peek(c, 0), peek(c, 1), get_buffer_word(c, 0)
        move, label = get_oracle_action(c, gold, front == ROOT)
        if move != SHIFT or not NONE < second < top:
            return move, label
        if gold[second - 1, GOLD_ORDER] < gold[top - 1, GOLD_ORDER]:
            return SHIFT, NONE
        is_postponed = (
            front != ROOT and gold[top - 1, GOLD_COMPONENT] == gold[front - 1, GOLD_COMPONENT]
        )
        return SHIFT if is_postponed else SWAP, NONE

    @staticmethod
    def address(c: Row, sequence: int, k: int) -> int:
        if sequence == STACK_SEQUENCE:
            return peek(c, k)
        if sequence == LOOKAHEAD_SEQUENCE:
            return get_lookahead_word(c, k)
        if sequence == INPUT_SEQUENCE and k >= c[SWAPPED_COUNT]:
            return NONE
        return get_buffer_word(c, k)

    @staticmethod
    def own_address(sequence: str, k: int) -> tuple[str, int]:
        if sequence == "Stack":
            return "Stack", k + 1
        return ("Buffer", k - 1) if k else ("Stack", 0)

    def encode_gold(self, arcs: Sequence[Arc]) -> Gold:
        gold = super().encode_gold(arcs)
        heads = gold[:, GOLD_HEAD].tolist()
        order = components = list(range(len(heads)))
        is_partial = NONE in heads
        if remove_crossing_arcs(heads) != heads if is_partial else find_crossing_arcs(heads):
            order = compute_projective_order([max(head, ROOT) for head in heads])
            if self.options.lazy and not is_partial:
                components = compute_projective_components(heads)
        return np.column_stack([gold, order, components]).astype(np.int32)

    def get_fixed_arcs(self, sentence: Sentence) -> list[Arc]:
        """Arcs that need too many swaps are left out, as in a projective system, and added later.

        Each step of the search runs the oracle to the end, so its derivation must stay linear.
        """
        arcs = super().get_fixed_arcs(sentence)
        heads = [arc.head for arc in arcs]
        order = compute_projective_order([max(head, ROOT) for head in heads])
        if count_inversions(order) <= MAX_FIXED_INVERSIONS:
            return arcs
        return [
            arc._replace(head=head)
            for arc, head in zip(arcs, remove_crossing_arcs(heads), strict=True)
        ]
