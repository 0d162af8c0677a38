"""What differs between trees, graphs and roles in analyzing, reporting and drawing files.

A file has no system to ask, so this module takes the part of `systems/output_interface.py` there.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Mapping
from typing import ClassVar

from transparse.core.graph_columns import SDP
from transparse.core.sentence import EMPTY_CELLS, Sentence
from transparse.evaluation.arcs import ScoredArc, get_graph_arcs, get_role_arcs, get_tree_arcs
from transparse.evaluation.graphs import get_universal_label
from transparse.evaluation.trees import find_punctuation, find_unlabeled_words

Scores = Mapping[str, float]


class ArcStructure(ABC):
    """An annotation that consists of labeled arcs."""

    name: ClassVar[str]  # the value of `only`
    metrics: ClassVar[tuple[str, str]]  # the labeled and the unlabeled metric
    summary_titles: ClassVar[dict[str, str]]  # by metric, for the top of a report

    def get_metrics(self, scores: Scores) -> tuple[str, str]:
        """Return the keys of `scores` for the metric of whole arcs, and for the relaxed one."""
        return self.metrics

    def get_relaxed_key(self, arc: ScoredArc, gold: Sentence) -> Hashable:
        """Return the part of `arc` that the relaxed metric compares."""
        return arc.endpoints

    def is_scored(self, scores: Scores) -> bool:
        return self.metrics[1] in scores

    def is_analyzed(self, scores: Scores) -> bool:
        """Whether an error analysis may select the structure by default."""
        return self.is_scored(scores)

    def is_reported(self, scores: Scores) -> bool:
        """Whether the structure has scores, and was not just copied from the parser's input."""
        return self.is_scored(scores)

    @abstractmethod
    def is_comparable(self, gold: Sentence, predicted: Sentence) -> bool:
        """Whether the gold arcs that `predicted` lacks are errors."""

    @abstractmethod
    def get_arcs(self, sentence: Sentence, gold: Sentence) -> Iterator[ScoredArc]:
        """Yield the arcs of `sentence`, normalized for comparison with those of `gold`."""

    def find_excluded_words(self, gold: Sentence, punctuation: bool) -> set[int]:
        """Return the dependents whose arcs count in no metric."""
        return set()

    def find_unlabeled_words(self, gold: Sentence) -> set[int]:
        """Return the dependents whose arcs count only in the unlabeled metric."""
        return set()

    def get_tag_headings(self, scores: Scores) -> dict[str, str]:
        """Return the column headings of the scores by the dependent's tag, by metric."""
        return GROUP_HEADINGS


class _Trees(ArcStructure):
    name, metrics = "trees", ("las", "uas")
    summary_titles: ClassVar = {"las": "LAS", "uas": "UAS", "las_full": "LAS, whole labels"}

    def is_reported(self, scores: Scores) -> bool:
        is_predicted_later = ROLES.is_scored(scores) or GRAPHS.is_reported(scores)
        is_copied = is_predicted_later and scores.get("las_full") == 100
        return self.is_scored(scores) and not is_copied

    def is_comparable(self, gold: Sentence, predicted: Sentence) -> bool:
        # A missing tree is not an error of a role labeler.
        return gold.has_tree and (predicted.has_tree or "pred" not in predicted.columns)

    def get_arcs(self, sentence: Sentence, gold: Sentence) -> Iterator[ScoredArc]:
        return get_tree_arcs(sentence, gold)

    def find_excluded_words(self, gold: Sentence, punctuation: bool) -> set[int]:
        words = {word for word, head in enumerate(gold.column("head"), 1) if head in EMPTY_CELLS}
        return words if punctuation else words | find_punctuation(gold)

    def find_unlabeled_words(self, gold: Sentence) -> set[int]:
        return find_unlabeled_words(gold)

    def get_tag_headings(self, scores: Scores) -> dict[str, str]:
        # Each word has one arc on both sides, so precision, recall and F1 are equal.
        return {"recall": "LAS" if "las" in scores else "UAS"}


class _Graphs(ArcStructure):
    name, metrics = "graphs", ("elas", "eulas")
    sdp_metrics = ("labeled_f1", "unlabeled_f1")
    summary_titles: ClassVar = {
        "elas": "ELAS",
        "eulas": "EULAS",
        "labeled_f1": "Labeled F1",
        "unlabeled_f1": "Unlabeled F1",
    }

    def get_metrics(self, scores: Scores) -> tuple[str, str]:
        return self.metrics if "elas" in scores else self.sdp_metrics

    def get_relaxed_key(self, arc: ScoredArc, gold: Sentence) -> Hashable:
        return arc.endpoints, "" if gold.format == SDP else get_universal_label(arc.key)

    def is_scored(self, scores: Scores) -> bool:
        return "elas" in scores or ("labeled_f1" in scores and not ROLES.is_scored(scores))

    def is_reported(self, scores: Scores) -> bool:
        """DEPS may be a copy of the input, or of a predicted tree."""
        has_other_arcs = TREES.is_scored(scores) or ROLES.is_scored(scores)
        is_copied = scores.get("elas") == 100 or "graphs_from_trees" in scores
        return self.is_scored(scores) and not (has_other_arcs and is_copied)

    def is_analyzed(self, scores: Scores) -> bool:
        return self.is_reported(scores)

    def is_comparable(self, gold: Sentence, predicted: Sentence) -> bool:
        # A blank DEPS is not an error of a tree parser.
        return gold.has_graph and (predicted.has_graph or not predicted.has_tree)

    def get_arcs(self, sentence: Sentence, gold: Sentence) -> Iterator[ScoredArc]:
        return get_graph_arcs(sentence)


class _Roles(ArcStructure):
    name, metrics = "roles", ("labeled_f1", "unlabeled_f1")
    summary_titles: ClassVar = {
        "labeled_f1": "Labeled F1",
        "unlabeled_f1": "Unlabeled F1",
        "predicate_f1": "Predicates, F1",
        "argument_f1": "Arguments, F1",
        "span_f1": "Spans, F1",
        "exact_semantic_match": "Exact sentences",
    }

    def is_scored(self, scores: Scores) -> bool:
        return "predicate_f1" in scores  # SDP has `metrics` too

    def is_comparable(self, gold: Sentence, predicted: Sentence) -> bool:
        # Missing role columns are not an error of a tree parser.
        return gold.has_roles and "pred" in predicted.columns

    def get_arcs(self, sentence: Sentence, gold: Sentence) -> Iterator[ScoredArc]:
        return get_role_arcs(sentence)


GROUP_HEADINGS = {"precision": "Precision", "recall": "Recall", "f1": "F1"}
TREES, GRAPHS, ROLES = _Trees(), _Graphs(), _Roles()
ARC_STRUCTURES = {structure.name: structure for structure in (TREES, GRAPHS, ROLES)}
METRIC_TITLES = TREES.summary_titles | GRAPHS.summary_titles | ROLES.summary_titles


def find_analyzed_structure(*all_scores: Scores) -> ArcStructure | None:
    """Return the last of `ARC_STRUCTURES` that every result of `evaluate` has scores for."""
    structures = reversed(ARC_STRUCTURES.values())
    return next((item for item in structures if all(map(item.is_analyzed, all_scores))), None)
