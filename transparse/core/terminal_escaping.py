"""Escaping of users' text for display in a terminal."""

import json
import re

# Control characters, line and paragraph separators, bidirectional overrides and isolates, and the
# code points that UTF-8 or XML cannot encode.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def escape_terminal_text(text: str, *, multiline: bool = False, is_json: bool = False) -> str:
    """Replace each character that a terminal would interpret by its escape sequence, as `\\x1b`.

    With `multiline`, line feeds and tabs are kept. With `is_json`, `text` is serialized JSON, and
    the result is JSON of the same value. Escaping a result again does not change it.
    """
    quote = json.dumps if is_json else ascii
    allowed = "\n\t" if multiline or is_json else ""
    return _UNSAFE.sub(
        lambda match: match[0] if match[0] in allowed else quote(match[0])[1:-1], text
    )
