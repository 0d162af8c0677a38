"""Words per second on one thread, in a network's training and in two isolated modules.

`encoder` is the forward and backward pass of the network's encoder alone. `lstm` is that of torch's
BiLSTM of the same sizes, with no embeddings, characters or dropout.
"""

import json
import time
from collections.abc import Callable
from itertools import chain, cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import numpy as np
import torch
from torch import nn

import transparse
from transparse import Sentence
from transparse.core.options import PointerOptions
from transparse.models.neural.devices import should_use_bfloat16
from transparse.models.neural.encoder import PretrainedInputs
from transparse.models.neural.network import Network
from transparse.models.neural.vocabulary import InputBatch
from transparse.training.neural.batches import create_epoch_batches

_DEV_SENTENCE_COUNT = 20  # sentences; an epoch's time includes scoring them


def measure_training(corpus: list[Sentence], system: str, seconds: float) -> tuple[float, Network]:
    """Return words per second of full steps (oracle, network, Adam, average), and the network."""
    options: dict[str, Any] = {
        "system": system,
        "learner": "pointer",
        "dev": corpus[:_DEV_SENTENCE_COUNT],
    }
    options |= {"device": "cpu", "threads": 1}
    # Warm up numba's and oneDNN's kernels, which the isolated passes also find compiled.
    transparse.train(corpus[:_DEV_SENTENCE_COUNT], epochs=1, **options)
    transparse.train(corpus, max_minutes=seconds / 2 / 60, seed=2, **options)
    with TemporaryDirectory() as directory:
        log = Path(directory, "log")
        parser: Any = transparse.train(corpus, max_minutes=seconds / 60, log=log, **options)
        epochs = list(map(json.loads, log.read_text().splitlines()))
    word_count, elapsed = (sum(epoch[key] for epoch in epochs) for key in ("words", "seconds"))
    return word_count / elapsed, parser.scorer.network


def measure_passes(
    corpus: list[Sentence], module: nn.Module, create_inputs: Callable[..., Any], seconds: float
) -> float:
    """Return words per second forward and backward, with training's batches and precision."""
    options, lengths = PointerOptions(), np.array(list(map(len, corpus)), np.int32)
    uses_bfloat16 = should_use_bfloat16(options.precision, torch.device("cpu"), False)
    word_count, elapsed = 0, 0.0
    for micro_batch in cycle(
        chain(*create_epoch_batches(lengths, options, np.random.default_rng(0)))
    ):
        arguments = create_inputs([corpus[index] for index in micro_batch])
        start = time.perf_counter()
        with torch.autocast("cpu", torch.bfloat16, uses_bfloat16):
            output = module(*arguments)
        states = output[0] if isinstance(output, tuple) else output
        torch.autograd.grad(states.sum(), list(module.parameters()))
        word_count = word_count + int(lengths[micro_batch].sum())
        elapsed = elapsed + time.perf_counter() - start
        if elapsed > seconds:
            break
    return word_count / elapsed


@click.command(help=__doc__)
@click.argument("train", type=click.Path(exists=True, dir_okay=False))
@click.option("--system", required=True)
@click.option("--seconds", default=12.0, show_default=True, help="How long to train.")
def main(train: str, system: str, seconds: float) -> None:
    torch.set_num_threads(1)
    corpus = list(filter(len, transparse.read(train)))
    training_speed, network = measure_training(corpus, system, seconds)
    options, encoder = PointerOptions(), network.encoder.train()
    input_size = encoder.layers.get_parameter("0.rightward.weight_ih_l0").shape[1]
    lstm = nn.LSTM(input_size, options.encoder_size, options.encoder_layers, bidirectional=True)

    def create_encoder_inputs(micro_batch: list[Sentence]) -> tuple[InputBatch, PretrainedInputs]:
        return network.vocabulary.encode_batch(micro_batch), PretrainedInputs({}, None)

    def create_lstm_inputs(micro_batch: list[Sentence]) -> tuple[torch.Tensor]:
        return (torch.randn(max(map(len, micro_batch)) + 1, len(micro_batch), input_size),)

    speeds = {
        "training": training_speed,
        "encoder": measure_passes(corpus, encoder, create_encoder_inputs, seconds / 2),
    }
    speeds["lstm"] = measure_passes(corpus, lstm, create_lstm_inputs, seconds / 2)
    click.echo(json.dumps({name: round(speed) for name, speed in speeds.items()}))


if __name__ == "__main__":
    main()
