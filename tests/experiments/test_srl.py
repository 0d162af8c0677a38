import shutil

import click
import pytest
from click.testing import CliRunner

import transparse
from experiments.corpus import find_corpus
from experiments.srl import plots, published_results, runner
from experiments.srl.__main__ import main
from tests.support import EN_TEST, EN_TRAIN, SMALL_NETWORK, format_flags, read_corpus

FILE_NAMES = {
    "train": "CoNLL2009-ST-English-train.txt",
    "dev": "CoNLL2009-ST-English-development.txt",
    "test": "CoNLL2009-ST-evaluation-English.txt",
    "ood": "CoNLL2009-ST-evaluation-English-ood.txt",
}


@pytest.fixture
def corpus_directory(working_directory):
    (working_directory / "data").mkdir()
    sentences = read_corpus(EN_TEST)[:8]
    for name in [*FILE_NAMES.values(), "CoNLL2009-ST-English-trial.txt"]:
        transparse.write(sentences, working_directory / "data" / name, format="conll09")
    return working_directory / "data"


@pytest.fixture
def executed_commands(cli, monkeypatch):
    """The names of the commands run so far. They run in this process, to save start-up time."""
    names = []

    def run_in_process(*arguments):
        names.append(arguments[0])
        assert cli(*arguments).exit_code == 0

    monkeypatch.setattr(runner, "_run_transparse", run_in_process)
    return names


def run_table_command(name, *arguments):
    train_flags = " ".join(format_flags(SMALL_NETWORK | {"epochs": 2, "threads": 1}))
    result = CliRunner(catch_exceptions=False).invoke(
        main, [name, "data", "--train", train_flags, *map(str, arguments)]
    )
    assert result.exit_code == 0, result.stderr
    titles, _, *rows = (line[2:-2].split(" | ") for line in result.stdout.splitlines())
    return [dict(zip(titles, row, strict=True)) for row in rows]


def test_shared_task_file_names_are_recognized(corpus_directory):
    corpus = find_corpus(corpus_directory)
    assert {split: path.name for split, path in corpus.files.items()} == FILE_NAMES
    assert published_results.detect_language(corpus) == "English"


def test_statistics_match_file_counts(corpus_directory):
    shutil.copy(EN_TRAIN, corpus_directory / FILE_NAMES["train"])
    rows = [line.split("\t") for line in EN_TRAIN.read_text().splitlines() if line]
    actual, published = run_table_command("statistics")
    assert actual["Words"] == f"{len(rows):,}"
    assert actual["Predicates"] == str(sum(row[13] != "_" for row in rows))
    assert actual["Arguments"] == str(sum(cell != "_" for row in rows for cell in row[14:]))
    assert (published["Corpus"], published["Words"]) == ("CoNLL-2009 English", "958,167")


def test_tables_reuse_models_and_parses(corpus_directory, executed_commands, bert):
    results = run_table_command("results", "--bert", bert)
    assert [row["Paper's F1, on CoNLL-2009"] for row in results] == [
        *("86.90", "75.40", "88.50", "80.40", "90.40", "80.60", "91.40", "84.40")
    ]
    assert executed_commands.count("train") == 4
    executed_commands.clear()
    assert run_table_command("predicates") == [results[0], results[4]]
    assert run_table_command("bert", "--bert", bert) == [results[0], results[2]]
    assert run_table_command("domains") == results[:2]
    assert executed_commands == []

    assert len(run_table_command("ablation")) == 5
    assert "±" in run_table_command("seeds", "--seeds", 2)[0]["F1"]
    for plot in ("transitions", "curve"):
        assert (
            (corpus_directory.parent / run_table_command(plot)[0]["Plot"])
            .read_bytes()
            .startswith(b"\x89PNG")
        )
    assert executed_commands.count("train") == 4


def test_transition_count_matches_oracle():
    for derivation in transparse.derive(transparse.read(EN_TRAIN), system="srl-pointer"):
        assert len(derivation.sentence) + plots._count_arcs(derivation.sentence) == len(
            derivation.actions
        )


def test_unfinished_run_resumes_once_per_runner(corpus_directory, executed_commands):
    flags = (*format_flags(SMALL_NETWORK), "--max-minutes=1e-9")
    for expected_count in (1, 2):
        experiment_runner = runner.ExperimentRunner(corpus_directory.parent, flags, 1, None, 2)
        for _ in range(2):
            experiment_runner.get_model(find_corpus(corpus_directory))
        assert executed_commands == ["train"] * expected_count


def test_subprocess_exit_status_is_checked():
    runner._run_transparse("--version")
    with pytest.raises(click.ClickException, match="status 2"):
        runner._run_transparse("--unknown-option")


def test_bert_rows_require_transformer(corpus_directory, write_file):
    train_flags = f"--config {write_file('epochs = 1')}"
    assert CliRunner().invoke(main, ["bert", "data", "--train", train_flags]).exit_code == 2
