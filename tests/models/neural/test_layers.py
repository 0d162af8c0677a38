import pytest
import torch
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from transparse.models.neural.devices import limit_threads
from transparse.models.neural.layers import LSTM, BiLSTM, CharacterCNN, Dropout
from transparse.nn import Encoder


@pytest.mark.parametrize("is_compiled", [False, True])
@pytest.mark.parametrize(("size", "scale"), [(4, 1), (53, 1), (8, 100)])
def test_bilstm_matches_torch_packed_lstm(is_compiled, size, scale):
    torch.manual_seed(0)
    bilstm = BiLSTM(5, size, 0, False).eval()
    reference = torch.nn.LSTM(5, size, batch_first=True, bidirectional=True)
    leftward = {f"{name}_reverse": value for name, value in bilstm.leftward.state_dict().items()}
    reference.load_state_dict(bilstm.rightward.state_dict() | leftward)
    vectors, lengths = scale * torch.randn(21, 6, 5), torch.randint(1, 7, (21,))

    packed, _ = reference(pack_padded_sequence(vectors, lengths, True, enforce_sorted=False))
    expected, _ = pad_packed_sequence(packed, batch_first=True)
    is_word = torch.arange(6) < lengths[:, None]
    with torch.set_grad_enabled(not is_compiled):
        torch.testing.assert_close(bilstm(vectors, lengths)[is_word], expected[is_word])


def test_variational_dropout_matches_lstm_cell_with_per_sentence_mask():
    lstm, cell, vectors = LSTM(5, 16, 0.5, True), torch.nn.LSTMCell(5, 16), torch.randn(3, 6, 5)
    cell.load_state_dict({name[:-3]: value for name, value in lstm.state_dict().items()})
    torch.manual_seed(0)
    states, _ = lstm.run(vectors.requires_grad_())

    torch.manual_seed(0)
    mask = Dropout(0.5)(torch.ones(3, 1, 16))[:, 0]
    hidden, cells, expected = torch.zeros(3, 16), torch.zeros(3, 16), []
    for word_index in range(6):
        hidden, cells = cell(vectors[:, word_index], (hidden * mask, cells))
        expected.append(hidden)
    expected, output_gradient = torch.stack(expected, 1), torch.randn(3, 6, 16)
    torch.testing.assert_close(states, expected)
    torch.testing.assert_close(
        torch.autograd.grad(states, [vectors, *lstm.parameters()], output_gradient),
        torch.autograd.grad(expected, [vectors, *cell.parameters()], output_gradient),
    )


@pytest.mark.parametrize("rate", [0.05, 0.33, 0.9])
def test_dropout_has_expected_rate_and_preserves_mean(rate):
    torch.manual_seed(0)
    output = Dropout(rate)(torch.ones(20_000, 1, 7))[:, 0]
    assert (output == 0).float().mean(0).tolist() == pytest.approx([rate] * 7, abs=0.015)
    assert float(output.mean()) == pytest.approx(1, abs=0.03)


def test_character_cnn_matches_conv1d():
    torch.manual_seed(0)
    cnn, forms = CharacterCNN(9, 4, 6, 3), [[5, 7, 3], [], [8]]
    filters = cnn.filters.weight.view(6, 3, 4).mT, cnn.filters.bias
    expected = [
        torch.conv1d(cnn.embedding(torch.tensor([0, *form, 0])).T, *filters).amax(1).tanh()
        if form
        else -torch.ones(6)
        for form in forms
    ]
    actual = cnn(torch.tensor([5, 7, 3, 8]), torch.tensor([3, 0, 1]))
    torch.testing.assert_close(actual, torch.stack(expected))


def test_chunked_batch_matches_single_sentences():
    torch.manual_seed(0)
    encoder = Encoder(5, encoder_size=4, encoder_layers=2).eval()
    vectors, lengths = torch.randn(77, 70, 5), torch.randint(1, 71, (77,))
    lengths[0] = 60
    with torch.inference_mode(), limit_threads(1):
        for sentence_vectors, length, actual in zip(
            vectors, lengths, encoder(vectors, lengths), strict=True
        ):
            torch.testing.assert_close(
                actual[:length], encoder(sentence_vectors[None, :length], [length])[0]
            )
