"""`evaluate`, which scores the structures that both corpora are annotated with."""

__lazy_modules__ = ["transparse.evaluation.content_words"]  # it imports numpy

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable

from transparse.core.errors import InputError, OptionError, format_unknown_name_message
from transparse.core.sentence import Sentence, validate_sentences
from transparse.evaluation import roles, trees
from transparse.evaluation.content_words import ContentWordCounts
from transparse.evaluation.graphs import GraphCounts, repeats_tree
from transparse.evaluation.segmentation import SegmentCounts
from transparse.evaluation.sentence_alignment import AlignedPair, MisalignedSpan, align_sentences
from transparse.evaluation.tags import TagCounts
from transparse.formats.sentence_conversion import with_selected_tree

STRUCTURES = ("trees", "graphs", "roles", "tags")


def evaluate(
    gold: Iterable[Sentence],
    predicted: Iterable[Sentence],
    *,
    only: str | None = None,
    punctuation: bool = True,
) -> dict[str, float]:
    """Score predicted trees, graphs, roles and tags: whichever both corpora have.

    A sentence's tree, graph or roles count only if the gold sentence has them. A sentence without
    HEAD has the tree in its PHEAD and PDEPREL, if any. Gold graphs in DEPS give `elas` and `eulas`,
    and those of SDP give `labeled_f1` and `unlabeled_f1`, with their precision and recall.

    If the corpora tokenize the same text differently, every score is an F1, and `tokens`,
    `sentences` and `words` score the segmentation. Without `only`, a corpus with the labels of
    Universal Dependencies also gets `clas`; `mlas` if both corpora have UPOS; and `blex` if both
    have lemmas.

    Args:
        gold: The annotated sentences.
        predicted: The parser's output for the same text.
        only: `trees`, `graphs`, `roles` or `tags`, to score only that structure.
        punctuation: Whether punctuation counts in trees.

    Returns:
        Percentages by metric, rounded to two decimals. If gold annotation is missing, also the
            nonzero counts among `sentences_without_tree`, `words_without_label` (excluded from LAS
            only), `sentences_without_graph` and `sentences_without_roles`, and the total
            `gold_sentences`. If trees were taken from PHEAD, `trees_from_phead` is their number in
            both corpora. If every predicted graph only repeats its tree, `graphs_from_trees` is
            their number.

    Raises:
        InputError: The texts differ, a prediction is missing, or there is nothing to score.
        OptionError: `only` is invalid.
    """
    return score_alignments(gold, predicted, only, punctuation, lambda alignment: None)


def score_alignments(
    gold: Iterable[Sentence],
    predicted: Iterable[Sentence],
    only: str | None,
    punctuation: bool,
    on_alignment: Callable[[AlignedPair | MisalignedSpan], None],
) -> dict[str, float]:
    """As `evaluate`, and call `on_alignment` with each part of the corpora after scoring it."""
    if only not in (None, *STRUCTURES):
        raise OptionError(format_unknown_name_message("structure", str(only), STRUCTURES))
    accumulator = _ScoreAccumulator(only, punctuation)
    gold, predicted = (
        map(accumulator.trees.select_tree, validate_sentences(corpus))
        for corpus in (gold, predicted)
    )
    for alignment in align_sentences(gold, predicted):
        if isinstance(alignment, AlignedPair):
            accumulator.add_pair(*alignment)
            on_alignment(AlignedPair(*roles.with_comparable_arguments(*alignment)))
        else:
            accumulator.add_span(alignment)
            on_alignment(alignment)
    scores = {name: round(score, 2) for name, score in accumulator.compute_scores().items()}
    return scores | accumulator.get_exclusion_counts()


class _StructureAccumulator(ABC):
    """Accumulates the counts of one structure over a corpus."""

    @abstractmethod
    def add_pair(self, gold: Sentence, predicted: Sentence) -> None: ...

    @abstractmethod
    def add_span(self, span: MisalignedSpan) -> None: ...


class _TreeAccumulator(_StructureAccumulator):
    def __init__(self, punctuation: bool, scores_content_words: bool) -> None:
        self.punctuation, self.scores_content_words = punctuation, scores_content_words
        self.counts: Counter[str] = Counter()
        self.content_word_counts = ContentWordCounts()
        self.missing_message = ""  # the error for the first predicted sentence without a tree
        self.treeless_count = self.phead_count = 0

    def select_tree(self, sentence: Sentence) -> Sentence:
        selected = with_selected_tree(sentence)
        self.phead_count += selected is not sentence and selected.has_tree
        return selected

    def add_pair(self, gold: Sentence, predicted: Sentence) -> None:
        if not gold.has_tree:
            self.treeless_count += 1
        elif self._check_prediction(predicted):
            trees.count_matches(gold, predicted, self.counts, self.punctuation)
            if self.scores_content_words:
                self.content_word_counts.add_pair(gold, predicted)

    def add_span(self, span: MisalignedSpan) -> None:
        if not all(sentence.has_tree for sentence in span.gold):
            self.treeless_count += len(span.gold)  # the whole span is excluded
        elif all(map(self._check_prediction, span.predicted)):
            trees.count_span_matches(span, self.counts, self.punctuation)
            if self.scores_content_words:
                self.content_word_counts.add_span(span)

    def _check_prediction(self, predicted: Sentence) -> bool:
        if not ((has_tree := predicted.has_tree) or self.missing_message):
            self.missing_message = f"{predicted.format_location()}: the HEAD column is empty"
        return has_tree


class _GraphAccumulator(_StructureAccumulator):
    """A predicted sentence with a blank DEPS has no arcs, unless all are blank."""

    def __init__(self) -> None:
        self.counts = GraphCounts()
        self.missing_message = ""  # the error for the first predicted sentence without a graph
        self.graphless_count = self.predicted_count = 0
        self.repeats_trees = True  # whether every predicted graph so far does

    def add_pair(self, gold: Sentence, predicted: Sentence) -> None:
        self._add_sentences([gold], [predicted], None)

    def add_span(self, span: MisalignedSpan) -> None:
        self._add_sentences(span.gold, span.predicted, span.matches)

    def _add_sentences(
        self, gold: list[Sentence], predicted: list[Sentence], matches: list[tuple[int, int]] | None
    ) -> None:
        if not all(sentence.has_graph for sentence in gold):
            self.graphless_count += len(gold)
            return
        self.counts.add_sentences(gold, predicted, matches)
        for sentence in predicted:
            if sentence.has_graph:
                self.predicted_count += 1
                self.repeats_trees = self.repeats_trees and repeats_tree(sentence)
            elif not self.missing_message:
                self.missing_message = f"{sentence.format_location()}: there is no graph"


class _RoleAccumulator(_StructureAccumulator):
    def __init__(self) -> None:
        self.counts: Counter[tuple[str, str]] = Counter()
        self.missing_message = ""  # the error for the first predicted sentence without roles

    def add_pair(self, gold: Sentence, predicted: Sentence) -> None:
        if gold.has_roles and self._check_prediction(predicted):
            roles.count_matches(gold, predicted, self.counts)

    def add_span(self, span: MisalignedSpan) -> None:
        has_roles = any(sentence.has_roles for sentence in span.gold)
        if has_roles and any(map(self._check_prediction, span.predicted)):
            raise span.create_alignment_error("roles are scored only on the same words; see --only")

    def _check_prediction(self, predicted: Sentence) -> bool:
        if not ((has_roles := "pred" in predicted.columns) or self.missing_message):
            self.missing_message = f"{predicted.format_location()}: there is no PRED column"
        return has_roles


class _TagAccumulator(_StructureAccumulator):
    def __init__(self) -> None:
        self.counts, self.segment_counts = TagCounts(), SegmentCounts()

    def add_pair(self, gold: Sentence, predicted: Sentence) -> None:
        self.counts.add_pair(gold, predicted)
        self.segment_counts.add_pair(gold, predicted)

    def add_span(self, span: MisalignedSpan) -> None:
        self.counts.add_span(span)
        self.segment_counts.add_span(span)


class _ScoreAccumulator:
    """Feeds the selected structures' accumulators, and combines their counts into scores."""

    def __init__(self, only: str | None, punctuation: bool) -> None:
        self.only, self.gold_sentence_count = only, 0
        self.trees = _TreeAccumulator(punctuation, scores_content_words=not only)
        self.roles, self.tags = _RoleAccumulator(), _TagAccumulator()
        self.graphs = _GraphAccumulator()
        accumulators = zip(
            STRUCTURES, (self.trees, self.graphs, self.roles, self.tags), strict=True
        )
        self.selected = [accumulator for name, accumulator in accumulators if only in (None, name)]

    def add_pair(self, gold: Sentence, predicted: Sentence) -> None:
        self.gold_sentence_count += 1
        for accumulator in self.selected:
            accumulator.add_pair(gold, predicted)

    def add_span(self, span: MisalignedSpan) -> None:
        self.gold_sentence_count += len(span.gold)
        for accumulator in self.selected:
            accumulator.add_span(span)

    def get_exclusion_counts(self) -> dict[str, int]:
        """Return the nonzero counts of missing annotation in the structures that have scores."""
        counts = {}
        if self.trees.counts:
            counts["sentences_without_tree"] = self.trees.treeless_count
            counts["words_without_label"] = self.trees.counts["words_without_label"]
            counts["trees_from_phead"] = self.trees.phead_count
        if self.graphs.predicted_count:
            counts["sentences_without_graph"] = self.graphs.graphless_count
            counts["graphs_from_trees"] = self.graphs.predicted_count * self.graphs.repeats_trees
        if self.roles.counts["predicate", "gold"]:
            counts["sentences_without_roles"] = (
                self.gold_sentence_count - self.roles.counts["exact", "gold"]
            )
        counts = {name: count for name, count in counts.items() if count}
        return {"gold_sentences": self.gold_sentence_count} | counts if counts else {}

    def compute_scores(self) -> dict[str, float]:
        tree_counts, segment_counts = self.trees.counts, self.tags.segment_counts
        has_roles = self.roles.counts["predicate", "gold"] > 0
        # Skipping some unparsed sentences would inflate the scores. If none has the structure, the
        # parser does not predict it.
        if message := (tree_counts and self.trees.missing_message) or (
            has_roles and self.roles.missing_message
        ):
            raise InputError(message)
        scores = {} if self.only else segment_counts.compute_scores()
        scores |= self.tags.counts.compute_scores(*segment_counts.get_totals("words"))
        scores |= trees.compute_scores(tree_counts) if tree_counts else {}
        if not tree_counts["words_without_label"]:
            scores |= self.trees.content_word_counts.compute_scores(scores.keys())
        if self.graphs.predicted_count:
            scores |= self.graphs.counts.compute_scores()
        if has_roles:
            return scores | roles.compute_scores(self.roles.counts)
        # A file that was never parsed has only copies of the gold annotation, which would score
        # 100.
        is_copy_of_gold = (
            self.tags.counts.are_passed_through
            and scores.get("las_full", scores.get("uas", 100)) == 100
            and scores.get("elas", scores.get("labeled_f1", 100)) == 100
        )
        message = self.roles.missing_message or self.trees.missing_message
        if not (message or tree_counts or self.graphs.predicted_count):
            message = self.graphs.missing_message
        if message and is_copy_of_gold:
            raise InputError(message)
        if not scores and self.selected == [self.tags]:
            raise InputError("no column of tags or lemmas is filled in both corpora")
        if not scores:
            raise InputError(
                f"the gold corpus has no {self.only or 'trees, graphs or roles'} to score"
            )
        return scores
