import numpy as np
import pytest

from transparse.features.extractor import Templates
from transparse.models.linear.weight_table import SparseWeights, WeightTable


@pytest.mark.parametrize("class_count", [2, 5, 40])
@pytest.mark.parametrize("shift", [0, 8])  # 8 makes all keys collide in a few slots
def test_scores_equal_a_dense_sum(class_count, shift):
    random, shape = np.random.default_rng(class_count), (300, class_count)
    atoms = random.integers(1, 2**63, 300, np.uint64) << shift
    weights = random.standard_normal(shape).astype(np.float16).astype(np.float32)
    weights *= random.random(shape) < random.random((300, 1))  # gives sparse and dense rows
    weights[200:] = 0
    feature_indices = random.integers(0, 300, (7, 50))
    templates = Templates(np.arange(7, dtype=np.int32)[:, None], np.ones(7, np.uint64), None)

    table = WeightTable(SparseWeights.from_dense(atoms + 1, weights, 0), class_count)
    scores = table.compute_scores(atoms[feature_indices], templates)
    np.testing.assert_allclose(scores, weights[feature_indices].sum(0), atol=1e-3)
