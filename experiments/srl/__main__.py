"""One command per table or plot. Each prints Markdown."""

import shlex
from pathlib import Path
from typing import Any

import click

import transparse
from experiments.corpus import find_corpus
from experiments.markdown import format_markdown
from experiments.srl.plots import PLOTS
from experiments.srl.runner import ExperimentRunner
from experiments.srl.tables import TABLES, TableFunction


def create_command(name: str, table: TableFunction) -> click.Command:
    directory_type = click.Path(exists=True, file_okay=False, path_type=Path)

    @click.command(name, help=table.__doc__, context_settings={"show_default": True})
    @click.argument("directories", type=directory_type, nargs=-1, required=True)
    @click.option(
        "--train", "flags", default="", metavar="FLAGS", help="For `transparse train`, in quotes."
    )
    @click.option("--bert", metavar="NAME", help="For the rows with BERT.  [default: the config's]")
    @click.option("--beam", type=click.IntRange(min=1), default=5, help="For parsing.")
    @click.option(
        "--seeds", "seed_count", type=click.IntRange(min=2), default=3, help="For `seeds`."
    )
    @click.option(
        "--work",
        "work_directory",
        type=Path,
        default="build/srl",
        help="For models, parses and plots.",
    )
    def print_table(directories: tuple[Path, ...], flags: str, **settings: Any) -> None:
        runner = ExperimentRunner(flags=tuple(shlex.split(flags)), **settings)
        corpora = list(map(find_corpus, directories))
        try:
            rows = [
                {"Corpus": corpus.name, **row}
                for corpus in corpora
                for row in table(corpus, runner)
            ]
        except transparse.TransparseError as error:
            raise click.ClickException(str(error)) from error
        click.echo(format_markdown(rows))

    return print_table


main = click.Group(
    commands=[create_command(name, table) for name, table in (TABLES | PLOTS).items()],
    help="Rerun the experiments of Fernández-González (2023) on directories of CoNLL-2009 files.",
)

if __name__ == "__main__":
    main()
