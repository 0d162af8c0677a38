"""`transparse list`"""

import click

import transparse
from transparse.cli.common import json_option, print_json, print_lines


@click.command("list", epilog="Example: transparse list")
@json_option
def list_all(as_json: bool) -> None:
    """Show the systems, learners and feature models, plug-ins included."""
    components = transparse.available()
    if as_json:
        print_json(components)
        return
    width = max(len(name) for help_texts in components.values() for name in help_texts)
    for category, help_texts in components.items():
        heading = category.replace("_", " ").capitalize()
        print_lines([heading, *(f"  {name:{width}}  {text}" for name, text in help_texts.items())])
