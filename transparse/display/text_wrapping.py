"""Breaking styled text into lines, whose width is in terminal columns or in pixels."""

__lazy_modules__ = ["regex"]

import re
from collections.abc import Callable, Iterable, Iterator

import regex

type Segment = tuple[str, str]  # text, and the space-separated names of its styles


def split_words(text: str, style: str) -> list[Segment]:
    """Return a segment per word, with the spaces that follow it."""
    return [(word, style) for word in re.findall(r"[^ ]+ *| +", text)]


def wrap_segments(
    segments: Iterable[Segment], max_width: float, measure: Callable[[str], float]
) -> Iterator[list[Segment]]:
    """Yield the lines. Only a segment wider than a line is split, by word and then by grapheme."""
    line: list[Segment] = []
    line_width = 0.0
    for text, style in _split_wide_segments(segments, max_width, measure):
        if line and text.strip() and line_width + measure(text.rstrip(" ")) > max_width:
            yield strip_trailing_spaces(line)
            line, line_width = [], 0
        line.append((text, style))
        line_width += measure(text)
    yield strip_trailing_spaces(line)


def _split_wide_segments(
    segments: Iterable[Segment], max_width: float, measure: Callable[[str], float]
) -> Iterator[Segment]:
    for text, style in segments:
        if measure(text.rstrip(" ")) <= max_width:
            yield text, style
            continue
        for word, _ in split_words(text, style):
            is_wide = measure(word.rstrip(" ")) > max_width
            yield from (
                (part, style) for part in (regex.findall(r"\X", word) if is_wide else [word])
            )


def strip_trailing_spaces(line: list[Segment]) -> list[Segment]:
    while line and not line[-1][0].strip():
        line.pop()
    if line:
        line[-1] = line[-1][0].rstrip(" "), line[-1][1]
    return line
