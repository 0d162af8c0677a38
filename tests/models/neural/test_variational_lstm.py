"""The explicit recurrence and its gradient, against autograd through `nn.LSTMCell`."""

import pytest
import torch
from torch import nn

from transparse.models.neural.variational_lstm import run_variational_lstm

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")


def run_reference(lstm_cell, vectors, start, mask):
    hidden, cells, states = start[0][0], start[1][0], []
    for step_vectors in vectors.unbind(1):
        hidden, cells = lstm_cell(step_vectors, (hidden * mask, cells))
        states.append(hidden)
    return torch.stack(states, 1), (hidden[None], cells[None])


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
@pytest.mark.parametrize("step_count", [1, 16, 37])
@pytest.mark.parametrize(("uses_bfloat16", "tolerance"), [(False, 1e-4), (True, 0.1)])
def test_outputs_and_gradients_match_autograd(device, step_count, uses_bfloat16, tolerance):
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(step_count)
        lstm_cell = nn.LSTMCell(5, 8).to(device)
        shapes = (3, step_count, 5), (1, 3, 8), (1, 3, 8)
        vectors, *start = (torch.randn(shape).to(device).requires_grad_() for shape in shapes)
        mask = (torch.rand(3, 8) > 0.3).to(device) / 0.7
    weights = list(lstm_cell.parameters())

    def compute_results(states, final_state):
        loss = states.sin().sum() + (final_state[0] * final_state[1]).sum()
        return [states, *final_state, *torch.autograd.grad(loss, [vectors, *start, *weights])]

    expected = compute_results(*run_reference(lstm_cell, vectors, start, mask))
    with torch.autocast(device, torch.bfloat16, uses_bfloat16):
        outputs = run_variational_lstm(vectors, start, weights, mask)
        run_variational_lstm(-vectors, start, weights, mask)  # reuses the CUDA graphs' buffers
    actual = compute_results(*outputs)
    torch.testing.assert_close(actual, expected, atol=tolerance, rtol=tolerance)
