"""Input beyond a limit in docs/formats.md is rejected in little memory; input within it works."""

import gzip
from collections import deque
from itertools import cycle, islice

import pytest

import transparse
from tests.memory import limit_memory
from tests.support import create_sentence, is_tree, read_corpus
from transparse import InputError, Sentence, TransparseError
from transparse.core.options import read_config
from transparse.core.sentence import INPUT_COLUMNS, MAX_WORDS
from transparse.features.feature_model import read_features
from transparse.formats.word_vectors import read_vectors
from transparse.systems.arc_eager import ArcEager

WORD_LINE = "1\ta\ta\tX\t_\t_\t0\troot\t_\t_\n"
XML_PREFIX = "<DGAdoc><s>"
CONFIG_READERS = {
    "config": lambda path: read_config(path, []),
    "map": lambda path: transparse.rename([], path),
    "features": lambda path: read_features(str(path), ArcEager),
}


def create_gzip_bomb(prefix, repeated):
    """Return 2 GB of text, compressed to about 2 MB."""
    block = repeated.encode() * (2**20 // len(repeated))
    return gzip.compress(prefix.encode()) + gzip.compress(block) * 2000


def test_memory_limit_is_enforced():
    with limit_memory(100), pytest.raises(MemoryError):
        bytearray(2**30)


@pytest.mark.parametrize(
    ("format", "prefix", "repeated", "message"),
    [
        (None, WORD_LINE, "a", ":2: a line may have at most 1,048,576"),
        (None, "", WORD_LINE, ":1: a sentence may have at most 10,000 words; are the blank lines"),
        (None, "", "# a\n", ":1: a sentence may have at most 10,000 words"),
        (None, "", "# a\n\n", "a sentence may have at most .* 10,000 comments"),
        (None, WORD_LINE, "\n", "a sentence may have at most .* characters"),
        (None, "", "a" * 9999 + "\n", ":1: a sentence may have at most .* characters"),
        ("malt-tab", "", "a\tX\n", ":1: a sentence may have at most 10,000 words"),
        (None, XML_PREFIX, "a", "one <s> may have at most .* bytes"),
        (None, XML_PREFIX + "<!--", "a", "one <s> may have at most .* bytes"),
        (None, XML_PREFIX + '<tok id="', "a", "one <s> may have at most .* bytes"),
        (None, XML_PREFIX, "<tok/>", "one <s> may have at most .* elements"),
        (None, XML_PREFIX, "<tok>", "nest at most 100 deep"),
        ("tokens", "", "a", ":1: a word must have under 10,000"),
        ("tokens", "", "a\xa0", ":1: a word must have under 10,000"),
        ("tokens", "", "a ", ":1: a sentence may have at most 10,000 words"),
        ("tokens", "", "a" * 9000 + " ", ":1: a sentence may have at most .* characters"),
        ("tokens", "", "a" + " " * 90_000, ":1: a sentence may have at most .* characters"),
        ("tokens", "a\nb", "\n", ":2: at most 100,000 spaces"),
        ("tokens", "", " ", ":1: at most 100,000 spaces"),
    ],
    ids=lambda value: repr(value)[:16],
)
def test_oversized_corpus_is_rejected(format, prefix, repeated, message, write_file):
    path = write_file(create_gzip_bomb(prefix, repeated))
    with limit_memory(150), pytest.raises(InputError, match=message):
        deque(transparse.read(path, format=format), 0)


def test_plain_text_line_length_is_unlimited(write_file):
    path = write_file(create_gzip_bomb("", "a" * 499 + " "))
    transparse.tokenize("spaCy is imported before the memory limit applies")
    with limit_memory(150):
        first, second = islice(transparse.read(path, format="text"), 2)
    transparse.write([first, second], path, overwrite=True)
    assert [sentence.non_word_lines for sentence in read_corpus(path)] == [
        first.non_word_lines,
        second.non_word_lines,
    ]


def test_oversized_vector_line_is_rejected(write_file):
    path = write_file(create_gzip_bomb("a 1 2\nb ", "1 "))
    with limit_memory(50), pytest.raises(InputError, match=":2: a line may have at most 1,048,576"):
        read_vectors(path)


@pytest.mark.parametrize("file_type", CONFIG_READERS)
def test_oversized_config_file_is_rejected(file_type, write_file):
    with (path := write_file("")).open("wb") as stream:
        stream.truncate(2**30)
    with limit_memory(50), pytest.raises(TransparseError, match="at most 1,048,576 bytes"):
        CONFIG_READERS[file_type](path)


@pytest.mark.parametrize("file_type", ["config", "map"])
@pytest.mark.parametrize(
    "text", ["a = " + "[" * 9999, "a = " + "9" * 9999, "a." * 99_999 + "a=1"], ids=len
)
def test_pathological_toml_is_rejected(file_type, text, write_file):
    with limit_memory(50), pytest.raises(TransparseError, match="bad TOML"):
        CONFIG_READERS[file_type](write_file(text))


@pytest.mark.parametrize("format", ["conllu", "dga"])
def test_maximum_length_sentence_is_read(format, tmp_path):
    longest = create_sentence(MAX_WORDS).with_tree(range(MAX_WORDS), ["a label"] * MAX_WORDS)
    transparse.write([longest] * 2, tmp_path / "out", format=format)
    assert [sentence.heads() for sentence in read_corpus(tmp_path / "out")] == [longest.heads()] * 2


def test_long_sentence_among_short_ones_uses_little_memory(trained_model):
    words = list(islice(cycle(word for sentence in trained_model.test for word in sentence), 2000))
    tags = {name: [getattr(word, name) for word in words] for name in INPUT_COLUMNS[1:]}
    long_sentence = Sentence.from_words([word.form for word in words], **tags)
    short_sentences = list(trained_model.parser.pipe(trained_model.test, threads=1)) * 10
    with limit_memory(150):
        *preceding, parsed, last = trained_model.parser.pipe(
            [*short_sentences, long_sentence, short_sentences[0]], threads=1
        )
    assert [*preceding, last] == [*short_sentences, short_sentences[0]]
    assert (
        parsed.frames
        if trained_model.parser.system.output_structure == "roles"
        else is_tree(parsed.heads())
    )
