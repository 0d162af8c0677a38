import json

import pytest

import transparse
from tests.support import EN_TEST, RO_TEST, RO_TRAIN, blank_columns, convert_to_tabs, read_corpus


def test_train_parse_and_evaluate_match_the_api(
    cli, in_process_solver, get_trained_model, working_directory
):
    result = cli("train", "--system", "arc-eager", "--learner", "svm")
    assert (result.exit_code, result.stdout) == (0, "")
    assert "bundled sample" in result.stderr
    assert "169 sentences" in result.stderr
    assert (working_directory / "arc-eager.model").read_bytes() == get_trained_model(
        "svm"
    ).path.read_bytes()

    assert cli("parse", "arc-eager.model", RO_TEST, "-o", "out.conllu.gz").exit_code == 0
    expected = transparse.evaluate(
        read_corpus(RO_TEST), get_trained_model("svm").parser.pipe(read_corpus(RO_TEST))
    )
    assert json.loads(cli("evaluate", RO_TEST, "out.conllu.gz", "--json").stdout) == expected
    assert f"{expected['las']:.2f}" in cli("evaluate", RO_TEST, "out.conllu.gz").stdout


def test_flags_override_config_and_default_name_skips_existing_file(
    cli, in_process_solver, write_file, working_directory
):
    existing_path = write_file("user data", "arc-eager.model")
    config = write_file('learner = "svm"\nmin-count = 3\ncost = 9\ncolumns = ["upos"]', "my.toml")
    cli("train", "--system", "arc-eager", RO_TRAIN, RO_TEST, "--config", config, "--cost", "0.5")
    info = json.loads(cli("info", "arc-eager-2.model", "--json").stdout)
    assert info["options"].items() >= {"min_count": 3, "cost": 0.5, "gamma": 0.2}.items()
    assert (info["columns"], info["training"]["sentences"]) == (["upos"], 199)
    assert existing_path.read_text() == "user data"


def test_info_lists_expected_tags(cli, get_trained_model):
    assert "NOUN NUM PART" in cli("info", get_trained_model("svm").path).stdout


def test_parse_replaces_deps_with_a_notice(cli, get_trained_model, write_file):
    path = write_file(
        convert_to_tabs("1 Ana _ PROPN _ _ 2 x 2:x Gloss=Ann\n2 are _ VERB _ _ 0 root 0:root _")
    )
    result = cli("parse", get_trained_model("svm").path, path, "-o", path, "--overwrite")
    assert "Replaced the input's enhanced graphs" in result.stderr
    assert path.read_text() == convert_to_tabs(
        "1 Ana _ PROPN _ _ 2 nsubj 2:nsubj Gloss=Ann\n2 are _ VERB _ _ 0 root 0:root _"
    )


def test_roles_on_conllu_are_written_as_universal_propositions(
    cli, get_trained_model, working_directory
):
    model = get_trained_model("roles")
    assert "roles (97)" in cli("convert", EN_TEST, "--to", "conllu", "-o", "in").stderr
    cli("parse", model.path, "in", "-o", "out")
    parsed = read_corpus(working_directory / "out")
    assert parsed[0].format == "up"
    assert [sentence.frames for sentence in parsed] == [
        sentence.frames for sentence in model.parser.pipe(model.test)
    ]


@pytest.mark.parametrize(
    ("system", "path", "action"),
    [("arc-eager", RO_TEST, "LEFT-ARC(nsubj)"), ("srl-pointer", EN_TEST, "ARC-0(01)")],
)
def test_oracle_prints_actions_and_score(cli, system, path, action):
    result = cli("oracle", "--system", system, path)
    assert action in result.stdout
    assert "(100.00%)" in result.stderr


@pytest.mark.parametrize(
    ("command_line", "exit_code", "message"),
    [
        ("train --system arc-eager broken", 1, "broken:2: 3 columns"),
        ("train --system arc-eager empty", 1, "empty: the file is empty"),
        ("train --system arc-eager absent", 1, "absent: can't read"),
        ("train --system arc-eager good -o good", 1, "good is a corpus"),
        ("train --system arc-eager good -o no/such.model", 1, "no/such.model: can't write"),
        ("train --system arc-eager good -o .", 1, "can't write"),
        ("train --system arc-eager broken -o model", 1, "broken:2:"),
        ("train --system srl-pointer good", 1, "PRED column is missing"),
        ("train --system arc-eager --features good", 1, "good:3: unknown function"),
        ("train --system arc-eager --epochs 3", 2, "unknown option 'epochs'"),
        ("train --system arc-eager --config good", 2, "good: "),
        ("train --system arc-eager --self-train-format text", 2, "requires a file"),
        ("train --system srl-pointer -o new --log new", 2, "need different names"),
        ("train good", 2, "--system"),
        ("parse good good", 1, "good: this is not a transparse model"),
        ("parse model broken -o good", 1, "broken:2:"),
        ("parse model good -o model", 1, "model is a model"),
        ("parse model good --beam 0", 2, "beam must be"),
        ("convert good --to conllx -o model", 1, "model is a model"),
        ("evaluate good empty", 1, "empty: the file is empty"),
        ("convert good --to conllx -o directory/", 1, "directory/: can't write"),
        ("convert good --to conllx --encoding hex", 2, "unknown text encoding"),
        ("oracle --system arc-eager empty", 1, "empty: the file is empty"),
        ("info empty", 1, "not a transparse model"),
    ],
)
def test_error_prints_one_message_and_changes_no_file(
    cli, get_trained_model, write_file, working_directory, command_line, exit_code, message
):
    write_file(RO_TEST.read_bytes(), "good")
    write_file(convert_to_tabs("1 a a X _ _ 0 root _ _\n2 b b"), "broken")
    write_file("", "empty")
    write_file(get_trained_model("svm").path.read_bytes(), "model")
    contents_before = {path: path.read_bytes() for path in working_directory.iterdir()}

    result = cli(*command_line.split())
    assert (result.exit_code, result.stdout) == (exit_code, "")
    assert result.stderr.count("Error:") == 1
    assert message in result.stderr
    assert "Training" not in result.stderr
    assert {path: path.read_bytes() for path in working_directory.iterdir()} == contents_before


def test_incomplete_gold_trees_are_counted(cli, get_trained_model):
    gold = read_corpus(RO_TEST)
    gold[:3] = (
        blank_columns(gold[0], "deprel"),
        *(blank_columns(sentence, "head") for sentence in gold[1:3]),
    )
    transparse.write(gold, "gold")
    stderr = cli("evaluate", "gold", RO_TEST).stderr
    assert "excluded for having no tree: 2." in stderr
    assert f"excluded from LAS for having no gold DEPREL: {len(gold[0])}." in stderr
    assert not cli("evaluate", RO_TEST, RO_TEST).stderr
    stderr = cli("calibrate", get_trained_model("svm").path, "gold", "-o", "new").stderr
    assert "Skipped 2 dev sentences without trees" in stderr
