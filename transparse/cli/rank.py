"""`transparse rank`"""

from typing import Any

import click

import transparse
from transparse.cli.common import (
    PATH_TYPE,
    add_text_input_options,
    bert_option,
    exceptions_option,
    output_option,
    overwrite_option,
    print_message,
    threads_option,
)
from transparse.core.file_io import STANDARD_STREAM
from transparse.core.progress import format_count


@click.command(epilog="Example: transparse rank ro.model new.conllu --top 100 -o annotate.conllu")
@click.argument("model", type=PATH_TYPE)
@click.argument("input", type=PATH_TYPE, default=STANDARD_STREAM)
@click.option(
    "--top", type=click.IntRange(min=1), metavar="N", help="Write only the first N sentences."
)
@output_option
@overwrite_option
@threads_option
@bert_option
@exceptions_option
@add_text_input_options
def rank(model: str, input: str, top: int | None, output: str, **options: Any) -> None:
    """Parse a file, and sort its sentences by the model's uncertainty, highest first."""
    ranking = transparse.rank_file(model, input, output, top=top, verbose=True, **options)
    total = format_count(len(ranking), "sentence")
    print_message(f"Wrote {len(ranking[:top]):,} of {total}, by descending uncertainty.")
