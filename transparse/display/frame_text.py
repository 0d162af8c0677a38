"""The text of a sentence, with the predicate and the argument spans of one frame marked."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from transparse.core.multiword_tokens import format_phrase
from transparse.core.spacing_attributes import parse_spaces_after
from transparse.display.diagram import Diagram, DiagramArc
from transparse.display.text_metrics import format_display_text
from transparse.display.text_wrapping import Segment, split_words

_MAX_SPAN_CHARACTERS, _MAX_CONTEXT_CHARACTERS = 300, 80


class TextSpan(NamedTuple):
    """Consecutive words that the same arcs cover. Text outside the frame has no arcs."""

    text: str
    arcs: list[DiagramArc]
    space_after: str

    @property
    def style(self) -> str:
        if any(arc.error_type or arc.gold_phrase for arc in self.arcs):
            return "wrong"
        return "roleset" if any(arc.is_roleset for arc in self.arcs) else "role"


def mark_frame(diagram: Diagram, frame: Sequence[DiagramArc]) -> list[TextSpan]:
    """Split the text where the predicted arcs of `frame` change, if one `has_text`."""
    arcs = [arc for arc in frame if arc.error_type != "missed"]
    if not any(arc.has_text for arc in arcs):
        return []
    covering_arcs: list[list[DiagramArc]] = [[] for _ in diagram.forms]
    for arc in arcs:
        first, last = arc.span or (arc.dependent, arc.dependent)
        for index in range(first - 1, last):
            covering_arcs[index].append(arc)
    spans, stop = [], 0
    for span_arcs, run in groupby(covering_arcs):
        indices = range(stop, stop := stop + len(list(run)))
        text = format_phrase(diagram.forms, diagram.token_misc, diagram.multiword_tokens, indices)
        max_length = _MAX_SPAN_CHARACTERS if span_arcs else _MAX_CONTEXT_CHARACTERS
        has_space = stop < len(diagram.forms) and parse_spaces_after(diagram.token_misc[stop - 1])
        spans.append(
            TextSpan(format_display_text(text, max_length), span_arcs, " " * bool(has_space))
        )
    return spans


def format_bracketed_text(spans: Sequence[TextSpan]) -> Iterator[Segment]:
    """Yield the words of `[A0 She] [leave.01 left] early.`, with their styles."""
    for span in spans:
        if span.arcs:
            labels = "|".join(arc.marked_label + arc.description_suffix for arc in span.arcs)
            yield f"[{labels} ", f"{span.style} bold"
            yield from split_words(f"{span.text}]{span.space_after}", span.style)
        else:
            yield from split_words(span.text + span.space_after, "")
