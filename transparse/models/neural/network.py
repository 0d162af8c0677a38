"""The complete network: vocabulary, pretrained inputs, encoder, and one head per system."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Protocol, Self

import numpy as np
import torch
from torch import Tensor, nn

from transparse.core.errors import create_missing_extra_error
from transparse.core.options import PointerOptions
from transparse.core.sentence import Sentence
from transparse.models.neural import static_embeddings
from transparse.models.neural.decoder_head import DecoderHead
from transparse.models.neural.devices import to_index_tensor
from transparse.models.neural.encoder import PretrainedInputs, WordEncoder
from transparse.models.neural.head import Head
from transparse.models.neural.lookup_head import LookupHead
from transparse.models.neural.static_embeddings import StaticEmbeddings
from transparse.models.neural.vocabulary import InputBatch, Vocabulary, create_word_mask
from transparse.systems.base import System

if TYPE_CHECKING:
    from transparse.models.neural.transformer import Transformer


class ContextEncoder(Protocol):
    def __call__(self, sentences: Sequence[Sentence]) -> Tensor:
        """Return vectors of shape (words, size), with the sentences concatenated."""


def require_transformers() -> None:
    if not find_spec("transformers"):
        raise create_missing_extra_error("a transformer", "bert")


def create_head(system: System, input_size: int, options: PointerOptions) -> Head[Any]:
    is_stack_based = len(system.focus) > 1 and not system.points
    has_decoder = is_stack_based if options.decoder == "auto" else options.decoder == "lstm"
    return (DecoderHead if has_decoder else LookupHead)(system, input_size, options)


def get_head_name(index: int) -> str:
    """Return a head's attribute name in a `Network`, which is a key in model files."""
    return f"head_{index}" if index else "head"


class Network(nn.Module):
    def __init__(
        self,
        systems: Sequence[System],
        vocabulary: Vocabulary,
        options: PointerOptions,
        vectors: StaticEmbeddings | None = None,
        transformer: "Transformer | None" = None,
    ) -> None:
        super().__init__()
        self.vocabulary, self.vectors, self.transformer = vocabulary, vectors, transformer
        # In training, an `EmbeddingCache` replaces a frozen transformer here.
        self.context_encoder: ContextEncoder | None = transformer
        # Only a fine-tuned transformer is a submodule. The name `tuned` is a key in model files.
        self.tuned = transformer.model if transformer and options.fine_tune else None
        # Freeze the subword embeddings: a treebank would update only a few of them, which would
        # then be inconsistent with the rest.
        if self.tuned:
            self.tuned.get_input_embeddings().requires_grad_(False)
        pretrained_sizes = vectors.width if vectors else 0, transformer.size if transformer else 0
        self.encoder = WordEncoder(vocabulary, options, *pretrained_sizes)
        self.heads = [create_head(system, self.encoder.size, options) for system in systems]
        for index, head in enumerate(self.heads):
            self.add_module(get_head_name(index), head)

    @property
    def device(self) -> torch.device:
        return next(self.encoder.parameters()).device

    def get_trainable_parameters(self) -> list[nn.Parameter]:
        return [parameter for parameter in self.parameters() if parameter.requires_grad]

    def move_to_device(self, device: torch.device) -> Self:
        if self.transformer:
            nn.Module.to(self.transformer.model, device)
        return self.to(device)

    def forward(self, sentences: Sequence[Sentence], inputs: InputBatch) -> tuple[Tensor, Tensor]:
        """Return the arguments of `Head.project_words`."""
        device, vectors, contexts = self.device, {}, None
        if self.vectors:
            for column in filter(inputs.ids.__contains__, static_embeddings.COLUMNS):
                vectors[column] = self.vectors.embed_column(sentences, column).to(device).float()
        if self.context_encoder:
            word_vectors = self.context_encoder(sentences).to(device)
            is_word = create_word_mask(sentences)
            contexts = torch.zeros(is_word.size, word_vectors.shape[1], device=device)
            contexts.index_copy_(
                0, to_index_tensor(np.flatnonzero(is_word), device), word_vectors.float()
            )
            contexts = contexts.unflatten(0, is_word.shape)
        inputs = inputs.to(device)
        return self.encoder(inputs, PretrainedInputs(vectors, contexts)), inputs.lengths
