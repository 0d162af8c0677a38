"""A treebank's sentences as segments of their text: what the tokenizer has to reproduce."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from transparse.core.multiword_tokens import get_surface_tokens
from transparse.core.sentence import Sentence

# What a boundary between two characters ends. These are the tokenizer's moves.
CONTINUE, END_WORD, END_TOKEN, END_SENTENCE = range(4)


class Segment(NamedTuple):
    """A token, or a part of a multiword token."""

    text: str
    move: int = END_TOKEN
    spacing: str = " "  # after it
    words: tuple[str, ...] = ()  # those that it stands for, unless it is itself one word


def split_into_segments(sentence: Sentence) -> list[Segment]:
    """Return the segments, spaced as in `# text` or else as `SpaceAfter` says."""
    forms, tokens, segments = sentence.column("form"), get_surface_tokens(sentence), []
    spacings = _align_spacing([token.form for token in tokens], sentence.metadata.get("text", ""))
    spacings += ["" if "SpaceAfter=No" in token.misc else " " for token in tokens[len(spacings) :]]
    for token, spacing in zip(tokens, spacings, strict=True):
        if len(token.words) > 1:
            parts = list(_split_multiword_token(token.form, [forms[k] for k in token.words]))
            segments += [*parts[:-1], parts[-1]._replace(move=END_TOKEN, spacing=spacing)]
        else:
            segments.append(Segment(token.form, END_TOKEN, spacing))
    segments[-1] = segments[-1]._replace(move=END_SENTENCE)
    return segments


def _align_spacing(forms: Sequence[str], text: str) -> list[str]:
    """Return the spacing after each form but the last, or [] unless `text` consists of `forms`."""
    spacings, end = [], 0
    for form in forms:
        start = text.find(form, end)
        if start < 0 or text[end:start].strip():
            return []
        spacings.append(" " * (start > end))
        end = start + len(form)
    return spacings[1:]


def _split_multiword_token(text: str, words: list[str]) -> Iterator[Segment]:
    """Split off the words that are substrings at either end. The rest is one rewritten segment."""

    def is_valid_rest(rest: str, rest_words: list[str]) -> bool:
        return rest[:1].lower() == rest_words[0][:1].lower()

    while len(words) > 1 and text.lower().startswith(words[0].lower()):
        if not is_valid_rest(text[len(words[0]) :], words[1:]):
            break
        yield Segment(text[: len(words[0])], END_WORD, "")
        text, words = text[len(words[0]) :], words[1:]
    trailing = []
    while len(words) > 1 and text.lower().endswith(words[-1].lower()):
        if not is_valid_rest(text[: -len(words[-1])], words[:-1]):
            break
        trailing.append(Segment(text[-len(words[-1]) :], END_WORD, ""))
        text, words = text[: -len(words[-1])], words[:-1]
    is_literal = [text.lower()] == [word.lower() for word in words]
    yield Segment(text, END_WORD, "", () if is_literal else tuple(words))
    yield from reversed(trailing)
