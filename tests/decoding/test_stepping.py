import copy
import math
import pickle
import subprocess
import sys
from random import Random

import numpy as np
import pytest

import transparse
from tests.support import EN_TRAIN, RO_TRAIN, blank_columns, create_sentence, read_corpus
from transparse import Action, ActionError, Batch, Configuration, InputError, OptionError

CORPUS_BY_SYSTEM = {
    **dict.fromkeys(["arc-eager", "arc-standard", "swap", "tree-pointer"], RO_TRAIN),
    "srl-pointer": EN_TRAIN,
}
TREE = create_sentence(3).with_tree([2, 0, 2], ["nsubj", "root", "obj"])


def create_configuration(name, *actions):
    c = Configuration(transparse.fit_system([TREE], system=name), TREE)
    for action in actions:
        c.apply(action)
    return c


@pytest.mark.parametrize("name", CORPUS_BY_SYSTEM)
def test_batch_and_configuration_oracles_equal_derive(name):
    sentences = read_corpus(CORPUS_BY_SYSTEM[name])
    system = transparse.fit_system(sentences, system=name)
    expected = list(transparse.derive(sentences, system=name))
    batch = Batch(system, sentences)
    while not batch.is_final:
        batch.apply(*batch.oracle())
    assert batch.results() == [derivation.rebuilt for derivation in expected]
    for derivation in expected[:5]:
        c = Configuration(system, derivation.sentence)
        while not c.is_final:
            assert c.oracle() in c.legal_actions()
            c.apply(str(c.oracle()))
        assert list(map(str, c.history)) == derivation.actions
        assert c.result() == derivation.rebuilt


@pytest.mark.parametrize("name", ["arc-eager", "arc-standard", "swap"])
def test_stack_and_buffer_follow_the_literature(name):
    c = create_configuration(name, "SHIFT", "SHIFT")
    assert (c.stack, c.buffer, c.arcs) == ([1, 2], [3], [])
    assert repr(c) == "<Configuration stack=[w0 w1] buffer=[w2] arcs=[]>"


def test_sequences_are_in_address_order():
    assert create_configuration("arc-eager", "SHIFT", "SHIFT").sequences == {
        "Stack": [2, 1],
        "Input": [3, 0],
    }


def test_copy_is_independent():
    c = create_configuration("arc-eager", "SHIFT")
    clone = c.copy()
    clone.apply(Action("LEFT-ARC", label="nsubj"))
    assert (c.arcs, c.stack, clone.arcs, clone.stack) == ([], [1], [(2, 1, "nsubj")], [])


@pytest.mark.parametrize(
    ("name", "actions", "message"),
    [
        ("arc-eager", ["REDUCE"], "REDUCE is not legal: the stack is empty"),
        ("arc-eager", ["SHIFT", "REDUCE"], "has no head"),
        ("arc-eager", ["SHIFT", "RIGHT-ARC(obj)", "LEFT-ARC(nsubj)"], "a head already"),
        ("arc-eager", ["SHIFT"] * 4, "no word left"),
        ("arc-eager", ["SHIFT", "LEFT-ARC"], "needs a label"),
        ("arc-eager", ["SHIFT", "LEFT-ARC(root)"], "can't be 'root'"),
        ("arc-eager", ["SHIFT(obj)"], "takes no label"),
        ("arc-eager", ["SHIFT-2"], "takes no target"),
        ("arc-eager", ["SHFT"], "did you mean 'SHIFT'"),
        ("arc-eager", ["SHIFT", "LEFT-ARC(subj)"], "did you mean 'nsubj'"),
        ("swap", ["SHIFT", "SHIFT", "SWAP", "SHIFT", "SWAP"], "swapped already"),
        ("tree-pointer", ["ARC-2(nsubj)", "ARC-1(obj)"], "cycle"),
        ("tree-pointer", ["ARC-0(root)", "ARC-0(root)"], "another word is the root"),
        ("tree-pointer", ["ARC-4(obj)"], "a target from 0 to 3"),
        ("tree-pointer", ["ARC-0(root)", "ARC-1(obj)", "ARC-1(obj)", "ARC-1(obj)"], "is final"),
    ],
)
def test_illegal_action_reports_its_precondition_and_changes_nothing(name, actions, message):
    c = create_configuration(name, *actions[:-1])
    initial_repr = repr(c)
    with pytest.raises(ActionError, match=message):
        c.apply(actions[-1])
    assert repr(c) == initial_repr


@pytest.mark.parametrize(
    ("choices", "labels"),
    [
        ([0], [-1]),
        ([0, 9], [-1, -1]),
        ([0, -1], [-1, -1]),
        ([0.0, 0.0], [-1, -1]),
        ([0, 0], [-1, 99]),
    ],
)
def test_batch_validates_its_arguments(choices, labels):
    batch = Batch(create_configuration("arc-eager").system, [TREE, create_sentence(0), TREE])
    with pytest.raises(ActionError):
        batch.apply(choices, labels)
    assert batch.words([("Input", 0)]).tolist() == [[1], [1]]


def test_unavailable_results_raise_errors():
    system = create_configuration("arc-eager").system
    with pytest.raises(ActionError, match="before the configuration is final"):
        create_configuration("arc-eager").result()
    with pytest.raises(InputError, match="needs gold trees"):
        Configuration(system, create_sentence(2)).oracle()
    with pytest.raises(OptionError, match="no dynamic oracle"):
        create_configuration("swap").cost("SHIFT")
    with pytest.raises(ActionError, match="static oracle"):
        create_configuration("arc-standard", *["SHIFT"] * 3, "LEFT-ARC(nsubj)").oracle()


@pytest.mark.parametrize("name", ["arc-eager", "tree-pointer"])
def test_dynamic_oracle_continues_after_mistakes(name):
    sentences, random = read_corpus(RO_TRAIN)[:8], Random(0)
    system = transparse.fit_system(sentences, system=name)
    for sentence in sentences:
        c = Configuration(system, sentence)
        while not c.is_final:
            assert c.cost(c.oracle()) == min(map(c.cost, [*c.legal_actions()[::5], c.oracle()]))
            c.apply(random.choice(c.legal_actions()) if random.random() < 0.3 else c.oracle())
        assert c.result().heads().count(0) == 1


def test_best_scoring_actions_equal_greedy_parsing(trained_model):
    parser = trained_model.parser
    for sentence in trained_model.test[:3]:
        c = Configuration(parser.system, blank_columns(sentence, "head", "deprel"))
        while not c.is_final:
            scores = c.scores(parser.scorer)
            if len(c.history) <= 5:  # a copy replays the whole derivation
                assert scores == c.copy().scores(parser.scorer)
            if parser.scorer.is_local:
                assert sum(map(math.exp, scores.values())) == pytest.approx(1, abs=1e-3)
            c.apply(next(iter(scores)))
        assert c.result() == parser.parse(c.sentence, beam=1)


def test_legal_labels_are_the_label_set_of_the_arc():
    batch = Batch(create_configuration("tree-pointer").system, [TREE, TREE])
    labels = [np.array(batch.system.labels)[mask].tolist() for mask in batch.legal_labels([0, 2])]
    assert labels == [["root"], ["nsubj"]]


def test_stepping_imports_no_torch_or_sklearn():
    script = (
        "import sys, transparse, transparse.plugin, transparse.testing\n"
        f"corpus = list(transparse.read({str(RO_TRAIN)!r}))\n"
        "c = transparse.Configuration(transparse.fit_system(corpus, system='swap'), corpus[0])\n"
        "c.apply(c.oracle())\n"
        "print({'torch', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_parser_and_configuration_can_be_pickled(trained_model):
    c = Configuration(trained_model.parser.system, trained_model.test[0])
    c.apply(next(iter(c.scores(trained_model.parser.scorer))))
    parser, restored = pickle.loads(pickle.dumps((trained_model.parser, c)))
    assert restored.scores(parser.scorer) == c.scores(trained_model.parser.scorer)
    copy.copy(c).apply(c.legal_actions()[0])
    assert c.history == restored.history


def test_pointing_without_an_arc_keeps_its_target():
    system = create_configuration("tree-pointer").system
    assert str(system.decode_action(2, -1)) == "POINT-2"
    assert Configuration(system, TREE).encode_action("POINT-2") == (2, -1)
