"""`transparse convert`"""

from typing import Any

import click

import transparse
from transparse.cli.common import (
    PATH_TYPE,
    add_text_input_options,
    frames_option,
    output_option,
    overwrite_option,
)
from transparse.formats import OUTPUT_FORMATS, TEXT_FORMATS
from transparse.formats.writer import get_format_from_name


@click.command(epilog="Example: transparse convert train.conllx --to conllu -o train.conllu")
@click.argument("input", type=PATH_TYPE)
@click.option("--to", type=click.Choice(OUTPUT_FORMATS), help="The format to write.")
@click.option(
    "--map",
    "mapping_path",
    type=PATH_TYPE,
    metavar="FILE",
    help="A TOML file of tags and labels to rename.",
)
@click.option(
    "--merge",
    type=PATH_TYPE,
    metavar="TREEBANK",
    help="Join INPUT, stand-off roles or PropBank skeletons, to this treebank.",
)
@frames_option
@click.option(
    "--gold/--predicted",
    default=True,
    help="Which CoNLL-2009 tag columns to keep.  [default: gold]",
)
@output_option
@overwrite_option
@add_text_input_options
def convert(input: str, output: str, mapping_path: str | None, **options: Any) -> None:
    """Convert a corpus to another format, rename its labels, or join it to a treebank."""
    changes = options["to"], mapping_path, options["merge"], options["frames"]
    if not (any(changes) or get_format_from_name(output)):
        raise click.UsageError(
            "expected --to FORMAT, --map FILE, --merge TREEBANK or --frames PATH"
        )
    if options["language"] and options["format"] not in TEXT_FORMATS:
        raise click.UsageError(
            "--language requires plain text input: add --format text or --format lines"
        )
    transparse.convert_file(input, output, names=mapping_path, verbose=True, **options)
