"""The linear scorer's implementations of `Session`, for plain moves and for pointer systems."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from transparse.core.jit import Floats, Ints, Keys, Mask, kernel
from transparse.core.jit.array_operations import (
    create_range,
    find_indices,
    take_columns,
    take_elements,
)
from transparse.core.sentence import Sentence
from transparse.decoding.label_table import replay_derivations
from transparse.features.extractor import BatchValues, FeatureExtractor
from transparse.models.linear.cascade import Cascade
from transparse.models.linear.weight_table import Classifier, SparseWeights, WeightTable
from transparse.systems.actions import BatchDerivations
from transparse.systems.state_layout import NONE

MASKED_SCORE = -1e6
_NO_STATES, _NO_ATOMS = np.empty((0, 0, 0), np.int32), np.empty((0, 0), np.uint64)


class LinearSession:
    """A configuration has one set of features, and each move has its own weights for them."""

    compiled_fields = """
        extractor cascade is_local values states state_indices sentence_indices atoms atom_columns
        ancestors
    """

    def __init__(
        self,
        extractor: FeatureExtractor,
        cascade: Cascade,
        is_local: bool,
        sentences: Sequence[Sentence],
    ) -> None:
        self.extractor, self.cascade, self.is_local = extractor, cascade, is_local
        self.sentences, self.values = sentences, extractor.read_values(sentences)
        # The hypotheses of the last `score_choices`, and the column of `atoms` that each has, or
        # NONE. `score_labels` reuses them.
        self.states, self.atoms = _NO_STATES, _NO_ATOMS
        self.state_indices = create_range(0, len(sentences))
        self.sentence_indices = self.atom_columns = self.state_indices
        # For each current hypothesis, the index of the one above that it descends from.
        self.ancestors = self.state_indices

    def score_choices(
        self, states: Ints, state_indices: Ints, sentence_indices: Ints, legal: Mask
    ) -> Floats:
        self.begin_step(states, state_indices, sentence_indices)
        hypotheses, self.atom_columns = _select_unforced_hypotheses(legal, self.is_local)
        self.atoms = self.extract_atoms(hypotheses)
        return self.cascade.score_moves(self.atoms, self.atom_columns, legal)

    def score_labels(
        self, label_set: int, hypotheses: Ints, choices: Ints, heads: Ints, dependents: Ints
    ) -> Floats:
        return self.cascade.score_labels(label_set, self.extract_label_atoms(hypotheses, choices))

    def score_deferred_labels(
        self, derivations: BatchDerivations, steps_by_set: Mapping[int, NDArray[np.intp]]
    ) -> list[Floats]:
        """Replay the derivations, since features read the configuration before each step."""
        extractor, (sentence_indices, choices, *_) = self.extractor, derivations
        selected_steps = np.concatenate(list(steps_by_set.values()))
        columns = np.full(len(choices), NONE)  # by step, its column of `atoms`
        columns[selected_steps] = range(len(selected_steps))
        atoms = np.empty((len(extractor.atom_indices), len(selected_steps)), np.uint64)
        for states, steps in replay_derivations(extractor.system, self.sentences, derivations):
            if len(steps := steps[columns[steps] != NONE]):
                indices = sentence_indices[steps]
                atoms[:, columns[steps]] = extractor.extract_atoms(
                    self.values, states, indices, indices, choices[steps]
                )
        return [
            self.cascade.score_labels(label_set, atoms.take(columns[steps], axis=1))
            for label_set, steps in steps_by_set.items()
        ]

    def reorder(self, parents: Ints) -> None:
        self.ancestors = take_elements(self.ancestors, parents)

    def begin_step(self, states: Ints, state_indices: Ints, sentence_indices: Ints) -> None:
        self.states, self.state_indices = states, state_indices
        self.sentence_indices = sentence_indices
        self.ancestors = create_range(0, len(state_indices))

    def extract_atoms(self, ancestors: Ints) -> Keys:
        """Return the atoms of some of the hypotheses that began this step."""
        extractor, state_indices = self.extractor, take_elements(self.state_indices, ancestors)
        sentence_indices = take_elements(self.sentence_indices, ancestors)
        words = extractor.locate(self.states, state_indices, extractor.addresses)
        return extractor.extract_located_atoms(
            self.values, self.states, state_indices, sentence_indices, words
        )

    def extract_label_atoms(self, hypotheses: Ints, choices: Ints) -> Keys:
        """Return the atoms of current `hypotheses`, for scoring the labels of their `choices`."""
        ancestors = take_elements(self.ancestors, hypotheses)
        columns = take_elements(self.atom_columns, ancestors)
        if len(find_indices(columns, NONE)):  # `score_choices` skipped a forced move
            return self.extract_atoms(ancestors)
        return take_columns(self.atoms, columns)


@kernel
def _select_unforced_hypotheses(legal: Mask, is_local: bool) -> tuple[Ints, Ints]:
    """Return the hypotheses to score, and each hypothesis's index among them, or NONE.

    With local scores, the only legal move of a hypothesis has probability 1 and needs no score.
    """
    selected, indices, count = np.empty(len(legal), np.int32), np.empty(len(legal), np.int32), 0
    for hypothesis in range(len(legal)):
        legal_count = 0
        for choice in range(legal.shape[1]):
            legal_count += legal[hypothesis, choice]
        is_selected = legal_count > 1 or not is_local
        selected[count], indices[hypothesis] = hypothesis, count if is_selected else NONE
        count += is_selected
    return selected[:count], indices


class CandidateFilter:
    """A few cheap features, and a table of the feature values that rule out a pointer target."""

    def __init__(self, extractor: FeatureExtractor, rejected_features: SparseWeights) -> None:
        self.extractor, self.table = extractor, WeightTable(rejected_features, 1)


class PointingSession(LinearSession):
    """Each choice has features of its own, and all choices share one column of weights."""

    def __init__(
        self,
        extractor: FeatureExtractor,
        cascade: Cascade,
        candidate_filter: CandidateFilter | None,
        is_local: bool,
        sentences: Sequence[Sentence],
    ) -> None:
        super().__init__(extractor, cascade, is_local, sentences)
        self.candidate_filter = candidate_filter
        if candidate_filter:
            self.filter_values = candidate_filter.extractor.read_values(sentences)

    def score_choices(
        self, states: Ints, state_indices: Ints, sentence_indices: Ints, legal: Mask
    ) -> Floats:
        self.begin_step(states, state_indices, sentence_indices)
        candidates = _list_candidates(legal)
        if candidate_filter := self.candidate_filter:
            penalties = self._score_candidates(
                candidate_filter.extractor, candidate_filter.table, self.filter_values, candidates
            )
            candidates = _filter_candidates(candidates, penalties)
        scores = np.full(legal.shape, MASKED_SCORE, np.float32)
        if self.is_local:  # a hypothesis's only candidate has probability 1, whatever its score
            scores[*candidates] = 0
            candidates = candidates.compress(np.bincount(candidates[0])[candidates[0]] > 1, 1)
        scores[*candidates] = self._score_candidates(
            self.extractor, self.cascade.classifier_set.classifiers[0], self.values, candidates
        )
        return scores

    def _score_candidates(
        self, extractor: FeatureExtractor, table: Classifier, values: BatchValues, candidates: Ints
    ) -> Floats:
        """Return the score in `table` of each of `candidates`."""
        system, scores = extractor.system, np.empty(candidates.shape[1], np.float32)
        groups: list[tuple[FeatureExtractor, slice | NDArray[np.intp]]] = [(extractor, slice(None))]
        if system.has_boundaries:
            directions = system.get_boundary_directions(self.states, self.state_indices)
            is_boundary = (directions != 0).take(candidates[0])
            index_groups = map(np.flatnonzero, (~is_boundary, is_boundary))
            groups = list(zip(extractor.step_extractors, index_groups, strict=True))
        for step_extractor, indices in groups:
            hypotheses, choices = candidates[0][indices], candidates[1][indices]
            if len(choices):
                rows = self.state_indices.take(hypotheses), self.sentence_indices.take(hypotheses)
                atoms = step_extractor.extract_atoms(values, self.states, *rows, choices)
                scores[indices] = table.compute_scores(atoms, step_extractor.move_templates)[:, 0]
        return scores

    def extract_label_atoms(self, hypotheses: Ints, choices: Ints) -> Keys:
        ancestors = self.ancestors[hypotheses]
        indices = self.state_indices[ancestors], self.sentence_indices[ancestors]
        return self.extractor.extract_atoms(self.values, self.states, *indices, choices)


@kernel
def _list_candidates(legal: Mask) -> Ints:
    """Return `legal.nonzero()` as two rows: the hypothesis and the choice of each candidate."""
    candidates, count = np.empty((2, np.count_nonzero(legal)), np.int32), 0
    for hypothesis in range(len(legal)):
        for choice in range(legal.shape[1]):
            if legal[hypothesis, choice]:
                candidates[0, count], candidates[1, count] = hypothesis, choice
                count += 1
    return candidates


@kernel
def _filter_candidates(candidates: Ints, penalties: Floats) -> Ints:
    """Keep the candidates without a penalty, and all those of a hypothesis that has none such."""
    kept, count, start = np.empty(len(penalties), np.int32), 0, 0
    while start < len(penalties):
        end, previous_count = start, count
        while end < len(penalties) and candidates[0, end] == candidates[0, start]:
            kept[count] = end
            end, count = end + 1, count + (penalties[end] == 0)
        for index in range(start, end if count == previous_count else start):
            kept[count], count = index, count + 1
        start = end
    return take_columns(candidates, kept[:count])
