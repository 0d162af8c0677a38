"""Encoding the input columns as integers.

A value is the CRC-32 of its text, so an unseen value simply has no weights. With a vocabulary, a
form outside it backs off to its suffix, which indicates its inflection.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Container, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple
from zlib import crc32

import numpy as np

from transparse.core.column_kernels import find_distinct_cell_bytes
from transparse.core.errors import InputError
from transparse.core.jit import Ints, Values, kernel
from transparse.core.normalization import Normalization
from transparse.core.sentence import Sentence
from transparse.features.expression_parser import FORM_DERIVED_COLUMNS
from transparse.features.value_cache import ValueCache
from transparse.systems.base import System

LookupFunction = Callable[[str, Sequence[str]], list[str]]  # `System.get_lookup_values`

ABSENT = 0  # the value of a part that a Split did not yield

_BACK_OFF_SUFFIX_LENGTH = 2  # characters


class ColumnView(NamedTuple):
    """A column, and the function that a feature applies to its cells."""

    column: str
    function: str = "InputColumn"  # or Prefix, Suffix, Split, Head or Match
    number: int = 0  # the length of an affix, or the index of a part
    pattern: str = ""

    def apply(
        self, texts: Sequence[str], vocabulary: Container[str] | None = None
    ) -> Sequence[str | int | None]:
        """Return the value of each text. A whole text outside `vocabulary` backs off."""
        number = self.number
        match self.function:
            case "Head":
                return [
                    int(text) + 1 if text.isdecimal() and len(text) < 9 else None for text in texts
                ]
            case "Match":  # a label matches with any subtype
                labels = self.pattern.split("|")
                return [int(text in labels or text.partition(":")[0] in labels) for text in texts]
            case "Prefix":
                return [text[:number] for text in texts]
            case "Suffix":
                return [text[-number:] for text in texts]
            case "Split":
                splits = (split_value(text, self.pattern) for text in texts)
                return [parts[number] if number < len(parts) else None for parts in splits]
        if vocabulary is None:
            return texts
        return [  # no cell has a tab
            text if text in vocabulary else "\t" + text[-_BACK_OFF_SUFFIX_LENGTH:] for text in texts
        ]


def get_source_column(column: str) -> str:
    """Return the sentence column from which the feature column `column` is derived."""
    return "form" if column.upper() in FORM_DERIVED_COLUMNS else column


def collect_frequent_forms(
    sentences: Iterable[Sentence], min_count: int, normalization: Normalization
) -> list[str]:
    forms = (form for sentence in sentences for form in sentence.column("form"))
    counts = Counter(normalization.get_lookup_form("form", form) for form in forms)
    return [form for form, count in counts.items() if count >= min_count]


def split_value(text: str, pattern: str) -> list[str]:
    return list(dict.fromkeys(filter(None, re.split(pattern, text))))


def _encode_values(values: Sequence[str | int | None]) -> list[int]:
    return [
        crc32(value.encode("utf-8", "surrogatepass")) or 1
        if isinstance(value, str)
        else value or ABSENT
        for value in values
    ]


class ValueReader:
    def __init__(
        self,
        views: Iterable[ColumnView],
        vocabulary: Collection[str] | None,
        get_lookup_values: LookupFunction,
    ) -> None:
        self.views = sorted(set(views), key=lambda view: (get_source_column(view.column), view))
        views_by_source = {
            name: list(group)
            for name, group in groupby(self.views, lambda view: get_source_column(view.column))
        }
        self.sources, self.get_lookup_values = tuple(views_by_source), get_lookup_values
        self.vocabulary = None if vocabulary is None else frozenset(vocabulary)
        # For each source column, the feature columns derived from it, each with its views.
        self.view_groups = [
            [(name, list(group)) for name, group in groupby(views, lambda view: view.column)]
            for views in views_by_source.values()
        ]
        self.view_counts = np.array(list(map(len, views_by_source.values())), np.int32)
        self.width = int(self.view_counts.max(initial=0))
        self.cache = ValueCache(self.width)

    def read_values(self, sentences: Sequence[Sentence]) -> Values:
        """Return the values of all words of `sentences`, of shape (words, views)."""
        text, ids = find_distinct_cell_bytes(sentences, self.sources)
        return _gather_word_values(
            *self.cache.get_or_compute(text, self._compute_values), ids, self.view_counts
        )

    def _compute_values(self, source_index: int, cells: list[str]) -> Values:
        """Return shape (cells, views of the source column)."""
        rows = []
        for column, views in self.view_groups[source_index]:
            texts = self.get_lookup_values(column, cells)
            vocabulary = self.vocabulary if column == "form" else None
            rows += [_encode_values(view.apply(texts, vocabulary)) for view in views]
        return np.array(rows, np.uint32).T


class NumericValueReader:
    """The reader for a system that computes the values of its columns itself."""

    def __init__(self, views: Iterable[ColumnView], system: System) -> None:
        self.views = [ColumnView(column.lower()) for column in system.numeric_columns]
        self.read_values = system.read_numeric_columns
        for view in set(views).difference(self.views):
            raise InputError(f"{view.function} can't read the column {view.column.upper()}")


@kernel
def _gather_word_values(
    values: Values, column_starts: Ints, cell_ids: Ints, view_counts: Ints
) -> Values:
    """Expand the values of each column's distinct cells to the values of each word."""
    result, first_view = np.empty((cell_ids.shape[1], view_counts.sum()), np.uint32), 0
    for column, view_count in enumerate(view_counts):
        for word, cell in enumerate(cell_ids[column]):
            for offset in range(view_count):
                result[word, first_view + offset] = values[column_starts[column] + cell, offset]
        first_view += view_count
    return result
