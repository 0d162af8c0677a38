"""`transparse oracle`"""

from typing import Any

import click

import transparse
from transparse.cli.common import (
    PATH_TYPE,
    ComponentOptionsCommand,
    add_input_options,
    create_system_option,
    create_visualization_option,
    drop_unset_options,
    numbers_option,
    overwrite_option,
    print_lines,
    print_message,
    read_corpus,
)
from transparse.core.progress import format_count
from transparse.evaluation.score_table import format_score_table
from transparse.formats.content_type import ContentType
from transparse.formats.output_guard import check_output_path
from transparse.inference import registry


@click.command(
    cls=ComponentOptionsCommand,
    entries=registry.SYSTEMS.items,
    epilog="Example: transparse oracle --system arc-eager train.conllu",
)
@click.argument("file", type=PATH_TYPE)
@create_system_option()
@create_visualization_option(
    "--html", help="Write an HTML page that steps through the derivations, instead of text."
)
@overwrite_option
@numbers_option
@add_input_options
def oracle(
    file: str,
    system: str,
    html: str | None,
    overwrite: bool,
    numbers: str | None,
    format: str | None,
    encoding: str,
    **options: Any,
) -> None:
    """Show the oracle's derivations, and how much of FILE's annotation they reproduce."""
    if numbers and not html:
        raise click.UsageError("--numbers requires --html")
    if html:
        check_output_path(html, ContentType.VISUALIZATION, inputs=[file], overwrite=overwrite)
    sentences = read_corpus(file, format, encoding)
    derivations = list(
        transparse.derive(sentences, system=system, verbose=True, **drop_unset_options(options))
    )
    if html:
        transparse.explain_oracle(derivations, numbers=numbers).save(html, overwrite=overwrite)
    else:
        print_lines(
            f"# {' '.join(derivation.sentence.column('form'))}\n{' '.join(derivation.actions)}\n"
            for derivation in derivations
        )
    exact_count = sum(derivation.is_exact for derivation in derivations)
    print_message(
        f"Rebuilt {exact_count:,} of {format_count(len(derivations), 'sentence')} "
        f"({exact_count / len(derivations):.2%})."
    )
    print_message("\n".join(format_score_table(transparse.score_derivations(derivations))))
