"""`srl-pointer` for a corpus with spans: after each role, it points at the two ends of its span.

    SHIFT     as in `shift_arc`, but a move of its own
    ARC-p     as in `head_pointer`; word i may not be in the latest span of p
    POINT-s   after a role's ARC-p: its span starts at s ≤ i, after the latest span of p
    POINT-e   after POINT-s: the span ends at e ≥ i

Neither end may be on the other side of p. A predicate takes its arguments from left to right, so
its spans overlap neither each other nor the predicate.
"""

from collections.abc import Sequence
from functools import cache, cached_property
from typing import Self

import attrs
import numpy as np

from transparse.core.annotation import Frame
from transparse.core.frame_columns import ARGUMENT_HEADS, ARGUMENT_SPANS
from transparse.core.jit import Ints, helper
from transparse.core.options import RoleOptions
from transparse.core.sentence import Sentence
from transparse.systems.actions import Arc, BatchDerivations
from transparse.systems.base import NO_ARC
from transparse.systems.head_pointer import PREDICATE_COUNT, HeadPointer
from transparse.systems.output_interface import ArcChecker
from transparse.systems.role_graph import get_role_names, get_sense
from transparse.systems.role_spans import (
    align_frame,
    attach_spans,
    count_stored_spans,
    encode_spans,
    find_disjoint_spans,
    find_next_span,
    find_wrong_spans,
)
from transparse.systems.shift_arc import FOCUS, LAST_HEAD
from transparse.systems.span_columns import replace_frames
from transparse.systems.state_layout import LENGTH, NONE, REGISTERS, ROOT, Gold, Row

SHIFT, FIRST_TARGET = 0, 1  # choices

STEP = (REGISTERS, PREDICATE_COUNT[1] + 1)  # one of the three values below
START_STEP, ARC_STEP, END_STEP = -1, 0, 1  # as `get_boundary_directions` returns them
LATEST_END = HeadPointer.fields  # of each predicate, the last word of its latest span
START_SEQUENCE = len(HeadPointer.sequences)

# The rules of the other steps. Compiled code can call only helpers, and no methods.
_why_not, _arc = helper(HeadPointer.why_not), helper(HeadPointer.arc)
_apply, _oracle = helper(HeadPointer.apply), helper(HeadPointer.oracle)
_cost, _address = helper(HeadPointer.cost), helper(HeadPointer.address)


@helper
def get_word(c: Row, choice: int) -> int:
    """Return the word that `choice` points at. For SHIFT that is word i, as in `head_pointer`."""
    return c[FOCUS] if choice == SHIFT else choice - FIRST_TARGET


@helper
def get_boundary_range(c: Row) -> tuple[int, int]:
    """Return the first and the last word that a boundary step may point at."""
    i, p = c[FOCUS], c[LAST_HEAD]
    if c[STEP] == START_STEP:
        return max(c[LATEST_END, p], p if p < i else ROOT) + 1, i
    return i, p - 1 if p > i else c[LENGTH]


@attrs.frozen(slots=False)
class SpanPointer(HeadPointer):
    moves = ("SHIFT",)  # type: ignore[assignment]
    shifts_by_pointing, has_boundaries = False, True
    metric = "span_f1"
    predicted_columns = (*HeadPointer.predicted_columns, ARGUMENT_HEADS, ARGUMENT_SPANS)  # type: ignore[assignment]
    fields = LATEST_END + 1
    # Start[0] and End[0] are word i, but each only in its step. They tell a network the step.
    sequences = (*HeadPointer.sequences, "Start", "End")  # type: ignore[assignment]
    focus = (*HeadPointer.focus, ("Start", 0), ("End", 0))  # type: ignore[assignment]
    sums_focus = False

    has_spans: bool = attrs.field(default=True, kw_only=True)  # marks the class in a model file

    def prepare(self, states: Ints, sentences: Sequence[Sentence]) -> None:
        super().prepare(states, sentences)
        states[:, *STEP] = ARC_STEP

    @staticmethod
    def why_not(c: Row, choice: int) -> str:
        word = get_word(c, choice)
        if c[STEP] != ARC_STEP:
            first, last = get_boundary_range(c)
            if choice == SHIFT:
                return "the role needs both ends of its span first"
            if not first <= word <= last:
                return "a span contains its argument, and neither the predicate nor another span"
            return ""
        if choice != SHIFT and word == c[FOCUS]:
            return "a word can't point at itself"
        if choice != SHIFT and c[LATEST_END, word] >= c[FOCUS]:
            return "the word is in another span of that predicate"
        return _why_not(c, word)

    @staticmethod
    def arc(c: Row, choice: int) -> tuple[int, int, int]:
        return _arc(c, get_word(c, choice)) if c[STEP] == ARC_STEP else NO_ARC

    @staticmethod
    def apply(c: Row, choice: int, label: int) -> None:
        if c[STEP] == ARC_STEP:
            _apply(c, get_word(c, choice), label)
            c[STEP] = START_STEP if c[LAST_HEAD] > ROOT else ARC_STEP
        elif c[STEP] == START_STEP:
            c[STEP] = END_STEP
        else:
            c[STEP], c[LATEST_END, c[LAST_HEAD]] = ARC_STEP, get_word(c, choice)

    @staticmethod
    def oracle(c: Row, gold: Gold) -> tuple[int, int]:
        """As in `head_pointer`. A role without a gold span gets only word i."""
        if c[STEP] == ARC_STEP:
            word, label = _oracle(c, gold)
            return SHIFT if word == c[FOCUS] else FIRST_TARGET + word, label
        argument, start, end = find_next_span(gold, c[LAST_HEAD], c[FOCUS])
        if argument != c[FOCUS] or start == NONE:
            return FIRST_TARGET + c[FOCUS], NONE
        word = end if c[STEP] == END_STEP else max(start, get_boundary_range(c)[0])
        return FIRST_TARGET + word, NONE

    @staticmethod
    def cost(c: Row, choice: int, gold: Gold) -> int:
        """1 if `choice` skips a gold head, or alters or covers a gold span. No dynamic oracle."""
        i, word = c[FOCUS], get_word(c, choice)
        if c[STEP] == ARC_STEP:
            argument, start, _ = find_next_span(gold, word, i)
            is_inside = choice != SHIFT and start != NONE and start <= i < argument
            return int(is_inside or _cost(c, word, gold) > 0)
        argument, start, end = find_next_span(gold, c[LAST_HEAD], i)
        if argument == i and start != NONE:
            return int(word != (start if c[STEP] == START_STEP else end))
        argument, start, _ = find_next_span(gold, c[LAST_HEAD], i + 1)
        return int(argument != NONE and word >= (argument if start == NONE else start))

    @staticmethod
    def address(c: Row, sequence: int, k: int) -> int:
        if sequence < START_SEQUENCE:
            return _address(c, sequence, k)
        step = START_STEP if sequence == START_SEQUENCE else END_STEP
        return c[FOCUS] if k == 0 and c[STEP] == step else NONE

    def get_boundary_directions(self, states: Ints, state_indices: Ints) -> Ints:
        return states[:, *STEP][state_indices]

    # Conversion between frames and derivations

    @classmethod
    def fit(
        cls, sentences: Sequence[Sentence], options: RoleOptions, columns: Sequence[str]
    ) -> tuple[Self, list[list[Arc]]]:
        """If the model reads a predicted tree, each argument becomes its span's head in that."""
        frame_lists = []
        for sentence in sentences:
            # Until the earlier stage has run, a sentence may have no tree.
            tree = sentence.create_span_finder() if "head" in columns else None
            heads = tree.heads if tree else None
            frames = sentence.fill_spans(sentence.bare_frames)
            frame_lists.append([align_frame(frame, heads) for frame in frames])
        system, gold = cls.fit_frames(sentences, frame_lists, options, columns)
        return system, list(map(attach_spans, gold, frame_lists))

    def get_gold_arcs(self, sentence: Sentence) -> list[Arc]:
        frames = sentence.fill_spans(sentence.bare_frames)
        return attach_spans(super().get_gold_arcs(sentence), frames)

    def get_fixed_arcs(self, sentence: Sentence) -> list[Arc]:
        return attach_spans(super().get_fixed_arcs(sentence), sentence.bare_frames)

    def encode_gold(self, arcs: Sequence[Arc]) -> Gold:
        return np.hstack([super().encode_gold(arcs), encode_spans(arcs)])

    def annotate(
        self, sentences: Sequence[Sentence], derivations: BatchDerivations
    ) -> list[Sentence]:
        steps = np.flatnonzero(derivations.head != NONE)
        indices, _, labels, heads, words = (field[steps] for field in derivations)
        # A role's span is the next two choices. That of a role on the predicate is the predicate.
        is_root, spans = heads == ROOT, np.array([words, words])
        spans[:, ~is_root] = derivations.choice[steps[~is_root] + [[1], [2]]] - FIRST_TARGET
        rows = np.cumsum([-1, *map(len, sentences)])[indices] + np.where(is_root, words, heads)
        lemmas = self.create_lemma_reader(sentences)(indices[is_root], words[is_root])
        senses = (get_sense(self.labels[label]) for label in labels[is_root].tolist())
        rolesets = map(cache(self.get_roleset), lemmas, senses)
        roles = (
            (row, name, word, start, end)
            for row, is_root_label, label, word, start, end in zip(
                *(field.tolist() for field in (rows, is_root, labels, words, *spans)), strict=True
            )
            for name in self._role_names[is_root_label][label]
        )
        predicates = dict(zip(rows[is_root].tolist(), rolesets, strict=True))
        return replace_frames(sentences, predicates, roles)

    @cached_property
    def _role_names(self) -> list[list[list[str]]]:
        """The roles of each label, on an arc from a predicate and on an arc from the root."""
        return [
            [get_role_names(label, is_root) for label in self.labels] for is_root in (False, True)
        ]

    def get_training_warnings(
        self, sentences: Sequence[Sentence], gold: Sequence[list[Arc]]
    ) -> list[str]:
        span_count, role_count = count_stored_spans(sentences)
        warnings = [f"Learning the spans of {span_count:,} roles."]
        if span_count < role_count:
            warnings.append(
                f"{role_count - span_count:,} roles have no span. "
                "Each gets that of the tree, or else only its head."
            )
        frames = (frame for sentence in sentences for frame in sentence.bare_frames)
        if trimmed_count := sum(map(_count_trimmed_spans, frames)):
            warnings.append(
                f"Trimmed {trimmed_count:,} spans that lack their head, "
                "or overlap the predicate or another span."
            )
        return warnings

    def is_exact_match(self, gold: Sentence, predicted: Sentence) -> bool:
        return super().is_exact_match(gold, predicted) and not find_wrong_spans(gold, predicted)

    def create_arc_checker(self, gold: Sentence, predicted: Sentence) -> ArcChecker:
        """A role is correct if its labels and its span are, whichever word is its head."""
        is_correct = super().create_arc_checker(gold, predicted)
        if not gold.has_spans:
            return is_correct
        wrong_arcs = find_wrong_spans(gold, predicted)
        return lambda head, word: (head, word) not in wrong_arcs if head else is_correct(head, word)


def _count_trimmed_spans(frame: Frame) -> int:
    spans = find_disjoint_spans(frame)
    return sum(role.span not in (None, spans.get(role.argument)) for role in frame.roles)
