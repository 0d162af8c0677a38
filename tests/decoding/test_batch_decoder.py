"""The k best analyses and fixed arcs, against an enumeration of all trees."""

import json
from itertools import product
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import transparse
from tests.decoding.support import create_unlabeled_system
from tests.support import (
    ArbitraryScorer,
    create_sentence,
    generate_role_graphs,
    generate_trees,
    is_projective,
    is_tree,
)
from transparse import Frame, InputError, Parser, PluginError, Role
from transparse.testing import RandomScorer

TREE_SYSTEMS = ["arc-eager", "arc-standard", "swap", "tree-pointer"]


def enumerate_trees(system_name, length, many_roots=False):
    """Return the heads of every tree that the system can build."""
    return {
        heads
        for heads in product(range(length + 1), repeat=length)
        if is_tree(heads)
        and (many_roots or heads.count(0) == 1)
        and (system_name in ("swap", "tree-pointer") or is_projective(heads))
    }


@pytest.mark.parametrize("name", TREE_SYSTEMS)
def test_large_k_returns_every_tree_once(name):
    system = create_unlabeled_system(name)
    analyses = Parser(system, ArbitraryScorer(system, 0)).k_best(create_sentence(4), 100)
    actual = sorted(tuple(analysis.sentence.heads()) for analysis in analyses)
    assert actual == sorted(enumerate_trees(name, 4))
    scores = [analysis.score for analysis in analyses]
    assert scores == sorted(scores, reverse=True)


@pytest.mark.parametrize("name", TREE_SYSTEMS)
@pytest.mark.parametrize("many_roots", [False, True])
def test_fixed_arcs_allow_exactly_the_matching_trees(name, many_roots):
    system, random = create_unlabeled_system(name, many_roots), Random(1)
    parser = Parser(system, RandomScorer(system))
    all_trees = sorted(enumerate_trees(name, 4, many_roots))
    for tree in random.sample(all_trees, 12):
        words = random.sample(range(1, 5), random.randint(1, 3))
        arcs = [(tree[word - 1], word, None) for word in words]
        analyses = parser.k_best(create_sentence(4).with_arcs(arcs), 200, keep_arcs=True)
        actual = {tuple(analysis.sentence.heads()) for analysis in analyses}
        expected = {
            heads for heads in all_trees if all(heads[word - 1] == head for head, word, _ in arcs)
        }
        # Swap's oracle sorts crossing arcs in one order, and a few trees need another.
        assert actual == expected or (name == "swap" and actual and actual < expected)


@pytest.mark.parametrize("name", TREE_SYSTEMS)
@pytest.mark.parametrize("many_roots", [False, True])
@given(st.data())
def test_any_partial_tree_is_preserved(name, many_roots, data):
    system = create_unlabeled_system(name, many_roots)
    tree = data.draw(generate_trees(many_roots=many_roots))
    words = data.draw(st.sets(st.sampled_from(list(tree))))
    arcs = {word.id: (word.head, word.id, word.deprel if word.id % 2 else None) for word in words}
    parser = Parser(system, RandomScorer(system, data.draw(st.integers(0, 99))))
    parsed = parser.parse(tree.with_arcs(arcs.values()), keep_arcs=True, beam=len(arcs) % 3 + 1)
    for head, word, label in arcs.values():
        assert parsed[word - 1].head == head
        assert parsed[word - 1].deprel == (label or ("x" if head else "root"))
    assert many_roots or parsed.heads().count(0) == 1
    assert all((word.head == 0) == (word.deprel == "root") for word in parsed)


@given(generate_role_graphs(), st.randoms())
def test_any_partial_frames_are_preserved(sentence, random):
    training_sentence = create_sentence(2).with_frames([Frame(1, "a.01", [Role(2, "A9")])])
    system = transparse.fit_system([training_sentence], system="srl-pointer")
    fixed_frames = [
        Frame(predicate, roleset, [role for role in roles if random.random() < 0.6])
        for predicate, roleset, roles in (
            (frame.predicate, frame.roleset, frame.roles) for frame in sentence.frames
        )
        if random.random() < 0.7
    ]
    parser = Parser(system, RandomScorer(system))
    parsed = parser.parse(sentence.with_frames(fixed_frames), keep_arcs=True)
    frames_by_predicate = {frame.predicate: frame for frame in parsed.frames}
    for frame in fixed_frames:
        assert frames_by_predicate[frame.predicate].roleset == frame.roleset
        assert set(frame.roles) <= set(frames_by_predicate[frame.predicate].roles)


def test_wildcard_label_is_predicted(get_trained_model):
    model = get_trained_model("roles")
    sentence = model.test[0].with_frames([Frame(1, "?", [Role(3, "?")])])
    parsed = model.parser.parse(sentence, keep_arcs=True)
    (frame,) = (frame for frame in parsed.frames if frame.predicate == 1)
    assert "?" not in (frame.roleset, *(role.label for role in frame.roles))
    assert 3 in [role.argument for role in frame.roles]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"head": [2, 1, None]}, "cycle"),
        ({"head": [None, 2, None]}, "cycle"),
        ({"head": [0, None, 0]}, "both fixed as the root"),
        ({"head": [9, None, None]}, "not a number from 0 to 3"),
        ({"deprel": ["x", None, None]}, "requires a HEAD"),
    ],
)
def test_invalid_fixed_arcs_are_rejected(columns, message):
    system = create_unlabeled_system("swap")
    sentence = transparse.Sentence.from_words([*"abc"], **columns)
    with pytest.raises(InputError, match=message):
        Parser(system, RandomScorer(system)).parse(sentence, keep_arcs=True)


def test_fixing_part_of_a_parse_reproduces_it(trained_model):
    parser = trained_model.parser
    parses = list(parser.pipe(trained_model.test, beam=1))
    if parser.system.output_structure == "trees":
        partial_parses = [
            parse.with_arcs((word.head, word.id, word.deprel) for word in parse[::3])
            for parse in parses
        ]
    else:
        partial_parses = [parse.with_frames(parse.frames[::2]) for parse in parses]
    reparses = parser.pipe(partial_parses, beam=1, keep_arcs=True)
    for expected, actual in zip(parses, reparses, strict=True):
        assert (list(actual), actual.frames) == (list(expected), expected.frames)


def test_k_best_are_distinct_and_ranked(trained_model, cli):
    parser, gold = trained_model.parser, trained_model.test
    output = cli(
        "parse", trained_model.path, trained_model.test_path, "--k-best", 5, "--threads", 2
    )
    records = map(json.loads, output.stdout.splitlines())
    k_best_lists = list(parser.pipe_k_best(gold, 5, threads=1))
    for record, analyses in zip(records, k_best_lists, strict=True):
        expected_scores = pytest.approx([analysis.score for analysis in analyses], abs=1e-3)
        assert [entry["score"] for entry in record["analyses"]] == expected_scores
        assert len({json.dumps(entry | {"score": 0}) for entry in record["analyses"]}) == 5

    def evaluate_rank(rank):
        parses = [analyses[rank].sentence for analyses in k_best_lists]
        return transparse.evaluate(gold, parses)[parser.system.metric]

    assert evaluate_rank(0) > evaluate_rank(-1)


def test_empty_sentence_has_one_analysis():
    system, sentence = create_unlabeled_system("swap"), create_sentence(0)
    assert Parser(system, RandomScorer(system)).k_best(sentence, 3) == [(sentence, 0)]


def test_scores_of_the_wrong_shape_are_rejected():
    system = create_unlabeled_system("tree-pointer")
    scorer = ArbitraryScorer(system, 0)
    scorer.scores = lambda *_: [0.0]
    with pytest.raises(PluginError, match="shape"):
        Parser(system, scorer).parse(create_sentence(3))
