"""Time one of SuPar's biaffine parsers. Runs in the peers' environment and prints one JSON object.

time_supar.py trees|roles SENTENCES

The weights are untrained and the inputs random: the cost depends only on the shapes.
"""

import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from supar.models import BiaffineDependencyModel, BiaffineSemanticDependencyModel

LABEL_COUNT = 100
DEPREL_COUNT = 50
VOCABULARY_SIZE = 5000  # also lemmas
SYMBOL_COUNT = 50  # tags and characters
MAX_WORD_LENGTH = 20  # SuPar's own cut-off
BATCH_WORDS = 500


def batch_by_length(sentences: list[list[str]]) -> Iterator[list[list[str]]]:
    """Yield batches of similar length, to minimize padding."""
    batch: list[list[str]] = []
    for sentence in sorted(sentences, key=len):
        if batch and (len(batch) + 1) * len(sentence) > BATCH_WORDS:
            yield batch
            batch = []
        batch.append(sentence)
    yield batch


def create_random_inputs(batch: list[list[str]]) -> tuple[Any, list[Any]]:
    """Return words, and characters, lemmas and tags. Id 0 is padding; position 0 is the root."""
    chars = torch.zeros(len(batch), len(batch[-1]) + 1, MAX_WORD_LENGTH, dtype=torch.long)
    for sentence_index, sentence in enumerate(batch):
        for word_index, form in enumerate(["^", *sentence]):
            chars[sentence_index, word_index, : len(form)] = 1
    is_word = chars[:, :, 0]
    words, lemmas, tags = (
        is_word * torch.randint_like(is_word, 1, id_count)
        for id_count in (VOCABULARY_SIZE, VOCABULARY_SIZE, SYMBOL_COUNT)
    )
    return words, [chars * torch.randint_like(chars, 1, SYMBOL_COUNT), lemmas, tags]


def main(output_structure: str, source: str) -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    sizes = {"n_words": VOCABULARY_SIZE, "n_tags": SYMBOL_COUNT, "n_chars": SYMBOL_COUNT}
    if output_structure == "trees":
        model = BiaffineDependencyModel(n_rels=DEPREL_COUNT, **sizes)
    else:
        model = BiaffineSemanticDependencyModel(
            n_lemmas=VOCABULARY_SIZE, n_labels=LABEL_COUNT, **sizes
        )
    # By default its tree parser reads characters alone.
    feature_count = 1 if output_structure == "trees" else 3
    # The default sizes leave room for GloVe vectors, and the model does not run without some.
    model.args.device = "cpu"
    model.load_pretrained(torch.randn(VOCABULARY_SIZE, 100)).eval()

    sentences = [sentence["form"] for sentence in json.loads(Path(source).read_text())]
    batches = [
        (words, features[:feature_count])
        for words, features in map(create_random_inputs, batch_by_length(sentences))
    ]
    model(batches[0][0], batches[0][1].copy())  # a warm-up, which would empty the list
    start = time.perf_counter()
    for batch in batches:
        model(*batch)
    seconds = time.perf_counter() - start
    print(json.dumps({"seconds": seconds}))


if __name__ == "__main__":
    main(*sys.argv[1:])
