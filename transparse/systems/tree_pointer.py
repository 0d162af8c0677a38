"""Left-to-right pointing (Fernández-González and Gómez-Rodríguez 2019), which builds any tree.

    ARC-p   add p → i and advance to word i + 1

The arc may not close a cycle, nor add a second root unless the treebank has several.
"""

from collections.abc import Sequence

import attrs
import numpy as np

from transparse.core.jit import Ints, Mask, helper, kernel
from transparse.core.options import NoOptions
from transparse.core.sentence import Sentence
from transparse.systems.batch_rules import ILLEGAL_COST
from transparse.systems.state_layout import (
    HEAD,
    LENGTH,
    NONE,
    OWN_REGISTERS,
    RDEP,
    REGISTERS,
    ROOT,
    SUBTREE_ROOT,
    Gold,
    Row,
    attach_subtree,
)
from transparse.systems.tree_system import TreeSystem, gold_head, gold_label, tree_arc

FOCUS = (REGISTERS, OWN_REGISTERS)  # i
MANY_ROOTS = (REGISTERS, OWN_REGISTERS + 1)


@helper
def is_root_unavailable(c: Row) -> bool:
    return c[RDEP, ROOT] != NONE and c[MANY_ROOTS] == 0


@helper
def has_conflict(c: Row, p: int, gold: Gold) -> bool:
    """Whether p → i and the remaining gold arcs would form a cycle or a second root."""
    if p == ROOT:
        has_later_root = False
        for word in range(c[FOCUS] + 1, c[LENGTH] + 1):
            has_later_root |= gold_head(gold, word) == ROOT
        return is_root_unavailable(c) or (has_later_root and c[MANY_ROOTS] == 0)
    for _ in range(c[LENGTH]):  # the path of heads may lead into another cycle
        if p <= ROOT or p == c[FOCUS]:
            break
        p = c[HEAD, p] if p < c[FOCUS] else gold_head(gold, p)
    return p == c[FOCUS]


@kernel
def _find_conflicts(c: Row, gold: Gold) -> Mask:
    """`has_conflict` for every p, in linear time: a path stops at the first visited word."""
    result = np.zeros(c[LENGTH] + 1, np.bool_)
    visited_from = np.full(c[LENGTH] + 1, NONE, np.int32)
    visited_from[ROOT], visited_from[c[FOCUS]], result[c[FOCUS]] = ROOT, c[FOCUS], True
    for start in range(1, c[LENGTH] + 1):
        word = start
        while visited_from[word] == NONE:
            visited_from[word] = start
            word = max(ROOT, c[HEAD, word] if word < c[FOCUS] else gold_head(gold, word))
        result[start] = result[visited_from[word]]
    result[ROOT] = has_conflict(c, ROOT, gold)
    return result


@kernel
def _compute_batch_costs(
    states: Ints, state_indices: Ints, sentence_indices: Ints, legal: Mask, gold: Gold, bounds: Ints
) -> Ints:
    """`TreePointer.cost` for every legal choice, in linear time per configuration."""
    costs = np.full(legal.shape, ILLEGAL_COST, np.int32)
    for row, sentence_index in enumerate(sentence_indices):
        c, tree = (
            states[state_indices[row]],
            gold[bounds[sentence_index] : bounds[sentence_index + 1]],
        )
        conflicts, head = _find_conflicts(c, tree), gold_head(tree, c[FOCUS])
        loses_head = int(head != NONE and not conflicts[head])
        for p in range(c[LENGTH] + 1):
            if legal[row, p]:
                costs[row, p] = 0 if p == head else int(conflicts[p]) + loses_head
    return costs


@attrs.frozen(slots=False)
class TreePointer(TreeSystem):
    Options = NoOptions
    moves, points, feature_models = (), True, ("heads", "heads-single")
    has_costs, keeps_arcs_by = True, "cost"
    fields = SUBTREE_ROOT + 1
    sequences = ("Input",)
    focus = (("Input", 0),)
    compute_batch_costs = staticmethod(_compute_batch_costs)

    def prepare(self, states: Ints, sentences: Sequence[Sentence]) -> None:
        states[:, *FOCUS], states[:, *MANY_ROOTS] = 1, self.many_roots
        states[:, SUBTREE_ROOT] = range(states.shape[2])

    @staticmethod
    def is_final(c: Row) -> bool:
        return c[FOCUS] > c[LENGTH]

    @staticmethod
    def why_not(c: Row, p: int) -> str:
        if p == ROOT and is_root_unavailable(c):
            return "another word is the root"
        return "the arc would close a cycle" if c[SUBTREE_ROOT, p] == c[FOCUS] else ""

    @staticmethod
    def arc(c: Row, p: int) -> tuple[int, int, int]:
        return tree_arc(p, c[FOCUS])

    @staticmethod
    def apply(c: Row, p: int, label: int) -> None:
        attach_subtree(c, p, c[FOCUS], label)
        c[FOCUS] += 1

    @staticmethod
    def oracle(c: Row, gold: Gold) -> tuple[int, int]:
        return gold_head(gold, c[FOCUS]), gold_label(gold, c[FOCUS])

    @staticmethod
    def cost(c: Row, p: int, gold: Gold) -> int:
        """A wrong head loses the gold arc if that is still reachable, and a conflict one more."""
        head = gold_head(gold, c[FOCUS])
        if p == head:
            return 0
        return int(has_conflict(c, p, gold)) + int(head != NONE and not has_conflict(c, head, gold))

    @staticmethod
    def address(c: Row, sequence: int, k: int) -> int:
        return c[FOCUS] + k if c[FOCUS] + k <= c[LENGTH] else NONE
