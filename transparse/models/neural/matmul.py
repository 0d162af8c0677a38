"""Matrix products that use the fastest CPU backend."""

import torch
from torch import Tensor, nn

# On AMD's processors torch's BLAS leaves AVX-512 unused, and oneDNN is twice as fast.
_PREFERS_ONEDNN = (
    torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
)
SMALL_ROW_COUNT = 32  # up to this many rows, compiling a oneDNN kernel does not pay


def round_up_size(size: int) -> int:
    """Round `size` up to one of four values per power of two.

    oneDNN, which also computes all bfloat16 products, compiles a kernel per shape and caches 1,024.
    With more shapes it recompiles continually and fragments the heap.
    """
    step = 1 << max(3, size.bit_length() - 3)
    return -(-size // step) * step


def apply_linear(vectors: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    row_count = vectors.shape[:-1].numel()
    uses_bfloat16 = torch.is_autocast_enabled("cpu")
    uses_onednn = (
        _PREFERS_ONEDNN and row_count > SMALL_ROW_COUNT and torch.is_inference_mode_enabled()
    )
    if not (vectors.is_cpu and (uses_bfloat16 or uses_onednn)):
        return nn.functional.linear(vectors, weight, bias)
    rows = vectors.reshape(row_count, vectors.shape[-1])
    if padding_count := round_up_size(row_count) - row_count:
        rows = torch.cat([rows, rows.new_zeros(padding_count, rows.shape[1])])
    if uses_bfloat16:
        products = nn.functional.linear(rows, weight, bias)
    else:
        products = torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")
    return products[:row_count].view(*vectors.shape[:-1], len(weight))


class Linear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return apply_linear(input, self.weight, self.bias)
