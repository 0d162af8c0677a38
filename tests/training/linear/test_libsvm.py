import attrs
import numpy as np
import pytest
from scipy.sparse import csr_matrix

import transparse
from tests.support import RO_TRAIN, read_corpus
from transparse.features.kernels import compute_keys
from transparse.models.linear.one_vs_one import OneVsOneTable
from transparse.training.config import TrainingConfig
from transparse.training.fitting import create_task
from transparse.training.linear import libsvm
from transparse.training.linear.examples import ExampleCollector, Examples


@pytest.mark.parametrize(
    "options", [{}, {"gamma": 0.1, "coef0": 0.7, "cost": 3, "tolerance": 0.01}]
)
@pytest.mark.parametrize("classes", ["moves", "labels", "two labels"])
def test_primal_weights_predict_as_the_svm(options, classes):
    config = TrainingConfig.from_options("arc-eager", "svm", solver="libsvm", **options)
    task = create_task(config, read_corpus(RO_TRAIN), [])
    extractor = config.learner.create_extractor(task)
    collector = ExampleCollector(task.system, extractor)
    example_sets, _ = collector.add_oracle_examples(task.sentences, task.gold).build_examples(0)
    job = config.learner.create_jobs(extractor, example_sets, 0, 1)[0 if classes == "moves" else 2]
    (atoms, targets, class_count, _), templates = job.examples, job.templates
    # Train on two thirds and predict all, so that some feature values are unseen.
    is_training = np.arange(len(targets)) % 3 > 0
    if classes == "two labels":
        is_training &= np.isin(targets, [1, 3])
    training_examples = Examples(atoms[:, is_training], targets[is_training], class_count)
    job = attrs.evolve(job, examples=training_examples)
    svm, feature_keys = libsvm.fit_svm(job)

    keys = compute_keys(atoms, templates.atom_indices, templates.seeds)[templates.degrees == 1]
    matrix = csr_matrix([np.isin(feature_keys, example) for example in keys.T], dtype=float)
    table = OneVsOneTable(libsvm.convert_to_primal_weights(job, svm), class_count)
    predictions = table.compute_scores(atoms, templates).argmax(1).tolist()
    assert predictions == svm.predict(matrix).tolist()
    assert len(set(predictions)) > 1


def test_slow_run_suggests_liblinear(cli, monkeypatch, in_process_solver):
    assert libsvm.estimate_seconds(400_000, 22) > 3600 > libsvm.estimate_seconds(50_000, 22)
    monkeypatch.setattr(libsvm, "_SECONDS_PER_OPERATION", 1)
    transparse.write(read_corpus(RO_TRAIN)[:20], "train.conllu")
    flags = "--system", "arc-eager", "--learner", "svm", "--solver", "libsvm"
    assert "--solver liblinear" in cli("train", "train.conllu", *flags, "-o", "model").stderr
    options = transparse.load("model").info()["options"]
    assert [options[name] for name in ("gamma", "coef0", "cost", "tolerance")] == [0.2, 0, 1, 1]
