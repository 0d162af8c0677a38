"""Subword tokenization, and splitting of long sentences into overlapping windows."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

import attrs
import numpy as np
from tokenizers import Tokenizer

from transparse.core.column_kernels import find_distinct_cells
from transparse.core.jit import Ints
from transparse.core.sentence import Sentence

# Per-word limits. They fit any real word, and stop one URL from filling a window.
_MAX_CHARACTERS, _MAX_SUBWORDS = 100, 16
# Tokenized before each word, and then dropped. Unlike `add_prefix_space`, which some tokenizer
# classes ignore, a preceding word makes every tokenizer mark the word boundary in its own way.
_CONTEXT_WORD = "a"


class SubwordWindow(NamedTuple):
    """One transformer input. Its margins are only context: other windows encode those subwords."""

    ids: list[int]
    start: int  # the index in `ids` of the first subword whose vector is used
    word_indices: Ints  # for each subword whose vector is used, its word's index in the batch


@attrs.frozen
class TokenizerConfig:
    """The stored form of a tokenizer. The field names are keys in model files."""

    tokenizer: str  # in the JSON format of the `tokenizers` library
    unknown: int  # the subword id for a word that has no subwords
    length: int  # the maximum input length in subwords


class SubwordTokenizer:
    def __init__(self, config: TokenizerConfig) -> None:
        self.config = config
        self.backend = Tokenizer.from_str(config.tokenizer)
        self.backend.no_truncation()
        self.backend.no_padding()
        self.backend.encode_special_tokens = True  # so `[SEP]` in a sentence stays text
        probe = self.backend.encode([_CONTEXT_WORD], is_pretokenized=True)
        content_indices = [index for index, word in enumerate(probe.word_ids) if word is not None]
        self.prefix_ids = probe.ids[: content_indices[0]]
        self.suffix_ids = probe.ids[content_indices[-1] + 1 :]
        self.context_length = len(content_indices)
        self.capacity = config.length - len(self.prefix_ids) - len(self.suffix_ids)
        if self.capacity < 1:
            raise ValueError(f"the maximum input length, {config.length}, fits only special tokens")

    def __reduce__(self) -> tuple[Any, ...]:
        # Pickling a `Tokenizer` loses `encode_special_tokens`.
        return type(self), (self.config,)

    def split_into_windows(
        self,
        sentences: Sequence[Sentence],
        in_context: bool = True,
        normalize: Callable[[str], str] = str,
    ) -> Iterator[SubwordWindow]:
        ids, word_indices = self._encode_batch(sentences, in_context, normalize)
        sentence_bounds = word_indices.searchsorted(np.cumsum([0, *map(len, sentences)]))
        margin = self.capacity // 4
        for first, last in pairwise(sentence_bounds.tolist()):
            start = first
            while start < last:
                left = max(first, min(start - margin, last - self.capacity))
                right = min(left + self.capacity, last)
                end = right if right == last else right - margin
                window_ids = self.prefix_ids + ids[left:right] + self.suffix_ids
                start_index = len(self.prefix_ids) + start - left
                yield SubwordWindow(window_ids, start_index, word_indices[start:end])
                start = end

    def _encode_batch(
        self, sentences: Sequence[Sentence], in_context: bool, normalize: Callable[[str], str]
    ) -> tuple[list[int], Ints]:
        """Return each subword's id and word index. Each distinct form is tokenized once."""
        (forms,), (form_indices,) = find_distinct_cells(sentences, ("form",))
        texts = [normalize(form)[:_MAX_CHARACTERS] for form in forms]
        ids_by_form = [
            ids[:_MAX_SUBWORDS] or [self.config.unknown]
            for ids in self.encode_words(texts, in_context)
        ]
        subword_counts = np.fromiter(map(len, ids_by_form), np.int32)[form_indices]
        word_indices = np.arange(len(form_indices), dtype=np.int32).repeat(subword_counts)
        ids_by_word = map(ids_by_form.__getitem__, form_indices.tolist())
        return list(chain.from_iterable(ids_by_word)), word_indices

    def encode_words(self, words: Sequence[str], in_context: bool) -> list[list[int]]:
        """Return each word's subword ids: those that it has after a space if `in_context`."""
        texts = [f"{_CONTEXT_WORD} {word}" if in_context else word for word in words]
        encoded = self.backend.encode(texts, is_pretokenized=True, add_special_tokens=False)
        ids_by_word: list[list[int]] = [[] for _ in words]
        for id, word_index in zip(encoded.ids, encoded.word_ids, strict=True):
            ids_by_word[word_index or 0].append(id)
        return [ids[self.context_length :] for ids in ids_by_word] if in_context else ids_by_word
