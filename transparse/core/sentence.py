"""`Sentence`, the immutable unit of annotated text that every reader, parser and writer uses."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, reduce
from itertools import repeat
from typing import Any, ClassVar, NamedTuple, overload

import attrs

from transparse.core.annotation import DerivedSpan, Frame, MultiwordTokenWord, Word
from transparse.core.argument_spans import ArgumentSpanFinder
from transparse.core.column_store import BLANK as BLANK
from transparse.core.column_store import EMPTY_CELLS as EMPTY_CELLS
from transparse.core.column_store import TAG_COLUMNS as TAG_COLUMNS
from transparse.core.column_store import ColumnStore, check_cells, to_column_store
from transparse.core.errors import InputError, format_unknown_name_message
from transparse.core.frame_columns import (
    ARGUMENT_HEADS,
    ARGUMENT_SPANS,
    decode_frames,
    encode_frames,
    validate_frames,
)
from transparse.core.frame_details import add_frame_details
from transparse.core.graph_columns import (
    SDP,
    GraphArc,
    create_graph_columns,
    has_graph_columns,
    is_empty_node,
    read_graph_with_confidence,
)
from transparse.core.misc_attributes import (
    ARC_CONFIDENCE,
    FRAME_ATTRIBUTES,
    GRAPH_CONFIDENCE,
    set_misc_attribute,
)
from transparse.core.multiword_tokens import (
    Token,
    get_multiword_tokens,
    get_surface_tokens,
    get_token_misc,
    join_tokens,
)
from transparse.core.sentence_records import serialize_analysis, serialize_tokens
from transparse.core.spacing_attributes import TOKEN_RANGE, parse_offsets

WILDCARD = "?"  # as a fixed roleset or role, it leaves the choice to the parser
MAX_WORDS = 10_000
INPUT_COLUMNS = ("form", *TAG_COLUMNS)
TREE_COLUMNS = ("head", "deprel")  # a model reads them only if an earlier stage predicts them
CONLLU_COLUMNS = ("id", *INPUT_COLUMNS, "head", "deprel", "deps", "misc")

_BLANKS, _BLANKS_2009 = frozenset([BLANK]), frozenset([BLANK, "-"])


@cache
def get_numerals() -> tuple[str, ...]:
    """Return the decimal string of each number up to `MAX_WORDS`, for ID and HEAD cells."""
    return tuple(map(str, range(MAX_WORDS + 1)))


@cache
def _get_numeral_values() -> dict[str, int]:
    return {numeral: value for value, numeral in enumerate(get_numerals())}


class Origin(NamedTuple):
    """The source location of a sentence, for error messages and lossless writing."""

    file: str
    line: int  # the number of its first line
    layout: tuple[str, ...]  # the names of the columns in the file
    lines: tuple[int, ...] = ()  # each word's line number, in formats without one line per word
    text: str = ""  # its lines, in a format whose columns are aligned by spaces


@attrs.define(repr=False)
class Sentence:
    """A sequence of words, stored as text columns. Methods return copies and never modify it.

    Create one with `transparse.read` or `Sentence.from_words`. `Word` and `Frame` objects are
    created on demand.

    Attributes:
        columns: The cells of each column, by column name.
        format: The name of the file format whose conventions the columns follow.
        non_word_lines: Comments, ranges and empty nodes, each with the number of preceding words.
        origin: The source location, if the sentence was read from a file.
    """

    html_renderer: ClassVar[Callable[["Sentence"], str]]  # set by the root package

    columns: ColumnStore = attrs.field(converter=to_column_store)
    format: str = "conllu"
    non_word_lines: tuple[tuple[int, str], ...] = ()
    origin: Origin | None = attrs.field(default=None, eq=False)

    @classmethod
    def from_words(cls, forms: Iterable[str], **columns: Iterable[str | int | None]) -> "Sentence":
        """Create a sentence without reading a file.

        Args:
            forms: The words.
            **columns: Other fields of `Word`, such as `upos=[...]`, with one value per word.
                None is a blank cell.

        Raises:
            InputError: A column has an unknown name or the wrong length, a value is empty or
                contains a tab or a line break, or there are more than 10,000 words.
        """
        cells: dict[str, tuple[str, ...]] = {}
        for name, values in {"form": forms, **columns}.items():
            if name not in Word._fields[1:]:
                raise InputError(format_unknown_name_message("column", name, Word._fields[1:]))
            if isinstance(values, str) or not isinstance(values, Iterable):
                raise InputError(
                    f"{name} must be a list with one value per word, not {values!r:.40}"
                )
            cells[name] = tuple(BLANK if value is None else str(value) for value in values)
            if len(cells[name]) != len(cells["form"]):
                raise InputError(f"{len(cells['form'])} words but {len(cells[name])} {name} values")
            check_cells(name, cells[name])
        if len(cells["form"]) > MAX_WORDS:
            raise InputError(f"a sentence may have at most {MAX_WORDS:,} words")
        return cls({"id": get_numerals()[1 : len(cells["form"]) + 1], **cells})

    def __len__(self) -> int:
        return self.columns.row_count

    def __iter__(self) -> Iterator[Word]:
        return self._iterate_words(slice(None))

    @overload
    def __getitem__(self, index: int) -> Word: ...
    @overload
    def __getitem__(self, index: slice) -> list[Word]: ...
    def __getitem__(self, index: int | slice) -> Word | list[Word]:
        """Index from 0, as in a list: the word with id `k` is `sentence[k - 1]`."""
        if isinstance(index, slice):
            return list(self._iterate_words(index))
        position = range(len(self))[index]
        return next(self._iterate_words(slice(position, position + 1)))

    def _iterate_words(self, indices: slice) -> Iterator[Word]:
        store, ids = self.columns, range(1, len(self) + 1)[indices]
        *input_columns, deprels, misc = (
            store[name][indices] if name in store.names else repeat(BLANK)
            for name in (*INPUT_COLUMNS, "deprel", "misc")
        )
        heads = map(self._parse_head, ids) if "head" in store.names else repeat(None)
        words = map(Word._make, zip(ids, *input_columns, heads, deprels, misc, strict=False))
        for _, line in self.non_word_lines:
            if TOKEN_RANGE in line:  # the offsets of a multiword token
                return map(_attach_token_misc, words, get_token_misc(self)[indices])
        return words

    def __repr__(self) -> str:
        return f"<Sentence {' '.join(self.columns['form'])!r}>"

    def _repr_html_(self) -> str:
        """Return the HTML that a Jupyter notebook displays."""
        return Sentence.html_renderer(self)

    def column(self, name: str) -> tuple[str, ...]:
        """Return the cells of the column `name`, one per word. A missing column is all `_`."""
        if name in self.columns.names:
            return self.columns[name]
        if name == "fillpred":  # Universal Propositions shows a predicate only by its roleset
            return tuple([BLANK if cell in EMPTY_CELLS else "Y" for cell in self.column("pred")])
        return (BLANK,) * len(self)

    def get_gold_column(self, name: str) -> tuple[str, ...]:
        """Like `column`, but prefer the gold tags to the predicted ones; CoNLL-2009 has both."""
        gold_name = f"gold_{name}"
        has_gold = gold_name in self.columns and not self.is_blank(gold_name)
        return self.column(gold_name if has_gold else name)

    def has_column(self, name: str) -> bool:
        return name in self.columns or (name == "fillpred" and "pred" in self.columns)

    def get_blank_values(self, name: str) -> frozenset[str]:
        """Return the cell values that count as blank in the column `name`."""
        return _BLANKS_2009 if self.format == "conll09" and name != "form" else _BLANKS

    def is_blank(self, name: str) -> bool:
        """Return whether every cell of the column `name` is blank."""
        store, blanks = self.columns, self.get_blank_values(name)
        if name in store.names:
            return store.has_only(name, blanks)
        return blanks.issuperset(self.column(name))

    @property
    def has_tree(self) -> bool:
        """Whether any word has a head."""
        return any(cell not in EMPTY_CELLS for cell in self.column("head"))

    @property
    def has_graph(self) -> bool:
        """Whether DEPS has an arc, or the sentence has the columns of an SDP graph."""
        return has_graph_columns(self)

    @property
    def has_roles(self) -> bool:
        """Whether the sentence is annotated for roles, possibly with no predicate."""
        if "pred" not in self.columns:
            return False
        return not (self.metadata.get("propbank") == "no-up" and self._has_no_predicate())

    @property
    def has_spans(self) -> bool:
        """Whether the sentence stores its roles' spans, even if it has no role."""
        return ARGUMENT_SPANS in self.columns.names

    @property
    def has_argument_heads(self) -> bool:
        """False if the roles have only spans, and no valid tree. `argument` is the first word."""
        has_only_spans = not self.is_blank(ARGUMENT_SPANS) and self.is_blank(ARGUMENT_HEADS)
        return not has_only_spans or self.create_span_finder() is not None

    def _has_no_predicate(self) -> bool:
        return all(cell in EMPTY_CELLS for cell in self.columns["pred"])

    @property
    def metadata(self) -> dict[str, str]:
        """The comments of the form `# key = value`. In SDP, `sent_id` is the line `#ID`."""
        lines = (line[1:] for _, line in self.non_word_lines if line.startswith("#"))
        if self.format == SDP:
            lines = (line if "=" in line else f"sent_id={line}" for line in lines)
        pairs = (line.partition("=") for line in lines)
        return {key.strip(): value.strip() for key, equals, value in pairs if equals}

    def get_line_cell(self, line: str, name: str) -> str:
        """Return the cell in the column `name` of a range or an empty node of this sentence."""
        layout, cells = self.origin.layout if self.origin else CONLLU_COLUMNS, line.split("\t")
        return cells[layout.index(name)] if name in layout[: len(cells)] else BLANK

    @property
    def tokens(self) -> list[Token]:
        """The tokens as they appear in the text. An invalid range line is ignored."""
        return get_surface_tokens(self, strict=False)

    @property
    def multiword_tokens(self) -> list[Token]:
        """The `tokens` that have a range line."""
        return get_multiword_tokens(self, strict=False)

    @property
    def has_offsets(self) -> bool:
        """Whether the sentence starts with a token that has offsets, as after reading text."""
        return len(self) > 0 and parse_offsets(get_token_misc(self)[0])[0] is not None

    @property
    def text(self) -> str:
        """The text from the first token to the last, with the whitespace that MISC records."""
        return join_tokens(self.tokens)

    def to_dict(self) -> dict[str, Any]:
        """Return the sentence as JSON values: the object that is its line in JSON Lines."""
        return serialize_tokens(self) | serialize_analysis(self)

    def format_location(self, word: int = 1) -> str:
        """Return the location of the word with id `word`, as a prefix for error messages."""
        if self.origin is None:
            return f"sentence {' '.join(self.columns['form'][:8])!r}, word {word}"
        if self.origin.lines:
            line_number = self.origin.lines[min(word, len(self)) - 1]
        else:
            non_word_count = sum(position < word for position, _ in self.non_word_lines)
            line_number = self.origin.line + word - 1 + non_word_count
        sent_id = self.metadata.get("sent_id")
        return f"{self.origin.file}:{line_number}" + (f" (sent_id {sent_id})" if sent_id else "")

    def _parse_head(self, word: int) -> int | None:
        cell = self.columns["head"][word - 1]
        if cell in EMPTY_CELLS:
            return None
        if not (cell.isdecimal() and len(cell) < 10 and int(cell) <= self.columns.row_count):
            raise InputError(
                f"{self.format_location(word)}: HEAD {cell!r} is not a number from 0 to {len(self)}"
            )
        return int(cell)

    def heads(self) -> list[int]:
        """Return the id of each word's head, with 0 for the root. Several roots are allowed.

        Raises:
            InputError: A head is missing or out of range, or the heads form a cycle.
        """
        heads = [0, *map(_get_numeral_values().get, self.column("head"), repeat(MAX_WORDS + 1))]
        if max(heads) > len(self):  # an invalid cell, or a numeral such as 01
            for word in range(1, len(heads)):
                if (head := self._parse_head(word) if "head" in self.columns else None) is None:
                    raise InputError(f"{self.format_location(word)}: the HEAD column is empty")
                heads[word] = head
        visited_from = [-1] + [0] * len(self)  # by word, the start of the first path through it
        for start in range(1, len(heads)):
            word = start
            while not visited_from[word]:
                visited_from[word], word = start, heads[word]
            if visited_from[word] == start:
                raise InputError(
                    f"{self.format_location(word)}: the heads form a cycle through word {word}"
                )
        return heads[1:]

    def with_tree(self, heads: Iterable[int], deprels: Iterable[str]) -> "Sentence":
        """Return a copy with a new tree, which also replaces DEPS unless that column is blank.

        Args:
            heads: The id of each word's head, with 0 for the root.
            deprels: Each word's dependency label.

        Raises:
            InputError: A length differs from the word count, or a head or label is invalid.
        """
        heads, deprels, word_count = list(heads), tuple(deprels), len(self)
        if not len(heads) == len(deprels) == word_count:
            raise InputError(f"{word_count} words but {len(heads)} heads and {len(deprels)} labels")
        if heads and not 0 <= min(heads) <= max(heads) <= word_count:
            raise InputError(f"heads must be from 0 to {word_count}")
        return self._replace_tree(tuple(map(get_numerals().__getitem__, heads)), deprels)

    def _replace_tree(self, heads: tuple[str, ...], deprels: tuple[str, ...]) -> "Sentence":
        """Set HEAD and DEPREL, and replace the enhanced graph, which described the old tree.

        Blanking DEPS would be invalid CoNLL-U: empty nodes must be reachable from the root, and
        either all sentences of a file have an enhanced graph or none does. A word without a head
        gets `_:_`, so that a later parse still fills the column.
        """
        check_cells("deprel", deprels)
        columns = {**self.columns, "head": heads, "deprel": deprels}
        if not self.is_blank("deps"):
            columns["deps"] = tuple(map(":".join, zip(heads, deprels, strict=True)))
        sentence = attrs.evolve(self, columns=columns)
        return sentence.without_misc(ARC_CONFIDENCE).without_misc(GRAPH_CONFIDENCE)

    def without_misc(self, attribute: str) -> "Sentence":
        """Return the sentence with `attribute` removed from every MISC cell."""
        if "misc" not in self.columns.names or attribute.encode() not in self.columns.text:
            return self
        cells = tuple(set_misc_attribute(cell, attribute, None) for cell in self.columns["misc"])
        return attrs.evolve(self, columns={**self.columns, "misc": cells})

    def with_arcs(self, arcs: Iterable[tuple[int, int, str | None]]) -> "Sentence":
        """Return a copy with a partial tree, as input for parsing with `keep_arcs=True`.

        Args:
            arcs: (head, dependent, label) triples. A label may be None. Other words get no head.

        Raises:
            InputError: An id is out of range, or a word has two heads.
        """
        heads, deprels = [BLANK] * len(self), [BLANK] * len(self)
        for head, word, label in arcs:
            if not (head in range(len(self) + 1) and word in range(1, len(self) + 1)):
                raise InputError(
                    f"{self.format_location()}: "
                    f"the arc {head} → {word} is out of range for {len(self)} words"
                )
            if heads[word - 1] != BLANK:
                raise InputError(f"{self.format_location(word)}: word {word} has two heads")
            heads[word - 1], deprels[word - 1] = get_numerals()[head], label or BLANK
        return self._replace_tree(tuple(heads), tuple(deprels))

    @property
    def graph(self) -> list[GraphArc]:
        """The arcs of DEPS or of an SDP graph, by dependent. Those of empty nodes are omitted."""
        return read_graph_with_confidence(self)

    def with_graph(self, arcs: Iterable[tuple[int, int, str] | GraphArc]) -> "Sentence":
        """Return a copy with a new graph, and without the old graph's empty nodes.

        Args:
            arcs: (head, dependent, label) triples, in any order. In SDP, head 0 marks a top.

        Raises:
            InputError: An id is out of range, or a label is invalid.
        """
        lines = tuple([line for line in self.non_word_lines if not is_empty_node(line[1])])
        sentence = Sentence(create_graph_columns(self, arcs), self.format, lines, self.origin)
        return sentence.without_misc(GRAPH_CONFIDENCE)

    @property
    def frames(self) -> list[Frame]:
        """The predicates, left to right, with their roles."""
        frames = self.fill_spans(self.bare_frames)
        return list(add_frame_details(self, frames)) if frames else frames

    @property
    def bare_frames(self) -> list[Frame]:
        """Like `frames`, but faster: with only stored spans, and no phrases or confidences."""
        return decode_frames(self)

    def fill_spans(self, frames: Sequence[Frame]) -> list[Frame]:
        """Return `frames` with each missing span derived from the tree, if there is one."""
        is_complete = all(role.span for frame in frames for role in frame.roles)
        span_finder = None if is_complete else self.create_span_finder()
        return list(map(span_finder.add_spans, frames) if span_finder else frames)

    def create_span_finder(self) -> ArgumentSpanFinder | None:
        """Use the gold tree or else the predicted one. Return None if neither is valid."""
        for name in ("head", "phead"):
            with suppress(InputError):
                columns = {"form": self.column("form"), "head": self.column(name)}
                heads = attrs.evolve(self, columns=columns).heads()
                labels = self.column("deprel" if name == "head" else "pdeprel")
                return ArgumentSpanFinder(heads, self.column("form"), self.column("upos"), labels)
        return None

    def with_frames(
        self, frames: Sequence[Frame], *, store_spans: bool | None = None
    ) -> "Sentence":
        """Return a copy whose predicates and roles are replaced by `frames`.

        Args:
            frames: The new frames, in any order.
            store_spans: Whether to store each `Role.span`, and the tree's span for a role without
                one. None stores them if the sentence `has_spans`, or if a role has a span that
                `frames` did not derive from a tree.

        Raises:
            InputError: An id is out of range, a word has two frames, or a label is invalid.
        """
        if store_spans is None:
            spans = (role.span for frame in frames for role in frame.roles if role.span)
            store_spans = self.has_spans or any(type(span) is not DerivedSpan for span in spans)
        validate_frames(frames, len(self))
        frames = self.fill_spans(frames) if store_spans else frames
        columns = encode_frames(self, frames, store_spans)
        return reduce(Sentence.without_misc, FRAME_ATTRIBUTES, attrs.evolve(self, columns=columns))


def _attach_token_misc(word: Word, token_misc: str) -> Word:
    return word if word.misc == token_misc else MultiwordTokenWord.create(word, token_misc)


def validate_sentences(values: Iterable[object]) -> Iterator[Sentence]:
    """Yield `values`, and raise `InputError` for a non-sentence such as a path or a string."""
    is_collection = isinstance(values, Iterable) and not isinstance(values, str)
    for value in values if is_collection else [values]:
        if not isinstance(value, Sentence):
            raise InputError(
                f"expected a Sentence, not {value!r:.60}; "
                "`transparse.read` and `Sentence.from_words` make them"
            )
        yield value
