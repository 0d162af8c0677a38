"""Train a whole pipeline on each treebank, and score its parse of the running text."""

import time
from pathlib import Path
from typing import Any

import click
from udtools import udeval

import transparse
from experiments.arguments import train_arguments_option
from experiments.corpus import DIRECTORY_TYPE, find_corpus
from experiments.markdown import Row, format_markdown
from experiments.plain_text import create_running_text
from transparse import Sentence

_METRICS = ("Words", "Sentences", "UPOS", "LAS")
_NAME_PREFIX = "ud:"


@click.command(context_settings={"show_default": True})
@click.argument("treebanks", metavar="TREEBANK...", nargs=-1, required=True)
@click.option("--split", type=click.Choice(["dev", "test"]), default="test", help="What to score.")
@click.option(
    "--work",
    "work_directory",
    type=DIRECTORY_TYPE,
    default="build/running-text",
    help="The directory for models, texts and parses.",
)
@click.option("--system", default="arc-eager", help="The system to train.")
@train_arguments_option
@click.option("--with-dev", is_flag=True, help="Pass the dev split, as a network needs.")
@click.option("--retrain", is_flag=True, help="Replace the models of an earlier run.")
@click.option("--threads", type=click.IntRange(min=1), help="[default: all]")
def main(
    treebanks: tuple[str, ...],
    split: str,
    work_directory: Path,
    system: str,
    arguments: dict[str, Any],
    with_dev: bool,
    retrain: bool,
    threads: int | None,
) -> None:
    """Print udeval's F1 scores of `train --with-tagger` on running text.

    TREEBANK is a directory with train.*, dev.* and test.* files in CoNLL-U, or a name such as
    ud:Romanian-RRT. A second run reuses the models and their training times, so other
    training options need another --work directory, or --retrain.
    """
    names = [_get_treebank_name(treebank) for treebank in treebanks]
    if duplicates := {name for name in names if names.count(name) > 1}:
        raise click.UsageError(
            f"two treebanks are named {min(duplicates)}, and would share a model"
        )
    work_directory.mkdir(parents=True, exist_ok=True)
    arguments |= {"system": system, "threads": threads}
    rows: list[Row] = []
    for name, treebank in zip(names, treebanks, strict=True):
        model_path = work_directory / f"{name}.model"
        time_path = model_path.with_suffix(".seconds")
        try:
            gold = _read_split(treebank, split)
            text = create_running_text(gold)
            if retrain or not (model_path.exists() and time_path.exists()):
                dev = _read_split(treebank, "dev") if with_dev else None
                seconds = _train_model(treebank, model_path, arguments | {"dev": dev})
                time_path.write_text(f"{seconds:.1f}\n")
            scores = _score_model(model_path, split, text, gold, threads)
        except (transparse.TransparseError, udeval.UDError) as error:
            raise click.ClickException(f"{name}: {error}") from error
        training_time = f"{float(time_path.read_text()):,.0f} s"
        rows.append({"Treebank": name, **scores, "Training": training_time})
        click.echo(format_markdown(rows).splitlines()[-1], err=True)
    click.echo(format_markdown(rows))


def _get_treebank_name(treebank: str) -> str:
    return Path(treebank.removeprefix(_NAME_PREFIX)).resolve().name


def _read_split(treebank: str, split: str) -> list[Sentence]:
    if treebank.startswith(_NAME_PREFIX):
        return list(transparse.read(f"{treebank}:{split}"))
    return list(transparse.read(find_corpus(Path(treebank), ".conllu").get_path(split)))


def _train_model(treebank: str, model_path: Path, arguments: dict[str, Any]) -> float:
    """Return the seconds that training and saving took."""
    sentences, start = _read_split(treebank, "train"), time.perf_counter()
    transparse.train(sentences, with_tagger=True, verbose=True, **arguments).save(model_path)
    return time.perf_counter() - start


def _score_model(
    model_path: Path, split: str, text: str, gold: list[Sentence], threads: int | None
) -> dict[str, float]:
    model_path.with_suffix(f".{split}.txt").write_text(text, encoding="utf-8")
    predicted = transparse.load(model_path).parse_text(text, threads=threads)
    corpora = []
    for side, sentences in {"gold": gold, "predicted": predicted}.items():
        path = model_path.with_suffix(f".{split}.{side}.conllu")
        path.unlink(missing_ok=True)
        transparse.write(sentences, path)
        with path.open(encoding="utf-8") as file:
            corpora.append(udeval.load_conllu(file, str(path), {}))
    scores = udeval.evaluate(*corpora)
    return {metric: 100 * scores[metric].f1 for metric in _METRICS}


if __name__ == "__main__":
    main()
