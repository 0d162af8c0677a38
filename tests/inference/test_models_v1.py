"""Models of format version 1 give their original output, in any thread or process."""

import json
import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

import transparse
from tests.models_v1 import TRAINING_OPTIONS, get_expected_path, get_model_path, read_test_sentences

_INHERITED_PARSERS = {}


def read_analyses(path, parse_float=float):
    return [json.loads(line, parse_float=parse_float) for line in path.read_bytes().splitlines()]


@pytest.mark.parametrize("name", TRAINING_OPTIONS)
def test_output_matches_recorded_output(name, tmp_path):
    transparse.load(get_model_path(name)).save(tmp_path / "again.model")
    expected_analyses = read_analyses(
        get_expected_path(name), lambda text: pytest.approx(float(text), abs=0.002)
    )
    for path in (get_model_path(name), tmp_path / "again.model"):
        parsed = transparse.load(path).pipe(read_test_sentences(name), confidence=True)
        transparse.write(parsed, tmp_path / "parsed.jsonl")
        assert read_analyses(tmp_path / "parsed.jsonl") == expected_analyses


def parse_samples(parser, name):
    parsed = [
        *parser.pipe(read_test_sentences(name), threads=2, beam=2),
        parser.parse(read_test_sentences(name)[0]),
    ]
    return [(list(sentence), sentence.frames) for sentence in parsed]


def parse_with_inherited_parser(name):
    return parse_samples(_INHERITED_PARSERS[name], name)


@pytest.mark.parametrize("name", TRAINING_OPTIONS)
def test_parser_is_shared_by_eight_threads(name):
    parser, barrier = transparse.load(get_model_path(name)), Barrier(8)

    def parse_after_barrier(_):
        barrier.wait()
        return parse_samples(parser, name)

    with ThreadPoolExecutor(8) as pool:
        assert (
            list(pool.map(parse_after_barrier, range(8)))
            == [parse_samples(transparse.load(get_model_path(name)), name)] * 8
        )


@pytest.mark.filterwarnings("ignore:.*multi-threaded, use of fork")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_parser_is_shared_with_worker_process(method, monkeypatch):
    if method not in multiprocessing.get_all_start_methods():
        pytest.skip(f"this system has no {method}")
    parsers = {name: transparse.load(get_model_path(name)) for name in TRAINING_OPTIONS}
    expected_results = [
        parse_samples(parser, name) for name, parser in parsers.items()
    ]  # also fills caches
    monkeypatch.setitem(globals(), "_INHERITED_PARSERS", parsers)
    with multiprocessing.get_context(method).Pool(1) as pool:
        arguments = zip(parsers.values(), parsers, strict=True)
        assert pool.starmap_async(parse_samples, arguments).get(200) == expected_results
        if method == "fork":
            assert pool.map_async(parse_with_inherited_parser, parsers).get(200) == expected_results
