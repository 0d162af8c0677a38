"""Train or time spaCy's parser. Runs in the peers' environment and prints one JSON object.

time_spacy.py train SENTENCES MODEL
time_spacy.py pipe SENTENCES MODEL     in batches
time_spacy.py parse SENTENCES MODEL    one sentence at a time
time_spacy.py process SENTENCES MODEL  with no warm-up, for the caller to time as a whole
"""

import json
import random
import sys
import time
from pathlib import Path
from typing import Any

# thinc imports torch when it finds it. That is here for SuPar, and would count as spaCy's memory.
# ruff: noqa: E402
sys.modules["torch"] = None  # type: ignore[assignment]

import spacy
from spacy.cli.init_config import init_config
from spacy.tokens import Doc
from spacy.training import Example

Columns = dict[str, list[Any]]


def create_doc(vocab: Any, sentence: Columns) -> Any:
    """Return a Doc of the gold tokens, marked as one sentence so the parser cannot split it."""
    forms = sentence["form"]
    return Doc(vocab, words=forms, sent_starts=[index == 0 for index in range(len(forms))])


def create_example(vocab: Any, sentence: Columns) -> Any:
    # spaCy counts from 0 and makes the root its own head.
    heads = [head - 1 if head else index for index, head in enumerate(sentence["head"])]
    gold = Doc(vocab, words=sentence["form"], heads=heads, deps=sentence["deprel"])
    return Example(create_doc(vocab, sentence), gold)


def time_training(sentences: list[Columns], model: str) -> float:
    spacy.util.fix_random_seed(0)
    random.shuffle(sentences)
    config = init_config(lang="xx", pipeline=["parser"], optimize="efficiency")
    nlp = spacy.util.load_model_from_config(config, auto_fill=True)
    training = nlp.config.interpolate()["training"]
    components = spacy.registry.resolve({key: training[key] for key in ("batcher", "optimizer")})
    examples = [create_example(nlp.vocab, sentence) for sentence in sentences]
    optimizer = nlp.initialize(lambda: examples, sgd=components["optimizer"])

    # Not `spacy train`, whose pauses to score the dev set would count as part of the epoch.
    start = time.perf_counter()
    for batch in components["batcher"](examples):
        nlp.update(batch, drop=training["dropout"], sgd=optimizer)
        optimizer.step_schedules()
    seconds = time.perf_counter() - start
    nlp.to_disk(model)
    return seconds


def time_parsing(sentences: list[Columns], model: str, command: str) -> float:
    nlp = spacy.load(model)
    if command != "process":
        list(nlp.pipe(create_doc(nlp.vocab, sentence) for sentence in sentences[:50]))
    docs = [create_doc(nlp.vocab, sentence) for sentence in sentences]
    start = time.perf_counter()
    list(nlp.pipe(docs) if command == "pipe" else map(nlp, docs))
    return time.perf_counter() - start


if __name__ == "__main__":
    command, source, model = sys.argv[1:]
    sentences = json.loads(Path(source).read_text())
    seconds = (
        time_training(sentences, model)
        if command == "train"
        else time_parsing(sentences, model, command)
    )
    print(json.dumps({"seconds": seconds}))
