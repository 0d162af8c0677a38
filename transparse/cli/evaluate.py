"""`transparse evaluate`"""

# These import jinja2, numpy and numba.
__lazy_modules__ = [
    "transparse.display.report",
    "transparse.evaluation.analysis_table",
    "transparse.evaluation.error_analysis",
    "transparse.inference.derivation",
]

from collections.abc import Iterable
from typing import Any

import click

import transparse
from transparse.cli.common import (
    PATH_TYPE,
    add_input_options,
    create_visualization_option,
    json_option,
    overwrite_option,
    print_json,
    print_lines,
    print_message,
    read_corpus,
)
from transparse.core.file_io import STANDARD_STREAM
from transparse.core.sentence import Sentence
from transparse.display.report import write_report
from transparse.evaluation.analysis_table import format_analysis, format_comparison
from transparse.evaluation.error_analysis import ErrorAnalysis
from transparse.evaluation.score_table import COUNT_TITLES, format_score_table
from transparse.evaluation.scores import STRUCTURES
from transparse.formats.content_type import ContentType
from transparse.formats.output_guard import check_output_path
from transparse.inference.derivation import resolve_system_class


@click.command(epilog="Example: transparse evaluate test.conllu parsed.conllu --details")
@click.argument("gold", type=PATH_TYPE)
@click.argument("predicted", type=PATH_TYPE)
@click.option("--only", type=click.Choice(STRUCTURES), help="Score only this structure.")
@click.option("--system", metavar="NAME", help="Use the metrics of this system, such as a plug-in.")
@click.option("--details", is_flag=True, help="Add confidence intervals and error analysis.")
@click.option(
    "--against",
    type=PATH_TYPE,
    metavar="FILE",
    help="A second prediction, for a significance test.",
)
@click.option(
    "--punctuation/--no-punctuation",
    default=True,
    help="Include punctuation in tree scores.  [default: included]",
)
@create_visualization_option("--report", help="Write the error analysis as an HTML page.")
@overwrite_option
@json_option
@add_input_options
def evaluate(
    gold: str,
    predicted: str,
    system: str | None,
    details: bool,
    against: str | None,
    report: str | None,
    overwrite: bool,
    as_json: bool,
    format: str | None,
    encoding: str,
    **score_options: Any,
) -> None:
    """Score trees, roles and tags as the official scorers do."""
    if [gold, predicted, against].count(STANDARD_STREAM) > 1:
        raise click.UsageError("only one of the files can be standard input")
    has_score_options = score_options["only"] or not score_options["punctuation"]
    if system and (details or against or report or has_score_options):
        raise click.UsageError(
            "--system excludes --only, --details, --against, --report and --no-punctuation"
        )
    if report:
        inputs = gold, predicted, against
        check_output_path(report, ContentType.VISUALIZATION, inputs=inputs, overwrite=overwrite)
    corpora: list[Iterable[Sentence]] = [
        read_corpus(path, format, encoding) for path in (gold, predicted)
    ]
    if against:  # the comparison iterates over the corpora again
        corpora = list(map(list, corpora))
    analysis = None
    if report:
        analysis = write_report(
            corpora[0], corpora[1], report, overwrite=overwrite, **score_options
        )
    elif details:
        analysis = ErrorAnalysis(*corpora, **score_options)
    if system:
        scores = resolve_system_class(system).score_corpus(*corpora)
    else:
        scores = analysis.scores if analysis else transparse.evaluate(*corpora, **score_options)
    for key, title in COUNT_TITLES.items():
        if key in scores:
            print_message(f"{title}: {scores[key]:,}.")
    tables = analysis.serialize() if analysis and details else {}
    second_prediction = [read_corpus(against, format, encoding)] if against else []
    comparison = (
        transparse.compare(*corpora, *second_prediction, **score_options) if against else {}
    )
    if as_json:
        print_json(scores | tables | ({"against": comparison} if against else {}))
        return
    print_lines(format_score_table(scores))
    print_lines(format_analysis(tables, scores))
    if comparison:
        print_lines(format_comparison(comparison))
