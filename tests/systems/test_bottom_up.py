import pytest
from hypothesis import given
from hypothesis import strategies as st

import transparse
from tests.support import (
    ArbitraryScorer,
    create_sentence,
    generate_trees,
    get_data_parameters,
    is_projective,
    is_tree,
    read_corpus,
)
from transparse.core.options import SwapOptions, TreeOptions
from transparse.decoding import decode_batch
from transparse.systems.arc_standard import ArcStandard
from transparse.systems.swap import Swap


def format_oracle_actions(heads, system, **options):
    sentence = create_sentence(len(heads)).with_tree(heads, ["x"] * len(heads))
    (derivation,) = transparse.derive([sentence], system=system, **options)
    return " ".join(derivation.actions).replace("-ARC(x)", "")


def test_oracle_actions():
    assert format_oracle_actions([2, 0, 2], "arc-standard") == "SHIFT SHIFT LEFT SHIFT RIGHT ROOT"
    assert format_oracle_actions([0, 1, 1, 2], "swap") == (
        "SHIFT SHIFT SHIFT SHIFT SWAP RIGHT RIGHT SHIFT RIGHT ROOT"
    )


def test_swap_counts_match_the_paper():
    """A hearing is scheduled on the issue today ."""
    heads = [2, 3, 0, 3, 2, 7, 5, 4, 3]
    assert [
        format_oracle_actions(heads, "swap", lazy=lazy).count("SWAP") for lazy in (False, True)
    ] == [6, 2]


@given(st.lists(generate_trees(max_words=6, many_roots=True), min_size=1))
def test_arc_standard_rebuilds_exactly_the_projective_trees(sentences):
    for derivation in transparse.derive(sentences, system="arc-standard", marking="baseline"):
        assert (derivation.rebuilt == derivation.sentence) == is_projective(
            derivation.sentence.heads()
        )


@pytest.mark.parametrize("many_roots", [False, True])
@given(st.data())
def test_swap_rebuilds_any_tree(many_roots, data):
    sentences = data.draw(st.lists(generate_trees(many_roots=many_roots), min_size=1, max_size=4))
    lazy_and_eager = (
        transparse.derive(sentences, system="swap", lazy=lazy) for lazy in (True, False)
    )
    for lazy, eager in zip(*lazy_and_eager, strict=True):
        assert lazy.rebuilt == eager.rebuilt == lazy.sentence
        assert lazy.actions.count("SWAP") <= eager.actions.count("SWAP")
        assert "SWAP" not in eager.actions or not is_projective(eager.sentence.heads())


@pytest.mark.parametrize("path", get_data_parameters("trees/*/test*"))
def test_swap_rebuilds_real_trees(path):
    assert all(
        derivation.is_exact for derivation in transparse.derive(read_corpus(path), system="swap")
    )


@pytest.mark.parametrize("marking", ["head", "path", "head+path"])
@pytest.mark.parametrize("path", get_data_parameters("trees/la_perseus/dev*"))
def test_markings_recover_more_arcs_than_baseline(path, marking):
    corpus = read_corpus(path)

    def compute_exact_fraction(marking):
        derivations = transparse.derive(corpus, system="arc-standard", marking=marking)
        return sum(derivation.is_exact for derivation in derivations) / len(corpus)

    assert compute_exact_fraction("baseline") < 0.7 < 0.85 < compute_exact_fraction(marking)


@pytest.mark.parametrize(
    ("system_class", "options"), [(ArcStandard, TreeOptions()), (Swap, SwapOptions())]
)
@pytest.mark.parametrize("many_roots", [False, True])
@given(st.lists(st.integers(1, 12), min_size=1, max_size=3), st.integers(0, 10**6))
def test_random_derivations_end_in_trees(system_class, options, many_roots, lengths, seed):
    system = system_class(options, (("root",), ("a", "b"), ("a",)), many_roots)
    sentences = list(map(create_sentence, lengths))
    derivations = decode_batch(system, ArbitraryScorer(system, seed), sentences)
    for parsed in system.annotate(sentences, derivations):
        assert is_tree(parsed.heads())
        assert many_roots or parsed.heads().count(0) == 1
        assert all((word.head == 0) == (word.deprel == "root") for word in parsed)
