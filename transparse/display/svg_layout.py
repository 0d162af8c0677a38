"""The positions of words, arcs and labels in an SVG figure, in pixels.

A figure is a sequence of narrow blocks of words, which wrap like the words of a paragraph. An arc
has the same height in each block, so its parts join wherever two blocks are in the same row.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, zip_longest
from math import ceil
from typing import NamedTuple

from transparse.display.arc_levels import MAX_LEVELS
from transparse.display.arc_routes import ArcRoute, route_arcs
from transparse.display.diagram import Diagram, DiagramArc
from transparse.display.text_metrics import estimate_pixel_width, format_display_text

FONT_SIZES = {"form": 17, "tag": 10, "token": 13, "label": 12, "note": 9.5, "text": 15}

_MAX_BLOCK_WIDTH = 240  # before the labels of arcs from other blocks; it then fits on a phone
_WORD_GAP = 20
_VERTICAL_PADDING = 10
_LEVEL_HEIGHT = 23
_CORNER_RADIUS = 10
# From a label to its dependent, so that both are visible at once on a long arc.
_MAX_LABEL_DISTANCE = 150
_FORM_HEIGHT, _TAG_HEIGHT, _TOKEN_HEIGHT, _BADGE_HEIGHT = 30, 13, 21, 22
# The label names a head that is so many blocks away, since it may well be in another row.
_NAMED_HEAD_DISTANCE, _MAX_HEAD_CHARACTERS = 3, 14


class LabelBox(NamedTuple):
    arc: DiagramArc
    text: str
    note: str  # the confidence and a distant head
    x: float
    y: float
    width: float


class ArcPath(NamedTuple):
    arc: DiagramArc
    path: str
    arrow: str  # empty unless the dependent is in the block


class WordColumn(NamedTuple):
    id: int
    x: float
    width: float


class TokenBracket(NamedTuple):
    """A multiword token, drawn under its words."""

    form: str
    left: float
    right: float
    y: float


class Block(NamedTuple):
    width: int
    height: int
    top: int  # y coordinate of the words
    word_height: int
    columns: list[WordColumn]
    paths: list[ArcPath]
    labels: list[LabelBox]
    brackets: list[TokenBracket]


type Figure = list[Block]


def layout_figures(diagram: Diagram) -> list[Figure]:
    """Return figures with one structure above the words and the next below.

    With errors, each structure has a figure, in which the space below shows the missed arcs.
    """
    structures = list(filter(None, (diagram.tree, diagram.graph, diagram.roles))) or [[]]
    if not diagram.has_arc_errors:
        pairs = zip_longest(structures[::2], structures[1::2], fillvalue=())
        return [layout_figure(diagram, above, below) for above, below in pairs]
    return [
        layout_figure(
            diagram,
            [arc for arc in arcs if arc.error_type != "missed"],
            [arc for arc in arcs if arc.error_type == "missed"],
        )
        for arcs in structures
    ]


def layout_figure(
    diagram: Diagram, above: Sequence[DiagramArc], below: Sequence[DiagramArc]
) -> Figure:
    return _FigureLayout(diagram, above, below).create_blocks()


class _FigureLayout:
    """Words are identified by id. Until a block is mirrored, x grows in reading order."""

    def __init__(
        self, diagram: Diagram, above: Sequence[DiagramArc], below: Sequence[DiagramArc]
    ) -> None:
        self.diagram, word_count = diagram, len(diagram.forms)
        self.word_ids = range(1, word_count + 1)
        self.badges: dict[int, list[DiagramArc]] = {word: [] for word in self.word_ids}
        for arc in [*above, *below]:
            if arc.is_badge:
                self.badges[arc.dependent].append(arc)
        self.routes = route_arcs(above, -1, word_count) + route_arcs(below, 1, word_count)
        self.tokens = {token.words.start + 1: token for token in diagram.multiword_tokens}
        self.widths = self._compute_word_widths()
        self.word_height = _FORM_HEIGHT + _TAG_HEIGHT * any(diagram.tags)
        # These two are measured from the top of the words.
        self.badge_offset = self.word_height + _TOKEN_HEIGHT * bool(self.tokens)
        badge_count = max(map(len, self.badges.values()), default=0)
        self.bottom_offset = self.badge_offset + _BADGE_HEIGHT * badge_count + 3

    def create_blocks(self) -> Figure:
        word_ranges = list(self._split_words())
        starts = [words.start for words in word_ranges]
        block_routes: list[list[tuple[ArcRoute, str]]] = [[] for _ in word_ranges]
        for route in self.routes:
            arc, note = route.arc, route.arc.confidence
            first, last = sorted(bisect_right(starts, word) - 1 for word in route.endpoints)
            if last - first >= _NAMED_HEAD_DISTANCE:
                head = format_display_text(self.diagram.forms[arc.head - 1], _MAX_HEAD_CHARACTERS)
                note = f"{note} ← {head}".lstrip()
            # Any number of arcs share the last level, so their middle parts would be quadratic.
            indices = {first, last} if route.level == MAX_LEVELS else range(first, last + 1)
            for index in indices:
                block_routes[index].append((route, note))
        return list(map(self._create_block, word_ranges, block_routes))

    def _compute_word_widths(self) -> dict[int, float]:
        widths = {
            word: max(
                estimate_pixel_width(form, FONT_SIZES["form"]),
                estimate_pixel_width(tag, FONT_SIZES["tag"]),
                *(_estimate_label_width(arc, arc.confidence) for arc in self.badges[word]),
            )
            for word, form, tag in zip(
                self.word_ids, self.diagram.forms, self.diagram.tags, strict=True
            )
        }
        for arc, _, _, ports in self.routes:
            label_width = 0 if arc.head else _estimate_label_width(arc, arc.confidence)
            for word, port in ports.items():
                widths[word] = max(widths[word], 2 * abs(port) + label_width)
        for form, _, indices in self.tokens.values():
            min_width = (
                estimate_pixel_width(form, FONT_SIZES["token"]) / len(indices) - _WORD_GAP / 2
            )
            for index in indices:
                widths[index + 1] = max(widths[index + 1], min_width)
        return widths

    def _split_words(self) -> Iterator[range]:
        """Yield each block's words. A block ends where few arcs pass, and never inside a token."""
        routes = [(route, route.arc.confidence) for route in self.routes]
        centers, total_width = self._compute_centers(self.word_ids, routes)
        changes = [0] * self.word_ids.stop
        for route in self.routes:
            changes[min(route.endpoints)] += 1
            changes[max(route.endpoints)] -= 1
        passing_counts = list(accumulate(changes))  # of the gap after each word
        inner_words = {index for token in self.tokens.values() for index in token.words[1:]}
        start = 1
        while start in self.word_ids:
            left = centers[start] - self.widths[start] / 2
            candidates: list[tuple[bool, int, int]] = []
            for word in range(start, self.word_ids.stop):
                right = centers[word] + self.widths[word] / 2
                if candidates and right - left > _MAX_BLOCK_WIDTH:
                    break
                if word not in inner_words:
                    min_width = min(right - left, total_width - right)  # or that of the rest
                    is_narrow = min_width < _MAX_BLOCK_WIDTH / 3 and word != self.word_ids[-1]
                    candidates.append((is_narrow, passing_counts[word], -word))
            yield range(start, start := 1 - min(candidates)[2])

    def _compute_centers(
        self, words: range, routes: Sequence[tuple[ArcRoute, str]]
    ) -> tuple[dict[int, float], int]:
        """Return each word's center, as compact as the arc labels allow, and the total width."""
        left_edge, right_edge = words.start - 1, words.stop  # stand-ins for the words outside
        # By word: (an earlier word, the minimum distance between their centers).
        constraints: dict[int, list[tuple[int, float]]] = {
            word: [] for word in (*words, right_edge)
        }
        for (arc, _, _, ports), note in routes:
            if arc.head and arc.dependent in words:
                head = max(left_edge, min(right_edge, arc.head))
                offsets = {head: 0.0} | {word: ports[word] for word in ports if word in words}
                first, last = sorted(offsets)
                distance = _estimate_label_width(arc, note) + _CORNER_RADIUS * (1 + (head in words))
                constraints[last].append((first, distance + offsets[first] - offsets[last]))
        centers, min_left = {left_edge: 0.0}, _WORD_GAP / 2
        for word, word_constraints in constraints.items():
            half_width = self.widths[word] / 2 if word in words else -_WORD_GAP / 2
            distant_centers = (centers[other] + distance for other, distance in word_constraints)
            centers[word] = max([min_left + half_width, *distant_centers])
            min_left = centers[word] + half_width + _WORD_GAP
        return centers, ceil(centers[right_edge])

    def _create_block(self, words: range, routes: Sequence[tuple[ArcRoute, str]]) -> Block:
        centers, width = self._compute_centers(words, routes)

        def get_x(word: int, offset: float = 0) -> float:
            """Return the x coordinate of a port, or of the edge that faces a word outside."""
            x = centers[word] + offset if word in words else width * (word > words.start)
            return width - x if self.diagram.direction == "rtl" else x

        height_above, height_below = (
            max(
                (_get_arc_height(route) + 6 for route, _ in routes if route.side == side), default=0
            )
            for side in (-1, 1)
        )
        top = _VERTICAL_PADDING + height_above
        bottom = top + self.bottom_offset
        paths, labels = [], []
        for route, note in routes:
            arc, word_y = route.arc, top if route.side < 0 else bottom
            start, end = (get_x(word, route.ports[word]) for word in route.endpoints)
            arc_y = word_y + route.side * _get_arc_height(route)
            has_start, has_end = (word in words for word in route.endpoints)
            paths.append(
                ArcPath(arc, *_format_arc_paths(start, end, word_y, arc_y, has_start, has_end))
            )
            if has_end:
                labels.append(_create_arc_label(arc, note, start, end, arc_y))
        brackets = []
        for word in words:
            for index, arc in enumerate(self.badges[word]):
                y = top + self.badge_offset + _BADGE_HEIGHT * (index + 0.5)
                labels.append(_create_arc_label(arc, arc.confidence, get_x(word), get_x(word), y))
            if token := self.tokens.get(word):
                last = token.words.stop
                edges = get_x(word, -self.widths[word] / 2), get_x(last, self.widths[last] / 2)
                y = top + self.word_height + 3
                brackets.append(TokenBracket(token.form, min(edges), max(edges), y))
        columns = [WordColumn(word, get_x(word), self.widths[word]) for word in words]
        height = bottom + height_below + _VERTICAL_PADDING
        return Block(width, height, top, self.word_height, columns, paths, labels, brackets)


def _get_arc_height(route: ArcRoute) -> int:
    return 6 + route.level * _LEVEL_HEIGHT


def _format_arc_paths(
    start: float, end: float, word_y: int, arc_y: int, has_start: bool, has_end: bool
) -> tuple[str, str]:
    """Return the SVG paths of a block's part of an arc with rounded corners, and of its arrow."""
    y_sign = 1 if arc_y > word_y else -1
    x, y = _CORNER_RADIUS if end > start else -_CORNER_RADIUS, y_sign * _CORNER_RADIUS
    path = f"M{start:.1f} {arc_y}"
    if has_start and start != end:
        path = f"M{start:.1f} {word_y}V{arc_y - y}q0 {y} {x} {y}"
    if not has_end:
        return f"{path}H{end:.1f}", ""
    if start != end:
        path += f"H{end - x:.1f}q{x} 0 {x} {-y}"
    return f"{path}V{word_y + 7 * y_sign}", f"M{end:.1f} {word_y}l-3 {7 * y_sign}h6z"


def _format_label(arc: DiagramArc) -> str:
    loop = " ↺" if arc.arc_type != "tree" and arc.head == arc.dependent else ""
    return arc.standalone_label + loop if arc.is_badge else arc.marked_label


def _estimate_label_width(arc: DiagramArc, note: str) -> float:
    return (
        estimate_pixel_width(_format_label(arc), FONT_SIZES["label"])
        + (estimate_pixel_width(note, FONT_SIZES["note"]) + 3 if note else 0)
        + (14 if arc.is_badge else 7)
    )


def _create_arc_label(arc: DiagramArc, note: str, start: float, end: float, y: float) -> LabelBox:
    width, x = _estimate_label_width(arc, note), end
    if start != end:
        distance = max(min(abs(start - end) / 2, _MAX_LABEL_DISTANCE), width / 2 + _CORNER_RADIUS)
        x += distance if start > end else -distance
    return LabelBox(arc, _format_label(arc), note, x, y, width)
