"""A column that a model has filled never counts as missing, however many blanks it has."""

import attrs
import pytest

import transparse
from tests.support import RO_TEST, read_corpus
from transparse import Chain, InputError, Sentence

UNTAGGED = [Sentence.from_words(["!", "?"])] * 150  # punctuation has no FEATS


def test_embedded_tagger_output_is_accepted(tagged_model_path):
    parsed = list(transparse.load(tagged_model_path).pipe(UNTAGGED))
    assert all(sentence.has_tree and sentence.is_blank("feats") for sentence in parsed)


def test_earlier_chain_model_output_is_accepted(tagged_model_path):
    parser = transparse.load(tagged_model_path)
    tagger, bare_parser = parser.tagger, attrs.evolve(parser, previous=None)
    assert list(Chain(tagger, bare_parser).pipe(UNTAGGED)) == list(parser.pipe(UNTAGGED))
    with pytest.raises(InputError, match="reads FEATS"):
        list(bare_parser.pipe(tagger.pipe(UNTAGGED)))


def test_later_tagger_keeps_predicted_blanks(tagged_model_path, in_process_solver):
    mixed = Sentence.from_words(["a", "b"], upos=["NOUN", "PUNCT"], feats=["_", "Case=Nom"])
    nouns = Sentence.from_words(["a", "a"], upos=["NOUN", "NOUN"], feats=["_", "_"])
    tagger = transparse.train([mixed, nouns] * 5, system="tagger", threads=1)
    parsed = Chain(tagger, transparse.load(tagged_model_path)).parse(
        Sentence.from_words(["a"] * 30)
    )
    assert parsed.is_blank("feats")
    assert not parsed.is_blank("lemma")


def test_dev_and_self_training_corpora_are_accepted(in_process_solver):
    dev = [sentence.with_tree([0, 1], ["root", "punct"]) for sentence in UNTAGGED]
    parser = transparse.train(
        read_corpus(RO_TEST),
        system="arc-eager",
        dev=dev,
        self_train=UNTAGGED,
        with_tagger=True,
        tagger_folds=2,
        threads=1,
    )
    assert parser.info()["training"]["self_trained"] == len(UNTAGGED) // 2
