"""The parts of confidence estimation that differ between trees, graphs and roles.

The model that computes the probabilities is in `decoding/confidence.py`.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import attrs
import numpy as np

from transparse.core.misc_attributes import set_misc_attribute
from transparse.core.sentence import WILDCARD, Sentence
from transparse.evaluation.arcs import ScoredArc, get_graph_arcs, get_role_arcs, get_tree_arcs
from transparse.systems.actions import BatchDerivations
from transparse.systems.output_interface import ArcChecker, ConstrainedParse, Probabilities
from transparse.systems.state_layout import ROOT


def create_tree_arc_checker(gold: Sentence, predicted: Sentence) -> ArcChecker:
    """Look arcs up by their dependent only, since deprojectivization may have changed the head."""
    gold_arcs, arcs = (
        set(get_tree_arcs(side, gold, compare_subtypes=True)) for side in (gold, predicted)
    )
    correct_words = {arc.endpoints[1] for arc in gold_arcs & arcs}
    return lambda _, word: word in correct_words


def create_graph_arc_checker(gold: Sentence, predicted: Sentence) -> ArcChecker:
    return _create_label_checker(get_graph_arcs(gold), get_graph_arcs(predicted))


def create_role_arc_checker(gold: Sentence, predicted: Sentence) -> ArcChecker:
    return _create_label_checker(get_role_arcs(gold), get_role_arcs(predicted))


def _create_label_checker(gold: Iterable[ScoredArc], predicted: Iterable[ScoredArc]) -> ArcChecker:
    gold_labels, labels = _group_labels(gold), _group_labels(predicted)
    return lambda head, word: gold_labels.get((head, word)) == labels.get((head, word))


def _group_labels(arcs: Iterable[ScoredArc]) -> dict[tuple[int, int], set[str]]:
    labels: dict[tuple[int, int], set[str]] = {}
    for endpoints, label, _ in arcs:
        labels.setdefault(endpoints, set()).add(label)
    return labels


def adjust_tree_confidence(
    probabilities: Probabilities, arcs: BatchDerivations, parses: Sequence[ConstrainedParse]
) -> Probabilities:
    adjusted = probabilities.copy()
    for arc_index, (sentence_index, _, word) in enumerate(_iterate_arcs(arcs)):
        source, searched, restored = parses[sentence_index]
        if source[word - 1].deprel not in source.get_blank_values("deprel"):
            adjusted[arc_index] = 1
        elif searched[word - 1].head != restored[word - 1].head:
            adjusted[arc_index] = np.nan
    return adjusted


def adjust_role_confidence(
    probabilities: Probabilities, arcs: BatchDerivations, parses: Sequence[ConstrainedParse]
) -> Probabilities:
    adjusted = probabilities.copy()
    fixed_arcs = [_find_labeled_role_arcs(parse.source) for parse in parses]
    for arc_index, (sentence_index, head, word) in enumerate(_iterate_arcs(arcs)):
        if (head, word) in fixed_arcs[sentence_index]:
            adjusted[arc_index] = 1
    return adjusted


def _find_labeled_role_arcs(sentence: Sentence) -> set[tuple[int, int]]:
    frames = sentence.bare_frames
    return {(ROOT, frame.predicate) for frame in frames if frame.roleset != WILDCARD} | {
        (frame.predicate, role.argument)
        for frame in frames
        for role in frame.roles
        if role.label != WILDCARD
    }


def write_confidence(
    sentences: Sequence[Sentence],
    arcs: BatchDerivations,
    probabilities: Probabilities,
    attribute: str,
    includes_head: bool,
) -> list[Sentence]:
    """Set the MISC `attribute` of each dependent to the probabilities of its arcs, except NaN."""
    values: defaultdict[tuple[int, int], list[str]] = defaultdict(list)
    for arc, probability in zip(_iterate_arcs(arcs), probabilities.tolist(), strict=True):
        sentence_index, head, word = arc
        if not math.isnan(probability):
            prefix = f"{head}:" if includes_head else ""
            values[sentence_index, word].append(f"{prefix}{probability:.3f}")
    annotated = []
    for sentence_index, sentence in enumerate(sentences):
        cells = tuple(
            set_misc_attribute(cell, attribute, ",".join(values[sentence_index, word]) or None)
            for word, cell in enumerate(sentence.column("misc"), 1)
        )
        annotated.append(attrs.evolve(sentence, columns={**sentence.columns, "misc": cells}))
    return annotated


def _iterate_arcs(arcs: BatchDerivations) -> Iterator[tuple[int, int, int]]:
    return zip(arcs.sentence.tolist(), arcs.head.tolist(), arcs.dependent.tolist(), strict=True)
