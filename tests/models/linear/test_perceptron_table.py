import numpy as np

from transparse.features.extractor import Templates
from transparse.models.linear.perceptron_table import (
    PerceptronTable,
    PerceptronUpdates,
    apply_updates,
)
from transparse.models.linear.weight_table import WeightTable


def test_scores_and_averages_equal_a_dense_matrix():
    random, table = np.random.default_rng(0), PerceptronTable(3)
    atoms = random.integers(1, 2**63, (1, 500)).astype(np.uint64)
    dense_weights, history = np.zeros((500, 3)), []
    for step in range(200):
        features, classes = random.choice(500, 6, replace=False), random.integers(3, size=6)
        signs = random.choice([-1, 1], 6)
        offsets = table.get_weight_offsets(atoms[:, features] + 1, classes.astype(np.int32))
        updates = PerceptronUpdates(np.zeros(6, int), offsets, signs, np.array([0, 6]))
        apply_updates([table], updates, 0, step)
        if signs @ dense_weights[features, classes] <= 0:
            dense_weights[features, classes] += signs
        history.append(dense_weights.copy())
    templates = Templates(np.zeros((1, 1), np.int32), np.ones(1, np.uint64), np.ones(1, np.int32))
    assert table.compute_scores(atoms, templates).tolist() == dense_weights.tolist()
    averaged_scores = WeightTable(table.compute_average(200, 0), 3).compute_scores(atoms, templates)
    np.testing.assert_allclose(averaged_scores, np.mean(history, 0), atol=0.005)
