"""Transfers from a GPU to the host, counted on torch's `meta` device.

A meta tensor has no values. So each operation that would wait for a GPU, such as `item` or
indexing by a mask, raises an error, except for the copies that `TransferCounter` replaces.
"""

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

import transparse
from tests.support import EN_TRAIN, RO_TRAIN, read_corpus
from transparse.core.options import PointerOptions
from transparse.decoding.batch_decoder import BatchDecoder
from transparse.models.neural.network import Network
from transparse.models.neural.scorer import NeuralScorer
from transparse.models.neural.vocabulary import Vocabulary
from transparse.training.neural.derivations import compute_derivations
from transparse.training.neural.loss import TeacherForcingLoss


class TransferCounter(TorchDispatchMode):
    transfer_count = 0

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if str(kwargs.get("device")) == "cpu" and getattr(args[0], "is_meta", False):
            self.transfer_count += 1
            return torch.zeros(args[0].shape, dtype=args[0].dtype)
        return function(*args, **kwargs)


def create_meta_network(system_names, sentences, **options):
    systems = [transparse.fit_system(sentences, system=name) for name in system_names]
    vocabulary = Vocabulary.fit(sentences, ["form"], systems[0].normalization)
    with torch.device("meta"):
        return Network(systems, vocabulary, PointerOptions(encoder_layers=1, **options))


def read_short_sentences(path):
    return sorted(read_corpus(path)[:60], key=len)[3:9]


@pytest.mark.parametrize("beam", [1, 3])
def test_tagging_and_parsing_a_batch_takes_one_transfer(beam):
    batch = read_short_sentences(RO_TRAIN)
    network = create_meta_network(["tagger", "tree-pointer"], batch).eval()
    scorers = NeuralScorer.create_for_heads(network)
    with TransferCounter() as counter:
        encoding = scorers[0].shared_encoder.encode(batch)
        for scorer in scorers:
            decoder = BatchDecoder(scorer.head.system, scorer.with_encoding(batch, encoding), beam)
            batch = decoder.decode(batch)
    assert counter.transfer_count == 1


def test_lstm_decoder_takes_a_transfer_at_each_step():
    batch = read_short_sentences(RO_TRAIN)
    network = create_meta_network(["tree-pointer"], batch, decoder="lstm").eval()
    (scorer,) = NeuralScorer.create_for_heads(network)
    with TransferCounter() as counter:
        BatchDecoder(scorer.head.system, scorer).decode(batch)
    assert counter.transfer_count >= max(map(len, batch))


@pytest.mark.parametrize(
    ("system_names", "path"), [(["tagger", "tree-pointer"], RO_TRAIN), (["srl-pointer"], EN_TRAIN)]
)
def test_training_loss_takes_no_transfer(system_names, path):
    batch = read_short_sentences(path)
    network = create_meta_network(system_names, batch).train()
    derivations = [
        compute_derivations(
            head, batch, [head.system.encode_gold(head.system.get_gold_arcs(s)) for s in batch]
        )
        for head in network.heads
    ]
    with TransferCounter() as counter:
        loss = TeacherForcingLoss(network, 0.1)(batch, derivations, np.random.default_rng(0))
    assert loss.is_meta
    assert counter.transfer_count == 0
