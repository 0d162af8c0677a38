"""`transparse info`"""

from collections.abc import Iterator
from typing import Any

import click

import transparse
from transparse.cli.common import PATH_TYPE, json_option, print_json, print_lines
from transparse.core.terminal_escaping import escape_terminal_text


@click.command(epilog="Example: transparse info ro.model")
@click.argument("model", type=PATH_TYPE)
@json_option
@click.option("--card", is_flag=True, help="Print a model card for the Hugging Face Hub.")
@click.option("--repository", metavar="OWNER/REPO", help="The repository in the card's examples.")
def info(model: str, as_json: bool, card: bool, repository: str | None) -> None:
    """Show what a model reads, what it predicts and how it was trained."""
    if card and as_json:
        raise click.UsageError("--card and --json exclude each other")
    if card:
        print_lines(transparse.create_model_card(model, repository=repository).splitlines())
        return
    if repository is not None:
        raise click.UsageError("--repository requires --card")
    model_info = transparse.read_model_info(model)
    if as_json:
        print_json(model_info)
    else:
        print_lines(map(escape_terminal_text, _format_lines(model_info)))


def _format_lines(model_info: dict[str, Any]) -> Iterator[str]:
    for name, field in model_info.items():
        if name in ("tokenizer", "tagger") and field:
            summary = {key: field[key] for key in ("learner", "fills") if key in field}
            field = summary | (field["dev_scores"] if name == "tokenizer" else {})
        if name == "corpora":
            field = {corpus: f"({licence})" for corpus, licence in field.items()} or "not recorded"
        rows = field if name == "tags" else {name: field}
        if name == "stages":
            rows = {
                f"stage {number}": {stage["system"]: f"({stage['learner']})"} | stage["dev_scores"]
                for number, stage in enumerate(field, 1)
            }
        for title, value in rows.items():
            yield f"{title.replace('_', ' '):16}{_format_value(value) or 'none'}"


def _format_value(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {_format_value(item)}" for name, item in value.items())
    if isinstance(value, list):
        return " ".join(value)
    return "" if value is None else str(value)
