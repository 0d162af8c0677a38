"""A pool of Dask workers, each of which keeps a state, such as a parser, across jobs."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any, Self
from uuid import uuid4

import cloudpickle
from distributed import (
    Client,
    Future,
    KilledWorker,
    Scheduler,
    SchedulerPlugin,
    WorkerPlugin,
    get_worker,
)
from distributed.client import ClosedClientError

from transparse.core.errors import ClusterError, TransparseError
from transparse.core.progress import Progress

_JOBS_PER_THREAD = 3  # one running, one being sent, and one whose result is being returned
_THREAD_COUNT_REFRESH_SECONDS = 2


class WorkerPool[State]:
    def __init__(
        self, client: Client, create_state: Callable[[], State], progress: Progress
    ) -> None:
        self.client, self.create_state, self.progress = client, create_state, progress
        self.name = f"transparse-{uuid4().hex}"
        self.thread_count, self.refresh_time = -1, -float("inf")

    def __enter__(self) -> Self:
        with _wrap_cluster_errors():
            self.client.register_plugin(_CleanupPlugin(self.name, self.client.id), name=self.name)
            self.client.register_plugin(_StatePlugin(self.create_state), name=self.name)
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(ClusterError), _wrap_cluster_errors():
            if self.client.status == "running":
                self.client.unregister_scheduler_plugin(self.name)
                self.client.unregister_worker_plugin(self.name)

    def map[Job, Result](
        self, function: Callable[[State, Job], Result], jobs: Iterable[Job]
    ) -> Generator[Result]:
        """Yield `function(state, job)` in order. Few jobs are in flight, so memory is bounded."""
        pending: deque[Future[Any]] = deque()
        try:
            for job in jobs:
                # As bytes, the job passes through the scheduler without being deserialized.
                task, key = cloudpickle.dumps((function, job)), f"transparse-{uuid4().hex}"
                with _wrap_cluster_errors():
                    pending.append(self.client.submit(_run_job, self.name, task, key=key))
                while len(pending) > _JOBS_PER_THREAD * self._get_thread_count():
                    yield _get_result(pending.popleft())
            while pending:
                yield _get_result(pending.popleft())
        finally:
            for future in pending:
                future.release()

    def _get_thread_count(self) -> int:
        """Query the count periodically, since workers may join or leave."""
        if time.monotonic() > self.refresh_time + _THREAD_COUNT_REFRESH_SECONDS:
            with _wrap_cluster_errors():
                thread_count = sum(self.client.nthreads().values())
            if not thread_count and self.thread_count:
                self.progress.log_message("The cluster has no workers; waiting for one.")
            self.thread_count, self.refresh_time = thread_count, time.monotonic()
        return max(self.thread_count, 1)


class _StatePlugin(WorkerPlugin):
    """Holds a worker's state. The scheduler sends it to each worker that joins or restarts."""

    def __init__(self, create_state: Callable[[], Any]) -> None:
        self.create_state: Callable[[], Any] | None = create_state

    def setup(self, worker: object) -> None:
        self.lock = threading.Lock()

    def get_state(self) -> Any:
        """The first job creates the state, since `setup` would block the worker's heartbeat."""
        with self.lock:
            if self.create_state:
                self.state, self.create_state = self.create_state(), None
        return self.state


class _CleanupPlugin(SchedulerPlugin):
    """Frees the workers' state if the client is killed, since a cluster may run for months."""

    def __init__(self, name: str, client_id: str) -> None:
        self.name, self.client_id = name, client_id

    def remove_client(self, scheduler: Scheduler, client: str) -> None:
        if client == self.client_id:
            scheduler.remove_plugin(self.name)
            self.task = asyncio.create_task(scheduler.unregister_worker_plugin(None, self.name))


def _run_job(plugin_name: str, task: bytes) -> object:
    """Runs on a worker. A user error is returned, since Dask logs a traceback for a raised one."""
    function, job = cloudpickle.loads(task)
    try:
        plugin: Any = get_worker().plugins[plugin_name]
        return function(plugin.get_state(), job)
    except TransparseError as error:
        return error


def _get_result(future: "Future[Any]") -> Any:
    with _wrap_cluster_errors():
        result = future.result()
    future.release()
    if isinstance(result, TransparseError):
        raise result
    return result


@contextmanager
def _wrap_cluster_errors() -> Iterator[None]:
    try:
        yield
    except KilledWorker as error:
        raise ClusterError(
            "workers repeatedly terminated on one job, probably because they ran out of memory"
        ) from error
    except ImportError as error:
        raise ClusterError(
            f"the cluster needs the same packages as this machine: {error}"
        ) from error
    except (CancelledError, ClosedClientError, OSError) as error:
        raise ClusterError(f"the cluster failed: {error}") from error
