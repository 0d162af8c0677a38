"""Arc-standard (Nivre 2004): a word is attached once it has all its dependents.

    SHIFT         push the first word of the buffer
    LEFT-ARC(r)   add s₀ → s₁ and remove s₁
    RIGHT-ARC(r)  add s₁ → s₀ and pop s₀
    ROOT-ARC(r)   attach s₀ to the root and pop it, once the buffer is empty

The moves and the oracle are implemented in `bottom_up`, since `swap` has them too.

Features address the configuration as in MaltParser's `nivrestandard`, where an arc joins Stack[0]
and Input[0]. WholeStack and Buffer are the stack and the buffer of the paper.
"""

import attrs

from transparse.systems.bottom_up import (
    NEXT,
    BottomUp,
    apply_move,
    get_lookahead_word,
    get_oracle_action,
    get_precondition_error,
)
from transparse.systems.state_layout import DEPTH, LENGTH, Gold, Row, peek

STACK_SEQUENCE, INPUT_SEQUENCE, WHOLE_STACK_SEQUENCE = range(3)  # indices in `sequences`


@attrs.frozen(slots=False)
class ArcStandard(BottomUp):
    sequences = ("Stack", "Input", "WholeStack", "Buffer")
    focus = (("Stack", 0), ("Input", 0), ("Input", 1))

    @staticmethod
    def is_final(c: Row) -> bool:
        return c[NEXT] > c[LENGTH] and c[DEPTH] == 0

    @staticmethod
    def why_not(c: Row, move: int) -> str:
        return get_precondition_error(c, move, c[NEXT] > c[LENGTH])

    @staticmethod
    def apply(c: Row, move: int, label: int) -> None:
        apply_move(c, move, label)

    @staticmethod
    def oracle(c: Row, gold: Gold) -> tuple[int, int]:
        return get_oracle_action(c, gold, c[NEXT] > c[LENGTH])

    @staticmethod
    def address(c: Row, sequence: int, k: int) -> int:
        if sequence == STACK_SEQUENCE:
            return peek(c, k + 1)
        if sequence == INPUT_SEQUENCE:
            return get_lookahead_word(c, k - 1) if k else peek(c, 0)
        return peek(c, k) if sequence == WHOLE_STACK_SEQUENCE else get_lookahead_word(c, k)
