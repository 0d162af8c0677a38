"""Conversion of sentences to the integer ids that the network embeds."""

from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple, Self

import attrs
import numpy as np
import torch
from torch import Tensor

from transparse.core.column_kernels import find_distinct_cells
from transparse.core.jit import Mask
from transparse.core.normalization import Normalization
from transparse.core.sentence import Sentence

PADDING, UNKNOWN, ROOT_ID = range(3)
FIRST_ID = 3

CHARACTERS = "characters"
_AFFIX_LENGTH = 10  # the character CNN reads this many from each end of a long form
_CACHE_SIZE = 200_000  # distinct cells per column


class InputBatch(NamedTuple):
    """A padded batch. Position 0 of each sentence is the root."""

    lengths: Tensor  # (sentences,), the root included
    ids: dict[str, Tensor]  # by column: (sentences, words)
    character_ids: Tensor  # (characters,): those of all distinct forms, concatenated
    form_lengths: Tensor  # (distinct forms,); form 0 is empty, for the root and the padding
    form_indices: Tensor  # (sentences, words), indices into `form_lengths`

    def to(self, device: torch.device) -> "InputBatch":
        def move_tensor(tensor: Tensor) -> Tensor:
            return tensor.to(device, non_blocking=True)

        ids = {column: move_tensor(ids) for column, ids in self.ids.items()}
        return InputBatch(
            move_tensor(self.lengths),
            ids,
            move_tensor(self.character_ids),
            move_tensor(self.form_lengths),
            move_tensor(self.form_indices),
        )


def create_word_mask(sentences: Sequence[Sentence]) -> Mask:
    """Return a (sentences, words) mask that is false for the root and for padding."""
    lengths = np.array(list(map(len, sentences)))
    positions = np.arange(lengths.max() + 1)
    return (positions > 0) & (positions <= lengths[:, None])


@attrs.frozen(slots=False)
class Vocabulary:
    """The training frequency of each column value and each character."""

    counts: dict[str, dict[str, int]]
    normalization: Normalization

    @classmethod
    def fit(
        cls, sentences: Sequence[Sentence], columns: Iterable[str], normalization: Normalization
    ) -> Self:
        counts, lookup_form = {}, normalization.get_lookup_form
        for column in columns:
            cells = (cell for sentence in sentences for cell in sentence.column(column))
            counts[column] = dict(Counter(lookup_form(column, cell) for cell in cells))
        forms = (form for sentence in sentences for form in sentence.column("form"))
        truncated_forms = (
            map(_truncate_form, map(normalization.fold, forms)) if "form" in counts else ()
        )
        counts[CHARACTERS] = dict(
            Counter(character for form in truncated_forms for character in form)
        )
        return cls(counts, normalization)

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(column for column in self.counts if column != CHARACTERS)

    def get_size(self, column: str) -> int:
        return FIRST_ID + len(self.counts[column])

    def encode_batch(self, sentences: Sequence[Sentence]) -> InputBatch:
        is_word, columns = create_word_mask(sentences), self.columns

        def pad_values(values: np.ndarray, root_value: int) -> Tensor:
            table = np.full(is_word.shape, PADDING, np.int64)
            table[is_word], table[:, 0] = values, root_value
            return torch.from_numpy(table)

        names = tuple(dict.fromkeys(["form", *columns]))
        cells, cell_indices = find_distinct_cells(_add_derived_columns(sentences, names), names)
        ids = {}
        for column in columns:
            index = names.index(column)
            cell_ids = np.fromiter(map(self._id_getters[column], cells[index]), np.int64)
            ids[column] = pad_values(cell_ids[cell_indices[index]], ROOT_ID)
        spellings = [b"", *map(self._get_character_ids, cells[0])]
        character_ids = np.frombuffer(b"".join(spellings), np.int32)
        form_lengths = np.fromiter(map(len, spellings), np.int64) // character_ids.itemsize
        return InputBatch(
            torch.from_numpy(is_word.sum(1) + 1),
            ids,
            torch.from_numpy(character_ids.astype(np.int64)),
            torch.from_numpy(form_lengths),
            pad_values(cell_indices[0] + 1, 0),
        )

    @cached_property
    def _ids(self) -> dict[str, dict[str, int]]:
        return {
            column: {value: id for id, value in enumerate(values, FIRST_ID)}
            for column, values in self.counts.items()
        }

    @cached_property
    def _id_getters(self) -> dict[str, Callable[[str], int]]:
        ids, get_lookup_form = self._ids, self.normalization.get_lookup_form

        def get_id(column: str, cell: str) -> int:
            return ids[column].get(get_lookup_form(column, cell), UNKNOWN)

        return {column: lru_cache(_CACHE_SIZE)(partial(get_id, column)) for column in self.columns}

    @cached_property
    def _get_character_ids(self) -> Callable[[str], bytes]:
        ids, fold = self._ids[CHARACTERS], self.normalization.fold

        @lru_cache(_CACHE_SIZE)
        def get_character_ids(form: str) -> bytes:
            characters = _truncate_form(fold(form))
            return array("i", [ids.get(character, UNKNOWN) for character in characters]).tobytes()

        return get_character_ids

    def __getstate__(self) -> dict[str, Any]:
        return attrs.asdict(self, recurse=False)  # without the caches


def _add_derived_columns(sentences: Sequence[Sentence], names: Sequence[str]) -> Sequence[Sentence]:
    """Store FILLPRED in the sentences for which `Sentence.column` derives it from PRED."""
    if "fillpred" not in names:
        return sentences
    return [
        sentence
        if "fillpred" in sentence.columns
        else attrs.evolve(
            sentence, columns={**sentence.columns, "fillpred": sentence.column("fillpred")}
        )
        for sentence in sentences
    ]


def _truncate_form(form: str) -> str:
    return form if len(form) <= 2 * _AFFIX_LENGTH else form[:_AFFIX_LENGTH] + form[-_AFFIX_LENGTH:]
