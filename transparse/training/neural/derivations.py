"""The oracle's derivations as arrays. They are the same in each epoch, so they are stored."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from transparse.core.batching import batch_by_length
from transparse.core.jit import Ints
from transparse.core.sentence import Sentence
from transparse.decoding import follow_oracle
from transparse.models.neural.head import Head
from transparse.models.neural.network import Network
from transparse.systems.state_layout import Gold
from transparse.training.learner import JointTask

_BATCH_WORDS = 20_000


class Derivation(NamedTuple):
    """The steps of one sentence's derivation. Each array has one row per step."""

    sentence: Sentence
    actions: Ints  # the columns are choice, label, head, dependent and label set
    focus: Ints  # one column per focus word
    legal_bits: np.ndarray  # the legal choices, packed by `np.packbits`


def compute_derivations(
    head: Head[Any], sentences: Sequence[Sentence], gold: Sequence[Gold]
) -> list[Derivation]:
    """Run the oracle of the system of `head` on one batch."""
    steps = [
        (
            step.state_indices,
            np.column_stack(step[3:]),
            head.locate_focus_words(step.states, step.state_indices).T,
            np.packbits(step.legal, 1),
        )
        for step in follow_oracle(head.system, sentences, gold)
    ]
    sentence_indices, *fields = map(np.concatenate, zip(*steps, strict=True))
    order = np.argsort(sentence_indices, kind="stable")
    bounds = np.bincount(sentence_indices, minlength=len(sentences)).cumsum()[:-1]
    return list(map(Derivation, sentences, *(np.split(field[order], bounds) for field in fields)))


def compute_corpus_derivations(task: JointTask, network: Network) -> list[list[Derivation | None]]:
    """Return for each head the derivation of each of `task.sentences`, or None if it has none."""
    derivations_by_head = []
    for head, stage, indices in zip(network.heads, task.tasks, task.sentence_indices, strict=True):
        derivations: list[Derivation | None] = [None] * len(task.sentences)
        for batch in batch_by_length(list(map(len, stage.sentences)), _BATCH_WORDS):
            sentences, gold = zip(
                *((stage.sentences[i], stage.gold[i]) for i in batch), strict=True
            )
            results = compute_derivations(head, sentences, gold)
            for index, derivation in zip(batch, results, strict=True):
                derivations[indices[index]] = derivation
        derivations_by_head.append(derivations)
    return derivations_by_head
