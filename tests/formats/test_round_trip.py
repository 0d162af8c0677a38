import conllu
import pytest
from xopen import xopen

import transparse
from tests.support import EN_TEST, RO_TEST, convert_to_tabs, get_data_parameters, read_corpus

CONLLU = (
    convert_to_tabs("""
    # newdoc
    # sent_id = s1
    1-2 del _ _ _ _ _ _ _ SpaceAfter=No
    1 de de ADP _ _ 3 case 3:case _
    2 el el DET _ _ 3 det 3:det _
    2.1 gone go VERB _ _ _ _ 3:conj _
    3 NEW~YORK _ PROPN _ _ 0 root 0:root _
    4 # # SYM _ _ 3 punct 3:punct _
    5 _ _ SYM _ _ 3 punct 3:punct A=BREAKS
    """)
    .replace("~", " ")
    .replace("BREAKS", "x\u2028y\x85z\xa0")
)
TEXTS = {
    "conllu": CONLLU,
    "conllu-plus": convert_to_tabs(
        "# global.columns = ID FORM UPOS MY:NE\n1 Ana PROPN B\n2 are VERB *"
    ),
    "conllu, with a header": (
        "# global.columns = ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC\n" + CONLLU
    ),
    "conllu, with an underscore prefix": convert_to_tabs("1 _Ana _ PROPN _ _ 0 root _ _"),
    "conllu, with a space as a word": "1\t \t \tX\t_SP\t_\t0\troot\t_\t_\n\n",
    "conllx, with an underscore prefix": convert_to_tabs("1 _Ana _ N Np _ 0 ROOT _ _"),
    "up, with an underscore prefix": convert_to_tabs("1 _go go VERB _ _ 0 root _ _ go.01 V"),
    "corenlp": convert_to_tabs("1 Otters otter NNS O 2 nsubj\n2 swim swim VBP O 0 ROOT"),
    "corenlp, for parsing": convert_to_tabs("1 Otters otter NNS O _ _\n2 swim swim VBP O _ _"),
    "conllx": convert_to_tabs("1 Ana _ N Np _ 2 subj _ _\n2 are _ V Vm _ 0 ROOT _ _"),
    "conllx, for parsing": convert_to_tabs("1 Ana _ N Np _\n2 are _ V Vm _"),
    "conll09": convert_to_tabs(
        "1 I i i N N _ _ 2 2 S S _ _ A0|A1\n2 go go go V V _ _ 0 0 R R Y go.01 _"
    ),
    "conll09, blind": convert_to_tabs("1 I i i N N _ _ _ _ _ _ _\n2 go go go V V _ _ _ _ _ _ Y"),
    "conll09, blind with FORM equal to PPOS": convert_to_tabs("1 . . . . . _ _ _ _ _ _ _"),
    "up": convert_to_tabs("1 I I PRON _ _ 2 nsubj _ _ _ ARG0\n2 go go VERB _ _ 0 root _ _ go.01 V"),
    "up-multilingual": convert_to_tabs(
        "1 Je je PRON _ _ 2 nsubj _ _ A0\n2 vais al VERB _ _ 0 root Y go.01 _"
    ),
}


@pytest.mark.parametrize("name", TEXTS)
def test_format_is_detected_and_round_trips(name, write_file):
    path = write_file(TEXTS[name])
    sentences = read_corpus(path)
    transparse.write(sentences, path)
    assert sentences[0].format == name.partition(",")[0]
    assert path.read_bytes().decode() == TEXTS[name]


def read_prefix(path, sentence_count=200):
    """Return the bytes of the first sentences of a corpus, which may be compressed."""
    with xopen(path, "rb") as stream:
        *blocks, remainder = stream.read().split(b"\n\n", sentence_count)
    is_truncated = len(blocks) == sentence_count
    return b"\n\n".join([*blocks, b"" if is_truncated else remainder])


@pytest.mark.parametrize(
    "path",
    [
        RO_TEST,
        EN_TEST,
        *get_data_parameters("*/*/test.conll*", "samples/*.*", "scorer-cases/*.conll09"),
    ],
)
def test_real_corpora_round_trip(path, write_file, tmp_path):
    expected = read_prefix(path)
    transparse.write(transparse.read(write_file(expected)), tmp_path / "out")
    assert (tmp_path / "out").read_bytes() == expected


@pytest.mark.parametrize("path", [RO_TEST, *get_data_parameters("trees/en_ewt/dev.*")])
def test_words_match_conllu_library(path, write_file):
    content = read_prefix(path)
    expected = [
        [
            (token["form"], token["upos"], token["head"], token["deprel"])
            for token in tokens
            if type(token["id"]) is int
        ]
        for tokens in conllu.parse(content.decode())
    ]
    actual = [
        [(word.form, word.upos, word.head, word.deprel) for word in sentence]
        for sentence in read_corpus(write_file(content))
    ]
    assert actual == expected


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz", ".zst"])
def test_suffix_selects_compression(suffix, tmp_path):
    path = tmp_path / f"out{suffix}"
    transparse.write(read_corpus(RO_TEST), path)
    assert path.stat().st_size < RO_TEST.stat().st_size / 2
    assert read_corpus(path) == read_corpus(RO_TEST)


def test_failed_write_leaves_only_original_file(write_file, tmp_path):
    def generate_then_fail():
        yield from read_corpus(RO_TEST)
        raise transparse.InputError("halfway")

    path = write_file("precious")
    with pytest.raises(transparse.InputError):
        transparse.write(generate_then_fail(), path)
    assert [entry.read_text() for entry in tmp_path.iterdir()] == ["precious"]


def test_lone_surrogate_is_not_written(tmp_path):
    transparse.write([transparse.Sentence.from_words(["한"])], tmp_path / "out")
    with pytest.raises(transparse.InputError, match="surrogate"):
        transparse.write([transparse.Sentence.from_words(["a\udcff"])], tmp_path / "out")
    assert read_corpus(tmp_path / "out")[0][0].form == "한"
