"""A section's measurements as a table."""

from collections.abc import Iterator
from typing import Any

from experiments.benchmark.measurements import Measurement, Section
from experiments.markdown import Row


def create_rows(section: Section) -> list[Row]:
    """Return the rows, without the columns that are empty throughout."""
    if "reported" in section[0].details:  # by a script that times its own parts
        return [
            {
                "Job": measurement.name,
                "Corpus": measurement.corpus,
                "Metric": name,
                "Value": str(value),
            }
            for measurement in section
            for name, value in _flatten_report(measurement.details["reported"])
        ]
    rows = [_create_row(measurement, section) for measurement in section]
    column_names = [name for name in rows[0] if any(row[name] is not None for row in rows)]
    return [{name: row[name] for name in column_names} for row in rows]


def _create_row(measurement: Measurement, section: Section) -> Row:
    details, peer = measurement.details, measurement.peer
    word_count, distinct_count = measurement.word_count, measurement.distinct_word_count
    accuracy = relative_speed = time_share = None
    if "accuracy" in details:
        accuracy = f"{details['accuracy']:.2f} {details['metric']}"
    if peer:
        ratio = _round_to_three_digits(section.compute_speed_ratio(measurement))
        relative_speed = f"{ratio:g}× {peer}"
    if "part_of" in details:
        whole = section.get_measurement(details["part_of"], measurement.corpus)
        time_share = f"{measurement.seconds / whole.seconds:.0%}"
    return {
        "Job": measurement.name,
        "Corpus": measurement.corpus,
        "Words": word_count,
        "Distinct": distinct_count if distinct_count < word_count else None,
        "Accuracy": accuracy,
        "Seconds": f"{_round_to_three_digits(measurement.seconds):,f}".rstrip("0").rstrip("."),
        "Words/s": round(_round_to_three_digits(measurement.speed)),
        "Relative speed": relative_speed,
        "Share of time": time_share,
        "Memory, MB": round(measurement.peak_bytes / 1e6),
        "Model, MB": f"{details['model_bytes'] / 1e6:.1f}" if "model_bytes" in details else None,
        "Output SHA-256": details["digest"][:8] if "digest" in details else None,
        "Compilation notices": details.get("notices"),
    }


def _round_to_three_digits(number: float) -> float:
    return float(f"{number:.3g}")


def _flatten_report(report: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in report.items():
        name = prefix + key.replace("_", " ")
        yield from (
            _flatten_report(value, f"{name}, ") if isinstance(value, dict) else [(name, value)]
        )
