import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import transparse
from tests.support import (
    RO_TRAIN,
    ArbitraryScorer,
    create_sentence,
    generate_trees,
    get_data_parameters,
    is_projective,
    is_tree,
    read_corpus,
)
from transparse.core.options import TreeOptions
from transparse.decoding import decode_batch
from transparse.systems.arc_eager import ArcEager
from transparse.systems.pseudo_projective import find_crossing_arcs


def test_oracle_actions():
    sentence = create_sentence(3).with_tree([2, 0, 2], ["nsubj", "root", "obj"])
    (derivation,) = transparse.derive([sentence], system="arc-eager")
    assert " ".join(derivation.actions) == (
        "SHIFT LEFT-ARC(nsubj) SHIFT RIGHT-ARC(obj) REDUCE LEFT-ARC(root)"
    )


@example([create_sentence(5).with_tree([4, 4, 0, 0, 2], ["l1", "l2", "root", "root", "l5"])])
@given(st.lists(generate_trees(max_words=6, many_roots=True), min_size=1))
def test_oracle_rebuilds_exactly_the_projective_trees(sentences):
    for derivation in transparse.derive(sentences, system="arc-eager", marking="baseline"):
        assert (derivation.rebuilt == derivation.sentence) == is_projective(
            derivation.sentence.heads()
        )


@pytest.mark.parametrize("path", [RO_TRAIN, *get_data_parameters("trees/*/dev*")])
def test_oracle_rebuilds_real_trees(path):
    derivations = list(transparse.derive(read_corpus(path), system="arc-eager"))
    mismatches = [
        derivation.sentence
        for derivation in derivations
        if list(derivation.rebuilt) != list(derivation.sentence)
    ]
    assert all(find_crossing_arcs(sentence.heads()) for sentence in mismatches)
    assert len(mismatches) < 0.06 * len(derivations)


@pytest.mark.parametrize("many_roots", [False, True])
@given(st.lists(st.integers(1, 25), min_size=1, max_size=4), st.integers(0, 10**6))
def test_random_derivations_end_in_trees(many_roots, lengths, seed):
    system = ArcEager(TreeOptions(), (("root",), ("a", "b↑a"), ("a", "a↑b")), many_roots)
    sentences = list(map(create_sentence, lengths))
    derivations = decode_batch(system, ArbitraryScorer(system, seed), sentences)
    assert len(derivations.choice) <= 4 * sum(lengths)
    for parsed in system.annotate(sentences, derivations):
        assert is_tree(parsed.heads())
        assert many_roots or parsed.heads().count(0) == 1
        assert all((word.head == 0) == (word.deprel == "root") for word in parsed)
        assert {word.deprel for word in parsed} <= {"root", "a", "b"}
