"""Pretrained word vectors. They are frozen, and the network learns an additive correction."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import torch
from torch import Tensor

from transparse.core.column_kernels import find_distinct_cells
from transparse.core.normalization import Normalization
from transparse.core.sentence import Sentence
from transparse.formats.word_vectors import WordVectors
from transparse.models.neural.vocabulary import create_word_mask

COLUMNS = ("form", "lemma")


class StaticEmbeddings:
    """The table stays in CPU memory, since it may be large and a batch needs few rows."""

    def __init__(self, words: list[str], table: Tensor, normalization: Normalization) -> None:
        if table.ndim != 2 or len(table) != len(words) + 1:
            raise ValueError("the vectors don't match their word list")
        self.words, self.table = words, table  # row 0 is zeros, for words that have no vector
        self.width, self.normalization = table.shape[1], normalization
        self.row_indices: dict[str, int] = {}
        for convert_case in (str, str.lower):  # so that `paris` falls back to `Paris`
            for row_index, word in enumerate(words, 1):
                self.row_indices.setdefault(convert_case(word), row_index)

    @classmethod
    def from_vectors(cls, vectors: WordVectors, normalization: Normalization) -> Self:
        """Scale to the magnitude of the learned embeddings, for which float16 is sufficient."""
        source = torch.from_numpy(vectors.table)
        scale = float(source.norm(dim=1).mean()) / source.shape[1] ** 0.5
        table = torch.zeros(len(source) + 1, source.shape[1], dtype=torch.float16)
        torch.div(source, scale or 1, out=table[1:])
        return cls(list(map(normalization.fold, vectors.words)), table, normalization)

    def get_row_index(self, word: str) -> int:
        word = self.normalization.fold(word)
        return self.row_indices.get(word) or self.row_indices.get(word.lower(), 0)

    def embed_column(self, sentences: Sequence[Sentence], column: str) -> Tensor:
        """Return vectors of shape (sentences, words, width), with the root at index 0."""
        (cells,), (cell_indices,) = find_distinct_cells(sentences, (column,))
        is_word = create_word_mask(sentences)
        row_indices = np.zeros(is_word.shape, np.int64)
        row_indices[is_word] = np.fromiter(map(self.get_row_index, cells), np.int64)[cell_indices]
        return self.table[torch.from_numpy(row_indices)]
