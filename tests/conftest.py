"""Fixtures that all tests share. Helper functions are in `tests/support.py`."""

import gc
import os
import pickle
import sys
from functools import cache
from string import ascii_letters

import pytest
from click.testing import CliRunner
from filelock import FileLock

import transparse
from tests.hypothesis_profiles import load_profile, override_max_examples
from tests.support import EN_TEST, EN_TRAIN, RO_TEST, RO_TRAIN, SMALL_NETWORK, read_corpus
from tests.tokenization.corpora import write_corpus
from transparse.cli import commands

load_profile()

# Dependencies are installed without bytecode. If none is written, every subprocess recompiles them.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
# As in the command line: torch and numba create many long-lived objects that each collection scans.
gc.set_threshold(100_000)

# Training corpus, test corpus and training options, by the name that `get_trained_model` takes.
MODEL_CONFIGS = {
    "liblinear": (RO_TRAIN, RO_TEST, {"system": "arc-eager"}),
    "svm": (RO_TRAIN, RO_TEST, {"system": "arc-eager", "learner": "svm"}),
    "libsvm": (RO_TRAIN, RO_TEST, {"system": "arc-standard", "learner": "svm", "solver": "libsvm"}),
    "perceptron": (RO_TRAIN, RO_TEST, {"system": "swap", "learner": "perceptron", "epochs": 4}),
    "tree-network": (
        RO_TRAIN,
        RO_TEST,
        {"system": "arc-eager", "learner": "pointer", **SMALL_NETWORK},
    ),
    "linear-pointer": (RO_TRAIN, RO_TEST, {"system": "tree-pointer", "learner": "liblinear"}),
    "roles": (EN_TRAIN, EN_TEST, {"system": "srl-pointer", **SMALL_NETWORK}),
}


def pytest_collection_modifyitems(items):
    override_max_examples(items)


def _patch_process_pool(monkeypatch):
    def run_in_process(self, function, jobs, *args, **kwargs):
        return enumerate(map(function, jobs))

    monkeypatch.setattr("transparse.training.linear.process_pool.ProcessPool.run", run_in_process)


@pytest.fixture
def in_process_solver(monkeypatch):
    """Run the linear solvers in this process, which saves starting child processes."""
    _patch_process_pool(monkeypatch)


def _train_once(model_path, training_path, **options):
    """Return the parser for `model_path`. The first xdist worker to ask trains and saves it.

    Other workers read a pickle, not the model file, so that a test which compares the loaded
    model with the trained one is valid in every worker.
    """
    pickle_path = model_path.with_suffix(".pickle")
    with FileLock(model_path.with_suffix(".lock")):
        if pickle_path.exists():
            return pickle.loads(pickle_path.read_bytes())
        with pytest.MonkeyPatch.context() as monkeypatch:
            _patch_process_pool(monkeypatch)
            parser = transparse.train(read_corpus(training_path), **options)
        parser.save(model_path)
        pickle_path.write_bytes(pickle.dumps(parser))
        return parser


class TrainedModel:
    """A parser of the bundled sample, with its model file, corpora and training options."""

    def __init__(self, name, directory):
        training_path, self.test_path, self.options = MODEL_CONFIGS[name]
        self.train, self.test = read_corpus(training_path), read_corpus(self.test_path)
        self.path = directory / f"{name}.model"
        self.parser = _train_once(self.path, training_path, **self.options)


@pytest.fixture(scope="session")
def shared_model_directory(tmp_path_factory):
    """A temporary directory that all xdist workers of this run share."""
    base_directory = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        base_directory = base_directory.parent
    directory = base_directory / "shared-models"
    directory.mkdir(exist_ok=True)
    return directory


@pytest.fixture(scope="session")
def get_trained_model(shared_model_directory):
    """A function from a name in `MODEL_CONFIGS` to its `TrainedModel`, trained once per run."""
    return cache(lambda name: TrainedModel(name, shared_model_directory))


@pytest.fixture(params=MODEL_CONFIGS)
def trained_model(request, get_trained_model):
    """Run the test once for each entry of `MODEL_CONFIGS`."""
    return get_trained_model(request.param)


@pytest.fixture(scope="session")
def tagged_model_path(shared_model_directory):
    """The path of a calibrated Romanian parser with a tagger."""
    path = shared_model_directory / "ro.model"
    options = {"language": "ro", "with_tagger": True, "tagger_folds": 2, "threads": 1}
    _train_once(path, RO_TRAIN, system="arc-eager", dev=read_corpus(RO_TEST), **options)
    return path


@pytest.fixture(scope="session")
def linear_pipeline_path(shared_model_directory):
    """The path of a calibrated English model of tags, trees and roles."""
    path = shared_model_directory / "linear-pipeline.model"
    options = {"with_tagger": True, "tagger_folds": 2, "dev": read_corpus(EN_TEST), "threads": 1}
    _train_once(path, EN_TRAIN, system=["arc-eager", "srl-pointer"], **options)
    return path


@pytest.fixture(scope="session")
def joint_pipeline_path(shared_model_directory):
    """The same stages as `linear_pipeline_path`, as heads on one encoder."""
    path = shared_model_directory / "joint-pipeline.model"
    options = SMALL_NETWORK | {"learner": "pointer", "epochs": 3, "with_tagger": True}
    options |= {"dev": read_corpus(EN_TEST), "device": "cpu", "threads": 1}
    _train_once(path, EN_TRAIN, system=["arc-eager", "srl-pointer"], **options)
    return path


@pytest.fixture(scope="session")
def get_tokenizer_path(shared_model_directory, tmp_path_factory):
    """A function from a name in `tokenization.corpora` to a model that is only a tokenizer."""

    def train_tokenizer(name):
        path = shared_model_directory / f"{name}-tokenizer.model"
        corpus_path = write_corpus(name, tmp_path_factory.mktemp("corpus") / "train.conllu")
        _train_once(path, corpus_path, system="tokenizer", threads=1)
        return path

    return cache(train_tokenizer)


@pytest.fixture(scope="session")
def load_tokenizer(get_tokenizer_path):
    """A function from such a name to its loaded model."""
    return cache(lambda name: transparse.load(get_tokenizer_path(name)))


@pytest.fixture(scope="session")
def bert(tmp_path_factory):
    """The directory of a small, untrained BERT with a maximum input length of 32 subwords."""
    from transformers import BertConfig, BertModel, BertTokenizer

    short_forms = {
        word.form for sentence in read_corpus(EN_TRAIN) for word in sentence if len(word.form) < 6
    }
    subwords = [
        *("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"),
        *sorted({*short_forms, *ascii_letters, *"[]"}),
        *(f"##{letter}" for letter in ascii_letters),
    ]
    directory = tmp_path_factory.mktemp("bert")
    vocabulary = {subword: index for index, subword in enumerate(subwords)}
    BertTokenizer(vocabulary, do_lower_case=False, model_max_length=32).save_pretrained(directory)
    config = BertConfig(
        vocab_size=len(subwords),
        num_hidden_layers=3,
        num_attention_heads=2,
        hidden_size=24,
        intermediate_size=32,
        max_position_embeddings=32,
    )
    BertModel(config).save_pretrained(directory)
    return directory


@pytest.fixture(autouse=True)
def cache_directory(tmp_path, monkeypatch):
    """Replace the user's cache directory with an empty temporary one."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache" / "transparse"


@pytest.fixture
def working_directory(tmp_path, monkeypatch):
    """Change to an empty temporary directory."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def cli(working_directory):
    """A function that runs the command line in this process. A traceback fails the test."""
    runner = CliRunner(catch_exceptions=False)
    return lambda *arguments: runner.invoke(commands, list(map(str, arguments)))


@pytest.fixture
def write_file(tmp_path):
    """A function that writes text or bytes to a file in `tmp_path` and returns its path."""

    def write_content(content, name="input.txt"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_content
