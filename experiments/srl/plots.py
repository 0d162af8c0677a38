"""The paper's Figure 3, and learning curves."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import transparse
from experiments.corpus import Corpus
from experiments.markdown import Row
from experiments.srl.runner import ExperimentRunner
from experiments.srl.tables import TableFunction


def plot_transitions(corpus: Corpus, runner: ExperimentRunner) -> Iterator[Row]:
    """Plot the predicted transitions against sentence length, on dev (Figure 3)."""
    parsed = transparse.read(runner.get_model(corpus).parse_split("dev", runner.beam))
    # One SHIFT per word, and one ARC per arc.
    word_counts, step_counts = np.transpose(
        [(len(sentence), len(sentence) + _count_arcs(sentence)) for sentence in parsed]
    )
    path = _save_plot(
        corpus, runner, "transitions", {"Words": word_counts, "Transitions": step_counts}, "."
    )
    yield {
        "Transitions a word": float(step_counts.sum() / word_counts.sum()),
        "Correlation": float(np.corrcoef(word_counts, step_counts)[0, 1]),
        "Plot": str(path),
    }


def _count_arcs(sentence: transparse.Sentence) -> int:
    """A predicate's roles on itself are encoded in its root arc, so they add no arc."""
    return sum(
        len({frame.predicate, *(role.argument for role in frame.roles)})
        for frame in sentence.frames
    )


def plot_learning_curve(corpus: Corpus, runner: ExperimentRunner) -> Iterator[Row]:
    """Plot F1 on dev against the epoch."""
    log = runner.get_model(corpus).path.with_suffix(".log.jsonl").read_text("utf-8")
    epochs = list(map(json.loads, log.splitlines()))
    epoch_numbers, scores = np.transpose(
        [(epoch["epoch"], epoch["dev"]["labeled_f1"]) for epoch in epochs]
    )
    path = _save_plot(
        corpus, runner, "curve", {"Epoch": epoch_numbers, "Labeled F1 on dev": scores}, ".-"
    )
    minutes = sum(epoch["seconds"] for epoch in epochs) / 60
    yield {"Epochs": len(epochs), "Minutes": minutes, "F1": float(scores.max()), "Plot": str(path)}


def _save_plot(
    corpus: Corpus, runner: ExperimentRunner, name: str, series: dict[str, np.ndarray], style: str
) -> Path:
    figure = Figure((5, 3.5), layout="constrained")
    axes, (x_label, y_label) = figure.subplots(), series
    axes.plot(*series.values(), style, markersize=3)
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.set_title(corpus.name, parse_math=False)
    axes.grid(alpha=0.3)
    path = runner.work_directory / f"{corpus.name}-{name}.png"
    figure.savefig(path, dpi=120)
    return path


PLOTS: dict[str, TableFunction] = {"transitions": plot_transitions, "curve": plot_learning_curve}
