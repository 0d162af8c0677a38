"""A token's offsets and surrounding whitespace, as UDPipe's notation records them in MISC."""

import re

from transparse.core.misc_attributes import get_misc_attribute

TOKEN_RANGE = "TokenRange"
SPACING_ATTRIBUTES = frozenset([TOKEN_RANGE, "SpaceAfter", "SpacesAfter", "SpacesBefore"])

_ESCAPES = {" ": r"\s", "\t": r"\t", "\r": r"\r", "\n": r"\n", "|": r"\p", "\\": r"\\"}
_UNESCAPES = {escape: character for character, escape in _ESCAPES.items()}
_ESCAPE = re.compile(r"\\(?:u(?![Dd][89A-Fa-f])[0-9A-Fa-f]{4}|[strnp\\])")  # no surrogate
_OFFSETS = re.compile(rf"(?:^|\|){TOKEN_RANGE}=(\d{{1,18}}):(\d{{1,18}})(?:\||$)")


def parse_offsets(cell: str) -> tuple[int, int] | tuple[None, None]:
    """Return the start and the exclusive end of a token, in code points."""
    match = _OFFSETS.search(cell)
    return (int(match[1]), int(match[2])) if match else (None, None)


def parse_spaces_before(cell: str) -> str:
    return _unescape_whitespace(get_misc_attribute(cell, "SpacesBefore") or "")


def parse_spaces_after(cell: str) -> str:
    """A token without spacing attributes is followed by one space."""
    if "Space" not in cell:
        return " "
    if (spaces := get_misc_attribute(cell, "SpacesAfter")) is not None:
        return _unescape_whitespace(spaces)
    return "" if get_misc_attribute(cell, "SpaceAfter") == "No" else " "


def escape_whitespace(spaces: str) -> str:
    # UDPipe does not escape the rarer spaces, but the UD validator rejects them at the end of a
    # value.
    return "".join([_ESCAPES.get(space) or f"\\u{ord(space):04X}" for space in spaces])


def _unescape_whitespace(value: str) -> str:
    return _ESCAPE.sub(lambda match: _UNESCAPES.get(match[0]) or chr(int(match[0][2:], 16)), value)
