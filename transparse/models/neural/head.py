"""The interface of a head, which scores one system's choices and labels from word vectors."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from transparse.core.jit import Floats, Ints
from transparse.core.options import PointerOptions
from transparse.decoding.scorer_protocol import Session
from transparse.models.neural.devices import disable_autocast, to_index_tensor
from transparse.models.neural.layers import gather_vectors
from transparse.models.neural.matmul import round_up_size
from transparse.systems.base import System
from transparse.systems.state_layout import NONE

MAX_OFFSET = 10  # the pointer's distance feature is clamped to this magnitude
OFFSET_COUNT = 2 * MAX_OFFSET + 1


class StepBatch(NamedTuple):
    """The steps of one derivation per sentence. The last axis of each array is the step."""

    sentence_indices: Ints
    step_indices: Ints  # within the derivation
    focus: Ints  # (focus words, steps)


class Head[Words](nn.Module, ABC):
    """`Words` is the type of the per-word projections that all steps of a batch reuse."""

    def __init__(self, system: System, options: PointerOptions) -> None:
        super().__init__()
        self.system, self.addresses = system, system.focus[: options.focus_words or None]

    def locate_focus_words(self, states: Ints, state_indices: Ints) -> Ints:
        """Return each state's focus word indices, of shape (focus words, states)."""
        return self.system.locate(states, state_indices, self.addresses)

    @abstractmethod
    def project_words(self, encoded: Tensor, lengths: Tensor) -> Words:
        """`encoded` has shape (sentences, words, size). It and `lengths` include the root."""

    def score_steps(self, words: Words, steps: StepBatch) -> Tensor:
        """Return the choice scores of whole derivations, of shape (steps, choices)."""
        device, width = next(self.parameters()).device, int(steps.step_indices.max()) + 1
        shape = len(steps.focus), int(steps.sentence_indices.max()) + 1, round_up_size(width)
        focus = np.full(shape, NONE)
        focus[:, steps.sentence_indices, steps.step_indices] = steps.focus
        scores = self.score_padded_steps(words, to_index_tensor(focus, device))
        indices = steps.sentence_indices * shape[2] + steps.step_indices
        return scores.flatten(0, 1).index_select(0, to_index_tensor(indices, device))

    @abstractmethod
    def score_padded_steps(self, words: Words, focus: Tensor) -> Tensor:
        """(focus words, sentences, steps) → (sentences, steps, choices)"""

    @abstractmethod
    def score_label_sets(
        self, words: Words, arcs: Tensor, arc_counts: Sequence[int]
    ) -> Iterator[tuple[int, Tensor]]:
        """Yield label sets with their scores, of shape (arcs, labels). Unused sets are optional.

        `arcs` has the rows sentence index, head and dependent, and is sorted by label set.
        `arc_counts` has the number of arcs in each set.
        """

    def get_host_tensors(self, words: Words) -> list[Tensor]:
        """Return the tensors that `start_session` needs as numpy arrays."""
        return []

    @abstractmethod
    def start_session(self, words: Words, arrays: Sequence[Floats], rows: Ints) -> Session:
        """Return a session for the sentences with the indices `rows` in `words`."""


def sum_focus_terms(terms: Sequence[Tensor], sentence_indices: Tensor, focus: Tensor) -> Tensor:
    """Return the sum of the focus words' terms, of shape (hypotheses, steps, size).

    Each of `terms` has shape (sentences, words, size), `sentence_indices` (hypotheses,), and
    `focus` (focus words, hypotheses, steps). NONE contributes nothing.
    """
    selected = [
        gather_vectors(vectors, sentence_indices[:, None], word_indices.clamp(min=0))
        * (word_indices >= 0)[..., None]
        for vectors, word_indices in zip(terms, focus, strict=True)
    ]
    return sum(selected[1:], selected[0])


def get_offset_indices(offsets: Tensor) -> Tensor:
    return offsets.clamp(-MAX_OFFSET, MAX_OFFSET) + MAX_OFFSET


def score_targets(
    pointer: Tensor, targets: Tensor, offset_scores: Tensor | None, focus: Tensor
) -> Tensor:
    """Return scores of shape (sentences, steps, words).

    `pointer` and `offset_scores` have shape (sentences, steps, size), `targets` (sentences, words,
    size), and `focus`, from which offsets are measured, (sentences, steps).
    """
    # In bfloat16 nearly every batch would compile a kernel; see `round_up_size`.
    with disable_autocast(pointer.device):
        scores = pointer.float() @ targets.float().mT
    if offset_scores is None:
        return scores
    offsets = torch.arange(scores.shape[2], device=focus.device) - focus[..., None]
    return scores + offset_scores.gather(-1, get_offset_indices(offsets))
