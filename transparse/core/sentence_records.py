"""A sentence as JSON values, for `Sentence.to_dict` and JSON Lines."""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from transparse.core.annotation import Frame, Role, Word
from transparse.core.column_store import TAG_COLUMNS
from transparse.core.graph_columns import GraphArc
from transparse.core.misc_attributes import parse_arc_confidence
from transparse.core.multiword_tokens import (
    Token,
    TokenSource,
    get_multiword_tokens,
    get_surface_tokens,
    get_token_misc,
    join_tokens,
)
from transparse.core.spacing_attributes import parse_offsets

type Record = dict[str, Any]


class RecordSource(TokenSource, Protocol):
    """What this module reads of a `Sentence`, whose module imports it."""

    def __iter__(self) -> Iterator[Word]: ...
    def is_blank(self, name: str) -> bool: ...
    @property
    def metadata(self) -> dict[str, str]: ...
    @property
    def has_offsets(self) -> bool: ...
    @property
    def has_tree(self) -> bool: ...
    @property
    def has_graph(self) -> bool: ...
    @property
    def graph(self) -> list[GraphArc]: ...
    @property
    def has_roles(self) -> bool: ...
    @property
    def frames(self) -> list[Frame]: ...


def serialize_tokens(sentence: RecordSource) -> Record:
    """Return the part of `Sentence.to_dict` that all analyses of the sentence share."""
    sentence_id = sentence.metadata.get("sent_id")
    record: Record = {"sent_id": sentence_id} if sentence_id else {}
    record["words"] = list(sentence.column("form"))
    if sentence.has_offsets:
        tokens = get_surface_tokens(sentence, strict=False)
        starts, ends = zip(*map(parse_offsets, get_token_misc(sentence)), strict=True)
        record |= {"start_char": list(starts), "end_char": list(ends)}
        record |= {"text": join_tokens(tokens), "spaces_after": tokens[-1].spaces_after}
        if spaces_before := tokens[0].spaces_before:
            record["spaces_before"] = spaces_before
    if multiword_tokens := get_multiword_tokens(sentence, strict=False):
        record["multiword_tokens"] = list(map(_serialize_multiword_token, multiword_tokens))
    return record


def serialize_analysis(sentence: RecordSource) -> Record:
    """Return the part of `Sentence.to_dict` with the tags, the tree, the graph and the frames."""
    filled_columns = (name for name in TAG_COLUMNS if not sentence.is_blank(name))
    record: Record = {name: list(sentence.column(name)) for name in filled_columns}
    if sentence.has_tree:
        record["heads"] = [word.head for word in sentence]
        record["deprels"] = list(sentence.column("deprel"))
        confidences = list(map(parse_arc_confidence, sentence.column("misc")))
        if any(confidence is not None for confidence in confidences):
            record["confidence"] = confidences
    if sentence.has_graph:
        record["graph"] = list(map(_serialize_graph_arc, sentence.graph))
    if not sentence.is_blank("frame"):
        record["sdp_frames"] = list(sentence.column("frame"))
    if sentence.has_roles:
        forms = sentence.column("form")
        record["frames"] = [_serialize_frame(frame, forms) for frame in sentence.frames]
    return record


def _serialize_multiword_token(token: Token) -> Record:
    return {"form": token.form, "span": [token.words.start + 1, token.words.stop]}


def _serialize_graph_arc(arc: GraphArc) -> Record:
    record = {"head": arc.head, "dependent": arc.dependent, "label": arc.label}
    return record | _serialize_confidence(arc)


def _serialize_frame(frame: Frame, forms: Sequence[str]) -> Record:
    return {
        "predicate": frame.predicate,
        "form": forms[frame.predicate - 1],
        "roleset": frame.roleset,
        "sense": frame.sense,
        **_serialize_description(frame),
        **_serialize_confidence(frame),
        "roles": [_serialize_role(role, forms) for role in frame.roles],
    }


def _serialize_role(role: Role, forms: Sequence[str]) -> Record:
    record = {"label": role.label, "argument": role.argument, "form": forms[role.argument - 1]}
    if role.span:
        record |= {"span": list(role.span), "phrase": role.phrase}
    if role.start_char is not None:
        record |= {"start_char": role.start_char, "end_char": role.end_char}
    return record | _serialize_description(role) | _serialize_confidence(role)


def _serialize_description(item: Frame | Role) -> dict[str, str]:
    return {} if item.description is None else {"description": item.description}


def _serialize_confidence(item: Frame | Role | GraphArc) -> dict[str, float]:
    return {} if item.confidence is None else {"confidence": item.confidence}
