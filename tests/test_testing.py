"""`check_system` accepts the built-in systems, and reports each type of defect."""

import pytest

from tests.support import RO_TRAIN, read_corpus
from transparse import OptionError, PluginError
from transparse.inference import registry
from transparse.systems.arc_eager import REDUCE, SHIFT, UNSHIFT, ArcEager
from transparse.systems.state_layout import HEAD, ROOT
from transparse.systems.swap import Swap
from transparse.systems.tree_pointer import FOCUS, TreePointer
from transparse.testing import CheckFailed, check_system


@pytest.mark.parametrize("name", sorted(registry.SYSTEMS.builtin_entries.keys() - {"tokenizer"}))
@pytest.mark.parametrize(("many_roots", "seed"), [(False, 0), (True, 1)])
def test_builtin_systems_pass(name, many_roots, seed):
    check_system(name, many_roots=many_roots, seed=seed)


def test_tokenizer_is_rejected():
    for corpus in (None, read_corpus(RO_TRAIN)[:3]):
        with pytest.raises(OptionError, match="a tokenizer reads text"):
            check_system("tokenizer", corpus)


def test_corpus_and_options_reach_the_system():
    class RecordingSwap(Swap):
        compiled = False

        def get_gold_arcs(self, sentence):
            calls.add((sentence.column("form"), self.options.lazy))
            return super().get_gold_arcs(sentence)

    calls, corpus = set(), read_corpus(RO_TRAIN)[:3]
    check_system(RecordingSwap, corpus, lazy=False)
    assert calls == {(sentence.column("form"), False) for sentence in corpus}


def override_rules(base, **rules):
    rules = {name: staticmethod(rule) if callable(rule) else rule for name, rule in rules.items()}
    return type("Broken", (base,), {"compiled": False, **rules})


# By the message that `check_system` must report.
BROKEN_SYSTEMS = {
    "did not rebuild": override_rules(
        TreePointer, oracle=lambda c, gold: (c[FOCUS] - 1, c[FOCUS] > 1)
    ),
    "is not legal": override_rules(ArcEager, oracle=lambda c, gold: (REDUCE, -1)),
    "cycle": override_rules(
        TreePointer, why_not=lambda c, p: TreePointer.why_not(c, p) * (p == ROOT)
    ),
    "several roots": override_rules(
        TreePointer, why_not=lambda c, p: TreePointer.why_not(c, p) * (p > 0)
    ),
    "no action is legal": override_rules(
        ArcEager, why_not=lambda c, move: "no" if move == UNSHIFT else ArcEager.why_not(c, move)
    ),
    "does not end": override_rules(
        ArcEager, apply=lambda c, move, label: move == UNSHIFT or ArcEager.apply(c, move, label)
    ),
    "brute force": override_rules(
        ArcEager, cost=lambda c, move, gold: ArcEager.cost(c, move, gold) * (move != SHIFT)
    ),
    "expected a word id": override_rules(
        TreePointer, address=lambda c, sequence, index: c[FOCUS] + index
    ),
    "did not `attach`": override_rules(
        TreePointer, apply=lambda c, p, label: (TreePointer.apply(c, p, label), c[HEAD].fill(-1))
    ),
    "must return a string": override_rules(
        TreePointer, why_not=lambda c, p: not TreePointer.why_not(c, p)
    ),
    "`address` raised IndexError": override_rules(
        TreePointer, address=lambda c, sequence, index: c[99, 0]
    ),
    "the search lost": override_rules(TreePointer, has_costs=False, cost=lambda c, p, gold: 0),
}


@pytest.mark.parametrize("message", BROKEN_SYSTEMS)
def test_defect_is_reported(message):
    with pytest.raises(CheckFailed, match=message):
        check_system(BROKEN_SYSTEMS[message])


def test_costs_are_checked_even_if_every_sentence_is_long():
    long_sentences = [sentence for sentence in read_corpus(RO_TRAIN) if len(sentence) > 5][:3]
    with pytest.raises(CheckFailed, match="brute force"):
        check_system(BROKEN_SYSTEMS["brute force"], long_sentences)


def test_compilation_error_suggests_disabling_compilation():
    class Uncompilable(TreePointer):
        @staticmethod
        def is_final(c):
            return TreePointer.is_final(c)

    with pytest.raises(PluginError, match="compiled = False"):
        check_system(Uncompilable)
    check_system(type("Interpreted", (Uncompilable,), {"compiled": False}))
