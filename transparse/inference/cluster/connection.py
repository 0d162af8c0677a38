"""Connecting to a Dask cluster, or starting one on this machine."""

import asyncio
import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import dask
import psutil
from distributed import Client, LocalCluster, Nanny, Status
from distributed.deploy.cluster import Cluster
from loky.backend import resource_tracker  # also registers the start method "loky"

from transparse.core.errors import ClusterError, OptionError
from transparse.inference.cluster import LOCAL_CLUSTER, ClusterSpec

_LOOPBACK = "127.0.0.1"
_POLL_SECONDS = 0.01
# The workers' environment variables. Dask's defaults limit BLAS and OpenMP to one thread.
_ENVIRONMENT_KEY = "distributed.nanny.pre-spawn-environ"
_DASK_CONFIG: dict[str, object] = {
    # With Dask's threshold, the arrays of each batch would be paged in again.
    f"{_ENVIRONMENT_KEY}.MALLOC_TRIM_THRESHOLD_": None,
    "distributed.worker.multiprocessing-method": "loky",  # needs no `__main__` guard
    # Dask serves HTTP even with no dashboard.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
}
_PRELOAD_SCRIPT = """
import gc
from transparse.core.termination import ignore_sigint
ignore_sigint()  # Dask itself makes a worker exit with its parent
gc.set_threshold(100_000)  # as in the command line
"""


@contextmanager
def connect_to_cluster(cluster: ClusterSpec, local_worker_count: int) -> Iterator[Client]:
    """Yield a client. A client or cluster that the caller passes is not closed afterwards."""
    if isinstance(cluster, Client):
        yield cluster
        return
    if not (cluster and isinstance(cluster, str | Cluster)):
        raise OptionError(
            f"a cluster is {LOCAL_CLUSTER!r}, an address, or Dask's Client or Cluster, "
            f"not {cluster!r:.60}"
        )
    with ExitStack() as stack:
        try:
            target, is_direct = cluster, None
            if cluster == LOCAL_CLUSTER:
                target = stack.enter_context(_start_local_cluster(local_worker_count))
                is_direct = True  # results need not pass through the scheduler
            client = stack.enter_context(
                Client(target, set_as_default=False, direct_to_workers=is_direct)
            )
        except (OSError, RuntimeError, ValueError) as error:
            raise ClusterError(f"can't reach the cluster {cluster}: {error}") from error
        yield client


@contextmanager
def _start_local_cluster(worker_count: int) -> Iterator[LocalCluster]:
    """Start single-threaded worker processes that listen only on the loopback interface."""
    variable_names = [*dask.config.get(_ENVIRONMENT_KEY), "PYTHONHASHSEED", "__DASK_PARENT_PID"]
    # After a worker's restart, loky's tracker would warn at exit about the killed one's semaphores.
    with _preserve_environment(["PYTHONWARNINGS"]):
        os.environ["PYTHONWARNINGS"] = "ignore:resource_tracker"
        resource_tracker.ensure_running()
    with (
        _preserve_environment(variable_names),
        dask.config.set(_DASK_CONFIG),
        LocalCluster(
            n_workers=worker_count,
            threads_per_worker=1,
            worker_class=_LokyNanny,
            host=_LOOPBACK,
            # Workers run any code that a client sends, and every account on this machine can
            # reach the loopback interface. So require mutual TLS, with a new key for each run.
            security=True,
            scheduler_kwargs={"dashboard": False, "dashboard_address": f"{_LOOPBACK}:0"},
            memory_limit=0,  # a worker has nothing to spill, so a pause would never end
            preload=[_PRELOAD_SCRIPT],
            silence_logs=logging.CRITICAL,
        ) as cluster,
    ):
        yield cluster


class _LokyNanny(Nanny):
    """Supervises a worker that loky started: kills it without delay, and restarts it."""

    async def kill(self, timeout: float = 5, reason: str = "nanny-kill") -> None:
        """Dask would wait for a busy worker, and then call a `kill` method that loky lacks."""
        if self.process and self.process.status == Status.starting:
            # Dask waits for this event too, and would block forever if the process were dead.
            await self.process.running.wait()
        self._kill_process()
        await super().kill(timeout, reason)

    def close_gracefully(self, reason: str = "nanny-close-gracefully") -> None:
        """Restart a worker that closes itself, as it does if a new TLS connection breaks."""
        if self.status in (Status.starting, Status.running):
            self.restart_task = asyncio.create_task(self._kill_once_running())
        else:
            super().close_gracefully(reason)

    async def _kill_once_running(self) -> None:
        """Dask restarts a dead worker only if the nanny has finished starting."""
        while self.status == Status.starting:
            await asyncio.sleep(_POLL_SECONDS)
        self._kill_process()

    def _kill_process(self) -> None:
        if self.pid and self.process and self.process.is_alive():
            with suppress(psutil.NoSuchProcess):
                psutil.Process(self.pid).kill()


@contextmanager
def _preserve_environment(names: list[str]) -> Iterator[None]:
    """Restore these variables on exit. Dask sets them here, so that its workers inherit them."""
    original_values = {name: os.environ[name] for name in names if name in os.environ}
    try:
        yield
    finally:
        for name in names:
            os.environ.pop(name, None)
        os.environ.update(original_values)
