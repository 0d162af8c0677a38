"""Frames whose spans do not overlap, which brackets and BIO tags require."""

from transparse.core.annotation import Frame, Role, Span
from transparse.core.frame_columns import PREDICATE_LABEL, PREDICATE_SPANS, parse_labeled_spans
from transparse.core.sentence import Sentence


def flatten_frames(sentence: Sentence) -> list[Frame]:
    """Return the frames of `make_spans_disjoint`, with the predicate's words as roles too."""
    return [
        Frame(
            frame.predicate,
            frame.roleset,
            sorted(
                [*_get_predicate_roles(sentence, frame.predicate), *frame.roles],
                key=lambda role: role.argument,
            ),
        )
        for frame in make_spans_disjoint(sentence)
    ]


def make_spans_disjoint(sentence: Sentence) -> list[Frame]:
    """Return the frames, with a span for each role that overlaps no other, nor the predicate.

    A span is trimmed around its head until it excludes the predicate, the other heads and the
    spans to its left. A role is omitted if its head is the predicate or that of an earlier role.
    Without a stored span or a tree, the span is the head.
    """
    frames = []
    for frame in sentence.fill_spans(sentence.bare_frames):
        occupied_words = {frame.predicate}
        for role in _get_predicate_roles(sentence, frame.predicate):
            occupied_words.update(_get_words(role))
        roles = []
        for role in frame.roles:
            if role.argument not in occupied_words:
                occupied_words.add(role.argument)
                roles.append(role)
        trimmed_roles = [
            Role(role.argument, role.label, span=trim_span(role, occupied_words)) for role in roles
        ]
        frames.append(Frame(frame.predicate, frame.roleset, trimmed_roles))
    return frames


def trim_span(role: Role, occupied_words: set[int]) -> Span:
    """Extend the head over the unoccupied words of its span, and add those to `occupied_words`."""
    words, first, last = _get_words(role), role.argument, role.argument
    while first - 1 in words and first - 1 not in occupied_words:
        first -= 1
    while last + 1 in words and last + 1 not in occupied_words:
        last += 1
    occupied_words.update(range(first, last + 1))
    return first, last


def _get_words(role: Role) -> range:
    first, last = role.span or (role.argument, role.argument)
    return range(first, last + 1)


def _get_predicate_roles(sentence: Sentence, predicate: int) -> list[Role]:
    """Return `V`, which may include a particle, and any `C-V`."""
    cell = sentence.column(PREDICATE_SPANS)[predicate - 1]
    entries = parse_labeled_spans(sentence, predicate, cell)
    return [
        Role(span[0], label, span=span)
        for label, span in entries or [(PREDICATE_LABEL, (predicate, predicate))]
    ]
