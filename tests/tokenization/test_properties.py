"""Invariants of every tokenizer on arbitrary Unicode."""

import io
from itertools import accumulate, pairwise
from unicodedata import normalize

import pytest
import regex
from hypothesis import example, given, settings
from hypothesis import strategies as st
from udtools import Validator

import transparse
from tests.formats.support import format_sentence
from tests.support import with_columns
from tests.tokenization.corpora import GENERATORS
from transparse.core.graphemes import CLUSTER
from transparse.core.multiword_tokens import get_surface_tokens
from transparse.core.normalization import FORMAT_1
from transparse.formats.text import read_text
from transparse.formats.text.exceptions import TokenizerExceptions
from transparse.formats.text.reader import tokenize_texts
from transparse.formats.text.rule_based import RuleBasedTokenizer
from transparse.inference import learned_tokenizer

SPACES = [*"    \n\r\t\x0c\x1c\x85\xa0\u2009\u2028\u2029\u202f\u3000\ufeff\u200b", "\r\n", "\n\n"]
INVISIBLE = list("\xad\u200e\u2060\u202e")
JOINING = [*"\u0301\u0327\u200c\u200d\ufe0f\u20e3\u0600\u094d\u093f\u0e33\u1100\u1161\u11a8🇷🇴🏽"]
SYMBOLS = [
    *"..,?!#_|\\'\"\u2019\u201e\u2011\u037e。\0👩❤İßǆक한",
    "👨\u200d👩\u200d👧",
    "[1]",
    "1-2",
]
WORDS = [
    *("Il", "parle du", "parle des", "Du", "DU", "au", "l'ami", "chat. Elle", "qqn.", "auquel"),
    *("chépas", "והגדז", "ב", "我们喜欢", "máy tính", "Sinh", "viên", "CAN'T", "C.", "it?We"),
]
EXCEPTIONS = "qqn.\nchépas = ché pas\nauquel = à lequel\n👩 = a b\n?! = ? !\n"
SPACING = regex.compile(r"[\s\x1c-\x1f\ufeff\u200b]")
NO_WORDS = regex.compile(r"[\s\x1c-\x1f\p{Cf}]*")

fragments = st.one_of(*map(st.sampled_from, (SPACES, INVISIBLE, JOINING, SYMBOLS, WORDS, WORDS)))
texts = st.lists(fragments | st.just(" ") | st.characters(codec="utf-8"), max_size=40).map("".join)
formats = st.sampled_from(["text", "lines"])


@pytest.fixture(scope="module", params=[*GENERATORS, "exceptions", "rules", "format-1"])
def tokenizer(request, load_tokenizer, tmp_path_factory):
    path = tmp_path_factory.mktemp("exceptions") / "exceptions"
    path.write_text(EXCEPTIONS, "utf-8")
    match request.param:
        case "rules":
            return RuleBasedTokenizer("en", exceptions=TokenizerExceptions.read(path))
        case "format-1":
            return RuleBasedTokenizer("en", FORMAT_1)
        case "exceptions":
            return load_tokenizer("contractions").create_tokenizer(exceptions=path)
    return load_tokenizer(request.param).create_tokenizer()


def get_token_ranges(sentences):
    return [
        (token.form, *map(int, token.misc.rpartition("TokenRange=")[2].split(":")))
        for sentence in sentences
        for token in get_surface_tokens(sentence)
    ]


@settings(max_examples=60)
@given(text=texts, format=formats)
@example(text="x" * 9999 + "🇷🇴e\u0301" + "x" * 498 + "e\u0301", format="text")
def test_no_character_is_lost_and_no_cluster_is_split(tokenizer, text, format):
    sentences = transparse.tokenize(text, format=format, tokenizer=tokenizer)
    if not sentences:
        assert NO_WORDS.fullmatch(text)
        return
    assert transparse.detokenize(sentences) == text
    boundaries = {0, *accumulate(map(len, regex.findall(r"\X", text)))}
    for form, start, end in get_token_ranges(sentences):
        assert text[start:end] == form
        assert start in boundaries or SPACING.match(text[start - 1])
        assert end in boundaries or SPACING.match(text[end])


@given(text=st.text(st.sampled_from([*JOINING, *"🇷🇴🇷🇴🇷🇴👩a\xad"])))
def test_cluster_pattern_equals_the_standard_one(text):
    assert CLUSTER.findall(text) == regex.findall(r"\X", text)


@pytest.fixture(scope="module")
def validator():
    return Validator(lang="ud", level=2, output=None, max_store=5)


@settings(max_examples=30)
@given(text=texts, format=formats)
def test_nfc_text_passes_the_ud_validator(tokenizer, validator, text, format):
    parses = [
        with_columns(sentence, upos=("X",) * len(sentence)).with_tree(
            range(len(sentence)), ["root", *["dep"] * (len(sentence) - 1)]
        )
        for sentence in transparse.tokenize(
            normalize("NFC", f"{text} Il"), format=format, tokenizer=tokenizer
        )
    ]
    state = validator.validate_file_handle(io.StringIO("".join(map(format_sentence, parses))))
    assert state.passed(), list(map(str, state.error_tracker))


@settings(max_examples=20)
@given(
    parts=st.lists(texts, min_size=1, max_size=3),
    format=formats,
    offsets=st.lists(st.integers(0, 300), max_size=5),
    buffer_length=st.integers(1, 100),
)
def test_blocks_and_buffers_do_not_change_sentences(
    tokenizer, parts, format, offsets, buffer_length
):
    text = "".join(parts) * 4  # longer than the context that a buffer keeps
    expected = transparse.tokenize(text, format=format, tokenizer=tokenizer)
    blocks = [text[start:end] for start, end in pairwise([0, *sorted(offsets), None])]
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(learned_tokenizer, "BUFFER_LENGTH", buffer_length)
        actual = list(read_text(blocks, "<text>", format, tokenizer))
    assert actual == expected
    assert [sentence.origin for sentence in actual] == [sentence.origin for sentence in expected]


@settings(max_examples=20)
@given(documents=st.lists(texts, max_size=4), format=formats)
def test_neighboring_texts_do_not_change_sentences(tokenizer, documents, format):
    expected = [transparse.tokenize(text, format=format, tokenizer=tokenizer) for text in documents]
    assert list(tokenize_texts(documents, format, tokenizer)) == expected
