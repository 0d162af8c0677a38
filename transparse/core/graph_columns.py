"""A dependency graph in a sentence's columns: in DEPS, or in SDP's TOP, PRED and ARG columns."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple, Protocol

from transparse.core.column_store import BLANK, Cells, ColumnStore, check_cells
from transparse.core.errors import InputError
from transparse.core.misc_attributes import GRAPH_CONFIDENCE, parse_head_confidence

SDP = "sdp"  # the name of the format
TOP_LABEL = "root"  # of an arc from the root to one of SDP's tops
SDP_FLAG_COLUMNS = ("top", "is_predicate")  # TOP and PRED
LABEL_SEPARATOR = "|"  # between the arcs in a cell

_ARGUMENT_COLUMN = re.compile(r"arg\d+")
_DEPS_ENTRY = re.compile(r"([0-9]{1,9}(?:\.[0-9]{1,9})?):(.+)")
_OPEN_ARC = f"{BLANK}:"  # starts the DEPS cell of a word that a partial tree leaves without a head


class GraphArc(NamedTuple):
    """An arc of a dependency graph.

    Attributes:
        head: The id of a word, or 0 for the root.
        dependent: The id of a word.
        label: The relation, such as `obl:in` or `ARG1`.
        confidence: The probability that the arc is correct, if a parser estimated it.
    """

    head: int
    dependent: int
    label: str
    confidence: float | None = None


class GraphSource(Protocol):
    """What this module reads of a `Sentence`, whose module imports it."""

    columns: ColumnStore
    format: str

    def __len__(self) -> int: ...
    def column(self, name: str) -> Cells: ...
    def is_blank(self, name: str) -> bool: ...
    def format_location(self, word: int = 1) -> str: ...


@lru_cache(100)
def get_argument_columns(predicate_count: int) -> tuple[str, ...]:
    """Return the names of SDP's ARG columns, one per predicate."""
    return tuple(f"arg{number}" for number in range(1, predicate_count + 1))


def is_sdp_argument_column(name: str) -> bool:
    return _ARGUMENT_COLUMN.fullmatch(name) is not None


def is_sdp_graph_column(name: str) -> bool:
    return name in SDP_FLAG_COLUMNS or is_sdp_argument_column(name)


def has_graph_columns(sentence: GraphSource) -> bool:
    if sentence.format == SDP:
        return "top" in sentence.columns
    return not sentence.is_blank("deps") and any(map(_DEPS_ENTRY.match, sentence.columns["deps"]))


@lru_cache(2**14)
def split_deps(cell: str) -> tuple[tuple[str, str], ...] | None:
    """Return the head ID and label of each arc in a DEPS cell, or None if it is malformed."""
    if cell == BLANK or cell.startswith(_OPEN_ARC):
        return ()
    matches = [_DEPS_ENTRY.fullmatch(entry) for entry in cell.split(LABEL_SEPARATOR)]
    entries = tuple((match[1], match[2]) for match in matches if match)
    return entries if len(entries) == len(matches) else None


def read_graph(sentence: GraphSource) -> list[GraphArc]:
    """Return the arcs between words, without their confidence, ordered by dependent."""
    if sentence.format == SDP:
        return sorted(_iterate_sdp_arcs(sentence), key=lambda arc: (arc.dependent, arc.head))
    arcs, length = [], len(sentence)
    for word, cell in enumerate(sentence.column("deps"), 1):
        if (entries := split_deps(cell)) is None:
            raise InputError(
                f"{sentence.format_location(word)}: DEPS {cell[:60]!r} is not a list of arcs, "
                "such as 2:nsubj|5:obj"
            )
        for head, label in entries:
            if "." in head:  # an empty node
                continue
            if int(head) > length:
                raise InputError(
                    f"{sentence.format_location(word)}: "
                    f"the head {head} in DEPS is not a number from 0 to {length}"
                )
            arcs.append(GraphArc(int(head), word, label))
    return arcs


def _iterate_sdp_arcs(sentence: GraphSource) -> Iterator[GraphArc]:
    tops, predicates = (
        [word for word, flag in enumerate(sentence.column(name), 1) if flag == "+"]
        for name in SDP_FLAG_COLUMNS
    )
    yield from (GraphArc(0, word, TOP_LABEL) for word in tops)
    for head, name in zip(predicates, get_argument_columns(len(predicates)), strict=True):
        for word, cell in enumerate(sentence.column(name), 1):
            if cell != BLANK:
                labels = filter(None, cell.split(LABEL_SEPARATOR))
                yield from (GraphArc(head, word, label) for label in labels)


def read_graph_with_confidence(sentence: GraphSource) -> list[GraphArc]:
    arcs, misc = read_graph(sentence), sentence.column("misc")
    if GRAPH_CONFIDENCE not in "".join(misc):
        return arcs
    return [
        GraphArc(head, word, label, parse_head_confidence(misc[word - 1], GRAPH_CONFIDENCE, head))
        for head, word, label, _ in arcs
    ]


def create_graph_columns(
    sentence: GraphSource, arcs: Iterable[tuple[int, int, str] | GraphArc]
) -> dict[str, Cells]:
    """Return all columns of `sentence`, with the graph `arcs` in place of its own."""
    ordered, length = sorted({arc[:3] for arc in arcs}), len(sentence)
    for head, word, label in ordered:
        if not (0 <= head <= length and 1 <= word <= length):
            raise InputError(
                f"{sentence.format_location()}: "
                f"the arc {head} → {word} is out of range for {length} words"
            )
        if LABEL_SEPARATOR in label:
            raise InputError(f"label {label!r} contains {LABEL_SEPARATOR}, which separates arcs")
    check_cells("label", [label for _, _, label in ordered])
    if sentence.format == SDP:
        columns = sentence.columns.items()
        kept = {name: cells for name, cells in columns if not is_sdp_graph_column(name)}
        return kept | _create_sdp_columns(ordered, length)
    entries = ((word, f"{head}:{label}") for head, word, label in ordered)
    return {**sentence.columns, "deps": _join_entries(entries, length)}


def _create_sdp_columns(arcs: list[tuple[int, int, str]], length: int) -> dict[str, Cells]:
    """`arcs` are ordered by head."""
    entries_by_head: dict[int, list[tuple[int, str]]] = {}
    for head, word, label in arcs:
        entries_by_head.setdefault(head, []).append((word, label))
    tops = {word for word, _ in entries_by_head.pop(0, [])}
    flags = [
        tuple(["+" if word in words else "-" for word in range(1, length + 1)])
        for words in (tops, entries_by_head.keys())
    ]
    arguments = [_join_entries(entries, length) for entries in entries_by_head.values()]
    names = SDP_FLAG_COLUMNS + get_argument_columns(len(arguments))
    return dict(zip(names, flags + arguments, strict=True))


def _join_entries(entries: Iterable[tuple[int, str]], length: int) -> Cells:
    """Return a column in which each word's cell has the texts that `entries` pair with its ID."""
    cells = [""] * length
    for word, text in entries:
        cells[word - 1] += LABEL_SEPARATOR + text if cells[word - 1] else text
    return tuple([cell or BLANK for cell in cells])


def is_empty_node(line: str) -> bool:
    """Whether one of `Sentence.non_word_lines` is an empty node, such as `5.1`."""
    return line[0] != "#" and "." in line.partition("\t")[0]
