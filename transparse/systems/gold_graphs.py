"""The graph that a system learns from a sentence: arcs between two distinct words, or from ROOT."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from transparse.core.graph_columns import is_empty_node, read_graph, split_deps
from transparse.core.sentence import Sentence
from transparse.systems.actions import Arc
from transparse.systems.state_layout import ROOT

type _Entries = tuple[tuple[str, str], ...]  # head IDs and labels


def build_gold_graph(sentence: Sentence) -> list[Arc]:
    """Return the sentence's graph without loops, and with one arc per path through empty nodes.

    That arc has the path's last label, or its first if the path starts at the root. It is omitted
    if another arc joins the same words.
    """
    arcs = [Arc(head, word, label) for head, word, label, _ in read_graph(sentence)]
    empty_nodes = {
        line.partition("\t")[0]: split_deps(sentence.get_line_cell(line, "deps")) or ()
        for _, line in sentence.non_word_lines
        if is_empty_node(line)
    }
    if empty_nodes:
        endpoints = {arc[:2] for arc in arcs}
        for arc in _collapse_paths(sentence, empty_nodes):
            if arc[:2] not in endpoints and arc.head <= len(sentence):
                endpoints.add(arc[:2])
                arcs.append(arc)
    return [arc for arc in arcs if arc.head != arc.dependent]


def _collapse_paths(sentence: Sentence, empty_nodes: dict[str, _Entries]) -> Iterator[Arc]:
    for word, cell in enumerate(sentence.column("deps"), 1):
        paths = [entry for entry in split_deps(cell) or () if entry[0] in empty_nodes]
        visited = {node for node, _ in paths}
        for node, last_label in paths:  # the list grows during this search
            for head, label in empty_nodes[node]:
                if "." not in head:
                    yield Arc(int(head), word, label if int(head) == ROOT else last_label)
                elif head in empty_nodes and head not in visited:
                    visited.add(head)
                    paths.append((head, last_label))


def find_unreachable_word(length: int, arcs: Iterable[tuple[int, int]]) -> int:
    """Return the first of `length` words that no path of `arcs` from the root reaches, or 0."""
    dependents = defaultdict(list)
    for head, word in arcs:
        dependents[head].append(word)
    reached = [ROOT]
    for word in reached:  # the list grows during this search
        reached += dependents.pop(word, ())
    return min(set(range(1, length + 1)).difference(reached), default=0)
