import gzip
import lzma

import numpy as np
import pytest

from transparse import InputError
from transparse.formats.word_vectors import read_vectors

GLOVE = "the 0.5 -1 2e-1\n7 1 2 3\n. . . 4 5 6\n\u00a0 7 8 9\n"


@pytest.mark.parametrize(
    "content",
    [
        GLOVE,
        "4 3\n" + GLOVE.replace("\n", " \n"),
        "\ufeff4 3\r\n\r\n" + GLOVE.replace("\n", "\r\n").rstrip(),
        GLOVE.replace("the ", "the\t").replace(" 2 ", "  2 "),
        "\n4 3\n" + GLOVE.replace("\n", "\t\n \n"),
        gzip.compress(GLOVE.encode(), mtime=0),
        lzma.compress(GLOVE.encode()),
    ],
)
def test_file_variants_read_identically(content, write_file):
    words, table, skipped_count = read_vectors(write_file(content))
    assert skipped_count == 0
    assert words == ["the", "7", ". . .", "\u00a0"]
    np.testing.assert_allclose(table, [[0.5, -1, 0.2], [1, 2, 3], [4, 5, 6], [7, 8, 9]])


def test_only_ascii_whitespace_separates_cells(write_file):
    words = ["\xa0", "a\u2028b", "c\x85", "10\xa0000"]
    assert read_vectors(write_file("".join(f"{word} 1 2\n" for word in words))).words == words


def test_max_entries_stops_reading(write_file):
    assert read_vectors(write_file("900 1\na 1\nb 2\nbroken"), 2).words == ["a", "b"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no vectors"),
        ("a 1 2\n\nb 1\n", ":3: expected a word and 2 numbers"),
        ("a 1 2\nb 1 2 3\n", ":2: expected a word and 2 numbers"),
        ("a 1 2\nb 1,5 2\n", ":2: expected"),
        ("a 1 2\nb nan 2\n", ":2: .* not finite"),
        ("a 1 2\nb 1e99 2\n", ":2: .* not finite"),
        ("just some words\n", ":1: expected a word and then numbers"),
        ("the 0,1 0,3\n" + GLOVE, ":1: expected a word and then numbers with a decimal point"),
        ("the 0,1 0.3\n" + GLOVE, ":1: expected"),
        ("My vectors\n\n4 3\n" + GLOVE, ":1: expected"),
        ("a 1 2\n3 4\n", ":2: expected a word and 2 numbers"),
        ("a 1 2\n  3,5 4\n", ":2: expected a word and 2 numbers"),
        ("a 1 2\nété 3 4\n".encode("latin-1"), ":2: this is not UTF-8"),
        ("a 0,5 1,5\n" * 9, "numbers with a decimal point"),
        ("Vectors 2024\na 1 2\n", ":2: expected a word and 1 numbers, as in line 1"),
        ("3 2\na 1 2\n", "declares 3 vectors, but the file has 1"),
        (b"1 2\na \x00\x00\x80\xbf\x00\x00\x80\xbf", ":2: .*binary"),
        (gzip.compress(GLOVE.encode(), mtime=0)[:-9], "can't read"),
    ],
)
def test_errors_name_line(content, message, write_file):
    with pytest.raises(InputError, match=message):
        read_vectors(write_file(content))


@pytest.mark.parametrize("header", [b"3 2\n", b""])
@pytest.mark.parametrize("index", [0, 1, 2])
@pytest.mark.parametrize("word", [b" ", b"\t", "aș".encode()[:-1], "猫猫".encode()[:-1]])
def test_unusable_word_is_skipped_and_counted(header, index, word, write_file):
    lines = [b"the 0.1 0.2\n", b"otter 0.5 0.6\n"]
    lines.insert(index, word + b" 0.3 0.4\n")
    vectors = read_vectors(write_file(header + b"".join(lines)))
    assert (vectors.words, vectors.skipped_count) == (["the", "otter"], 1)
    np.testing.assert_allclose(vectors.table, [[0.1, 0.2], [0.5, 0.6]])
