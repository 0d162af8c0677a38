"""Runs a system's static oracle over a batch of sentences."""

from collections.abc import Iterator, Sequence
from itertools import batched
from typing import NamedTuple

import numpy as np

from transparse.core.batching import batch_by_length
from transparse.core.errors import InputError
from transparse.core.jit import Ints, Mask
from transparse.core.sentence import Sentence
from transparse.systems.actions import BatchDerivations
from transparse.systems.base import System
from transparse.systems.batch_rules import compile_batch_rules
from transparse.systems.rule_errors import RuleError
from transparse.systems.state_layout import NONE, Gold, get_step_limit

_BATCH_WORDS = 20_000
_MAX_MERGED_WORDS = 100_000  # summed over the configurations of a merged step


class GoldStep(NamedTuple):
    """The configurations of the unfinished sentences, and the oracle's action in each."""

    states: Ints
    state_indices: Ints  # equal to the sentence indices, except in a merged step
    legal: Mask
    choices: Ints
    labels: Ints
    heads: Ints
    dependents: Ints
    label_sets: Ints


def iterate_oracle_batches(
    sentences: Sequence[Sentence], gold: Sequence[Gold]
) -> Iterator[tuple[list[Sentence], list[Gold]]]:
    """Split a corpus and its gold arcs into batches of similar length, for `follow_oracle`."""
    for batch in batch_by_length(list(map(len, sentences)), _BATCH_WORDS):
        yield [sentences[index] for index in batch], [gold[index] for index in batch]


def pack_gold(gold: Sequence[Gold]) -> tuple[Gold, Ints]:
    """Concatenate the gold arcs of a batch. Returns them and each sentence's start offset."""
    return np.concatenate(gold), np.cumsum([0, *map(len, gold)], dtype=np.int32)


def follow_oracle(
    system: System, sentences: Sequence[Sentence], gold: Sequence[Gold]
) -> Iterator[GoldStep]:
    """Yield the steps of the oracle's derivations. Advancing the iterator modifies `states`.

    An arc's label is NONE if its label set lacks the gold label.
    """
    rules, states = compile_batch_rules(type(system)), system.create_initial_states(sentences)
    gold_arcs, gold_offsets = pack_gold(gold)
    active = np.arange(len(sentences), dtype=np.int32)
    step_count = 0
    while len(active := active[rules.unfinished(states, active)]):
        step_count += 1
        if step_count > get_step_limit(states.shape[2]):
            raise RuleError("the derivation does not end").add_system_name(type(system))
        choices, labels = rules.oracle(states, active, gold_arcs, gold_offsets)
        legal = rules.legal(states, active)
        # The oracle may come from a plug-in, and the kernels check no bounds.
        is_legal = (legal & (np.arange(legal.shape[1]) == choices[:, None])).any(1)
        if not is_legal.all():
            raise _create_oracle_error(system, sentences[active[is_legal.argmin()]], "an action")
        heads, dependents, label_sets = rules.arcs(states, active, choices)
        is_in_set = system.label_set_mask[label_sets, labels.clip(NONE, len(system.labels))]
        labels = np.where(is_in_set, labels, np.int32(NONE))
        yield GoldStep(states, active, legal, choices, labels, heads, dependents, label_sets)
        rules.apply(states, active, choices, labels)


def iterate_merged_steps(
    system: System, sentences: Sequence[Sentence], gold: Sequence[Gold]
) -> Iterator[tuple[Ints, GoldStep]]:
    """Yield runs of consecutive oracle steps, each concatenated into one `GoldStep`.

    The first element of each pair has the sentence index of each configuration.
    """
    steps = (
        step._replace(states=step.states[step.state_indices])
        for step in follow_oracle(system, sentences, gold)
    )
    run_length = 1 + _MAX_MERGED_WORDS // (len(sentences) * max(map(len, sentences)))
    for run in batched(steps, run_length):
        states, sentence_indices, *fields = map(np.concatenate, zip(*run, strict=True))
        yield sentence_indices, GoldStep(states, np.arange(len(states), dtype=np.int32), *fields)


def replay_oracle(
    system: System, sentences: Sequence[Sentence], gold: Sequence[Gold]
) -> BatchDerivations:
    """Return the oracle's derivation of each sentence."""
    steps = [
        np.array((step.state_indices, step.choices, step.labels, step.heads, step.dependents))
        for step in follow_oracle(system, sentences, gold)
    ]
    derivations = BatchDerivations.from_steps(steps)
    lacks_label = (derivations.head != NONE) & (derivations.label == NONE)
    for sentence_index in derivations.sentence[lacks_label].tolist():
        raise _create_oracle_error(system, sentences[sentence_index], "a label")
    return derivations


def _create_oracle_error(system: System, sentence: Sentence, decision: str) -> InputError:
    return InputError(
        f"{sentence.format_location()}: {type(system).__name__} can't build this sentence's "
        f"{system.output_structure}: its oracle returned {decision} that is not legal"
    )
