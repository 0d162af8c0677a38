"""The text tables of an error analysis and of a significance test."""

from collections.abc import Iterator, Mapping
from typing import Any

from transparse.core.terminal_escaping import escape_terminal_text
from transparse.evaluation.structures import (
    GROUP_HEADINGS,
    METRIC_TITLES,
    Scores,
    find_analyzed_structure,
)
from transparse.evaluation.word_errors import CONFUSION_TITLES, SEGMENTATION_ERROR_TITLES

_TAG_GROUP_TITLES = {"by_upos": "UPOS", "by_feature": "Feature"}
_ARC_GROUP_TITLES = {"by_tag": "Part of speech", "by_label": "Label", "by_length": "Length"}


def format_analysis(analysis: Mapping[str, Any], scores: Scores) -> Iterator[str]:
    """Yield the lines for the results of `analyze` and `evaluate`."""
    if errors := analysis.get("segmentation_errors"):
        yield "\nSegmentation errors"
        for key, count in errors["counts"].items():
            yield f"{count:6,}  {SEGMENTATION_ERROR_TITLES[key]}"
        yield from _format_word_confusions(errors["confusions"])
    if errors := analysis.get("tag_errors"):
        for grouping, title in _TAG_GROUP_TITLES.items():
            if errors.get(grouping):
                yield from _format_groups(title, errors[grouping], GROUP_HEADINGS)
        yield from _format_word_confusions(errors["confusions"])
    if "intervals" in analysis and (structure := find_analyzed_structure(scores)):
        yield "\n95% intervals"
        for metric, (low, high) in analysis["intervals"].items():
            yield f"{METRIC_TITLES[metric]:18}{low:10.2f}{high:10.2f}"
        for grouping, title in _ARC_GROUP_TITLES.items():
            headings = (
                structure.get_tag_headings(scores) if grouping == "by_tag" else GROUP_HEADINGS
            )
            yield from _format_groups(title, analysis[grouping], headings)
        title = "Most frequent label errors on correctly attached arcs"
        yield from _format_confusions(title, analysis["confusions"])


def _format_groups(
    title: str, groups: Mapping[str, Scores], headings: Mapping[str, str]
) -> Iterator[str]:
    rows = [(escape_terminal_text(key), scores) for key, scores in groups.items()]
    width = max([18, *(len(key) + 1 for key, _ in rows)])
    yield f"\n{title:{width}}{'Gold':>10}" + "".join(f"{name:>10}" for name in headings.values())
    for key, scores in rows:
        cells = "".join(f"{scores[metric]:10.2f}" for metric in headings)
        yield f"{key:{width}}{scores['gold']:10,}{cells}"


def _format_word_confusions(tables: Mapping[str, list[dict[str, Any]]]) -> Iterator[str]:
    for metric, confusions in tables.items():
        if confusions:
            yield from _format_confusions(CONFUSION_TITLES[metric], confusions)


def _format_confusions(title: str, confusions: list[dict[str, Any]]) -> Iterator[str]:
    yield f"\n{title}"
    for confusion in confusions:
        yield f"{confusion['count']:6,}  {confusion['gold']} as {confusion['predicted']}"


def format_comparison(comparison: Mapping[str, Scores]) -> Iterator[str]:
    """Yield the lines for the result of `compare`."""
    yield f"\n{'':18}{'This':>10}{'Other':>10}{'p':>10}"
    for metric, result in comparison.items():
        cells = f"{result['first']:10.2f}{result['second']:10.2f}{result['p']:10.4f}"
        yield f"{METRIC_TITLES[metric]:18}{cells}"
