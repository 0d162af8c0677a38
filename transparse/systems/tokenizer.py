"""Tokenization from left to right, in one move for each candidate boundary between characters.

CONTINUE      the word goes on
END-WORD      the word ends, and the next one belongs to the same multiword token
END-TOKEN     the word and its token end
END-SENTENCE  the word, its token and its sentence end

Where a word ends as a contraction does, the move also takes a label: `keep` or `rewrite`.
"""

from collections.abc import Sequence
from typing import cast

import attrs

from transparse.core.jit import Ints
from transparse.core.sentence import Sentence
from transparse.systems.base import NO_ARC
from transparse.systems.state_layout import (
    GOLD_LABEL,
    LENGTH,
    NONE,
    OWN_FIELDS,
    OWN_REGISTERS,
    REGISTERS,
    Gold,
    Row,
)
from transparse.systems.token_system import GOLD_MOVE, TokenSystem
from transparse.systems.tokenization.segments import CONTINUE, END_TOKEN
from transparse.systems.tokenization.windows import CAN_REWRITE, RESETS_HISTORY, BoundaryWindow

FOCUS = (REGISTERS, OWN_REGISTERS)  # the boundary to decide
# By boundary: its flags; the move before it, with END-TOKEN for any end of a token; and how many
# CONTINUE moves lead up to it.
FLAGS, PREVIOUS_MOVE, WORD_LENGTH = range(OWN_FIELDS, OWN_FIELDS + 3)

_MAX_WORD_LENGTH = 4


@attrs.frozen(slots=False)
class Tokenizer(TokenSystem):
    moves = ("CONTINUE", "END-WORD", "END-TOKEN", "END-SENTENCE")
    fields = WORD_LENGTH + 1
    sequences = ("Input",)
    outputs = (("MOVE", PREVIOUS_MOVE), ("LENGTH", WORD_LENGTH))
    feature_models = ("tokens", "tokens")
    coarse_margin = 1.1  # a wrong boundary costs several words their tags and heads
    focus = (("Input", 0),)

    def prepare(self, states: Ints, sentences: Sequence[Sentence]) -> None:
        states[:, *FOCUS] = 1
        states[:, PREVIOUS_MOVE], states[:, WORD_LENGTH] = END_TOKEN, 0
        for state, window in zip(states, cast(list[BoundaryWindow], sentences), strict=True):
            state[FLAGS, 1 : len(window) + 1] = window.flags

    @staticmethod
    def is_final(c: Row) -> bool:
        return c[FOCUS] > c[LENGTH]

    @staticmethod
    def why_not(c: Row, move: int) -> str:
        return (
            ""
            if c[FLAGS, c[FOCUS]] >> move & 1
            else "the whitespace at this boundary excludes this move"
        )

    @staticmethod
    def arc(c: Row, move: int) -> tuple[int, int, int]:
        if move == CONTINUE or not c[FLAGS, c[FOCUS]] & CAN_REWRITE:
            return NO_ARC
        return int(c[FOCUS]), int(c[FOCUS]), 0

    @staticmethod
    def apply(c: Row, move: int, label: int) -> None:
        boundary = c[FOCUS]
        c[FOCUS] += 1
        if boundary < c[LENGTH] and not c[FLAGS, boundary] & RESETS_HISTORY:
            c[PREVIOUS_MOVE, boundary + 1] = min(move, END_TOKEN)
            if move == CONTINUE:
                c[WORD_LENGTH, boundary + 1] = min(c[WORD_LENGTH, boundary] + 1, _MAX_WORD_LENGTH)

    @staticmethod
    def oracle(c: Row, gold: Gold) -> tuple[int, int]:
        return gold[c[FOCUS] - 1, GOLD_MOVE], gold[c[FOCUS] - 1, GOLD_LABEL]

    @staticmethod
    def address(c: Row, sequence: int, k: int) -> int:
        return NONE if k else c[FOCUS]  # a later boundary may be in the next window
