"""`train_to_file`: default names, and the files beside the model."""

from pathlib import Path

import pytest

import transparse
from tests.support import RO_TEST, SMALL_NETWORK, read_corpus
from transparse.training.model_names import reserve_model_name
from transparse.training.neural.checkpoint_header import read_header

SENTENCES = read_corpus(RO_TEST)[:4]
NETWORK_OPTIONS = SMALL_NETWORK | {"learner": "pointer", "epochs": 1, "device": "cpu", "threads": 1}

pytestmark = pytest.mark.usefixtures("working_directory", "in_process_solver")


def list_files():
    return sorted(path.name for path in Path().iterdir())


def get_seed(path):
    return transparse.load(path).info()["training"]["seed"]


def test_default_names_are_numbered_and_nothing_is_printed(capfd):
    paths = [transparse.train_to_file(SENTENCES, system="swap") for _ in range(2)]
    assert paths == [Path("swap.model"), Path("swap-2.model")]
    assert list_files() == ["swap-2.model", "swap.model"]
    assert capfd.readouterr() == ("", "")


def test_network_writes_checkpoint_and_log_beside_the_model():
    transparse.train_to_file(SENTENCES, Path("m"), system="swap", **NETWORK_OPTIONS)
    assert list_files() == ["m", "m.checkpoint", "m.log.jsonl"]


def test_self_train_may_be_a_path():
    options = {"system": "swap", "self_train_share": 1.0}
    transparse.train_to_file(SENTENCES, "from_path", self_train=RO_TEST, **options)
    transparse.train_to_file(SENTENCES, "from_list", self_train=read_corpus(RO_TEST), **options)
    assert Path("from_path").read_bytes() == Path("from_list").read_bytes()


def test_default_name_yields_to_a_model_saved_during_training():
    def iterate_sentences():
        transparse.train_to_file(SENTENCES, "swap.model", system="swap", seed=2)
        yield from SENTENCES

    path = transparse.train_to_file(iterate_sentences(), system="swap", seed=1)
    assert (path, get_seed(path), get_seed("swap.model")) == (Path("swap-2.model"), 1, 2)


def test_concurrent_networks_keep_their_own_checkpoints_and_logs():
    def train_network(sentences, count):
        options = NETWORK_OPTIONS | {"seed": count, "epochs": count}
        return transparse.train_to_file(sentences, system="swap", **options)

    def iterate_sentences():
        """The first run has chosen its names but written nothing when the second one starts."""
        train_network(SENTENCES, 2)
        yield from SENTENCES

    train_network(iterate_sentences(), 1)
    assert len(list_files()) == 6
    for name, count in [("swap.model", 1), ("swap-2.model", 2)]:
        assert get_seed(name) == read_header(f"{name}.checkpoint").arguments["seed"] == count
        assert len(Path(f"{name}.log.jsonl").read_text().splitlines()) == count


def test_resume_does_not_take_the_checkpoint_of_a_running_process():
    with reserve_model_name("swap") as name:
        Path(f"{name}.checkpoint").touch()
        with pytest.raises(transparse.OutputError, match=r"swap\.model is still being trained"):
            transparse.train_to_file(SENTENCES, system="swap", resume=True)
