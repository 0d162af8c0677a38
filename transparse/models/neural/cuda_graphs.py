"""CUDA graphs for functions whose time goes into launching many small kernels."""

import threading
from collections.abc import Callable
from functools import lru_cache

import torch
from torch import Tensor

TensorFunction = Callable[..., tuple[Tensor, ...]]
TensorSpec = tuple[torch.Size, torch.dtype, torch.device]

_MAX_GRAPHS = 128


def call_graphed(function: TensorFunction, *inputs: Tensor) -> tuple[Tensor, ...]:
    """Return `function(*inputs)`. On CUDA, replay a graph that is captured once per shape.

    `function` must have no side effects, and no gradient is recorded.
    """
    if not inputs[0].is_cuda:
        return function(*inputs)
    specs = tuple((tensor.shape, tensor.dtype, tensor.device) for tensor in inputs)
    with torch.cuda.device(inputs[0].device):
        graph, static_inputs, static_outputs = _capture_graph(
            function, specs, threading.get_ident()
        )
        for static_input, tensor in zip(static_inputs, inputs, strict=True):
            static_input.copy_(tensor)
        graph.replay()
    return tuple(tensor.clone() for tensor in static_outputs)


@lru_cache(_MAX_GRAPHS)
def _capture_graph(
    function: TensorFunction, specs: tuple[TensorSpec, ...], thread_id: int
) -> tuple[torch.cuda.CUDAGraph, list[Tensor], tuple[Tensor, ...]]:
    """`thread_id` is in the cache key because threads must not share static buffers."""
    inputs = [torch.zeros(shape, dtype=dtype, device=device) for shape, dtype, device in specs]
    function(*inputs)  # cuBLAS cannot initialize during a capture
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, capture_error_mode="thread_local"):
        outputs = function(*inputs)
    return graph, inputs, outputs
