"""`transparse compile`"""

import click

import transparse
from transparse.cli.common import PATH_TYPE, print_message


@click.command("compile", epilog="Example: transparse compile ro.model")
@click.argument("models", nargs=-1, type=PATH_TYPE, metavar="[MODEL]...")
@click.option(
    "--system",
    "systems",
    multiple=True,
    metavar="NAME",
    help="Compile for training this system with liblinear, and for parsing. May be repeated.",
)
def compile_kernels(models: tuple[str, ...], systems: tuple[str, ...]) -> None:
    """Compile ahead of time what parsing with each MODEL needs.

    With no argument, compile for training and parsing with arc-eager --with-tagger.
    """
    transparse.compile_kernels(models, systems=systems)
    print_message("The kernels are compiled.")
