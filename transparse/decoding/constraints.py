"""Constraints on a search beyond the system's preconditions: label masks and fixed arcs."""

from collections.abc import Sequence

import numpy as np

from transparse.core.errors import InputError
from transparse.core.jit import Ints, Mask
from transparse.core.sentence import MAX_WORDS, Sentence
from transparse.decoding.action_costs import get_cost_function
from transparse.decoding.label_table import compute_label_bounds
from transparse.decoding.oracle import pack_gold
from transparse.systems.base import System
from transparse.systems.batch_rules import compile_batch_rules
from transparse.systems.state_layout import GOLD_DEPENDENT, GOLD_HEAD, GOLD_LABEL, NONE

# Under `keeps_arcs_by = "oracle"`, each step runs the oracle to the end of the sentence. So that
# the total stays quadratic, a derivation of n words follows the oracle after 6n + 8000 steps.
# Only a scorer that swaps most pairs of words in a long sentence reaches that limit.
_MAX_STEPS_PER_WORD, _MAX_EXTRA_STEPS = 6, 8000


class NoConstraints:
    """Allows every legal choice and label. Only this class can be part of a fused search."""

    compiled_fields = "label_bounds"

    def __init__(self, system: System, sentences: Sequence[Sentence]) -> None:
        self.system, self.sentences = system, sentences
        self.label_bounds = compute_label_bounds(system)

    def filter_choices(
        self, states: Ints, state_indices: Ints, sentence_indices: Ints, legal: Mask
    ) -> Mask:
        """Return the allowed choices of each hypothesis, a subset of `legal`."""
        return legal

    def filter_labels(
        self, label_set: int, sentence_indices: Ints, heads: Ints, dependents: Ints
    ) -> Mask:
        """Return which labels of `label_set` each arc may have."""
        label_count = self.label_bounds[label_set + 1] - self.label_bounds[label_set]
        return np.ones((len(sentence_indices), label_count), np.bool_)


class LabelMaskConstraints(NoConstraints):
    """Applies `System.create_label_masker`."""

    def __init__(self, system: System, sentences: Sequence[Sentence]) -> None:
        super().__init__(system, sentences)
        self.get_label_mask = system.create_label_masker(sentences)

    def filter_labels(
        self, label_set: int, sentence_indices: Ints, heads: Ints, dependents: Ints
    ) -> Mask:
        mask = self.get_label_mask(label_set, sentence_indices, dependents)
        if mask is None:
            return super().filter_labels(label_set, sentence_indices, heads, dependents)
        return mask


class FixedArcConstraints(LabelMaskConstraints):
    """Keeps the arcs that the input sentences already have."""

    def __init__(self, system: System, sentences: Sequence[Sentence]) -> None:
        super().__init__(system, sentences)
        self.rules = compile_batch_rules(type(system))
        self.compute_costs = get_cost_function(system)
        self.step_count = 0
        self.max_steps = _MAX_STEPS_PER_WORD * np.array([*map(len, sentences)]) + _MAX_EXTRA_STEPS
        self.arcs, self.offsets = pack_gold(
            [system.encode_gold(system.get_fixed_arcs(sentence)) for sentence in sentences]
        )
        sentence_indices = np.repeat(np.arange(len(sentences)), np.diff(self.offsets))
        keys = _encode_arcs(sentence_indices, self.arcs[:, GOLD_HEAD], self.arcs[:, GOLD_DEPENDENT])
        # The sentinel keeps the result of `searchsorted` in range.
        self.arc_keys = np.append(keys, np.iinfo(np.int64).max)
        self.arc_labels = np.append(self.arcs[:, GOLD_LABEL], NONE)

    def filter_choices(
        self, states: Ints, state_indices: Ints, sentence_indices: Ints, legal: Mask
    ) -> Mask:
        """Allow the choices that keep every fixed arc reachable.

        Masking only the arcs that conflict with fixed ones would lead to dead ends.
        """
        hypotheses = states, state_indices, sentence_indices
        if self.system.keeps_arcs_by == "cost":
            allowed = self.compute_costs(*hypotheses, legal, self.arcs, self.offsets) == 0
        else:
            legal = self._apply_step_limit(*hypotheses, legal)
            allowed = self.rules.completable(*hypotheses, legal, self.arcs, self.offsets)
        for sentence_index in sentence_indices[~allowed.any(1)].tolist():
            location = self.sentences[sentence_index].format_location()
            raise InputError(f"{location}: no parse can have all the fixed arcs")
        return allowed

    def _apply_step_limit(
        self, states: Ints, state_indices: Ints, sentence_indices: Ints, legal: Mask
    ) -> Mask:
        """Count this step. A hypothesis past its `max_steps` keeps only the oracle's choice."""
        self.step_count += 1
        legal = legal.copy()
        for hypothesis in np.flatnonzero(self.step_count > self.max_steps[sentence_indices]):
            state = states[state_indices[hypothesis]]
            offsets = self.offsets[sentence_indices[hypothesis] :]
            choice = self.rules.oracle(state[None], np.zeros(1, np.int32), self.arcs, offsets)[0, 0]
            legal[hypothesis] &= np.arange(legal.shape[1]) == choice
        return legal

    def filter_labels(
        self, label_set: int, sentence_indices: Ints, heads: Ints, dependents: Ints
    ) -> Mask:
        """Allow only an arc's fixed label, if it has one and `label_set` contains that."""
        allowed = super().filter_labels(label_set, sentence_indices, heads, dependents)
        keys = _encode_arcs(sentence_indices, heads, dependents)
        indices = self.arc_keys.searchsorted(keys)
        fixed_labels = np.where(self.arc_keys[indices] == keys, self.arc_labels[indices], NONE)
        is_fixed_label = self.system.label_ids_by_set[label_set] == fixed_labels[:, None]
        return np.where(is_fixed_label.any(1, keepdims=True), is_fixed_label, allowed)


def create_constraints(
    system: System, sentences: Sequence[Sentence], keep_arcs: bool
) -> NoConstraints:
    if keep_arcs:
        return FixedArcConstraints(system, sentences)
    if type(system).create_label_masker is not System.create_label_masker:
        return LabelMaskConstraints(system, sentences)
    return NoConstraints(system, sentences)


def _encode_arcs(sentence_indices: np.ndarray, heads: Ints, dependents: Ints) -> np.ndarray:
    """Encode arcs as int64 keys in the sort order of `System.encode_gold`, for `searchsorted`."""
    base = MAX_WORDS + 2
    return (sentence_indices.astype(np.int64) * base + dependents) * base + heads + 1
