"""A temporary memory limit for tests."""

import sys
from contextlib import contextmanager

import psutil
import pytest


@contextmanager
def limit_memory(megabytes):
    """Make allocations fail once the block has allocated `megabytes`."""
    if sys.platform != "linux":
        pytest.skip("only Linux enforces RLIMIT_DATA")
    import resource

    previous_limits = resource.getrlimit(resource.RLIMIT_DATA)
    limit_bytes = psutil.Process().memory_info().data + megabytes * 2**20
    resource.setrlimit(resource.RLIMIT_DATA, (limit_bytes, previous_limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, previous_limits)
