import gzip

import pytest

import transparse
from tests.support import EN_TEST, RO_TEST, convert_to_tabs, read_corpus
from transparse import InputError
from transparse.formats.reader import read_chunks

FILE_VARIANTS = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "BOM": lambda text: "\ufeff" + text,
    "no final newline": str.rstrip,
    "extra blank lines": lambda text: "\n\n" + text.replace("\n\n", "\n\n \t\n\n"),
    "trailing tabs": lambda text: text.replace("_\n", "_\t\n"),
    "trailing spaces": lambda text: text.replace("_\n", "_ \n"),
    "a title": lambda text: "Corpus, 2nd part\t\t\n2024 edition\n\n" + text,
    "column names": lambda text: "ID\tFORM\tLEMMA\n" + text,
    "every line padded": lambda text: text.replace("\n", "\t\t\n"),
    "empty cells": lambda text: text.replace("\t_\t", "\t\t"),
    "joined by cat": lambda text: text.replace("\n\n", "\n\n\ufeff", 2),
    "a lone BOM": lambda text: text.replace("\n\n", "\n\n\ufeff\n", 1),
    "spaces for tabs": lambda text: text.replace("\t", "   "),
}


@pytest.mark.parametrize("path", [RO_TEST, EN_TEST])
@pytest.mark.parametrize("variant", FILE_VARIANTS)
def test_file_variants_read_identically(path, variant, write_file):
    assert read_corpus(write_file(FILE_VARIANTS[variant](path.read_text("utf-8")))) == read_corpus(
        path
    )


VALID_SENTENCE = convert_to_tabs("1 a a X _ _ 0 root _ _\n2 b b X _ _ 1 dep _ _")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (VALID_SENTENCE + VALID_SENTENCE.replace("\tdep", ""), r"input.txt:5: 9 columns"),
        (VALID_SENTENCE + VALID_SENTENCE.replace("2\t", "3\t"), r"input.txt:5: expected ID 2"),
        (VALID_SENTENCE[:-1] + VALID_SENTENCE, r"input.txt:3: .* blank line between"),
        (
            VALID_SENTENCE + VALID_SENTENCE.replace("\n2", "\n\n2"),
            r"input.txt:6: .* middle of a sentence",
        ),
        (
            VALID_SENTENCE + VALID_SENTENCE.replace("dep\t_\t_", "dep\t\t"),
            r":5: 8 columns.* write _ in an empty cell",
        ),
        (VALID_SENTENCE + "1-2\t\n" + VALID_SENTENCE, r"input.txt:4: 1 columns"),
        (
            VALID_SENTENCE.replace("1\ta", "0\ta").replace("2\tb", "1\tb"),
            ":1: .*IDs must start at 1",
        ),
        (
            VALID_SENTENCE + "0\tROOT" + "\t_" * 8 + "\n" + VALID_SENTENCE,
            ":4: .*IDs must start at 1",
        ),
        ("0\tAna\n1\tare\n", ":1: this is not CoNLL-U"),
        (convert_to_tabs("1 a a X _ _ 0\n2 b b X _ _ 1"), ":1: this is not CoNLL-U"),
        ("Just some text.\n", r"input.txt:1: this is not CoNLL-U"),
        (
            (VALID_SENTENCE + VALID_SENTENCE.replace("b", "é")).encode("latin-1"),
            r"input.txt:5: .* --encoding",
        ),
        (gzip.compress(VALID_SENTENCE.encode(), mtime=0)[:-12], r"input.txt: can't read"),
    ],
)
def test_errors_name_line(text, message, write_file):
    with pytest.raises(InputError, match=message):
        read_corpus(write_file(text))


def test_range_line_is_normalized(write_file):
    text = "1-2\tab" + "\t_" * 8 + "\n" + VALID_SENTENCE
    assert read_corpus(write_file(text.replace("\n", " \t\n"))) == read_corpus(write_file(text))


def test_explicit_encoding(write_file):
    path = write_file(RO_TEST.read_text("utf-8").encode("utf-16"))
    assert list(transparse.read(path, encoding="utf-16")) == read_corpus(RO_TEST)


def test_reading_is_lazy(write_file):
    sentences = transparse.read(write_file(VALID_SENTENCE * 500 + "1\tbroken\n"))
    assert len(next(sentences)) == 2
    with pytest.raises(InputError, match=":1501:"):
        list(sentences)


def test_sentence_over_word_limit_is_rejected(write_file):
    lines = (f"{word_id}\ta\ta\tX\t_\t_\t0\troot\t_\t_\n" for word_id in range(1, 30_000))
    with pytest.raises(InputError, match=":1: a sentence may have at most 10,000 words"):
        read_corpus(write_file("".join(lines)))


@pytest.mark.parametrize("last_cells", ["0:root\t_", "_\tSpaceAfter=No"])
def test_conllu_feature_outweighs_non_ud_tags(last_cells, write_file):
    template = "1\ta\ta\tN\tN\t_\t0\troot\t{}\n\n"
    assert read_corpus(write_file(template.format("_\t_") * 5))[0].format == "conllx"
    assert (
        read_corpus(write_file(template.format("_\t_") * 5 + template.format(last_cells)))[0].format
        == "conllu"
    )


@pytest.mark.parametrize("size", [1, 300, 5000])
def test_chunk_size_does_not_change_sentences(size, write_file):
    text = RO_TEST.read_text("utf-8").replace("\n1\t", "\n\n1\t", 5).replace("\n\n", "\n \n\n", 9)
    path = write_file(text * 8)
    chunks = [list(chunk.read_sentences()) for chunk in read_chunks(path, size=size)]
    assert len(chunks) > 10
    expected = next(read_chunks(path, size=2**30)).read_sentences()
    assert [
        (sentence, sentence.origin) for chunk_sentences in chunks for sentence in chunk_sentences
    ] == [(sentence, sentence.origin) for sentence in expected]


@pytest.mark.parametrize("repeat_count", [2, 30_000])
def test_missing_blank_lines_are_reported(repeat_count, write_file):
    with pytest.raises(InputError, match="blank line"):
        read_corpus(write_file(VALID_SENTENCE[:-1] * repeat_count))


def test_line_over_length_limit_is_rejected(write_file):
    with pytest.raises(InputError, match=":4: a line may have at most"):
        read_corpus(write_file(VALID_SENTENCE + VALID_SENTENCE.replace("a", "a" * 2**20)))


def test_space_separated_malt_tab_is_not_a_title(write_file):
    text = "Ana N 2 subj\nare V 0 root\n\nEl\tN\t2\tsubj\nvine\tV\t0\troot\n"
    assert [sentence.column("form") for sentence in read_corpus(write_file(text))] == [
        ("Ana", "are"),
        ("El", "vine"),
    ]


def test_range_form_may_start_with_no_break_space(write_file):
    line = "1-2\t\xa0b" + "\t_" * 8
    assert read_corpus(write_file(f"{line}\n{VALID_SENTENCE}"))[0].non_word_lines == ((0, line),)


def test_empty_cell_in_role_format_becomes_blank(write_file):
    assert (
        read_corpus(write_file("1\tgo\t\tVERB\t_\t_\t0\troot\t_\t_\tgo.01\tV\n"))[0][0].lemma == "_"
    )


def test_missing_blank_lines_are_reported_for_unequal_widths(write_file):
    template = "{} a a a N N _ _ 0 0 root root "
    lines = (
        template.format(1) + "_ _",
        template.format(1) + "Y a.01 _",
        template.format(2) + "_ _ A0",
    )
    with pytest.raises(InputError, match=r":2: .*need a blank line"):
        list(transparse.read(write_file(convert_to_tabs("\n".join(lines))), format="conll09"))


def test_utf16_without_bom_is_reported(write_file):
    with pytest.raises(InputError, match="--encoding"):
        read_corpus(write_file(VALID_SENTENCE.encode("utf-16-le")))


@pytest.mark.parametrize("codec", ["hex", "idna"])
def test_non_text_codec_is_rejected(codec):
    with pytest.raises(transparse.OptionError, match="unknown text encoding"):
        list(transparse.read(RO_TEST, encoding=codec))


@pytest.mark.parametrize(
    "continuation",
    ["b", "b c", "b\nc\nd", "3.1 million", "1990-1995 b", "1 of 2", "0 b", "b " * 10],
)
@pytest.mark.parametrize("preceding", ["", VALID_SENTENCE])
def test_line_break_in_comment_is_diagnosed(continuation, preceding, write_file):
    line_number = preceding.count("\n") + 2
    with pytest.raises(
        InputError, match=f":{line_number}: .*can't contain a line break"
    ) as error_info:
        read_corpus(write_file(f"{preceding}# text = a\n{continuation}\n{VALID_SENTENCE}"))
    assert "--format text" not in str(error_info.value)


@pytest.mark.parametrize("format", ["conllu", "conllx", "up", "corenlp", "malt-tab", "dga"])
@pytest.mark.parametrize("forms", [("a", " ", "b"), ("  ", "a", "b")])
def test_form_of_spaces_round_trips(format, forms, tmp_path):
    sentence = transparse.Sentence.from_words(forms, upos=["X"] * 3)
    transparse.write([sentence.with_tree([0, 1, 1], ["dep"] * 3)], tmp_path / "out", format=format)
    assert read_corpus(tmp_path / "out")[0].column("form") == forms


def test_space_in_other_columns_is_blank(write_file):
    (sentence,) = read_corpus(write_file("1\t a \t \tX\t \t_\t0\troot\t_\t_\n"))
    assert sentence[0][1:5] == ("a", "_", "X", "_")


def test_corenlp_columns(write_file):
    (sentence,) = read_corpus(
        write_file(convert_to_tabs("1 Otters otter NNS O 2 nsubj\n2 swim swim VBP O 0 ROOT"))
    )
    word = sentence[0]
    assert (word.form, word.lemma, word.upos) == ("Otters", "otter", "NNS")
    assert (word.head, word.deprel, sentence.column("ner")) == (2, "nsubj", ("O", "O"))


STANDARD_HEADER = "# global.columns = ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC\n"


def test_standard_header_is_omitted_once_roles_are_added(write_file, tmp_path):
    (sentence,) = read_corpus(write_file(STANDARD_HEADER + VALID_SENTENCE))
    frames = [transparse.Frame(1, "a.01", [transparse.Role(2, "ARG0")])]
    transparse.write([sentence.with_frames(frames)], tmp_path / "out")
    assert (tmp_path / "out").read_text().startswith("1\t")
    assert read_corpus(tmp_path / "out")[0].bare_frames == frames


def test_split_with_standard_header_writes_conllu(cli, write_file, working_directory):
    assert (
        cli("split", write_file(STANDARD_HEADER + VALID_SENTENCE * 20), "-o", "parts").exit_code
        == 0
    )
    paths = list((working_directory / "parts").iterdir())
    assert {path.suffix for path in paths} == {".conllu"}
    assert sum(len(read_corpus(path)) for path in paths) == 20
