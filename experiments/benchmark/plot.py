"""Accuracy against speed from running text, for transparse and its peers."""

from pathlib import Path
from typing import NamedTuple

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from experiments.benchmark.measurements import Results

# Published LAS from running text, with the UD release. A peer that is not timed is drawn as a line.
PEER_ACCURACIES = {
    "ro_rrt": {
        "UDPipe 1": (80.0, "UD 2.5"),
        "Stanza": (86.9, "UD 2.12, with pretrained vectors"),
        "Trankit": (89.5, "UD 2.5, with XLM-R large"),
    }
}

_LABEL_COLOR, _TICK_COLOR = "#1f2328", "#656d76"
_TRANSPARSE_COLOR, _PEER_COLOR = "#2f5f9e", "#b35900"
_STYLE = {
    "font.sans-serif": "DejaVu Sans",
    "figure.constrained_layout.w_pad": 0.15,
    "figure.constrained_layout.h_pad": 0.12,
    "svg.fonttype": "none",
    "svg.hashsalt": "",
    "font.size": 9,
    "text.parse_math": False,
}
# Candidate label offsets in points from the marker, in order of preference.
_LABEL_OFFSETS = [(x, y) for y in (0, 9, -9, 18, -18) for x in (8, -8)]


class Point(NamedTuple):
    label: str
    speed: float  # as a multiple of spaCy's in the same section
    las: float
    is_transparse: bool


def collect_points(results: Results) -> list[Point]:
    points = []
    for section in (results[name] for name in ("text", "networks") if name in results):
        for measurement in filter(lambda measurement: measurement.peer == "spaCy", section):
            name, speed = measurement.name, section.compute_speed_ratio(measurement)
            if measurement.details.get("from_text"):
                label = name.removesuffix(", from text")
                points.append(Point(label, speed, measurement.details["accuracy"], True))
            elif published := PEER_ACCURACIES.get(measurement.corpus, {}).get(name):
                points.append(
                    Point(_format_peer_label(name, published[1]), speed, published[0], False)
                )
    return points


def _format_peer_label(name: str, setting: str) -> str:
    return f"{name}: published LAS, {setting}"


def _draw_untimed_peers(axes: Axes, results: Results) -> None:
    timed_names = {measurement.name for measurement in results["text"]}
    for name, (las, setting) in PEER_ACCURACIES.get(_get_corpus_name(results), {}).items():
        if name not in timed_names:
            axes.axhline(las, color=_PEER_COLOR, linestyle="--", linewidth=1)
            label, transform = _format_peer_label(name, setting), axes.get_yaxis_transform()
            axes.text(0.01, las, label, va="bottom", color=_PEER_COLOR, transform=transform)


def draw_plot(results: Results, path: Path) -> None:
    points = collect_points(results)
    with mpl.rc_context(_STYLE):  # type: ignore[arg-type]
        # An opaque background keeps it legible on a dark page.
        figure = Figure((8, 4.8), facecolor="white", layout="constrained")
        axes = figure.subplots()
        _configure_axes(axes, points, _get_corpus_name(results))
        for is_transparse, name in {True: "transparse", False: "Peers"}.items():
            coordinates = [
                (point.speed, point.las) for point in points if point.is_transparse == is_transparse
            ]
            marker_style = (
                {"color": _TRANSPARSE_COLOR}
                if is_transparse
                else {"color": _PEER_COLOR, "mfc": "white", "mew": 1.5}
            )
            if coordinates:
                axes.plot(
                    *zip(*coordinates, strict=True),
                    "o" if is_transparse else "s",
                    label=name,
                    **marker_style,
                )
        _draw_untimed_peers(axes, results)
        axes.legend(loc="center left", frameon=False)
        figure.draw_without_rendering()  # labels are placed by their sizes in the final layout
        _add_labels(axes, points)
        figure.savefig(
            path, metadata={"Date": None, "Creator": None} if path.suffix == ".svg" else {}
        )


def _get_corpus_name(results: Results) -> str:
    return results["text"][0].corpus


def _configure_axes(axes: Axes, points: list[Point], corpus: str) -> None:
    speeds = [point.speed for point in points]
    ticks = [step * 10.0**power for power in range(-2, 3) for step in (1, 2, 5)]
    axes.set(xscale="log", ylabel=f"LAS from the running text of {corpus}, test split")
    axes.set_xlabel("Speed on one thread, as a multiple of that of spaCy's parser")
    axes.set_xticks(ticks, [f"{tick:g}×" for tick in ticks])
    axes.set_xlim(min(speeds) / 2, max(speeds) * 3)
    axes.minorticks_off()
    axes.margins(y=0.1)
    axes.grid(color="#e6eaef")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, labelcolor=_TICK_COLOR)


def _add_labels(axes: Axes, points: list[Point]) -> None:
    """Give each label the first offset at which it overlaps nothing."""
    centers = axes.transData.transform([(point.speed, point.las) for point in points])
    occupied_boxes = [Bbox.from_bounds(x - 5, y - 5, 10, 10) for x, y in centers]
    for point in points:
        annotation = axes.annotate(
            point.label, (point.speed, point.las), (0, 0), "data", "offset points"
        )
        annotation.set(va="center", color=_LABEL_COLOR, size=8.5, in_layout=False)
        for x, y in _LABEL_OFFSETS:
            annotation.set(position=(x, y), horizontalalignment="left" if x > 0 else "right")
            box = annotation.get_window_extent()
            if (
                not box.count_overlaps(occupied_boxes)
                and axes.bbox.x0 < box.x0 < box.x1 < axes.bbox.x1
            ):
                break
        occupied_boxes.append(box)
