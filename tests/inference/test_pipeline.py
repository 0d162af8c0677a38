"""Parsing with a model of several stages."""

import json
import pickle

import attrs
import pytest

import transparse
from tests.model_fuzzing import write_altered_model
from tests.support import EN_TEST, blank_columns, read_corpus, with_columns
from transparse import Chain, ModelError, OptionError, Sentence

GOLD = read_corpus(EN_TEST)
WORDS = [Sentence.from_words(sentence.column("form")) for sentence in GOLD]


@pytest.fixture(params=["linear_pipeline_path", "joint_pipeline_path"])
def model_path(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def parser(model_path):
    return transparse.load(model_path)


def parse_stage_by_stage(parser, sentences):
    for stage in parser.stages:
        sentences = list(attrs.evolve(stage, previous=None).pipe(sentences))
    return sentences


def test_output_is_that_of_each_stage_in_turn(parser, tmp_path):
    parsed = list(parser.pipe(WORDS))
    assert parsed == parse_stage_by_stage(parser, WORDS)
    assert all(sentence.has_tree and sentence.has_roles for sentence in parsed)
    assert list(pickle.loads(pickle.dumps(parser)).pipe(WORDS, threads=2)) == parsed
    parser.previous.save(tmp_path / "trees")
    assert [sentence.heads() for sentence in transparse.load(tmp_path / "trees").pipe(WORDS)] == [
        sentence.heads() for sentence in parsed
    ]


def test_input_tree_is_never_read(parser):
    without_trees = [blank_columns(sentence, "head", "deprel") for sentence in GOLD]
    assert list(parser.pipe(GOLD)) == list(parser.pipe(without_trees))


def test_given_tags_and_fixed_arcs_are_kept(parser):
    sentence = WORDS[0]
    partial = with_columns(sentence, upos=("VERB", *["_"] * (len(sentence) - 1)))
    parsed = parser.parse(partial.with_arcs([(len(sentence), 1, "obj")]), keep_arcs=True)
    assert (parsed[0].upos, parsed[0].head, parsed[0].deprel) == ("VERB", len(sentence), "obj")
    assert "_" not in parsed.column("upos")
    assert [len(parsed.frames) for parsed in parser.pipe(GOLD, given_predicates=True)] == [
        len(sentence.frames) for sentence in GOLD
    ]


def test_k_best_and_rank_refer_to_last_stage(parser):
    analyses = [analysis.sentence for analysis in parser.k_best(WORDS[0], 3)]
    assert len({tuple(sentence.frames) for sentence in analyses}) == 3
    assert {tuple(sentence.heads()) for sentence in analyses} == {
        tuple(parser.parse(WORDS[0]).heads())
    }
    ranking = sorted(transparse.rank(parser, WORDS), key=lambda ranked: ranked.place)
    assert [ranked.sentence for ranked in ranking] == list(parser.pipe(WORDS))
    assert "ARG0" in transparse.explain(parser, WORDS, numbers=[1]).html()


def test_each_stage_has_confidence(parser):
    parsed = list(parser.pipe(WORDS, confidence=True))
    assert all(0 <= word.confidence <= 1 for sentence in parsed for word in sentence)
    assert all(0 <= frame.confidence <= 1 for sentence in parsed for frame in sentence.frames)

    def get_calibrations(model):
        return [stage.metadata.calibration for stage in model.stages]

    assert get_calibrations(transparse.calibrate(parser, GOLD)) == get_calibrations(parser)
    trees = [
        Sentence.from_words(s.column("form"), head=s.heads(), deprel=s.column("deprel"))
        for s in GOLD[:5]
    ]
    _, tree_calibration, role_calibration = get_calibrations(transparse.calibrate(parser, trees))
    assert tree_calibration != parser.previous.metadata.calibration
    assert role_calibration == parser.metadata.calibration


def test_info_lists_stages_with_dev_scores(parser, model_path, cli):
    stages = json.loads(cli("info", model_path, "--json").stdout)["stages"]
    assert [stage["system"] for stage in stages] == ["tagger", "arc-eager", "srl-pointer"]
    untagged = [blank_columns(sentence, "lemma", "upos", "feats") for sentence in GOLD]
    scores = transparse.evaluate(GOLD, parser.pipe(untagged))
    assert stages[1]["dev_scores"]["las"] == scores["las"]
    assert stages[2]["dev_scores"]["labeled_f1"] == scores["labeled_f1"]
    assert "stage 2         arc-eager (" in cli("info", model_path).stdout


def test_earlier_stage_counts_as_overwriting(parser, model_path, get_trained_model, cli):
    with pytest.raises(OptionError, match="two models of trees"):
        Chain(get_trained_model("liblinear").parser, parser)
    transparse.write([sentence.with_frames([]) for sentence in GOLD], "trees.conll09")
    result = cli("parse", model_path, "trees.conll09", "-o", "trees.conll09")
    assert (result.exit_code, "HEAD" in result.stderr) == (1, True)


@pytest.mark.parametrize(
    "mutate",
    [
        lambda components: components[-1].update(weights=None),
        lambda components: components[0].update(weights="parser.safetensors"),
        lambda components: components.insert(0, components[1] | {"weights": None}),
        lambda components: components.insert(0, components.pop(1)),
    ],
)
def test_invalid_stage_list_is_rejected(model_path, mutate, tmp_path):
    path = write_altered_model(
        model_path, tmp_path / "model", lambda index, *_: mutate(index["components"])
    )
    with pytest.raises(ModelError, match="damaged"):
        transparse.load(path)
