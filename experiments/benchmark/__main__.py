"""The benchmark's command line."""

import compileall
from dataclasses import replace
from pathlib import Path

import click

import transparse
from experiments.benchmark import plot, table
from experiments.benchmark.job_scheduler import run_interleaved
from experiments.benchmark.measurements import Section
from experiments.benchmark.sections import SECTIONS
from experiments.benchmark.workspace import Workspace
from experiments.corpus import DATA_DIRECTORY, DIRECTORY_TYPE, Corpus, find_corpus
from experiments.markdown import format_markdown

_OTHER_TREES = [DATA_DIRECTORY / "trees" / name for name in ("en_ewt", "la_perseus", "wo_wtb")]
_FILE_TYPE = click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path)
_SECTIONS_HELP = "\b\nSections:\n" + "\n".join(
    f"{name:18}{section.__doc__}" for name, section in SECTIONS.items()
)


@click.command(context_settings={"show_default": True}, epilog=_SECTIONS_HELP)
@click.option(
    "--only", type=click.Choice(SECTIONS), metavar="SECTION", multiple=True, help="Repeatable."
)
@click.option("--prepare", is_flag=True, help="Make the inputs and models, and time nothing.")
@click.option("--report", is_flag=True, help="Run nothing, and show the stored measurements.")
@click.option(
    "--trees", type=DIRECTORY_TYPE, default=DATA_DIRECTORY / "trees/ro_rrt", help="The tree corpus."
)
@click.option(
    "--roles", type=DIRECTORY_TYPE, default=DATA_DIRECTORY / "srl/en_ewt", help="The role corpus."
)
@click.option("--other-trees", type=DIRECTORY_TYPE, multiple=True, default=_OTHER_TREES)
@click.option(
    "--other-roles", type=DIRECTORY_TYPE, multiple=True, default=[DATA_DIRECTORY / "srl/es_ancora"]
)
@click.option(
    "--network",
    "networks",
    type=(DIRECTORY_TYPE, _FILE_TYPE),
    metavar="CORPUS MODEL",
    multiple=True,
    help="A network trained on one of the corpora, which saves half an hour. Repeatable.",
)
@click.option("--quick-options", default="", help="Flags of `train` to time beside its defaults.")
@click.option(
    "--work",
    "work_directory",
    type=DIRECTORY_TYPE,
    default="build/benchmark",
    help="For all files.",
)
@click.option(
    "--scale",
    type=click.FloatRange(0, 1, min_open=True),
    default=1.0,
    help="For a trial on this fraction of the text.",
)
@click.option("--repeats", type=click.IntRange(min=1), default=3, help="Timed runs of each job.")
def main(
    only: tuple[str, ...],
    prepare: bool,
    report: bool,
    trees: Path,
    roles: Path,
    other_trees: tuple[Path, ...],
    other_roles: tuple[Path, ...],
    networks: tuple[tuple[Path, Path], ...],
    quick_options: str,
    work_directory: Path,
    scale: float,
    repeats: int,
) -> None:
    """Time transparse beside spaCy, UDPipe 1, SuPar and, if $MALT_JAR is set, MaltParser.

    It prints Markdown tables and draws accuracy.svg, from each section's latest measurements.
    A corpus is a directory with train.*, dev.* and test.* files; the defaults are under
    $TRANSPARSE_DATA. The first run installs the peers in the work directory.
    """
    directory = work_directory / ("" if scale == 1 else f"scale-{scale:g}")
    if not report:
        # pip compiled the peers' bytecode, but an editable install may have none.
        compileall.compile_dir(Path(transparse.__file__).parent, quiet=1)
        # A treebank such as en_ewt may be there twice, for trees and for roles.
        corpora = {path: _find_with_suffix(path, "") for path in (trees, *other_trees)}
        corpora |= {path: _find_with_suffix(path, "-roles") for path in (roles, *other_roles)}
        if unknown_corpora := [path for path, _ in networks if path not in corpora]:
            raise click.BadParameter(
                f"{unknown_corpora[0]} is none of the corpora", param_hint="--network"
            )
        workspace = Workspace(
            directory=directory,
            peers_directory=work_directory / "peers",
            trees=corpora[trees],
            roles=corpora[roles],
            other_trees=[corpora[path] for path in other_trees],
            other_roles=[corpora[path] for path in other_roles],
            networks=[(corpora[path].name, model) for path, model in networks],
            quick_options=quick_options,
            scale=scale,
        )
        for name in (name for name in SECTIONS if name in only or not only):
            click.echo(f"Section {name}", err=True)
            jobs = SECTIONS[name](workspace)
            if not prepare:
                run_interleaved(jobs, repeats).save(
                    workspace.get_path("measurements", f"{name}.json")
                )
    if not prepare:
        _print_report(directory)


def _find_with_suffix(directory: Path, suffix: str) -> Corpus:
    corpus = find_corpus(directory)
    return replace(corpus, name=corpus.name + suffix)


def _print_report(directory: Path) -> None:
    paths = {name: directory / "measurements" / f"{name}.json" for name in SECTIONS}
    results = {name: Section.load(path) for name, path in paths.items() if path.exists()}
    for name, section in results.items():
        markdown = format_markdown(table.create_rows(section))
        click.echo(f"## {name}\n\n{SECTIONS[name].__doc__}\n\n{markdown}\n")
    if "text" in results:
        plot.draw_plot(results, directory / "accuracy.svg")
        click.echo(f"Drew {directory / 'accuracy.svg'}", err=True)


if __name__ == "__main__":
    main()
