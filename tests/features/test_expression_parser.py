import pytest

from transparse import InputError
from transparse.features.expression_parser import parse_expression
from transparse.features.feature_model import (
    BUNDLED_MODELS,
    get_system_columns,
    read_features,
    resolve_columns,
)
from transparse.inference import registry
from transparse.systems.arc_eager import ArcEager
from transparse.systems.graph_pointer import GraphPointer
from transparse.systems.srl_pointer import SrlPointer

SEQUENCES = ("Stack", "Input")


@pytest.mark.parametrize("name", BUNDLED_MODELS)
def test_format_and_parse_round_trip(name):
    system_classes = (entry.load() for entry in registry.SYSTEMS.builtin_entries.values())
    system = next(
        (system_class for system_class in system_classes if name in system_class.feature_models),
        ArcEager,
    )
    system = SrlPointer if name.startswith(("gate", "boundaries", "roles")) else system
    system = GraphPointer if name.startswith("graphs") else system
    sequences, columns = system.get_feature_sequences(), get_system_columns(system)
    for feature in read_features(name, system):
        assert parse_expression(str(feature), sequences, system_columns=columns) == feature


def test_model_sizes_match_the_paper():
    default, romanian = (set(read_features(name, ArcEager)) for name in ("default", "romanian"))
    assert (len(default), len(romanian)) == (14, 22)
    assert default < romanian


@pytest.mark.parametrize(
    ("prefix", "suffix", "message"),
    [
        ("", "InputColum(FORM, Stack[0])", "did you mean 'InputColumn'"),
        ("InputColumn(", "HEAD, Stack[0])", "unknown column"),
        ("InputColumn(FORM, ", "Queue[0])", "unknown address"),
        ("InputColumn(FORM, ", "Lookahead[0])", "use --system swap"),
        ("InputColumn(FORM, ", "LeftContext[0])", "covproj"),
        ("InputColumn(FORM, ", "heads[0])", "choose from Stack"),
        ("InputColumn(FORM, Stack[0]", "", r"expected '\)'"),
        ("Exists(Stack[0]) ", "x", "the end of the line"),
        ("NumOf(Stack[0], deps, ", "0|2|1)", "ascend"),
        ("Merge(", "Split(InputColumn(FEATS, Stack[0]), a), Exists(Stack[0]))", "not allowed here"),
        ("Split(InputColumn(FEATS, Stack[0]), ", "[)", "bad regular expression"),
    ],
)
def test_error_marks_offending_token(prefix, suffix, message):
    with pytest.raises(InputError, match=message) as exception_info:
        parse_expression(prefix + suffix, SEQUENCES)
    assert str(exception_info.value).endswith("\n  " + " " * len(prefix) + "^")


def test_file_with_bom_and_crlf(write_file):
    path = write_file("\ufeff# comment\r\n\r\n  Exists(Stack[1])\r\nExists(Stack[)\r\n")
    with pytest.raises(InputError, match=r"input\.txt:4: expected a number"):
        read_features(str(path), ArcEager)


@pytest.mark.parametrize(
    ("name", "columns", "format", "expected"),
    [
        ("POSTAG", ["upos", "xpos"], "conllu", ["UPOS"]),
        ("POSTAG", ["upos", "xpos"], "conllx", ["XPOS"]),
        ("POSTAG", ["xpos"], "conllu", ["XPOS"]),
        ("LEMMA", ["form"], "conllu", ["FORM"]),
        ("FEATS", ["form", "upos"], "conllu", []),
    ],
)
def test_resolve_columns_selects_available_column(name, columns, format, expected):
    features = resolve_columns(
        {parse_expression(f"InputColumn({name}, Stack[0])", SEQUENCES): True}, columns, format
    )
    assert [feature.arguments[0] for feature in features] == expected


def test_features_after_marker_are_only_for_moves(write_file):
    path = write_file("Exists(Stack[1])\n[moves]\nExists(Stack[2])\nExists(Stack[1])")
    assert list(read_features(str(path), ArcEager).values()) == [True, False]


@pytest.mark.parametrize("function", ["Prefix", "Suffix"])
def test_affix_of_length_zero_is_the_whole_value(function):
    column = "InputColumn(FORM, Stack[0])"
    assert parse_expression(f"{function}({column}, 0)", SEQUENCES) == parse_expression(
        column, SEQUENCES
    )
