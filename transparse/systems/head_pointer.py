"""SHIFT and ARC-p, the moves of `shift_arc`, for semantic role graphs (Fernández-González 2023).

Only predicates, the words with an arc from the root, have arguments. So an earlier p must have its
root arc, and pointing at a later p requires that word to take one.
"""

from collections.abc import Sequence

import attrs

from transparse.core.jit import Ints, helper
from transparse.core.sentence import Sentence
from transparse.systems.base import BOUNDARY, NO_ARC
from transparse.systems.role_system import ROLES, SENSES, RoleSystem
from transparse.systems.shift_arc import (
    FIRST_FREE_REGISTER,
    FOCUS,
    HEAD_SEQUENCE,
    LAST_HEAD,
    OUT_OF_ORDER,
    apply_move,
    find_remaining_gold_arcs,
    is_input_exhausted,
    locate_word,
    skips_head,
)
from transparse.systems.state_layout import (
    GOLD_HEAD,
    GOLD_LABEL,
    NONE,
    OWN_FIELDS,
    REGISTERS,
    ROOT,
    Gold,
    Row,
)

PREDICATE_COUNT = (REGISTERS, FIRST_FREE_REGISTER)  # Σ itself is not stored

STATUS = OWN_FIELDS  # of each word, one of the four values below
PREDICATES = OWN_FIELDS + 1  # those found so far, in order
UNDECIDED, MUST_BE_PREDICATE, IS_PREDICATE, NOT_PREDICATE = range(4)


@helper
def find_next_gold_arc(c: Row, gold: Gold) -> tuple[int, int]:
    """Return the head and label of the first gold arc that word i can still take."""
    start, end = find_remaining_gold_arcs(c, gold)
    for index in range(start, end):
        head = gold[index, GOLD_HEAD]
        if head == ROOT or head > c[FOCUS] or c[STATUS, head] == IS_PREDICATE:
            return head, gold[index, GOLD_LABEL]
    return NONE, NONE


@attrs.frozen(slots=False)
class HeadPointer(RoleSystem):
    moves = ()
    points = shifts_by_pointing = True
    fields = PREDICATES + 1
    keeps_arcs_by = "cost"
    sequences = ("Input", "Head", "Predicate")
    feature_models = ("roles", "roles-single")
    tree_feature_models = ("roles-tree", "roles-single", "roles-gate")
    focus = (("Input", 0), ("Head", 0))
    sums_focus = True

    def prepare(self, states: Ints, sentences: Sequence[Sentence]) -> None:
        states[:, *FOCUS] = 1
        states[:, *PREDICATE_COUNT] = 0
        states[:, STATUS] = NOT_PREDICATE if self.options.given_predicates else UNDECIDED
        if self.options.given_predicates:
            for c, sentence in zip(states, sentences, strict=True):
                c[STATUS, self.get_given_predicates(sentence)] = MUST_BE_PREDICATE

    @staticmethod
    def is_final(c: Row) -> bool:
        return is_input_exhausted(c)

    @staticmethod
    def why_not(c: Row, p: int) -> str:
        i = c[FOCUS]
        if p != ROOT and c[STATUS, i] == MUST_BE_PREDICATE:
            return "the word is a predicate, and has to take its arc from the root first"
        if p == i:
            return ""
        if p <= c[LAST_HEAD]:
            return OUT_OF_ORDER
        status = c[STATUS, i if p == ROOT else p]
        if status == NOT_PREDICATE or (ROOT < p < i and status != IS_PREDICATE):
            return "the word is not a predicate" if p == ROOT else "only a predicate has arguments"
        return ""

    @staticmethod
    def arc(c: Row, p: int) -> tuple[int, int, int]:
        if p == c[FOCUS]:
            return NO_ARC
        return p, c[FOCUS], SENSES if p == ROOT else ROLES

    @staticmethod
    def apply(c: Row, p: int, label: int) -> None:
        i = c[FOCUS]
        apply_move(c, p, label)
        if p == ROOT:
            c[STATUS, i] = IS_PREDICATE
            c[PREDICATES, c[PREDICATE_COUNT]] = i
            c[PREDICATE_COUNT] += 1
        elif p > i:
            c[STATUS, p] = MUST_BE_PREDICATE

    @staticmethod
    def oracle(c: Row, gold: Gold) -> tuple[int, int]:
        """Take word i's heads in ascending order; then SHIFT."""
        head, label = find_next_gold_arc(c, gold)
        if c[STATUS, c[FOCUS]] == MUST_BE_PREDICATE and head != ROOT:  # after a wrong arc
            return ROOT, NONE
        return (c[FOCUS], NONE) if head == NONE else (head, label)

    @staticmethod
    def cost(c: Row, p: int, gold: Gold) -> int:
        """1 if `p` skips a gold head. A wrong arc costs nothing, so this is no dynamic oracle."""
        head, _ = find_next_gold_arc(c, gold)
        return int(skips_head(c, p, head))

    @staticmethod
    def address(c: Row, sequence: int, k: int) -> int:
        if sequence <= HEAD_SEQUENCE:
            return locate_word(c, sequence, k)
        return c[PREDICATES, c[PREDICATE_COUNT] - 1 - k] if k < c[PREDICATE_COUNT] else NONE

    def get_deferred_label_sets(self) -> Sequence[int]:
        return (SENSES,)

    @classmethod
    def get_feature_sequences(cls) -> tuple[str, ...]:
        """A feature model is read before the corpus shows whether Boundary will be needed."""
        return *super().get_feature_sequences(), BOUNDARY
