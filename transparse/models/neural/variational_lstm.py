"""An LSTM with variational dropout (Gal and Ghahramani 2016).

torch's fused kernels cannot mask the hidden state between two steps, so the recurrence and its
gradient are explicit loops. On a GPU each chunk of steps is one CUDA graph.
"""

from typing import Any

import torch
from torch import Tensor

from transparse.models.neural.cuda_graphs import call_graphed
from transparse.models.neural.matmul import apply_linear

LstmState = tuple[Tensor, Tensor]  # hidden and cell states, each (1, sentences, size)

_CHUNK_STEPS = 16  # bounds the number of distinct shapes, and so of CUDA graphs


def apply_lstm_cell(gates: Tensor, cells: Tensor) -> tuple[Tensor, Tensor]:
    """Return the next hidden and cell states, from the gates' pre-activations."""
    input_gate, forget_gate, candidate, output_gate = _activate_gates(gates)
    cells = torch.addcmul(forget_gate * cells, input_gate, candidate)
    return output_gate * cells.tanh(), cells


def _activate_gates(gates: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    gates = gates.float()
    input_gate, forget_gate, _, output_gate = gates.sigmoid().chunk(4, -1)
    return input_gate, forget_gate, gates.chunk(4, -1)[2].tanh(), output_gate


def run_variational_lstm(
    vectors: Tensor, start: LstmState, weights: list[Tensor], mask: Tensor
) -> tuple[Tensor, LstmState]:
    """Run as `nn.LSTM` does, but multiply the hidden state by `mask` (sentences, size)."""
    input_weight, recurrent_weight, *biases = weights
    inputs = apply_linear(vectors.transpose(0, 1).contiguous(), input_weight, biases[0] + biases[1])
    hidden, cells = start[0][0].float(), start[1][0].float()
    with torch.autocast(vectors.device.type, enabled=False):
        recurrent_weight = recurrent_weight.to(inputs.dtype)
        states, cells = _Recurrence.apply(inputs, recurrent_weight, mask, hidden, cells)
    return states.transpose(0, 1).contiguous(), (states[-1:], cells[None])


class _Recurrence(torch.autograd.Function):
    """From input projections (steps, sentences, 4 × size) to hidden states and the last cells."""

    @staticmethod
    def forward(context: Any, *arguments: Tensor) -> tuple[Tensor, Tensor]:
        inputs, weight, mask, hidden, cells = arguments
        chunks, hidden_chunks, cell_chunks = [], [hidden[None]], [cells[None]]
        for chunk in inputs.split(_CHUNK_STEPS):
            state = hidden_chunks[-1][-1], cell_chunks[-1][-1]
            gates, hidden, cells = call_graphed(_run_forward, chunk, weight, mask, *state)
            chunks.append(gates)
            hidden_chunks.append(hidden)
            cell_chunks.append(cells)
        gates, hidden, cells = map(torch.cat, (chunks, hidden_chunks, cell_chunks))
        context.save_for_backward(weight, mask, gates, hidden, cells)
        return hidden[1:], cells[-1]

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        weight, mask, gates, hidden, cells = context.saved_tensors
        output_gradients, cell_gradient = gradients
        hidden_gradient, chunks = torch.zeros_like(cell_gradient), []
        by_step = gates, cells[:-1], cells[1:], output_gradients
        for start in reversed(range(0, len(gates), _CHUNK_STEPS)):
            chunk = (tensor[start : start + _CHUNK_STEPS] for tensor in by_step)
            gate_gradients, hidden_gradient, cell_gradient = call_graphed(
                _run_backward, *chunk, weight, mask, hidden_gradient, cell_gradient
            )
            chunks.append(gate_gradients)
        gate_gradients = torch.cat(chunks[::-1])
        masked = (hidden[:-1] * mask).to(weight.dtype)
        weight_gradient = gate_gradients.flatten(0, 1).T @ masked.flatten(0, 1)
        return gate_gradients, weight_gradient, None, hidden_gradient, cell_gradient


def _run_forward(
    inputs: Tensor, weight: Tensor, mask: Tensor, hidden: Tensor, cells: Tensor
) -> tuple[Tensor, ...]:
    """Return each step's gate pre-activations, hidden state and cell state."""
    gates, masked = inputs.clone(), torch.empty_like(hidden, dtype=weight.dtype)
    hidden_states, cell_states = [], []
    for step_gates in gates:
        step_gates.addmm_(torch.mul(hidden, mask, out=masked), weight.T)
        hidden, cells = apply_lstm_cell(step_gates, cells)
        hidden_states.append(hidden)
        cell_states.append(cells)
    return gates, torch.stack(hidden_states), torch.stack(cell_states)


def _run_backward(
    gates: Tensor,
    previous_cells: Tensor,
    cells: Tensor,
    output_gradients: Tensor,
    weight: Tensor,
    mask: Tensor,
    hidden_gradient: Tensor,
    cell_gradient: Tensor,
) -> tuple[Tensor, ...]:
    """Return the gradients of each step's gates, and of the states before the first step."""
    input_gate, forget_gate, candidate, output_gate = _activate_gates(gates)
    squashed = cells.tanh()
    # The local derivatives of all steps at once: of the cell state by the first three gates, and
    # of the hidden state by the output gate and by the cell state.
    cell_by_gates = torch.stack(
        [
            candidate * input_gate * (1 - input_gate),
            previous_cells * forget_gate * (1 - forget_gate),
            input_gate * (1 - candidate**2),
        ],
        2,
    )
    hidden_by_gate = squashed * output_gate * (1 - output_gate)
    hidden_by_cell = output_gate * (1 - squashed**2)
    gate_gradients = gates.new_empty(*cells.shape[:2], 4, cells.shape[2])
    for step in reversed(range(len(gates))):
        hidden_gradient = hidden_gradient + output_gradients[step]
        cell_gradient = torch.addcmul(cell_gradient, hidden_gradient, hidden_by_cell[step])
        torch.mul(cell_gradient[:, None], cell_by_gates[step], out=gate_gradients[step, :, :3])
        torch.mul(hidden_gradient, hidden_by_gate[step], out=gate_gradients[step, :, 3])
        hidden_gradient = (gate_gradients[step].flatten(1) @ weight) * mask
        cell_gradient = cell_gradient * forget_gate[step]
    return gate_gradients.flatten(2), hidden_gradient, cell_gradient
