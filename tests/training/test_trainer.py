import json
import pickle
import random

import attrs
import numpy as np
import pytest
import torch

import transparse
from tests.support import (
    EN_TEST,
    RO_TEST,
    RO_TRAIN,
    SMALL_NETWORK,
    blank_columns,
    create_sentence,
    read_corpus,
    with_columns,
)
from transparse import InputError, OptionError, TrainingError
from transparse.systems.tree_system import TreeSystem
from transparse.training.linear.liblinear import Liblinear

ONE_EPOCH_NETWORK = SMALL_NETWORK | {"epochs": 1}


def get_global_state():
    return (
        random.getstate(),
        pickle.dumps(np.random.get_state()),  # the key array alone changes every 624 draws
        torch.get_rng_state().tolist(),
        torch.get_num_threads(),
        torch.is_grad_enabled(),
    )


def test_training_is_reproducible_and_has_no_side_effects(
    trained_model, tmp_path, capfd, in_process_solver
):
    torch.rand(3)  # the global random state must not affect the model
    state_before = get_global_state()
    transparse.train(trained_model.train, **trained_model.options).save(tmp_path / "again.model")
    list(transparse.load(tmp_path / "again.model").pipe(trained_model.test, threads=1))
    assert (tmp_path / "again.model").read_bytes() == trained_model.path.read_bytes()
    assert get_global_state() == state_before
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("path", "options"),
    [
        (RO_TEST, {"system": "arc-eager", "learner": "svm"}),
        (EN_TEST, {"system": "srl-pointer", **ONE_EPOCH_NETWORK}),
    ],
)
def test_different_seed_gives_different_weights(path, options, in_process_solver):
    first, second = (
        transparse.train(read_corpus(path), seed=seed, **options).scorer.store()[1]
        for seed in (1, 2)
    )
    assert not all(np.array_equal(first[name], second[name]) for name in first)


def test_best_epoch_on_dev_is_kept(working_directory, monkeypatch):
    def score_inversely(gold, predicted):
        """Make the least accurate epoch the best, so that it is not the last one."""
        return {"las": 100 - transparse.evaluate(gold, predicted)["las"]}

    monkeypatch.setattr(TreeSystem, "score_corpus", staticmethod(score_inversely))
    sentences = read_corpus(RO_TEST)
    options = SMALL_NETWORK | {"learner": "pointer", "epochs": 4, "threads": 1, "log": "log"}
    parser = transparse.train(sentences, system="arc-eager", dev=sentences, **options)
    log_lines = (working_directory / "log").read_text().splitlines()
    epoch_scores = [json.loads(line)["dev"]["las"] for line in log_lines]
    assert epoch_scores[-1] < max(epoch_scores)
    expected = {"las": max(epoch_scores)}
    assert parser.info()["dev_scores"] == expected
    assert score_inversely(sentences, parser.pipe(sentences)) == expected


@pytest.mark.parametrize("with_tagger", [False, True])
@pytest.mark.parametrize("is_dev_held_out", [False, True])
def test_only_held_out_dev_calibrates(is_dev_held_out, with_tagger, in_process_solver):
    sentences = read_corpus(RO_TEST)
    train, dev = sentences[:10], sentences[10:] if is_dev_held_out else sentences[:10]
    parser = transparse.train(train, system="arc-eager", dev=dev, with_tagger=with_tagger)
    assert parser.info()["has_confidence"] == is_dev_held_out


@pytest.mark.parametrize("is_teacher_interrupted", [False, True])
def test_interruption_returns_only_the_final_model(
    is_teacher_interrupted, monkeypatch, in_process_solver
):
    fit = Liblinear.fit
    monkeypatch.setattr(
        Liblinear, "fit", lambda self, task: attrs.evolve(fit(self, task), was_interrupted=True)
    )
    sentences = read_corpus(RO_TEST)
    self_train = sentences if is_teacher_interrupted else None
    with pytest.raises(KeyboardInterrupt) as interruption:
        transparse.train(sentences, system="arc-eager", self_train=self_train)
    assert isinstance(interruption.value, transparse.Interrupted) != is_teacher_interrupted


def test_dev_is_split_off_after_skipping_unannotated_sentences(capsys):
    sentences = read_corpus(RO_TRAIN)[:33]
    sentences[:3] = [blank_columns(sentence, "head", "deprel") for sentence in sentences[:3]]
    parser = transparse.train(
        sentences, system="arc-eager", learner="pointer", verbose=True, **ONE_EPOCH_NETWORK
    )
    stderr = capsys.readouterr().err
    assert "Skipped 3 training sentences" in stderr
    assert "holding out 3 training sentences" in stderr
    assert parser.info()["training"]["sentences"] == 27


@pytest.mark.parametrize("options", [{"min_count": 1}, {"learner": "pointer", **ONE_EPOCH_NETWORK}])
def test_training_on_one_sentence(options, in_process_solver):
    sentence = create_sentence(2).with_tree([2, 0], ["a", "root"])
    parser = transparse.train([sentence], system="arc-eager", **options)
    assert parser.parse(create_sentence(2)) == sentence


def test_multi_root_treebank_allows_multiple_roots(in_process_solver):
    sentence = create_sentence(4).with_tree([2, 0, 4, 0], ["a", "ROOT", "a", "ROOT"])
    assert (
        transparse.train([sentence] * 20, system="arc-eager").parse(create_sentence(4)) == sentence
    )


def test_given_predicates_model_requires_them_in_parsing():
    sentences = read_corpus(EN_TEST)
    parser = transparse.train(
        sentences, system="srl-pointer", given_predicates=True, **ONE_EPOCH_NETWORK
    )
    for gold, parsed in zip(sentences, parser.pipe(sentences), strict=True):
        assert parsed.column("fillpred") == gold.column("fillpred")
    with pytest.raises(InputError, match="FILLPRED"):
        parser.parse(transparse.Sentence.from_words(["go"], lemma=["go"]))


def test_diverging_loss_raises():
    with pytest.raises(TrainingError, match="diverged"):
        transparse.train(
            read_corpus(EN_TEST), system="srl-pointer", **SMALL_NETWORK | {"learning_rate": 1e30}
        )


def create_cyclic_corpus():
    sentences = read_corpus(RO_TEST)
    heads = ("2", "1", *sentences[3].column("head")[2:])
    return [*sentences[:3], with_columns(sentences[3], head=heads)]


@pytest.mark.parametrize(
    ("train", "dev", "message"),
    [
        ([], None, "training corpus has no sentences"),
        (
            create_cyclic_corpus(),
            None,
            r"ro-test\.conllu:\d+ \(sent_id .*\): the heads form a cycle",
        ),
        (read_corpus(RO_TEST), create_cyclic_corpus(), "cycle"),
        (read_corpus(RO_TEST), [], "dev corpus has no sentences"),
        (
            [blank_columns(sentence, "head") for sentence in read_corpus(RO_TEST)],
            None,
            "HEAD column is missing or empty",
        ),
        (
            read_corpus(RO_TEST),
            [blank_columns(sentence, "upos") for sentence in read_corpus(RO_TEST)],
            "reads UPOS",
        ),
        (str(RO_TEST), None, "expected a Sentence"),
    ],
)
def test_corpus_errors_are_raised_before_fitting(train, dev, message, monkeypatch):
    monkeypatch.setattr(Liblinear, "fit", None)
    with pytest.raises(InputError, match=message):
        transparse.train(train, system="arc-eager", dev=dev)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"system": "arc-eagre"}, "did you mean 'arc-eager'"),
        ({"system": "arc-eager", "cots": 1}, "did you mean 'cost'"),
        ({"system": "arc-eager", "epochs": 1}, "arc-eager with liblinear: unknown option"),
        ({"system": "arc-eager", "cost": -1}, "cost must be at least"),
        ({"system": "arc-eager", "min_count": "2"}, "must be of type int"),
        ({"system": "arc-eager", "seed": -1}, "seed must be"),
        ({"system": "tree-pointer", "learner": "svm", "features": "rich"}, "reads Stack"),
    ],
)
def test_invalid_options_are_rejected(options, message):
    with pytest.raises(OptionError, match=message):
        transparse.train([], **options)


def test_given_predicates_must_match_gold():
    sentences = [blank_columns(sentence, "fillpred") for sentence in read_corpus(EN_TEST)]
    with pytest.raises(InputError, match=r"conll09:\d+: FILLPRED and PRED disagree"):
        transparse.train(sentences, system="srl-pointer", given_predicates=True)


def test_model_without_weights_is_rejected(in_process_solver):
    with pytest.raises(TrainingError, match="no weight is left"):
        transparse.train(read_corpus(RO_TEST), system="arc-eager", min_weight=100)
