"""Time a model's tokenizer on a text file, from reading to sentences. Prints one JSON object.

python -m experiments.benchmark.time_tokenizer MODEL TEXT
"""

import json
import sys
import time
from collections import deque

import transparse


def main(model_path: str, text_path: str) -> None:
    tokenizer = transparse.load(model_path).create_tokenizer()
    transparse.tokenize("A warm-up. It loads the kernels.", tokenizer=tokenizer)
    start = time.perf_counter()
    deque(transparse.read(text_path, format="text", tokenizer=tokenizer), maxlen=0)
    print(json.dumps({"seconds": time.perf_counter() - start}))


if __name__ == "__main__":
    main(*sys.argv[1:])
