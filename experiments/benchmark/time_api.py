"""Time one call of the library on sentences in memory. Prints one JSON object.

python -m experiments.benchmark.time_api OPERATION INPUT [MODEL or PARSED]
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import transparse

_MIN_SECONDS = 0.2  # seconds; a shorter call is repeated


def create_call(
    name: str, other_path: str, directory: Path
) -> Callable[[list[transparse.Sentence]], object]:
    if name in ("parse", "tag", "parse singly"):
        parser = transparse.load(other_path)
        if name == "parse singly":
            return lambda sentences: list(map(parser.parse, sentences))
        return lambda sentences: list(parser.pipe(sentences, threads=1))
    parsed = list(transparse.read(other_path)) if other_path else []
    return {
        "train": lambda sentences: transparse.train(sentences, system="arc-eager", threads=1),
        "evaluate": lambda sentences: transparse.evaluate(sentences, parsed[: len(sentences)]),
        "report": lambda sentences: transparse.report(
            sentences, parsed[: len(sentences)], directory / "report.html"
        ),
        "convert": lambda sentences: [
            transparse.convert(sentence, "conllx") for sentence in sentences
        ],
        "draw text": lambda sentences: transparse.draw(sentences).text(),
        "draw page": lambda sentences: transparse.draw(sentences).html(),
    }[name]


def main(name: str, source: str, other_path: str = "") -> None:
    sentences = list(transparse.read(source))
    with TemporaryDirectory() as directory:
        call = create_call(name, other_path, Path(directory))
        call(sentences[:1])  # which loads modules and kernels
        call_count, seconds, start = 0, 0.0, time.perf_counter()
        while seconds < _MIN_SECONDS:
            call(sentences)
            call_count, seconds = call_count + 1, time.perf_counter() - start
    print(json.dumps({"seconds": seconds / call_count}))


if __name__ == "__main__":
    main(*sys.argv[1:])
