import pytest

import transparse
from tests.support import read_corpus
from transparse import InputError

TEXT = "#\tSYM\t2\tdep\n1\tNUM\t0\troot\n\n3-4\tNUM\t0\troot\n\nNew York\tPROPN\t0\troot\n\n"


@pytest.mark.parametrize("width", [2, 4])
def test_round_trip_at_each_width(width, write_file, tmp_path):
    text = "\n".join("\t".join(line.split("\t")[:width]) for line in TEXT.split("\n"))
    sentences = read_corpus(write_file("\ufeff\n" + text.replace("\n", "\r\n")))
    assert [word.form for sentence in sentences for word in sentence] == [
        "#",
        "1",
        "3-4",
        "New York",
    ]
    transparse.write(sentences, tmp_path / "out")
    assert (tmp_path / "out").read_text() == text
    assert transparse.convert(sentences[0], "conllu").column("id") == ("1", "2")


def test_space_separators_require_heads(write_file):
    assert read_corpus(write_file("Ana N 2 subj\nare V 0 root\n"))[0].heads() == [2, 0]
    with pytest.raises(InputError, match=":1: this is not"):
        read_corpus(write_file("two words\nof text\n"))


def test_short_line_error_names_line(write_file):
    with pytest.raises(InputError, match=":2: 3 columns, but expected 4"):
        read_corpus(write_file(TEXT.replace("\t0\troot", "\t0", 1)))


def test_two_word_title_is_skipped(write_file):
    text = "Ana\tN\t2\tsubj\nare\tV\t0\tROOT\n"
    assert read_corpus(write_file("My corpus\n\n" + text)) == read_corpus(write_file(text))
    assert read_corpus(write_file(f"{text}\n\ufeff{text}")) == read_corpus(write_file(text)) * 2


def test_tab_padded_title_is_skipped(write_file):
    text = "Ana\tN\t2\tsubj\nare\tV\t0\tROOT\n"
    assert read_corpus(write_file("My corpus\t\t\t\n\t\t\t\n" + text)) == read_corpus(
        write_file(text)
    )


def test_missing_blank_lines_are_rejected(write_file):
    path = write_file("Ana\tN\t2\tsubj\nare\tV\t0\troot\n" * 3)
    with pytest.raises(InputError, match="several sentences, which need a blank line"):
        read_corpus(path)
    assert len(next(transparse.read(path, format="malt-tab"))) == 6
