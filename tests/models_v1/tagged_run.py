"""A format-1 checkpoint of a run with a tagger, which resuming must train again identically.

Its corpus has sentences without a tree, and copies of sentences in a second file. Version 0.2.0
writes the fixtures when it runs this file.
"""

import shutil
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import transparse

CHECKPOINT = Path(__file__).with_name("tagged.checkpoint")  # after one epoch
RESUMED_LOG = Path(__file__).with_name("tagged.resumed.jsonl")  # the log after the second

_LAYERS = ("word", "tag", "char", "encoder", "step", "decoder", "arc", "label")
_NETWORK = {f"{layer}_size": 4 for layer in _LAYERS} | {"char_filters": 4, "encoder_layers": 1}


def train_with_tagger(**options):
    """Train in the working directory, with the checkpoint `state` and the log `log`."""
    sample = list(transparse.read(Path(transparse.__file__).parent / "sample/ro-test.conllu"))
    unparsed = [
        transparse.Sentence.from_words(
            sentence.column("form"),
            **{name: sentence.column(name) for name in ("lemma", "upos", "xpos", "feats")},
        )
        for sentence in sample[12:16]
    ]
    transparse.write(sample[1:4], "copies.conllu")
    corpus = [*sample[:12], *unparsed, *transparse.read("copies.conllu")]
    options |= {"with_tagger": True, "tagger_folds": 2, "checkpoint": "state", "log": "log"}
    return transparse.train(
        corpus, system="tree-pointer", dev=sample[16:20], device="cpu", threads=1, **options
    )


if __name__ == "__main__":
    with TemporaryDirectory() as directory, chdir(directory):
        train_with_tagger(**_NETWORK, precision="float32", epochs=1)
        shutil.copyfile("state", CHECKPOINT)
        train_with_tagger(**_NETWORK, precision="float32", epochs=2, resume=True)
        shutil.copyfile("log", RESUMED_LOG)
