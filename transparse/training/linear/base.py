"""The base class of the linear learners, which sets up their features."""

from typing import Any, ClassVar

import attrs

from transparse.core.errors import InputError
from transparse.core.options import get_persisted_options
from transparse.core.sentence import TREE_COLUMNS, Sentence
from transparse.features.extractor import FeatureExtractor, measure_split_width
from transparse.features.feature_model import (
    BOUNDARY_MODELS,
    BUNDLED_MODELS,
    GUIDE_COLUMNS,
    FeatureModel,
    get_input_columns,
    read_features,
    resolve_columns,
)
from transparse.features.values import collect_frequent_forms
from transparse.models.linear.sessions import CandidateFilter
from transparse.models.linear.weight_table import MAX_CLASSES
from transparse.systems.base import BOUNDARY, System
from transparse.training.learner import Learner, Task
from transparse.training.linear.candidate_pruning import fit_candidate_filter


class LinearLearner(Learner):
    uses_feature_pairs: ClassVar[bool] = False  # whether every pair of features is a feature too

    def __init__(self, system: type[System], options: Any) -> None:
        self.options, self.has_default_features, self.gate = options, not options.features, "gate"
        self._select_features(
            options.features or system.feature_models[self.uses_feature_pairs], system
        )

    def _select_features(self, name: str, system: type[System]) -> None:
        self.options = attrs.evolve(self.options, features=name)
        self.features = read_features(name, system)

    def columns(
        self, system: System, corpus: list[Sentence], allowed: tuple[str, ...], were_named: bool
    ) -> tuple[str, ...]:
        if system.tree_feature_models and "head" in allowed:
            *names, self.gate = system.tree_feature_models
            if self.has_default_features:
                self._select_features(names[self.uses_feature_pairs], type(system))
        if self.options.features not in BUNDLED_MODELS:  # those work with and without a tree
            for feature in self.features:
                if get_input_columns(feature).intersection(TREE_COLUMNS).difference(allowed):
                    raise InputError(
                        f"{self.options.features}: {feature} reads the tree of an earlier stage; "
                        "add one with another --system before this system"
                    )
        available_columns = allowed + GUIDE_COLUMNS
        features = resolve_columns(
            self._get_features(system), available_columns, get_corpus_format(corpus)
        )
        if not features:
            raise InputError(f"{self.options.features}: no feature reads {', '.join(allowed)}")
        used_columns = set().union(*map(get_input_columns, features))
        for column in used_columns.intersection(GUIDE_COLUMNS):
            if all(sentence.is_blank(column) for sentence in corpus):
                raise InputError(f"{self.options.features} reads {column.upper()}, which is empty")
        return tuple(column for column in available_columns if column in used_columns)

    def _get_features(self, system: System) -> FeatureModel:
        """Return `features`, with the default ones for boundaries if it needs and has none."""
        if not system.has_boundaries or any(item.mentions(BOUNDARY) for item in self.features):
            return self.features
        name = BOUNDARY_MODELS[self.uses_feature_pairs]
        return self.features | read_features(name, type(system))

    def create_extractor(self, task: Task) -> FeatureExtractor:
        if max(map(len, task.system.label_sets)) > MAX_CLASSES:
            raise InputError(f"a linear model may have at most {MAX_CLASSES:,} labels")
        features = resolve_columns(
            self._get_features(task.system), task.columns, get_corpus_format(task.sentences)
        )
        normalization, min_form_count = task.system.normalization, self.options.back_off
        split_width = measure_split_width(features, task.sentences, normalization)
        vocabulary = None
        if min_form_count > 0 and "form" in task.columns and not task.system.numeric_columns:
            vocabulary = collect_frequent_forms(task.sentences, min_form_count, normalization)
        return FeatureExtractor(
            task.system, features, split_width, self.uses_feature_pairs, vocabulary
        )

    def create_candidate_filter(self, task: Task) -> CandidateFilter | None:
        if not (task.system.points and self.options.prune):
            return None
        features = read_features(self.gate, type(task.system))
        if task.system.has_boundaries:
            features |= read_features("boundaries-gate", type(task.system))
        features = resolve_columns(features, task.columns, "conllu")
        extractor = FeatureExtractor(task.system, features, 1, False)
        return fit_candidate_filter(task, extractor, self.options.prune)

    def get_recorded_options(self) -> dict[str, Any]:
        """Return the options whose values in the model's metadata differ from those passed in."""
        return {"features": get_persisted_options(self.options)["features"]}


def get_corpus_format(corpus: list[Sentence]) -> str:
    """Return the format whose column names the features use: CoNLL-U for a mixed corpus."""
    formats = {sentence.format for sentence in corpus}
    return formats.pop() if len(formats) == 1 else "conllu"
