"""The base class of the systems that build dependency graphs: Enhanced UD and SDP."""

from collections.abc import Container, Iterable, Sequence
from functools import cache, cached_property
from itertools import groupby
from random import Random
from typing import Any, Self

import attrs
import numpy as np

from transparse.core.column_kernels import find_distinct_cells
from transparse.core.errors import InputError, PluginError
from transparse.core.graph_columns import (
    LABEL_SEPARATOR,
    SDP,
    TOP_LABEL,
    is_empty_node,
    read_graph,
)
from transparse.core.jit import Ints, Mask
from transparse.core.misc_attributes import GRAPH_CONFIDENCE
from transparse.core.normalization import Normalization
from transparse.core.progress import format_count
from transparse.core.sentence import INPUT_COLUMNS, Sentence
from transparse.systems import arc_confidence, random_sentences
from transparse.systems.actions import Arc, BatchDerivations
from transparse.systems.base import System
from transparse.systems.enhanced import replace_graphs
from transparse.systems.gold_graphs import build_gold_graph, find_unreachable_word
from transparse.systems.lexical_labels import MarkerLexicon, affects_markers
from transparse.systems.output_interface import ArcChecker, GapFinder, Probabilities
from transparse.systems.state_layout import NONE, ROOT, Row
from transparse.systems.tree_system import collect_label_sets


@attrs.frozen(slots=False)
class GraphSystem(System):
    """A system whose output is a dependency graph, in DEPS or in the columns of SDP.

    A subclass implements `prepare` and the transition rules of `System`. Its `arc` returns
    `tree_arc(head, dependent)`. A word may have any number of heads, but not itself, and two words
    have at most one arc in each direction: several labels are learned as one.

    Attributes:
        is_rooted: Whether the root reaches every word in the training corpus, as in Enhanced UD.
            If so, it must in every graph that the rules can build.
        follows_tree: Whether an earlier stage predicts HEAD, so that `prepare` may read it.
    """

    output_structure, target_column = "graphs", "deps"
    predicted_columns = ("deps",)
    overwritten_by = ("trees",)
    has_confidence = True
    sample_file = "ro-enhanced.conllu"
    network_columns = INPUT_COLUMNS

    label_sets: tuple[tuple[str, ...], tuple[str, ...], tuple[str, ...]]
    is_rooted: bool
    is_sdp: bool  # whether the training corpus has that format, and so those metrics
    markers: MarkerLexicon
    follows_tree: bool = False

    @property
    def metric(self) -> str:  # type: ignore[override]
        return "labeled_f1" if self.is_sdp else "elas"

    @classmethod
    def fit_normalized(
        cls,
        sentences: Sequence[Sentence],
        options: Any,
        columns: Sequence[str],
        normalization: Normalization,
    ) -> tuple[Self, list[list[Arc]]]:
        is_sdp = _check_same_format(sentences)
        corpus = [(sentence, build_gold_graph(sentence)) for sentence in sentences]
        default_column = "lemma" if "lemma" in columns else "form"
        markers = MarkerLexicon.fit(corpus, default_column, normalization)
        gold = [_join_labels(markers.remove_markers(*pair, normalization)) for pair in corpus]
        root, left, right = collect_label_sets(gold)
        if not left and not right:
            raise InputError(
                f"{sentences[0].format_location()}: no word depends on another in this corpus"
            )
        label_sets = root or (TOP_LABEL,), left or right, right or left
        is_rooted = not (is_sdp or any(_find_unreachable_words(corpus)))
        system = cls(options, label_sets, is_rooted, is_sdp, markers, normalization=normalization)
        return system, gold

    def with_earlier_columns(self, columns: Container[str]) -> Self:
        return attrs.evolve(self, follows_tree="head" in columns)

    def get_gold_arcs(self, sentence: Sentence) -> list[Arc]:
        arcs = build_gold_graph(sentence)
        return _join_labels(self.markers.remove_markers(sentence, arcs, self.normalization))

    def annotate(
        self, sentences: Sequence[Sentence], derivations: BatchDerivations
    ) -> list[Sentence]:
        steps = derivations.select_arcs()
        lengths = np.array(list(map(len, sentences)), np.int32)[steps.sentence]
        is_valid = (steps.head >= ROOT) & (steps.dependent > ROOT) & (steps.label != NONE)
        if not (is_valid & (np.maximum(steps.head, steps.dependent) <= lengths)).all():
            raise PluginError(
                "the system added an arc that has no label, or has an invalid endpoint"
            )
        steps = self._split_labels(steps)
        return replace_graphs(sentences, steps, self._fill_labels(sentences, steps))

    def _split_labels(self, steps: BatchDerivations) -> BatchDerivations:
        """Return one step per part of each joined label, with an index into `_label_parts`."""
        starts, ends = self._part_bounds[steps.label], self._part_bounds[steps.label + 1]
        rows = np.arange(len(starts)).repeat(ends - starts)
        part_ids = starts[rows] + np.arange(len(rows)) - rows.searchsorted(rows)
        return BatchDerivations(*(field[rows] for field in steps))._replace(label=part_ids)

    def _fill_labels(self, sentences: Sequence[Sentence], steps: BatchDerivations) -> list[str]:
        """Return the output label of each step. The batch is treated as one graph, for speed."""

        @cache
        def get_column(name: str) -> list[str]:
            (cells,), (cell_ids,) = find_distinct_cells(sentences, (name,))
            return list(map(cells.__getitem__, cell_ids.tolist()))

        labels = np.array(self._label_parts, object)[steps.label]
        rows = np.flatnonzero(self._marker_mask[steps.label])
        offsets = np.cumsum([0, *map(len, sentences)])[steps.sentence[rows]]
        heads = np.where(steps.head[rows], offsets + steps.head[rows], ROOT).tolist()
        words = (offsets + steps.dependent[rows]).tolist()
        arcs = list(zip(heads, words, labels[rows].tolist(), strict=True))
        labels[rows] = self.markers.insert_markers(get_column, arcs, self.normalization)
        return labels.tolist()

    @cached_property
    def _label_parts(self) -> list[str]:
        return LABEL_SEPARATOR.join(self.labels).split(LABEL_SEPARATOR)

    @cached_property
    def _part_bounds(self) -> Ints:
        """The index in `_label_parts` at which each label starts, and then its length."""
        counts = (label.count(LABEL_SEPARATOR) + 1 for label in self.labels)
        return np.cumsum([0, *counts], dtype=np.int32)

    @cached_property
    def _marker_mask(self) -> Mask:
        return np.array(list(map(affects_markers, self._label_parts)))

    def get_output_labels(self) -> set[str]:
        return set(self._label_parts)

    def get_training_warnings(
        self, sentences: Sequence[Sentence], gold: Sequence[list[Arc]]
    ) -> list[str]:
        lines = (line for sentence in sentences for _, line in sentence.non_word_lines)
        node_count = sum(map(is_empty_node, lines))
        arcs = (arc for sentence in sentences for arc in read_graph(sentence))
        loop_count = sum(arc.head == arc.dependent for arc in arcs)
        warnings = []
        if node_count:
            warnings.append(
                f"Removed {format_count(node_count, 'empty node')}: "
                "each path through one is learned as a single arc."
            )
        if loop_count:
            warnings.append(f"Removed {format_count(loop_count, 'arc')} from a word to itself.")
        if not (self.is_rooted or self.is_sdp):
            warnings.append(
                "In most sentences the root does not reach every word, so it may not in parses."
            )
        return warnings

    def clear_predictions(self, sentence: Sentence, given_predicates: bool = False) -> Sentence:
        return sentence.with_graph([])

    @classmethod
    def is_annotated(cls, sentence: Sentence) -> bool:
        return sentence.has_graph

    @classmethod
    def get_gap_finders(cls) -> dict[str, GapFinder]:
        return {"with words that DEPS does not connect to the root": _find_disconnected_words}

    @classmethod
    def adapt_dev_corpus(cls, dev: list[Sentence], corpus: list[Sentence]) -> list[Sentence]:
        _check_same_format([corpus[0], *dev])
        return dev

    def is_exact_match(self, gold: Sentence, predicted: Sentence) -> bool:
        return set(read_graph(gold)) == set(read_graph(predicted))

    def create_arc_checker(self, gold: Sentence, predicted: Sentence) -> ArcChecker:
        return arc_confidence.create_graph_arc_checker(gold, predicted)

    def annotate_confidence(
        self, sentences: Sequence[Sentence], arcs: BatchDerivations, probabilities: Probabilities
    ) -> list[Sentence]:
        return arc_confidence.write_confidence(
            sentences, arcs, probabilities, GRAPH_CONFIDENCE, includes_head=True
        )

    @classmethod
    def create_random_sentence(cls, random: Random, length: int, many_roots: bool) -> Sentence:
        return random_sentences.create_random_graph(random, length, is_rooted=not many_roots)

    def find_structure_error(
        self, sentence: Sentence, arcs: Sequence[tuple[int, int]], c: Row
    ) -> str:
        if len(set(arcs)) < len(arcs) or any(head == word for head, word in arcs):
            return "an arc is duplicated, or joins a word to itself"
        if self.is_rooted and (word := find_unreachable_word(len(sentence), arcs)):
            return f"`is_rooted` is true, but no path from the root reaches word {word}"
        return ""

    def format_annotation(self, sentence: Sentence) -> str:
        return str([arc[:3] for arc in read_graph(sentence)])


def _check_same_format(sentences: Sequence[Sentence]) -> bool:
    """Return whether `sentences` have the format SDP. Raise InputError if only some do."""
    is_sdp = sentences[0].format == SDP
    for sentence in sentences:
        if (sentence.format == SDP) != is_sdp:
            raise InputError(
                f"{sentence.format_location()}: some graphs are in SDP's columns and others in "
                "DEPS, which has other metrics; use `transparse convert` to give all one format"
            )
    return is_sdp


def _join_labels(arcs: Iterable[Arc]) -> list[Arc]:
    """Merge the arcs that have the same head and dependent."""
    return [
        Arc(head, word, LABEL_SEPARATOR.join([arc.label for arc in group]))
        for (head, word), group in groupby(sorted(set(arcs)), lambda arc: (arc[0], arc[1]))
    ]


def _find_unreachable_words(corpus: Iterable[tuple[Sentence, list[Arc]]]) -> list[int]:
    return [
        find_unreachable_word(len(sentence), (arc[:2] for arc in arcs)) for sentence, arcs in corpus
    ]


def _find_disconnected_words(sentences: list[Sentence]) -> list[int]:
    """A `GapFinder`. Disconnected words are no gaps in SDP, or if most sentences have some."""
    words = _find_unreachable_words((item, build_gold_graph(item)) for item in sentences)
    is_expected = sentences[0].format == SDP or 2 * np.count_nonzero(words) > len(words)
    return [0] * len(words) if is_expected else words
