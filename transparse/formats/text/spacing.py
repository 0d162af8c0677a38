"""Token offsets and surrounding whitespace, recorded in MISC in UDPipe's notation."""

from collections.abc import Iterable
from itertools import accumulate, chain, repeat
from typing import NamedTuple

from transparse.core.multiword_tokens import get_surface_tokens
from transparse.core.sentence import Sentence, validate_sentences
from transparse.core.spacing_attributes import escape_whitespace

MAX_CHARACTERS = 1_000_000  # per sentence; keeps `# text` within the line length limit
MAX_SPACES = 100_000  # consecutive; keeps MISC within the line length limit


class TextSpan(NamedTuple):
    """A token, or a run of characters without whitespace, and its position in the text."""

    form: str
    start: int  # character offset in the text
    line: int
    after: str  # the whitespace that follows
    before: str = ""  # leading whitespace; empty except in the first span of a text
    words: tuple[str, ...] = ()  # of a multiword token


def count_line_breaks(spaces: str) -> int:
    return spaces.count("\n") + spaces.count("\r") - spaces.count("\r\n")


def ends_paragraph(spaces: str) -> bool:
    return spaces != " " and (count_line_breaks(spaces) > 1 or "\u2029" in spaces)


def create_spans(
    text: str,
    start: int,
    token_starts: list[int],
    token_ends: list[int],
    words: list[tuple[str, ...]],
    *,
    offset: int = 0,
    line: int = 1,
) -> list[TextSpan]:
    """Return the tokens of `text[start:]`, which starts in `line`. `text[0]` is at `offset`."""
    if not token_starts:
        return []
    before = text[start : token_starts[0]]
    forms = [text[first:end] for first, end in zip(token_starts, token_ends, strict=True)]
    next_starts = [*token_starts[1:], len(text)]
    spacings = [text[end:first] for end, first in zip(token_ends, next_starts, strict=True)]
    line_breaks = [0 if after in " " else count_line_breaks(after) for after in spacings]
    lines = accumulate(line_breaks, initial=line + count_line_breaks(before))
    starts, befores = map(offset.__add__, token_starts), chain([before], repeat(""))
    rows = zip(forms, starts, lines, spacings, befores, words, strict=False)
    return list(map(tuple.__new__, repeat(TextSpan), rows))


def format_spacing(token: TextSpan) -> str:
    """Return the MISC value with the character range and whitespace of `token`."""
    form, start, _, after, before, _ = token
    cell = f"TokenRange={start}:{start + len(form)}"
    if after != " ":
        cell = (
            f"SpacesAfter={escape_whitespace(after)}|{cell}" if after else f"SpaceAfter=No|{cell}"
        )
    return f"SpacesBefore={escape_whitespace(before)}|{cell}" if before else cell


def detokenize(sentences: Iterable[Sentence]) -> str:
    """Reconstruct the text of sentences from their forms and the spacing attributes in MISC.

    Args:
        sentences: The sentences, in order. A token without spacing attributes is followed by one
            space.

    Returns:
        The text. For the result of `tokenize`, it equals the original text.
    """
    return "".join(
        token.spaces_before + token.form + token.spaces_after
        for sentence in validate_sentences(sentences)
        for token in get_surface_tokens(sentence)
    )
