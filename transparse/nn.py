"""The network's encoder and head as torch modules, for custom word vectors and training loops.

Vectors have the shape (sentences, words, size), padded at the end, with no entry for the root.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from transparse.core.errors import InputError, get_by_name
from transparse.core.jit.array_operations import create_range
from transparse.core.options import PointerOptions, build_options
from transparse.core.sentence import Sentence, validate_sentences
from transparse.decoding.batch_decoder import BatchDecoder
from transparse.decoding.scorer_protocol import Session
from transparse.models.neural.devices import copy_to_host
from transparse.models.neural.encoder import BiLSTMStack
from transparse.models.neural.head import Head
from transparse.models.neural.network import create_head
from transparse.systems.base import System, check_fitted
from transparse.training.neural.derivations import compute_derivations
from transparse.training.neural.loss import compute_oracle_loss

_SHARED_OPTIONS = ("preset", "dropout", "variational")
_ENCODER_OPTIONS = (*_SHARED_OPTIONS, "encoder_size", "encoder_layers", "residual")
_SIZE_OPTIONS = ("step_size", "decoder_size", "arc_size", "label_size")
_HEAD_OPTIONS = (
    *_SHARED_OPTIONS,
    "decoder",
    "focus_words",
    *_SIZE_OPTIONS,
    "warm_start",
    "shortcuts",
)


def _build_pointer_options(options: dict[str, Any], valid_names: tuple[str, ...]) -> PointerOptions:
    for name in options:
        get_by_name("option", name, dict.fromkeys(valid_names))
    return build_options((PointerOptions,), options, "pointer")[0]


class Encoder(nn.Module):
    """A stacked BiLSTM.

    Args:
        input_size: The size of the input vectors.
        **options: `preset`, `dropout`, `variational`, `encoder_size`, `encoder_layers` and
            `residual`, as for the learner `pointer`.

    Attributes:
        output_size: The size of the output vectors, twice `encoder_size`.

    Raises:
        OptionError: An option is unknown or invalid.
    """

    def __init__(self, input_size: int, **options: Any) -> None:
        super().__init__()
        pointer_options = _build_pointer_options(options, _ENCODER_OPTIONS)
        self.layers = BiLSTMStack(input_size, pointer_options)
        self.output_size = 2 * pointer_options.encoder_size

    def forward(self, vectors: Tensor, lengths: Sequence[int] | Tensor) -> Tensor:
        """Encode a padded batch.

        Args:
            vectors: Of shape (sentences, words, `input_size`).
            lengths: Each sentence's word count.

        Returns:
            Vectors of shape (sentences, words, `output_size`).

        Raises:
            InputError: `lengths` does not match the shape of `vectors`.
        """
        lengths = torch.as_tensor(lengths, device=vectors.device)
        has_matching_shape = vectors.ndim == 3 and lengths.shape == vectors.shape[:1]
        if not (has_matching_shape and bool(((lengths > 0) & (lengths <= vectors.shape[1])).all())):
            raise InputError(f"the lengths don't match vectors of the shape {tuple(vectors.shape)}")
        return self.layers(vectors, lengths)


class PointerHead(nn.Module):
    """The head for a transition system. Several heads may read the vectors of one encoder.

    Args:
        system: A fitted system, as `transparse.fit_system` returns.
        input_size: The size of the word vectors.
        **options: `preset`, `dropout`, `variational`, `decoder`, `focus_words`, `step_size`,
            `decoder_size`, `arc_size`, `label_size`, `warm_start` and `shortcuts`, as for the
            learner `pointer`.

    Raises:
        OptionError: An option is unknown or invalid.
    """

    def __init__(self, system: System, input_size: int, **options: Any) -> None:
        super().__init__()
        pointer_options = _build_pointer_options(options, _HEAD_OPTIONS)
        check_fitted(system)
        self.system, self.head = system, create_head(system, input_size, pointer_options)
        self.root = nn.Parameter(torch.randn(input_size) / input_size**0.5)

    def forward(self, vectors: Tensor, sentences: Sequence[Sentence]) -> Tensor:
        """Compute the loss of the oracle's derivations.

        Args:
            vectors: Of shape (sentences, words, `input_size`).
            sentences: Non-empty sentences with gold annotation.

        Returns:
            The cross-entropy per word, as a scalar.

        Raises:
            InputError: A sentence is empty or unannotated, or `vectors` has another shape.
        """
        system, words = self.system, self._project_words(vectors, sentences)
        gold = [system.encode_gold(system.get_gold_arcs(sentence)) for sentence in sentences]
        for sentence in sentences:
            if not system.is_annotated(sentence):
                raise InputError(
                    f"{sentence.format_location()}: the loss needs gold {system.output_structure}"
                )
        random = np.random.default_rng(int(torch.randint(2**62, ()))) if self.training else None
        derivations = compute_derivations(self.head, sentences, gold)
        loss = compute_oracle_loss(self.head, words, derivations, random)
        return loss / sum(map(len, sentences))

    def parse(
        self, vectors: Tensor, sentences: Sequence[Sentence], *, beam: int = 1
    ) -> list[Sentence]:
        """Parse a batch, without dropout or gradients even in training mode.

        Args:
            vectors: Of shape (sentences, words, `input_size`).
            sentences: Non-empty sentences.
            beam: The beam width; 1 is greedy search.

        Returns:
            Copies of the sentences with the predicted annotation.

        Raises:
            InputError: A sentence is empty, or `vectors` has another shape.
        """
        modes = [(module, module.training) for module in self.modules()]
        try:
            with torch.no_grad():
                scorer = _SingleBatchScorer(
                    self.eval().head, self._project_words(vectors, sentences)
                )
                return BatchDecoder(self.system, scorer, beam).decode(sentences)
        finally:
            for module, was_training in modes:
                module.training = was_training

    def _project_words(self, vectors: Tensor, sentences: Sequence[Sentence]) -> Any:
        lengths = [len(sentence) for sentence in validate_sentences(sentences)]
        if not (lengths and all(lengths)):
            raise InputError("a batch needs at least one sentence, and no sentence may be empty")
        expected_shape = len(lengths), max(lengths), len(self.root)
        if vectors.ndim != 3 or vectors[:, : expected_shape[1]].shape != expected_shape:
            raise InputError(
                f"the vectors have the shape {tuple(vectors.shape)}, not {expected_shape}"
            )
        vectors_with_root = torch.cat(
            [self.root.expand(len(vectors), 1, -1), vectors[:, : expected_shape[1]]], 1
        )
        return self.head.project_words(
            vectors_with_root, torch.tensor(lengths, device=vectors.device) + 1
        )


class _SingleBatchScorer:
    """A scorer for a single batch, whose words are already projected."""

    is_local, batch_words = True, 0

    def __init__(self, head: Head[Any], words: Any) -> None:
        self.head, self.words = head, words

    def start(self, sentences: Sequence[Sentence]) -> Session:
        arrays = copy_to_host(self.head.get_host_tensors(self.words))
        return self.head.start_session(self.words, arrays, create_range(0, len(sentences)))
