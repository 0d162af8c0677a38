import numpy as np

from transparse.core.options import SvmOptions
from transparse.features.extractor import Templates
from transparse.training.linear.design_matrix import FeatureColumns, SolverJob
from transparse.training.linear.examples import Examples

# One template, whose key is its atom plus 100.
TEMPLATES = Templates(np.zeros((1, 1), np.int32), np.array([100], np.uint64), np.ones(1))


def test_max_weights_keeps_the_most_frequent_features():
    atoms = np.array([[5, 7, 7, 9, 7, 9, 3]], np.uint64)
    examples = Examples(atoms, np.zeros(7), 4)
    columns = SolverJob(examples, TEMPLATES, np.ones(1), SvmOptions(max_weights=8), 1).columns
    assert columns.keys.tolist() == [107, 109]
    matrix = columns.build_matrix(atoms, TEMPLATES)
    assert matrix.toarray().T.tolist() == [[0, 1, 1, 0, 1, 0, 0], [0, 0, 0, 1, 0, 1, 0]]


def test_key_with_the_same_slot_and_upper_half_is_absent():
    columns = FeatureColumns(np.array([107], np.uint64), np.ones(1), np.ones(1))
    matrix = columns.build_matrix(np.array([[7, 7 + 2**20]], np.uint64), TEMPLATES)
    assert matrix.toarray().tolist() == [[1], [0]]
