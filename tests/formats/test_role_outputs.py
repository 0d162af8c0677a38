"""Roles for other programs: AllenNLP's JSON, the flat table, offsets and descriptions."""

import csv
import json
import shutil
import tarfile

import pytest

import transparse
from tests.formats.test_propbank import TEXT
from tests.formats.test_up2 import MERGED
from tests.support import EN_TEST, RO_TEST, read_corpus
from transparse import Frame, InputError, OutputError, Role

FRAMES_3_1 = """<!DOCTYPE frameset SYSTEM "frameset.dtd">
<frameset><predicate lemma="eat"><roleset id="eat.01" name="consume,
  a=b|c 5%"><roles>
  <role descr="eater" f="pag" n="0"><vnrole vncls="39.1" vntheta="agent"/></role>
  <role descr="meal: food, drink" f="ppt" n="1"/><role descr="table" f="loc" n="m"/>
</roles><example><arg n="0">Ana</arg></example></roleset></predicate></frameset>
"""
FRAMES_3_4 = '<?xml version="1.0" encoding="utf-8"?>\n' + FRAMES_3_1.replace(
    '<vnrole vncls="39.1" vntheta="agent"/>', "<rolelinks><rolelink>agent</rolelink></rolelinks>"
)
DESCRIPTIONS = ["consume, a=b|c 5%", "eater", "meal: food, drink"]


def label_text(text, roles):
    (sentence,) = transparse.tokenize(text, format="tokens")
    return sentence.with_frames([Frame(3, "eat.01", roles)])


def test_allennlp_output(cli, write_file):
    first, second = map(
        json.loads, cli("convert", write_file(TEXT), "--to", "allennlp").stdout.splitlines()
    )
    assert second == {"words": ["Woof"], "verbs": []}
    assert first["verbs"] == [
        {
            "verb": "gave",
            "description": "[ARG0: The dog] [V: gave up] [ARG1: its hunt]",
            "tags": ["B-ARG0", "I-ARG0", "B-V", "I-V", "B-ARG1", "I-ARG1"],
        },
        {
            "verb": "hunt",
            "description": "The dog gave up [ARG0: its] [V: hunt]",
            "tags": ["O", "O", "O", "O", "B-ARG0", "B-V"],
        },
    ]


def test_allennlp_output_counts_trimmed_spans(cli, write_file):
    result = cli("convert", write_file(MERGED.replace("ARG0:1-2", "ARG0:1-5")), "--to", "allennlp")
    assert "[ARG0: The dog 's] [V: eating]" in result.stdout
    assert result.stderr == "AllenNLP's JSON cannot represent: spans (1).\n"


def test_offsets_select_stored_spans():
    text = " 🐕 dogs  eat raw\tmeat"
    sentence = label_text(text, [Role(2, "A0", span=(1, 2)), Role(5, "A1", span=(4, 5))])
    rows, (frame,) = transparse.tabulate_roles([sentence]), sentence.to_dict()["frames"]
    for records in (rows, frame["roles"]):
        phrases = [text[record["start_char"] : record["end_char"]] for record in records]
        assert phrases == ["🐕 dogs", "raw\tmeat"]
    assert text[rows[0]["predicate_start_char"] : rows[0]["predicate_end_char"]] == "eat"


def test_csv_has_the_rows_of_the_table(write_file, tmp_path):
    sentences = read_corpus(write_file(MERGED))
    rows = transparse.tabulate_roles(sentences)
    assert [(row["sent_id"], row["roleset"], row["label"], row["phrase"]) for row in rows] == [
        ("s1", "be.03", None, None),
        ("s1", "eat.01", "ARG0", "The dog"),
        ("s1", "eat.01", "ARG1", "lunch"),
    ]
    for _ in range(2):  # a table may replace a table
        transparse.write(sentences, tmp_path / "roles.csv")
    assert list(csv.DictReader((tmp_path / "roles.csv").read_text().splitlines())) == [
        {name: "" if value is None else str(value) for name, value in row.items()} for row in rows
    ]
    with pytest.raises(OutputError, match="is a corpus"):
        transparse.write(sentences, write_file(MERGED, "other"), format="csv")


@pytest.mark.parametrize("word", ['=HYPERLINK("a","b")', "+1", "-A1", "@SUM(1)"])
def test_csv_has_no_formula(word, tmp_path):
    sentence = label_text(f"{word} a eats", [Role(1, "A0", span=(1, 2))])
    transparse.write([sentence], tmp_path / "roles.csv")
    (row,) = csv.DictReader((tmp_path / "roles.csv").read_text().splitlines())
    assert (row["phrase"], row["argument_form"]) == (f"'{word} a", f"'{word}")


@pytest.mark.parametrize("to", ["allennlp", "csv"])
def test_corpus_without_roles_is_refused(to, cli):
    assert "no PRED column" in cli("convert", RO_TEST, "--to", to).stderr


@pytest.mark.parametrize("xml", [FRAMES_3_1, FRAMES_3_4], ids=["3.1", "3.4"])
def test_frames_and_roles_are_described(xml, write_file):
    labels = ["A0", "C-ARG1", "R-ARG0", "ARGM-LOC", "AM-TMP", "ARG2"]
    sentence = label_text("a b c d", [Role(1, label) for label in labels])
    described = transparse.read_frames(write_file(xml)).describe(sentence)
    (frame,) = described.frames
    assert frame.description == DESCRIPTIONS[0]
    expected = ["eater", DESCRIPTIONS[2], "eater", "table", None, None]
    assert [role.description for role in frame.roles] == expected
    assert described.with_frames([Frame(3, "x.01")]).frames[0].description is None


def test_descriptions_are_in_each_output(cli, write_file):
    arguments = "convert", write_file(MERGED), "--frames", write_file(FRAMES_3_1, "eat.xml")
    cli(*arguments, "-o", "described.conllup")
    result = cli("convert", "described.conllup", "--to", "jsonl")
    assert "MISC" not in result.stderr
    unknown, frame = json.loads(result.stdout)["frames"]
    assert "description" not in unknown
    assert [item["description"] for item in (frame, *frame["roles"])] == DESCRIPTIONS
    verb = json.loads(cli(*arguments, "--to", "allennlp").stdout)["verbs"][1]
    assert [verb["roleset_description"], *verb["role_descriptions"].values()] == DESCRIPTIONS
    *_, row = csv.DictReader(cli(*arguments, "--to", "csv").stdout.splitlines())
    assert [row["roleset_description"], row["description"]] == DESCRIPTIONS[::2]
    assert "is an input" in cli(*arguments, "-o", "eat.xml").stderr


def test_convert_never_drops_descriptions(write_file, tmp_path):
    frames, output = write_file(FRAMES_3_1, "eat.xml"), tmp_path / "output"
    corpus = write_file("d 0 0 Eat VB * eat eat.01 (V*)\n\nd 1 0 No UH * - -\n\n", "roles")
    transparse.convert_file(corpus, output, frames=frames)
    first, second = read_corpus(output)
    assert (first.frames[0].description, second.frames) == (DESCRIPTIONS[0], [])
    with pytest.raises(transparse.OptionError, match="no MISC column for descriptions"):
        transparse.convert_file(EN_TEST, output, frames=frames)


def test_parse_adds_descriptions(cli, write_file, get_trained_model):
    model = get_trained_model("roles")
    transparse.write(model.test, "test")
    roleset = next(
        frame for sentence in model.parser.pipe(model.test) for frame in sentence.frames
    ).roleset
    frames = write_file(FRAMES_3_1.replace("eat.01", roleset))
    arguments = "parse", model.path, "test", "--frames", frames
    assert "no MISC column for descriptions" in cli(*arguments).stderr
    for flags in (["--to", "csv"], ["--k-best", "2"]):
        assert DESCRIPTIONS[0] in cli(*arguments, *flags).stdout


@pytest.mark.parametrize("archive_format", [None, "zip", "gztar"])
def test_malformed_file_of_a_collection_is_skipped(archive_format, write_file, tmp_path):
    (tmp_path / "release" / "frames").mkdir(parents=True)
    write_file(FRAMES_3_1, "release/frames/eat.xml")
    write_file("<frameset>\n</note>", "release/frames/bad.xml")
    path = tmp_path / "release"
    path = shutil.make_archive(path, archive_format, path) if archive_format else path
    lexicon = transparse.read_frames(path)
    assert list(lexicon.rolesets) == ["eat.01"]
    assert ["frames/bad.xml:2: bad XML" in error for error in lexicon.errors] == [True]


def test_oversized_archive_header_is_refused(tmp_path):
    with tarfile.open(tmp_path / "frames.tar.gz", "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("a" * 100_000 + ".xml"))
    with pytest.raises(InputError, match="a header may have at most"):
        transparse.read_frames(tmp_path / "frames.tar.gz")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (FRAMES_3_1.replace("</roles>", ""), ":6: bad XML"),
        (FRAMES_3_1.replace('id="eat.01"', ""), ":2: <roleset> has no id"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><frameset/>', "may not declare entities"),
        ("<frameset/>", "no frame file with a <roleset>"),
        (b"\x1f\x8b\x08 truncated", "can't read"),
    ],
    ids=range(5),
)
def test_invalid_frame_file_is_refused(content, message, write_file):
    with pytest.raises(InputError, match=message):
        transparse.read_frames(write_file(content))
