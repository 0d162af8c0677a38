"""Joining roles that are published without words to their treebank."""

import re
import shutil

import pytest

import transparse
from tests.formats.test_propbank import SPANS, TEXT, list_spans
from tests.formats.test_up2 import MERGED, STAND_OFF
from tests.support import convert_to_tabs, read_corpus
from transparse import InputError

SKELETON = re.sub(r"(?m)^(\S+ +\d +\d +)\S+", r"\1[WORD]", TEXT)
EWT_TREEBANK = convert_to_tabs("""
    # sent_id = email-a_1-0001
    1 The the DET DT _ 2 det _ _
    2 dog dog NOUN NN _ 3 nsubj _ _
    3 gave give VERB VBD _ 0 root _ _
    4 up up ADP IN _ 3 compound _ _
    5 its its PRON PRP$ _ 6 nmod _ _
    6 hunt hunt NOUN NN _ 3 obj _ _
    """) + convert_to_tabs("# sent_id = email-a_1-0002\n1 Woof woof INTJ UH _ 0 root _ _")
TREEBANK = re.sub(r"(?m)(\t[^\t\n]*){3}$", "", MERGED.partition("\n")[2])


def test_stand_off_file_is_merged(cli, write_file):
    roles, treebank = write_file(STAND_OFF, "roles"), write_file(TREEBANK, "treebank")
    result = cli("convert", roles, "--merge", treebank)
    assert (result.stdout, result.stderr) == (MERGED, "Merged 1 of the treebank's 1 sentence.\n")


@pytest.mark.parametrize("archive_format", [None, "zip", "gztar"])
def test_skeletons_are_merged_from_directory_or_archive(archive_format, write_file, tmp_path):
    (tmp_path / "data" / "email").mkdir(parents=True)
    write_file(SKELETON, "data/email/a_1.xml.gold_skel")
    write_file(TEXT, "data/email/a_1.xml.gold_conll")
    write_file("not roles", "data/README")
    path = tmp_path / "data"
    path = shutil.make_archive(path, archive_format, path) if archive_format else path
    merged = transparse.merge(path, write_file(EWT_TREEBANK))
    first, second = merged
    assert (list_spans(first), second.frames, merged.counts.merged) == (SPANS, [], 2)
    assert [(role.argument, role.phrase) for role in first.frames[0].roles] == [
        (2, "The dog"),
        (6, "its hunt"),
    ]


@pytest.mark.parametrize(
    ("heads", "tags", "expected"),
    [
        ([0, 1, 4, 1], "VNNN", 4),  # the larger subtree
        ([0, 1, 1, 1], "VPNN", 3),  # not punctuation, and then the leftmost
        ([0, 5, 2, 1, 1], "VNNNN", 4),  # nearer the root
    ],
)
def test_head_of_span_with_several_subtrees(heads, tags, expected):
    upos = ["PUNCT" if tag == "P" else "X" for tag in tags]
    sentence = transparse.Sentence.from_words(list(tags), upos=upos, head=heads)
    assert sentence.create_span_finder().find_head((2, 4)) == expected


def test_merging_restores_words_of_skeleton(cli, write_file):
    arguments = write_file(SKELETON, "roles"), "--merge", write_file(EWT_TREEBANK, "treebank")
    assert cli("convert", *arguments, "--to", "propbank").stdout.split() == TEXT.split()
    assert "predicate spans (1)" in cli("convert", *arguments, "--to", "up2").stderr


@pytest.mark.parametrize(
    ("roles", "old", "new", "expected"),
    [
        (SKELETON, "6\thunt\thunt\tNOUN\tNN\t_\t3\tobj\t_\t_\n", "", (1, 1, 0, 0)),
        (SKELETON, "\tNN\t", "\tVB\t", (1, 1, 0, 0)),
        (TEXT, "\tNN\t", "\tVB\t", (2, 0, 0, 0)),
        (TEXT, "2\tdog", "2\tcat", (1, 1, 0, 0)),
        (SKELETON, "a_1-0001", "b-0001", (1, 0, 1, 1)),
        (SKELETON + SKELETON.replace("ARG1", "ARG2"), "", "", (1, 1, 0, 0)),
    ],
    ids=["length", "tags", "tags with words", "words", "id", "ambiguous"],
)
def test_misaligned_sentence_is_counted_and_omitted(roles, old, new, expected, write_file):
    treebank = write_file(EWT_TREEBANK.replace(old, new), "treebank")
    merged = transparse.merge(write_file(roles), treebank)
    assert len(list(merged)) == expected[0]
    counts = merged.counts
    assert (counts.merged, counts.mismatched, counts.without_roles, counts.unused) == expected


@pytest.mark.parametrize(
    ("roles", "treebank", "message"),
    [
        (STAND_OFF.replace("s1", "s2"), TREEBANK, "do not belong"),
        (STAND_OFF.replace("2-3", "3-4"), TREEBANK, "1 whose words do not line up"),
        (
            STAND_OFF.replace("s1\n", "s1\n# text = A cat..........\n"),
            "# text = The dog's eating my lunch\n" + TREEBANK,
            "1 whose words do not line up",
        ),
        (STAND_OFF, TREEBANK.replace("sent_id", "id"), "treebank:2: merging needs"),
        (STAND_OFF.replace("6-6", "6-7"), TREEBANK, "roles:7 "),
        (TREEBANK, STAND_OFF, "must have the format up2 or propbank"),
    ],
    ids=["id", "range", "text", "no id", "span", "swapped"],
)
def test_unrelated_inputs_are_refused(roles, treebank, message, write_file):
    with pytest.raises(InputError, match=message):
        list(transparse.merge(write_file(roles, "roles"), write_file(treebank, "treebank")))


@pytest.mark.parametrize("output", ["data/a.gold_skel", "treebank"])
def test_merging_replaces_no_input(output, cli, write_file, tmp_path):
    (tmp_path / "data").mkdir()
    write_file(SKELETON, "data/a.gold_skel")
    write_file(EWT_TREEBANK.replace("a_1-0002", "b-0002"), "treebank")
    assert "is an input" in cli("convert", "data", "--merge", "treebank", "-o", output).stderr


@pytest.mark.parametrize("text", [STAND_OFF, SKELETON], ids=["up2", "propbank"])
def test_file_without_words_is_refused_for_training_and_parsing(
    text, write_file, get_trained_model
):
    sentences = read_corpus(write_file(text))
    with pytest.raises(InputError, match=r"no words.*--merge"):
        transparse.train(sentences, system="srl-pointer", learner="liblinear")
    with pytest.raises(InputError, match=r"no words.*--merge"):
        get_trained_model("liblinear").parser.parse(sentences[0])
