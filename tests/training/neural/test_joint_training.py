"""Several stages on one encoder."""

import pickle

import attrs
import pytest

import transparse
from tests.support import EN_TRAIN, SMALL_NETWORK, read_corpus
from transparse import Sentence
from transparse.decoding.batch_decoder import BatchDecoder
from transparse.models.neural.network import Network

SYSTEMS = ["tagger", "tree-pointer", "srl-pointer"]


def train_jointly(sentences, **options):
    options = SMALL_NETWORK | {"device": "cpu", "threads": 1} | options
    return transparse.train(sentences, system=SYSTEMS, learner="pointer", dev=sentences, **options)


def remove_annotation(sentences):
    return [Sentence.from_words(sentence.column("form")) for sentence in sentences]


@pytest.fixture(scope="module")
def corpus():
    return [sentence for sentence in read_corpus(EN_TRAIN) if 3 < len(sentence) < 10][:16]


@pytest.fixture(scope="module")
def parser(corpus):
    return train_jointly(corpus, epochs=20)


def test_all_heads_learn_from_one_encoder_pass(parser, corpus, monkeypatch):
    calls, forward = [], Network.forward
    monkeypatch.setattr(Network, "forward", lambda *batch: calls.append(1) or forward(*batch))
    scores = transparse.evaluate(corpus, parser.pipe(remove_annotation(corpus), threads=1))
    assert len(calls) == 1
    assert min(scores[name] for name in ("upos", "lemmas", "las", "labeled_f1")) > 80


def test_span_head_trains_beside_other_heads(corpus):
    gold = [transparse.convert(sentence, "up2") for sentence in corpus]
    parser = train_jointly(gold, epochs=20)
    assert transparse.evaluate(gold, parser.pipe(remove_annotation(gold)))["span_f1"] > 70


def test_stages_run_alone_and_after_saving_with_the_same_result(parser, corpus, working_directory):
    inputs = remove_annotation(corpus)
    expected = list(parser.pipe(inputs))
    parser.save("model")
    for copy in (transparse.load("model"), pickle.loads(pickle.dumps(parser))):
        assert len({id(stage.scorer.network) for stage in copy.stages}) == 1
        assert list(copy.pipe(inputs, threads=2)) == expected
    parser.stages[1].save("trees")
    for actual, sentence in zip(transparse.load("trees").pipe(inputs), expected, strict=True):
        assert (actual.column("upos"), actual.heads()) == (
            sentence.column("upos"),
            sentence.heads(),
        )


@pytest.mark.parametrize("stage_index", [0, 1, 2])
def test_subset_of_encoded_batch_has_same_parses(parser, corpus, stage_index):
    stage, subset = parser.stages[stage_index], sorted(corpus, key=len)[4::-1]
    scorer = stage.scorer.with_encoding(corpus, stage.scorer.shared_encoder.encode(corpus))
    decoder = BatchDecoder(stage.system, stage.scorer, 2)
    assert attrs.evolve(decoder, scorer=scorer).decode(subset) == decoder.decode(subset)


def test_given_tags_and_fixed_arcs_are_kept(parser, corpus):
    forms = corpus[0].column("form")
    tag = parser.stages[0].system.label_sets[0][-1]
    sentence = Sentence.from_words(forms, upos=[tag, *"_" * (len(forms) - 1)])
    parsed = parser.parse(sentence.with_arcs([(0, len(forms), "_")]), keep_arcs=True)
    assert (parsed.column("upos")[0], parsed.heads()[-1]) == (tag, 0)
    assert "_" not in parsed.column("upos")


def test_resumed_run_with_partial_annotation_gives_identical_model(corpus, working_directory):
    # Some micro-batches have no tree, and others have sentences with and without one.
    sentences = [*corpus[:6], *(sentence.with_arcs([]) for sentence in corpus[6:])]
    options = {"schedule": "plateau", "checkpoint": "state"}
    train_jointly(sentences, epochs=2, **options).save("uninterrupted")
    train_jointly(sentences, epochs=1, **options)
    train_jointly(sentences, epochs=2, resume=True, **options).save("resumed")
    expected, actual = (working_directory / name for name in ("uninterrupted", "resumed"))
    assert actual.read_bytes() == expected.read_bytes()


@pytest.mark.parametrize("fine_tune", [False, True])
def test_stages_share_one_transformer(fine_tune, corpus, bert, working_directory):
    parser = train_jointly(corpus[:4], epochs=1, bert=bert, fine_tune=fine_tune)
    parser.save("model")
    loaded, inputs = transparse.load("model"), remove_annotation(corpus[:4])
    assert len({id(stage.scorer.network.transformer) for stage in loaded.stages}) == 1
    assert list(loaded.pipe(inputs)) == list(parser.pipe(inputs))


def test_k_best_with_confidence_starts_with_the_beam_parse(parser, corpus):
    tree_parser = transparse.calibrate(parser, read_corpus(EN_TRAIN)[-20:], threads=1).stages[1]
    sentence = remove_annotation(corpus)[0]
    analyses = [result.sentence for result in tree_parser.k_best(sentence, 3, confidence=True)]
    assert len({(parse.column("head"), parse.column("deprel")) for parse in analyses}) == 3
    assert analyses[0] == tree_parser.parse(sentence, beam=6, confidence=True)
    assert all(0 <= word.confidence <= 1 for word in analyses[0])
