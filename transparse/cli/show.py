"""`transparse show`"""

__lazy_modules__ = ["transparse.display.drawing", "transparse.formats.frame_files"]

from typing import Any

import click

from transparse.cli.common import (
    PATH_TYPE,
    add_input_options,
    create_visualization_option,
    frames_option,
    numbers_option,
    overwrite_option,
    print_message,
    read_corpus,
)
from transparse.core.file_io import STANDARD_STREAM
from transparse.display.drawing import write_drawing
from transparse.evaluation.structures import ARC_STRUCTURES
from transparse.formats.frame_files import list_frame_files, read_frames


@click.command(epilog="Example: transparse show parsed.conllu --gold test.conllu -o errors.html")
@click.argument("file", type=PATH_TYPE, default=STANDARD_STREAM)
@click.option(
    "--gold", type=PATH_TYPE, metavar="FILE", help="A gold file; marks incorrect and missing arcs."
)
@numbers_option
@click.option("--id", "ids", metavar="ID", multiple=True, help="A sentence by sent_id. Repeatable.")
@click.option("--errors-only", is_flag=True, help="Omit sentences that match --gold.")
@click.option("--only", type=click.Choice(list(ARC_STRUCTURES)), help="Draw only this structure.")
@frames_option
@create_visualization_option(
    "-o", "--output", help="A .svg, .html or .txt file.  [default: standard output]"
)
@click.option(
    "--to",
    type=click.Choice(["text", "svg", "html"]),
    help="The output format.  [default: from the file extension, or text]",
)
@click.option(
    "--width",
    type=int,
    metavar="N",
    help="Wrap text to N columns, or SVG to N pixels.  [default: the terminal's width; 1200]",
)
@overwrite_option
@add_input_options
def show(
    file: str,
    gold: str | None,
    frames: str | None,
    output: str | None,
    to: str | None,
    overwrite: bool,
    format: str | None,
    encoding: str,
    **draw_options: Any,
) -> None:
    """Draw trees, graphs and roles in the terminal, or as SVG or HTML."""
    if file == gold == STANDARD_STREAM:
        raise click.UsageError("only one of the files can be standard input")
    gold_sentences = read_corpus(gold, format, encoding) if gold else None
    sentences = read_corpus(file, format, encoding)
    if frames:
        describe = read_frames(frames, verbose=True).describe
        sentences = map(describe, sentences)
        gold_sentences = gold_sentences and map(describe, gold_sentences)
    output = output or STANDARD_STREAM
    draw_options |= {"gold": gold_sentences, "inputs": [file, gold, *list_frame_files(frames)]}
    if not write_drawing(sentences, output, to=to, overwrite=overwrite, **draw_options):
        print_message("No sentence has an error.")
