"""The `Name=value` attributes of the MISC column, for confidence and for frame descriptions."""

import re
from collections.abc import Mapping
from urllib.parse import unquote

ARC_CONFIDENCE = "ArcConfidence"
# A list of `predicate:probability` pairs, where 0 stands for the word's sense: `0:0.98,5:0.71`.
ROLE_CONFIDENCE = "RoleConfidence"
GRAPH_CONFIDENCE = "GraphConfidence"  # a list of `head:probability` pairs
ROLESET_DESCRIPTION = "RolesetDescription"
ROLE_DESCRIPTIONS = "RoleDescriptions"  # of a predicate's roles: `ARG0:giver,ARG1:thing given`
FRAME_ATTRIBUTES = (ROLE_CONFIDENCE, ROLESET_DESCRIPTION, ROLE_DESCRIPTIONS)

_SEPARATOR = re.compile("[%|=,:]")  # percent-encoded in a description


def get_misc_attribute(cell: str, name: str) -> str | None:
    pairs = (attribute.partition("=") for attribute in cell.split("|"))
    return next((value for key, _, value in pairs if key == name), None)


def set_misc_attribute(cell: str, name: str, value: str | None) -> str:
    """Return `cell` with the attribute `name` set to `value`, or removed if `value` is None."""
    attributes = [
        attribute
        for attribute in cell.split("|")
        if attribute != "_" and not attribute.startswith(name + "=")
    ]
    return "|".join(attributes if value is None else [*attributes, f"{name}={value}"]) or "_"


def parse_arc_confidence(cell: str) -> float | None:
    return _parse_probability(get_misc_attribute(cell, ARC_CONFIDENCE))


def parse_role_confidence(cell: str, predicate: int) -> float | None:
    """Return the confidence in the word's role for `predicate`, or in its sense if that is 0."""
    return parse_head_confidence(cell, ROLE_CONFIDENCE, predicate)


def parse_head_confidence(cell: str, name: str, head: int) -> float | None:
    """Return the probability that the attribute `name`, a list of pairs, has for `head`."""
    entries = (get_misc_attribute(cell, name) or "").split(",")
    pairs = (entry.partition(":") for entry in entries)
    text = next((value for key, _, value in pairs if key == str(head)), None)
    return _parse_probability(text)


def set_descriptions(cell: str, roleset: str, roles: Mapping[str, str]) -> str:
    """Return a predicate's `cell` with the description of its `roleset`, and of each role label."""
    pairs = (f"{_escape(label)}:{_escape(text)}" for label, text in roles.items())
    cell = set_misc_attribute(cell, ROLESET_DESCRIPTION, _escape(roleset) or None)
    return set_misc_attribute(cell, ROLE_DESCRIPTIONS, ",".join(pairs) or None)


def parse_descriptions(cell: str) -> tuple[str | None, dict[str, str]]:
    """Return the values that `set_descriptions` stored."""
    roleset = get_misc_attribute(cell, ROLESET_DESCRIPTION)
    entries = filter(None, (get_misc_attribute(cell, ROLE_DESCRIPTIONS) or "").split(","))
    pairs = (entry.partition(":") for entry in entries)
    return roleset and unquote(roleset), {unquote(label): unquote(text) for label, _, text in pairs}


def _escape(text: str) -> str:
    return _SEPARATOR.sub(lambda match: f"%{ord(match[0]):02X}", text)


def _parse_probability(text: str | None) -> float | None:
    return float(text) if text and text.replace(".", "", 1).isdecimal() else None
