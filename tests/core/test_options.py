import attrs
import pytest

import transparse
from tests.models_v1 import get_model_path
from tests.support import EN_TEST, RO_TEST, SMALL_NETWORK, format_flags, read_corpus
from transparse.core.config_files import read_toml
from transparse.core.options import CONFIGS, PointerOptions, build_options, read_config
from transparse.features.feature_model import read_features
from transparse.systems.arc_eager import ArcEager


def build_pointer_options(**values):
    return build_options((PointerOptions,), values, "test")[0]


def test_explicit_default_value_overrides_the_preset():
    options = build_pointer_options(preset="paper", encoder_size=160)
    assert (options.encoder_size, options.decoder_size, options.beam) == (160, 512, 5)
    assert build_pointer_options(fine_tune=True).bert_layer == -1
    assert build_pointer_options(fine_tune=True, bert_layer=-2).bert_layer == -2


@pytest.mark.parametrize("name", CONFIGS)
def test_bundled_config_has_valid_options(name):
    values = read_config(name, ["system", *attrs.fields_dict(PointerOptions)])
    assert values.pop("system") in transparse.available()["systems"]
    assert build_pointer_options(**values).variational  # implied by the preset `paper`


def test_flags_override_a_bundled_config(cli):
    command = ["train", "--system=srl-pointer", EN_TEST, "-o", "m", "--bert=", "--no-variational"]
    small_options = {name: value for name, value in SMALL_NETWORK.items() if name != "word_size"}
    flags = format_flags(small_options | {"epochs": 1, "threads": 1})
    assert cli(*command, "--config", "paper-czech", *flags).exit_code == 0
    options = transparse.load("m").info()["options"]
    assert (options["word_size"], options["beta2"], options["variational"]) == (64, 0.9, False)
    assert "did you mean 'paper-czech'" in cli(*command, "--config", "paper-chech").stderr


def test_unknown_config_key_gets_a_suggestion(cli, write_file):
    result = cli("train", "--system", "srl-pointer", "--config", write_file("bert-layers = 3"))
    assert (result.exit_code, "did you mean 'bert_layer'" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("name", "default_beam", "other_beam"), [("perceptron", 8, 1), ("liblinear", 1, 8)]
)
def test_beam_defaults_to_the_models_option(name, default_beam, other_beam):
    parser, sentences = transparse.load(get_model_path(name)), read_corpus(RO_TEST)
    parsed = list(parser.pipe(sentences))
    assert parsed == list(parser.pipe(sentences, beam=default_beam))
    assert parsed != list(parser.pipe(sentences, beam=other_beam))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('# café\nlearner = "svm"'.encode("cp1252"), ":1: this is not UTF-8 text; save it as"),
        ('learner = "svm"'.encode("utf-16"), ":1: this is not UTF-8 text; save it as"),
        ('\ufeff\r\n \t\r\nself-train = "x"\t\rself-train-format = 3', "unknown format '3'"),
        ('log = "\\u0000"', "log has a null character"),
    ],
)
def test_invalid_config_is_reported(content, message, cli, write_file):
    result = cli("train", "--system", "arc-eager", "--config", write_file(content, "mâine e.toml"))
    assert (result.exit_code, message in result.stderr) == (2, True)


@pytest.mark.parametrize("first_line", ["My features", "InputColumn FORM Stack0"])
def test_feature_model_has_no_title(first_line, write_file):
    path = write_file(f"{first_line}\nInputColumn(FORM, Stack[0])\n")
    with pytest.raises(transparse.InputError, match=r"input\.txt:1: "):
        read_features(str(path), ArcEager)


@pytest.mark.parametrize("first_lines", ["cost 0.1", "Cost: 0.1", "Learner perceptron\nEpochs 10"])
def test_invalid_first_line_is_not_skipped_as_a_title(write_file, first_lines):
    with pytest.raises(transparse.InputError, match=r"bad TOML.*line 1\b"):
        read_toml(write_file(f"{first_lines}\n\nseed = 1\n"))
