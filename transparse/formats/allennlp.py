"""The output of AllenNLP's role labeler: a sentence's words, and BIO tags for each predicate."""

from collections.abc import Iterable, Iterator

from transparse.core.annotation import Frame
from transparse.core.sentence import Sentence
from transparse.core.sentence_records import Record
from transparse.formats.flat_spans import flatten_frames
from transparse.formats.jsonl import format_record
from transparse.formats.role_table import require_roles

NAME = "allennlp"
_OUTSIDE_TAG = "O"


def format_sentences(sentences: Iterable[Sentence]) -> Iterator[str]:
    return (format_record(_serialize_sentence(sentence)) for sentence in sentences)


def _serialize_sentence(sentence: Sentence) -> Record:
    require_roles(sentence)
    words = list(sentence.column("form"))
    frames = zip(flatten_frames(sentence), sentence.frames, strict=True)
    verbs = [
        _serialize_frame(flat_frame, words) | _serialize_descriptions(frame)
        for flat_frame, frame in frames
    ]
    return {"words": words, "verbs": verbs}


def _serialize_frame(frame: Frame, words: list[str]) -> Record:
    tags, marked_words = [_OUTSIDE_TAG] * len(words), words.copy()
    for role in frame.roles:
        assert role.span is not None
        first, last = role.span
        tags[first - 1 : last] = [f"B-{role.label}", *[f"I-{role.label}"] * (last - first)]
        marked_words[first - 1] = f"[{role.label}: {marked_words[first - 1]}"
        marked_words[last - 1] += "]"
    return {"verb": words[frame.predicate - 1], "description": " ".join(marked_words), "tags": tags}


def _serialize_descriptions(frame: Frame) -> Record:
    """AllenNLP has no such keys, so they are present only with frame files."""
    if frame.description is None:
        return {}
    return {
        "roleset": frame.roleset,
        "roleset_description": frame.description,
        "role_descriptions": {
            role.label: role.description for role in frame.roles if role.description
        },
    }
