"""Word vectors from a transformer: the mean over a word's subwords and the selected layers."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from transparse.core.batching import batch_by_length
from transparse.core.errors import OptionError
from transparse.core.normalization import Normalization
from transparse.core.options import PointerOptions
from transparse.core.sentence import Sentence
from transparse.models.neural.devices import to_index_tensor
from transparse.models.neural.matmul import Linear
from transparse.models.neural.subwords import SubwordTokenizer, SubwordWindow
from transparse.models.neural.transformer_loading import TransformerSource
from transparse.models.neural.transformer_properties import (
    DEFAULT_PROPERTIES,
    TransformerProperties,
)

# Each subword holds a vector per layer, which bounds the batch size.
_BATCH_SUBWORDS = {"cpu": 2000, "cuda": 16_000}  # subwords per batch, by device type


class Transformer:
    def __init__(
        self,
        model: PreTrainedModel,
        subword_tokenizer: SubwordTokenizer,
        source: TransformerSource,
        options: PointerOptions,
        properties: TransformerProperties = DEFAULT_PROPERTIES,
        normalization: Normalization | None = None,
    ) -> None:
        self.model = model
        self.subword_tokenizer = subword_tokenizer
        self.source = source
        self.properties = properties
        self.normalization = normalization or Normalization()
        _replace_linear_layers(model)
        self.size: int = model.config.hidden_size
        layers = range(model.config.num_hidden_layers + 1)  # layer 0 is the embeddings
        if not -len(layers) <= options.bert_layer < len(layers):
            raise OptionError(
                f"bert_layer is {options.bert_layer}, but the transformer has {layers[-1]} layers"
            )
        self.layers = layers[: layers[options.bert_layer] + 1][-options.bert_mix :]

    def __call__(self, sentences: Sequence[Sentence]) -> Tensor:
        """Return vectors of shape (words, size), with the sentences concatenated."""
        device = self.model.device
        in_context = self.properties.tokenizes_in_context
        normalize = self.normalization.get_transformer_input
        windows = list(self.subword_tokenizer.split_into_windows(sentences, in_context, normalize))
        vectors, index_arrays = [torch.zeros(0, self.size, device=device)], [np.empty(0, np.int32)]
        for batch in batch_by_length(
            [len(window.ids) for window in windows], _BATCH_SUBWORDS[device.type]
        ):
            batch_windows = [windows[index] for index in batch]
            vectors.append(self._encode_windows(batch_windows))
            index_arrays += (window.word_indices for window in batch_windows)
        word_indices = np.concatenate(index_arrays)
        # `embedding_bag` sums in a fixed order, and on CUDA `index_add_` does not.
        order = np.argsort(word_indices, kind="stable")
        offsets = np.searchsorted(word_indices[order], np.arange(sum(map(len, sentences))))
        return nn.functional.embedding_bag(
            to_index_tensor(order, device),
            torch.cat(vectors),
            to_index_tensor(offsets, device),
            mode="mean",
        )

    def _encode_windows(self, windows: list[SubwordWindow]) -> Tensor:
        """Return the vectors of the windows' subwords, without the margins."""
        device, width = self.model.device, len(windows[0].ids)
        ids = np.full((len(windows), width), -1, np.int32)
        is_selected = np.zeros(ids.shape, bool)
        for row, window in enumerate(windows):
            ids[row, : len(window.ids)] = window.ids
            is_selected[row, window.start : window.start + len(window.word_indices)] = True
        states = torch.stack(self.compute_hidden_states(to_index_tensor(ids, device))).float()
        if self.properties.normalizes_states:  # per layer, so that none dominates the mean
            states = nn.functional.layer_norm(states, (self.size,))
        layer_mean = states.mean(0)
        return layer_mean.flatten(0, 1).index_select(
            0, to_index_tensor(np.flatnonzero(is_selected), device)
        )

    def compute_hidden_states(self, ids: Tensor) -> list[Tensor]:
        """(windows, subwords), padded with -1 → (windows, subwords, size) for each of `layers`"""
        mask = (ids >= 0).long()  # DeBERTa's convolution and XLNet do arithmetic on the mask
        output = self.model(
            input_ids=ids.clamp(min=0), attention_mask=mask, output_hidden_states=True
        )
        return [output.hidden_states[layer] for layer in self.layers]


def _replace_linear_layers(model: nn.Module) -> None:
    """Replace each `nn.Linear` by a `Linear` that shares its parameters."""
    for name, module in list(model.named_modules()):
        if type(module) is nn.Linear:
            replacement = Linear(module.in_features, module.out_features, device="meta")
            replacement.weight, replacement.bias = module.weight, module.bias
            model.set_submodule(name, replacement.train(module.training))
