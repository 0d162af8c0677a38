from itertools import combinations

from hypothesis import given, settings

from tests.support import generate_role_graphs, generate_trees
from transparse.display.arc_levels import assign_arc_levels
from transparse.display.diagram_creation import create_diagram


@settings(max_examples=60)
@given(generate_trees(many_roots=True) | generate_role_graphs())
def test_overlapping_arcs_have_distinct_nested_levels(sentence):
    diagram = create_diagram(sentence)
    arcs = [arc for arc in diagram.tree + diagram.roles if not arc.is_badge]
    arc_levels = zip(arcs, assign_arc_levels(arcs, len(sentence)), strict=True)
    spans = sorted(
        (abs(arc.head - arc.dependent), *sorted(arc[:2]), level)
        for arc, level in arc_levels
        if arc.head
    )
    for (_, inner_start, inner_end, inner_level), (
        _,
        outer_start,
        outer_end,
        outer_level,
    ) in combinations(spans, 2):
        if max(inner_start, outer_start) < min(inner_end, outer_end):
            assert inner_level != outer_level
        if outer_start <= inner_start and inner_end <= outer_end:
            assert inner_level < outer_level
