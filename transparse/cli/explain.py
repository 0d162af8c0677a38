"""`transparse explain`"""

import click

import transparse
from transparse.cli.common import (
    PATH_TYPE,
    add_text_input_options,
    bert_option,
    create_visualization_option,
    exceptions_option,
    numbers_option,
    overwrite_option,
    read_input,
)
from transparse.core.file_io import STANDARD_STREAM
from transparse.formats.content_type import ContentType
from transparse.formats.output_guard import check_output_path
from transparse.formats.text.exceptions import check_exceptions_format


@click.command(epilog="Example: transparse explain ro.model test.conllu -n 1-5 -o steps.html")
@click.argument("model", type=PATH_TYPE)
@click.argument("input", type=PATH_TYPE, default=STANDARD_STREAM)
@create_visualization_option("-o", "--output", help="The HTML file.  [default: standard output]")
@overwrite_option
@numbers_option
@click.option("--beam", type=int, metavar="K", help="Beam width.  [default: the model's]")
@bert_option
@exceptions_option
@add_text_input_options
def explain(
    model: str,
    input: str,
    output: str | None,
    overwrite: bool,
    numbers: str | None,
    beam: int | None,
    bert: str | None,
    format: str | None,
    encoding: str,
    language: str | None,
    exceptions: str | None,
) -> None:
    """Write an HTML page that steps through a model's parses, with scores and features."""
    check_exceptions_format(exceptions, format)
    output = output or STANDARD_STREAM
    check_output_path(
        output,
        ContentType.VISUALIZATION,
        inputs=[input],
        auxiliary_inputs=[exceptions, bert],
        overwrite=overwrite,
    )
    parser = transparse.load(model, bert=bert)
    tokenizer = parser.create_tokenizer(language, exceptions)
    sentences = read_input(input, format, encoding, tokenizer=tokenizer)
    explanation = transparse.explain(parser, sentences, numbers=numbers, beam=beam)
    explanation.save(output, overwrite=overwrite)
