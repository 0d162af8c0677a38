"""Tiny models of format version 1, each with the output that it produced when it was saved.

They represent the models that users have, so never regenerate them. To add one, list its training
options here and run `python -m tests.models_v1`.
"""

from functools import cache
from pathlib import Path

import transparse
from tests.support import EN_TEST, EN_TRAIN, RO_TEST, RO_TRAIN, read_corpus

DIRECTORY = Path(__file__).parent

_LAYERS = ("word", "tag", "char", "encoder", "step", "decoder", "arc", "label")
_NETWORK = {f"{layer}_size": 8 for layer in _LAYERS} | {"char_filters": 8, "encoder_layers": 1}
_NETWORK |= {"learner": "pointer", "epochs": 40, "batch_words": 100, "learning_rate": 0.02}
_NETWORK |= {"dropout": 0.1}

TRAINING_OPTIONS = {
    "liblinear": {"system": "arc-eager", "min_count": 4},
    "svm": {"system": "arc-eager", "learner": "svm", "features": "default", "min_count": 12},
    "libsvm": {
        **{"system": "arc-standard", "learner": "svm", "solver": "libsvm"},
        **{"features": "default", "joint_labels": 0, "min_weight": 0.1},
    },
    "perceptron": {"system": "swap", "learner": "perceptron", "epochs": 3, "min_weight": 3},
    "linear-pointer": {"system": "tree-pointer", "learner": "liblinear", "min_count": 6},
    "tagged": {
        **{"system": "arc-eager", "with_tagger": True, "tagger_folds": 2},
        **{"language": "ro", "min_count": 6, "tokenizer": "rules"},
    },
    "network": {"system": "tree-pointer", **_NETWORK},
    "linear-roles": {"system": "srl-pointer", "learner": "liblinear", "min_count": 4},
    "network-roles": {"system": "srl-pointer", **_NETWORK},
}


def get_model_path(name):
    return DIRECTORY / f"{name}.model"


def get_expected_path(name):
    return DIRECTORY / f"{name}.jsonl"


@cache
def read_test_sentences(name):
    """Return the input sentences of the stored output."""
    sentences = read_corpus(EN_TEST if "roles" in name else RO_TEST)[:8]
    if name == "tagged":
        return [transparse.Sentence.from_words(sentence.column("form")) for sentence in sentences]
    return sentences


def write_fixture(name):
    sentences = read_corpus(EN_TRAIN if "roles" in name else RO_TRAIN)
    parser = transparse.train(
        sentences[::5], dev=sentences[1::3], threads=1, **TRAINING_OPTIONS[name]
    )
    parser.save(get_model_path(name))
    transparse.write(
        parser.pipe(read_test_sentences(name), confidence=True), get_expected_path(name)
    )
