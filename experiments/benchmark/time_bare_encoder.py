"""Time a network's encoder alone, on the parser's batches, with their ids already in memory.

time_bare_encoder.py MODEL CORPUS
"""

import json
import sys
import time
from typing import Any

import transparse
from transparse.core.batching import batch_by_length, split_into_windows
from transparse.inference.batch_scheduler import get_window_word_count
from transparse.models.neural.devices import use_inference_mode


def main(model_path: str, corpus_path: str) -> None:
    scorer: Any = transparse.load(model_path, device="cpu").scorer
    network, seconds = scorer.network, 0.0
    sentences = filter(len, transparse.read(corpus_path))
    with use_inference_mode():
        for window in split_into_windows(sentences, get_window_word_count(scorer)):
            for indices in batch_by_length(list(map(len, window)), scorer.batch_words):
                batch = [window[index] for index in indices]
                inputs = network.vocabulary.encode_batch(batch)
                if not seconds:
                    network(batch, inputs)  # loads the kernels
                start = time.perf_counter()
                network(batch, inputs)
                seconds += time.perf_counter() - start
    print(json.dumps({"seconds": seconds}))


if __name__ == "__main__":
    main(*sys.argv[1:])
