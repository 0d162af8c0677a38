"""Learning curves, as models record them and `train --report` writes them."""

import json
import re
from pathlib import Path

import pytest

import transparse
from tests.support import RO_TEST, RO_TRAIN, SMALL_NETWORK, read_corpus

SENTENCES = read_corpus(RO_TRAIN)[:40]
LINEAR_OPTIONS = {"system": "arc-eager", "features": "default", "threads": 1}


def get_point_titles(path):
    return re.findall(r"<circle[^>]*><title>(.*?)</title>", Path(path).read_text("utf-8"))


def test_report_of_a_network_matches_its_log(working_directory):
    options = SMALL_NETWORK | {"epochs": 2, "with_tagger": True, "tokenizer": "rules", "threads": 1}
    transparse.train_to_file(SENTENCES, "model", system="tree-pointer", report="page", **options)
    epochs = list(map(json.loads, Path("model.log.jsonl").read_text("utf-8").splitlines()))
    assert get_point_titles("page") == [
        *(f"epoch {row['epoch']}: {row['earlier_stages'][0]['tags']:.2f}" for row in epochs),
        *(f"epoch {row['epoch']}: {row['dev']['las']:.2f}" for row in epochs),
        *(f"epoch {row['epoch']}: {round(row['loss'], 4):.3f}" for row in epochs),
    ]


def test_saved_perceptron_has_the_curve_that_it_logged(working_directory, capsys):
    options = LINEAR_OPTIONS | {"learner": "perceptron", "epochs": 2, "verbose": True}
    transparse.train(SENTENCES, dev=read_corpus(RO_TEST), **options).save("model")
    scores = re.findall(r"Epoch (\d) of 2: dev las ([\d.]+)", capsys.readouterr().err)
    transparse.report_training(transparse.load("model"), "page")
    assert len(scores) == 2
    assert get_point_titles("page") == [f"epoch {epoch}: {score}" for epoch, score in scores]


@pytest.mark.parametrize("dev", [read_corpus(RO_TEST), None], ids=["dev", "no-dev"])
def test_size_curve_does_not_change_the_model(in_process_solver, dev):
    plain, measured = (
        transparse.train(SENTENCES, dev=dev, learning_curves=is_measured, **LINEAR_OPTIONS)
        for is_measured in (False, True)
    )
    test = read_corpus(RO_TEST)
    assert list(measured.pipe(test, threads=1)) == list(plain.pipe(test, threads=1))
    assert (plain.info(), plain.metadata.learning_curve) == (measured.info(), None)
    points = measured.metadata.learning_curve.points
    fractions = [point.step / sum(map(len, SENTENCES)) for point in points]
    assert fractions == pytest.approx([(1 if dev else 0.9) / n for n in (8, 4, 2, 1)], abs=0.06)
    assert points[0].score < points[-1].score
    if dev:
        assert points[-1].score == transparse.evaluate(dev, plain.pipe(dev, threads=1))["las"]


def test_command_draws_a_curve_for_each_stage(cli, in_process_solver):
    transparse.write(SENTENCES[:16], "train")
    arguments = "train", "train", "--system", "arc-eager", "--with-tagger", "--tagger-folds", "2"
    options = "--features", "default", "--explore", "0", "--threads", "1", "--dev", RO_TEST
    assert cli(*arguments, *options, "--report", "page").exit_code == 0
    parser = transparse.load("arc-eager.model")
    word_count = sum(map(len, SENTENCES[:16]))
    assert get_point_titles("page")[3::4] == [
        f"words {word_count}: {stage.metadata.dev_scores[stage.system.metric]:.2f}"
        for stage in (parser.tokenizer, *parser.stages)
    ]


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("train", "is a corpus"),
        ("model", "need different names"),
        ("config.toml", "is an input"),
        ("features.txt", "is an input"),
        ("missing/page", "can't write"),
    ],
)
def test_report_path_is_checked_before_training(cli, path, message):
    transparse.write(SENTENCES, "train")
    Path("config.toml").write_text("seed = 2\n", "utf-8")
    Path("features.txt").write_text("InputColumn(FORM, Stack[0])\n", "utf-8")
    options = "--config", "config.toml", "--features", "arc-eager=features.txt", "-o", "model"
    result = cli("train", "train", "--system", "arc-eager", *options, "--report", path)
    assert (message in result.stderr, Path("model").exists()) == (True, False)


def test_interrupted_size_curve_keeps_the_model(working_directory, in_process_solver, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr("transparse.training.size_curves._measure_point", interrupt)
    with pytest.raises(transparse.Interrupted):
        transparse.train_to_file(SENTENCES, "model", report="page", **LINEAR_OPTIONS)
    assert transparse.load("model").metadata.training["sentences"] == len(SENTENCES)
    assert "No learning curve" in Path("page").read_text("utf-8")
