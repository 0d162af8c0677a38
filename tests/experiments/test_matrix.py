"""Every system trains, is saved and parses with every learner."""

from functools import partial
from itertools import product

import pytest
from click.testing import CliRunner

import transparse
from experiments.matrix.__main__ import main
from tests.support import EN_TEST, EN_TRAIN, RO_TEST, RO_TRAIN, SMALL_NETWORK, read_corpus
from transparse.inference import registry

FAST_OPTIONS = {
    "pointer": SMALL_NETWORK | {"encoder_layers": 1, "epochs": 4},
    "perceptron": {"epochs": 2},
}


def test_every_system_and_learner_pair_learns(working_directory, monkeypatch, in_process_solver):
    def train_fast(train, sentences, learner, **options):
        return train(sentences, learner=learner, **options, **FAST_OPTIONS.get(learner, {}))

    monkeypatch.setattr(transparse, "train", partial(train_fast, transparse.train))
    for name, paths in {"trees": (RO_TRAIN, RO_TEST), "roles": (EN_TRAIN, EN_TEST)}.items():
        train, test = map(read_corpus, paths)
        (working_directory / name).mkdir()
        for split, sentences in {"train": train[::3], "dev": test[:5], "test": test}.items():
            transparse.write(sentences, f"{name}/{split}{paths[0].suffix}")
    arguments = ["--trees=trees", "--roles=roles", "--words=1", "--repeats=1", "--threads=1"]
    result = CliRunner(catch_exceptions=False).invoke(main, arguments)
    rows = [line.strip("| ").split(" | ") for line in result.stdout.splitlines()[2:]]
    systems = set(registry.SYSTEMS) - {"tagger", "tokenizer", "graph-pointer"}  # tested elsewhere
    assert {(row[0], row[1]) for row in rows} == set(product(systems, registry.LEARNERS))
    assert [row for row in rows if float(row[3]) < 50] == []


@pytest.mark.parametrize("system", ["tree-pointer", "srl-pointer"])
def test_libsvm_trains_pointer_systems(system, in_process_solver):
    train, test = map(read_corpus, (EN_TRAIN, EN_TEST) if "srl" in system else (RO_TRAIN, RO_TEST))
    parser = transparse.train(train[::3], system=system, learner="svm", solver="libsvm", threads=1)
    assert transparse.evaluate(test, parser.pipe(test))[parser.system.metric] > 50
