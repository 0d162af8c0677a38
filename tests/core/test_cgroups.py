import os

import psutil
import pytest

from transparse.core import cgroups
from transparse.inference.batch_scheduler import resolve_thread_count
from transparse.training.linear.memory_limits import get_free_bytes


@pytest.fixture
def mount_cgroups(tmp_path, monkeypatch):
    def mount(membership, files):
        for name, text in {"membership": membership, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text + "\n")
        monkeypatch.setattr(cgroups, "_MEMBERSHIP_FILE", tmp_path / "membership")
        monkeypatch.setattr(cgroups, "_MOUNT_DIRECTORY", tmp_path)

    return mount


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/job/step", {"job/memory.max": "5000000", "job/step/memory.max": "max"}),
        ("1:cpu:/\n2:memory:/elsewhere", {"memory/memory.limit_in_bytes": "5000000"}),
    ],
)
def test_cgroup_limits_memory(membership, files, mount_cgroups, monkeypatch):
    mount_cgroups(membership, files)
    usage = psutil.Process().memory_info()._replace(rss=40_000)
    monkeypatch.setattr(psutil.Process, "memory_info", lambda process: usage)
    assert get_free_bytes() == 4_960_000


def make_v1_files(quota):
    return {"cpu/cpu.cfs_quota_us": quota, "cpu/cpu.cfs_period_us": "100000"}


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/", {"cpu.max": "50000 100000"}, 1),
        ("0::/", {"cpu.max": "max 100000"}, 8),
        ("0::/", {"cpu.max": "1600000 100000"}, 8),
        ("0::/job/step", {"job/cpu.max": "250000 100000", "job/step/cpu.max": "max 100000"}, 3),
        ("3:cpu,cpuacct:/docker/id\n2:cpuset:/", make_v1_files("200000"), 2),
        ("3:cpu,cpuacct:/", make_v1_files("-1"), 8),
    ],
)
def test_cpu_quota_limits_the_default_thread_count(
    membership, files, expected, mount_cgroups, monkeypatch
):
    mount_cgroups(membership, files)
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(8), raising=False)
    assert (resolve_thread_count(None), resolve_thread_count(12)) == (expected, 12)
