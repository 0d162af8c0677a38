import gzip

import pytest

import transparse
from tests.support import RO_TEST, read_corpus
from transparse import InputError
from transparse.formats import Conversion

XML = """<?xml version="1.0" encoding="ISO-8859-2"?>
<!DOCTYPE DGAdoc SYSTEM "dga.dtd">
<DGAdoc>
<s>
  <tok><orth>Şi</orth><ordno>1</ordno><ctag>conj.
    coord.</ctag><syn><head>2</head><reltype>rel. conj.</reltype></syn></tok>
  <tok>
    <orth> R&amp;D </orth><ordno>2</ordno><ctag>verb</ctag>
    <syn><head>3</head><reltype>predicat</reltype></syn>
  </tok>
</s>
</DGAdoc>
"""
EXPECTED_WORDS = [("Şi", "conj. coord.", 2, "rel. conj."), ("R&D", "verb", 0, "predicat")]
UTF8_XML = XML.replace("ISO-8859-2", "UTF-8")


def get_word_fields(sentences):
    return [
        (word.form, word.upos, word.head, word.deprel)
        for sentence in sentences
        for word in sentence
    ]


@pytest.mark.parametrize(
    "content",
    [
        XML.encode("latin2"),
        "\ufeff" + UTF8_XML.replace("\n", "\r\n"),
        "\ufeff\n \n" + UTF8_XML,
        gzip.compress(UTF8_XML.encode()),
    ],
)
def test_root_id_round_trips(content, write_file, tmp_path):
    write_file("not a DTD, and never read", "dga.dtd")
    assert get_word_fields(read_corpus(write_file(content))) == EXPECTED_WORDS
    transparse.write(read_corpus(write_file(content)), tmp_path / "out")
    assert "<head>3</head>" in (tmp_path / "out").read_text("utf-8")
    assert get_word_fields(read_corpus(tmp_path / "out")) == EXPECTED_WORDS


def test_directory_is_read_in_file_name_order(write_file, tmp_path):
    for name, content in {
        "b.XML": UTF8_XML.replace("Şi", "b"),
        "a.xml": UTF8_XML,
        "dga.dtd": "x",
    }.items():
        write_file(content, name)
    assert [sentence[0].form for sentence in read_corpus(tmp_path)] == ["Şi", "b"]


def test_explicit_encoding(write_file):
    assert (
        get_word_fields(transparse.read(write_file(UTF8_XML.encode("latin2")), encoding="latin2"))
        == EXPECTED_WORDS
    )
    assert (
        get_word_fields(transparse.read(write_file(UTF8_XML.encode("utf-16")), encoding="utf-16"))
        == EXPECTED_WORDS
    )


def test_undeclared_encoding_error_names_option(write_file):
    with pytest.raises(InputError, match=r":7: .* --encoding"):
        read_corpus(write_file(("\n\n" + UTF8_XML).encode("latin2")))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("</s>", "", ":12: bad XML"),
        ("<ordno>2", "<ordno>5", ":7: expected <ordno> 2"),
        ("<head>3", "<head>9", ":7: HEAD '9'"),
        ("<orth>Şi</orth>", "", ":5: .*no <orth>"),
        ("&amp;", "&abreve;", ":8: the entity &abreve;"),
        ('SYSTEM "dga.dtd"', '[<!ENTITY a "b">]', ":2: XML may not declare entities"),
        ("<s>", "", ":5: <tok> must be inside <s>"),
        ("<DGAdoc>", "<html>", ":3: expected <DGAdoc>"),
        ("<s>", "<s>" * 200, "nest at most"),
    ],
)
def test_errors_name_line(old, new, message, write_file):
    with pytest.raises(InputError, match=message):
        get_word_fields(read_corpus(write_file(UTF8_XML.replace(old, new))))


@pytest.mark.parametrize("format", ["dga", "malt-tab"])
def test_train_and_parse_preserve_format(format, cli, in_process_solver):
    cli("convert", RO_TEST, "--to", format, "-o", "treebank")
    assert get_word_fields(read_corpus("treebank")) == get_word_fields(read_corpus(RO_TEST))
    assert cli("train", "--system", "arc-eager", "treebank", "-o", "model").exit_code == 0
    assert cli("parse", "model", "treebank", "-o", "parsed").exit_code == 0
    assert read_corpus("parsed")[0].format == format
    assert transparse.evaluate(read_corpus("treebank"), read_corpus("parsed"))["las"] > 80
    with pytest.raises(InputError, match="cannot represent roles"):
        transparse.write([read_corpus("parsed")[0].with_frames([])], "out")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("<DGAdoc>", '<DGAdoc version="1">'),
        ("<s>", "<header>licence</header><s>"),
        ("<s>", '<s id="a7">'),
        ("</ctag>", "</ctag><lemma>a</lemma>"),
        ("<head>3", '<head type="a">3'),
        ("</s>", "</s><footer/>"),
    ],
)
def test_other_markup_is_counted_as_dropped(old, new, write_file, tmp_path):
    path = write_file(UTF8_XML.replace(old, new))
    assert get_word_fields(read_corpus(path)) == EXPECTED_WORDS
    for format in ("dga", "conllu"):
        conversion = Conversion(format)
        conversion.write(read_corpus(path), tmp_path / "out")
        assert conversion.lost == {"OTHER MARKUP": 1}
        with pytest.raises(transparse.OutputError, match="would change or drop OTHER MARKUP"):
            conversion.write(read_corpus(path), path)
