"""`transparse calibrate`"""

import click

import transparse
from transparse.cli.common import (
    PATH_TYPE,
    add_input_options,
    bert_option,
    overwrite_option,
    print_message,
    read_corpus,
    threads_option,
)
from transparse.formats.content_type import ContentType
from transparse.formats.hub import is_hub_uri
from transparse.formats.output_guard import check_output_path


@click.command(epilog="Example: transparse calibrate ro.model dev.conllu")
@click.argument("model", type=PATH_TYPE)
@click.argument("dev", type=PATH_TYPE)
@click.option(
    "-o",
    "--output",
    type=PATH_TYPE,
    metavar="MODEL",
    help="The output file.  [default: replace MODEL]",
)
@overwrite_option
@threads_option
@bert_option
@add_input_options
def calibrate(
    model: str,
    dev: str,
    output: str | None,
    overwrite: bool,
    threads: int | None,
    bert: str | None,
    format: str | None,
    encoding: str,
) -> None:
    """Calibrate a model's confidence on an annotated corpus that it was not trained on."""
    if output or is_hub_uri(model):
        check_output_path(output or model, ContentType.MODEL, overwrite=overwrite)
    corpus = read_corpus(dev, format, encoding)
    parser = transparse.calibrate(
        transparse.load(model, bert=bert), corpus, threads=threads, verbose=True
    )
    parser.save(output or model, overwrite=overwrite)
    print_message(f"Saved {output or model}.")
