import pytest
import torch

import transparse
from tests.support import EN_TRAIN, RO_TRAIN, create_sentence, read_corpus
from transparse import InputError
from transparse.models.neural.devices import limit_threads
from transparse.nn import Encoder, PointerHead


@pytest.fixture(autouse=True)
def single_thread():
    """On tensors this small, OpenMP's other threads only busy-wait."""
    with limit_threads(1):
        yield


@pytest.mark.parametrize(
    ("name", "path"),
    [("arc-eager", RO_TRAIN), ("tree-pointer", RO_TRAIN), ("srl-pointer", EN_TRAIN)],
)
def test_loss_fits_external_vectors_to_gold(name, path):
    torch.manual_seed(0)
    sentences = read_corpus(path)[:3]
    system = transparse.fit_system(read_corpus(path), system=name)
    head = PointerHead(system, 16, dropout=0.0, arc_size=32, label_size=16, decoder_size=16)
    vectors = torch.randn(3, max(map(len, sentences)), 16, requires_grad=True)
    optimizer = torch.optim.Adam([vectors, *head.parameters()], 0.03)
    for _ in range(50):
        optimizer.zero_grad()
        head(vectors, sentences).backward()
        optimizer.step()
    parsed = head.parse(vectors, sentences, beam=2)
    assert transparse.evaluate(sentences, parsed)[system.metric] == 100
    assert head.training


def test_loss_ignores_padding_and_rejects_wrong_shapes():
    sentences = read_corpus(RO_TRAIN)[:2]
    system = transparse.fit_system(sentences, system="tree-pointer")
    encoder = Encoder(8, encoder_size=8).eval()
    head = PointerHead(system, encoder.output_size).eval()
    for weight in head.parameters():
        torch.nn.init.normal_(weight, std=0.2)
    lengths, vectors = list(map(len, sentences)), torch.randn(2, 40, 8)
    batched_loss = head(encoder(vectors, lengths), sentences) * sum(lengths)
    separate_loss = sum(
        head(encoder(vectors[index : index + 1, :length], [length]), [sentences[index]]) * length
        for index, length in enumerate(lengths)
    )
    assert batched_loss.item() == pytest.approx(separate_loss.item(), rel=1e-4)
    with pytest.raises(InputError, match="shape"):
        head(torch.zeros(2, 1, 16), sentences)
    with pytest.raises(InputError):
        head(torch.zeros(1, 3, 16), [create_sentence(3)])
