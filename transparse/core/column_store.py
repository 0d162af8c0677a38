"""A sentence's columns, decoded lazily: creating a string per cell costs as much as parsing."""

import re
from collections.abc import ItemsView, Iterator, Mapping, Sequence, ValuesView
from functools import cache, cached_property
from typing import Self

from transparse.core.errors import InputError

Cells = tuple[str, ...]

BLANK = "_"
EMPTY_CELLS = frozenset([BLANK, "-", ""])  # the spellings of an empty HEAD, predicate or role
TAG_COLUMNS = ("lemma", "upos", "xpos", "feats")


class ColumnStore(Mapping[str, Cells]):
    """Columns by name, and `text`, their tab-separated UTF-8 rows. Each is derived on demand."""

    def __init__(self, columns: Mapping[str, Cells]) -> None:
        self.names, self.row_count = tuple(columns), len(next(iter(columns.values())))
        self._columns = columns

    @classmethod
    def from_text(cls, text: bytes, names: tuple[str, ...], row_count: int) -> Self:
        """`text` must have `row_count` newline-terminated rows, with one cell per name."""
        store = object.__new__(cls)
        store.names, store.row_count, store.text = names, row_count, text
        return store

    @cached_property
    def text(self) -> bytes:
        text = "\n".join([*map("\t".join, zip(*self.values(), strict=True)), ""])
        if text.count("\t") + text.count("\n") != self.row_count * len(self.names):
            for name, cells in self.items():
                check_cells(name, cells)
        return text.encode(errors="surrogatepass")

    @cached_property
    def _columns(self) -> Mapping[str, Cells]:
        cells = tuple(self.text.replace(b"\n", b"\t").decode(errors="surrogatepass").split("\t"))
        return {name: cells[index : -1 : len(self.names)] for index, name in enumerate(self.names)}

    def share_cells(self, pool: dict[str, str]) -> None:
        """Replace each cell by the equal string in `pool`, to which new ones are added."""
        self._columns = {
            name: tuple(map(pool.setdefault, cells, cells)) for name, cells in self._columns.items()
        }

    def __getitem__(self, name: str) -> Cells:
        return self._columns[name]

    def items(self) -> ItemsView[str, Cells]:
        return self._columns.items()  # the inherited views call `__getitem__` for each name

    def values(self) -> ValuesView[Cells]:
        return self._columns.values()

    def __contains__(self, name: object) -> bool:
        return name in self.names

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        return f"ColumnStore({dict(self)})"

    def has_only(self, name: str, values: frozenset[str]) -> bool:
        """Return whether every cell of the column `name` is in `values`."""
        pattern = compile_column_pattern(self.names.index(name), values)
        return pattern.fullmatch(self.text) is not None


@cache
def compile_column_pattern(index: int, values: frozenset[str]) -> re.Pattern[bytes]:
    """Return a pattern that matches a `ColumnStore.text` whose column `index` has only `values`."""
    preceding_cells, cell = r"[^\t]*+\t" * index, "|".join(map(re.escape, values))
    return re.compile(rf"(?:{preceding_cells}(?:{cell})(?:\t.*+)?\n)*+".encode())


def to_column_store(columns: Mapping[str, Cells]) -> ColumnStore:
    return columns if type(columns) is ColumnStore else ColumnStore(columns)


def check_cells(name: str, cells: Sequence[str]) -> None:
    """Raise `InputError` if a cell of the column `name` cannot be written to a tabular file."""
    text = "".join(cells)
    if "\t" in text or "\n" in text or "\r" in text or not all(cells):
        cell = next(cell for cell in cells if not cell or set(cell) & set("\t\n\r"))
        raise InputError(f"{name} {cell!r} is empty or contains a tab or a line break")
