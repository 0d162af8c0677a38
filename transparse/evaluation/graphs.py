"""Scores of graphs: ELAS and EULAS as the IWPT 2021 scorer computes them, and SDP's F1."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, product

from transparse.core.graph_columns import SDP, read_graph
from transparse.core.sentence import Sentence
from transparse.evaluation.trees import get_label_key

_ROOT = -1
_PATH_SEPARATOR = ">"  # `conj:and>obj` is a path through an empty node that a script has collapsed

# The labels by (head, dependent). Words are indexed from 0 across the sentences.
type _Graph = dict[tuple[int, int], list[str]]


class GraphCounts:
    """The format of the first gold sentence selects the metrics."""

    def __init__(self) -> None:
        self.counts: Counter[tuple[str, str]] = Counter()  # by metric and side
        self.is_sdp: bool | None = None

    def add_sentences(
        self,
        gold: Sequence[Sentence],
        predicted: Sequence[Sentence],
        matches: Sequence[tuple[int, int]] | None = None,
    ) -> None:
        """`matches` has the (gold, predicted) indices of aligned words, if the words differ."""
        if self.is_sdp is None:
            self.is_sdp = gold[0].format == SDP
        gold_graph, predicted_graph = _collect_graph(gold), _collect_graph(predicted)
        for side, graph in ("gold", gold_graph), ("predicted", predicted_graph):
            self.counts["labeled", side] += sum(map(len, graph.values()))
            self.counts["unlabeled", side] += len(graph)
        if matches is not None:
            indices = {_ROOT: _ROOT} | {index: gold_index for gold_index, index in matches}
            predicted_graph = dict(_translate_endpoints(predicted_graph, indices))
        common = gold_graph.keys() & predicted_graph.keys()
        pairs = [pair for key in common for pair in product(gold_graph[key], predicted_graph[key])]
        mismatches = [pair for pair in pairs if pair[0] != pair[1]]
        self.counts["unlabeled", "correct"] += len(common)
        self.counts["labeled", "correct"] += len(pairs) - len(mismatches)
        self.counts["universal", "correct"] += len(pairs) - sum(
            get_universal_label(first) != get_universal_label(second)
            for first, second in mismatches
        )

    def compute_scores(self) -> dict[str, float]:
        counts, scores = self.counts, {}
        if not self.is_sdp:
            total = counts["labeled", "gold"] + counts["labeled", "predicted"] or 1
            metrics = {"elas": "labeled", "eulas": "universal"}
            return {key: 200 * counts[name, "correct"] / total for key, name in metrics.items()}
        for name in ("labeled", "unlabeled"):
            correct, gold, predicted = (
                counts[name, side] for side in ("correct", "gold", "predicted")
            )
            scores[f"{name}_precision"] = 100 * correct / (predicted or 1)
            scores[f"{name}_recall"] = 100 * correct / (gold or 1)
            scores[f"{name}_f1"] = 200 * correct / (gold + predicted or 1)
        return scores


def _collect_graph(sentences: Sequence[Sentence]) -> _Graph:
    graph: _Graph = defaultdict(list)
    offsets = accumulate(map(len, sentences), initial=-1)
    for sentence, offset in zip(sentences, offsets, strict=False):
        for head, word, label, _ in read_graph(sentence):
            graph[offset + head if head else _ROOT, offset + word].append(label)
    return graph


def _translate_endpoints(
    graph: _Graph, indices: Mapping[int, int]
) -> Iterator[tuple[tuple[int, int], list[str]]]:
    for (head, word), labels in graph.items():
        if head in indices and word in indices:
            yield (indices[head], indices[word]), labels


def get_universal_label(label: str) -> str:
    """Return the part of `label` that EULAS compares."""
    return _PATH_SEPARATOR.join(map(get_label_key, label.split(_PATH_SEPARATOR)))


def repeats_tree(sentence: Sentence) -> bool:
    """Whether DEPS has exactly the arcs of HEAD and DEPREL, as a tree parser writes it."""
    cells = map(":".join, zip(sentence.column("head"), sentence.column("deprel"), strict=True))
    return tuple(cells) == sentence.column("deps")
