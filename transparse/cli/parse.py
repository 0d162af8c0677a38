"""`transparse parse`"""

import time
from typing import Any

import click

import transparse
from transparse.cli.common import (
    PATH_TYPE,
    add_text_input_options,
    bert_option,
    exceptions_option,
    frames_option,
    overwrite_option,
    print_message,
    threads_option,
)
from transparse.core.file_io import STANDARD_STREAM
from transparse.core.progress import format_count
from transparse.formats import OUTPUT_FORMATS, Conversion
from transparse.formats.writer import get_format_from_name

cluster_option = click.option(
    "--cluster",
    metavar="local|ADDRESS",
    help="Run on Dask: in --threads local processes, or on the workers of this scheduler.",
)


@click.command(
    epilog="""\b
    Examples:
      transparse parse ro.model test.conllu -o parsed.conllu
      transparse parse ro.model 'corpus/*.conllu.gz' -o parsed/ --cluster local"""
)
@click.argument("model", type=PATH_TYPE)
@click.argument("inputs", metavar="[INPUT]...", type=PATH_TYPE, nargs=-1)
@click.option(
    "--then",
    type=PATH_TYPE,
    metavar="MODEL",
    multiple=True,
    help="Then run this model on the result.",
)
@click.option(
    "-o",
    "--output",
    type=PATH_TYPE,
    metavar="FILE|DIRECTORY",
    default=STANDARD_STREAM,
    help="The output; .gz, .bz2 and .xz are compressed.  [default: standard output]",
)
@overwrite_option
@threads_option
@cluster_option
@click.option(
    "--beam", type=int, metavar="K", help="Beam width; 1 is greedy.  [default: the model's]"
)
@click.option("--given-predicates", is_flag=True, help="Take the predicates from the input.")
@click.option("--keep-arcs", is_flag=True, help="Keep INPUT's arcs or frames; predict the rest.")
@click.option("--confidence", is_flag=True, help="Write each arc's probability to MISC.")
@click.option("--k-best", type=int, metavar="K", help="Write the K best analyses, in JSON Lines.")
@click.option("--device", help="For a network: cpu, cuda or cuda:N.  [default: CUDA when present]")
@bert_option
@click.option(
    "--to", type=click.Choice(OUTPUT_FORMATS), help="The format to write.  [default: the input's]"
)
@frames_option
@exceptions_option
@add_text_input_options
def parse(model: str, inputs: tuple[str, ...], output: str, **options: Any) -> None:
    """Parse files, or standard input. Only the predicted columns change.

    With several files or a quoted pattern, -o is a directory. A second run skips finished outputs.
    """
    start_time = time.monotonic()
    result = transparse.parse_files(
        model, inputs or STANDARD_STREAM, output, verbose=True, **options
    )
    seconds = time.monotonic() - start_time
    if result.replaced_deps:
        print_message("Replaced the input's enhanced graphs in DEPS with the new trees.")
    if result.lost:
        output_format = options["to"] or get_format_from_name(output)
        print_message(Conversion(output_format, lost=result.lost).summary())
    if result.skipped or len(result.written) > 1:
        print_message(
            f"Files: {len(result.written):,} written, "
            f"{len(result.skipped):,} skipped as finished and unchanged."
        )
    sizes = f"{format_count(result.sentences, 'sentence')}, {format_count(result.words, 'word')}"
    print_message(f"Parsed {sizes}, in {seconds:.1f} s.")
