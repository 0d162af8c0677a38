"""In Turkish and Azerbaijani, `I` is the capital of `ı`, and `İ` that of `i`."""

import pytest

import transparse
from transparse import Sentence
from transparse.core.normalization import FORMAT_1, Normalization
from transparse.systems.lemma_rules import apply_rule

TURKISH = Normalization(uses_turkish_casing=True)
WITH_DOTLESS_I = {"Kapılar": "kapı", "Arılar": "arı", "Sayılar": "sayı"}
WITHOUT_DOTLESS_I = {"Odalar": "oda", "Masalar": "masa", "Yollar": "yol"}


def train_tagger(lemmas, **options):
    sentence = Sentence.from_words(
        list(lemmas), lemma=list(lemmas.values()), upos=["NOUN"] * len(lemmas)
    )
    return transparse.train([sentence] * 2, system="tagger", threads=1, **options)


def lemmatize(tagger, *forms):
    return tagger.parse(Sentence.from_words(forms)).column("lemma")


@pytest.mark.parametrize(
    ("lemmas", "language", "expected"),
    [
        (WITH_DOTLESS_I, None, "ırmak"),
        (WITHOUT_DOTLESS_I, "tr", "ırmak"),
        (WITHOUT_DOTLESS_I, "az", "ırmak"),
        (WITHOUT_DOTLESS_I, None, "irmak"),
        (WITH_DOTLESS_I, "en", "irmak"),
    ],
)
def test_lemmas_of_unseen_words(lemmas, language, expected, tmp_path, in_process_solver):
    train_tagger(lemmas, language=language).save(tmp_path / "model")
    tagger = transparse.load(tmp_path / "model")
    assert lemmatize(tagger, "Irmaklar", "İnsanlar") == (expected, "insan")


def test_capitalized_form_finds_lowercase_lexicon_entry(in_process_solver):
    tagger = train_tagger({**WITH_DOTLESS_I, "ırkı": "ırk", "idi": "i"})
    assert lemmatize(tagger, "Irkı", "İdi") == ("ırk", "i")


@pytest.mark.parametrize(
    ("rule", "form", "turkish_lemma", "default_lemma"),
    [
        ("a0+", "IŞIK", "ışık", "işik"),
        ("A0+", "izmir", "İZMİR", "IZMIR"),
        ("Aa0+", "iZMIT", "İzmıt", "Izmit"),
    ],
)
def test_rule_case_follows_normalization(rule, form, turkish_lemma, default_lemma):
    assert apply_rule(rule, form, TURKISH) == turkish_lemma
    assert (
        apply_rule(rule, form, Normalization()) == apply_rule(rule, form, FORMAT_1) == default_lemma
    )
