"""The network's loss under teacher forcing: every step of a derivation is scored in one call."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from transparse.core.jit import Ints, Mask
from transparse.core.sentence import Sentence
from transparse.models.neural.devices import to_index_tensor
from transparse.models.neural.head import Head, StepBatch
from transparse.models.neural.network import Network
from transparse.models.neural.vocabulary import FIRST_ID, UNKNOWN, InputBatch
from transparse.systems.state_layout import NONE
from transparse.training.neural.derivations import Derivation

# This fraction of training arcs ignores the label mask, so that the network also learns to label
# words that have no mask.
_UNMASKED_FRACTION = 0.5


class TeacherForcingLoss(nn.Module):
    """The sum of the losses of all heads."""

    def __init__(self, network: Network, char_dropout: float = 0) -> None:
        super().__init__()
        self.network, self.char_dropout = network, char_dropout
        # Each value is replaced by UNKNOWN with probability 1 / (1 + its training count).
        self.unknown_probabilities = {
            column: np.array([0] * FIRST_ID + [1 / (1 + count) for count in counts.values()])
            for column, counts in network.vocabulary.counts.items()
        }

    def forward(
        self,
        sentences: Sequence[Sentence],
        derivations_by_head: Sequence[Sequence[Derivation | None]],
        random: np.random.Generator,
    ) -> Tensor:
        """A derivation is None if its sentence lacks the annotation that the head predicts."""
        encoded, lengths = self.network(sentences, self._encode_with_unknowns(sentences, random))
        losses: list[Tensor] = []
        for head, derivations in zip(self.network.heads, derivations_by_head, strict=True):
            rows = np.flatnonzero([derivation is not None for derivation in derivations])
            if not len(rows):  # DistributedDataParallel needs a gradient for each parameter
                losses += (0 * parameter.sum() for parameter in head.parameters())
                continue
            inputs = [encoded, lengths]
            if len(rows) < len(sentences):
                inputs = [tensor[to_index_tensor(rows, tensor.device)] for tensor in inputs]
            words = head.project_words(*inputs)
            losses.append(compute_oracle_loss(head, words, list(filter(None, derivations)), random))
        return sum(losses[1:], losses[0])

    def _encode_with_unknowns(
        self, sentences: Sequence[Sentence], random: np.random.Generator
    ) -> InputBatch:
        inputs = self.network.vocabulary.encode_batch(sentences)
        for column, ids in inputs.ids.items():
            id_array = ids.numpy()
            probabilities = self.unknown_probabilities[column][id_array]
            id_array[random.random(id_array.shape) < probabilities] = UNKNOWN
        if self.char_dropout:
            id_array = inputs.character_ids.numpy()
            id_array[random.random(id_array.shape) < self.char_dropout] = UNKNOWN
        return inputs


def compute_oracle_loss(
    head: Head[Any],
    words: Any,
    derivations: Sequence[Derivation],
    random: np.random.Generator | None,
) -> Tensor:
    """Return the summed cross-entropy of the oracle's choices and of the annotated labels."""
    system = head.system
    sentences, actions, focus, legal_bits = zip(*derivations, strict=True)
    step_counts = list(map(len, actions))
    sentence_indices = np.repeat(np.arange(len(sentences), dtype=np.int32), step_counts)
    step_indices = np.concatenate(list(map(np.arange, step_counts)))
    # A random mask is drawn per arc, so a resumed run depends on this order.
    order = np.argsort(step_indices, kind="stable")
    steps = StepBatch(sentence_indices[order], step_indices[order], np.vstack(focus)[order].T)
    choices, labels, heads, dependents, label_sets = np.vstack(actions)[order].T

    scores = head.score_steps(words, steps)
    legal = np.vstack([np.unpackbits(bits, 1, scores.shape[1]) for bits in legal_bits])
    loss = _compute_masked_cross_entropy(scores, legal[order].view(np.bool_), choices)

    get_label_mask = system.create_label_masker(sentences)
    steps_by_set = [np.flatnonzero(label_sets == index) for index in range(len(system.label_sets))]
    arcs = np.array([steps.sentence_indices, heads, dependents])[:, np.concatenate(steps_by_set)]
    arc_tensor, arc_counts = to_index_tensor(arcs, scores.device), list(map(len, steps_by_set))
    for label_set, scores in head.score_label_sets(words, arc_tensor, arc_counts):
        indices = steps_by_set[label_set]
        allowed = get_label_mask(label_set, steps.sentence_indices[indices], dependents[indices])
        if allowed is not None and random:
            allowed |= random.random((len(indices), 1)) < _UNMASKED_FRACTION
        targets = system.get_label_indices(label_set, labels[indices])
        if allowed is not None:
            allowed[np.arange(len(indices)), targets] = True
        loss = loss + _compute_masked_cross_entropy(scores, allowed, targets)
    return loss


def _compute_masked_cross_entropy(scores: Tensor, allowed: Mask | None, targets: Ints) -> Tensor:
    if allowed is not None:
        is_masked = torch.from_numpy(~allowed).to(scores.device, non_blocking=True)
        scores = scores.masked_fill(is_masked, -torch.inf)
    target_tensor = to_index_tensor(targets, scores.device)
    return cross_entropy(scores.float(), target_tensor, ignore_index=NONE, reduction="sum")
