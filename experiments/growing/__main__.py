"""The learning curves' command line."""

from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any

import click

import transparse
from experiments.corpus import DATA_DIRECTORY, DIRECTORY_TYPE, find_corpus
from experiments.markdown import Row, format_markdown
from transparse import Parser, Sentence


@click.command(context_settings={"show_default": True})
@click.option(
    "--trees", type=DIRECTORY_TYPE, default=DATA_DIRECTORY / "trees/ro_rrt", help="The corpus."
)
@click.option(
    "--steps", type=click.IntRange(1, 10), default=4, help="Tenths of the corpus to reach."
)
@click.option("--seeds", type=click.IntRange(min=1), default=3, help="Runs to average.")
@click.option("--teacher", default="perceptron", help="The learner of the stronger teacher.")
@click.option("--threads", type=int, help="[default: all]")
def main(trees: Path, steps: int, seeds: int, teacher: str, threads: int | None) -> None:
    """Print test LAS as the annotated part of a treebank grows by tenths of its words.

    Self-training uses the randomly chosen sentences as annotated data and the rest as raw text.
    """
    source_corpus = find_corpus(trees)
    corpus, test = (
        list(filter(len, transparse.read(source_corpus.get_path(split))))
        for split in ("train", "test")
    )
    runs = [
        _LearningCurveRun(corpus, test, seed, threads).compute_curves(steps, teacher)
        for seed in range(seeds)
    ]
    rows: list[Row] = []
    for step, step_results in enumerate(zip(*runs, strict=True), 1):
        rows.append({"Annotated": f"{10 * step}%"})
        for name in step_results[0]:
            scores = [result[name] for result in step_results]
            spread = f" ± {(max(scores) - min(scores)) / 2:.2f}" if seeds > 1 else ""
            rows[-1][name] = f"{fmean(scores):.2f}{spread}"
    click.echo(format_markdown(rows))


class _LearningCurveRun:
    def __init__(
        self, corpus: list[Sentence], test: list[Sentence], seed: int, threads: int | None
    ) -> None:
        self.corpus, self.test = Random(seed).sample(corpus, len(corpus)), test
        self.options: dict[str, Any] = {"system": "arc-eager", "seed": seed, "threads": threads}

    def compute_curves(self, steps: int, teacher: str) -> list[dict[str, float]]:
        words_per_step, results = sum(map(len, self.corpus)) / 10, []
        annotation_order = self.corpus
        for step in range(1, steps + 1):
            annotated, unannotated = _split_at_word_count(self.corpus, step * words_per_step)
            selected, unselected = _split_at_word_count(annotation_order, step * words_per_step)
            baseline = self.train_parser(annotated)
            strong_teacher = self.train_parser(annotated, learner=teacher)
            active_parser = self.train_parser(selected) if step > 1 else baseline
            annotation_order = selected + [
                unselected[ranked.place] for ranked in transparse.rank(active_parser, unselected)
            ]
            parsers = {"Random": baseline, "By doubt": active_parser}
            teachers = {"Self-trained": baseline, "From a teacher": strong_teacher}
            for name, teacher_parser in teachers.items():
                parsers[name] = (
                    self.train_parser(annotated, self_train=unannotated, teacher=teacher_parser)
                    if unannotated
                    else baseline
                )
            parsers["That teacher"] = strong_teacher
            results.append({name: self.compute_las(parser) for name, parser in parsers.items()})
            click.echo(f"{10 * step}%: {results[-1]}", err=True)
        return results

    def train_parser(self, sentences: list[Sentence], **options: Any) -> Parser:
        return transparse.train(sentences, **self.options, **options)

    def compute_las(self, parser: Parser) -> float:
        return transparse.evaluate(self.test, parser.pipe(self.test))["las"]


def _split_at_word_count(
    sentences: list[Sentence], word_count: float
) -> tuple[list[Sentence], list[Sentence]]:
    sentence_count = 0
    while word_count > 0 and sentence_count < len(sentences):
        word_count, sentence_count = word_count - len(sentences[sentence_count]), sentence_count + 1
    return sentences[:sentence_count], sentences[sentence_count:]


if __name__ == "__main__":
    main()
