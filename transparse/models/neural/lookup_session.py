"""The `Session` of a `LookupHead`. It calls no torch function, so the search is one kernel."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from transparse.core.jit import Floats, Ints, Mask, helper, kernel
from transparse.core.jit.array_operations import take_elements
from transparse.core.jit.intrinsics import multiply_add
from transparse.decoding.label_table import compute_label_bounds
from transparse.models.neural.head import MAX_OFFSET
from transparse.systems.actions import BatchDerivations
from transparse.systems.base import System
from transparse.systems.batch_rules import compile_batch_rules

NEGATIVE_SLOPE = 0.125  # of the leaky ReLU


class LookupSession:
    """The arrays are those of `LookupHead.get_host_tensors`. Sentence i has their row `rows[i]`."""

    compiled_fields = """
        locate addresses move_count rows hypothesis_rows query_terms targets label_terms
        output_weights output_biases offset_terms label_weights label_biases label_bounds
    """

    def __init__(
        self, system: System, focus: Sequence[tuple[str, int]], rows: Ints, arrays: Sequence[Floats]
    ) -> None:
        self.locate = compile_batch_rules(type(system)).locate
        self.addresses = system.get_address_table(focus)
        self.move_count, self.label_bounds = len(system.moves), compute_label_bounds(system)
        self.rows = self.hypothesis_rows = rows
        self.query_terms, self.targets, self.label_terms, *parameters = arrays
        self.output_weights, self.output_biases, *parameters = parameters
        self.offset_terms, self.label_weights, self.label_biases = parameters

    def score_choices(
        self, states: Ints, state_indices: Ints, sentence_indices: Ints, legal: Mask
    ) -> Floats:
        self.hypothesis_rows = rows = take_elements(self.rows, sentence_indices)
        focus = self.locate(states, state_indices, self.addresses)
        output = self.output_weights, self.output_biases
        return _compute_choice_scores(
            self.query_terms, self.targets, output, self.move_count, rows, focus, legal
        )

    def score_labels(
        self, label_set: int, hypotheses: Ints, choices: Ints, heads: Ints, dependents: Ints
    ) -> Floats:
        rows = take_elements(self.hypothesis_rows, hypotheses)
        return self.score_row_labels(label_set, rows, heads, dependents)

    def score_deferred_labels(
        self, derivations: BatchDerivations, steps_by_set: Mapping[int, NDArray[np.intp]]
    ) -> list[Floats]:
        sentence_indices, _, _, heads, dependents = derivations
        return [
            self.score_row_labels(
                label_set, self.rows[sentence_indices[steps]], heads[steps], dependents[steps]
            )
            for label_set, steps in steps_by_set.items()
        ]

    def score_row_labels(self, label_set: int, rows: Ints, heads: Ints, dependents: Ints) -> Floats:
        start, end = self.label_bounds[label_set], self.label_bounds[label_set + 1]
        weights, biases = self.label_weights[start:end], self.label_biases[start:end]
        return _compute_label_scores(
            self.label_terms, self.offset_terms, weights, biases, rows, heads, dependents
        )

    def reorder(self, parents: Ints) -> None:
        self.hypothesis_rows = take_elements(self.hypothesis_rows, parents)


@helper
def _clamp_word(word: int, table: Floats) -> int:
    """Map NONE to the root. A plug-in's rule may return any number, and kernels check no bounds."""
    return min(max(word, 0), table.shape[1] - 1)


@helper
def _compute_dot_product(left: Floats, right: Floats) -> np.float32:
    total = np.float32(0)
    for index in range(len(right)):
        total = multiply_add(left[index], right[index], total)
    return total


@helper
def _get_offset_index(offset: int) -> int:
    return min(max(offset, -MAX_OFFSET), MAX_OFFSET) + MAX_OFFSET


@helper
def _compute_query(terms: Floats, row: int, focus: Ints, query: Floats) -> None:
    """Set `query` to the activated sum of the terms of the words in `focus`."""
    query[:] = 0
    for index, word in enumerate(focus):
        if word >= 0:
            term = terms[row, _clamp_word(word, terms), index * len(query) :]
            for unit in range(len(query)):
                query[unit] += term[unit]
    for unit in range(len(query)):
        query[unit] = max(query[unit], query[unit] * np.float32(NEGATIVE_SLOPE))


@kernel
def _compute_choice_scores(
    terms: Floats,
    targets: Floats,
    output: tuple[Floats, Floats],
    move_count: int,
    rows: Ints,
    focus: Ints,
    legal: Mask,
) -> Floats:
    weights, biases = output
    scores = np.zeros(legal.shape, np.float32)
    query, outputs = np.empty(weights.shape[1], np.float32), np.empty_like(biases)
    for hypothesis, row in enumerate(rows):
        _compute_query(terms, row, focus[:, hypothesis], query)
        for index in range(len(outputs)):
            outputs[index] = biases[index] + _compute_dot_product(query, weights[index])
        for move in range(move_count):
            scores[hypothesis, move] = outputs[move]
        for target in range(min(legal.shape[1] - move_count, targets.shape[1])):
            if legal[hypothesis, move_count + target]:
                offset_index = _get_offset_index(target - focus[0, hypothesis])
                product = _compute_dot_product(query, targets[row, target])
                scores[hypothesis, move_count + target] = (
                    product + outputs[move_count + offset_index]
                )
    return scores


@kernel
def _compute_label_scores(
    terms: Floats,
    offset_terms: Floats,
    weights: Floats,
    biases: Floats,
    rows: Ints,
    heads: Ints,
    dependents: Ints,
) -> Floats:
    size = weights.shape[1]
    scores, features = np.empty((len(rows), len(weights)), np.float32), np.empty(size, np.float32)
    for arc, row in enumerate(rows):
        head_term = terms[row, _clamp_word(heads[arc], terms)]
        dependent_term = terms[row, _clamp_word(dependents[arc], terms), size:]
        offset_term = offset_terms[_get_offset_index(heads[arc] - dependents[arc])]
        for unit in range(size):
            total = head_term[unit] + dependent_term[unit] + offset_term[unit]
            features[unit] = max(total, np.float32(0))
        for label in range(len(weights)):
            scores[arc, label] = biases[label] + _compute_dot_product(features, weights[label])
    return scores
