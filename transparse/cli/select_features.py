"""`transparse select-features`"""

from functools import partial
from itertools import chain
from typing import Any

import click

import transparse
from transparse.cli.common import (
    PATH_TYPE,
    ComponentOptionsCommand,
    add_input_options,
    create_name_completer,
    drop_unset_options,
    overwrite_option,
    print_message,
    read_corpus,
    threads_option,
)
from transparse.cli.parse import cluster_option
from transparse.inference import registry

_LEARNERS = {name: registry.LEARNERS[name] for name in ("svm", "liblinear")}


@click.command(
    "select-features",
    cls=ComponentOptionsCommand,
    entries=lambda: [*registry.SYSTEMS.items(), *_LEARNERS.items()],
    epilog="Example: transparse select-features train.conllu -o features.txt",
)
@click.argument("files", type=PATH_TYPE, metavar="TRAIN...", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    type=PATH_TYPE,
    metavar="FILE",
    required=True,
    help="The feature file to write.",
)
@click.option(
    "--system",
    metavar="NAME",
    shell_complete=create_name_completer(registry.SYSTEMS),
    help="A system without pointer actions.  [default: arc-eager]",
)
@click.option("--learner", type=click.Choice(list(_LEARNERS)), help="The learner.  [default: svm]")
@click.option(
    "--dev",
    type=PATH_TYPE,
    metavar="FILE",
    help="A corpus to score on, instead of cross-validation.",
)
@click.option("--folds", type=int, help="Cross-validation folds.  [default: 3]")
@click.option(
    "--candidates",
    type=PATH_TYPE,
    metavar="FILE",
    help="Features to try.  [default: a built-in list]",
)
@click.option(
    "--direction",
    type=click.Choice(["both", "forward", "backward"]),
    help="Add features, remove them, or both.  [default: both]",
)
@click.option("--rounds", type=int, help="Maximum sweeps in each direction.  [default: 1]")
@click.option("--min-gain", type=float, help="Minimum score gain of a change.  [default: 0.05]")
@click.option(
    "--journal",
    type=PATH_TYPE,
    metavar="FILE",
    help="The score cache, for resuming.  [default: OUTPUT.journal]",
)
@click.option(
    "--columns", metavar="A,B", help="The columns to read, from form,lemma,upos,xpos,feats."
)
@click.option("--seed", type=int, help="The random seed of the folds and the solver.  [default: 1]")
@overwrite_option
@threads_option
@cluster_option
@add_input_options
def select_features(
    files: tuple[str, ...],
    output: str,
    overwrite: bool,
    dev: str | None,
    format: str | None,
    encoding: str,
    **options: Any,
) -> None:
    """Select features for a treebank, starting from --features. Run it again to resume."""
    read = partial(read_corpus, format=format, encoding=encoding)
    selection = transparse.select_features(
        chain.from_iterable(map(read, files)),
        dev=read(dev) if dev else None,
        verbose=True,
        output=output,
        overwrite=overwrite,
        **drop_unset_options(options),
    )
    print_message(
        f"The score went from {selection.start_score:.2f} to {selection.score:.2f}. "
        f"Use --features {output}."
    )
