"""Runs jobs in child processes, because the C solvers share one random state and ignore Ctrl-C."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import contextmanager
from contextvars import ContextVar
from multiprocessing import Pipe
from typing import Self

from loky import ProcessPoolExecutor  # its workers need no `__main__` guard

from transparse.core.errors import TrainingError
from transparse.core.progress import ProgressCallback
from transparse.core.termination import exit_with_parent

_SINGLE_THREAD_ENVIRONMENT = {
    **{f"{library}_NUM_THREADS": "1" for library in ("OMP", "MKL", "OPENBLAS", "BLIS", "NUMBA")},
    "VECLIB_MAXIMUM_THREADS": "1",
}


class ProcessPool:
    """Up to `max_workers` processes, which start on demand and are killed when the block exits."""

    def __init__(self, max_workers: int) -> None:
        self.max_workers, self.worker_count = max_workers, 0
        self.executor: ProcessPoolExecutor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop_workers()

    def run[Job, Result](
        self,
        function: Callable[[Job], Result],
        jobs: Sequence[Job],
        costs: Sequence[float],
        advance: ProgressCallback,
        memory_fractions: Sequence[float] | None = None,
    ) -> Iterator[tuple[int, Result]]:
        """Yield each job's index and result when it finishes, and call `advance` with its cost.

        Costlier jobs start first. Jobs run concurrently while their `memory_fractions` sum to at
        most 1.
        """
        if (worker_count := min(self.max_workers, len(jobs))) > self.worker_count:
            self._start_workers(worker_count)
        fractions = memory_fractions or [0] * len(jobs)
        order = sorted(range(len(jobs)), key=lambda index: -costs[index])
        queued = {index: jobs[index] for index in order}
        del jobs  # so that a finished job can be freed
        running: dict[Future[Result], int] = {}
        try:
            while self.executor and (queued or running):
                for index in list(queued):
                    total_fraction = sum(fractions[other] for other in (index, *running.values()))
                    if not running or (len(running) < worker_count and total_fraction <= 1):
                        running[self.executor.submit(function, queued.pop(index))] = index
                finished, _ = wait(running, timeout=0.5, return_when=FIRST_COMPLETED)
                advance(sum(costs[running[future]] for future in finished))
                yield from ((running.pop(future), future.result()) for future in finished)
        except (BrokenExecutor, MemoryError) as error:
            raise TrainingError(
                "the solver process terminated, probably out of memory; try --threads 1, "
                "a lower --max-weights or fewer features"
            ) from error

    def _start_workers(self, worker_count: int) -> None:
        self._stop_workers()
        self.parent_pipe = reader, _ = Pipe(duplex=False)
        self.executor = ProcessPoolExecutor(
            worker_count,
            initializer=exit_with_parent,
            initargs=(reader,),
            env=_SINGLE_THREAD_ENVIRONMENT,
        )
        self.worker_count = worker_count

    def _stop_workers(self) -> None:
        if self.executor:
            self.executor.shutdown(kill_workers=True)
            for connection in self.parent_pipe:
                connection.close()


_enclosing_pool: ContextVar[ProcessPool | None] = ContextVar("enclosing_pool", default=None)


@contextmanager
def open_shared_pool(max_workers: int) -> Iterator[ProcessPool]:
    """Yield the pool of an enclosing call, or a new one. A worker takes about a second to start."""
    if pool := _enclosing_pool.get():
        yield pool
        return
    with ProcessPool(max_workers) as pool:
        token = _enclosing_pool.set(pool)
        try:
            yield pool
        finally:
            _enclosing_pool.reset(token)
