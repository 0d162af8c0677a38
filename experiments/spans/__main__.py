"""Train a tagger, a parser and a role labeler as one model, and score it on words alone."""

import time
from pathlib import Path
from typing import Any

import click

import transparse
from experiments.arguments import train_arguments_option
from experiments.corpus import DIRECTORY_TYPE, Corpus, find_corpus
from experiments.markdown import Row, format_markdown
from transparse import Parser, Sentence

_METRICS = {
    "UPOS": "upos",
    "LAS": "las",
    "Labeled F1": "labeled_f1",
    "Span precision": "span_precision",
    "Span recall": "span_recall",
    "Span F1": "span_f1",
}


@click.command(context_settings={"show_default": True})
@click.argument("directory", type=DIRECTORY_TYPE)
@click.option(
    "--model",
    "model_path",
    type=click.Path(dir_okay=False, path_type=Path),
    default="build/spans.model",
    help="The model to score. It is trained only if this file does not exist.",
)
@click.option("--split", type=click.Choice(["dev", "test"]), default="test", help="What to score.")
@click.option("--system", default="arc-eager", help="The tree's system, which selects the learner.")
@train_arguments_option
@click.option("--beam", type=click.IntRange(min=1), help="For parsing. [default: the model's]")
@click.option("--threads", type=click.IntRange(min=1), help="For training. [default: all]")
def main(
    directory: Path,
    model_path: Path,
    split: str,
    system: str,
    arguments: dict[str, Any],
    beam: int | None,
    threads: int | None,
) -> None:
    """Print the scores of `--system SYSTEM --system srl-pointer --with-tagger`, and its speed.

    DIRECTORY has train, dev and test files in the format up2, with .conllup in their names. The
    model gets only the words. Its speed is in CPU time, on one thread and in memory, on the words
    of the training split.
    """
    corpus = find_corpus(directory, ".conllup")
    try:
        gold, train = _read_split(corpus, split), _read_split(corpus, "train")
        if not model_path.exists():
            model_path.parent.mkdir(parents=True, exist_ok=True)
            arguments |= {"dev": _read_split(corpus, "dev"), "threads": threads, "verbose": True}
            systems = [system, "srl-pointer"]
            transparse.train(train, system=systems, with_tagger=True, **arguments).save(model_path)
        parser = transparse.load(model_path)
        scores = transparse.evaluate(
            gold, parser.pipe(_keep_only_words(gold), threads=1, beam=beam)
        )
        speed = _measure_speed(parser, _keep_only_words(train), beam)
    except transparse.TransparseError as error:
        raise click.ClickException(str(error)) from error
    row: Row = {"Model": model_path.stem}
    row |= {title: scores.get(metric) for title, metric in _METRICS.items()}
    click.echo(format_markdown([row | {"Words/s": speed}]))


def _read_split(corpus: Corpus, split: str) -> list[Sentence]:
    return list(transparse.read(corpus.get_path(split)))


def _keep_only_words(sentences: list[Sentence]) -> list[Sentence]:
    return [Sentence.from_words(sentence.column("form")) for sentence in sentences]


def _measure_speed(parser: Parser, sentences: list[Sentence], beam: int | None) -> int:
    """Return the words per CPU second."""
    start = time.process_time()
    word_count = sum(map(len, parser.pipe(sentences, threads=1, beam=beam)))
    return round(word_count / (time.process_time() - start))


if __name__ == "__main__":
    main()
