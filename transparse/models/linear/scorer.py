"""The linear scorer: one classifier for the choices, and one for each label set.

A move may have several classes, such as LEFT-ARC(det) and any other LEFT-ARC. Its score is their
maximum.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, Self

import attrs
import cattrs

from transparse.core.errors import ModelError
from transparse.core.jit import Ints
from transparse.core.sentence import Sentence
from transparse.decoding.scorer_protocol import Weights
from transparse.features.expression_parser import Expression, parse_expression
from transparse.features.extractor import MAX_PARTS, FeatureExtractor
from transparse.features.feature_model import get_system_columns
from transparse.models.linear.cascade import Cascade, CoarseClassifier
from transparse.models.linear.feature_attribution import (
    EncodedAction,
    compute_feature_contributions,
)
from transparse.models.linear.one_vs_one import OneVsOneTable
from transparse.models.linear.sessions import CandidateFilter, LinearSession, PointingSession
from transparse.models.linear.weight_table import Classifier, SparseWeights, WeightTable
from transparse.systems.base import System

# An SVM aims for margins of 1. Unscaled, a beam's softmax over them would be nearly uniform.
INVERSE_TEMPERATURE = 5

# "local" scores come from classifiers trained on single decisions, and a beam normalizes them.
# One-vs-one "votes" are local too. A perceptron's "global" scores are summed as they are.
ScoreKind = Literal["local", "votes", "global"]

CoarseWeights = tuple[list[int], SparseWeights]  # the template indices, and their weights


@attrs.frozen
class _LinearDescription:
    """The scorer's entry in the model file. The field names are stored keys."""

    features: dict[str, bool]  # whether the label classifiers use each feature too
    split_width: int = attrs.field(validator=attrs.validators.in_(range(1, MAX_PARTS + 1)))
    pairs: bool
    move_classes: list[int]
    vocabulary: list[str] | None
    kind: ScoreKind
    gate: list[str] | None  # the features of the candidate filter
    # By classifier, the indices of the templates that its coarse version reads.
    coarse_templates: dict[int, list[int]] = attrs.field(factory=dict)
    coarse_margin: float = attrs.field(default=0.0, validator=attrs.validators.ge(0))
    beam_margin: float = attrs.field(default=0.0, validator=attrs.validators.ge(0))


@attrs.frozen(eq=False)
class LinearScorer:
    extractor: FeatureExtractor
    move_class_counts: list[int]  # [1] for a pointer system, whose choices share one class
    tables: Sequence[Classifier]  # for the choices, then for each label set
    score_kind: ScoreKind
    candidate_filter: CandidateFilter | None = None
    coarse_classifiers: Mapping[int, CoarseClassifier] = attrs.field(factory=dict, kw_only=True)
    coarse_margin: float = attrs.field(default=0.0, kw_only=True)  # as an SVM measures it
    beam_margin: float = attrs.field(default=0.0, kw_only=True)  # see `BeamSearch`; 0 for none
    cascade: Cascade = attrs.field(init=False)

    batch_words = 15_000

    @cascade.default
    def _create_cascade(self) -> Cascade:
        label_templates = [self.extractor.label_templates] * (len(self.tables) - 1)
        return Cascade(
            self.tables,
            [self.extractor.move_templates, *label_templates],
            self.move_class_counts,
            self.coarse_classifiers,
            INVERSE_TEMPERATURE * self.coarse_margin,
        )

    @classmethod
    def from_weights(
        cls,
        extractor: FeatureExtractor,
        move_class_counts: list[int],
        weights: Sequence[SparseWeights | Classifier],
        score_kind: ScoreKind,
        candidate_filter: CandidateFilter | None = None,
        *,
        coarse_weights: Mapping[int, CoarseWeights] | None = None,
        coarse_margin: float = 0.0,
        beam_margin: float = 0.0,
    ) -> Self:
        """Build a lookup table for each `SparseWeights`. Other classifiers are used as they are."""
        system, counts = extractor.system, move_class_counts
        is_valid = counts == [1] if system.points else len(counts) == len(system.moves)
        if not is_valid or min(counts) < 1:
            raise ValueError("the class counts in move_classes don't match the system's moves")

        def create_table(index: int, source: SparseWeights | Classifier) -> Classifier:
            if not isinstance(source, SparseWeights):
                return source
            class_count = len(system.label_sets[index - 1]) if index else sum(counts)
            if score_kind == "votes" and (index or not system.points):
                return OneVsOneTable(source, class_count)
            return WeightTable(source, class_count, INVERSE_TEMPERATURE)

        tables = [create_table(index, source) for index, source in enumerate(weights)]
        coarse_classifiers = {
            index: CoarseClassifier(template_indices, create_table(index, source))
            for index, (template_indices, source) in (coarse_weights or {}).items()
        }
        return cls(
            extractor,
            counts,
            tables,
            score_kind,
            candidate_filter,
            coarse_classifiers=coarse_classifiers,
            coarse_margin=coarse_margin,
            beam_margin=beam_margin,
        )

    @property
    def is_local(self) -> bool:
        return self.score_kind != "global"

    def start(self, sentences: Sequence[Sentence]) -> LinearSession:
        if self.extractor.system.points:
            return PointingSession(
                self.extractor, self.cascade, self.candidate_filter, self.is_local, sentences
            )
        return LinearSession(self.extractor, self.cascade, self.is_local, sentences)

    def compute_feature_contributions(
        self, sentence: Sentence, states: Ints, action: EncodedAction, runner_up: EncodedAction
    ) -> list[tuple[str, float]]:
        """See `ExplainableScorer`."""
        return compute_feature_contributions(
            self.extractor, self.cascade, sentence, states, action, runner_up
        )

    def store(self) -> tuple[dict[str, Any], Weights]:
        extractor, candidate_filter = self.extractor, self.candidate_filter
        tables = {str(index): table for index, table in enumerate(self.tables)}
        coarse = self.coarse_classifiers
        tables |= {f"coarse{index}": table for index, (_, table) in coarse.items()}
        if candidate_filter:
            tables["gate"] = candidate_filter.table
        weights: Weights = {}
        for name, table in tables.items():
            if not isinstance(table, WeightTable):
                raise ModelError(
                    f"{table} is not a matrix of weights by feature and class, so only pickle "
                    "could store it, and a model file holds no code; use an estimator such as "
                    "LogisticRegression or LinearSVC, or keep this parser in memory"
                )
            weights |= {f"{name}.{field}": array for field, array in table.sparse._asdict().items()}
        description = _LinearDescription(
            {str(feature): for_labels for feature, for_labels in extractor.features.items()},
            extractor.split_width,
            extractor.pairs,
            self.move_class_counts,
            extractor.vocabulary,
            self.score_kind,
            list(map(str, candidate_filter.extractor.features)) if candidate_filter else None,
            {index: template_indices for index, (template_indices, _) in coarse.items()},
            self.coarse_margin,
            self.beam_margin,
        )
        return attrs.asdict(description), weights

    @classmethod
    def restore(
        cls, system: System, options: object, description: dict[str, Any], weights: Weights
    ) -> Self:
        def get_weights(name: int | str) -> SparseWeights:
            return SparseWeights(*(weights[f"{name}.{field}"] for field in SparseWeights._fields))

        stored = cattrs.structure(description, _LinearDescription)
        expressions = _parse_features(stored.features, system)
        features = dict(zip(expressions, stored.features.values(), strict=True))
        extractor = FeatureExtractor(
            system, features, stored.split_width, stored.pairs, stored.vocabulary
        )
        candidate_filter = None
        if stored.gate is not None:
            filter_features = dict.fromkeys(_parse_features(stored.gate, system), True)
            filter_extractor = FeatureExtractor(system, filter_features, 1, False)
            candidate_filter = CandidateFilter(filter_extractor, get_weights("gate"))
        tables = list(map(get_weights, range(1 + len(system.label_sets))))
        return cls.from_weights(
            extractor,
            stored.move_classes,
            tables,
            stored.kind,
            candidate_filter,
            coarse_weights={
                index: (template_indices, get_weights(f"coarse{index}"))
                for index, template_indices in stored.coarse_templates.items()
            },
            coarse_margin=stored.coarse_margin,
            beam_margin=stored.beam_margin,
        )


def _parse_features(expressions: Iterable[str], system: System) -> list[Expression]:
    sequences, columns = system.get_feature_sequences(), get_system_columns(system)
    features = [parse_expression(text, sequences, system_columns=columns) for text in expressions]
    if not features:
        raise ValueError("there are no features")
    return features
