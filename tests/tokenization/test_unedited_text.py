"""Text as people type it: typographic variants, emoji, citations, and lost spaces or capitals."""

from itertools import islice
from unicodedata import normalize

import attrs
import pytest

import transparse
from tests.models_v1 import get_model_path
from tests.support import DATA, needs_data
from tests.tokenization.corpora import format_tokens
from transparse.core.normalization import Normalization

ROMANIAN = "Într-o zi fetița și-a găsit cărțile în grădină. Apoi a plecat."
# The language, a text, and its plain spelling.
SPELLINGS = [
    (
        "en",
        "They\u2019re late and I\u2019d go, but he\u2019ll wait.",
        "They're late and I'd go, but he'll wait.",
    ),
    ("ro", normalize("NFD", ROMANIAN), ROMANIAN),
    ("ro", "Într\u2011o zi s\u2011a dus acolo.", "Într-o zi s-a dus acolo."),
    (
        "en",
        "The govern\xadment an\xadnounced new mea\xadsures.",
        "The government announced new measures.",
    ),
    ("en", "The shop closed.\u200b We went home.", "The shop closed. We went home."),
    ("en", "\u200eIt closed.\u200e \u2060 We left.\xad", "It closed. We left."),
]
ENGLISH_TOKENS = {
    "My family 👨‍👩‍👧 loved it 👍🏽 in 🇷🇴 today.": "My family 👨‍👩‍👧 loved it 👍🏽 in 🇷🇴 today .",
    "The shop closed.\u200b We went home.": "The shop closed . | We went home .",
    "The bridge opened in 1932.[1] It carries two tracks.[2][3] Traffic grew.": (
        "The bridge opened in 1932 . [ 1 ] | It carries two tracks . [ 2 ] [ 3 ] | Traffic grew ."
    ),
    "she sold the car. we took a bus. it was fun. he came too.": (
        "she sold the car . | we took a bus . | it was fun . | he came too ."
    ),
    "Did you see it?We did not.The door was shut.": (
        "Did you see it ? | We did not . | The door was shut ."
    ),
    "WE DON'T KNOW AND I CAN'T STAY.": "WE DO N'T KNOW AND I CA N'T STAY .",
    "Sarah'll send it.": "Sarah 'll send it .",
    "Oranges contain vitamin C. They are cheap.": "Oranges contain vitamin C . | They are cheap .",
}


def get_analysis(sentences):
    """Return the folded words with everything that a model predicts for them."""
    fold = Normalization().fold
    return [
        [
            (fold(word.form), fold(word.lemma), word.upos, word.head, word.deprel)
            for word in sentence
        ]
        for sentence in sentences
    ]


@pytest.mark.parametrize(("language", "text", "plain_text"), SPELLINGS)
@pytest.mark.parametrize("is_learned", [True, False])
def test_variants_get_the_plain_analysis(tagged_model_path, is_learned, language, text, plain_text):
    parser = transparse.load(tagged_model_path)
    parser = parser if is_learned else attrs.evolve(parser, tokenizer=None)
    actual, expected = (parser.parse_text(text, language=language) for text in (text, plain_text))
    assert get_analysis(actual) == get_analysis(expected)
    assert transparse.detokenize(actual) == text


@pytest.mark.parametrize(("text", "expected"), ENGLISH_TOKENS.items())
def test_english_rules(text, expected):
    assert format_tokens(transparse.tokenize(text, "en")) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It grew[1], as in a[2] and so on.", "It grew [ 1 ] , as in a [ 2 ] and so on ."),
        ("Ask J. Smith or Yahoo!Mail.", "Ask J. Smith or Yahoo!Mail ."),
        ("See the fig. on top.", "See the fig . on top ."),
        ("Use java.util.All here.", "Use java.util . All here ."),
        ("O'Neill'd come at five o'clock.", "O'Neill'd come at five o'clock ."),
    ],
)
def test_scope_of_informal_rules(text, expected):
    assert format_tokens(transparse.tokenize(text, "en")) == expected


def test_final_initial_is_split_in_lines():
    sentences = transparse.tokenize("Take vitamin C.\nAsk J. Li", "en", format="lines")
    assert format_tokens(sentences) == "Take vitamin C . | Ask J. Li"


def test_greek_question_mark_ends_a_sentence():
    assert len(transparse.tokenize("Πού πας\u037e Σπίτι.", "el")) == 2


def test_zero_width_space_separates_pretokenized_words():
    text = "closed .\u200b a\u200bb \xad"
    sentences = transparse.tokenize(text, format="tokens")
    assert format_tokens(sentences) == "closed . a b \xad"
    assert transparse.detokenize(sentences) == text


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("ro", "Într\u2011o zi", "Într\u2011o zi"),
        ("en", "It closed.\u200b We left", "It closed.\u200b We left"),
        ("en", "In 1932.[1] We DON'T see it?We", "In 1932.[1 ] We DON'T see it?We"),
        ("en", "Take vitamin C. They do", "Take vitamin C. | They do"),
        ("en", "I 👍🏽 🇷🇴", "I 👍🏽 🇷🇴"),
    ],
)
def test_format_1_changes_only_in_grapheme_clusters(language, text, expected):
    parser = transparse.load(get_model_path("tagged"))
    assert format_tokens(parser.parse_text(text, language=language)) == expected


def test_format_1_keeps_zero_width_space_in_pretokenized_text():
    parser = transparse.load(get_model_path("tagged"))
    (parsed,) = parser.pipe_text(["a\u200bb c"], format="tokens")
    assert parsed == parser.parse_text("a\u200bb c", format="tokens")
    assert format_tokens(parsed) == "a\u200bb c"


@pytest.fixture(scope="module")
def english_tokenizer():
    sentences = islice(transparse.read(DATA / "trees/en_ewt/train.conllu.gz"), 0, None, 2)
    return transparse.train(sentences, system="tokenizer", threads=1)


@needs_data
@pytest.mark.parametrize(("text", "expected"), ENGLISH_TOKENS.items())
def test_learned_english_tokenizer(english_tokenizer, text, expected):
    """The treebank writes a contraction as a multiword token, so words are compared."""
    sentences = english_tokenizer.parse_text(text)
    assert " | ".join(" ".join(sentence.column("form")) for sentence in sentences) == expected


@needs_data
def test_learned_english_tokenizer_ignores_spelling_variants(english_tokenizer):
    for _, *texts in SPELLINGS:
        actual, expected = (get_analysis(english_tokenizer.parse_text(text)) for text in texts)
        assert actual == expected
