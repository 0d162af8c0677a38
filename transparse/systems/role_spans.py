"""The spans of roles, as `span_pointer` learns them: made disjoint, and encoded for its oracle."""

from collections.abc import Iterable, Sequence

import numpy as np

from transparse.core.annotation import Frame, Role, Span
from transparse.core.jit import helper
from transparse.core.sentence import Sentence
from transparse.formats.flat_spans import trim_span
from transparse.systems.actions import Arc
from transparse.systems.state_layout import GOLD_LABEL, NONE, Gold

# Further columns of `Gold`: the same arcs, but ordered by head and then by dependent. Both ends of
# an unknown span are NONE.
SPAN_PREDICATE, SPAN_ARGUMENT, SPAN_START, SPAN_END = range(GOLD_LABEL + 1, GOLD_LABEL + 5)


class SpanArc(Arc):
    """An arc with the span of its dependent, which is not part of the tuple."""

    span: Span = NONE, NONE


def count_stored_spans(sentences: Iterable[Sentence]) -> tuple[int, int]:
    """Return the number of roles that have a stored span, and of all roles."""
    frames = (frame for sentence in sentences for frame in sentence.bare_frames)
    has_span = [role.span is not None for frame in frames for role in frame.roles]
    return sum(has_span), len(has_span)


def has_mostly_spans(sentences: Sequence[Sentence]) -> bool:
    """Whether at least half of the roles have a stored span."""
    if not any(sentence.has_spans for sentence in sentences):
        return False
    span_count, role_count = count_stored_spans(sentences)
    return 2 * span_count >= role_count > 0


def find_disjoint_spans(frame: Frame) -> dict[int, Span]:
    """Map each argument that has a span to the part of it that `trim_span` leaves.

    The predicate, which may have a role too, is its own span.
    """
    predicate = frame.predicate
    occupied_words = {predicate, *(role.argument for role in frame.roles)}
    spans = {predicate: (predicate, predicate)}
    for role in frame.roles:
        if role.span and role.argument not in spans:
            spans[role.argument] = trim_span(role, occupied_words)
    return spans


def align_frame(frame: Frame, heads: Sequence[int] | None) -> Frame:
    """Return `frame` with disjoint spans.

    With a tree's `heads`, by word ID, each argument becomes its highest ancestor in its span.
    """
    spans, roles = find_disjoint_spans(frame), []
    for role in frame.roles:
        word = role.argument
        start, end = spans.get(word, (word, word))
        while heads and start <= heads[word] <= end:
            word = heads[word]
        roles.append(Role(word, role.label, span=(start, end)))
    return Frame(frame.predicate, frame.roleset, roles)


def find_wrong_spans(gold: Sentence, predicted: Sentence) -> set[tuple[int, int]]:
    """Return the predicate and argument of each predicted role whose label or span is wrong."""
    gold_roles = {
        (frame.predicate, role.label, role.span)
        for frame in gold.fill_spans(gold.bare_frames)
        for role in frame.roles
    }
    return {
        (frame.predicate, role.argument)
        for frame in predicted.bare_frames
        for role in frame.roles
        if (frame.predicate, role.label, role.span) not in gold_roles
    }


def attach_spans(arcs: Iterable[Arc], frames: Iterable[Frame]) -> list[Arc]:
    """Return `arcs`, which encode `frames`, as instances of `SpanArc`."""
    spans = {frame.predicate: find_disjoint_spans(frame) for frame in frames}
    span_arcs = list(map(SpanArc._make, arcs))
    for arc in span_arcs:
        arc.span = spans.get(arc.head, {}).get(arc.dependent, SpanArc.span)
    return [*span_arcs]


def encode_spans(arcs: Iterable[Arc]) -> Gold:
    """Return the columns from `SPAN_PREDICATE` on."""
    rows = [(arc.head, arc.dependent, *getattr(arc, "span", SpanArc.span)) for arc in arcs]
    return np.array(sorted(rows), np.int32).reshape(-1, 4)


@helper
def find_next_span(gold: Gold, predicate: int, word: int) -> tuple[int, int, int]:
    """Return the first argument of `predicate` from `word` on, and its span; or NONE thrice."""
    start = np.searchsorted(gold[:, SPAN_PREDICATE], predicate)
    end = np.searchsorted(gold[:, SPAN_PREDICATE], predicate + 1)
    row = start + np.searchsorted(gold[start:end, SPAN_ARGUMENT], word)
    if row == end:
        return NONE, NONE, NONE
    return gold[row, SPAN_ARGUMENT], gold[row, SPAN_START], gold[row, SPAN_END]
