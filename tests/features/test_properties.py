"""Any text either parses to a feature that round-trips, or is rejected with its location."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.formats.support import mutate_texts
from transparse import InputError
from transparse.features.address_steps import STEPS, TREE_DEP
from transparse.features.expression_parser import COLUMNS, parse_expression
from transparse.features.feature_model import BUNDLED_MODELS, read_features, resolve_columns
from transparse.systems.arc_eager import ArcEager

SEQUENCES = ("Stack", "Input")
SPLIT = "Split(InputColumn(FEATS, Stack[0]), {})"


def format_strategies(template, *parts):
    return st.builds(template.format, *parts)


addresses = st.recursive(
    format_strategies("{}[{}]", st.sampled_from(SEQUENCES), st.integers(0, 9999)),
    lambda inner: (
        format_strategies("{}({})", st.sampled_from(sorted(STEPS.keys() - {TREE_DEP})), inner)
        | format_strategies("treedep({}, case|aux:pass)", inner)
    ),
    max_leaves=3,
)
inputs = format_strategies("InputColumn({}, {})", st.sampled_from(COLUMNS), addresses)
features = st.recursive(
    inputs
    | format_strategies("Suffix({}, {})", inputs, st.integers(1, 9999))
    | format_strategies("Distance({}, {}, 0|1|{})", addresses, addresses, st.integers(2, 9999)),
    lambda inner: format_strategies("Merge({}, {})", inner, inner),
    max_leaves=4,
)


@given(text=features, space=st.sampled_from(["", " ", "\t ", "\xa0", "\x1c"]))
def test_whitespace_is_ignored(text, space):
    spaced = text.replace(" ", "").translate(
        {ord(character): space + character + space for character in "()[],|"}
    )
    assert str(parse_expression(spaced, SEQUENCES)) == text


def check_feature(text):
    try:
        feature = parse_expression(text, SEQUENCES, "file:3")
    except InputError as error:
        assert str(error).startswith("file:3: ")  # noqa: PT017
    else:
        assert parse_expression(str(feature), SEQUENCES) == feature


SEEDS = [line for line in BUNDLED_MODELS["rich"].read_text("utf-8").split("\n") if "(" in line][:30]


@given(text=mutate_texts(SEEDS) | st.text(r"a()[]{}|?*+\^,9-:#<=", max_size=12).map(SPLIT.format))
def test_mutated_features_round_trip_or_are_rejected(text):
    check_feature(text)


@pytest.mark.parametrize("pattern", [r"\|", r"\s*[|,;]\s*", "[+*?()]+", "(?:-|_)", r"(?<=\w)="])
def test_separator_patterns_are_accepted(pattern):
    assert parse_expression(SPLIT.format(pattern), SEQUENCES).arguments[1] == pattern


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *(
            (SPLIT.format(pattern), "backtrack excessively")
            for pattern in [
                *("(.+)+!", "(.|.)*!", ".*.*.*.*!", ".?" * 30 + "!", "(.|.)" * 19 + "!"),
                *("(?#[)(.+)+!(?#])", "(?x)(.+) +!", "(" * 400 + ")" * 400),
            ]
        ),
        (SPLIT.format("a{99999999999999999999}"), "bad regular expression"),
        (SPLIT.format("(?a)(?u)a"), "bad regular expression"),
        ("Exists(Stack[" + "9" * 900 + "])", "a number up to 9999"),
        ("Exists(" + "head(" * 9999, "at most 1,000 characters"),
        ("Merge(Exists(Stack[0])," * 40 + "Exists(Stack[0])" + ")" * 40, "at most 1,000"),
    ],
    ids=lambda text: text[-30:],
)
def test_limits_are_enforced(text, message):
    with pytest.raises(InputError, match=message):
        parse_expression(text, SEQUENCES)


def test_maximum_nesting_depth_is_supported(write_file):
    text = "InputColumn(FORM, " + "anc(" * 194 + "Stack[0]" + ")" * 195
    resolved = resolve_columns(read_features(str(write_file(text)), ArcEager), ["form"], "conllu")
    assert list(map(str, resolved)) == [text]
