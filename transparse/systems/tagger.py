"""Tagging from left to right, in three moves per word. Each adds an arc from the word to itself.

    UPOS(t)    set the part of speech of word i
    MORPH(m)   set its XPOS and FEATS together, to a pair that occurred with t
    LEMMA(r)   set its lemma by a rule that occurred with t, and advance to word i + 1

`TagSystem` converts between these labels and the columns of a sentence.
"""

from collections.abc import Sequence

import attrs

from transparse.core.jit import Ints
from transparse.core.sentence import Sentence
from transparse.systems.state_layout import (
    GOLD_LABEL,
    LABEL,
    LENGTH,
    NONE,
    OWN_FIELDS,
    OWN_REGISTERS,
    REGISTERS,
    Gold,
    Row,
)
from transparse.systems.tag_system import STAGE_COUNT, TagSystem, get_label_set_index

UPOS, MORPH, LEMMA = range(STAGE_COUNT)

FOCUS = (REGISTERS, OWN_REGISTERS)  # i
NEXT_MOVE = (REGISTERS, OWN_REGISTERS + 1)
MORPHOLOGY = OWN_FIELDS  # each word's MORPH label; the field LABEL has its UPOS


@attrs.frozen(slots=False)
class Tagger(TagSystem):
    moves = ("UPOS", "MORPH", "LEMMA")
    fields = MORPHOLOGY + 1
    keeps_arcs_by = "cost"  # all costs are 0
    sequences = ("Input",)
    outputs = (("UPOS", LABEL), ("FEATS", MORPHOLOGY))
    feature_models = ("tags", "tags-single")
    focus = (("Input", 0),)

    def prepare(self, states: Ints, sentences: Sequence[Sentence]) -> None:
        states[:, *FOCUS], states[:, *NEXT_MOVE] = 1, UPOS

    @staticmethod
    def is_final(c: Row) -> bool:
        return c[FOCUS] > c[LENGTH]

    @staticmethod
    def why_not(c: Row, move: int) -> str:
        return "" if move == c[NEXT_MOVE] else "a word takes UPOS, MORPH and LEMMA in that order"

    @staticmethod
    def arc(c: Row, move: int) -> tuple[int, int, int]:
        return c[FOCUS], c[FOCUS], get_label_set_index(move, c[LABEL, c[FOCUS]])

    @staticmethod
    def apply(c: Row, move: int, label: int) -> None:
        c[NEXT_MOVE] = (move + 1) % STAGE_COUNT
        if move == LEMMA:
            c[FOCUS] += 1
        else:
            c[LABEL if move == UPOS else MORPHOLOGY, c[FOCUS]] = label

    @staticmethod
    def oracle(c: Row, gold: Gold) -> tuple[int, int]:
        return c[NEXT_MOVE], gold[STAGE_COUNT * (c[FOCUS] - 1) + c[NEXT_MOVE], GOLD_LABEL]

    @staticmethod
    def address(c: Row, sequence: int, k: int) -> int:
        return c[FOCUS] + k if c[FOCUS] + k <= c[LENGTH] else NONE
