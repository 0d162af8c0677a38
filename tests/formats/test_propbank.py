"""PropBank's layout of brackets."""

import pytest

import transparse
from tests.support import get_data_parameters, read_corpus
from transparse import Frame, InputError, Role, Sentence
from transparse.formats import Conversion

DOCUMENT = "google/ewt/email/00/a_1.xml"
TEXT = "".join(
    f"{DOCUMENT}  {line}\n" if line else "\n"
    for line in [
        "0  0  The   DT   (TOP(S(NP*  -     -           (ARG0*   *",
        "0  1  dog   NN   *)          -     -           *)       *",
        "0  2  gave  VBD  (VP*        give  give_up.07  (V*      *",
        "0  3  up    RP   (PRT*)      -     -           *)       *",
        "0  4  its   PRP$ (NP*        -     -           (ARG1*   (ARG0*)",
        "0  5  hunt  NN   *))))       chase hunt.01     *)       (V*) ",
        "",
        "1  0  Woof  UH   (TOP*)      -     -",
        "",
    ]
)
SPANS = [[("ARG0", (1, 2)), ("ARG1", (5, 6))], [("ARG0", (5, 5))]]


def list_spans(sentence):
    return [[(role.label, role.span) for role in frame.roles] for frame in sentence.frames]


def read_brackets(path):
    return [line.split()[8:] for line in path.read_text().splitlines()]


@pytest.mark.parametrize(
    "text", [TEXT, TEXT.replace("\n", "\r\n"), "\ufeff" + TEXT, "My roles\n" + TEXT]
)
def test_file_is_detected_and_written_back(text, write_file, tmp_path):
    first, second = read_corpus(write_file(text))
    assert (first.format, first[2].form, first[2].xpos) == ("propbank", "gave", "VBD")
    assert (list_spans(first), second.has_roles, second.frames) == (SPANS, True, [])
    transparse.write([first, second], tmp_path / "out")
    assert (tmp_path / "out").read_text() == TEXT


@pytest.mark.parametrize("path", get_data_parameters("srl/en_ewt_spans/dev.gold_conll.gz"))
def test_real_corpus_agrees_with_its_up2_version(path):
    expected = read_corpus(path.with_name("dev.conllup.gz"))
    assert list(map(list_spans, read_corpus(path))) == list(map(list_spans, expected))


def test_renaming_changes_only_labels(write_file, tmp_path):
    renamed = transparse.rename(read_corpus(write_file(TEXT)), {"role": {"ARG1": "A1"}})
    transparse.write(renamed, tmp_path / "out")
    assert (tmp_path / "out").read_text().split() == TEXT.replace("ARG1", "A1").split()


def test_conversion_to_up2_counts_losses_and_invents_no_heads(write_file):
    sentence, conversion = read_corpus(write_file(TEXT))[0], Conversion("up2")
    converted = conversion(sentence)
    assert (list_spans(converted), converted.is_blank("argheads")) == (SPANS, True)
    assert conversion.lost == {
        **dict.fromkeys(["DOCUMENT", "SENTENCE_INDEX", "CONSTITUENTS"], 6),
        **{"predicate spans": 1, "frame files": 1},
    }
    for source in (sentence, converted):
        with pytest.raises(InputError, match=r"head word.*--merge"):
            transparse.convert(source, "conll09")


def test_overlapping_spans_are_trimmed_and_counted(tmp_path):
    roles = [Role(1, "A", span=(1, 4)), Role(5, "B", span=(4, 6)), Role(5, "C", span=(5, 5))]
    sentence = Sentence.from_words([*"abcde", "f g"]).with_frames([Frame(3, "x.01", roles)])
    conversion = Conversion("propbank")
    conversion.write([sentence], tmp_path / "out")
    expected = ["(A*", "*)", "(V*)", "(B*", "*", "*)"]
    assert read_brackets(tmp_path / "out") == [*([cell] for cell in expected), []]
    assert conversion.lost == {"spans": 1, "roles": 1, "argument heads": 2, "spaces in FORM": 1}


def test_scores_identify_arguments_by_span_if_a_file_has_no_heads(write_file):
    gold = read_corpus(write_file(TEXT))[0]
    frames = [
        Frame(
            frame.predicate,
            frame.roleset,
            [Role(r.span[1], r.label, span=r.span) for r in frame.roles],
        )
        for frame in gold.frames
    ]
    predicted = Sentence.from_words(gold.column("form"), xpos=gold.column("xpos")).with_frames(
        frames
    )
    scores = transparse.evaluate([gold], [predicted])
    assert (scores["span_f1"], scores["labeled_f1"]) == (100, 100)
    for pair in ([gold], [predicted]), ([predicted], [gold]):
        assert transparse.analyze(*pair) == transparse.analyze([gold], [gold])


def test_predicted_tree_selects_up2(write_file, tmp_path):
    sentence = read_corpus(write_file(TEXT))[0].with_tree([2, 3, 0, 3, 6, 3], ["dep"] * 6)
    with pytest.warns(transparse.formats.ConversionWarning, match="CONSTITUENTS"):
        transparse.write([sentence], tmp_path / "out")
    (restored,) = read_corpus(tmp_path / "out")
    assert restored.column("argheads")[2] == "ARG0:2|ARG1:6"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("*)       (V*) ", "*  (V*)", r":5: \(ARG1\* is never closed"),
        ("(ARG0*   *", "*  *", r":2: expected \*, \(LABEL\*"),
        ("(V*      *", "(V(A*  *", r":3: expected .* found '\(V\(A\*'"),
        ("*)       (V*) ", "*)  *", r":6: hunt.01 has no \(V\*\)"),
        ("hunt.01", "-", ":1: 1 rolesets, but 2 columns"),
        ("0  3  up", "0  4  up", ":4: expected .* 0 3', found"),
        ("(PRT*)  ", "", ":4: 9 columns, but expected 10"),
    ],
)
def test_invalid_sentence_is_reported_with_its_line(old, new, message, write_file):
    with pytest.raises(InputError, match=message):
        read_corpus(write_file(TEXT.replace(old, new)))
