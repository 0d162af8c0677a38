"""Scores of predicates and roles, as the CoNLL-2009 scorer computes them, and of spans."""

from collections import Counter
from collections.abc import Hashable
from typing import NamedTuple

import attrs

from transparse.core.annotation import Frame
from transparse.core.sentence import Sentence
from transparse.evaluation.spans import collect_arguments

_METRICS = ("labeled", "unlabeled", "proposition", "predicate", "argument", "roleset")


class _ScoredItems(NamedTuple):
    """The items that each metric counts in a sentence. `labeled` sums predicates and arguments."""

    predicate: set[Hashable]
    argument: set[Hashable]
    unlabeled: set[Hashable]
    proposition: set[Hashable]
    roleset: set[Hashable]


def count_matches(gold: Sentence, predicted: Sentence, counts: Counter[tuple[str, str]]) -> None:
    """Add the gold, predicted and correct items of a sentence to `counts[metric, side]`."""
    gold_frames, predicted_frames = gold.bare_frames, predicted.bare_frames
    counts["span_source", "gold"] += _count_spans(gold_frames)
    if gold.has_spans or predicted.has_spans:
        gold_frames = gold.fill_spans(gold_frames)
        predicted_frames = predicted.fill_spans(predicted_frames)
    has_heads = _have_heads(gold, predicted)
    gold_items, predicted_items = (
        _collect_items(frames if has_heads else _use_first_words(frames))
        for frames in (gold_frames, predicted_frames)
    )
    item_sets = list(zip(_ScoredItems._fields, gold_items, predicted_items, strict=True))
    if gold.has_spans:
        gold_arguments = collect_arguments(gold_frames)
        item_sets.append(("span", gold_arguments, collect_arguments(predicted_frames)))
        counts["span_source", "predicted"] += predicted.has_spans or _count_spans(predicted_frames)
    for metric, gold_set, predicted_set in item_sets:
        counts[metric, "gold"] += len(gold_set)
        counts[metric, "predicted"] += len(predicted_set)
        counts[metric, "correct"] += len(gold_set & predicted_set)
    counts["exact", "gold"] += 1
    counts["exact", "correct"] += gold_items.proposition == predicted_items.proposition


def is_exact_match(gold: Sentence, predicted: Sentence) -> bool:
    gold_items, predicted_items = (_collect_items(side.bare_frames) for side in (gold, predicted))
    return gold_items.proposition == predicted_items.proposition


def with_comparable_arguments(gold: Sentence, predicted: Sentence) -> tuple[Sentence, Sentence]:
    """Return the sentences with each role's `argument` as `count_matches` compares it."""
    if _have_heads(gold, predicted):
        return gold, predicted
    gold, predicted = (
        side.with_frames(_use_first_words(side.fill_spans(side.bare_frames)), store_spans=True)
        if side.has_roles
        else side
        for side in (gold, predicted)
    )
    return gold, predicted


def _have_heads(*sentences: Sentence) -> bool:
    return all(sentence.has_argument_heads for sentence in sentences if sentence.has_spans)


def _use_first_words(frames: list[Frame]) -> list[Frame]:
    """Identify each argument by its first word, as in a file that has no heads."""
    return [
        Frame(
            frame.predicate,
            frame.roleset,
            [
                attrs.evolve(role, argument=role.span[0]) if role.span else role
                for role in frame.roles
            ],
        )
        for frame in frames
    ]


def _count_spans(frames: list[Frame]) -> int:
    return sum(role.span is not None for frame in frames for role in frame.roles)


def _collect_items(frames: list[Frame]) -> _ScoredItems:
    items = _ScoredItems(set(), set(), set(), set(), set())
    for frame in frames:
        word = frame.predicate
        sense = word, normalize_sense(frame.sense)
        roles = frozenset([(word, role.argument, role.label) for role in frame.roles])
        items.predicate.add(sense)
        items.argument.update(roles)
        items.proposition.add((sense, roles))
        items.roleset.add((word, frame.roleset))
        items.unlabeled.add(word)
        for _, argument, _ in roles:
            arc: tuple[int, ...] = word, argument
            while arc in items.unlabeled:  # an arc counts once for each of its labels
                arc += (0,)
            items.unlabeled.add(arc)
    return items


def normalize_sense(sense: str) -> str:
    """Strip leading zeros from a numeric sense, so that `01` equals `1`."""
    return sense.lstrip("0") or "0" if sense.isdecimal() else sense


def compute_scores(counts: Counter[tuple[str, str]]) -> dict[str, float]:
    scores = {}
    # A labeler of heads has no spans to score unless its output has trees.
    has_spans = counts["span_source", "gold"] and counts["span_source", "predicted"]
    for metric in (*_METRICS, "span") if has_spans else _METRICS:
        components = ("predicate", "argument") if metric == "labeled" else (metric,)
        correct, gold, predicted = (
            sum(counts[component, side] for component in components)
            for side in ("correct", "gold", "predicted")
        )
        scores[f"{metric}_precision"] = 100 * correct / (predicted or 1)
        scores[f"{metric}_recall"] = 100 * correct / (gold or 1)
        scores[f"{metric}_f1"] = 200 * correct / (gold + predicted or 1)
    scores["exact_semantic_match"] = 100 * counts["exact", "correct"] / counts["exact", "gold"]
    return scores
