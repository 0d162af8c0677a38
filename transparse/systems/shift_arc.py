"""SHIFT and ARC-p, the moves that build any labelled graph (Fernández-González 2023).

In configuration ⟨i, j, Σ⟩, word i is taking its heads from left to right, and j is its last one.

    ARC-p   add p → i and set j = p; needs p > j and p ≠ i
    SHIFT   go to ⟨i + 1, -1, Σ⟩; chosen by pointing at i itself

`head_pointer` and `graph_pointer` add their own preconditions to these moves.
"""

import numpy as np

from transparse.core.jit import helper
from transparse.systems.state_layout import (
    GOLD_DEPENDENT,
    GOLD_HEAD,
    LABEL,
    LDEP,
    LENGTH,
    NONE,
    OWN_REGISTERS,
    RDEP,
    REGISTERS,
    ROOT,
    Gold,
    Row,
)

FOCUS = (REGISTERS, OWN_REGISTERS)  # i
LAST_HEAD = (REGISTERS, OWN_REGISTERS + 1)  # j
FIRST_FREE_REGISTER = OWN_REGISTERS + 2

INPUT_SEQUENCE, HEAD_SEQUENCE = range(2)  # the first two of a system's `sequences`

OUT_OF_ORDER = "a word takes its heads from left to right"  # why p ≤ j is illegal


@helper
def is_input_exhausted(c: Row) -> bool:
    return bool(c[FOCUS] > c[LENGTH])


@helper
def advance_pointer(c: Row, p: int) -> None:
    """Set i and j as SHIFT does if `p` is word i, and otherwise as ARC-p does."""
    if p == c[FOCUS]:
        c[FOCUS], c[LAST_HEAD] = p + 1, NONE
    else:
        c[LAST_HEAD] = p


@helper
def apply_move(c: Row, p: int, label: int) -> None:
    """As `advance_pointer`, and record for features the latest arc of word i and of `p`."""
    i = c[FOCUS]
    advance_pointer(c, p)
    if p != i and p != ROOT:
        c[LABEL, i], c[LDEP if i < p else RDEP, p] = label, i


@helper
def find_remaining_gold_arcs(c: Row, gold: Gold) -> tuple[int, int]:
    """Return the start and end of the rows of `gold` with the heads of word i that follow j."""
    start = np.searchsorted(gold[:, GOLD_DEPENDENT], c[FOCUS])
    end = np.searchsorted(gold[:, GOLD_DEPENDENT], c[FOCUS] + 1)
    return int(start + np.searchsorted(gold[start:end, GOLD_HEAD], c[LAST_HEAD] + 1)), int(end)


@helper
def skips_head(c: Row, p: int, head: int) -> bool:
    """Whether word i can no longer take `head`, which may be NONE, after pointing at `p`."""
    return bool(head != NONE and (p == c[FOCUS] or p > head))


@helper
def locate_word(c: Row, sequence: int, k: int) -> int:
    """Return Input[k], which is word i + k, or Head[k], of which only Head[0] = j exists."""
    if sequence == INPUT_SEQUENCE:
        return c[FOCUS] + k if c[FOCUS] + k <= c[LENGTH] else NONE
    return c[LAST_HEAD] if k == 0 else NONE
