"""Sharing one network between threads and processes."""

import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from transparse.models.neural.transformer_loading import load_transformer

WORKER_SCRIPT = """
import multiprocessing, sys
import psutil, torch, transparse

def parse_file(parser, path):
    parser = transparse.load(parser) if isinstance(parser, str) else parser
    long_sentence = transparse.Sentence.from_words(["a"] * 300, lemma=["a"] * 300)
    return list(parser.pipe([*transparse.read(path), long_sentence], threads=1))

if __name__ == "__main__":
    model, path = sys.argv[1:]
    torch.set_num_threads(2)
    thread_count = psutil.Process().num_threads()
    parser = transparse.load(model)
    expected = parse_file(parser, path)
    assert psutil.Process().num_threads() == thread_count
    (torch.ones(500, 500) @ torch.ones(500, 500)).exp()  # the caller's torch still uses threads
    assert torch.get_num_threads() == 2 and psutil.Process().num_threads() > thread_count
    for method, parser_or_path in [("fork", parser), ("fork", model), ("spawn", parser)]:
        with multiprocessing.get_context(method).Pool(1) as pool:
            assert pool.apply_async(parse_file, (parser_or_path, path)).get(120) == expected
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it forks, and counts threads")
def test_network_starts_no_threads_and_survives_fork_and_spawn(get_trained_model, write_file):
    model, script = get_trained_model("roles"), write_file(WORKER_SCRIPT, "workers.py")
    environment = {"OMP_NUM_THREADS": "2", "MKL_NUM_THREADS": "2", "CUDA_VISIBLE_DEVICES": ""}
    command = [sys.executable, script, model.path, model.test_path]
    subprocess.run(command, env=os.environ | environment, check=True)


def test_concurrent_threads_get_identical_results(get_trained_model):
    model = get_trained_model("roles")
    with ThreadPoolExecutor(8) as pool:
        results = pool.map(lambda _: list(model.parser.pipe(model.test, beam=2)), range(8))
        assert list(results) == [list(model.parser.pipe(model.test, beam=2))] * 8


def test_pickled_tokenizer_treats_special_tokens_as_text(bert):
    _, subword_tokenizer, _ = load_transformer(str(bert))
    copy = pickle.loads(pickle.dumps(subword_tokenizer))
    assert copy.encode_words(["[SEP]"], True) == subword_tokenizer.encode_words(["[SEP]"], True)
