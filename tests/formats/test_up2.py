"""Stored spans, and Universal Propositions 2.0."""

import attrs
import pytest

import transparse
from tests.support import convert_to_tabs, read_corpus
from transparse import Frame, InputError, Role, Sentence
from transparse.formats import Conversion

HEADER = "# global.columns = ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC"
ROLE_TITLES = " UP:PRED UP:ARGHEADS UP:ARGSPANS\n"
MERGED = (HEADER + ROLE_TITLES) + convert_to_tabs("""
    # sent_id = s1
    1 The the DET DT _ 2 det _ _ _ _ _
    2-3 dog's _ _ _ _ _ _ _ _ _ _ _
    2 dog dog NOUN NN _ 4 nsubj _ _ _ _ _
    3 's be AUX VBZ _ 4 aux _ _ be.03 _ _
    4 eating eat VERB VBG _ 0 root _ _ eat.01 ARG0:2|ARG1:6 ARG0:1-2|ARG1:6-6
    5 my my PRON PRP$ _ 6 nmod _ _ _ _ _
    6 lunch lunch NOUN NN _ 4 obj _ _ _ _ _
    """)
STAND_OFF = ("# global.columns = ID" + ROLE_TITLES) + convert_to_tabs("""
    # sent_id = s1
    1 _ _ _
    2-3 _ _ _
    2 _ _ _
    3 be.03 _ _
    4 eat.01 ARG0:2|ARG1:6 ARG0:1-2|ARG1:6-6
    5 _ _ _
    6 _ _ _
    """)
SPANS = [("ARG0", (1, 2)), ("ARG1", (6, 6))]


def list_spans(frames):
    return [(role.label, role.span) for frame in frames for role in frame.roles]


@pytest.fixture
def sentence(write_file):
    return read_corpus(write_file(MERGED))[0]


@pytest.mark.parametrize("text", [MERGED, STAND_OFF])
@pytest.mark.parametrize("has_header", [True, False])
def test_file_is_detected_and_written_back(text, has_header, write_file):
    path = write_file(text if has_header else text.partition("\n")[2])
    (sentence,) = read_corpus(path)
    assert (sentence.format, list_spans(sentence.bare_frames)) == ("up2", SPANS)
    transparse.write([sentence], path)
    assert path.read_text() == text


def test_file_cannot_mix_column_layouts(sentence, write_file, tmp_path):
    with pytest.raises(InputError, match="other columns than the first"):
        transparse.write([sentence, *read_corpus(write_file(STAND_OFF))], tmp_path / "out")


def test_stored_span_takes_precedence_over_tree(sentence):
    assert [role.phrase for role in sentence.frames[1].roles] == ["The dog", "lunch"]
    conversion = Conversion("up")
    converted = conversion(sentence)
    assert [role.phrase for role in converted.frames[1].roles] == ["The dog", "my lunch"]
    assert conversion.lost == {"spans": 2}
    assert list_spans(transparse.convert(converted, "up2").bare_frames)[1] == ("ARG1", (5, 6))


@pytest.mark.parametrize("format", ["conllu", "conll09", "up"])
def test_given_spans_are_written_by_default(format, tmp_path):
    sentence = transparse.convert(Sentence.from_words(list("abcdef")), format)
    roles = [Role(span[1], label, span=span) for label, span in reversed(SPANS)]
    labeled = sentence.with_frames([Frame(4, "eat.01", roles)])
    transparse.write([labeled, sentence.with_frames([])], tmp_path / "out")
    first, second = read_corpus(tmp_path / "out")
    assert (list_spans(first.frames), second.frames) == (SPANS, [])
    conversion = Conversion(format, keep_roles=True)
    conversion.write([labeled], tmp_path / "out")
    assert read_corpus(tmp_path / "out")[0].frames == labeled.frames
    assert conversion.lost == {"spans": 2}


def test_spans_from_tree_are_not_stored(sentence):
    sentence = Conversion("conll09")(sentence)
    first, second = sentence.frames
    edited = sentence.with_frames([first, attrs.evolve(second, roles=second.roles[:1])])
    assert not edited.has_spans


def test_renaming_keeps_spans(sentence):
    (renamed,) = transparse.rename([sentence], {"role": {"ARG1": "A1"}})
    assert list_spans(renamed.bare_frames) == [SPANS[0], ("A1", (6, 6))]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("A:2|A:6\tA:5-6", [(2, None), (6, (5, 6))]),
        ("A:6\tA:1-2|A:5-6", [(2, (1, 2)), (6, (5, 6))]),
        ("_\tA:1-2|B:5-6", [(2, (1, 2)), (6, (5, 6))]),
        ("B:6|V:4|A:2\tA:1-2|V:4-4|B:5-6", [(2, (1, 2)), (6, (5, 6))]),
    ],
)
def test_heads_are_paired_with_spans(cells, expected, write_file):
    text = MERGED.replace("ARG0:2|ARG1:6\tARG0:1-2|ARG1:6-6", cells)
    roles = read_corpus(write_file(text))[0].bare_frames[1].roles
    assert [(role.argument, role.span) for role in roles] == expected


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("6-6", "6-7", "from 1 to 6, not 'ARG1:6-7'"),
        ("1-2", "2-1", "not 'ARG0:2-1'"),
        ("ARG0:2|", "ARG0|", "not 'ARG0'"),
        ("ARG0:2|", "ARG0:1-2|", "head must be one word"),
        ("eat.01", "_", "roles, but no roleset"),
    ],
)
def test_invalid_role_is_reported_with_its_line(old, new, message, write_file):
    (sentence,) = read_corpus(write_file(MERGED.replace(old, new)))
    with pytest.raises(InputError, match=f":7 .*{message}"):
        sentence.to_dict()


@pytest.mark.parametrize("span", [(0, 1), (2, 1), (1, 7)])
def test_invalid_span_is_rejected(span, sentence):
    with pytest.raises(InputError, match="span"):
        sentence.with_frames([Frame(4, "eat.01", [Role(1, "A", span=span)])])
