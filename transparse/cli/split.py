"""`transparse split`"""

import click

import transparse
from transparse.cli.common import (
    PATH_TYPE,
    add_input_options,
    overwrite_option,
    print_message,
    read_corpus,
)
from transparse.core.progress import format_count


def _parse_parts(context: click.Context, parameter: click.Parameter, text: str) -> dict[str, float]:
    pairs = [part.partition("=") for part in text.split(",")]
    try:
        sizes = {name.strip(): float(size) for name, _, size in pairs}
    except ValueError:
        sizes = {}
    if len(sizes) < len(pairs) or not all(name.replace("-", "_").isidentifier() for name in sizes):
        raise click.BadParameter("expected distinct names with sizes, such as train=90,test=10")
    return sizes


@click.command(epilog="Example: transparse split treebank.conllu -o data")
@click.argument("input", type=PATH_TYPE)
@click.option(
    "-o",
    "--output",
    required=True,
    type=PATH_TYPE,
    metavar="DIRECTORY",
    help="The output directory.",
)
@click.option(
    "--parts",
    default="train=80,dev=10,test=10",
    show_default=True,
    callback=_parse_parts,
    help="Each part's name and relative size.",
)
@click.option("--seed", type=int, default=1, show_default=True, help="The random seed.")
@overwrite_option
@add_input_options
def split(
    input: str,
    output: str,
    parts: dict[str, float],
    seed: int,
    overwrite: bool,
    format: str | None,
    encoding: str,
) -> None:
    """Split a corpus at random, into files such as train, dev and test."""
    sentences = read_corpus(input, format, encoding)
    counts = transparse.split_to_files(sentences, output, parts, seed=seed, overwrite=overwrite)
    for path, sentence_count in counts.items():
        print_message(f"Wrote {path}: {format_count(sentence_count, 'sentence')}.")
