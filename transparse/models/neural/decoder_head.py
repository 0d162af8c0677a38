"""A head with an LSTM decoder, which reads the focus words of each step of a derivation.

Each word is projected once, so a step costs one gather, one LSTM cell and one matrix product.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import elu

from transparse.core.jit import Floats, Ints, Mask
from transparse.core.options import PointerOptions
from transparse.decoding.scorer_protocol import Session
from transparse.models.neural.devices import to_index_tensor, use_inference_mode
from transparse.models.neural.head import OFFSET_COUNT, Head, score_targets, sum_focus_terms
from transparse.models.neural.layers import LSTM, Biaffine, Dropout, gather_vectors
from transparse.models.neural.matmul import Linear
from transparse.models.neural.variational_lstm import LstmState
from transparse.systems.base import System


class ProjectedWords(NamedTuple):
    """Per-word projections that all steps reuse, each of shape (sentences, words, size)."""

    focus_vectors: list[Tensor]  # per focus word: its term of the decoder input, then of the query
    target_vectors: Tensor
    encoded: Tensor
    initial_state: LstmState  # the decoder's initial state for each sentence


class DecoderHead(Head[ProjectedWords]):
    """The submodules' attribute names are keys in model files."""

    def __init__(self, system: System, input_size: int, options: PointerOptions) -> None:
        super().__init__(system, options)
        self.focus_count = focus_count = len(self.addresses)
        arc_size, decoder_size = options.arc_size, options.decoder_size
        self.has_targets, self.has_skip_connections = system.points, options.shortcuts
        self.projection_sizes = [options.step_size, arc_size * self.has_skip_connections]
        # One shared matrix gives the paper's h_i + h_j; one per focus word is a concatenation.
        self.to_decoder = nn.ModuleList(
            Linear(input_size, options.step_size)
            for _ in range(1 if system.sums_focus else focus_count)
        )
        self.to_start = Linear(input_size, decoder_size) if options.warm_start else None
        recurrent_dropout = options.dropout * options.variational
        self.decoder = LSTM(options.step_size, decoder_size, recurrent_dropout, True)
        # Skip connections from the focus words to the query, which a small decoder needs.
        self.to_query = nn.ModuleList(
            Linear(input_size, arc_size) for _ in range(focus_count * self.has_skip_connections)
        )
        self.query = Linear(decoder_size, arc_size)
        self.target = Linear(input_size, arc_size) if self.has_targets else None
        # Move scores, the left factor of the biaffine product, and a score per target offset.
        self.output_sizes = [
            len(system.moves),
            arc_size * self.has_targets,
            OFFSET_COUNT * self.has_targets * self.has_skip_connections,
        ]
        self.output = Linear(arc_size, sum(self.output_sizes))
        nn.init.zeros_(self.output.weight)
        self.labelers = nn.ModuleList(
            Biaffine(input_size, options.label_size, len(labels), options.dropout)
            for labels in system.label_sets
        )
        self.dropout = Dropout(options.dropout)

    def project_words(self, encoded: Tensor, lengths: Tensor) -> ProjectedWords:
        inputs = [linear(encoded) for linear in self.to_decoder]
        focus_vectors = [inputs[index % len(inputs)] for index in range(self.focus_count)]
        for index, linear in enumerate(self.to_query):
            focus_vectors[index] = torch.cat([focus_vectors[index], linear(encoded)], -1)
        target_vectors = self.dropout(elu(self.target(encoded))) if self.target else encoded
        cells = encoded.new_zeros(1, len(encoded), self.decoder.hidden_size)
        if self.to_start:  # from the final state of each encoder direction
            rightward, leftward = encoded.chunk(2, -1)
            last_states = gather_vectors(
                rightward, torch.arange(len(lengths), device=lengths.device), lengths - 1
            )
            cells = self.to_start(torch.cat([last_states, leftward[:, 0]], -1))[None]
        return ProjectedWords(focus_vectors, target_vectors, encoded, (cells.tanh(), cells))

    def score_choices(
        self,
        words: ProjectedWords,
        sentence_indices: Tensor,
        focus: Tensor,
        decoder_state: LstmState,
    ) -> tuple[Tensor, LstmState]:
        """Score one or more steps of each hypothesis, continuing from `decoder_state`.

        `sentence_indices` has shape (hypotheses,) and `focus` (focus words, hypotheses, steps).
        Return scores of shape (hypotheses, steps, choices) and the next decoder state.
        """
        terms = sum_focus_terms(words.focus_vectors, sentence_indices, focus)
        decoder_input, query_input = terms.split(self.projection_sizes, -1)
        decoded, next_state = self.decoder.run(elu(decoder_input), decoder_state)
        query = self.query(self.dropout(decoded))
        query = self.dropout(elu(query + query_input if self.has_skip_connections else query))
        move_scores, pointer, offset_scores = self.output(query).split(self.output_sizes, -1)
        if not self.has_targets:
            return move_scores, next_state
        target_vectors = words.target_vectors
        if not (
            sentence_indices.is_cpu and sentence_indices.equal(torch.arange(len(target_vectors)))
        ):
            target_vectors = target_vectors.index_select(0, sentence_indices)
        target_scores = score_targets(
            pointer, target_vectors, offset_scores if self.has_skip_connections else None, focus[0]
        )
        return torch.cat([move_scores, target_scores], -1), next_state

    def score_labels(
        self,
        words: ProjectedWords,
        label_set: int,
        sentence_indices: Tensor,
        heads: Tensor,
        dependents: Tensor,
    ) -> Tensor:
        """Return scores of shape (arcs, labels), for index tensors of shape (arcs,)."""
        endpoints = (
            gather_vectors(words.encoded, sentence_indices, heads),
            gather_vectors(words.encoded, sentence_indices, dependents),
        )
        scores: Tensor = self.labelers[label_set](*endpoints)
        return scores

    def score_padded_steps(self, words: ProjectedWords, focus: Tensor) -> Tensor:
        sentence_indices = torch.arange(focus.shape[1], device=focus.device)
        return self.score_choices(words, sentence_indices, focus, words.initial_state)[0]

    def score_label_sets(
        self, words: ProjectedWords, arcs: Tensor, arc_counts: Sequence[int]
    ) -> Iterator[tuple[int, Tensor]]:
        for label_set, set_arcs in enumerate(arcs.split(list(arc_counts), 1)):
            yield label_set, self.score_labels(words, label_set, *set_arcs)

    def start_session(self, words: ProjectedWords, arrays: Sequence[Floats], rows: Ints) -> Session:
        return DecoderSession(self, words, rows)


class DecoderSession:
    """Hypotheses that differ only in their labels share one decoder state, computed once."""

    def __init__(self, head: DecoderHead, words: ProjectedWords, rows: Ints) -> None:
        self.head, self.words, self.device = head, words, words.encoded.device
        self.decoder_state, self.rows = words.initial_state, rows
        # For each hypothesis: its row of `words`, and its row of `decoder_state`.
        self.word_rows = self.decoder_rows = rows

    @use_inference_mode()
    def score_choices(
        self, states: Ints, state_indices: Ints, sentence_indices: Ints, legal: Mask
    ) -> Floats:
        focus = self.head.locate_focus_words(states, state_indices)
        self.word_rows = self.rows[sentence_indices]
        steps = np.vstack([self.decoder_rows, self.word_rows, focus])
        unique_columns, self.decoder_rows = self._find_unique_columns(steps)
        indices = to_index_tensor(unique_columns, self.device)
        hidden, cells = (
            tensor[0].index_select(0, indices[0])[None] for tensor in self.decoder_state
        )
        scores, self.decoder_state = self.head.score_choices(
            self.words, indices[1], indices[2:, :, None], (hidden, cells)
        )
        padded_scores = np.zeros(legal.shape, np.float32)  # either may be wider than the other
        step_scores = scores[:, 0, : legal.shape[1]].float().numpy(force=True)
        padded_scores[:, : step_scores.shape[1]] = step_scores[self.decoder_rows]
        return padded_scores

    @use_inference_mode()
    def score_labels(
        self, label_set: int, hypothesis_indices: Ints, choices: Ints, heads: Ints, dependents: Ints
    ) -> Floats:
        unique_columns, inverse = self._find_unique_columns(
            np.array([self.word_rows[hypothesis_indices], heads, dependents])
        )
        scores = self.head.score_labels(
            self.words, label_set, *to_index_tensor(unique_columns, self.device)
        )
        return scores.float().numpy(force=True)[inverse]

    def reorder(self, parents: Ints) -> None:
        self.word_rows = self.word_rows[parents]
        self.decoder_rows = self.decoder_rows[parents]

    @staticmethod
    def _find_unique_columns(columns: Ints) -> tuple[Ints, Ints]:
        """Return the unique columns and the inverse indices, like `np.unique(axis=1)`."""
        if (columns[0, 1:] > columns[0, :-1]).all():  # as in every greedy search
            return columns, np.arange(columns.shape[1], dtype=np.int32)
        order = np.lexsort(columns[::-1])
        sorted_columns = columns[:, order]
        is_new = np.append(True, (sorted_columns[:, 1:] != sorted_columns[:, :-1]).any(0))
        inverse = np.empty(len(order), np.int32)
        inverse[order] = np.cumsum(is_new) - 1
        return sorted_columns[:, is_new], inverse
