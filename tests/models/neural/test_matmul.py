import math

import pytest
import torch

from transparse.models.neural.devices import _has_bfloat16_kernels
from transparse.models.neural.matmul import SMALL_ROW_COUNT, apply_linear


@pytest.mark.parametrize("batch_shape", [(0,), (3,), (64,), (7, 11)])
@pytest.mark.parametrize("prefers_onednn", [False, True])
def test_inference_product_matches_torch(batch_shape, prefers_onednn, monkeypatch):
    if prefers_onednn and not torch.backends.mkldnn.is_available():
        pytest.skip("this build of torch has no oneDNN")
    monkeypatch.setattr("transparse.models.neural.matmul._PREFERS_ONEDNN", prefers_onednn)
    if prefers_onednn and math.prod(batch_shape) > SMALL_ROW_COUNT:
        monkeypatch.delattr("torch.nn.functional.linear")  # so only oneDNN's operator can pass
    vectors = torch.randn(*batch_shape, 18)[..., ::2]
    weight = torch.randn(5, 9)
    bias = torch.randn(5)
    with torch.inference_mode():
        torch.testing.assert_close(apply_linear(vectors, weight, bias), vectors @ weight.T + bias)
        torch.testing.assert_close(apply_linear(vectors, weight), vectors @ weight.T)


@pytest.mark.skipif(not _has_bfloat16_kernels(), reason="this processor has no bfloat16")
def test_bfloat16_products_use_few_shapes(monkeypatch):
    row_counts, original = set(), torch.nn.functional.linear
    monkeypatch.setattr(
        "torch.nn.functional.linear",
        lambda *arguments: row_counts.add(len(arguments[0])) or original(*arguments),
    )
    with torch.autocast("cpu", torch.bfloat16):
        for row_count in range(1000):
            assert (
                apply_linear(torch.ones(row_count, 2), torch.ones(1, 2)).tolist()
                == [[2]] * row_count
            )
    assert len(row_counts) < 30
