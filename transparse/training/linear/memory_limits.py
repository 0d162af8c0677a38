"""Rejects training that cannot fit in memory, before the operating system kills the process."""

from collections.abc import Mapping

import psutil

from transparse.core.cgroups import read_memory_limits
from transparse.core.errors import TrainingError

FEWER_FEATURES_HINT = "a smaller --features, or fewer sentences"


def require_memory(bytes_by_hint: Mapping[str, float]) -> None:
    """Raise TrainingError unless the sum of the values is available.

    Each key is the advice that would reduce its value. The error shows that of the largest.
    """
    required_bytes, free_bytes = sum(bytes_by_hint.values()), get_free_bytes()
    if required_bytes > free_bytes:
        hint = max(bytes_by_hint, key=bytes_by_hint.__getitem__)
        raise TrainingError(
            f"training would need about {required_bytes / 1e9:.1f} GB more memory, and only "
            f"{free_bytes / 1e9:.1f} GB is left; try {hint}"
        )


def get_free_bytes() -> float:
    """Return the lowest limit of the machine and its cgroups, minus the resident set size."""
    limit = min([psutil.virtual_memory().total, *read_memory_limits()])
    return max(0, limit - psutil.Process().memory_info().rss)
