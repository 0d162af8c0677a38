"""`transparse fetch`"""

import click

import transparse
from transparse.cli.common import print_lines
from transparse.formats.treebanks import SPLITS


@click.command(epilog="Example: transparse fetch Romanian-RRT")
@click.argument("name")
def fetch(name: str) -> None:
    """Download a treebank or a corpus of roles, and list its licence and files.

    Other commands read a Universal Dependencies treebank as ud:NAME, ud:NAME:dev and ud:NAME:test.
    propbank:English-EWT and up:NAME add roles to one, and have the same splits.
    """
    treebank = transparse.fetch(name, verbose=True)
    print_lines(f"{split}\t{path}" for split in SPLITS for path in getattr(treebank, split))
