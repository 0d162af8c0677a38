import pytest
from hypothesis import given
from hypothesis import strategies as st

import transparse
from tests.support import (
    RO_TEST,
    RO_TRAIN,
    SMALL_NETWORK,
    blank_columns,
    get_data_parameters,
    read_corpus,
)
from transparse import OptionError, Sentence
from transparse.core.normalization import Normalization
from transparse.core.sentence import TAG_COLUMNS
from transparse.inference import registry
from transparse.systems.ambiguity_classes import AmbiguityClasses
from transparse.systems.lemma_rules import apply_rule, derive_rule

FORMS = st.text("abAB+/1ßİIıi", min_size=1, max_size=8)


@given(FORMS, FORMS, st.builds(Normalization, uses_turkish_casing=st.booleans()))
def test_derived_rule_reproduces_lemma(form, lemma, normalization):
    assert apply_rule(derive_rule(form, lemma, normalization), form, normalization) == lemma


@pytest.mark.parametrize(
    ("form", "lemma", "other_form", "expected"),
    [
        ("Carried", "carry", "Tried", "try"),
        ("gemacht", "machen", "gesagt", "sagen"),
        ("Anei", "Ana", "Mariei", "Maria"),
    ],
)
def test_rule_generalizes_to_other_forms(form, lemma, other_form, expected):
    rule = derive_rule(form, lemma, Normalization())
    assert apply_rule(rule, other_form, Normalization()) == expected


@pytest.mark.parametrize("path", [RO_TRAIN, *get_data_parameters("trees/*/dev*")])
def test_oracle_rebuilds_real_tags_and_lemmas(path):
    for derivation in transparse.derive(read_corpus(path)[:300], system="tagger"):
        fragments = [word for word in derivation.sentence if word.deprel == "goeswith"]
        fragment_ids = {word_id for word in fragments for word_id in (word.id, word.head)}
        for gold, rebuilt in zip(derivation.sentence, derivation.rebuilt, strict=True):
            is_unlearned = gold.lemma == "_" or gold.id in fragment_ids
            assert rebuilt == (gold._replace(lemma=rebuilt.lemma) if is_unlearned else gold)


@pytest.mark.parametrize("learner", registry.LEARNERS)
def test_tagger_is_accurate_and_ignores_input_tags(learner, working_directory, in_process_solver):
    options = {
        "pointer": SMALL_NETWORK | {"epochs": 5, "threads": 1},
        "perceptron": {"epochs": 2},
    }.get(learner, {})
    transparse.train(read_corpus(RO_TRAIN), system="tagger", learner=learner, **options).save("m")
    tagger, test = transparse.load("m"), read_corpus(RO_TEST)
    tagged = list(tagger.pipe(blank_columns(sentence, *TAG_COLUMNS) for sentence in test))
    assert tagged == list(tagger.pipe(test))
    scores = transparse.evaluate(test, tagged)
    assert (scores["upos"] > 70, scores["lemmas"] > 65, scores["las"]) == (True, True, 100)


def test_irregular_lemma_applies_only_to_its_form(in_process_solver):
    forms = ["was", "talked", "walked", "looked"]
    lemmas = ["be", "talk", "walk", "look"]
    train = [Sentence.from_words(forms, lemma=lemmas, upos=["VERB"] * 4)] * 2
    tagger = transparse.train(train, system="tagger")
    tagged = tagger.parse(Sentence.from_words(["Was", "jumped", "has"]))
    assert tagged.column("lemma") == ("be", "jump", "has")
    assert not tagged.has_column("feats")


def test_tagger_rejects_tag_columns_and_confidence(tagged_model_path):
    with pytest.raises(OptionError, match="predicts upos"):
        transparse.train(read_corpus(RO_TEST), system="tagger", columns=["form", "upos"])
    with pytest.raises(OptionError, match="for arcs"):
        transparse.load(tagged_model_path).tagger.parse(read_corpus(RO_TEST)[0], confidence=True)


def test_prefix_tags_exclude_the_word_itself():
    classes = AmbiguityClasses(
        [("NOUN", "lucrare"), ("VERB", "lucrează"), ("VERB", "Lucrare")], Normalization()
    )
    assert classes.get_ambiguity_classes(["LUCRARE", "lucrări"]) == ["NOUN|VERB", ""]
    assert classes.get_prefix_tags(["lucrare", "lucrări", "casă"]) == ["VERB", "NOUN|VERB", ""]
