"""The network's layers. Their outputs do not depend on padding."""

from contextlib import ExitStack
from contextvars import ContextVar

import torch
from torch import Tensor, nn

from transparse.models.neural.devices import use_exact_cudnn
from transparse.models.neural.lstm_kernel import run_recurrence
from transparse.models.neural.matmul import SMALL_ROW_COUNT, Linear, apply_linear, round_up_size
from transparse.models.neural.variational_lstm import (
    LstmState,
    apply_lstm_cell,
    run_variational_lstm,
)
from transparse.models.neural.vocabulary import PADDING

WORD_AXIS, UNIT_AXIS = 1, 2

# Each training thread sets its own generator, so that the model does not depend on scheduling.
dropout_generator: ContextVar[torch.Generator | None] = ContextVar(
    "dropout_generator", default=None
)


def gather_vectors(vectors: Tensor, sentence_indices: Tensor, word_indices: Tensor) -> Tensor:
    """Return `vectors[sentence_indices, word_indices]`, with a deterministic gradient."""
    flat_indices = sentence_indices * vectors.shape[1] + word_indices
    if vectors.is_cuda:  # where the gradient of `index_select` is a nondeterministic `index_add_`
        return vectors.flatten(0, 1)[flat_indices]
    selected = vectors.flatten(0, 1).index_select(0, flat_indices.flatten())
    return selected.unflatten(0, flat_indices.shape)


class Dropout(nn.Module):
    """Dropout that shares its mask along one axis of (sentences, words, units).

    Along `WORD_AXIS` it is variational dropout (Gal and Ghahramani 2016); along `UNIT_AXIS` it
    drops whole vectors.
    """

    def __init__(self, rate: float, shared_axis: int = WORD_AXIS) -> None:
        super().__init__()
        self.rate, self.shared_axis = rate, shared_axis

    def forward(self, vectors: Tensor) -> Tensor:
        if not (self.training and self.rate):
            return vectors
        return vectors * _sample_mask(vectors.narrow(self.shared_axis, 0, 1), self.rate)


def _sample_mask(like: Tensor, rate: float) -> Tensor:
    """Return a scaled dropout mask. Sampling dominates the cost, so a draw serves four units."""
    bits = like.new_empty(-(-like.numel() // 4), dtype=torch.int64)
    bits.random_(-(2**63), None, generator=dropout_generator.get())
    draws = bits.view(torch.int16)[: like.numel()]
    is_retained = draws.view(like.shape) >= int(rate * 2**16) - 2**15
    return is_retained.to(like.dtype).div_(1 - rate)


class Embedding(nn.Embedding):
    """Initialized to unit variance, so that it learns slowly; small values overfit rare words."""

    def reset_parameters(self) -> None:
        nn.init.uniform_(self.weight, -(3**0.5), 3**0.5)


class CharacterCNN(nn.Module):
    """A convolution over each form's characters, with max pooling."""

    def __init__(self, character_count: int, size: int, filter_count: int, window: int) -> None:
        super().__init__()
        self.embedding, self.window = Embedding(character_count, size), window
        # A matrix product over windows, since torch re-plans a convolution for each input shape.
        self.filters = Linear(window * size, filter_count)

    def forward(self, character_ids: Tensor, lengths: Tensor) -> Tensor:
        """Return shape (forms, filters), for the concatenated characters of forms of `lengths`."""
        device, character_count = character_ids.device, len(character_ids)
        # With `output_size`, a GPU does not have to report the size to the host.
        forms = torch.arange(len(lengths), device=device).repeat_interleave(
            lengths, output_size=character_count
        )
        margins = self.window // 2, (self.window - 1) // 2
        windows, window_forms = (
            nn.functional.pad(values, margins, value=-1).unfold(0, self.window, 1)
            for values in (character_ids, forms)
        )
        windows = windows.masked_fill(window_forms != forms[:, None], PADDING)
        activations = self.filters(self.embedding(windows).flatten(1)).float()
        indices = torch.arange(character_count, device=device)
        pooled = nn.functional.embedding_bag(
            indices, activations, lengths.cumsum(0) - lengths, mode="max"
        )
        return pooled.tanh().masked_fill(lengths[:, None] == 0, -1)


class LSTM(nn.LSTM):
    """An LSTM with recurrent dropout: variational, or on the weights (Merity et al. 2018)."""

    def __init__(self, input_size: int, size: int, dropout: float, variational: bool) -> None:
        super().__init__(input_size, size, batch_first=True)
        self.rate, self.variational = dropout, variational

    def run(
        self, vectors: Tensor, initial_state: LstmState | None = None
    ) -> tuple[Tensor, LstmState]:
        """Return outputs of shape (sentences, words, size), and the state after the padding."""
        weights: list[Tensor] = list(self.parameters())
        initial_state = initial_state or (vectors.new_zeros(1, len(vectors), self.hidden_size),) * 2
        if self.training and self.rate:
            if self.variational:
                mask = _sample_mask(initial_state[0][0].float(), self.rate)
                return run_variational_lstm(vectors, initial_state, weights, mask)
            weights[1] = weights[1] * _sample_mask(weights[1], self.rate)
        elif not self.training and vectors.shape[1] == 1:  # the fused kernel repacks its weights
            gates = apply_linear(vectors[:, 0], *weights[::2]).add_(
                apply_linear(initial_state[0][0], *weights[1::2])
            )
            hidden, cells = apply_lstm_cell(gates, initial_state[1][0])
            return hidden[:, None], (hidden[None], cells[None])
        with ExitStack() as stack:
            if vectors.is_cuda:  # cuDNN needs contiguous weights and a single dtype
                stack.enter_context(torch.autocast("cuda", enabled=False))
                vectors = vectors.float()
                initial_state = (initial_state[0].float(), initial_state[1].float())
                if self.training:
                    weights = _copy_to_contiguous_block(weights)
                else:
                    stack.enter_context(use_exact_cudnn())
            states, *final_state = torch.lstm(
                vectors,
                initial_state,
                weights,
                has_biases=True,
                num_layers=1,
                dropout=0,
                train=self.training,
                bidirectional=False,
                batch_first=True,
            )
        return states, (final_state[0], final_state[1])

    def run_compiled(
        self, table: Tensor, indices: Tensor, lengths: Tensor, is_reversed: bool
    ) -> Tensor:
        """Run on a CPU with no gradient. `indices` (sentences, words) selects rows of `table`."""
        input_weight, recurrent_weight, *biases = self.parameters()
        inputs = apply_linear(table, input_weight, biases[0] + biases[1])
        tensors = inputs, indices, lengths.long(), recurrent_weight.detach()
        inputs_array, indices_array, lengths_array, weight = (
            tensor.contiguous().numpy() for tensor in tensors
        )
        return torch.from_numpy(
            run_recurrence(inputs_array, indices_array, lengths_array, weight, is_reversed)
        )


def _copy_to_contiguous_block(tensors: list[Tensor]) -> list[Tensor]:
    parts = torch.cat([tensor.flatten() for tensor in tensors]).split(
        [tensor.numel() for tensor in tensors]
    )
    return [part.view_as(tensor) for part, tensor in zip(parts, tensors, strict=True)]


class BiLSTM(nn.Module):
    """One layer. Packed sequences are slow, so torch's kernel gets each sentence reversed."""

    def __init__(self, input_size: int, size: int, dropout: float, variational: bool) -> None:
        super().__init__()
        # The forward and backward directions. These attribute names are keys in model files.
        self.rightward = LSTM(input_size, size, dropout, variational)
        self.leftward = LSTM(input_size, size, dropout, variational)
        self.dropout = Dropout(dropout)

    def forward(self, vectors: Tensor, lengths: Tensor, indices: Tensor | None = None) -> Tensor:
        """(sentences, words, inputs) → (sentences, words, 2 × size)

        With `indices`, `vectors` has one row per word type, and `indices` has each word's row.
        """
        is_float32 = vectors.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
        if vectors.is_cpu and is_float32 and not (self.training or torch.is_grad_enabled()):
            if indices is None:
                indices = torch.arange(vectors.shape[:2].numel()).view(vectors.shape[:2])
            arguments = vectors.flatten(0, -2), indices, lengths
            rightward = self.rightward.run_compiled(*arguments, False)
            return torch.cat([rightward, self.leftward.run_compiled(*arguments, True)], -1)
        vectors = vectors if indices is None else vectors[indices]
        sentence_indices = torch.arange(vectors.shape[0], device=lengths.device)
        word_indices = torch.arange(vectors.shape[1], device=lengths.device)
        reversed_indices = (lengths[:, None] - 1 - word_indices) % len(word_indices)
        leftward, _ = self.leftward.run(
            gather_vectors(vectors, sentence_indices[:, None], reversed_indices)
        )
        rightward, _ = self.rightward.run(vectors)
        leftward = gather_vectors(leftward, sentence_indices[:, None], reversed_indices)
        return self.dropout(torch.cat([rightward, leftward], -1))


class Biaffine(nn.Module):
    """Scores each label of an arc, after one ELU layer (Dozat and Manning 2017)."""

    def __init__(self, input_size: int, size: int, label_count: int, dropout: float) -> None:
        super().__init__()
        self.head, self.dependent = Linear(input_size, size), Linear(input_size, size)
        self.dropout = Dropout(dropout)
        self.weight = nn.Parameter(torch.zeros(label_count, (size + 1) ** 2))

    def forward(self, heads: Tensor, dependents: Tensor) -> Tensor:
        """Return scores of shape (arcs, labels), for two tensors of shape (arcs, input size)."""
        endpoints = torch.cat([self.head(heads), self.dependent(dependents)])
        endpoints = self.dropout(nn.functional.elu(endpoints)[:, None])[:, 0]
        arc_count = len(heads)
        # Padding the rows here is cheaper than padding the outer products in `apply_linear`.
        padding_count = round_up_size(arc_count) - arc_count if arc_count > SMALL_ROW_COUNT else 0
        endpoints = nn.functional.pad(
            endpoints.unflatten(0, (2, arc_count)), (0, 1, 0, padding_count), value=1
        )
        heads, dependents = endpoints.unbind()
        products = heads[:, :, None] * dependents[:, None, :]
        return apply_linear(products.flatten(1), self.weight)[:arc_count]
