"""Dividing a tree's arcs between two planes. `heads[i]` is of word i + 1, and may be NONE."""

from collections import defaultdict
from collections.abc import Sequence

from transparse.systems.pseudo_projective import find_crossing_arcs
from transparse.systems.state_layout import NONE, ROOT


def assign_planes(heads: Sequence[int]) -> tuple[list[int], list[int]]:
    """Return the plane, 0 or 1, of each word's arc, and the words whose arcs fit in neither.

    Arcs that cross get different planes; root arcs do not count. An arc whose plane is still open
    gets that of the arc built before it, so that the parser rarely switches.
    """
    spans = {word: sorted((word, head)) for word, head in enumerate(heads, 1) if head > ROOT}
    crossings = defaultdict(list)
    # Of two arcs that cross, at least one is non-projective.
    non_projective = find_crossing_arcs([max(head, ROOT) for head in heads])
    for word in non_projective:
        start, end = spans[word]
        for other, (other_start, other_end) in spans.items():
            if start < other_start < end < other_end or other_start < start < other_end < end:
                crossings[word].append(other)
                crossings[other].append(word)
    planes, active_plane = [NONE] * (len(heads) + 1), 0
    for first in sorted(spans, key=lambda word: (spans[word][1], -spans[word][0])):
        if planes[first] == NONE:
            planes[first], queue = active_plane, [first]
            for word in queue:
                for other in crossings[word]:
                    if planes[other] == NONE:
                        planes[other] = 1 - planes[word]
                        queue.append(other)
        active_plane = planes[first]
    conflicts = [
        word
        for word in non_projective
        if any(planes[other] == planes[word] for other in crossings[word])
    ]
    return planes[1:], conflicts
