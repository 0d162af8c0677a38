"""A head without a decoder, whose scores depend only on the focus words of a configuration.

All large matrix products run once per batch. `LookupSession` then computes each score from a few
rows of their results.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu

from transparse.core.jit import Floats, Ints
from transparse.core.options import PointerOptions
from transparse.decoding.scorer_protocol import Session
from transparse.models.neural.devices import disable_autocast
from transparse.models.neural.head import (
    OFFSET_COUNT,
    Head,
    get_offset_indices,
    score_targets,
    sum_focus_terms,
)
from transparse.models.neural.layers import Dropout, gather_vectors
from transparse.models.neural.lookup_session import NEGATIVE_SLOPE, LookupSession
from transparse.models.neural.matmul import Linear
from transparse.systems.base import System


class WordTables(NamedTuple):
    """Per-word projections, each of shape (sentences, words, size)."""

    query_terms: Tensor  # the word's term of the query as each of the focus words, concatenated
    targets: Tensor  # of size 0 unless the system points
    label_terms: Tensor  # the word's term of the label features as a head, then as a dependent


class LookupHead(Head[WordTables]):
    """The submodules' attribute names are keys in model files."""

    def __init__(self, system: System, input_size: int, options: PointerOptions) -> None:
        super().__init__(system, options)
        focus_count, feature_size = len(self.addresses), 2 * options.label_size
        needs_hidden_layer = system.points or focus_count > 1
        self.query_size = options.arc_size if needs_hidden_layer else len(system.moves)
        self.query_terms = Linear(input_size, focus_count * self.query_size)
        self.target = Linear(input_size, self.query_size) if system.points else None
        self.biaffine = Linear(self.query_size, self.query_size, False) if system.points else None
        # Move scores, and a score per target offset.
        self.output_sizes = [len(system.moves), OFFSET_COUNT * system.points]
        self.output = Linear(self.query_size, sum(self.output_sizes))
        for layer in filter(None, (self.biaffine, self.output)):
            nn.init.zeros_(layer.weight)
        self.label_terms = Linear(input_size, 2 * feature_size)
        # The term of the label features for each offset of the head from the dependent.
        self.offset_terms = nn.Parameter(torch.zeros(OFFSET_COUNT, feature_size))
        self.label_counts = list(map(len, system.label_sets))
        # The classifiers of all label sets, concatenated.
        self.labeler = Linear(feature_size, sum(self.label_counts))
        self.dropout = Dropout(options.dropout)

    def project_words(self, encoded: Tensor, lengths: Tensor) -> WordTables:
        targets = encoded[..., :0]
        if self.target and self.biaffine:
            targets = self.biaffine(self._activate(self.target(encoded)))
        return WordTables(self.query_terms(encoded), targets, self.label_terms(encoded))

    def _activate(self, vectors: Tensor) -> Tensor:
        return self.dropout(leaky_relu(vectors, NEGATIVE_SLOPE, inplace=True))

    def score_padded_steps(self, words: WordTables, focus: Tensor) -> Tensor:
        sentence_indices = torch.arange(focus.shape[1], device=focus.device)
        terms = words.query_terms.split(self.query_size, -1)
        query = self._activate(sum_focus_terms(terms, sentence_indices, focus))
        move_scores, offset_scores = self.output(query).split(self.output_sizes, -1)
        if not self.system.points:
            return move_scores
        target_scores = score_targets(query, words.targets, offset_scores, focus[0])
        return torch.cat([move_scores, target_scores], -1)

    def score_label_sets(
        self, words: WordTables, arcs: Tensor, arc_counts: Sequence[int]
    ) -> Iterator[tuple[int, Tensor]]:
        sentence_indices, heads, dependents = arcs
        terms = words.label_terms.unflatten(2, (2, -1)).flatten(1, 2)
        features = (
            gather_vectors(terms, sentence_indices, 2 * heads)
            + gather_vectors(terms, sentence_indices, 2 * dependents + 1)
            + nn.functional.embedding(get_offset_indices(heads - dependents), self.offset_terms)
        )
        features = self.dropout(features.relu()[:, None])[:, 0].float()
        weights = self.labeler.weight.split(self.label_counts)
        biases = self.labeler.bias.split(self.label_counts)
        for label_set, set_features in enumerate(features.split(list(arc_counts))):
            # Set 0 is scored even without arcs, so that each parameter has a gradient.
            if len(set_features) or not label_set:
                with disable_autocast(features.device):
                    scores = torch.addmm(biases[label_set], set_features, weights[label_set].T)
                yield label_set, scores

    def get_host_tensors(self, words: WordTables) -> list[Tensor]:
        return [*words, *self.output.parameters(), self.offset_terms, *self.labeler.parameters()]

    def start_session(self, words: WordTables, arrays: Sequence[Floats], rows: Ints) -> Session:
        return LookupSession(self.system, self.addresses, rows, arrays)
