"""The arguments that span scores count, by the rules of the CoNLL-2005 shared task."""

from collections.abc import Hashable, Iterable

from transparse.core.annotation import Frame, Span
from transparse.core.frame_columns import CONTINUATION_PREFIX, PREDICATE_LABEL


def collect_arguments(frames: Iterable[Frame]) -> set[Hashable]:
    """Return each argument as its predicate, its label and the spans of its words.

    A continuation belongs to the nearest preceding argument with its label, and otherwise starts
    one. A role without a span has an item that equals no other.
    """
    items: set[Hashable] = set()
    for frame in frames:
        arguments: list[tuple[str, list[Span]]] = []
        latest_spans: dict[str, list[Span]] = {}  # by label
        for role in sorted(frame.roles, key=lambda role: role.span or ()):
            label = role.label.removeprefix(CONTINUATION_PREFIX)
            if label == PREDICATE_LABEL:
                continue
            if role.span is None:
                items.add(object())
            elif label == role.label or label not in latest_spans:
                latest_spans[label] = [role.span]
                arguments.append((label, latest_spans[label]))
            else:
                _append_span(latest_spans[label], role.span)
        items.update((frame.predicate, label, tuple(spans)) for label, spans in arguments)
    return items


def _append_span(spans: list[Span], span: Span) -> None:
    """Join adjacent spans, so that the same words give the same list."""
    first, last = spans[-1]
    if span[0] <= last + 1:
        spans[-1] = first, max(last, span[1])
    else:
        spans.append(span)
