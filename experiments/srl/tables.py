"""Each table, as rows for one corpus, with the paper's figures for its language beside them."""

from collections.abc import Callable, Iterator
from itertools import product
from statistics import mean, stdev

import transparse
from experiments.corpus import Corpus
from experiments.markdown import Row
from experiments.srl import published_results
from experiments.srl.runner import ExperimentRunner

TableFunction = Callable[[Corpus, ExperimentRunner], Iterator[Row]]

_METRICS_BY_TITLE = {"P": "labeled_precision", "R": "labeled_recall", "F1": "labeled_f1"}
_METRICS_BY_TITLE |= {"F1 pred": "predicate_f1", "F1 arg": "argument_f1"}
_PAPER_COLUMN = "Paper's F1, on CoNLL-2009"
_WITHOUT, _BOTH = [False], [False, True]


def tabulate_statistics(corpus: Corpus, runner: ExperimentRunner) -> Iterator[Row]:
    """The training set's sizes (Table 2)."""
    sentences = list(filter(len, transparse.read(corpus.get_path("train"))))
    frames, word_count = [sentence.frames for sentence in sentences], sum(map(len, sentences))
    argument_count = sum(
        len(frame.roles) for sentence_frames in frames for frame in sentence_frames
    )
    counts = (
        len(frames),
        sum(map(bool, frames)),
        word_count / len(frames),
        word_count,
        sum(map(len, frames)),
    )
    titles = "Sentences", "Annotated", "Mean length", "Words", "Predicates", "Arguments"
    yield dict(zip(titles, (*counts, argument_count), strict=True))
    if published := published_results.STATISTICS.get(published_results.detect_language(corpus)):
        yield {
            "Corpus": f"CoNLL-2009 {published_results.detect_language(corpus)}",
            **dict(zip(titles, published, strict=True)),
        }


def compare_predicates(corpus: Corpus, runner: ExperimentRunner) -> Iterator[Row]:
    """Without and with given predicates."""
    return _tabulate_grid(corpus, runner, _BOTH, _WITHOUT, ["test"])


def compare_bert(corpus: Corpus, runner: ExperimentRunner) -> Iterator[Row]:
    """Without and with BERT."""
    return _tabulate_grid(corpus, runner, _WITHOUT, _BOTH, ["test"])


def compare_domains(corpus: Corpus, runner: ExperimentRunner) -> Iterator[Row]:
    """In and out of domain."""
    return _tabulate_grid(corpus, runner, _WITHOUT, _WITHOUT, ["test", "ood"])


def tabulate_results(corpus: Corpus, runner: ExperimentRunner) -> Iterator[Row]:
    """Predicates, BERT and domains, crossed (Tables 3 to 5)."""
    return _tabulate_grid(corpus, runner, _BOTH, _BOTH, ["test", *corpus.files.keys() & {"ood"}])


def _tabulate_grid(
    corpus: Corpus,
    runner: ExperimentRunner,
    predicate_settings: list[bool],
    bert_settings: list[bool],
    splits: list[str],
) -> Iterator[Row]:
    for split in splits:
        corpus.get_path(split)  # report a missing file before hours of training
    rows = []
    for has_bert, has_predicates in product(
        reversed(bert_settings), predicate_settings
    ):  # BERT first, so a missing one fails early
        model = runner.get_model(corpus, *["--given-predicates"] * has_predicates, bert=has_bert)
        rows += [
            (has_predicates, has_bert, index, model.evaluate_split(split, runner.beam))
            for index, split in enumerate(splits)
        ]
    for has_predicates, has_bert, index, scores in sorted(rows, key=lambda row: row[:3]):
        yield {
            "Predicates": "given" if has_predicates else "not given",
            "BERT": "yes" if has_bert else "no",
            "Domain": "out" if splits[index] == "ood" else "in",
            **_select_scores(scores),
            _PAPER_COLUMN: published_results.get_f1(
                corpus, splits[index], has_predicates, has_bert
            ),
        }


def tabulate_ablation(corpus: Corpus, runner: ExperimentRunner) -> Iterator[Row]:
    """On dev, removing components cumulatively (Table 6)."""
    removals = {
        "Full model": [],
        "− beam search": [],
        "− co-parent features": ["--focus-words", "1"],
        "− lemmas": ["--columns", "form"],
        "− characters": ["--char-filters", "0"],
    }
    flags: list[str] = []
    published = published_results.ABLATION.get(published_results.detect_language(corpus))
    for index, (name, extra_flags) in enumerate(removals.items()):
        flags += extra_flags
        scores = runner.get_model(corpus, *flags).evaluate_split("dev", 1 if index else runner.beam)
        yield {
            "Model": name,
            **_select_scores(scores),
            _PAPER_COLUMN: published[index] if published else None,
        }


def tabulate_seeds(corpus: Corpus, runner: ExperimentRunner) -> Iterator[Row]:
    """The mean and the standard deviation over seeds."""
    corpus.get_path("test")
    models = [runner.get_model(corpus, seed=seed) for seed in range(1, runner.seed_count + 1)]
    rows = [_select_scores(model.evaluate_split("test", runner.beam)) for model in models]
    columns = {title: [row[title] for row in rows] for title in _METRICS_BY_TITLE}
    spreads = {
        title: f"{mean(scores):.2f} ± {stdev(scores):.2f}" for title, scores in columns.items()
    }
    yield {
        "Seeds": runner.seed_count,
        **spreads,
        _PAPER_COLUMN: published_results.get_f1(corpus, "test", False, False),
    }


def _select_scores(scores: dict[str, float]) -> dict[str, float]:
    return {title: scores[key] for title, key in _METRICS_BY_TITLE.items()}


TABLES: dict[str, TableFunction] = {
    "statistics": tabulate_statistics,
    "predicates": compare_predicates,
    "bert": compare_bert,
    "domains": compare_domains,
    "results": tabulate_results,
    "ablation": tabulate_ablation,
    "seeds": tabulate_seeds,
}
