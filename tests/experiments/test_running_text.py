import click
import pytest
from click.testing import CliRunner

import transparse
from experiments.plain_text import create_running_text
from experiments.running_text.__main__ import main
from tests.support import RO_TEST, RO_TRAIN, convert_to_tabs, create_sentence, read_corpus

SENTENCES = [
    "# newdoc id = a\n# text = Un\n1 Un _ _ _ _ _ _ _ SpaceAfter=No",
    "# text = du\n1-2 du _ _ _ _ _ _ _ SpaceAfter=No\n1 de _ _ _ _ _ _ _ _\n2 le _ _ _ _ _ _ _ _",
    "# text = deux\n1 deux _ _ _ _ _ _ _ _",
    "# text = trois\n1 trois _ _ _ _ _ _ _ SpaceAfter=No",
    "# newpar\n# text = fin\n1 fin _ _ _ _ _ _ _ _",
]


def test_running_text_follows_spacing_and_paragraphs(write_file):
    path = write_file("".join(map(convert_to_tabs, SENTENCES)), "input.conllu")
    assert create_running_text(transparse.read(path)) == "Undudeux trois\n\nfin\n"
    with pytest.raises(click.ClickException, match="no `# text` comment"):
        create_running_text([create_sentence(2)])


def test_table_has_scores_and_second_run_reuses_model(
    working_directory, in_process_solver, monkeypatch
):
    (working_directory / "ro").mkdir()
    transparse.write(read_corpus(RO_TRAIN)[:60], "ro/ro-ud-train.conllu")
    transparse.write(read_corpus(RO_TEST)[:30], "ro/ro-ud-dev.conllu.gz")
    (working_directory / "ro/ro-ud-train.txt").write_text("As in a UD release.")
    runner, arguments = CliRunner(catch_exceptions=False), ["ro", "--split=dev", "--threads=1"]
    table = runner.invoke(main, arguments).stdout
    header, _, row = (line.strip("| ").split(" | ") for line in table.splitlines())
    assert header == ["Treebank", "Words", "Sentences", "UPOS", "LAS", "Training"]
    scores = transparse.evaluate(
        transparse.read("ro/ro-ud-dev.conllu.gz"),
        transparse.read("build/running-text/ro.dev.predicted.conllu"),
    )
    assert list(map(float, row[1:5])) == [scores.get(name.lower(), 100) for name in header[1:5]]
    assert scores["words"] > 90
    assert scores["las"] > 20

    monkeypatch.delattr(transparse, "train")
    assert runner.invoke(main, arguments).stdout == table
    assert "no file with" in runner.invoke(main, ["ro"]).stderr
