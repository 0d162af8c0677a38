"""`covington` and `two-planar`, against definitions by brute force."""

from itertools import combinations, product
from random import Random

import pytest

import transparse
from tests.support import RO_TEST, RO_TRAIN, create_sentence, is_projective, is_tree, read_corpus
from transparse import Configuration, Parser
from transparse.features.feature_model import read_features
from transparse.systems.random_sentences import create_random_tree
from transparse.systems.state_layout import HEAD
from transparse.testing import RandomScorer, check_system

VARIANTS = {
    "covington": {"system": "covington"},
    "projective": {"system": "covington", "projective": True},
    "two-planar": {"system": "two-planar"},
    "planar": {"system": "two-planar", "planar": True},
}


def create_tree(heads):
    return create_sentence(len(heads)).with_tree(heads, ["x" if head else "root" for head in heads])


def fit_variant(name):
    return transparse.fit_system([create_tree([2, 0, 2])], **VARIANTS[name])


def enumerate_trees(length):
    all_heads = product(range(length + 1), repeat=length)
    return [heads for heads in all_heads if heads.count(0) == 1 and is_tree(heads)]


def is_two_planar(heads):
    spans = [sorted(arc) for arc in enumerate(heads, 1) if arc[1]]
    crossings = [
        (first, second)
        for (first, (a, b)), (second, (c, d)) in combinations(enumerate(spans), 2)
        if a < c < b < d or c < a < d < b
    ]
    return any(
        all(planes[first] != planes[second] for first, second in crossings)
        for planes in product((0, 1), repeat=len(spans))
    )


def apply_actions(name, length, actions):
    configuration = Configuration(fit_variant(name), create_sentence(length))
    for action in actions.split():
        configuration.apply(action)
    return configuration


@pytest.mark.parametrize("name", VARIANTS)
@pytest.mark.parametrize("many_roots", [False, True])
def test_check_system_passes(name, many_roots):
    random = Random(0)
    corpus = [create_random_tree(random, length, False, many_roots) for length in range(1, 14)]
    check_system(sentences=corpus, **VARIANTS[name])


@pytest.mark.parametrize("name", VARIANTS)
def test_legal_derivations_build_exactly_the_expected_trees(name):
    system, trees = fit_variant(name), set()
    states, visited = [system.create_initial_states([create_sentence(4)])[0]], set()
    while states:
        c = states.pop()
        if system.is_final(c):
            trees.add(tuple(c[HEAD, 1:5].tolist()))
        elif c.tobytes() not in visited:
            visited.add(c.tobytes())
            legal_moves = [move for move in range(len(system.moves)) if not system.why_not(c, move)]
            assert legal_moves
            for move in legal_moves:
                states.append(c.copy())
                system.apply(states[-1], move, 0)
    is_restricted = name in ("projective", "planar")
    assert trees == {
        tree for tree in enumerate_trees(4) if not is_restricted or is_projective(tree)
    }


@pytest.mark.parametrize("name", ["covington", "two-planar"])
def test_only_unbuildable_trees_are_lifted(name):
    random = Random(0)
    corpus = [create_random_tree(random, 8, False, False) for _ in range(100)]
    system = transparse.fit_system(corpus, system=name)
    is_buildable = [name == "covington" or is_two_planar(tree.heads()) for tree in corpus]
    assert all(is_buildable) == (name == "covington")
    for tree, expected in zip(corpus, is_buildable, strict=True):
        heads = [arc.head for arc in system.get_gold_arcs(tree)]
        assert (heads == tree.heads()) == expected
        assert name == "covington" or is_two_planar(heads)
    derivations = transparse.derive(corpus, system=name)
    assert all(
        d.is_exact for d, expected in zip(derivations, is_buildable, strict=True) if expected
    )


@pytest.mark.parametrize("name", VARIANTS)
def test_fixed_arcs_are_kept_in_a_tree(name):
    system, random = fit_variant(name), Random(1)
    trees = [create_random_tree(random, 2 + index % 12, False, False) for index in range(200)]
    sentences = [system.sample_partial_annotation(tree, random) for tree in trees]
    parses = Parser(system, RandomScorer(system)).pipe(sentences, keep_arcs=True, beam=2)
    for sentence, parsed in zip(sentences, parses, strict=True):
        assert parsed.heads().count(0) == 1
        assert all(word.head in (None, parsed[word.id - 1].head) for word in sentence)


def test_covington_has_the_addresses_of_maltparser():
    configuration = apply_actions(
        "covington", 7, "SHIFT SHIFT SHIFT LEFT-ARC(x) SHIFT SHIFT NO-ARC NO-ARC NO-ARC"
    )
    assert configuration.sequences == {
        **{"Left": [2, 1], "Right": [6, 7, 0], "LeftContext": [4, 5], "RightContext": [5, 4]},
        **{"Stack": [2, 1], "Input": [6, 7, 0], "Headless": [1]},
    }


def test_two_planar_has_the_addresses_of_maltparser():
    configuration = apply_actions("two-planar", 5, "SHIFT SHIFT REDUCE SHIFT SWITCH REDUCE")
    expected = {"ActiveStack": [2, 1], "InactiveStack": [3, 1], "Stack": [2, 1], "Input": [4, 5, 0]}
    assert expected.items() <= configuration.sequences.items()


@pytest.mark.parametrize(
    ("name", "addresses"),
    [
        ("covington", ["Left[1]", "Right[0]", "LeftContext[0]", "head(RightContext[0])"]),
        ("two-planar", ["ActiveStack[0]", "InactiveStack[1]", "Stack[0]", "ldep(Input[0])"]),
    ],
)
def test_maltparser_feature_file_loads(name, addresses, write_file):
    features = [f"InputColumn(POSTAG, {address})" for address in addresses]
    elements = "".join(f"<feature>{feature}</feature>" for feature in features)
    path = write_file(f"<featuremodels><featuremodel>{elements}</featuremodel></featuremodels>")
    assert list(map(str, read_features(str(path), type(fit_variant(name))))) == features


@pytest.mark.parametrize("name", VARIANTS)
def test_trained_model_is_saved_with_its_variant(name, in_process_solver, tmp_path):
    parser, test = transparse.train(read_corpus(RO_TRAIN), **VARIANTS[name]), read_corpus(RO_TEST)
    parser.save(tmp_path / "model")
    loaded, parses = transparse.load(tmp_path / "model"), list(parser.pipe(test))
    assert loaded.system.options == parser.system.options
    assert list(loaded.pipe(test)) == parses
    assert transparse.evaluate(test, parses)["uas"] > 60
