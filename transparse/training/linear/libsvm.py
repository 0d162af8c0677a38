"""Fits one classifier exactly with LIBSVM, in a child process, and converts it to weights.

LIBSVM trains one SVM per pair of classes. Each is a sum over its support vectors, and so equals one
column of primal weights in the explicit feature space of the SVM kernel.
"""

from itertools import combinations
from typing import TYPE_CHECKING, cast

import attrs
import numpy as np
from scipy.sparse import coo_matrix, csr_matrix, diags, vstack

from transparse.core.jit import Ints, Keys
from transparse.core.options import SvmOptions
from transparse.models.linear.weight_table import SparseWeights
from transparse.training.linear.design_matrix import SolverJob
from transparse.training.linear.examples import Examples

if TYPE_CHECKING:
    from sklearn.svm import SVC

_CACHE_MEGABYTES = 1000
_SECONDS_PER_OPERATION = 1.5e-9  # per feature and pair of examples, roughly, on a laptop's core


def estimate_seconds(example_count: int, feature_count: int) -> float:
    return _SECONDS_PER_OPERATION * example_count**2 * feature_count


def solve_with_libsvm(job: SolverJob) -> SparseWeights:
    return convert_to_primal_weights(job, fit_svm(job)[0] if job.has_multiple_classes() else None)


def fit_svm(job: SolverJob) -> tuple["SVC", Keys]:
    """Return the fitted SVM, and the key of each of its binary features."""
    from sklearn.svm import SVC

    options = cast(SvmOptions, job.options)
    is_single_feature = (job.templates.degrees == 1).astype(np.float32)
    columns = attrs.evolve(job, scales=is_single_feature).count_features()
    kernel = {"kernel": "poly", "degree": 2, "gamma": options.gamma, "coef0": options.coef0}
    # LIBSVM is deterministic, but without `random_state`, `fit` draws on numpy's global generator.
    svm = SVC(
        C=options.cost, tol=options.tolerance, cache_size=_CACHE_MEGABYTES, random_state=0, **kernel
    )
    matrix = columns.build_matrix(job.examples.atoms, job.templates)
    return svm.fit(matrix, job.examples.targets), columns.keys


def convert_to_primal_weights(job: SolverJob, svm: "SVC | None") -> SparseWeights:
    """Return one weight column per pair of classes. `svm` is None if only one class occurs."""
    atoms, targets, class_count, _ = job.examples
    pair_columns = {pair: column for column, pair in enumerate(combinations(range(class_count), 2))}
    # A class without training examples loses to every class that has some.
    observed_classes = set(targets.tolist())
    biases = np.array([1 if first in observed_classes else -1 for first, _ in pair_columns], "f4")
    bias_key = job.templates.seeds[job.templates.degrees == 0]
    if svm is None:
        return SparseWeights.from_dense(bias_key, biases[None], 0)

    sign = -1 if len(observed_classes) == 2 else 1  # scikit-learn negates a binary SVM
    trained_columns = [pair_columns[pair] for pair in combinations(sorted(observed_classes), 2)]
    biases[trained_columns] = sign * svm.intercept_
    # The constant r² drops out, since an SVM's dual coefficients sum to zero.
    support = Examples(atoms.take(svm.support_, axis=1), targets[svm.support_], class_count)
    scales = np.where(job.templates.degrees > 0, job.scales, 0).astype(np.float32)
    features = attrs.evolve(job, examples=support, scales=scales).count_features()
    support_vectors = features.build_matrix(support.atoms, job.templates)
    coefficients = _build_coefficient_matrix(svm, support.targets, pair_columns)
    weights = csr_matrix(support_vectors.T @ coefficients) * sign
    weights = vstack([csr_matrix(biases[None]), diags(features.values) @ weights], "csr")
    weights.data[abs(weights.data) < max(job.options.min_weight * job.scales.max(), 1e-7)] = 0
    weights.eliminate_zeros()
    counts = np.diff(weights.indptr).astype(np.uint16)
    return SparseWeights(
        np.concatenate([bias_key, features.keys])[counts > 0],
        counts[counts > 0],
        weights.indices.astype(np.uint16),
        weights.data.astype(np.float16),
    )


def _build_coefficient_matrix(
    svm: "SVC", targets: Ints, pair_columns: dict[tuple[int, int], int]
) -> csr_matrix:
    """Return the dual coefficients, of shape (support_vector_count, class_pair_count).

    LIBSVM stores for each support vector one coefficient against each other class.
    """
    dual = coo_matrix(svm.dual_coef_)
    vector_classes = targets[dual.col]
    skips_class = dual.row >= np.searchsorted(svm.classes_, vector_classes)
    pairs = zip(vector_classes.tolist(), svm.classes_[dual.row + skips_class].tolist(), strict=True)
    columns = [pair_columns[min(pair), max(pair)] for pair in pairs]
    shape = len(targets), len(pair_columns)
    return csr_matrix((dual.data.astype(np.float32), (dual.col, columns)), shape)
