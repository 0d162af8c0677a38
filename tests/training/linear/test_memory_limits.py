import re

import pytest
from sklearn.linear_model import LogisticRegression

import transparse
from tests.support import RO_TEST, RO_TRAIN, read_corpus
from transparse import TrainingError
from transparse.training.linear import classifier_learner, memory_limits
from transparse.training.linear.process_pool import ProcessPool

TRAIN, TEST = read_corpus(RO_TRAIN), read_corpus(RO_TEST)


def compute_las(parser):
    return transparse.evaluate(TEST, parser.pipe(TEST))["las"]


@pytest.mark.parametrize(
    ("options", "free_bytes", "hint"),
    [
        ({}, 1e6, "--features"),
        ({}, 3e6, "--features"),
        ({"learner": "svm"}, 1e7, "--max-weights"),
        ({"learner": "svm", "solver": "libsvm"}, 1e7, "--max-weights"),
        ({"learner": LogisticRegression()}, 3e6, "--features"),
        ({"learner": "perceptron"}, 1e6, "--features"),
        ({"system": "tree-pointer", "learner": "liblinear"}, 1e6, "--features"),
    ],
)
def test_insufficient_memory_is_reported_before_solving(options, free_bytes, hint, monkeypatch):
    monkeypatch.setattr(memory_limits, "get_free_bytes", lambda: free_bytes)
    monkeypatch.setattr(ProcessPool, "run", None)
    with pytest.raises(TrainingError, match=f"GB more memory.*{hint}"):
        transparse.train(TRAIN, **{"system": "arc-eager"} | options)


def test_max_weights_makes_training_fit_in_memory(in_process_solver, monkeypatch):
    monkeypatch.setattr(memory_limits, "get_free_bytes", lambda: 1e7)
    parser = transparse.train(TRAIN, system="arc-eager", learner="svm", max_weights=50_000)
    assert all(len(table.sparse.keys) * table.width <= 50_000 for table in parser.scorer.tables)
    assert compute_las(parser) > 60


def test_liblinear_index_overflow_is_rejected(monkeypatch):
    monkeypatch.setattr(classifier_learner, "LIBLINEAR_INDEX_LIMIT", 10_000)
    with pytest.raises(TrainingError, match=r"LIBLINEAR.*--marking"):
        transparse.train(TRAIN, system="arc-eager")


def test_prefilter_drops_examples_and_keeps_accuracy(in_process_solver, monkeypatch, capsys):
    def train_and_measure():
        parser = transparse.train(TRAIN, system="arc-eager", verbose=True, cost=1)
        example_count = re.findall(r"([\d,]+) decisions", capsys.readouterr().err)[-1]
        return int(example_count.replace(",", "")), compute_las(parser)

    full_count, full_las = train_and_measure()
    monkeypatch.setattr(classifier_learner, "_PREFILTER_MIN_WORDS", 500)
    filtered_count, filtered_las = train_and_measure()
    assert filtered_count < full_count - 100
    assert filtered_las > full_las - 3
