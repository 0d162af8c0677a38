"""The options of the linear learners."""

from typing import Any

import attrs

from transparse.core.options.base import option

_FEATURES_HELP = "A feature model from `transparse list`, or a file; by default the system's."
_JOINT_LABELS_HELP = (
    "How many of a move's most frequent labels get a separate class in the move classifier."
)
_BACK_OFF_HELP = "Replace a form seen fewer times than this by its last two letters."
_PRUNE_HELP = (
    "For pointer systems, skip a target if one of its filter features was correct in less than "
    "this fraction of training cases."
)
_AUTOMATIC_HELP = " For liblinear, 0 follows the size of the corpus and of the feature model."
_MIN_COUNT_HELP = "Drop features seen fewer times than this." + _AUTOMATIC_HELP
_MAX_WEIGHTS_HELP = (
    "Drop the rarest features until a classifier has this many weights (8 bytes each)."
)
_MIN_WEIGHT_HELP = "Drop weights closer to zero than this."
_COST_HELP = "The SVM's C: higher fits the training data more closely." + _AUTOMATIC_HELP
_TOLERANCE_HELP = "The solver's stopping tolerance ε: lower trains longer." + _AUTOMATIC_HELP
_COARSE_MARGIN_HELP = (
    "The lead at which a coarse classifier's decision is final; an SVM aims for 1. "
    "0 means 0.95, or 1.1 for a tokenizer."
)

LIBLINEAR_INDEX_LIMIT = 2**31  # LIBLINEAR indexes its weights and its dual variables with an int
LIBSVM_DEFAULTS = {"cost": 1.0, "tolerance": 1.0, "coef0": 0.0, "min_weight": 0.0}
# By learner, the values that train a model as the defaults of format 1 did.
FORMAT_1_DEFAULTS: dict[str, dict[str, Any]] = {
    "liblinear": {"cost": 0.03, "tolerance": 0.5, "min_count": 2, "coarse_features": 0},
    "svm": {"coarse_features": 0},
    "perceptron": {"beam_margin": 0.0},
}


@attrs.frozen
class LinearOptions:
    features: str = option("", _FEATURES_HELP, is_path=True)
    back_off: int = option(0, _BACK_OFF_HELP)
    prune: float = option(0.002, _PRUNE_HELP, below=1)


@attrs.frozen
class ClassifierOptions(LinearOptions):
    min_count: int = option(2, _MIN_COUNT_HELP, minimum=1)
    max_weights: int = option(
        400_000_000, _MAX_WEIGHTS_HELP, minimum=1, below=LIBLINEAR_INDEX_LIMIT
    )
    min_weight: float = option(0.01, _MIN_WEIGHT_HELP)
    joint_labels: int = option(0, _JOINT_LABELS_HELP, below=1000)
    rivals: int = option(
        3, "For pointer systems, rounds of mining high-scoring wrong targets.", below=100
    )
    explore: int = option(
        0,
        "Rounds of training on configurations that the parser's errors lead to. With a tagger, "
        "liblinear defaults to 1 for arc-eager and covington.",
        below=100,
    )


@attrs.frozen
class SklearnOptions(ClassifierOptions):
    min_weight: float = option(0.0, _MIN_WEIGHT_HELP)
    estimator: str = option("", "The estimator, as its `repr`.")


@attrs.frozen
class LiblinearOptions(ClassifierOptions):
    min_count: int = option(0, _MIN_COUNT_HELP)
    cost: float = option(0.0, _COST_HELP)
    tolerance: float = option(0.0, _TOLERANCE_HELP)
    coarse_features: int = option(
        28, "The most features of a coarse classifier, which makes easy decisions. 0 trains none."
    )
    coarse_margin: float = option(0.0, _COARSE_MARGIN_HELP)


@attrs.frozen
class SvmOptions(LiblinearOptions):
    cost: float = option(0.125, _COST_HELP, minimum=1e-9)
    tolerance: float = option(0.5, _TOLERANCE_HELP, minimum=1e-9)
    min_count: int = option(1, _MIN_COUNT_HELP, minimum=1)
    min_weight: float = option(0.005, _MIN_WEIGHT_HELP)
    max_weights: int = option(80_000_000, _MAX_WEIGHTS_HELP, minimum=1, below=LIBLINEAR_INDEX_LIMIT)
    joint_labels: int = option(16, _JOINT_LABELS_HELP, below=1000)
    back_off: int = option(4, _BACK_OFF_HELP)
    coarse_margin: float = option(1.0, _COARSE_MARGIN_HELP)
    gamma: float = option(0.2, "γ in the kernel (γ x·y + r)².", minimum=1e-9)
    coef0: float = option(0.5, "r in the kernel (γ x·y + r)².")
    solver: str = option(
        "liblinear",
        "liblinear is fast; libsvm is exact, with MaltParser's γ, r, C and ε.",
        choices=("liblinear", "libsvm"),
    )

    def get_implied_defaults(self) -> dict[str, Any]:
        return LIBSVM_DEFAULTS if self.solver == "libsvm" else {}


@attrs.frozen
class PerceptronOptions(LinearOptions):
    beam: int = option(8, "Beam width, in training and in parsing.", minimum=1, below=1001)
    epochs: int = option(15, "Passes over the training data.", minimum=1)
    batch_words: int = option(500, "Words parsed between two weight updates.", minimum=1)
    margin: float = option(
        100.0, "Update the weights unless each oracle action leads by this score."
    )
    beam_margin: float = option(
        3.5, "Drop a hypothesis that trails the best by this many times `margin`. 0 drops none."
    )
    min_weight: float = option(0.5, _MIN_WEIGHT_HELP)
