"""Any input is either read completely or rejected with its line number."""

import re
from contextlib import suppress
from operator import attrgetter

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import transparse
from tests.formats.support import mutate_texts
from tests.formats.test_conll08 import TEXT as CONLL08
from tests.formats.test_dga import UTF8_XML
from tests.formats.test_propbank import TEXT as PROPBANK
from tests.formats.test_round_trip import TEXTS
from tests.formats.test_up2 import MERGED, STAND_OFF
from tests.support import read_corpus
from transparse import InputError
from transparse.formats import OUTPUT_FORMATS, Conversion
from transparse.formats.record_formats import RECORD_FORMATS
from transparse.formats.word_vectors import read_vectors

SEED_TEXTS = [*TEXTS.values(), CONLL08, UTF8_XML, "Ana\tN\t2\tsubj\nare\tV\t0\tROOT\n\n"]
SEED_TEXTS += [PROPBANK, MERGED, STAND_OFF]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("properties") / "input"


def check_corpus(path, text, to):
    path.write_bytes(text.encode())
    try:
        sentences = read_corpus(path)
    except InputError as error:
        assert re.match(rf"{re.escape(str(path))}:\d+: ", str(error))  # noqa: PT017
        return
    for sentence in sentences:
        for accessor in (list, type(sentence).heads, attrgetter("frames")):
            with suppress(InputError):
                accessor(sentence)
    for format in (sentences[0].format if sentences else "conllu", to):
        try:
            Conversion(format).write(sentences, path, overwrite=True)
        except InputError:
            continue
        if format not in RECORD_FORMATS:
            written = transparse.read(path, format=format)
            assert list(filter(None, map(len, written))) == list(filter(None, map(len, sentences)))


@settings(max_examples=200)
@given(
    text=mutate_texts(SEED_TEXTS),
    to=st.sampled_from([name for name in OUTPUT_FORMATS if name != "conllu-plus"]),
)
def test_mutated_corpus_is_rejected_or_round_trips(path, text, to):
    check_corpus(path, text, to)


@given(text=mutate_texts(["2 3\na 1 2 3\nb 4 5e1 -6\n", ". . . 1.5 2\n  3 4\n7 1 2\n"]))
def test_mutated_vectors_are_rejected_or_read(path, text):
    path.write_bytes(text.encode())
    with suppress(InputError):
        words, table, _ = read_vectors(path)
        assert len(words) == len(table) > 0 < table.shape[1]


special_characters = st.sampled_from("#_-1.\xa0\x85\u2028\x0b\x0c\x1c\ufeff\u3000")
characters = special_characters | st.characters(codec="utf-8", exclude_characters="\t\n\r ")
cells = st.lists(st.text(characters, min_size=1, max_size=3), min_size=1, max_size=2).map(" ".join)


@given(
    sentences=st.lists(st.lists(cells, min_size=1, max_size=3), min_size=1, max_size=3),
    prefix=st.sampled_from(["", "\ufeff", "\n", "My corpus\n", "\ufeffMy corpus\t\t\n\n"]),
    line_suffix=st.sampled_from(["", "\t", " ", "\t\t "]),
    separator=st.sampled_from(["\n\n", "\n\n\n", "\n \t\n", "\n\xa0\n"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    has_final_separator=st.booleans(),
)
def test_cells_are_preserved_across_file_variants(
    path, sentences, prefix, line_suffix, separator, newline, has_final_separator
):
    template = "{0}\t{1}\t{1}\tX\t_\t_\t0\troot\t_\t{1}" + line_suffix
    blocks = (
        "\n".join(template.format(word_id, cell) for word_id, cell in enumerate(sentence_cells, 1))
        for sentence_cells in sentences
    )
    path.write_bytes(
        (prefix + separator.join(blocks) + separator * has_final_separator)
        .replace("\n", newline)
        .encode()
    )
    actual = [
        [(word.form, word.lemma, word.misc) for word in sentence] for sentence in read_corpus(path)
    ]
    assert actual == [[(cell,) * 3 for cell in sentence_cells] for sentence_cells in sentences]


forms = cells | st.sampled_from([" ", "  ", "_Ana", "_", "0", "1", "1-2", "Y", "ID", "<!--"])


@pytest.mark.parametrize("format", ["conllu", "conllx", "up", "corenlp"])
@settings(max_examples=25)
@given(sentences=st.lists(st.lists(forms, min_size=1, max_size=3), min_size=1, max_size=2))
@example(sentences=[["_Ana"]])
@example(sentences=[[" "]])
def test_format_detection_preserves_written_forms(path, format, sentences):
    written = map(transparse.Sentence.from_words, sentences)
    transparse.write(written, path, format=format, overwrite=True)
    assert [list(sentence.column("form")) for sentence in read_corpus(path)] == sentences
