"""Tables as Markdown."""

import re

Row = dict[str, str | float | None]


def format_markdown(rows: list[Row]) -> str:
    lines = [
        list(rows[0]),
        ["---"] * len(rows[0]),
        *(map(_format_cell, row.values()) for row in rows),
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _format_cell(value: str | float | None) -> str:
    if isinstance(value, str):
        return re.sub(r"[\\|<>\[\]*`&]", r"\\\g<0>", value)
    return "" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:.2f}"
