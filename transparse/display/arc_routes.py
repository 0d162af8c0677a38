"""Where the arcs of an SVG figure run: their side, their level, and their ports at the words."""

from collections.abc import Sequence
from typing import NamedTuple

from transparse.display.arc_levels import assign_arc_levels
from transparse.display.diagram import DiagramArc

# A port is the point where an arc meets a word.
_PORT_SPACING, _MAX_PORT_SPREAD = 8, 120


class ArcRoute(NamedTuple):
    arc: DiagramArc
    side: int  # -1 is above the words, and 1 below
    level: int
    ports: dict[int, float]  # by word, the x offset from its center

    @property
    def endpoints(self) -> tuple[int, int]:
        """The head and the dependent. An arc from the root starts at its dependent."""
        return self.arc.head or self.arc.dependent, self.arc.dependent


def route_arcs(arcs: Sequence[DiagramArc], side: int, word_count: int) -> list[ArcRoute]:
    arcs = [arc for arc in arcs if not arc.is_badge]
    routes = [
        ArcRoute(arc, side, level, {})
        for arc, level in zip(arcs, assign_arc_levels(arcs, word_count), strict=True)
    ]
    # At each word, lower arcs get the ports nearer to their other end, so nested arcs don't cross.
    arc_ends_by_word: dict[int, list[tuple[int, int, int]]] = {}
    for route_index, (arc, _, level, _) in enumerate(routes):
        direction = 0 if not arc.head else 1 if arc.head > arc.dependent else -1
        arc_ends_by_word.setdefault(arc.dependent, []).append(
            (direction, -direction * level, route_index)
        )
        if arc.head:
            arc_ends_by_word.setdefault(arc.head, []).append(
                (-direction, direction * level, route_index)
            )
    for word, arc_ends in arc_ends_by_word.items():
        for port_index, (_, _, route_index) in enumerate(sorted(arc_ends)):
            routes[route_index].ports[word] = (port_index - (len(arc_ends) - 1) / 2) * min(
                _PORT_SPACING, _MAX_PORT_SPREAD / len(arc_ends)
            )
    return routes
