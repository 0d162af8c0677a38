"""The parts of spaCy's component API that `Language` calls."""

import pickle

import pytest
import spacy
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import ignore_error

import transparse
from tests import models_v1
from tests.support import RO_TEST, read_corpus
from transparse.core.sentence import MAX_WORDS

TEXT = "Ana are mere."


def create_pipeline(*model_names):
    nlp = spacy.blank("ro")
    paths = [str(models_v1.get_model_path(name)) for name in model_names]
    nlp.add_pipe("transparse", config={"model": paths})
    return nlp


def get_arcs(doc):
    return [(token.head.i, token.dep_) for token in doc]


def create_oversized_doc(nlp):
    return Doc(nlp.vocab, ["a"] * (MAX_WORDS + 1), sent_starts=[True] + [False] * MAX_WORDS)


def test_error_handler_receives_only_the_failing_document():
    nlp, calls = create_pipeline("tagged"), []
    oversized = create_oversized_doc(nlp)
    with pytest.raises(transparse.InputError):
        list(nlp.pipe([TEXT, oversized]))
    nlp.set_error_handler(lambda name, _, docs, error: calls.append((name, docs, type(error))))
    docs = list(nlp.pipe([TEXT, oversized, TEXT]))
    assert list(map(get_arcs, docs)) == [get_arcs(nlp(TEXT))] * 2
    assert nlp(oversized) is oversized
    assert calls == [("transparse", [oversized], transparse.InputError)] * 2


def test_error_handler_survives_pickling():
    nlp = create_pipeline("tagged")
    nlp.set_error_handler(ignore_error)
    component = pickle.loads(pickle.dumps(nlp.get_pipe("transparse")))
    assert list(component.pipe([create_oversized_doc(nlp)])) == []


def test_assigns_satisfies_components_that_require_tags():
    assigns = create_pipeline("tagged").get_pipe_meta("transparse").assigns
    assert {"token.pos", "token.tag", "token.morph", "token.lemma", "doc.sents"} <= {*assigns}


def test_evaluate_scores_arcs_and_tags():
    nlp = create_pipeline("tagged")
    examples = []
    for sentence in read_corpus(RO_TEST)[:5]:
        words, starts = list(sentence.column("form")), [word.id == 1 for word in sentence]
        reference = nlp(Doc(nlp.vocab, words, sent_starts=starts))
        examples.append(Example(Doc(nlp.vocab, words, sent_starts=starts), reference))
    scores = nlp.evaluate(examples)
    assert [scores[name] for name in ("dep_uas", "dep_las", "pos_acc", "lemma_acc")] == [1.0] * 4
    next(token for token in examples[0].reference if token.dep_ != "punct").dep_ = "other"
    scores = nlp.evaluate(examples)
    assert scores["dep_las"] < scores["dep_uas"] == 1.0


def test_deserialization_loads_models_that_the_config_does_not_name(tmp_path):
    source = create_pipeline("tagged")
    create_pipeline("tagged", "linear-roles").to_disk(tmp_path)
    source.to_disk(tmp_path)
    for restored in (
        create_pipeline().from_bytes(source.to_bytes()),
        create_pipeline().from_disk(tmp_path),
    ):
        assert len(restored.get_pipe("transparse").chain.parsers) == 1
        assert get_arcs(restored(TEXT)) == get_arcs(source(TEXT))
