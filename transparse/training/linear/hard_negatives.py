"""Ranking examples for pointer systems: each oracle choice, paired with an incorrect choice.

There are too many incorrect choices to train on all. The first negatives are random, and each round
adds those that the current model scores highest.
"""

import numpy as np

from transparse.core.jit import Keys
from transparse.decoding import follow_oracle, iterate_oracle_batches
from transparse.features.extractor import FeatureExtractor
from transparse.models.linear.scorer import INVERSE_TEMPERATURE, LinearScorer
from transparse.models.linear.sessions import MASKED_SCORE, CandidateFilter
from transparse.models.linear.weight_table import SparseWeights
from transparse.training.learner import Task
from transparse.training.linear.examples import Examples
from transparse.training.linear.memory_limits import FEWER_FEATURES_HINT, require_memory


class HardNegativeMiner:
    def __init__(
        self, task: Task, extractor: FeatureExtractor, candidate_filter: CandidateFilter | None
    ) -> None:
        self.task, self.random = task, np.random.default_rng(task.seed)
        # Atoms, with one column per pair.
        self.positives = self.negatives = np.empty((len(extractor.atom_indices), 0), np.uint64)
        zero_weights = [SparseWeights.create_empty()] * (1 + len(task.system.label_sets))
        self.add_hard_negatives(
            LinearScorer.from_weights(extractor, [1], zero_weights, "local", candidate_filter)
        )

    def build_examples(self) -> Examples:
        targets = np.repeat(np.arange(2, dtype=np.int32), self.positives.shape[1])
        return Examples(np.hstack([self.positives, self.negatives]), targets, 2, are_pairs=True)

    def add_hard_negatives(self, scorer: LinearScorer) -> int:
        """Pair each oracle choice with the best incorrect one, if that is within the margin.

        Returns the number of new pairs.
        """
        task, pairs = self.task, []
        # A word has about one choice, and concatenation holds three copies of its pair.
        pair_bytes = 2 * len(self.positives) * self.positives.itemsize
        require_memory({FEWER_FEATURES_HINT: 3 * pair_bytes * sum(map(len, task.sentences))})
        for sentences, gold in iterate_oracle_batches(task.sentences, task.gold):
            session = scorer.start(sentences)
            for step in follow_oracle(task.system, sentences, gold):
                scores = session.score_choices(
                    step.states, step.state_indices, step.state_indices, step.legal
                )
                scores += 1e-3 * self.random.random(scores.shape, np.float32)  # to break ties
                gold_indices = np.arange(len(scores)), step.choices
                gold_scores, scores[gold_indices] = scores[gold_indices], MASKED_SCORE
                is_within_margin = scores.max(1) + INVERSE_TEMPERATURE > gold_scores
                passes_filter = gold_scores > MASKED_SCORE / 2
                rows = np.flatnonzero(is_within_margin & passes_filter).astype(np.int32)
                choice_pair = step.choices[rows], scores.argmax(1)[rows].astype(np.int32)
                pairs.append([session.extract_label_atoms(rows, side) for side in choice_pair])
        positives, negatives = map(np.hstack, zip(*pairs, strict=True))
        stored_hashes = _hash_pairs(self.positives, self.negatives)
        is_new = ~np.isin(_hash_pairs(positives, negatives), stored_hashes)
        self.positives = np.hstack([self.positives, positives.compress(is_new, axis=1)])
        self.negatives = np.hstack([self.negatives, negatives.compress(is_new, axis=1)])
        return int(is_new.sum())


def _hash_pairs(positives: Keys, negatives: Keys) -> Keys:
    """Atoms are hashes, so a weighted sum of them is a hash too."""
    return np.uint64(2) * positives.sum(0) + negatives.sum(0)
