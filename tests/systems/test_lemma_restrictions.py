"""No word gets a lemma that belongs to another word of the training data."""

import json

import attrs
import pytest

import transparse
from transparse import Sentence
from transparse.formats.text.addresses import is_address

ADDRESSES = [
    "https://example.org/Docs/Files",
    "www.example.ro/Files",
    "example.org/Docs/Files",
    "Example.com",
    "Ann@Example.io",
    "Smith@SALES",
    "@Otters",
    "/usr/Docs/Files",
    "C:\\Docs\\Files",
]


def create_noun_sentence(forms, lemmas, **columns):
    return Sentence.from_words(forms, lemma=lemmas, upos=["NOUN"] * len(forms), **columns)


def lemmatize(sentences, forms):
    tagger = transparse.train(sentences * 2, system="tagger", threads=1)
    return list(tagger.parse(Sentence.from_words(forms)).column("lemma"))


@pytest.mark.parametrize("text", ["and/or", "km/h", "1/2/2020", "U.S.", "e.g.", "@", "amig@s"])
def test_ordinary_words_are_not_addresses(text):
    assert not is_address(text)


def test_address_is_its_own_lemma(in_process_solver):
    plurals = create_noun_sentence(["Cats", "Dogs", "Owls"], ["cat", "dog", "owl"])
    assert lemmatize([plurals], ["Foxes", *ADDRESSES]) == ["foxe", *ADDRESSES]


def test_lemma_of_a_split_word_is_not_learned_for_its_first_part(in_process_solver):
    split_word = create_noun_sentence(
        ["any", "thing"], ["anything", "_"], head=[0, 1], deprel=["root", "goeswith"]
    )
    assert lemmatize([split_word], ["any"]) == ["any"]


def test_address_is_not_stored_as_the_lemma_of_a_name(in_process_solver):
    sentence = create_noun_sentence(["Amanda", "Huble@SALES"], ["AmandaHuble@SALES", "_"])
    assert lemmatize([sentence], ["Amanda"]) == ["Amanda"]
    system = transparse.fit_system([sentence], system="tagger")
    assert "Huble" not in json.dumps(attrs.asdict(system))


def test_rule_of_a_single_lemma_is_not_applied_to_unseen_words(in_process_solver):
    forms = ["Corp", "corp", "CORP"]
    sentence = create_noun_sentence(forms, ["corporation"] * 3)
    assert lemmatize([sentence], [*forms, "otter"]) == [*["corporation"] * 3, "otter"]
