"""Beam search with a network, against the training loss of every possible derivation."""

from itertools import product

import numpy as np
import pytest
import torch

from tests.support import train_role_labeler
from transparse import Frame, Role, Sentence
from transparse.decoding import decode_batch
from transparse.models.neural.devices import limit_threads
from transparse.systems.actions import Arc
from transparse.training.neural.derivations import compute_derivations
from transparse.training.neural.loss import TeacherForcingLoss


class ConstantGenerator:
    """Replaces the random generator, so that no word or label mask is dropped."""

    def random(self, shape):
        return np.ones(shape)


def enumerate_graphs(length):
    words = range(1, length + 1)
    for is_predicate in product([False, True], repeat=length):
        predicates = [word for word in words if is_predicate[word - 1]]
        pairs = [(head, word) for head in predicates for word in words if word != head]
        for labels in product([None, "A0", "A1"], repeat=len(pairs)):
            roles = [Arc(*pair, label) for pair, label in zip(pairs, labels, strict=True) if label]
            yield [Arc(0, word, "01") for word in predicates] + roles


@pytest.mark.parametrize("preset", ["compact", "paper"])
def test_wide_beam_finds_most_probable_graph(preset):
    random = np.random.default_rng(0)
    sentences = [Sentence.from_words(forms) for forms in product("abc", repeat=3)]
    annotated = [
        sentence.with_frames(
            [Frame(int(predicate), "p.01", [Role(predicate % 3 + 1, f"A{random.integers(2)}")])]
        )
        for sentence in sentences * 3
        for predicate in random.integers(1, 4, 1)
    ]
    parser = train_role_labeler(annotated, preset=preset, epochs=2)
    system, network = parser.system, parser.scorer.network
    loss_module = TeacherForcingLoss(network)
    candidates = list(map(system.encode_gold, enumerate_graphs(3)))
    derivations = compute_derivations(
        network.heads[0], sentences[5:6] * len(candidates), candidates
    )
    with torch.no_grad(), limit_threads(1):
        losses = [
            loss_module(sentences[5:6], [[derivation]], ConstantGenerator())
            for derivation in derivations
        ]
    arcs = decode_batch(system, parser.scorer, sentences[3:7], beam=1000).select_arcs()
    actual = np.transpose([arcs.head, arcs.dependent, arcs.label])[arcs.sentence == 2]
    assert actual.tolist() == candidates[np.argmin(losses)].tolist()
