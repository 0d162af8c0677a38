"""The encoder, which computes a contextual vector for each word."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from transparse.core.options import PointerOptions
from transparse.models.neural import static_embeddings
from transparse.models.neural.layers import UNIT_AXIS, BiLSTM, CharacterCNN, Dropout, Embedding
from transparse.models.neural.matmul import Linear
from transparse.models.neural.vocabulary import CHARACTERS, InputBatch, Vocabulary

# Inference on a CPU encodes a batch in chunks of about `_CHUNK_WORDS` words.
_CHUNK_WORDS, _CHUNK_MULTIPLE = 1500, 16  # a chunk's sentence count is a multiple of the latter


class PretrainedInputs(NamedTuple):
    """The encoder's pretrained inputs, each of shape (sentences, words, size)."""

    vectors: dict[str, Tensor]  # static embeddings by column, added to the learned ones
    contexts: Tensor | None  # from a transformer


class BiLSTMStack(nn.ModuleList):
    def __init__(self, input_size: int, options: PointerOptions) -> None:
        input_sizes = [input_size] + [2 * options.encoder_size] * (options.encoder_layers - 1)
        layer_arguments = options.encoder_size, options.dropout, options.variational
        super().__init__(BiLSTM(size, *layer_arguments) for size in input_sizes)
        self.size, self.is_residual = 2 * options.encoder_size, options.residual

    def forward(self, vectors: Tensor, lengths: Tensor, indices: Tensor | None = None) -> Tensor:
        """The arguments are those of `BiLSTM.forward`."""
        encoded = self[0](vectors, lengths, indices)
        if torch.is_grad_enabled() or self.training or not encoded.is_cpu:
            return self._apply_upper_layers(encoded, lengths)
        # Chunks have less padding than the whole batch, and fit in the CPU cache.
        length_list, start = lengths.tolist(), 0
        while len(self) > 1 and start < len(length_list):
            end = start + _CHUNK_MULTIPLE * (
                1 + _CHUNK_WORDS // (_CHUNK_MULTIPLE * length_list[start])
            )
            chunk = encoded[start:end, : max(length_list[start:end])]
            chunk.copy_(self._apply_upper_layers(chunk.contiguous(), lengths[start:end]))
            start = end
        return encoded

    def _apply_upper_layers(self, vectors: Tensor, lengths: Tensor) -> Tensor:
        for layer in list(self)[1:]:
            outputs = layer(vectors, lengths)
            vectors = vectors + outputs if self.is_residual else outputs
        return vectors


class WordEncoder(nn.Module):
    def __init__(
        self, vocabulary: Vocabulary, options: PointerOptions, vector_size: int, context_size: int
    ) -> None:
        super().__init__()
        sizes = dict.fromkeys(static_embeddings.COLUMNS, options.word_size)
        sizes["fillpred"] = options.indicator_size
        sizes = {column: sizes.get(column, options.tag_size) for column in vocabulary.columns}
        self.embeddings = nn.ModuleDict(
            {column: Embedding(vocabulary.get_size(column), size) for column, size in sizes.items()}
        )
        if vector_size:  # so that a word's initial embedding is its pretrained vector
            for column in sizes.keys() & static_embeddings.COLUMNS:
                nn.init.zeros_(self.embeddings[column].get_parameter("weight"))
        has_word_size = vector_size in (0, options.word_size)
        # Projects pretrained vectors to `word_size`. The attribute's name is a key in model files.
        self.fitting = (
            nn.Identity() if has_word_size else Linear(vector_size, options.word_size, False)
        )
        filter_count = options.char_filters if "form" in sizes else 0
        cnn_arguments = (
            vocabulary.get_size(CHARACTERS),
            options.char_size,
            filter_count,
            options.char_window,
        )
        self.characters = CharacterCNN(*cnn_arguments) if filter_count else None
        self.size = 2 * options.encoder_size
        self.layers = BiLSTMStack(sum(sizes.values()) + filter_count + context_size, options)
        self.word_dropout = Dropout(options.word_dropout, shared_axis=UNIT_AXIS)
        self.dropout = Dropout(options.dropout)

    def forward(self, inputs: InputBatch, pretrained: PretrainedInputs) -> Tensor:
        """Return contextual vectors of shape (sentences, words, size)."""
        type_indices = None
        is_form_only = list(inputs.ids) == ["form"] and pretrained.contexts is None
        if is_form_only and not self.training and inputs.lengths.is_cpu:
            type_indices = inputs.form_indices
            inputs, pretrained = _select_word_types(inputs, pretrained)
        embedded = {column: self.embeddings[column](ids) for column, ids in inputs.ids.items()}
        for column, vectors in pretrained.vectors.items():
            embedded[column] = embedded[column] + self.fitting(vectors)
        features = list(embedded.values())
        if self.characters:
            spellings = self.characters(inputs.character_ids, inputs.form_lengths)
            features.append(nn.functional.embedding(inputs.form_indices, spellings))
        if pretrained.contexts is not None:
            features.append(pretrained.contexts)
        # Word dropout zeroes whole embeddings, so that each learns to substitute for the others.
        vectors = self.dropout(torch.cat(list(map(self.word_dropout, features)), -1))
        return self.layers(vectors, inputs.lengths, type_indices)


def _select_word_types(
    inputs: InputBatch, pretrained: PretrainedInputs
) -> tuple[InputBatch, PretrainedInputs]:
    """Replace the axes (sentences, words) by one axis, with a word for each distinct form."""
    form_indices = inputs.form_indices.numpy().ravel()
    positions = np.empty(len(inputs.form_lengths), np.int64)
    positions[form_indices] = np.arange(len(form_indices))
    positions[0] = 0  # the root, whose form index is also that of the padding

    def select_words(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
        return {
            column: tensor.flatten(0, 1).index_select(0, torch.from_numpy(positions))
            for column, tensor in tensors.items()
        }

    return (
        inputs._replace(ids=select_words(inputs.ids), form_indices=torch.arange(len(positions))),
        pretrained._replace(vectors=select_words(pretrained.vectors)),
    )
