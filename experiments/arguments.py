"""The flag `--option NAME VALUE`, which passes further arguments to `transparse.train`."""

import json
from collections.abc import Iterable
from typing import Any

import click


def _parse_arguments(
    context: click.Context, parameter: click.Parameter, pairs: Iterable[tuple[str, str]]
) -> dict[str, Any]:
    return {name.replace("-", "_"): _parse_value(value) for name, value in pairs}


def _parse_value(text: str) -> Any:
    """Return a JSON number or boolean as such, and anything else as a string."""
    try:
        return json.loads(text)
    except ValueError:
        return text


train_arguments_option = click.option(
    "--option",
    "arguments",
    type=(str, str),
    metavar="NAME VALUE",
    multiple=True,
    callback=_parse_arguments,
    help="A further argument of `transparse.train`, such as `preset fast`. Repeatable.",
)
