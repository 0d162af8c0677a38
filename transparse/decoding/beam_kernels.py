"""The kernels that `BeamSearch` calls in each step.

A candidate is a choice or a label that may extend a hypothesis. `candidates` and `increments` both
have shape (hypothesis_count, candidate_count): each row lists the candidates of one hypothesis,
best first, and what they add to its score. Unused entries have the increment -inf.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from transparse.core.jit import Floats, Ints, Mask, helper, kernel
from transparse.decoding.heap import heapify, sift_down
from transparse.systems.state_layout import NONE

Doubles = NDArray[np.float64]

_MAX_INSERTION_WIDTH = 32  # insertion sort is faster than a heap up to about this width


@kernel
def select_top_k(scores: Floats, allowed: Mask, k: int, is_local: bool) -> tuple[Ints, Doubles]:
    """Return the `k` best allowed columns of each row of `scores`, and their score increments.

    With `is_local`, the increments are log-probabilities over the allowed columns. Ties go to the
    lower column.
    """
    top_indices = np.zeros((len(scores), k), np.int32)
    increments = np.full((len(scores), k), -np.inf)
    if k > _MAX_INSERTION_WIDTH:
        _select_by_heap(scores, allowed, top_indices, increments)
    else:
        _select_by_insertion(scores, allowed, top_indices, increments)
    for row in range(len(scores)):
        if is_local and k > 1:  # normalization cannot change a greedy decision
            max_score, exp_sum = increments[row, 0], 0.0
            for column in range(scores.shape[1]):
                if allowed[row, column] and scores[row, column] <= max_score:
                    exp_sum += np.exp(scores[row, column] - max_score)
            for rank in range(k):
                increments[row, rank] -= max_score + np.log(max(exp_sum, 1.0))
    return top_indices, increments


@helper
def _clamp_score(score: float) -> float:
    """Map NaN and overflowed scores to a finite value, so that a legal action always remains."""
    return score if abs(score) < 1e30 else -1e30


@helper
def _select_by_insertion(
    scores: Floats, allowed: Mask, top_indices: Ints, top_scores: Doubles
) -> None:
    k = top_indices.shape[1]
    for row in range(len(scores)):
        threshold = -np.inf
        for column in range(scores.shape[1]):
            if scores[row, column] < threshold or not allowed[row, column]:
                continue
            score = _clamp_score(scores[row, column])
            if score > threshold:
                rank = k - 1
                while rank > 0 and score > top_scores[row, rank - 1]:
                    top_scores[row, rank] = top_scores[row, rank - 1]
                    top_indices[row, rank] = top_indices[row, rank - 1]
                    rank -= 1
                top_scores[row, rank], top_indices[row, rank] = score, column
                threshold = top_scores[row, k - 1]


@kernel
def _select_by_heap(scores: Floats, allowed: Mask, top_indices: Ints, top_scores: Doubles) -> None:
    heap, keys = np.empty(scores.shape[1], np.int32), np.empty(scores.shape[1])
    for row in range(len(scores)):
        size = 0
        for column in range(scores.shape[1]):
            heap[size], keys[column] = column, _clamp_score(scores[row, column])
            size += allowed[row, column]
        heapify(heap, size, keys)
        for rank in range(min(size, top_indices.shape[1])):
            top_indices[row, rank], top_scores[row, rank] = heap[0], keys[heap[0]]
            size -= 1
            heap[0] = heap[size]
            sift_down(heap, size, keys, 0)


@kernel
def create_unlabeled_candidates(
    hypothesis_count: int, candidate_count: int
) -> tuple[Ints, Doubles]:
    """Return the label candidates of hypotheses that add no arc: NONE, with increment 0."""
    candidates = np.full((hypothesis_count, candidate_count), NONE, np.int32)
    increments = np.full((hypothesis_count, candidate_count), -np.inf)
    for hypothesis in range(hypothesis_count):
        increments[hypothesis, 0] = 0
    return candidates, increments


@kernel
def find_used_label_sets(label_sets: Ints, label_set_count: int) -> NDArray[np.int64]:
    """Return the distinct `label_sets`, so that a step skips the rest. A tagger has dozens."""
    is_used = np.zeros(label_set_count, np.bool_)
    for label_set in label_sets:
        if 0 <= label_set < label_set_count:
            is_used[label_set] = True
    return is_used.nonzero()[0]


@kernel
def store_label_candidates(
    candidates: Ints,
    increments: Doubles,
    hypotheses: Ints,
    label_ids: Ints,
    top_indices: Ints,
    top_increments: Doubles,
) -> None:
    """Set the candidates of `hypotheses` to `label_ids[top_indices]`, with `top_increments`."""
    for row, hypothesis in enumerate(hypotheses):
        for rank in range(top_indices.shape[1]):
            candidates[hypothesis, rank] = label_ids[top_indices[row, rank]]
            increments[hypothesis, rank] = top_increments[row, rank]


@kernel
def prune_beams(
    sentence_indices: Ints,
    scores: Doubles,
    candidates: Ints,
    increments: Doubles,
    width: int,
    margin: float,
) -> tuple[Ints, Ints, Doubles, Ints]:
    """Select each sentence's `width` best candidates, by a k-way merge of its hypotheses' rows.

    Those that trail the best by more than `margin` are omitted. Returns for each its parent
    hypothesis, its rank in that row, its cumulative score and the candidate itself. Ties go to the
    earlier hypothesis.
    """
    capacity, hypothesis_count = increments.size, len(sentence_indices)
    parents, ranks = np.empty(capacity, np.int32), np.empty(capacity, np.int32)
    new_scores, selected = np.empty(capacity), np.empty(capacity, np.int32)
    next_ranks = np.zeros(hypothesis_count, np.int32)
    # A hypothesis's key is the cumulative score of its next candidate, or -inf if none is left.
    heap, keys = np.empty(hypothesis_count, np.int32), np.empty(hypothesis_count)
    count = heap_size = 0
    for hypothesis, sentence in enumerate(sentence_indices):
        heap[heap_size] = hypothesis
        keys[hypothesis] = scores[hypothesis] + increments[hypothesis, 0]
        heap_size += keys[hypothesis] > -np.inf  # false for NaN too
        if hypothesis + 1 < hypothesis_count and sentence_indices[hypothesis + 1] == sentence:
            continue
        heapify(heap, heap_size, keys)
        first = count
        for _ in range(width if heap_size else 0):
            best = heap[0]
            if keys[best] == -np.inf or (count > first and keys[best] < new_scores[first] - margin):
                break
            parents[count], ranks[count], new_scores[count] = best, next_ranks[best], keys[best]
            selected[count] = candidates[best, next_ranks[best]]
            count += 1
            next_ranks[best] += 1
            has_next = next_ranks[best] < increments.shape[1]
            keys[best] = scores[best] + increments[best, next_ranks[best]] if has_next else -np.inf
            sift_down(heap, heap_size, keys, 0)
        heap_size = 0
    return parents[:count], ranks[:count], new_scores[:count], selected[:count]


@kernel
def select_active_hypotheses(
    is_unfinished: Mask,
    sentence_indices: Ints,
    scores: Doubles,
    best_finished_scores: Doubles,
    pruning_threshold: float,
) -> Ints:
    """Return the unfinished hypotheses within `pruning_threshold` of their sentence's best.

    Also updates `best_finished_scores`, which is indexed by sentence.
    """
    for hypothesis, sentence in enumerate(sentence_indices):
        if not is_unfinished[hypothesis]:
            best_finished_scores[sentence] = max(best_finished_scores[sentence], scores[hypothesis])
    active, count = np.empty(len(sentence_indices), np.int32), 0
    best = 0
    for hypothesis, sentence in enumerate(sentence_indices):
        best = best if sentence_indices[best] == sentence else hypothesis
        # Log-probabilities only decrease, so a hypothesis cannot overtake a finished one.
        cutoff = max(best_finished_scores[sentence], scores[best] - pruning_threshold)
        is_viable = pruning_threshold == np.inf or scores[hypothesis] > cutoff
        if is_unfinished[hypothesis] and is_viable:
            active[count] = hypothesis
            count += 1
    return active[:count]


@kernel
def copy_states(states: Ints, state_indices: Ints) -> Ints:
    """Return `states[state_indices]`."""
    copies = np.empty((len(state_indices), states.shape[1], states.shape[2]), np.int32)
    for hypothesis, state_index in enumerate(state_indices):
        _copy_elements(states[state_index], copies[hypothesis], states[state_index].size)
    return copies


@helper
def _copy_elements(source: NDArray[Any], target: NDArray[Any], count: int) -> None:
    for index in range(count):
        target.flat[index] = source.flat[index]


@kernel
def append_backpointers(
    history: Ints, node_count: int, parent_nodes: Ints, choices: Ints, labels: Ints, arcs: Ints
) -> Ints:
    """Append one node per hypothesis to `history[:node_count]`. Returns it, reallocated if full."""
    if node_count + len(parent_nodes) > len(history):
        old_history = history
        history = np.empty((2 * node_count + 64 * len(parent_nodes), 5), np.int32)
        _copy_elements(old_history, history, 5 * node_count)
    for hypothesis, parent_node in enumerate(parent_nodes):
        node = history[node_count + hypothesis]
        node[0], node[1], node[2] = parent_node, choices[hypothesis], labels[hypothesis]
        node[3], node[4] = arcs[0, hypothesis], arcs[1, hypothesis]
    return history


@kernel
def append_finished_hypotheses(
    finished: Doubles, is_unfinished: Mask, sentence_indices: Ints, scores: Doubles, nodes: Ints
) -> Doubles:
    """Return `finished` with a row (sentence, score, node) for each newly finished hypothesis."""
    rows, count = np.empty((len(finished) + len(sentence_indices), 3)), len(finished)
    _copy_elements(finished, rows, finished.size)
    for hypothesis, sentence in enumerate(sentence_indices):
        row = rows[count]
        row[0], row[1], row[2] = sentence, scores[hypothesis], nodes[hypothesis]
        count += not is_unfinished[hypothesis]
    return rows[:count]


@kernel
def trace_backpointers(
    history: Ints, finished: Doubles, return_all: bool
) -> tuple[Ints, Doubles, Ints]:
    """Recover the derivations of all `finished` hypotheses, or of each sentence's first.

    Returns their sentence indices, their scores, and an array with one column per step and the
    rows derivation, choice, label, head, dependent and node.
    """
    sentence_indices, scores = np.empty(len(finished), np.int32), np.empty(len(finished))
    last_nodes, count, step_count = np.empty(len(finished), np.int32), 0, 0
    for row in range(len(finished)):
        if return_all or not row or finished[row, 0] != finished[row - 1, 0]:
            sentence_indices[count], scores[count] = finished[row, 0], finished[row, 1]
            last_nodes[count] = finished[row, 2]
            node, count = last_nodes[count], count + 1
            while node != NONE:
                node, step_count = history[node, 0], step_count + 1
    steps, step = np.empty((6, step_count), np.int32), step_count
    for derivation in range(count - 1, -1, -1):
        node = last_nodes[derivation]
        while node != NONE:
            step -= 1
            steps[0, step], steps[5, step] = derivation, node
            for field in range(1, 5):
                steps[field, step] = history[node, field]
            node = history[node, 0]
    return sentence_indices[:count], scores[:count], steps
