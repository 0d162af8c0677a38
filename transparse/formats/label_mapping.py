"""Renaming tags and labels."""

import re
from collections.abc import Iterable, Iterator, Mapping

import attrs

from transparse.core.annotation import Frame
from transparse.core.column_store import Cells, check_cells
from transparse.core.config_files import read_toml
from transparse.core.errors import InputError, format_unknown_name_message
from transparse.core.file_io import PathLike
from transparse.core.frame_columns import ARGUMENT_HEADS, ARGUMENT_SPANS
from transparse.core.graph_columns import is_sdp_argument_column
from transparse.core.sentence import BLANK, Sentence, validate_sentences

# The columns that each table of a map applies to, including their gold or predicted variants.
_COLUMNS_BY_TABLE = {
    "upos": ("upos", "gold_upos", "whole_upos"),
    "xpos": ("xpos",),
    "feats": ("feats", "gold_feats"),
    "deprel": ("deprel", "pdeprel", "deps"),
    "role": (),
}
_TABLE_BY_COLUMN = {
    column: name for name, columns in _COLUMNS_BY_TABLE.items() for column in columns
}
_DEPS_LABEL = re.compile(r"(?<![^|])(?P<head>[\d.]+):(?P<label>[^|]+)")  # in `2:nsubj|5.1:obj`
_LABELED_SPAN = re.compile(r"(?<![^|])(?P<label>[^|]+):(?P<ids>[\d-]+)(?![^|])")  # `A0:1-2|A1:4-4`
_EMPTY_NODE = re.compile(r"\d+\.\d+\t")

LabelMap = Mapping[str, Mapping[str, str]]


class RenamedSentences(Iterator[Sentence]):
    """Renames sentences lazily, and records which keys of the map have matched."""

    def __init__(self, sentences: Iterable[Sentence], tables: LabelMap) -> None:
        self._sentences, self._tables = validate_sentences(sentences), tables
        self._unmatched = {name: set(table) for name, table in tables.items()}

    def __next__(self) -> Sentence:
        sentence = next(self._sentences)
        columns = {
            column: self._rename_cells(column, cells) for column, cells in sentence.columns.items()
        }
        # As in the writer, empty nodes have the columns that the sentence was read with.
        layout = sentence.origin.layout if sentence.origin else sentence.columns.names
        non_word_lines = tuple(
            (index, self._rename_empty_node(line, layout))
            for index, line in sentence.non_word_lines
        )
        return self._rename_roles(
            attrs.evolve(sentence, columns=columns, non_word_lines=non_word_lines)
        )

    @property
    def unmatched_keys(self) -> dict[str, list[str]]:
        """By table, the keys that matched no value in the sentences yielded so far."""
        return {
            name: [key for key in self._tables[name] if key in keys]
            for name, keys in self._unmatched.items()
            if keys
        }

    def format_summary(self) -> str:
        """A message that lists `unmatched_keys`; empty if every key has matched."""
        tables = "; ".join(
            f"[{name}] {', '.join(map(repr, keys))}" for name, keys in self.unmatched_keys.items()
        )
        return f"These keys of the map matched nothing: {tables}." if tables else ""

    def _rename_value(self, table_name: str, value: str) -> str:
        if (new_value := self._tables[table_name].get(value)) is None:
            return value
        self._unmatched[table_name].discard(value)
        return new_value

    def _rename_cells(self, column: str, cells: Cells) -> Cells:
        if column in (ARGUMENT_HEADS, ARGUMENT_SPANS) and "role" in self._tables:
            return tuple(_LABELED_SPAN.sub(self._rename_span_label, cell) for cell in cells)
        table_name = (
            "deprel" if is_sdp_argument_column(column) else _TABLE_BY_COLUMN.get(column, "")
        )
        if table_name not in self._tables:
            return cells
        if column == "deps":
            return tuple(_DEPS_LABEL.sub(self._rename_deps_label, cell) for cell in cells)
        return tuple(self._rename_value(table_name, cell) for cell in cells)

    def _rename_deps_label(self, match: re.Match[str]) -> str:
        return f"{match['head']}:{self._rename_value('deprel', match['label'])}"

    def _rename_span_label(self, match: re.Match[str]) -> str:
        labels = self._rename_value("role", match["label"]).split("|")
        return "|".join(f"{label}:{match['ids']}" for label in labels)

    def _rename_empty_node(self, line: str, layout: tuple[str, ...]) -> str:
        """An empty node has tags and DEPS as a word does. Its blank cells stay blank."""
        if not _EMPTY_NODE.match(line):
            return line
        cells = line.split("\t")
        for index, (column, cell) in enumerate(zip(layout, cells, strict=False)):
            if cell != BLANK:
                (cells[index],) = self._rename_cells(column, (cell,))
        return "\t".join(cells)

    def _rename_roles(self, sentence: Sentence) -> Sentence:
        if sentence.has_spans:  # its labels were renamed with its cells
            return sentence
        if not (self._tables.get("role") and (frames := sentence.bare_frames)):
            return sentence
        for index, frame in enumerate(frames):
            roles = [
                attrs.evolve(role, label=self._rename_value("role", role.label))
                for role in frame.roles
            ]
            frames[index] = Frame(frame.predicate, frame.roleset, roles)
        return sentence.with_frames(frames)


def rename(sentences: Iterable[Sentence], names: LabelMap | PathLike) -> RenamedSentences:
    """Replace tag and label values. Only whole values match, and each is replaced once.

    Args:
        sentences: The sentences to process. They are not modified.
        names: A map such as `{"upos": {"old": "new"}}`, or the path of a TOML file with the same
            structure. Its tables are `upos`, `xpos`, `feats`, `deprel` and `role`.

    Returns:
        An iterator over the renamed sentences. Once it is exhausted, its `unmatched_keys` lists the
            keys that matched nothing.

    Raises:
        InputError: The map is malformed or cannot be read.
    """
    tables = names if isinstance(names, Mapping) else read_toml(names)
    _validate_map(tables, "the map" if tables is names else str(names))
    return RenamedSentences(sentences, tables)


def _validate_map(tables: LabelMap, source: str) -> None:
    for name, table in tables.items():
        if not isinstance(table, Mapping):
            raise InputError(f"{source}: {name!r} must be inside a table, such as [upos]")
        if name not in _COLUMNS_BY_TABLE:
            message = format_unknown_name_message("table", name, _COLUMNS_BY_TABLE)
            raise InputError(f"{source}: {message}")
        for old, new in table.items():
            if not isinstance(new, str):
                raise InputError(
                    f"{source}: [{name}] {old} must be a string; quote a name with a dot"
                )
            if name == "role" and new in ("_", "-"):
                raise InputError(f"{source}: [role] {old} = {new!r} would delete those roles")
        check_cells(f"{source}: the new {name}", list(table.values()))
