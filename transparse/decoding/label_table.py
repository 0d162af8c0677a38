"""The label IDs of all label sets in one array, and labels that are selected after a search.

A label mask is computed in Python, so it would keep a search from running as one kernel. If no
transition rule reads the masked labels, a greedy search assigns a placeholder instead, and
`select_deferred_labels` replaces it afterwards, with one call per label set.
"""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from transparse.core.jit import Ints
from transparse.core.sentence import Sentence
from transparse.decoding.beam_kernels import select_top_k
from transparse.decoding.scorer_protocol import DeferringSession
from transparse.systems.actions import BatchDerivations
from transparse.systems.base import System
from transparse.systems.batch_rules import compile_batch_rules


def compute_label_bounds(system: System) -> Ints:
    """Return the offset of each label set in their concatenation, and then its length."""
    return np.cumsum([0, *map(len, system.label_sets)], dtype=np.int32)


class LabelTable:
    """Unlike a list of arrays, it has the same compiled type for any number of label sets."""

    compiled_fields = "ids bounds set_count"

    def __init__(self, system: System, deferred_sets: Collection[int] = ()) -> None:
        """Each of `deferred_sets` has only a placeholder, whose ID follows those of all labels."""
        ids_by_set = list(system.label_ids_by_set)
        for label_set in deferred_sets:
            ids_by_set[label_set] = np.array([len(system.labels) + label_set], np.int32)
        self.ids = np.concatenate([np.empty(0, np.int32), *ids_by_set])
        self.bounds = np.cumsum([0, *map(len, ids_by_set)], dtype=np.int32)
        self.set_count = len(ids_by_set)

    def get_ids(self, label_set: int) -> Ints:
        return self.ids[self.bounds[label_set] : self.bounds[label_set + 1]]


def select_deferred_labels(
    system: System,
    session: DeferringSession,
    sentences: Sequence[Sentence],
    derivations: BatchDerivations,
) -> None:
    """Replace the placeholders in `derivations`, which has one derivation per sentence."""
    steps = np.flatnonzero(derivations.label >= len(system.labels))
    label_sets = derivations.label[steps] - len(system.labels)
    get_label_mask = system.create_label_masker(sentences)
    ambiguous_steps, masks = {}, []
    for label_set in np.flatnonzero(np.bincount(label_sets)).tolist():
        set_steps, label_ids = steps[label_sets == label_set], system.label_ids_by_set[label_set]
        words = derivations.sentence[set_steps], derivations.dependent[set_steps]
        if (allowed := get_label_mask(label_set, *words)) is None:
            allowed = np.ones((len(set_steps), len(label_ids)), np.bool_)
        derivations.label[set_steps] = label_ids[allowed.argmax(1)]
        if len(rows := np.flatnonzero(np.count_nonzero(allowed, 1) > 1)):
            ambiguous_steps[label_set] = set_steps[rows]
            masks.append(allowed[rows])
    all_scores = session.score_deferred_labels(derivations, ambiguous_steps) if masks else []
    for label_set, scores, allowed in zip(ambiguous_steps, all_scores, masks, strict=True):
        best = select_top_k(np.ascontiguousarray(scores, np.float32), allowed, 1, False)[0][:, 0]
        derivations.label[ambiguous_steps[label_set]] = system.label_ids_by_set[label_set][best]


def replay_derivations(
    system: System, sentences: Sequence[Sentence], derivations: BatchDerivations
) -> Iterator[tuple[Ints, NDArray[np.intp]]]:
    """For each n, yield the states before the n-th step, and its indices in `derivations`.

    Advancing the iterator modifies the states.
    """
    rules, states = compile_batch_rules(type(system)), system.create_initial_states(sentences)
    sentence_indices, choices, labels, _, _ = derivations
    depths = np.arange(len(choices)) - sentence_indices.searchsorted(sentence_indices)
    for steps in np.split(np.argsort(depths, kind="stable"), np.bincount(depths).cumsum()[:-1]):
        yield states, steps
        rules.apply(states, sentence_indices[steps], choices[steps], labels[steps])
