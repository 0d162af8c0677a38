"""Tokens, offsets, phrases and records of sentences that have multiword tokens."""

import copy
import json
import pickle

import pytest

import transparse
from tests.support import convert_to_tabs, create_sentence, read_corpus
from transparse import Frame, Role, Word
from transparse.formats import Conversion
from transparse.formats.text.reader import read_text
from transparse.formats.text.spacing import create_spans
from transparse.formats.writer import OUTPUT_FORMATS

TEXT = "\t Il  parle\ndu chat, dámelo\u00a0\n\n"
TOKENS = ["Il", "parle", "du", "chat", ",", "dámelo"]
WORDS = {"du": ("de", "le"), "dámelo": ("dá", "me", "lo")}
HEADS = [2, 0, 5, 5, 2, 7, 2, 7, 7]


class FixedTokenizer:
    def split_stream(self, blocks, source_name, by_line):
        starts = list(map(TEXT.index, TOKENS))
        ends = [start + len(form) for start, form in zip(starts, TOKENS, strict=True)]
        yield create_spans(TEXT, 0, starts, ends, [WORDS.get(form, ()) for form in TOKENS])


@pytest.fixture
def created_sentence():
    (sentence,) = read_text([TEXT], "text", "text", FixedTokenizer())
    return sentence.with_tree(HEADS, ["dep"] * len(HEADS))


@pytest.fixture(params=["created", "read back"])
def sentence(request, created_sentence, tmp_path):
    if request.param == "created":
        return created_sentence
    transparse.write([created_sentence], tmp_path / "parsed.conllu")
    return read_corpus(tmp_path / "parsed.conllu")[0]


def test_words_have_offsets_of_their_tokens(sentence):
    expected = [form for form in TOKENS for _ in WORDS.get(form, [form])]
    indexed = [sentence[index] for index in range(-len(sentence), 0)]
    for words in (list(sentence), sentence[:3] + sentence[3:], indexed):
        assert [TEXT[word.start_char : word.end_char] for word in words] == expected
    word = create_sentence(1)[0]
    assert (word.start_char, word.end_char) == (None, None)


def test_word_of_multiword_token_is_an_ordinary_tuple(sentence):
    word, expected = sentence[2], Word(3, "de", "_", "_", "_", "_", 5, "dep", "_")
    assert (word, hash(word), repr(word)) == (expected, hash(expected), repr(expected))
    for other in (pickle.loads(pickle.dumps(word)), copy.copy(word), word._replace(upos="ADP")):
        assert TEXT[other.start_char : other.end_char] == "du"


def test_tokens_rebuild_text(sentence):
    tokens = sentence.tokens
    assert [TEXT[token.start_char : token.end_char] for token in tokens] == TOKENS
    assert (
        "".join(token.spaces_before + token.form + token.spaces_after for token in tokens) == TEXT
    )
    assert [sentence[index].form for index in tokens[2].words] == ["de", "le"]
    assert sentence.text == TEXT.strip()


@pytest.mark.parametrize(
    ("heads", "argument", "phrase", "source"),
    [
        (HEADS, 5, "du chat", "du chat"),
        ([0, 5, 5, 5, 1, 1, 1, 7, 7], 5, "parle du chat", "parle\ndu chat"),
        ([0, 1, 1, 5, 1, 1, 1, 7, 7], 5, "le chat", "du chat"),
        ([0, 1, 1, 1, 1, 5, 5, 5, 1], 5, "chat, dáme", "chat, dámelo"),
    ],
)
def test_role_phrase_is_spelled_as_in_text(sentence, heads, argument, phrase, source):
    frames = [Frame(heads.index(0) + 1, "x.01", [Role(argument, "A1")])]
    sentence = sentence.with_tree(heads, ["dep"] * len(heads)).with_frames(frames)
    (role,) = sentence.frames[0].roles
    assert (role.phrase, TEXT[role.start_char : role.end_char]) == (phrase, source)
    (record,) = sentence.to_dict()["frames"][0]["roles"]
    assert TEXT[record["start_char"] : record["end_char"]] == source


def test_record_equals_json_line_and_rebuilds_text(sentence, tmp_path):
    conversion, path = Conversion("jsonl"), tmp_path / "parsed.jsonl"
    conversion.write([sentence], path)
    record = json.loads(path.read_text())
    assert (record, conversion.lost) == (sentence.to_dict(), {})
    assert record["spaces_before"] + record["text"] + record["spaces_after"] == TEXT
    assert record["start_char"] == [word.start_char for word in sentence]
    assert record["end_char"] == [word.end_char for word in sentence]
    assert record["multiword_tokens"] == [
        {"form": "du", "span": [3, 4]},
        {"form": "dámelo", "span": [7, 9]},
    ]

    transparse.write_k_best([[(sentence, -1.0)]], path)
    k_best_record = json.loads(path.read_text())
    (analysis,) = k_best_record.pop("analyses")
    assert analysis.keys() == {"score", "heads", "deprels"}
    assert k_best_record | analysis == record | {"score": -1}


@pytest.mark.parametrize(
    ("range_line", "lost_count", "forms"),
    [
        ("1-2 du _ _ _ _ _ _ _ _", 0, ["du"]),
        ("1-2 du _ _ _ Typo=Yes _ _ _ _", 1, ["du"]),
        ("1-2 du _ _ _ _ _ _ _ SpaceAfter=No", 1, ["du"]),
        ("1-3 du _ _ _ _ _ _ _ _", 1, ["de", "le"]),
    ],
)
def test_json_lines_counts_ranges_that_lose_cells(range_line, lost_count, forms, write_file):
    text = convert_to_tabs(f"{range_line}\n1 de _ _ _ _ _ _ _ _\n2 le _ _ _ _ _ _ _ _")
    (sentence,), conversion = read_corpus(write_file(text)), Conversion("jsonl")
    assert "text" not in conversion(sentence).to_dict()
    assert conversion.lost.total() == conversion.lost["ranges"] == lost_count
    assert [token.form for token in sentence.tokens] == forms


@pytest.mark.parametrize(
    "format",
    sorted({*OUTPUT_FORMATS} - {"jsonl", "allennlp", "csv", "conllu-plus", "propbank", "sdp"}),
)
def test_conversion_keeps_or_counts_multiword_tokens(created_sentence, format, tmp_path):
    conversion, path = Conversion(format), tmp_path / "converted"
    conversion.write([created_sentence], path)
    (restored,) = transparse.read(path, format=format)
    assert (restored.column("form"), restored.heads()) == (created_sentence.column("form"), HEADS)
    assert len(restored.multiword_tokens) + conversion.lost["ranges"] == len(WORDS)
    assert (transparse.detokenize([restored]) == TEXT) == ("MISC" not in conversion.lost)


def test_drawings_show_multiword_tokens(sentence):
    drawing = transparse.draw(sentence)
    rows = [line.split() for line in drawing.text().splitlines()]
    assert [row[-2:] for row in rows if "de" in row or "dá" in row] == [
        ["3-4", "du"],
        ["7-9", "dámelo"],
    ]
    assert ">du</text>" in drawing.svg()
    assert 'aria-label="Il parle du chat, dámelo"' in drawing.svg()
