"""The beam search against exhaustive and greedy search in plain Python."""

import gc
import signal
from collections import deque

import numpy as np
import pytest
from scipy.special import log_softmax

from tests.support import ArbitraryScorer, create_sentence
from transparse import PluginError
from transparse.core.options import RoleOptions, TreeOptions
from transparse.decoding import BeamSearch, decode_batch
from transparse.systems.actions import BatchDerivations
from transparse.systems.arc_eager import ArcEager
from transparse.systems.srl_pointer import SrlPointer

SYSTEMS = {
    "arc-eager": ArcEager(TreeOptions(), (("root",), ("a", "b"), ("b", "c")), False),
    "srl-pointer": SrlPointer(RoleOptions(), (("01", "02"), ("A0", "A1")), "form", {}),
}


def iterate_successors(system, scorer, c, length):
    """Yield each legal action's two score increments, the action, and the next configuration."""
    normalize = log_softmax if scorer.is_local else np.asarray
    choices = range(len(system.moves) + system.points * (length + 1))
    legal = [choice for choice in choices if not system.why_not(c, choice)]
    for choice, choice_score in zip(legal, normalize(scorer.scores(c, length)[legal]), strict=True):
        head, dependent, label_set = system.arc(c, choice)
        labels, label_scores = [-1], [0]
        if head >= 0:
            labels = system.label_ids_by_set[label_set]
        if len(labels) > 1:
            label_scores = normalize(scorer.scores(c, length, 1, head, dependent)[: len(labels)])
        for label, label_score in zip(labels, label_scores, strict=True):
            successor = c.copy()
            system.apply(successor, choice, label)
            yield (choice_score, label_score), (choice, label), successor


def search_exhaustively(system, scorer, c, length):
    """Return the score and the actions of the best derivation from `c`."""
    if system.is_final(c):
        return 0, []
    derivations = []
    for increments, action, successor in iterate_successors(system, scorer, c, length):
        score, actions = search_exhaustively(system, scorer, successor, length)
        derivations.append((sum(increments) + score, [action, *actions]))
    return max(derivations)


def get_actions(derivations, sentence_index=0):
    mask = derivations.sentence == sentence_index
    return list(zip(derivations.choice[mask], derivations.label[mask], strict=True))


@pytest.mark.parametrize(("name", "length"), [("arc-eager", 3), ("srl-pointer", 2)])
@pytest.mark.parametrize("is_local", [True, False])
@pytest.mark.parametrize("seed", range(6))
def test_wide_beam_equals_exhaustive_search(name, length, is_local, seed):
    system, sentence = SYSTEMS[name], create_sentence(length)
    scorer, c = ArbitraryScorer(system, seed), system.create_initial_states([sentence])[0]
    scorer.is_local = is_local
    _, expected = search_exhaustively(system, scorer, c, length)
    assert get_actions(decode_batch(system, scorer, [sentence], beam=500)) == expected


@pytest.mark.parametrize("name", SYSTEMS)
def test_width_one_equals_greedy_search(name):
    system, sentence = SYSTEMS[name], create_sentence(9)
    scorer, c = ArbitraryScorer(system, 0), system.create_initial_states([sentence])[0]
    expected = []
    while not system.is_final(c):
        successors = iterate_successors(system, scorer, c, len(sentence))
        _, action, c = max(successors, key=lambda successor: successor[0])
        expected.append(action)
    assert get_actions(decode_batch(system, scorer, [sentence])) == expected


@pytest.mark.parametrize("name", SYSTEMS)
def test_result_is_independent_of_the_batch(name):
    system = SYSTEMS[name]
    scorer, sentences = ArbitraryScorer(system, 0), list(map(create_sentence, [5, 1, 11, 3]))
    derivations = decode_batch(system, scorer, sentences, beam=4)
    for index, sentence in enumerate(sentences):
        expected = get_actions(decode_batch(system, scorer, [sentence], beam=4))
        assert get_actions(derivations, index) == expected


@pytest.mark.parametrize("beam", [1, 3])
def test_nan_scores_still_give_a_tree(beam):
    system, sentences = SYSTEMS["arc-eager"], [create_sentence(6)]
    scorer = ArbitraryScorer(system, 0)
    scorer.scores = lambda *_: np.full(9, np.nan, np.float32)
    (parsed,) = system.annotate(sentences, decode_batch(system, scorer, sentences, beam))
    assert parsed.heads().count(0) == 1


@pytest.mark.parametrize("name", ["liblinear", "svm", "perceptron"])
@pytest.mark.parametrize("width", [1, 4])
def test_fused_search_equals_interpreted_search(name, width, get_trained_model):
    class InterpretedSearch(BeamSearch):
        """A subclass does not inherit `compiled_fields`."""

    model = get_trained_model(name)
    arguments = model.parser.system, model.parser.scorer, model.test, width
    expected = InterpretedSearch(*arguments, return_all=True).run()
    search = BeamSearch(*arguments, return_all=True)
    actual = search.run()
    assert search.node_count == 0  # the kernel modified a copy
    assert actual.scores.tolist() == expected.scores.tolist()
    assert np.array_equal(actual.derivations, expected.derivations)


def test_missing_head_is_a_plugin_error():
    system, sentences = SYSTEMS["arc-eager"], [create_sentence(3)]
    arcs = decode_batch(system, ArbitraryScorer(system, 0), sentences).select_arcs()
    assert system.annotate([], BatchDerivations.from_steps([])) == []
    with pytest.raises(PluginError, match="no head"):
        system.annotate(sentences, BatchDerivations(*(field[1:].copy() for field in arcs)))


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs signal.setitimer")
def test_ctrl_c_in_a_kernel_raises_keyboard_interrupt(get_trained_model):
    model = get_trained_model("liblinear")
    model.parser.parse(model.test[0])
    previous_handler = signal.signal(signal.SIGALRM, signal.default_int_handler)

    def parse_until_alarm(seconds):
        signal.setitimer(signal.ITIMER_REAL, seconds)
        deque(model.parser.pipe(model.test * 1000, threads=1, beam=4), 0)

    gc.disable()  # Python ignores exceptions in garbage collection callbacks, such as Hypothesis's
    try:
        for milliseconds in range(3, 23):
            with pytest.raises(KeyboardInterrupt):
                parse_until_alarm(milliseconds / 1000)
    finally:
        gc.enable()
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous_handler)
