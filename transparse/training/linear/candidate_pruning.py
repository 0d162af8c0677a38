"""Learns which pointer targets are almost never correct, so that they need not be scored."""

import numpy as np

from transparse.core.jit import Keys
from transparse.decoding import follow_oracle, iterate_oracle_batches
from transparse.features.extractor import FeatureExtractor
from transparse.features.kernels import NO_KEY, compute_keys
from transparse.models.linear.sessions import CandidateFilter
from transparse.models.linear.weight_table import SparseWeights
from transparse.training.learner import Task

_PSEUDO_COUNT = 1  # added to the correct count of each feature value, so that rare values pass
_MAX_UNMERGED_BLOCKS = 200


def fit_candidate_filter(
    task: Task, extractor: FeatureExtractor, min_fraction: float
) -> CandidateFilter:
    """Reject each feature value that is correct in less than `min_fraction` of its cases."""
    legal_counter, correct_counter = _KeyCounter(), _KeyCounter()
    atom_indices, seeds, _ = extractor.move_templates
    for sentences, gold in iterate_oracle_batches(task.sentences, task.gold):
        values = extractor.read_values(sentences)
        for step in follow_oracle(task.system, sentences, gold):
            rows, choices = np.array(step.legal.nonzero(), np.int32)
            indices = step.state_indices[rows]
            atoms = extractor.extract_atoms(values, step.states, indices, indices, choices)
            keys = compute_keys(atoms, atom_indices, seeds)[1:]  # without the bias
            legal_counter.add_keys(keys)
            correct_counter.add_keys(keys[:, choices == step.choices[rows]])
    keys, legal_counts = legal_counter.compute_totals()
    correct_keys, correct_totals = correct_counter.compute_totals()
    correct_counts = np.zeros(len(keys))
    correct_counts[keys.searchsorted(correct_keys)] = correct_totals
    rejected_keys = keys[correct_counts + _PSEUDO_COUNT < min_fraction * legal_counts]
    weights = np.ones((len(rejected_keys), 1), np.float32)
    return CandidateFilter(extractor, SparseWeights.from_dense(rejected_keys, weights, 0))


class _KeyCounter:
    def __init__(self) -> None:
        self.blocks: list[tuple[Keys, np.ndarray]] = []

    def add_keys(self, keys: Keys) -> None:
        self.blocks.append(np.unique(keys[keys != NO_KEY], return_counts=True))
        if len(self.blocks) > _MAX_UNMERGED_BLOCKS:
            self.blocks = [self.compute_totals()]

    def compute_totals(self) -> tuple[Keys, np.ndarray]:
        """Return the sorted distinct keys and their counts."""
        keys, counts = map(np.concatenate, zip(*self.blocks, strict=True))
        distinct_keys, indices = np.unique(keys, return_inverse=True)
        return distinct_keys, np.bincount(indices, counts)
