import pytest

import transparse
from tests.support import convert_to_tabs, create_sentence, read_corpus
from transparse import InputError, Parser
from transparse.testing import RandomScorer

# Lifting attaches every word of this tree to the root.
ALL_LIFTED = create_sentence(5).with_tree([4, 4, 0, 0, 2], ["a", "b", "root", "root", "c"])


@pytest.mark.parametrize("system", ["arc-eager", "arc-standard"])
@pytest.mark.parametrize("marking", ["baseline", "head", "path", "head+path"])
def test_derive_accepts_a_corpus_whose_arcs_are_all_lifted(system, marking):
    (derivation,) = transparse.derive([ALL_LIFTED], system=system, marking=marking)
    assert derivation.system.label_sets[1:] == (("a", "b"), ("c",))
    assert marking != "baseline" or derivation.rebuilt.heads() == [0] * 5


@pytest.mark.parametrize("learner", ["liblinear", "svm", "perceptron"])
@pytest.mark.usefixtures("in_process_solver")
def test_train_accepts_a_corpus_whose_arcs_are_all_lifted(learner):
    options = {"system": "arc-eager", "marking": "baseline", "learner": learner, "threads": 1}
    assert (
        transparse.train([ALL_LIFTED] * 3, **options).parse(create_sentence(5)).heads() == [0] * 5
    )


def test_corpus_of_only_roots_is_rejected():
    with pytest.raises(InputError, match="no word depends on another"):
        transparse.fit_system(
            [create_sentence(2).with_tree([0, 0], ["root"] * 2)], system="arc-eager"
        )


@pytest.fixture
def enhanced_sentence(write_file):
    text = "1 a _ _ _ _ 0 root 0:root _\n1.1 b _ _ _ _ _ _ 1:conj _\n2 c _ _ _ _ 1 x 1.1:obj _"
    return read_corpus(write_file(convert_to_tabs(text)))[0]


def test_with_tree_replaces_an_enhanced_graph(enhanced_sentence):
    result = enhanced_sentence.with_tree([2, 0], ["nmod:poss", "root"])
    assert (result.column("deps"), result.non_word_lines) == (
        ("2:nmod:poss", "0:root"),
        enhanced_sentence.non_word_lines,
    )


def test_with_arcs_keeps_deps_filled_for_the_parser(enhanced_sentence):
    assert enhanced_sentence.with_arcs([(2, 1, "x")]).column("deps") == ("2:x", "_:_")
    assert (
        enhanced_sentence.with_arcs([]).with_tree([0, 1], ["root", "x"]).column("deps")[1] == "1:x"
    )


def test_parse_sets_deps_as_with_tree_does(enhanced_sentence, write_file):
    basic_sentence = read_corpus(
        write_file(convert_to_tabs("1 a _ _ _ _ 0 root _ _\n2 b _ _ _ _ 1 x _ _"))
    )[0]
    sentences = [
        enhanced_sentence,
        basic_sentence,
        create_sentence(2),
        enhanced_sentence,
        create_sentence(0),
    ]
    system = transparse.fit_system(
        [basic_sentence.with_tree([0, 1], ["root", "ă"])], system="arc-eager"
    )
    parsed = list(Parser(system, RandomScorer(system)).pipe(sentences, threads=1))
    assert [sentence.is_blank("deps") for sentence in parsed] == [False, True, True, False, True]
    for sentence, result in zip(sentences[:-1], parsed, strict=False):
        assert result == sentence.with_tree(result.heads(), result.column("deprel"))
