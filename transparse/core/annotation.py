"""`Word`, `Frame` and `Role`: the records that a `Sentence` creates from its columns on demand."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import attrs

from transparse.core.misc_attributes import parse_arc_confidence
from transparse.core.spacing_attributes import parse_offsets

type Span = tuple[int, int]  # the ids of a first and a last word


class DerivedSpan(tuple[int, int]):
    """A span that was computed from the tree, and so is no annotation of its own."""

    __slots__ = ()


class Word(NamedTuple):
    """One word, with the columns of CoNLL-U except DEPS. An empty text column is `_`.

    `id` starts at 1. `head` is a word's id, 0 for the root, or None if the word is not parsed.
    """

    id: int
    form: str
    lemma: str
    upos: str
    xpos: str
    feats: str
    head: int | None
    deprel: str
    misc: str

    @property
    def confidence(self) -> float | None:
        """The probability that `head` and `deprel` are correct, if a parser estimated it."""
        return parse_arc_confidence(self.misc)

    @property
    def start_char(self) -> int | None:
        """The offset of the word's token in the text that it was read from, if that is recorded."""
        return parse_offsets(self._get_token_misc())[0]

    @property
    def end_char(self) -> int | None:
        """The offset after that token. The words of a multiword token share its offsets."""
        return parse_offsets(self._get_token_misc())[1]

    def _get_token_misc(self) -> str:
        return self.misc


class MultiwordTokenWord(Word):
    """A word whose offsets are in the MISC of its token, which is not part of the tuple."""

    token_misc = "_"

    @classmethod
    def create(cls, word: Word, token_misc: str) -> Word:
        instance = cls._make(word)
        instance.token_misc = token_misc
        return instance

    def _get_token_misc(self) -> str:
        return self.token_misc

    def _replace(self, /, **fields: Any) -> Word:  # type: ignore[override]
        return self.create(Word._make(self)._replace(**fields), self.token_misc)

    __replace__ = _replace  # type: ignore[assignment]

    def __repr__(self) -> str:
        return repr(Word._make(self))


@attrs.frozen
class Role:
    """An argument of a predicate. Equality compares only `argument` and `label`.

    Args:
        argument: The id of the argument's head word.
        label: The role, such as `A0`.
        phrase: The text of `span`.
        span: The ids of the argument's first and last word: as stored, or else from the tree.
        confidence: The probability that the role is correct, if a parser estimated it.
        start_char: The offset of the first token of `phrase`, if the sentence has offsets.
        end_char: The offset after its last token.
        description: The role's meaning, such as `giver`, if a `FrameLexicon` added it.
    """

    argument: int
    label: str
    phrase: str | None = attrs.field(default=None, eq=False)
    span: Span | None = attrs.field(default=None, eq=False)
    confidence: float | None = attrs.field(default=None, eq=False)
    start_char: int | None = attrs.field(default=None, eq=False)
    end_char: int | None = attrs.field(default=None, eq=False)
    description: str | None = attrs.field(default=None, eq=False)


def _convert_roles(roles: Iterable[Role]) -> tuple[Role, ...]:
    return tuple(roles)


@attrs.frozen
class Frame:
    """A predicate with its roles. Equality ignores `confidence` and `description`.

    Args:
        predicate: The id of the predicate word.
        roleset: The identifier of its meaning, such as `say.01`.
        roles: Its arguments.
        confidence: The probability that the predicate and its sense are correct, if a parser
            estimated it.
        description: The roleset's meaning, such as `transfer`, if a `FrameLexicon` added it.
    """

    predicate: int
    roleset: str
    roles: tuple[Role, ...] = attrs.field(default=(), converter=_convert_roles)
    confidence: float | None = attrs.field(default=None, eq=False)
    description: str | None = attrs.field(default=None, eq=False)

    @property
    def sense(self) -> str:
        """The suffix of a roleset with exactly one dot, or else all of it, as in CoNLL-2009."""
        return self.roleset.partition(".")[2] if self.roleset.count(".") == 1 else self.roleset
