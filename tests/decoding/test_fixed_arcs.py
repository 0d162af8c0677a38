"""A search with fixed arcs does quadratic work at worst, and keeps every arc."""

from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import transparse
from tests.decoding.support import create_unlabeled_system
from tests.support import ArbitraryScorer, create_sentence, generate_trees
from transparse import Frame, Parser, Role
from transparse.decoding import BeamSearch, constraints, pack_gold
from transparse.decoding.action_costs import get_cost_function
from transparse.systems import bottom_up, head_pointer, swap, tree_pointer
from transparse.systems.batch_rules import compile_batch_rules
from transparse.systems.projective_order import count_inversions
from transparse.systems.state_layout import HEAD
from transparse.testing import RandomScorer


class CountingArray(np.ndarray):
    """Counts the reads by index, for rules that run as plain Python."""

    read_count = 0

    def __getitem__(self, index):
        self.read_count += 1
        return super().__getitem__(index)


def run_search(system, scorer, sentences, beam=1):
    return BeamSearch(system, scorer, sentences, beam, keep_arcs=True).run().derivations


@pytest.mark.parametrize("many_roots", [False, True])
@given(st.data())
def test_batch_costs_equal_the_costs_of_single_choices(many_roots, data):
    system, tree = (
        create_unlabeled_system("tree-pointer", many_roots),
        data.draw(generate_trees(many_roots=many_roots)),
    )
    free_words = data.draw(st.sets(st.integers(1, len(tree))))
    sentence = tree.with_arcs(
        (word.head, word.id, None) for word in tree if word.id not in free_words
    )
    fixed_arcs = map(system.get_fixed_arcs, [create_sentence(3), sentence])
    gold = pack_gold(list(map(system.encode_gold, fixed_arcs)))
    rules, states = compile_batch_rules(type(system)), system.create_initial_states([sentence])
    state_indices, sentence_indices = np.zeros(1, np.int32), np.ones(1, np.int32)
    for _ in tree:
        legal = rules.legal(states, state_indices)
        arguments = states, state_indices, sentence_indices, legal, *gold
        assert np.array_equal(get_cost_function(system)(*arguments), rules.costs(*arguments))
        system.apply(states[0], data.draw(st.sampled_from(legal[0].nonzero()[0].tolist())), 0)


def test_subclass_does_not_inherit_batch_costs():
    class Subclass(tree_pointer.TreePointer):
        compiled = False

    system = create_unlabeled_system("tree-pointer")
    assert get_cost_function(system) is not compile_batch_rules(type(system)).costs
    subclass_system = Subclass(system.options, system.label_sets, False)
    assert get_cost_function(subclass_system) is compile_batch_rules(Subclass).costs


def test_clashes_on_a_deep_chain_take_linear_work():
    system, length = create_unlabeled_system("tree-pointer"), 100
    sentence = create_sentence(length).with_tree(range(length), ["x"] * length)
    gold = system.encode_gold(system.get_fixed_arcs(sentence)).view(CountingArray)
    has_clash = tree_pointer._find_conflicts.py_func(
        system.create_initial_states([sentence])[0], gold
    )
    assert has_clash.tolist() == [False] + [True] * length
    assert gold.read_count <= 2 * length


@given(generate_trees(many_roots=True), st.data())
def test_is_complete_equals_its_definition(tree, data):
    system, heads = create_unlabeled_system("swap", True), tree.heads()
    gold = system.encode_gold(system.get_gold_arcs(tree))
    c = system.create_initial_states([tree])[0]
    while not system.is_final(c):
        for word in range(1, len(tree) + 1):
            expected = all(
                c[HEAD, dependent] == word
                for dependent, head in enumerate(heads, 1)
                if head == word
            )
            assert bottom_up.is_complete(c, word, gold) == expected
        moves = [move for move in range(len(system.moves)) if not system.why_not(c, move)]
        oracle_moves = [move for move in moves if move == system.oracle(c, gold)[0]]
        system.apply(c, data.draw(st.sampled_from(oracle_moves * 5 + moves)), 0)


@pytest.mark.parametrize("name", ["arc-standard", "swap"])
def test_oracle_takes_linear_work_on_a_flat_tree(name):
    system, length = create_unlabeled_system(name), 200
    sentence = create_sentence(length).with_arcs((1, word, None) for word in range(2, length + 1))
    gold = system.encode_gold(system.get_fixed_arcs(sentence)).view(CountingArray)
    c = system.create_initial_states([sentence])[0]
    while not system.is_final(c):
        system.apply(c, system.oracle(c, gold)[0], 0)
    assert gold.read_count < 25 * length


def test_next_role_is_found_without_a_scan():
    length = 100
    frames = [Frame(word, "a.01", [Role(1, "A0")]) for word in range(2, length + 1)]
    sentence = create_sentence(length).with_frames(frames)
    system = transparse.fit_system([sentence], system="srl-pointer")
    gold = system.encode_gold(system.get_fixed_arcs(sentence)).view(CountingArray)
    c = system.create_initial_states([sentence])[0]
    c[head_pointer.LAST_HEAD] = length - 1
    assert head_pointer.find_next_gold_arc(c, gold)[0] == length
    assert gold.read_count < 10


@given(st.permutations(range(9)))
def test_count_inversions_equals_brute_force(ranks):
    expected = sum(rank > later for index, rank in enumerate(ranks) for later in ranks[index:])
    assert count_inversions(ranks) == expected


@pytest.mark.parametrize("fixed_fraction", [1, 0.9])
def test_swap_keeps_many_crossing_arcs_in_a_linear_derivation(fixed_fraction):
    system, length, random = create_unlabeled_system("swap"), 200, Random(0)
    order = random.sample(range(1, length + 1), length)
    arcs = [(random.choice(order[:index] or [0]), word, None) for index, word in enumerate(order)]
    arcs = random.sample(arcs, int(fixed_fraction * length))
    sentence, scorer = create_sentence(length).with_arcs(arcs), RandomScorer(system)
    assert len(run_search(system, scorer, [sentence]).choice) < 10 * length
    heads = Parser(system, scorer).parse(sentence, keep_arcs=True).heads()
    assert all(heads[word - 1] == head for head, word, _ in arcs)
    assert heads.count(0) == 1


def test_swap_searches_with_the_crossing_arcs_of_a_long_sentence():
    heads = [0, 1, 1, 2, *range(4, 400)]
    sentence = create_sentence(len(heads)).with_tree(heads, ["x"] * len(heads))
    assert [arc.head for arc in create_unlabeled_system("swap").get_fixed_arcs(sentence)] == heads


@pytest.mark.parametrize("beam", [1, 3])
def test_always_swapping_scorer_reaches_the_step_limit(beam, monkeypatch):
    system, length = create_unlabeled_system("swap"), 40
    scorer = ArbitraryScorer(system, 0)
    scores = np.zeros(len(system.moves), np.float32)
    scores[[swap.SWAP, bottom_up.SHIFT]] = 200, 100
    scorer.scores = lambda *_: scores
    sentences = [
        create_sentence(2).with_arcs([(2, 1, None)]),
        create_sentence(length).with_arcs([(1, 2, None)]),
    ]

    def count_steps():
        derivations = run_search(system, scorer, sentences, beam)
        assert system.annotate(sentences, derivations)[1].heads()[1] == 1
        return np.count_nonzero(derivations.sentence == 1)

    assert count_steps() > 20 * length
    monkeypatch.setattr(constraints, "_MAX_EXTRA_STEPS", 0)
    assert count_steps() <= 8 * length
