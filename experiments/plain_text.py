"""The running text of a treebank split. It shares no code with the tokenizer that it tests."""

import re
from collections.abc import Iterable

import click

from transparse import Sentence

_PARAGRAPH_COMMENT = re.compile(r"#\s*new(par|doc)\b")


def create_running_text(sentences: Iterable[Sentence]) -> str:
    """Join the `# text` comments with a space, or with nothing after `SpaceAfter=No`.

    A blank line precedes each sentence with `# newpar` or `# newdoc`.
    """
    parts: list[str] = []
    separator = ""
    for sentence in filter(len, sentences):
        if "text" not in sentence.metadata:
            raise click.ClickException(f"{sentence.format_location()}: no `# text` comment")
        lines = [line for _, line in sentence.non_word_lines]
        if parts and any(map(_PARAGRAPH_COMMENT.match, lines)):
            separator = "\n\n"
        parts += [separator, sentence.metadata["text"]]
        # If the last token is a multiword token, its range line has the spacing.
        final_ranges = (line for line in lines if re.match(rf"\d+-{len(sentence)}\t", line))
        misc = next(final_ranges, sentence[-1].misc).rpartition("\t")[2]
        separator = "" if "SpaceAfter=No" in misc.split("|") else " "
    return "".join(parts) + "\n"
