"""Rendering the SVG and HTML templates. Jinja escapes every value."""

from collections.abc import Iterator
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from transparse.display import curve_charts, svg_layout
from transparse.display.frame_text import mark_frame
from transparse.display.text_metrics import (
    detect_word_direction,
    format_display_text,
)


@cache
def _get_environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("transparse.display"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        # A tenth of a pixel is enough, and keeps files small and the same on every machine.
        finalize=lambda value: (
            f"{value:.1f}".removesuffix(".0") if isinstance(value, float) else value
        ),
    )
    environment.globals |= {
        "curve_charts": curve_charts,
        "svg_layout": svg_layout,
        "detect_word_direction": detect_word_direction,
        "mark_frame": mark_frame,
    }
    environment.filters["format_display_text"] = format_display_text
    return environment


def render_template(template: str, **values: object) -> Iterator[str]:
    return _get_environment().get_template(template).generate(values)
