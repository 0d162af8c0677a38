"""The limits that containers and job schedulers set on this process through control groups."""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_MEMBERSHIP_FILE, _MOUNT_DIRECTORY = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def read_memory_limits() -> Iterator[int]:
    """Yield each limit on memory, in bytes."""
    for (limit,) in _read_limits("memory", ["memory.limit_in_bytes"], ["memory.max"]):
        yield limit


def read_cpu_limits() -> Iterator[int]:
    """Yield each CPU quota, rounded up to whole cores."""
    v1_files = ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
    for quota, period in _read_limits("cpu", v1_files, ["cpu.max"]):
        yield math.ceil(quota / period)


def _read_limits(controller: str, v1_files: list[str], v2_files: list[str]) -> Iterator[list[int]]:
    """Yield the numbers in the files of this cgroup and of each ancestor, if they set a limit."""
    with suppress(OSError):
        for line in _MEMBERSHIP_FILE.read_text("utf-8", "replace").splitlines():
            _, controllers, cgroup = line.split(":", 2)
            if not controllers:  # cgroup v2
                root, names = _MOUNT_DIRECTORY, v2_files
            elif controller in controllers.split(","):
                root, names = _MOUNT_DIRECTORY / controller, v1_files
            else:
                continue
            relative_path = Path(cgroup[1:])
            for directory in (relative_path, *relative_path.parents):
                with suppress(OSError, ValueError):  # no limit is "max" in v2, and -1 in v1
                    text = " ".join((root / directory / name).read_text("utf-8") for name in names)
                    if (numbers := list(map(int, text.split()))) and numbers[0] > 0:
                        yield numbers
