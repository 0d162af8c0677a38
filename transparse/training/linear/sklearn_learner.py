"""Trains any scikit-learn classifier. A linear one is converted to a weight table."""

from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.base import clone, is_classifier
from sklearn.utils import get_tags

from transparse.core.errors import OptionError, TrainingError
from transparse.core.jit import Floats, Keys
from transparse.core.options import SklearnOptions
from transparse.features.extractor import Templates
from transparse.models.linear.scorer import INVERSE_TEMPERATURE
from transparse.models.linear.weight_table import Classifier, SparseWeights
from transparse.systems.base import System
from transparse.training.linear.classifier_learner import ClassifierLearner
from transparse.training.linear.design_matrix import FeatureColumns, SolverJob

# Limits on the design matrix of an estimator that accepts no sparse input.
_MAX_DENSE_ELEMENTS, _MAX_DENSE_FEATURES = 2**27, 5000
_UNSEEN_CLASS_SCORE = -1000  # for a class without training examples


class SklearnLearner(ClassifierLearner):
    def __init__(
        self, system: type[System], options: SklearnOptions, estimator: Any = None
    ) -> None:
        if not (hasattr(estimator, "__sklearn_tags__") and not isinstance(estimator, type)):
            raise OptionError(
                "the learner must be a name, or from Python a scikit-learn classifier such as "
                "LogisticRegression()"
            )
        if not is_classifier(estimator):
            raise OptionError(f"{estimator} is not a classifier")
        super().__init__(system, options)
        self.estimator, self.solver = estimator, partial(solve_with_estimator, estimator)

    def get_recorded_options(self) -> dict[str, Any]:
        description = " ".join(repr(self.estimator).split())
        return super().get_recorded_options() | {"estimator": description}


def solve_with_estimator(estimator: Any, job: SolverJob) -> SparseWeights | Classifier:
    """Fit a clone of `estimator` in a child process, and return its weights if it is linear."""
    if not job.has_multiple_classes():
        return job.create_constant_weights()
    atoms, targets, class_count, are_pairs = job.examples
    estimator, columns = clone(estimator), job.columns
    for name, value in estimator.get_params().items():
        if name.endswith("random_state") and value is None:
            estimator.set_params(**{name: job.seed})
    if not get_tags(estimator).input_tags.sparse:
        columns = columns.truncate(min(_MAX_DENSE_FEATURES, _MAX_DENSE_ELEMENTS // len(targets)))
    matrix = columns.build_matrix(atoms, job.templates)
    classifier = FittedEstimator(estimator, columns, class_count, are_pairs)
    try:
        estimator.fit(classifier.convert_matrix(matrix), targets)
        classifier.compute_raw_scores(matrix[:1])  # some estimators raise only when they predict
    except (ValueError, TypeError) as error:
        raise TrainingError(f"{classifier} could not be fitted: {error}") from None
    if (weights := classifier.extract_weights(matrix[:100])) is None:
        return classifier
    # Tables multiply by INVERSE_TEMPERATURE, which logits do not need, and must fit in float16.
    divisor = INVERSE_TEMPERATURE if hasattr(estimator, "predict_proba") else 1
    weights /= max(divisor, float(abs(weights).max()) / 1e4)
    return SparseWeights.from_dense(columns.keys, weights, job.options.min_weight)


class FittedEstimator:
    """Adapts an estimator to `Classifier`. Its first feature is the bias, which every row has."""

    def __init__(
        self, estimator: Any, columns: FeatureColumns, class_count: int, are_pairs: bool
    ) -> None:
        self.estimator, self.columns = estimator, columns
        self.class_count, self.are_pairs = class_count, are_pairs

    def __str__(self) -> str:
        return type(self.estimator).__name__

    def convert_matrix(self, matrix: csr_matrix) -> Any:
        """Return `matrix`, as a dense array if the estimator requires one."""
        return matrix if get_tags(self.estimator).input_tags.sparse else matrix.toarray()

    def compute_scores(self, atoms: Keys, templates: Templates) -> Floats:
        if not atoms.shape[1]:  # every move was forced
            return np.zeros((0, self.class_count), np.float32)
        matrix = self.columns.build_matrix(atoms, templates)
        return self._expand_classes(self.compute_raw_scores(matrix), _UNSEEN_CLASS_SCORE)

    def compute_raw_scores(self, matrix: csr_matrix) -> Floats:
        """Return one column per class in `classes_`, or for two classes possibly one margin."""
        estimator, inputs = self.estimator, self.convert_matrix(matrix)
        is_one_vs_one = getattr(estimator, "decision_function_shape", "") == "ovo"
        if hasattr(estimator, "decision_function") and not is_one_vs_one:
            return estimator.decision_function(inputs).reshape(matrix.shape[0], -1)
        if hasattr(estimator, "predict_proba"):
            return np.log(estimator.predict_proba(inputs) + 1e-9)
        return (estimator.predict(inputs)[:, None] == estimator.classes_).astype(np.float32)

    def extract_weights(self, sample: csr_matrix) -> Floats | None:
        """Return (feature_count, class_count) weights if they reproduce the scores of `sample`."""
        if not hasattr(self.estimator, "coef_"):
            return None
        weights = csr_matrix(self.estimator.coef_).toarray().T
        scores = self.compute_raw_scores(sample)
        if weights.shape != (sample.shape[1], scores.shape[1]):
            return None
        weights[0] += getattr(self.estimator, "intercept_", 0)
        if not np.allclose(sample @ weights, scores, 1e-3, 1e-3):
            return None
        is_bias = np.arange(len(weights)) == 0
        return self._expand_classes(weights, _UNSEEN_CLASS_SCORE * is_bias[:, None])

    def _expand_classes(self, raw_scores: Floats, unseen_score: Floats | int) -> Floats:
        """Return one column per class, or for pairs the difference between the two classes."""
        if raw_scores.shape[1] == 1:
            raw_scores = np.c_[-raw_scores, raw_scores] / 2
        scores = np.empty((len(raw_scores), self.class_count), np.float32)
        scores[:] = unseen_score
        scores[:, self.estimator.classes_] = raw_scores
        return scores[:, :1] - scores[:, 1:] if self.are_pairs else scores
