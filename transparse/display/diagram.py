"""The content of a sentence's drawing: its words, and its arcs compared with the gold arcs."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

import attrs

from transparse.core.multiword_tokens import Token
from transparse.display.text_metrics import detect_text_direction, format_display_text

type ErrorType = Literal["", "wrong", "missed"]

_MAX_DETAIL_CHARACTERS = 300
_WORD_ERROR_DESCRIPTIONS = {"wrong": "not a gold word", "missed": "a gold word, not predicted"}


class DiagramArc(NamedTuple):
    """An arc to draw. A role arc from head 0 represents a predicate and its roleset."""

    head: int
    dependent: int
    label: str
    arc_type: Literal["tree", "graph", "role"] = "tree"
    error_type: ErrorType = ""
    confidence: str = ""
    phrase: str = ""
    span: tuple[int, int] | None = None  # the first and last word of `phrase`
    description: str = ""  # of a role or a roleset, from its frame file
    gold_phrase: str = ""  # if only the span is wrong
    step: int | None = None  # index of the derivation step that adds the arc

    @property
    def is_roleset(self) -> bool:
        return self.arc_type == "role" and not self.head

    @property
    def is_badge(self) -> bool:
        """Whether the arc involves one word only, and is drawn as a label at that word."""
        return self.is_roleset or self.head == self.dependent

    @property
    def has_text(self) -> bool:
        """Whether a role arc has more to show in the marked text than its label in the figure."""
        return not self.is_roleset or bool(self.description)

    @property
    def description_suffix(self) -> str:
        return self.description and f" ({self.description})"

    @property
    def style(self) -> str:
        return self.error_type or self.arc_type

    @property
    def marked_label(self) -> str:
        return f"✗ {self.label}" if self.error_type == "wrong" else self.label

    @property
    def standalone_label(self) -> str:
        """The label for contexts where no line style identifies a missed arc."""
        return f"gold: {self.label}" if self.error_type == "missed" else self.marked_label


@attrs.frozen
class Diagram:
    """One sentence, or the merged words of a misaligned span. Arcs include the missed gold arcs.

    All text is escaped, except the cells of `annotations`.
    """

    title: str
    forms: list[str]
    tags: list[str]
    input_file: str | None
    text: str
    has_text_comment: bool  # if not, `text` only repeats the forms
    multiword_tokens: list[Token]
    token_misc: list[str]
    # By column title, the predicted and the gold cell of each word; None if blank or absent.
    annotations: dict[str, tuple[list[str | None], list[str | None]]]
    word_errors: dict[int, ErrorType]  # by id, the words that only one corpus has
    tree: list[DiagramArc] = attrs.Factory(list)
    graph: list[DiagramArc] = attrs.Factory(list)  # without the arcs that repeat `tree`
    roles: list[DiagramArc] = attrs.Factory(list)
    is_compared: bool = False
    marked_words: tuple[int, ...] = ()  # those of a confusion that the diagram is an example of

    @cached_property
    def direction(self) -> str:
        return detect_text_direction(self.forms)

    @property
    def arcs(self) -> list[DiagramArc]:
        return self.tree + self.graph + self.roles

    def count_errors(self, error_type: ErrorType) -> int:
        return sum(arc.error_type == error_type for arc in self.arcs)

    @cached_property
    def has_arc_errors(self) -> bool:
        return any(arc.error_type for arc in self.arcs)

    @property
    def has_errors(self) -> bool:
        return self.has_arc_errors or any(arc.gold_phrase for arc in self.roles)

    @cached_property
    def error_summary(self) -> str:
        if not self.has_errors:
            return "no errors" if self.is_compared else ""
        summary = f"{self.count_errors('wrong')} wrong, {self.count_errors('missed')} missed"
        if span_count := sum(bool(arc.gold_phrase) for arc in self.roles):
            summary += f", {span_count} with a wrong span"
        return summary + "; the words differ" * bool(self.word_errors)

    def describe_arc(self, arc: DiagramArc) -> str:
        head = self.forms[arc.head - 1] if arc.head else "ROOT"
        dependent = arc.phrase or self.forms[arc.dependent - 1]
        confidence = f", confidence {arc.confidence}" if arc.confidence else ""
        # Without the isolates, two right-to-left words would swap sides of the arrow.
        if self.direction == "rtl":
            head, dependent = f"\u2068{head}\u2069", f"\u2068{dependent}\u2069"
        return f"{arc.standalone_label}{arc.description_suffix}: {head} → {dependent}{confidence}"

    def describe_words(self) -> list[str]:
        """Return for each word the lines of its annotations and its incoming arcs."""
        arc_lines = defaultdict(list)
        for arc in self.arcs:
            if arc.step is None:
                arc_lines[arc.dependent].append(self.describe_arc(arc))
        return [
            "\n".join([f"{word} · {form}", *self._describe_annotations(word), *arc_lines[word]])
            for word, form in enumerate(self.forms, 1)
        ]

    def _describe_annotations(self, word: int) -> Iterator[str]:
        if error_type := self.word_errors.get(word):
            yield _WORD_ERROR_DESCRIPTIONS[error_type]
        for title, (cells, gold_cells) in self.annotations.items():
            cell, gold_cell = cells[word - 1], gold_cells[word - 1]
            if cell:
                yield f"{title}: {format_display_text(cell, _MAX_DETAIL_CHARACTERS)}"
            if gold_cell and gold_cell != cell:
                yield f"gold {title}: {format_display_text(gold_cell, _MAX_DETAIL_CHARACTERS)}"

    def group_frames(self) -> list[list[DiagramArc]]:
        """Return the arcs of each predicate, in word order."""
        frames: dict[int, list[DiagramArc]] = {}
        for arc in sorted(self.roles, key=lambda arc: arc.dependent):
            frames.setdefault(arc.head or arc.dependent, []).append(arc)
        return [frames[predicate] for predicate in sorted(frames)]
