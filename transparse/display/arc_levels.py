"""Assigning arcs to levels (distances from the words), for both terminal and SVG output."""

from collections.abc import Sequence

from transparse.display.diagram import DiagramArc

# Further arcs share the last level. Without this limit, the area of a drawing is quadratic.
MAX_LEVELS = 40


def assign_arc_levels(
    arcs: Sequence[DiagramArc],
    word_count: int,
    *,
    allow_chains: bool = True,
    max_levels: int = MAX_LEVELS,
) -> list[int]:
    """Return the level of each arc, from 1. An arc is higher than the arcs that it spans.

    In each level, a word has a left and a right half, so two arcs can meet at a word. Without
    `allow_chains`, an arc occupies both halves of its dependent, so arcs meet only at a head.
    """
    occupied = [0] * max_levels  # per level, a bit mask of half-words
    levels = [0] * len(arcs)
    lengths = [abs(arc.head - arc.dependent) if arc.head else word_count for arc in arcs]
    for index in sorted(range(len(arcs)), key=lengths.__getitem__):
        arc = arcs[index]
        first, last = sorted((arc.head or arc.dependent, arc.dependent))
        start, end = 2 * first + 1, 2 * last + 1
        if first == last or not allow_chains:
            start, end = min(start, 2 * arc.dependent), max(end, 2 * arc.dependent + 2)
        mask, level = (1 << end) - (1 << start), 0
        if not arc.head:  # a root arc starts above all arcs that span its word
            level = max(
                (
                    lower_level + 1
                    for lower_level in range(max_levels - 1)
                    if occupied[lower_level] & mask
                ),
                default=0,
            )
        while level < max_levels - 1 and occupied[level] & mask:
            level += 1
        occupied[level] |= mask
        levels[index] = level + 1
    return levels
