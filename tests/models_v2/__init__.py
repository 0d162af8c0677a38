"""Tiny models of format version 2, each with the output that it produced when it was saved.

They represent the models that users have, so never regenerate them. To add one, list its training
options here and run `python -m tests.models_v2`.
"""

import shutil
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import transparse
from tests.graph_corpora import read_enhanced_corpus, read_sdp_corpus
from tests.models_v1.pretrained import TRANSFORMER
from tests.support import EN_TEST, EN_TRAIN, RO_TEST, RO_TRAIN, read_corpus
from transparse.formats import Conversion

DIRECTORY = Path(__file__).parent
CHECKPOINT = DIRECTORY / "network.checkpoint"  # of the model `text-network`, after one epoch
RESUMED_LOG = DIRECTORY / "network.resumed.jsonl"  # the log after the second

_NETWORK = {f"{layer}_size": 8 for layer in ("word", "tag", "char", "encoder", "arc", "label")}
_NETWORK |= {"learner": "pointer", "char_filters": 8, "encoder_layers": 2, "epochs": 20}
_NETWORK |= {"learning_rate": 0.02, "dropout": 0.1, "precision": "float32", "device": "cpu"}
_LINEAR = {"learner": "liblinear", "min_count": 6}
_STAGES = {"tagger_folds": 2, **_LINEAR}


def read_span_corpus(path):
    """Store the spans that the tree implies."""
    return list(map(Conversion("up2"), read_corpus(path)))


_TREES, _ROLES = (read_corpus, RO_TRAIN, RO_TEST), (read_span_corpus, EN_TRAIN, EN_TEST)
# The function that reads a corpus, the training and test files, and the training options.
RECIPES = {
    "text": (*_TREES, {"system": "arc-eager", "with_tagger": True, **_STAGES}),
    "text-network": (*_TREES, {"system": "tree-pointer", "with_tagger": True, **_NETWORK}),
    "covington": (*_TREES, {"system": "covington", **_LINEAR}),
    "two-planar": (
        *_TREES,
        {"system": "two-planar", "learner": "perceptron", "epochs": 3, "min_weight": 3},
    ),
    "spans": (*_ROLES, {"system": ["arc-eager", "srl-pointer"], **_STAGES}),
    "fine-tuned-spans": (
        *_ROLES,
        {"system": ["tree-pointer", "srl-pointer"], "bert": TRANSFORMER.name, "fine_tune": True}
        | _NETWORK,
    ),
    "enhanced": (
        *(read_enhanced_corpus, RO_TRAIN, RO_TEST),
        {"system": ["arc-eager", "graph-pointer"], **_STAGES},
    ),
    "sdp": (read_sdp_corpus, RO_TRAIN, RO_TEST, {"system": "graph-pointer", **_NETWORK}),
}


def get_model_path(name):
    return DIRECTORY / f"{name}.model"


def get_expected_path(name):
    return DIRECTORY / f"{name}.jsonl"


def parse_test_input(parser, name, sentence_count=8):
    read_sentences, _, test_path, options = RECIPES[name]
    sentences = read_sentences(test_path)[:sentence_count]
    if options.get("with_tagger"):
        text = " ".join(sentence.text for sentence in sentences)
        return parser.parse_text(text, confidence=True, threads=1)
    return list(parser.pipe(sentences, confidence=True, threads=1))


def train_model(name, **extra_options):
    read_sentences, training_path, _, options = RECIPES[name]
    sentences = read_sentences(training_path)
    options = options | extra_options
    return transparse.train(sentences[::5], dev=sentences[1::3], threads=1, **options)


def resume_training():
    """Train a second epoch from the checkpoint, in the working directory. Return the log's path."""
    shutil.copyfile(CHECKPOINT, "state")
    train_model("text-network", epochs=2, checkpoint="state", resume=True, log="log")
    return Path("log")


def write_missing_fixtures():
    for name in (name for name in RECIPES if not get_model_path(name).exists()):
        with chdir(TRANSFORMER.parent):
            parser = train_model(name)
        parser.save(get_model_path(name))
        transparse.write(parse_test_input(parser, name), get_expected_path(name))
    if not CHECKPOINT.exists():
        with TemporaryDirectory() as directory, chdir(directory):
            train_model("text-network", epochs=1, checkpoint="first")
            shutil.copyfile("first", CHECKPOINT)
            shutil.copyfile(resume_training(), RESUMED_LOG)
