from itertools import islice

import pytest

import transparse
from tests.support import EN_TEST, convert_to_tabs, get_data_parameters, read_corpus
from transparse import Frame, Role
from transparse.formats import Conversion

TEXT = convert_to_tabs("""
    1 Ana ana NNP NNP Ana ana NNP 2 SBJ _ A0 _
    2 sold sell VBD VBN sold sell VBD 0 ROOT sell.01 _ _
    3 hand-made hand-made JJ JJ hand hand NN 5 HMOD _ _ AM-MNR
    4 _ _ _ _ - - HYPH 3 HYPH _ _ _
    5 _ _ _ _ made make VBN 6 NMOD make.01 _ _
    6 rugs rug NNS NNS rugs rug NNS 2 OBJ _ A1 A1
""")


def test_split_columns_are_word_fields(write_file):
    (sentence,) = read_corpus(write_file(TEXT))
    assert sentence.format == "conll08"
    assert sentence[4][:4] == (5, "made", "make", "VBN")
    assert sentence.frames == [
        Frame(2, "sell.01", [Role(1, "A0"), Role(6, "A1")]),
        Frame(5, "make.01", [Role(3, "AM-MNR"), Role(6, "A1")]),
    ]
    (conversion := Conversion("up"))(sentence)
    assert set(conversion.lost) == {"FORM", "LEMMA", "GPOS", "PPOS"}


@pytest.mark.parametrize("width", [8, 10, 13])
def test_round_trip_at_each_width(width, write_file, tmp_path):
    text = "\n".join("\t".join(line.split("\t")[:width]) for line in TEXT.split("\n"))
    sentences = read_corpus(write_file("\ufeff" + text.replace("\n", "\r\n")))
    transparse.write(sentences, tmp_path / "out")
    assert (sentences[0].format, (tmp_path / "out").read_text()) == ("conll08", text)


def test_blind_file_is_labeled_with_roles(write_file, get_trained_model, tmp_path):
    transparse.write(read_corpus(EN_TEST), tmp_path / "full", format="conll08")
    lines = (tmp_path / "full").read_text().split("\n")
    blind = read_corpus(write_file("\n".join("\t".join(line.split("\t")[:8]) for line in lines)))
    parser = get_trained_model("roles").parser
    transparse.write(parser.pipe(blind), tmp_path / "out")
    parsed = read_corpus(tmp_path / "out")
    assert parsed[0].format == "conll08"
    assert [sentence.frames for sentence in parsed] == [
        sentence.frames for sentence in parser.pipe(read_corpus(EN_TEST))
    ]


@pytest.mark.filterwarnings("ignore::transparse.formats.ConversionWarning")
@pytest.mark.parametrize("to", ["conll08", "up", "up-multilingual"])
@pytest.mark.parametrize("path", get_data_parameters("srl/*/dev.conll09*", "samples/*.*"))
def test_real_frames_round_trip(path, to, tmp_path):
    sentences = [sentence for sentence in islice(transparse.read(path), 200) if sentence.has_roles]
    transparse.write(sentences, tmp_path / "out", format=to)
    written = read_corpus(tmp_path / "out")
    assert written[0].format == to
    assert [sentence.bare_frames for sentence in written] == [
        sentence.bare_frames for sentence in sentences
    ]
