"""Normalization is chosen in training, is stored with the model, and affects look-up only."""

from unicodedata import normalize

import pytest
from hypothesis import given
from hypothesis import strategies as st

import transparse
from tests.support import (
    EN_TRAIN,
    RO_TEST,
    RO_TRAIN,
    get_data_parameters,
    read_corpus,
    with_columns,
)
from transparse import Sentence
from transparse.core.normalization import FORMAT_1, Normalization, choose_normalization
from transparse.inference.input_validation import iterate_forms

ROMANIAN = Normalization(folds_romanian=True)
TURKISH_WORDS = ["beş", "güneş", "iş", "kuş"]


def train_tagger(forms, lemmas, **options):
    sentence = Sentence.from_words(forms, lemma=lemmas, upos=["NOUN"] * len(forms))
    return transparse.train([sentence] * 2, system="tagger", threads=1, **options)


def lemmatize(tagger, forms):
    return list(tagger.parse(Sentence.from_words(forms)).column("lemma"))


def get_analysis(sentence):
    return [sentence.column(name) for name in ("upos", "xpos", "feats", "head", "deprel")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("They\u2019re", "They're"),
        ("\u201cÎntr\u2011o\u201d", '"Într-o"'),
        ("\ufeffgo\xadvern\u2060ment\u200b", "government"),
        ("Bes\xad\u0327", "Beş"),
        ("\u200b", "\u200b"),
        ("می\u200cروم", "می\u200cروم"),
        ("👨\u200d👩", "👨\u200d👩"),
    ],
)
def test_fold(text, expected):
    assert Normalization().fold(text) == expected


@given(st.text("asşȘİă'\u2019\u2011\xad\u200b\u0327\u0306"), st.sampled_from([ROMANIAN, FORMAT_1]))
def test_folded_text_is_as_long_as_the_composed_text(text, normalization):
    assert len(normalization.fold(text)) == len(normalization.compose(text))


@pytest.mark.parametrize(
    ("normalization", "lookup_form", "transformer_input"),
    [
        (Normalization(), "şi-a", "Şi-a"),
        (ROMANIAN, "si-a", "Şi-a"),
        (FORMAT_1, "si\u2011a", "Și\u2011a"),
    ],
)
def test_lookup_form_and_transformer_input(normalization, lookup_form, transformer_input):
    assert normalization.get_lookup_form("form", "Şi\u2011a") == lookup_form
    assert normalization.get_transformer_input("Şi\u2011a") == transformer_input


@pytest.mark.parametrize("path", [RO_TRAIN, EN_TRAIN, *get_data_parameters("trees/*/dev*")])
def test_only_romanian_corpora_get_romanian_folding(path):
    is_romanian = path == RO_TRAIN or path.parent.name.startswith("ro_")
    assert choose_normalization(iterate_forms(read_corpus(path))).folds_romanian == is_romanian


def test_romanian_is_recognized_without_diacritics():
    text = normalize("NFD", " ".join(iterate_forms(read_corpus(RO_TRAIN))))
    assert choose_normalization(text.encode("ascii", "ignore").decode().split()) == ROMANIAN


@pytest.mark.parametrize(
    "text",
    [
        "Beş kişi hâlâ güneşin altında çalışıyor",
        "Năm nay tôi ăn cơm ở nhà",
        "Ty si sa smial a on sa pýtal",
        "Sa tête si pâle paraît pe tite",
    ],
)
def test_shared_letters_and_words_are_not_detected_as_romanian(text):
    assert not choose_normalization(text.split()).folds_romanian


@pytest.mark.parametrize(("language", "expected"), [("ro", True), ("tr", False), (None, False)])
def test_lemmas_keep_the_letters_of_the_input(
    language, expected, in_process_solver, working_directory
):
    train_tagger(TURKISH_WORDS, TURKISH_WORDS, language=language).save("model")
    tagger, forms = transparse.load("model"), [*TURKISH_WORDS, "kardeş", "oraș"]
    assert tagger.info()["normalization"]["folds_romanian"] == expected
    assert lemmatize(tagger, forms) == forms


def test_language_overrides_the_corpus():
    actual = choose_normalization(iterate_forms(read_corpus(RO_TRAIN)), "tr")
    assert actual == Normalization(uses_turkish_casing=True)


@pytest.mark.parametrize(
    ("forms", "expected"), [(["çalışıyor"], "ıi"), (["Yıldız", *["said"] * 100], "ii\u0307")]
)
def test_turkish_casing_needs_frequent_dotless_i(forms, expected):
    assert choose_normalization(forms).get_lookup_form("form", "Iİ") == expected


def test_lowering_a_dotted_capital_adds_no_combining_dot(in_process_solver):
    tagger = train_tagger(["Evler", "Eller", "Gözler"], ["ev", "el", "göz"])
    assert lemmatize(tagger, ["İşler"]) == ["iş"]


def test_fitted_systems_and_taggers_have_the_normalization(tagged_model_path):
    parser = transparse.load(tagged_model_path)
    assert parser.system.normalization == parser.tagger.system.normalization == ROMANIAN
    assert transparse.fit_system(read_corpus(RO_TRAIN), system="swap").normalization == ROMANIAN
    derivation = next(transparse.derive(read_corpus(EN_TRAIN), system="srl-pointer"))
    assert derivation.system.normalization == Normalization()


@pytest.mark.parametrize(
    "respell",
    [
        lambda form: normalize("NFD", form),
        lambda form: form.replace("-", "\u2011"),
        lambda form: form[:2] + "\xad" + form[2:] + "\u200b",
    ],
    ids=["decomposed", "hyphen", "invisible"],
)
def test_spelling_variants_get_the_same_analysis(tagged_model_path, respell):
    parser = transparse.load(tagged_model_path)
    originals = [Sentence.from_words(sentence.column("form")) for sentence in read_corpus(RO_TEST)]
    variants = [
        with_columns(sentence, form=tuple(map(respell, sentence.column("form"))))
        for sentence in originals
    ]
    assert variants != originals
    for source, actual, expected in zip(
        variants, parser.pipe(variants), parser.pipe(originals), strict=True
    ):
        assert actual.column("form") == source.column("form")
        assert get_analysis(actual) == get_analysis(expected)
        lemmas = [lemma.replace("\u2011", "-") for lemma in actual.column("lemma")]
        assert lemmas == list(expected.column("lemma"))


def test_contractions_with_typographic_apostrophes_get_their_lemmas(in_process_solver):
    tagger = train_tagger(["'re", "'d", "'ll"], ["be", "would", "will"])
    assert lemmatize(tagger, ["\u2019re", "\u2019d", "\u2019ll"]) == ["be", "would", "will"]


@pytest.mark.parametrize("apostrophe", ["'", "\u2019"])
def test_punctuation_in_lemmas_follows_the_corpus(apostrophe, in_process_solver):
    tagger = train_tagger(["o\u2019clock"], [f"o{apostrophe}clock"])
    assert lemmatize(tagger, ["ma\u2019am", "ma'am"]) == [f"ma{apostrophe}am", "ma'am"]
