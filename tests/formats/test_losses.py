"""A conversion keeps annotation, reports its loss, or fails."""

import json
import warnings

import pytest

import transparse
from tests.models_v1 import get_model_path
from tests.support import EN_TEST, RO_TEST, convert_to_tabs, read_corpus
from transparse import Frame, InputError
from transparse.formats.losses import ConversionWarning


def test_mixed_formats_raise_instead_of_losing_annotation(working_directory):
    trees, roles = read_corpus(RO_TEST), read_corpus(EN_TEST)
    labeled = trees[0].with_frames([Frame(1, "a.01")])
    for sentences in ([*trees, *roles], [*roles, *trees], [*trees, labeled]):
        with pytest.raises(InputError, match="format='up'"):
            transparse.write(sentences, "out")
    assert not list(working_directory.iterdir())
    transparse.write([*trees, *roles], "out", format="up")
    assert [sentence.frames for sentence in read_corpus("out")] == [
        sentence.frames for sentence in (*trees, *roles)
    ]


def test_explicit_conversion_warning_matches_command(cli):
    expected = cli("convert", EN_TEST, "--to", "conllu").stderr.strip()
    with pytest.warns(ConversionWarning) as records:
        transparse.write(read_corpus(EN_TEST), "out", format="conllu")
    assert [(str(record.message), record.filename) for record in records] == [(expected, __file__)]
    with pytest.warns(ConversionWarning, match="predicates, roles"):
        transparse.convert(read_corpus(EN_TEST)[0], "conllu")


def test_lossless_conversion_does_not_warn(write_file):
    text = convert_to_tabs("1 Go go VERB _ _ 0 root _ ArcConfidence=0.9 go.01 V")
    with warnings.catch_warnings(action="error"):
        transparse.write(read_corpus(write_file(text)), write_file("", "out.jsonl"))
        transparse.write(read_corpus(RO_TEST), write_file("", "out"), format="up")


@pytest.mark.parametrize("blank", ["-1", "_", "-"])
@pytest.mark.parametrize("flag", ["--predicted", "--gold"])
def test_phead_is_used_when_head_is_blank(cli, write_file, blank, flag):
    path = write_file(
        convert_to_tabs(f"1 I i i N N _ _ {blank} 2 _ S _ _\n2 go go go V V _ _ {blank} 0 _ R _ _")
    )
    result = cli("convert", path, "--to", "conllu", flag, "-o", "out")
    assert [(word.head, word.deprel) for word in read_corpus("out")[0]] == [(2, "S"), (0, "R")]
    assert not result.stderr
    assert json.loads(cli("convert", path, "--to", "jsonl", flag).stdout)["heads"] == [2, 0]


def test_head_minus_one_becomes_blank(write_file):
    (sentence,) = read_corpus(write_file(convert_to_tabs("1 go go go V V _ _ -1 _ _ _ _ _")))
    assert transparse.convert(sentence, "conllu").column("head") == ("_",)


def test_unmatched_map_key_is_reported(cli, write_file):
    result = cli("convert", RO_TEST, "--map", write_file('[upos]\nNUON = "N"\nVERB = "V"\n'))
    assert (result.exit_code, "NUON" in result.stderr, "VERB" in result.stderr) == (0, True, False)


def test_unknown_dga_markup_is_reported(cli, write_file):
    path = write_file("<DGAdoc><s><tok><orth>Ana</orth><base>ana</base></tok></s></DGAdoc>")
    assert "OTHER MARKUP" in cli("convert", path, "--to", "dga").stderr


def test_parse_reports_losses_except_deps(cli, write_file):
    path = write_file(
        convert_to_tabs("1 Ana Ana PROPN _ _ 2 x 2:x Gloss=Ann\n2 are a VERB _ _ 0 root 0:root _")
    )
    result = cli("parse", get_model_path("liblinear"), path, "--to", "jsonl")
    assert "JSON Lines cannot represent: MISC (1)." in result.stderr


@pytest.mark.parametrize("blank", ["-1", "_"])
def test_phead_is_drawn_and_scored_when_head_is_blank(cli, write_file, blank):
    rows = "1 I i i N N _ _ {} 2 {} wrong _ _\n2 go go go V V _ _ {} 0 {} R _ _"
    gold = write_file(convert_to_tabs(rows.format(2, "S", 0, "R")), "gold")
    path = write_file(convert_to_tabs(rows.format(blank, "_", blank, "_")))
    assert "wrong" in cli("show", path).stdout
    assert "1 wrong, 1 missed" in cli("show", path, "--gold", gold).stdout
    result = cli("evaluate", gold, path, "--json", "--details")
    scores = json.loads(result.stdout)
    assert (scores["uas"], scores["las"], scores["trees_from_phead"]) == (100, 50, 1)
    assert "PHEAD" in result.stderr
