from click.testing import CliRunner

import transparse
from experiments.spans.__main__ import main
from tests.support import EN_TEST, read_corpus
from transparse import Sentence


def test_table_scores_words_alone_and_reuses_the_model(
    working_directory, in_process_solver, monkeypatch
):
    corpus = [transparse.convert(sentence, "up2") for sentence in read_corpus(EN_TEST)]
    (working_directory / "en").mkdir()
    transparse.write(corpus[:8], "en/train.conllup")
    transparse.write(corpus[4:], "en/dev.conllup")

    def run_experiment():
        arguments = ["en", "--split=dev", "--threads=1", "--option", "tagger-folds", "2"]
        table = CliRunner(catch_exceptions=False).invoke(main, arguments).stdout
        header, _, row = (line.strip("| ").split(" | ") for line in table.splitlines())
        return dict(zip(header, row, strict=True))

    row = run_experiment()
    words = [Sentence.from_words(sentence.column("form")) for sentence in corpus[4:]]
    scores = transparse.evaluate(corpus[4:], transparse.load("build/spans.model").pipe(words))
    assert 0 < float(row["Span F1"]) == scores["span_f1"]
    assert float(row["UPOS"]) < 100

    monkeypatch.delattr(transparse, "train")
    assert run_experiment()["Span F1"] == row["Span F1"]
