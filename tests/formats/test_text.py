import gzip
import io
import re
import sys
from itertools import islice, pairwise, repeat

import conllu
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from udtools import Validator

import transparse
from tests.formats.support import format_sentence
from tests.support import RO_TEST, read_corpus, run_command, with_columns
from transparse import InputError, OptionError
from transparse.core.normalization import INVISIBLE_RANGES
from transparse.core.sentence import MAX_WORDS
from transparse.formats import TEXT_FORMATS
from transparse.formats.text import read_text, rule_tokenizer
from transparse.formats.text.rule_based import RuleBasedTokenizer

SPACES = [" ", " ", "\n", "\r\n", "\r", "\n\n", "\t", "\xa0", "\u2028", "\u2029", "\x85", "\ufeff"]
WORDS = [
    "Ana",
    "într-o",
    "#",
    "_",
    "|",
    "\\s",
    "1-2",
    "3.1",
    "nr.",
    ".",
    "?!",
    "„",
    '"',
    "。",
    "😀",
]
fragments = st.sampled_from(SPACES + WORDS) | st.characters(codec="utf-8")
texts = st.lists(fragments, max_size=25).map("".join)


def get_forms(sentences):
    return [list(sentence.column("form")) for sentence in sentences]


@pytest.mark.parametrize("format", TEXT_FORMATS)
@given(text=texts)
@example(text="_Ana")
@example(text="_a _b\n__")
@example(text="\ufeff# _\r\n\r\n\tAna\xa0are.\u2028Mere\r")
def test_text_round_trips_through_conllu(format, text, tmp_path_factory):
    source, written = (tmp_path_factory.getbasetemp() / name for name in ("text", "conllu"))
    source.write_bytes(text.encode())
    sentences = list(transparse.read(source, format=format, language="ro"))
    assert sentences == transparse.tokenize(text, "ro", format=format)
    transparse.write(sentences, written, overwrite=True)
    has_words = re.search(rf"[^\s{INVISIBLE_RANGES}]", text) or sentences
    assert transparse.detokenize(read_corpus(written)) == (text if has_words else "")
    for word in (word for sentence in sentences for word in sentence):
        start, end = map(int, word.misc.rpartition("TokenRange=")[2].split(":"))
        assert text[start:end] == word.form


@given(text=texts, offsets=st.lists(st.integers(0, 60)))
def test_block_boundaries_do_not_change_sentences(text, offsets):
    blocks = [text[start:end] for start, end in pairwise([0, *sorted(offsets), None])]
    actual, expected = (
        list(read_text(blocks, "<text>", "text", RuleBasedTokenizer("ro"))),
        transparse.tokenize(text, "ro"),
    )
    assert actual == expected
    assert [sentence.origin for sentence in actual] == [sentence.origin for sentence in expected]


@pytest.fixture(scope="module")
def validator():
    return Validator(lang="ud", level=2, output=None, max_store=5)


@settings(max_examples=40)
@given(
    text=st.lists(st.sampled_from(SPACES + WORDS), min_size=1).map("".join),
    format=st.sampled_from(TEXT_FORMATS),
)
def test_parsed_text_passes_ud_validator(validator, text, format):
    parses = (
        with_columns(sentence, upos=("X",) * len(sentence)).with_tree(
            range(len(sentence)), ["root", *["dep"] * (len(sentence) - 1)]
        )
        for sentence in transparse.tokenize(text + "Da", "ro", format=format)
    )
    state = validator.validate_file_handle(io.StringIO("".join(map(format_sentence, parses))))
    assert state.passed(), list(map(str, state.error_tracker))


def test_columns_comments_and_spacing():
    sentences = transparse.tokenize(" Ana are\nmere. Da\xa0!\n\nNu", "ro")
    assert {tuple(sentence.columns) for sentence in sentences} == {("id", "form", "deps", "misc")}
    first, second, third = conllu.parse("".join(map(format_sentence, sentences)))
    assert first.metadata == {"newpar": None, "sent_id": "1", "text": "Ana are mere."}
    assert second.metadata == {"sent_id": "2", "text": "Da !"}
    assert third.metadata == {"newpar": None, "sent_id": "3", "text": "Nu"}
    assert [word.misc for sentence in sentences for word in sentence] == [
        r"SpacesBefore=\s|TokenRange=1:4",
        r"SpacesAfter=\n|TokenRange=5:8",
        "SpaceAfter=No|TokenRange=9:13",
        "TokenRange=13:14",
        r"SpacesAfter=\u00A0|TokenRange=15:17",
        r"SpacesAfter=\n\n|TokenRange=18:19",
        "SpaceAfter=No|TokenRange=21:23",
    ]
    assert sentences[0].format_location(3) == "<text>:2 (sent_id 1)"


def test_detokenize_reconstructs_treebank_text(write_file):
    rows = ["1-2\tdel", "1\tde", "2\tel", "3\tmar"]
    multiword_path = write_file("".join(row + "\t_" * 8 + "\n" for row in rows))
    assert transparse.detokenize(transparse.read(multiword_path, format="conllu")) == "del mar "
    for sentence in read_corpus(RO_TEST):
        assert transparse.detokenize([sentence]).strip() == sentence.metadata["text"]


def test_one_sentence_per_line():
    text = "Da. Nu,\u2028poate\r\n\r\n# _\rgata"
    assert get_forms(transparse.tokenize(text, format="tokens")) == [
        ["Da.", "Nu,\u2028poate"],
        ["#", "_"],
        ["gata"],
    ]
    assert get_forms(transparse.tokenize(text, format="lines"))[0] == [
        "Da",
        ".",
        "Nu",
        ",",
        "poate",
    ]


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("ro", "Într-o zi (8) nr. 2", "Într- o zi ( 8 ) nr. 2"),
        ("RO_md", "într-o", "într- o"),
        ("eng", "Don't!!! Why?!", "Do n't !!! Why ?!"),
        (None, "Don't, într-o", "Don't , într - o"),
        ("wo", "Don't, într-o", "Don't , într - o"),
        ("ko", "나는 간다, 지금", "나는 간다 , 지금"),
    ],
)
def test_tokenization_by_language(language, text, expected):
    assert get_forms(transparse.tokenize(text, language, format="lines")) == [expected.split()]


def test_word_limit_splits_paragraph_but_rejects_line():
    text = "Da.\n" + "mere " * (MAX_WORDS + 5)
    sentences = transparse.tokenize(text[4:], "ro")
    assert list(map(len, sentences)) == [MAX_WORDS, 5]
    assert transparse.detokenize(sentences) == text[4:]
    for format in ("lines", "tokens"):
        with pytest.raises(InputError, match="<text>:2: a sentence may have at most 10,000"):
            transparse.tokenize(text, "ro", format=format)


def test_long_run_without_spaces():
    text = "a\n" + "x" * 25_000 + "!" * 25_000
    assert transparse.detokenize(transparse.tokenize(text, "ro")) == text
    with pytest.raises(InputError, match="<text>:2: a word must have under"):
        transparse.tokenize(text, format="tokens")


@pytest.mark.parametrize(("format", "block"), [("text", "mere " * 999), ("lines", "a b\n")])
def test_infinite_text_is_streamed(format, block):
    sentences = islice(read_text(repeat(block), "endless", format, RuleBasedTokenizer("ro")), 2)
    assert [sentence.metadata["sent_id"] for sentence in sentences] == ["1", "2"]


def test_tokenizer_cache_is_bounded(monkeypatch):
    monkeypatch.setattr(rule_tokenizer, "_MAX_CACHE_SIZE", 20)
    tokenizer = rule_tokenizer.RuleTokenizer("xx")
    assert [tokenizer.split_words(f"w{index},") for index in range(30)] == [
        (f"w{index}", ",") for index in range(30)
    ]
    assert "w0" not in tokenizer._tokenizer.vocab.strings


def test_compression_and_encodings(write_file):
    path = write_file(gzip.compress("Aşa e.\r\n".encode("utf-16")))
    sentences = transparse.read(path, format="tokens", encoding="utf-16")
    assert transparse.detokenize(sentences) == "Aşa e.\r\n"
    with pytest.raises(InputError, match=r"input\.txt:40001: this is not utf-8"):
        list(
            transparse.read(
                write_file(b"a" * 9 + b"\n" * 40_000 + b" " * 40_000 + b"\xe2"), format="tokens"
            )
        )


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"text": b"Ana"}, InputError, "expected a string"),
        ({"text": "a\n\udc80"}, InputError, "<text>:2: .* lone surrogate"),
        ({"text": "", "format": "line"}, OptionError, "did you mean 'lines'"),
        ({"text": "", "language": "Romanian"}, OptionError, "ISO 639 code"),
    ],
)
def test_invalid_arguments(arguments, error, message):
    with pytest.raises(error, match=message):
        transparse.tokenize(**arguments)


def test_missing_packages_are_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "sudachipy", None)
    with pytest.raises(OptionError, match=r"'ja' needs another package.*Sudachi"):
        transparse.tokenize("猫だ。", "ja")
    monkeypatch.setitem(sys.modules, "spacy", None)
    with pytest.raises(OptionError, match=r'pip install "spacy>=.*--with-tagger'):
        transparse.tokenize("Ana")
    assert get_forms(transparse.tokenize("Ana are", format="tokens")) == [["Ana", "are"]]


def test_convert_command_tokenizes(cli, write_file):
    path = write_file("Într-o zi. Da.\n")
    result = cli("convert", path, "--format", "text", "--language", "ro", "--to", "conllu")
    actual = [[word["form"] for word in sentence] for sentence in conllu.parse(result.stdout)]
    assert (actual, result.stderr) == ([["Într-", "o", "zi", "."], ["Da", "."]], "")
    assert "--format text" in cli("convert", path, "--to", "conllu").stderr
    assert cli("convert", RO_TEST, "--language", "ro", "--to", "conllx").exit_code == 2


def test_tokens_from_standard_input_need_no_spacy(monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    result = run_command("convert", "-", "--format", "tokens", "--to", "conllu", input=b"a b\r\n")
    assert rb"SpacesAfter=\r\n|TokenRange=2:3" in result.stdout
    assert {b"click", b"spacy", b"pooch", b"requests"} & set(result.stderr.split()) == {b"click"}
