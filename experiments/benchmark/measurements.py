"""Measurements, and their storage as JSON."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import median
from typing import Any


@dataclass(frozen=True)
class Measurement:
    name: str
    corpus: str
    word_count: int
    distinct_word_count: int
    peer: str  # the name of the measurement to compare with, if any
    run_seconds: list[float]  # in seconds
    peak_bytes: int
    details: dict[str, Any]

    @property
    def seconds(self) -> float:
        return median(self.run_seconds)

    @property
    def speed(self) -> float:
        return self.word_count / self.seconds


class Section(list[Measurement]):
    """Measurements whose runs were interleaved. Only these may be compared with each other."""

    def compute_speed_ratio(self, measurement: Measurement) -> float:
        """Return the measurement's speed as a multiple of its peer's, on the same corpus."""
        return measurement.speed / self.get_measurement(measurement.peer, measurement.corpus).speed

    def get_measurement(self, name: str, corpus: str) -> Measurement:
        (measurement,) = (other for other in self if (other.name, other.corpus) == (name, corpus))
        return measurement

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(list(map(asdict, self)), indent=1))

    @classmethod
    def load(cls, path: Path) -> "Section":
        return cls(Measurement(**fields) for fields in json.loads(path.read_text()))


Results = dict[str, Section]
