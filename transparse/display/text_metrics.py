"""Escaping, truncating and measuring input text for display, and detecting its direction."""

from collections.abc import Iterable
from functools import lru_cache
from unicodedata import bidirectional, category

from rich.cells import cell_len

from transparse.core.terminal_escaping import escape_terminal_text

_DIRECTIONS = {"L": "ltr", "R": "rtl", "AL": "rtl"}
# Character widths in ems. They slightly exceed Arial's, since the viewer's font is unknown.
_EM_WIDTHS = {
    **dict.fromkeys("abcdeghknopqsuvxyz0123456789_", 0.56),
    **dict.fromkeys("fijlrtI.,:;!'|()[]/- ", 0.33),
    **dict.fromkeys("mwMW@%—…✗↺", 0.95),
}

_CACHE_SIZE = 4096  # most drawn text is a few labels, tags and frequent words


def format_display_text(text: str, max_length: int = 48) -> str:
    """Escape control characters. Text longer than `max_length` has its middle replaced by `…`."""
    if len(text) > max_length:
        text = f"{text[: max_length // 2]}…{text[1 - max_length // 2 :]}"
    return escape_terminal_text(text)


@lru_cache(_CACHE_SIZE)
def estimate_pixel_width(text: str, font_size: float) -> float:
    """Return the approximate width of `text` in a browser."""
    return font_size * sum(map(_estimate_em_width, text))


def _estimate_em_width(character: str) -> float:
    if character in _EM_WIDTHS:
        return _EM_WIDTHS[character]
    if category(character) in ("Mn", "Me", "Cf"):
        return 0
    if cell_len(character) == 2:
        return 1.2
    if "\u0900" <= character < "\u1d00":  # the wide scripts of South and Southeast Asia
        return 1
    return 0.78 if character.isupper() else 0.62


def detect_text_direction(words: Iterable[str]) -> str:
    """Return `rtl` or `ltr` by majority, so that one foreign name does not reverse a sentence."""
    directions = list(map(detect_word_direction, words))
    return "rtl" if directions.count("rtl") >= max(directions.count("ltr"), 1) else "ltr"


@lru_cache(_CACHE_SIZE)
def detect_word_direction(word: str) -> str:
    """Return the direction of the first letter, or "" for a word without letters."""
    return next(filter(None, map(_DIRECTIONS.get, map(bidirectional, word))), "")
