"""A faulty system cannot keep the decoder or the oracle running."""

import pytest

from tests.decoding.support import create_unlabeled_system
from tests.support import ArbitraryScorer, create_sentence
from tests.systems.test_faulty_rules import create_system
from transparse import PluginError
from transparse.decoding import decode_batch, replay_oracle
from transparse.systems.bottom_up import is_complete
from transparse.systems.state_layout import LDEP, RSIB, attach

SENTENCE = create_sentence(2).with_tree([2, 0], ["x", "root"])


@pytest.fixture
def system():
    base_system = create_unlabeled_system("tree-pointer")
    system_class = create_system(compiled=False, apply=lambda c, choice, label: None)
    return system_class(base_system.options, base_system.label_sets, False)


@pytest.mark.parametrize("beam", [1, 2])
def test_decode_stops_an_endless_derivation(system, beam):
    with pytest.raises(PluginError, match="Faulty: the derivation does not end"):
        decode_batch(system, ArbitraryScorer(system, 0), [SENTENCE], beam)


def test_replay_stops_an_endless_derivation(system):
    with pytest.raises(PluginError, match="Faulty: the derivation does not end"):
        replay_oracle(system, [SENTENCE], [system.encode_gold(system.get_gold_arcs(SENTENCE))])


def test_is_complete_ends_on_cyclic_sibling_links():
    system = create_unlabeled_system("arc-standard")
    c = system.create_initial_states([SENTENCE])[0]
    attach(c, 2, 1, 0)
    c[RSIB, c[LDEP, 2]] = 1
    assert not is_complete(c, 2, system.encode_gold(system.get_gold_arcs(SENTENCE)))
