"""Converting a sentence's frames to its role columns and back.

The column `pred` has each predicate's roleset. The roles have one of two encodings:

- Heads only, as in CoNLL-2009: column `apredK` has the labels of the K-th predicate's arguments.
- With spans, as in Universal Propositions 2.0: on the predicate's row, `argheads` has `A0:2|A1:5`
  and `argspans` has `A0:1-2|A1:4-5`. Either may lack a role.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Protocol

from transparse.core.annotation import Frame, Role, Span
from transparse.core.argument_spans import ArgumentSpanFinder
from transparse.core.column_store import BLANK, EMPTY_CELLS, Cells, ColumnStore, check_cells
from transparse.core.errors import InputError

ARGUMENT_HEADS, ARGUMENT_SPANS = "argheads", "argspans"
# Only PropBank's layout has these, and only where they are not the default: the spans `V` and `C-V`
# of a predicate with a particle, and the name of its frame file.
PREDICATE_SPANS, FRAME_FILE = "predspans", "frame_file"
PREDICATE_LABEL = "V"  # marks the predicate among its roles
CONTINUATION_PREFIX = "C-"  # `C-A1` continues the preceding `A1`

_FIXED_ROLE_COLUMNS = frozenset(
    ["pred", "fillpred", ARGUMENT_HEADS, ARGUMENT_SPANS, PREDICATE_SPANS, FRAME_FILE]
)
_FORMATS_WITHOUT_PREDICATE_LABEL = ("conll08", "conll09", "up-multilingual")
_ENTRY = re.compile(r"(.+):([0-9]{1,9})(?:-([0-9]{1,9}))?")


class FrameSource(Protocol):
    """What this module reads of a `Sentence`, whose module imports it."""

    columns: ColumnStore
    format: str

    def __len__(self) -> int: ...
    def column(self, name: str) -> Cells: ...
    def format_location(self, word: int = 1) -> str: ...
    def create_span_finder(self) -> ArgumentSpanFinder | None: ...


@lru_cache(100)
def get_role_columns(predicate_count: int) -> tuple[str, ...]:
    """Return the names of the role columns, one per predicate."""
    return tuple(f"apred{number}" for number in range(1, predicate_count + 1))


@lru_cache(1000)
def is_role_column(name: str) -> bool:
    return name in _FIXED_ROLE_COLUMNS or name.startswith("apred")


def decode_frames(sentence: FrameSource) -> list[Frame]:
    """Return the frames, left to right, with the spans that are stored."""
    rolesets = enumerate(sentence.column("pred"), 1)
    predicates = {word: roleset for word, roleset in rolesets if roleset not in EMPTY_CELLS}
    if ARGUMENT_SPANS in sentence.columns:
        return _decode_span_columns(sentence, predicates)
    return _decode_head_columns(sentence, predicates)


def _decode_head_columns(sentence: FrameSource, predicates: dict[int, str]) -> list[Frame]:
    frames, marker = [], _get_predicate_marker(sentence)
    role_columns = get_role_columns(len(predicates))
    for name, (word, roleset) in zip(role_columns, predicates.items(), strict=True):
        if name not in sentence.columns:
            raise InputError(
                f"{sentence.format_location(word)}: predicate {roleset} has no column of roles"
            )
        roles = [
            Role(argument, label)
            for argument, cell in enumerate(sentence.columns[name], 1)
            if cell not in EMPTY_CELLS
            for label in dict.fromkeys(cell.split("|"))
            if label and (argument, label) != (word, marker)
        ]
        frames.append(Frame(word, roleset, roles))
    if not EMPTY_CELLS.issuperset(sentence.column(f"apred{len(frames) + 1}")):
        raise InputError(f"{sentence.format_location()}: more columns of roles than predicates")
    return frames


def _decode_span_columns(sentence: FrameSource, predicates: dict[int, str]) -> list[Frame]:
    frames, span_finder = [], None
    rows = zip(sentence.column(ARGUMENT_HEADS), sentence.columns[ARGUMENT_SPANS], strict=True)
    for word, cells in enumerate(rows, 1):
        if word not in predicates:
            if not EMPTY_CELLS.issuperset(cells):
                raise InputError(f"{sentence.format_location(word)}: roles, but no roleset")
            continue
        heads, spans = (parse_labeled_spans(sentence, word, cell) for cell in cells)
        if any(first != last for _, (first, last) in heads):
            raise InputError(
                f"{sentence.format_location(word)}: an argument's head must be one word: "
                f"{cells[0][:60]!r}"
            )
        roles, headless = _pair_heads_with_spans(heads, spans)
        if headless:
            span_finder = span_finder or sentence.create_span_finder()
            roles += (
                Role(span_finder.find_head(span) if span_finder else span[0], label, span=span)
                for label, span in headless
            )
        roles = [role for role in roles if (role.argument, role.label) != (word, PREDICATE_LABEL)]
        frames.append(Frame(word, predicates[word], _sort_roles(roles)))
    return frames


def parse_labeled_spans(sentence: FrameSource, word: int, cell: str) -> list[tuple[str, Span]]:
    """Parse a cell such as `A0:1-2|A1:5` in the row of `word`. A single id is a one-word span."""
    if cell in EMPTY_CELLS:
        return []
    entries, word_count = [], len(sentence)
    for entry in cell.split("|"):
        match = _ENTRY.fullmatch(entry)
        span = (int(match[2]), int(match[3] or match[2])) if match else (0, 0)
        if not (match and 1 <= span[0] <= span[1] <= word_count):
            raise InputError(
                f"{sentence.format_location(word)}: expected a role such as A0:2 or A0:1-2, "
                f"with ascending word IDs from 1 to {word_count}, not {entry[:60]!r}"
            )
        entries.append((match[1], span))
    return entries


def format_labeled_spans(entries: Iterable[tuple[str, Span]]) -> str:
    return "|".join([f"{label}:{first}-{last}" for label, (first, last) in entries]) or BLANK


def _pair_heads_with_spans(
    heads: list[tuple[str, Span]], spans: list[tuple[str, Span]]
) -> tuple[list[Role], list[tuple[str, Span]]]:
    """Return a role for each head, and the spans that have no head.

    The K-th head of a label has its K-th span. If the counts differ, a span must contain its head.
    """
    heads_by_label: dict[str, list[int]] = {}
    spans_by_label: dict[str, list[Span]] = {}
    for label, (head, _) in heads:
        heads_by_label.setdefault(label, []).append(head)
    for label, span in spans:
        spans_by_label.setdefault(label, []).append(span)
    roles: list[Role] = []
    for label, label_heads in heads_by_label.items():
        label_spans = spans_by_label.pop(label, [])
        if len(label_spans) == len(label_heads):
            pairs = zip(label_heads, label_spans, strict=True)
            roles += (Role(head, label, span=span) for head, span in pairs)
            continue
        remaining, skipped = sorted(label_spans, reverse=True), []
        for head in sorted(label_heads):
            while remaining and remaining[-1][1] < head:
                skipped.append(remaining.pop())
            contains_head = remaining and remaining[-1][0] <= head
            roles.append(Role(head, label, span=remaining.pop() if contains_head else None))
        spans_by_label[label] = skipped + remaining
    return roles, [(label, span) for label, spans in spans_by_label.items() for span in spans]


def _sort_roles(roles: Iterable[Role]) -> list[Role]:
    return sorted(roles, key=lambda role: role.argument)


def encode_frames(
    sentence: FrameSource, frames: Iterable[Frame], store_spans: bool
) -> dict[str, Cells]:
    """Return the columns of `sentence`, with the role columns replaced by valid `frames`."""
    frames = sorted(frames, key=lambda frame: frame.predicate)
    rolesets = [BLANK] * len(sentence)
    for frame in frames:
        rolesets[frame.predicate - 1] = frame.roleset
    # `Sentence.column` derives FILLPRED from the rolesets.
    columns = {name: cells for name, cells in sentence.columns.items() if not is_role_column(name)}
    columns["pred"] = tuple(rolesets)
    encode_roles = _encode_span_columns if store_spans else _encode_head_columns
    return columns | dict(encode_roles(sentence, frames))


def validate_frames(frames: Iterable[Frame], word_count: int) -> None:
    """Raise `InputError` unless a sentence of `word_count` words can store `frames`."""
    predicates = set()
    for frame in frames:
        _validate_frame(frame, word_count)
        if frame.roleset in EMPTY_CELLS or frame.predicate in predicates:
            raise InputError(f"word {frame.predicate} must have exactly one roleset")
        predicates.add(frame.predicate)


def _validate_frame(frame: Frame, word_count: int) -> None:
    words = [frame.predicate, *(role.argument for role in frame.roles)]
    if not 1 <= min(words) <= max(words) <= word_count:
        raise InputError(f"the words of {frame.roleset} must be from 1 to {word_count}")
    check_cells("label", [frame.roleset, *(role.label for role in frame.roles)])
    for role in frame.roles:
        if role.span and not 1 <= role.span[0] <= role.span[1] <= word_count:
            raise InputError(
                f"the span {role.span} of {frame.roleset} must have a first and a last word "
                f"from 1 to {word_count}"
            )


def _encode_head_columns(
    sentence: FrameSource, frames: Sequence[Frame]
) -> Iterator[tuple[str, Cells]]:
    for name, frame in zip(get_role_columns(len(frames)), frames, strict=True):
        cells = [""] * len(sentence)
        cells[frame.predicate - 1] = _get_predicate_marker(sentence)
        for role in frame.roles:
            cell = cells[role.argument - 1]
            cells[role.argument - 1] = f"{cell}|{role.label}" if cell else role.label
        yield name, tuple([cell or BLANK for cell in cells])


def _encode_span_columns(
    sentence: FrameSource, frames: Sequence[Frame]
) -> Iterator[tuple[str, Cells]]:
    heads, spans = [BLANK] * len(sentence), [BLANK] * len(sentence)
    for frame in frames:
        # As in the other encoding, `A1|A2` is two roles.
        roles = [
            (label, role)
            for role in _sort_roles(frame.roles)
            for label in filter(None, role.label.split("|"))
        ]
        index = frame.predicate - 1
        heads[index] = "|".join([f"{label}:{role.argument}" for label, role in roles]) or BLANK
        spans[index] = format_labeled_spans(
            [(label, role.span) for label, role in roles if role.span]
        )
    yield ARGUMENT_HEADS, tuple(heads)
    yield ARGUMENT_SPANS, tuple(spans)


def _get_predicate_marker(sentence: FrameSource) -> str:
    """The predicate's cell in its role column. English Universal Propositions 1.0 has a `V`."""
    return "" if sentence.format in _FORMATS_WITHOUT_PREDICATE_LABEL else PREDICATE_LABEL
