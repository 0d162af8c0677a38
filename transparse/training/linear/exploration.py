"""Training with exploration (Goldberg and Nivre 2012).

A parser runs over sentences that it was not trained on. Each configuration that it reaches becomes
an example, whose target is the dynamic oracle's best move.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np

from transparse.core.jit import Floats, Ints, Mask
from transparse.core.sentence import Sentence
from transparse.decoding import decode_batch, iterate_oracle_batches, pack_gold
from transparse.models.linear.scorer import LinearScorer
from transparse.models.linear.sessions import LinearSession
from transparse.systems.base import System
from transparse.systems.batch_rules import compile_batch_rules
from transparse.systems.state_layout import GOLD_HEAD, GOLD_LABEL, NONE, Gold
from transparse.training.linear.examples import ExampleCollector


def add_exploration_examples(
    system: System,
    scorer: LinearScorer,
    sentences: Sequence[Sentence],
    gold: Sequence[Gold],
    collector: ExampleCollector,
) -> None:
    """Add to `collector` the oracle's decisions in the configurations that `scorer` reaches."""
    for batch, batch_gold in iterate_oracle_batches(sentences, gold):
        decode_batch(system, _RecordingScorer(system, scorer, batch_gold, collector), batch)


class _RecordingScorer:
    """Delegates to another scorer, and records the dynamic oracle's decision in each step."""

    is_local, batch_words = True, LinearScorer.batch_words
    session: LinearSession

    def __init__(
        self, system: System, scorer: LinearScorer, gold: list[Gold], collector: ExampleCollector
    ) -> None:
        self.scorer, self.collector = scorer, collector
        self.rules = compile_batch_rules(type(system))
        self.gold_arcs, self.gold_offsets = pack_gold(gold)

    def start(self, sentences: Sequence[Sentence]) -> Self:
        self.session = self.scorer.start(sentences)
        return self

    def score_choices(
        self, states: Ints, state_indices: Ints, sentence_indices: Ints, legal: Mask
    ) -> Floats:
        scores = self.session.score_choices(states, state_indices, sentence_indices, legal)
        costs = self.rules.costs(
            states, state_indices, sentence_indices, legal, self.gold_arcs, self.gold_offsets
        )
        # Among the moves of minimal cost, the highest-scoring one is the easiest to learn.
        is_optimal = costs == costs.min(1, keepdims=True)
        choices = np.where(is_optimal, scores, -np.inf).argmax(1).astype(np.int32)
        heads, dependents, label_sets = self.rules.arcs(states, state_indices, choices)
        gold = self.gold_arcs[self.gold_offsets[sentence_indices] + np.maximum(dependents, 1) - 1]
        is_gold_arc = gold[:, GOLD_HEAD] == heads  # any other arc has no correct label
        hypotheses = np.arange(len(state_indices), dtype=np.int32)
        self.collector.add_examples(
            self.session.extract_label_atoms(hypotheses, choices),
            (legal & ~is_optimal).any(1),
            choices,
            np.where(is_gold_arc, gold[:, GOLD_LABEL], NONE),
            np.where(is_gold_arc, label_sets, NONE),
        )
        return scores

    def score_labels(
        self, label_set: int, hypotheses: Ints, choices: Ints, heads: Ints, dependents: Ints
    ) -> Floats:
        return self.session.score_labels(label_set, hypotheses, choices, heads, dependents)

    def reorder(self, parents: Ints) -> None:
        self.session.reorder(parents)
