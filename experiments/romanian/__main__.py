"""Train with the paper's two feature models, and print its tables in Markdown."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

import transparse
from experiments.markdown import Row, format_markdown

_FEATURE_MODELS = {"default": "Default", "romanian": "Romanian"}


@click.command(context_settings={"show_default": True})
@click.argument("treebank", type=click.Path(exists=True, path_type=Path))
@click.option("--solver", type=click.Choice(["libsvm", "liblinear"]), default="libsvm")
@click.option("--map", "label_map", metavar="FILE", help="Tags and labels to rename first.")
@click.option("--punctuation/--no-punctuation", default=True, help="Whether it is scored.")
@click.option("--seed", type=int, default=1, help="For a treebank that is not yet split.")
def main(treebank: Path, solver: str, label_map: str | None, punctuation: bool, seed: int) -> None:
    """TREEBANK is a directory with a train and a test file.

    Of a single file, or a directory of DGA XML, a tenth is held out, as in the paper.
    """
    try:
        train, test = (
            list(transparse.rename(part, label_map or {})) for part in _read_splits(treebank, seed)
        )
        options: dict[str, Any] = {"system": "arc-eager", "learner": "svm", "solver": solver}
        parses = [
            list(transparse.train(train, features=name, verbose=True, **options).pipe(test))
            for name in _FEATURE_MODELS
        ]
    except transparse.TransparseError as error:
        raise click.ClickException(str(error)) from error
    analyses = [
        transparse.analyze(test, parsed, only="trees", punctuation=punctuation) for parsed in parses
    ]
    comparison = transparse.compare(test, *parses, only="trees", punctuation=punctuation)
    tables = {
        f"Table 2. Accuracy, with 95% intervals (p = {comparison['las']['p']} for the gap in LAS)":
            _create_accuracy_rows(analyses, comparison),
        "Table 3. By part of speech": _create_tag_rows(analyses[-1]),
        "Table 4. By arc length": _create_length_rows(analyses[-1]),
    }  # fmt: skip
    click.echo(
        "\n\n".join(f"{title}\n\n{format_markdown(list(rows))}" for title, rows in tables.items())
    )


def _read_splits(treebank: Path, seed: int) -> list[list[transparse.Sentence]]:
    files = [sorted(treebank.glob(f"*{split}.*")) for split in ("train", "test")]
    # A release of Universal Dependencies has each split's plain text beside it.
    files = [[path for path in paths if path.suffix != ".txt"] or paths for paths in files]
    if all(files):
        return [
            [sentence for path in paths for sentence in transparse.read(path)] for paths in files
        ]
    return transparse.split(transparse.read(treebank), [9, 1], seed=seed)


def _create_accuracy_rows(
    analyses: list[dict[str, Any]], scores: dict[str, dict[str, float]]
) -> Iterator[Row]:
    for title, analysis, comparison_key in zip(
        _FEATURE_MODELS.values(), analyses, ("first", "second"), strict=True
    ):
        cells = {
            name.upper(): f"{scores[name][comparison_key]:.2f} ({low:.1f}–{high:.1f})"
            for name, (low, high) in analysis["intervals"].items()
        }
        yield {"Features": title, **cells}


def _create_tag_rows(analysis: dict[str, Any]) -> Iterator[Row]:
    for tag, statistics in analysis["by_tag"].items():
        yield {"Part of speech": tag, "Words": statistics["gold"], "LAS": statistics["recall"]}


def _create_length_rows(analysis: dict[str, Any]) -> Iterator[Row]:
    for length, statistics in analysis["by_length"].items():
        yield {"Length": length, "P": statistics["precision"], "R": statistics["recall"]}


if __name__ == "__main__":
    main()
