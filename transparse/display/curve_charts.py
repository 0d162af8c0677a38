"""The positions of the points and axis ticks in the charts of a learning curve, in pixels."""

from collections.abc import Callable, Sequence
from math import ceil, floor, isfinite, log10
from typing import NamedTuple

from transparse.core.learning_curve import LearningCurve

WIDTH, HEIGHT = 560, 280
_LEFT, _RIGHT, _TOP, _BOTTOM = 52, WIDTH - 36, 22, HEIGHT - 44  # of the plot area
_TICK_COUNT = 5  # roughly
_MAX_MAGNITUDE = 1e15  # a model file may hold any number


class ChartPoint(NamedTuple):
    step: int
    value: float
    x: float
    y: float


class Chart(NamedTuple):
    points: list[ChartPoint]
    x_ticks: list[tuple[float, str]]  # coordinate and text
    y_ticks: list[tuple[float, str]]
    left: int = _LEFT
    right: int = _RIGHT
    bottom: int = _BOTTOM


def create_charts(curve: LearningCurve) -> dict[str, Chart]:
    """Return the charts `score` and `loss`, if they have points. Words get a logarithmic axis."""
    charts = {}
    for name in "score", "loss":
        values = [
            (point.step, value)
            for point in curve.points
            if (value := getattr(point, name)) is not None and isfinite(value)
            if 0 < point.step < _MAX_MAGNITUDE and abs(value) < _MAX_MAGNITUDE
        ]
        if values:
            charts[name] = _create_chart(values, is_logarithmic=curve.unit == "words")
    return charts


def _create_chart(values: Sequence[tuple[int, float]], is_logarithmic: bool) -> Chart:
    steps = [step for step, _ in values]
    x_ticks = steps if is_logarithmic else list(map(round, _choose_ticks([0, *steps], 1)))
    y_ticks = _choose_ticks([value for _, value in values], 0.001)
    get_x = _create_scale(x_ticks, _LEFT, _RIGHT, log10 if is_logarithmic else float)
    get_y = _create_scale(y_ticks, _BOTTOM, _TOP, float)
    return Chart(
        [ChartPoint(step, value, get_x(step), get_y(value)) for step, value in values],
        [(get_x(tick), f"{tick:,}") for tick in x_ticks],
        [(get_y(tick), f"{tick:g}") for tick in y_ticks],
    )


def _choose_ticks(values: Sequence[float], min_interval: float) -> list[float]:
    """Return multiples of 1, 2 or 5 times a power of ten that enclose `values`."""
    low, high = min(values), max(values)
    target = max((high - low or 1) / _TICK_COUNT, min_interval)
    intervals = (factor * 10.0 ** floor(log10(target)) for factor in (1, 2, 5, 10))
    interval = next(interval for interval in intervals if interval >= target)
    return [index * interval for index in range(floor(low / interval), ceil(high / interval) + 1)]


def _create_scale(
    ticks: Sequence[float], start: float, end: float, transform: Callable[[float], float]
) -> Callable[[float], float]:
    low, high = transform(min(ticks)), transform(max(ticks))
    return lambda value: (
        start + (end - start) * ((transform(value) - low) / (high - low) if high > low else 0.5)
    )
