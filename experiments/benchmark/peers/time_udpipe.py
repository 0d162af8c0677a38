"""Train or run UDPipe 1. Runs in the peers' environment.

time_udpipe.py train CONLLU MODEL FORMAT
time_udpipe.py parse INPUT MODEL FORMAT OUTPUT

FORMAT is that of INPUT. With `conllu`, the model only parses, on gold tags. With `text`, it also
tokenizes and tags.
"""

import sys
from pathlib import Path
from typing import Any

from ufal import udpipe  # type: ignore[import-not-found]


def train_model(text: str, error: Any, model: str, input_format: str) -> None:
    reader, sentences = udpipe.InputFormat.newConlluInputFormat(), udpipe.Sentences()
    reader.setText(text)
    while reader.nextSentence(sentence := udpipe.Sentence(), error):
        sentences.append(sentence)
    tokenizer = tagger = udpipe.Trainer.NONE
    if input_format == "text":
        tokenizer, tagger = "epochs=1", "iterations=1"
    weights = udpipe.Trainer.train(
        "morphodita_parsito",
        sentences,
        udpipe.Sentences(),
        tokenizer,
        tagger,
        "iterations=1",
        error,
    )
    Path(model).write_bytes(weights)


def parse_text(text: str, error: Any, model: str, input_format: str, output: str) -> None:
    loaded = udpipe.Model.load(model)  # the pipeline doesn't keep it alive
    reader, tagger, parser = "conllu", udpipe.Pipeline.NONE, udpipe.Pipeline.DEFAULT
    if input_format == "text":
        reader, tagger = "tokenize", udpipe.Pipeline.DEFAULT
    pipeline = udpipe.Pipeline(loaded, reader, tagger, parser, "conllu")
    Path(output).write_text(pipeline.process(text, error), encoding="utf-8")


if __name__ == "__main__":
    command, source, *paths = sys.argv[1:]
    text, error = Path(source).read_text(encoding="utf-8"), udpipe.ProcessingError()
    train_model(text, error, *paths) if command == "train" else parse_text(text, error, *paths)
    if error.occurred():
        sys.exit(error.message)
