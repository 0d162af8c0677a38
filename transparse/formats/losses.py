"""Counting the annotation that a conversion or another operation changes or drops."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce

import attrs

from transparse.core.annotation import Frame, Role
from transparse.core.column_titles import get_column_title
from transparse.core.frame_columns import FRAME_FILE, PREDICATE_SPANS, is_role_column
from transparse.core.misc_attributes import ARC_CONFIDENCE, FRAME_ATTRIBUTES, GRAPH_CONFIDENCE
from transparse.core.sentence import BLANK, WILDCARD, Sentence
from transparse.formats import allennlp, jsonl
from transparse.formats.conllu import COLUMNS_HEADER
from transparse.formats.detection import FORMATS
from transparse.formats.dga import Dga
from transparse.formats.flat_spans import make_spans_disjoint
from transparse.formats.record_formats import RECORD_FORMATS
from transparse.formats.sdp import Sdp, convert_from_sdp
from transparse.formats.sentence_conversion import (
    FORMATS_WITHOUT_SPACES,
    NO_HEAD,
    SPACE,
    convert_sentence,
    is_in_format,
    select_conll09_columns,
    select_tree,
)

_GOLD_TITLES = {"gold_lemma": "LEMMA", "gold_upos": "POS", "gold_feats": "FEAT"}  # in CoNLL-2009
_PROPBANK_TITLES = {PREDICATE_SPANS: "predicate spans", FRAME_FILE: "frame files"}

type _LossCounts = Iterator[tuple[str, int]]


class ConversionWarning(UserWarning):
    """The format that a caller named cannot represent some of the annotation."""


def convert_with_losses(
    sentence: Sentence, to: str, gold: bool = False
) -> tuple[Sentence, Counter[str]]:
    """Return the converted sentence and its losses.

    For an output-only format, the result is the sentence to serialize.
    """
    # the DGA reader records markup that the writer omits
    if to == sentence.format == Dga.name:
        # Role columns stay, so that the writer raises an error.
        names = ("id", *FORMATS[to].get_layout(sentence), *filter(is_role_column, sentence.columns))
        converted = attrs.evolve(sentence, columns={name: sentence.column(name) for name in names})
        return converted, count_losses(sentence, converted)
    if is_in_format(sentence, to):
        return sentence, Counter()
    if to not in RECORD_FORMATS:
        converted = convert_sentence(sentence, to, gold=gold)
        return converted, count_losses(sentence, converted)
    columns = select_tree(sentence)
    if gold and sentence.format == "conll09":
        columns |= select_conll09_columns(sentence, True)
    converted = (
        attrs.evolve(sentence, columns={**sentence.columns, **columns}) if columns else sentence
    )
    if to == allennlp.NAME:  # like CSV, it is an extract of the roles, so only they count
        return converted, _sum_counts(
            _compare_frames(converted.bare_frames, make_spans_disjoint(converted), has_heads=True)
        )
    if to != jsonl.NAME:
        return converted, Counter()
    # JSON Lines has its own keys for these attributes, and for the frames of the role columns.
    attributes = ARC_CONFIDENCE, GRAPH_CONFIDENCE, *FRAME_ATTRIBUTES
    original = reduce(Sentence.without_misc, attributes, sentence)
    serialized = jsonl.select_jsonl_columns(converted)
    role_columns = {
        name: converted.columns[name]
        for name in converted.columns
        if is_role_column(name) and name not in _PROPBANK_TITLES
    }
    return converted, count_losses(
        original, attrs.evolve(serialized, columns={**serialized.columns, **role_columns})
    )


def get_format_title(name: str | None) -> str:
    if name is None:
        return "The output's format"
    return (RECORD_FORMATS.get(name) or FORMATS[name]).title


def format_losses(losses: Counter[str], to: str | None, *, with_counts: bool = True) -> str:
    """A message that lists what format `to` dropped; empty if `losses` is."""
    parts = [name + f" ({count:,})" * with_counts for name, count in sorted(losses.items())]
    return f"{get_format_title(to)} cannot represent: {', '.join(parts)}." if parts else ""


def warn_about_losses(losses: Counter[str], to: str | None, *, with_counts: bool = True) -> None:
    """Issue a `ConversionWarning` at the line that called our caller, unless `losses` is empty."""
    if losses:
        message = format_losses(losses, to, with_counts=with_counts)
        warnings.warn(message, ConversionWarning, stacklevel=3)


def count_losses(before: Sentence, after: Sentence) -> Counter[str]:
    """Count what `before` has and `after` lacks. Both must have the same number of words.

    The keys are `comments`, `ranges`, `empty nodes`, `predicates`, `roles`, `spans`,
    `argument heads`, `predicate spans`, `frame files` and column titles.
    Filling a blank cell or adding a comment, a MISC attribute or a frame is not a loss.
    """
    before, after = _with_comparable_graph(before), _with_comparable_graph(after)
    count_functions = _count_lost_cells, _count_lost_frames, _count_lost_non_word_lines
    return _sum_counts(pair for function in count_functions for pair in function(before, after))


def _sum_counts(pairs: Iterable[tuple[str, int]]) -> Counter[str]:
    losses: Counter[str] = Counter()
    for name, count in pairs:
        if count:
            losses[name] += count
    return losses


def _with_comparable_graph(sentence: Sentence) -> Sentence:
    """Move an SDP graph to DEPS, since the number and meaning of its own columns vary."""
    if sentence.format != Sdp.name:
        return sentence
    return attrs.evolve(convert_from_sdp(sentence), format=Sdp.name)


def _count_lost_cells(before: Sentence, after: Sentence) -> _LossCounts:
    columns = {name: cells for name, cells in before.columns.items() if not is_role_column(name)}
    # Only a change of format can move values to another column.
    is_converted = before.format != after.format or not columns.keys() <= {*after.columns}
    target_columns = list(after.columns.values()) if is_converted else []
    duplicate_columns = FORMATS[before.format].duplicate_columns if is_converted else {}
    for name, cells in columns.items():
        if cells == after.column(name) or cells in target_columns or before.is_blank(name):
            continue
        title = get_column_title(name, before.format)
        title = _GOLD_TITLES.get(name, title) if before.format == "conll09" else title
        if (
            after.format in FORMATS_WITHOUT_SPACES
            and tuple(SPACE.sub("_", cell) for cell in cells) in target_columns
        ):
            yield f"spaces in {title}", sum(SPACE.search(cell) is not None for cell in cells)
            continue
        # In a pair of columns, such as gold and predicted tags, only differing cells are lost.
        pairs = zip(cells, after.column(duplicate_columns.get(name, name)), strict=True)
        blanks = NO_HEAD if name in ("head", "phead") else before.get_blank_values(name)
        changed = [(old, new) for old, new in pairs if old != new and old not in blanks]
        if name == "misc":
            changed = [(old, new) for old, new in changed if {*old.split("|")} - {*new.split("|")}]
        yield title, len(changed)


def _count_lost_frames(before: Sentence, after: Sentence) -> _LossCounts:
    names = filter(is_role_column, before.columns)
    if all(after.has_column(name) and before.column(name) == after.column(name) for name in names):
        return
    frames = before.bare_frames if "pred" in before.columns else []
    has_heads = after.has_argument_heads
    new_frames = after.bare_frames
    yield from _compare_frames(frames, new_frames, has_heads)
    if before.has_argument_heads and not has_heads:
        yield "argument heads", sum(len(frame.roles) for frame in new_frames)
    for name, title in _PROPBANK_TITLES.items():
        pairs = zip(before.column(name), after.column(name), strict=True)
        yield title, sum(old not in (BLANK, new) for old, new in pairs)
    if not frames:
        flags = zip(before.column("fillpred"), after.column("fillpred"), strict=True)
        yield "FILLPRED", sum(old_flag == "Y" != new_flag for old_flag, new_flag in flags)


def _compare_frames(frames: list[Frame], new_frames: list[Frame], has_heads: bool) -> _LossCounts:
    """Unless `new_frames` has heads, a role is kept if a new span with its label has its head."""
    frames_by_predicate = {frame.predicate: frame for frame in new_frames}
    for frame in frames:
        new_frame = frames_by_predicate.get(frame.predicate)
        yield "predicates", new_frame is None or frame.roleset not in (WILDCARD, new_frame.roleset)
        yield from _compare_roles(frame.roles, new_frame.roles if new_frame else (), has_heads)


def _compare_roles(
    roles: Sequence[Role], new_roles: Sequence[Role], has_heads: bool
) -> _LossCounts:
    heads, spans = set(), set()
    for role in new_roles:
        first, last = role.span if role.span and not has_heads else (role.argument, role.argument)
        for label in (role.label, WILDCARD):
            heads.update([(word, label) for word in range(first, last + 1)])
            spans.add((role.span, label))
    for role in roles:
        if (role.argument, role.label) not in heads:
            yield "roles", 1
        elif role.span and (role.span, role.label) not in spans:
            yield "spans", 1


def _count_lost_non_word_lines(before: Sentence, after: Sentence) -> _LossCounts:
    if before.non_word_lines == after.non_word_lines:
        return
    remaining_lines = {_strip_blank_cells(line) for _, line in after.non_word_lines}
    for _, line in before.non_word_lines:
        is_kept = remaining_lines and not remaining_lines.isdisjoint(
            map(_strip_blank_cells, (line, rename_boundary_comment(line)))
        )
        if not (is_kept or line.startswith(COLUMNS_HEADER)):
            line_type = "ranges" if "-" in line.partition("\t")[0] else "empty nodes"
            yield "comments" if line[0] == "#" else line_type, 1


def rename_boundary_comment(line: str) -> str:
    """Prefix `newdoc` or `newpar` with `original`, for a sentence that moves. This is no loss."""
    return re.sub(r"^#\s*(?=new(?:doc|par)\b)", "# original ", line)


def _strip_blank_cells(line: str) -> str:
    """The writer pads a range or an empty node to the sentence's number of columns."""
    return line.rstrip(BLANK + "\t")
