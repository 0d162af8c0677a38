"""Surface tokens. In CoNLL-U, a range line such as `3-4` is one token of two words."""

import re
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from transparse.core.errors import InputError
from transparse.core.spacing_attributes import (
    parse_offsets,
    parse_spaces_after,
    parse_spaces_before,
)

_RANGE = re.compile(r"(\d{1,9})-(\d{1,9})\t")


class Token(NamedTuple):
    """A token as it appears in the text. A multiword token, such as `du`, has several words.

    `words` has their indices in the sentence, from 0.
    """

    form: str
    misc: str
    words: range

    @property
    def start_char(self) -> int | None:
        """The token's offset in the text that it was read from, if MISC records one."""
        return parse_offsets(self.misc)[0]

    @property
    def end_char(self) -> int | None:
        """The offset after the token's last character, if MISC records one."""
        return parse_offsets(self.misc)[1]

    @property
    def spaces_before(self) -> str:
        """The whitespace before the first token of a text; empty for other tokens."""
        return parse_spaces_before(self.misc)

    @property
    def spaces_after(self) -> str:
        """The whitespace that follows. It is one space unless MISC records otherwise."""
        return parse_spaces_after(self.misc)


class TokenSource(Protocol):
    """What this module reads of a `Sentence`, whose module imports it."""

    non_word_lines: tuple[tuple[int, str], ...]

    def __len__(self) -> int: ...
    def column(self, name: str) -> tuple[str, ...]: ...
    def get_line_cell(self, line: str, name: str) -> str: ...
    def format_location(self) -> str: ...


def get_multiword_tokens(sentence: TokenSource, *, strict: bool = True) -> list[Token]:
    """Return a token for each range line.

    One that overlaps or is out of range raises `InputError` if `strict`, and is skipped otherwise.
    """
    tokens: list[Token] = []
    for _, line in sentence.non_word_lines:
        if line[0] == "#" or not (match := _RANGE.match(line)):
            continue
        word_indices = range(int(match[1]) - 1, int(match[2]))
        previous_stop = tokens[-1].words.stop if tokens else 0
        if previous_stop <= word_indices.start < word_indices.stop <= len(sentence):
            form, misc = sentence.get_line_cell(line, "form"), sentence.get_line_cell(line, "misc")
            tokens.append(Token(form, misc, word_indices))
        elif strict:
            raise InputError(
                f"{sentence.format_location()}: "
                f"the range {match[0].strip()} doesn't match the sentence's word IDs"
            )
    return tokens


def get_surface_tokens(sentence: TokenSource, *, strict: bool = True) -> list[Token]:
    """Return the multiword tokens, and a token for each word outside them, in text order."""
    rows = enumerate(zip(sentence.column("form"), sentence.column("misc"), strict=True))
    tokens = [Token(form, misc, range(index, index + 1)) for index, (form, misc) in rows]
    for token in reversed(get_multiword_tokens(sentence, strict=strict)):
        tokens[token.words.start : token.words.stop] = [token]
    return tokens


def get_token_misc(sentence: TokenSource) -> list[str]:
    """Return for each word the MISC cell of its token, which has the offsets and the spacing."""
    cells = list(sentence.column("misc"))
    for token in get_multiword_tokens(sentence, strict=False):
        cells[token.words.start : token.words.stop] = [token.misc] * len(token.words)
    return cells


def join_tokens(tokens: Sequence[Token]) -> str:
    parts = [part for token in tokens for part in (token.form, token.spaces_after)]
    return "".join(parts[:-1])


def format_phrase(
    forms: Sequence[str], token_misc: Sequence[str], multiword_tokens: Sequence[Token], words: range
) -> str:
    """Return the text of the word indices `words`, with one space for any whitespace.

    A multiword token that is only partly in `words` is represented by those of its words.
    """
    texts = list(forms[words.start : words.stop])
    spaces = [" " if parse_spaces_after(token_misc[index]) else "" for index in words]
    for token in reversed(multiword_tokens):
        start = max(token.words.start, words.start) - words.start
        stop = min(token.words.stop, words.stop) - words.start
        if start >= stop:
            continue
        is_concatenation = "".join(forms[token.words.start : token.words.stop]) == token.form
        partial_text = ("" if is_concatenation else " ").join(texts[start:stop])
        texts[start:stop] = [token.form if stop - start == len(token.words) else partial_text]
        del spaces[start : stop - 1]
    return "".join(map(str.__add__, texts, [*spaces[:-1], ""]))
