"""On resume, omitted arguments come from the checkpoint."""

import pytest

import transparse
from tests.models_v1 import pretrained
from tests.support import EN_TEST, RO_TEST, SMALL_NETWORK, format_flags, read_corpus
from transparse import OptionError
from transparse.core.options.neural import PRESETS
from transparse.systems.tree_system import TreeSystem
from transparse.training.resuming import merge_checkpoint_arguments

RUN_OPTIONS = {"system": "arc-eager", "checkpoint": "state", "device": "cpu", "threads": 1}
NETWORK_OPTIONS = SMALL_NETWORK | {"learner": "pointer", "epochs": 1}


def train_parser(**arguments):
    return transparse.train(read_corpus(RO_TEST)[:4], **RUN_OPTIONS | arguments)


def test_omitted_arguments_come_from_checkpoint(working_directory):
    arguments = {"seed": 5, "columns": ["form", "upos"], "language": "ro", "marking": "path"}
    arguments |= {"bert": pretrained.TRANSFORMER, "vectors": pretrained.VECTORS, "beam": 2}
    train_parser(**NETWORK_OPTIONS, **arguments).save("first")
    train_parser(resume=True).save("resumed")
    assert (working_directory / "resumed").read_bytes() == (
        working_directory / "first"
    ).read_bytes()
    assert train_parser(resume=True, epochs=2).info()["training"]["epochs"] == 2
    with pytest.raises(OptionError, match="differs in: seed;"):
        train_parser(resume=True, seed=1)
    with pytest.raises(OptionError, match="system arc-eager, not swap"):
        train_parser(resume=True, system="swap")


def test_changed_defaults_do_not_block_resume(working_directory, monkeypatch):
    expected = train_parser(**NETWORK_OPTIONS).info()
    monkeypatch.setitem(PRESETS, "compact", {"weight_decay": 0.5, "tag_size": 3})
    monkeypatch.setattr(TreeSystem, "network_columns", ("form",))
    actual = train_parser(**NETWORK_OPTIONS, resume=True).info()
    assert actual == expected


def test_tagger_and_self_training_arguments_come_from_checkpoint(
    working_directory, in_process_solver
):
    self_training = {"self_train": read_corpus(RO_TEST)[4:6]}
    tagger_options = {"with_tagger": True, "tagger_folds": 2, "tagger_learner": "perceptron"}
    expected = train_parser(
        **NETWORK_OPTIONS, **tagger_options, **self_training, self_train_share=1.0
    ).info()
    assert train_parser(resume=True, **self_training).info() == expected

    (working_directory / "state").unlink()  # as if the run had stopped while training its teacher
    merged = merge_checkpoint_arguments(RUN_OPTIONS | self_training | {"resume": True})
    assert merged.items() >= (NETWORK_OPTIONS | tagger_options | {"self_train_share": 1.0}).items()


def test_command_resumes_without_repeated_options(cli, working_directory):
    transparse.write(read_corpus(EN_TEST)[:4], "train.conll09")
    command = ["train", "--system", "arc-eager", "train.conll09", "-o", "model", "--device", "cpu"]
    assert cli(*command, *format_flags(NETWORK_OPTIONS), "--seed", "3").exit_code == 0
    result = cli(*command, "--resume", "--epochs", "2")
    assert "Resuming after epoch 1" in result.stderr
    info = transparse.load("model").info()
    assert (info["training"]["seed"], info["training"]["epochs"]) == (3, 2)
