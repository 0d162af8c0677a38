"""The `Scorer` of each of a network's heads, and the encoder pass that they share."""

from collections.abc import Sequence
from contextlib import nullcontext
from itertools import islice
from threading import Semaphore
from typing import Any, NamedTuple, Self

import attrs
import numpy as np

from transparse.core.jit import Floats
from transparse.core.options import PointerOptions
from transparse.core.sentence import Sentence
from transparse.decoding.scorer_protocol import Session, Weights
from transparse.models.neural.devices import (
    copy_to_host,
    limit_threads,
    use_inference_mode,
    wrap_memory_errors,
)
from transparse.models.neural.head import Head
from transparse.models.neural.network import Network
from transparse.models.neural.serialization import deserialize_network, serialize_network
from transparse.systems.base import System

# A GPU step costs a fixed number of kernel launches and copies, so GPU batches are larger.
_CPU_BATCH_WORDS, _GPU_BATCH_WORDS = 8000, 40_000


class HeadInput(NamedTuple):
    """The first two arguments of `Head.start_session`."""

    words: Any
    arrays: list[Floats]


type Encoding = dict[Head[Any], HeadInput]


class SharedEncoder:
    """Runs a network once per batch, for all its heads."""

    def __init__(self, network: Network) -> None:
        self.network = network
        # Two concurrent encodings saturate a GPU; more would only use memory.
        self.limiter = nullcontext() if network.device.type == "cpu" else Semaphore(2)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.network,)  # a semaphore does not pickle

    def encode(self, sentences: Sequence[Sentence], heads: Sequence[Head[Any]] = ()) -> Encoding:
        """Return the input of each of `heads`; by default, of all."""
        network = self.network
        inputs = network.vocabulary.encode_batch(sentences)
        with self.limiter, use_inference_mode():
            encoded, lengths = network(sentences, inputs)
            words = {head: head.project_words(encoded, lengths) for head in heads or network.heads}
            tensors = {head: head.get_host_tensors(words[head]) for head in words}
            arrays = iter(copy_to_host([tensor for head in words for tensor in tensors[head]]))
        return {
            head: HeadInput(words[head], list(islice(arrays, len(tensors[head])))) for head in words
        }


@attrs.frozen(eq=False)
class NeuralScorer:
    shared_encoder: SharedEncoder
    head: Head[Any]
    # Set by `with_encoding`: a batch, whose sentence i has row i of the head's input.
    encoded_batch: tuple[Sequence[Sentence], HeadInput] | None = None

    is_local = True

    @classmethod
    def create_for_heads(cls, network: Network) -> list[Self]:
        shared_encoder = SharedEncoder(network)
        return [cls(shared_encoder, head) for head in network.heads]

    @property
    def network(self) -> Network:
        return self.shared_encoder.network

    @property
    def batch_words(self) -> int:
        return _CPU_BATCH_WORDS if self.network.device.type == "cpu" else _GPU_BATCH_WORDS

    def with_encoding(self, sentences: Sequence[Sentence], encoding: Encoding) -> Self:
        """Return a scorer that reuses `encoding` for any subset of these `Sentence` objects."""
        return attrs.evolve(self, encoded_batch=(sentences, encoding[self.head]))

    def start(self, sentences: Sequence[Sentence]) -> Session:
        if self.encoded_batch:
            batch, head_input = self.encoded_batch
            rows_by_id = {id(sentence): row for row, sentence in enumerate(batch)}
            rows = [rows_by_id.get(id(sentence)) for sentence in sentences]
            if None not in rows:
                return self.head.start_session(*head_input, np.array(rows, np.int32))
        head_input = self.shared_encoder.encode(sentences, [self.head])[self.head]
        return self.head.start_session(*head_input, np.arange(len(sentences), dtype=np.int32))

    def store(self) -> tuple[dict[str, Any], Weights]:
        return self.store_jointly([self])

    @classmethod
    def store_jointly(cls, scorers: Sequence[Self]) -> tuple[dict[str, Any], Weights]:
        return serialize_network(scorers[0].network, [scorer.head for scorer in scorers])

    @classmethod
    def restore(
        cls, system: System, options: PointerOptions, description: dict[str, Any], weights: Weights
    ) -> Self:
        return cls.restore_jointly([system], options, description, weights)[0]

    @classmethod
    def restore_jointly(
        cls,
        systems: Sequence[System],
        options: PointerOptions,
        description: dict[str, Any],
        weights: Weights,
    ) -> list[Self]:
        # Use one thread: after a process has started OpenMP threads, a forked child that uses them
        # deadlocks.
        with wrap_memory_errors(), limit_threads(1):
            return cls.create_for_heads(deserialize_network(systems, options, description, weights))
