"""Splitting a stream of sentences into batches, and running the batches on a thread pool.

A window is a run of consecutive sentences. It is sorted by length into batches, and its results
are put back in input order. Neither windows nor batches depend on the thread count.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import chain
from typing import Any

from transparse.core.batching import batch_by_length
from transparse.core.cgroups import read_cpu_limits
from transparse.core.options import validate_integer
from transparse.core.sentence import Sentence
from transparse.decoding.scorer_protocol import Scorer

type ThreadPool = ThreadPoolExecutor | None  # None: the calling thread does the work
type _BatchFunction[T] = Callable[[list[Sentence]], Sequence[T]]

# A larger window makes the sentence lengths in each batch more uniform, so padding shrinks.
_BATCHES_PER_WINDOW = 5
_MAX_THREADS = 1024


def resolve_thread_count(threads: int | None) -> int:
    """Validate `threads`. None means the cores that this process's affinity and cgroup allow."""
    if threads is None:
        has_affinity = hasattr(os, "sched_getaffinity")
        core_count = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
        return min([core_count, *read_cpu_limits()])
    return validate_integer("threads", threads, 1, _MAX_THREADS)


def create_thread_pool(threads: int | None) -> ThreadPool:
    """Create the pool that all stages of one parse share. Its threads exit when it is freed."""
    thread_count = resolve_thread_count(threads)
    return ThreadPoolExecutor(thread_count) if thread_count > 1 else None


def get_window_word_count(scorer: Scorer) -> int:
    return _BATCHES_PER_WINDOW * scorer.batch_words


def run_batches[T](
    function: _BatchFunction[T],
    windows: Iterable[list[Sentence]],
    scorer: Scorer,
    beam: int,
    pool: ThreadPool,
) -> Iterator[T]:
    """Lazily apply `function` to batches of each window, and yield the results in input order.

    Each result replaces its sentence in the window's list. An empty sentence joins no batch, and
    is yielded unchanged. `scorer` and `beam` determine the batch size.
    """
    batch_words = 2 * scorer.batch_words // (beam + 1)  # on average, a beam is about half full
    results = (
        _run_in_pool(function, windows, batch_words, pool)
        if pool
        else _run_serially(function, windows, batch_words)
    )
    return chain.from_iterable(results)


def _run_serially(
    function: _BatchFunction[Any], windows: Iterable[list[Sentence]], batch_words: int
) -> Iterator[list[Any]]:
    for window in windows:
        for indices in _split_into_batches(window, batch_words):
            _run_batch(function, window, indices)
        yield window


def _run_in_pool(
    function: _BatchFunction[Any],
    windows: Iterable[list[Sentence]],
    batch_words: int,
    pool: ThreadPoolExecutor,
) -> Iterator[list[Any]]:
    pending: deque[tuple[list[Sentence], list[Future[None]]]] = deque()

    def wait_for_oldest_window() -> list[Sentence]:
        window, futures = pending[0]
        for future in futures:
            future.result()
        pending.popleft()
        return window

    try:
        for window in windows:
            batches = _split_into_batches(window, batch_words)
            futures = [pool.submit(_run_batch, function, window, indices) for indices in batches]
            pending.append((window, futures))
            if len(pending) > 1:  # one window is parsed while another is read or written
                yield wait_for_oldest_window()
        while pending:
            yield wait_for_oldest_window()
    finally:
        wait([future for _, futures in pending for future in futures if not future.cancel()])


def _split_into_batches(window: list[Sentence], batch_words: int) -> list[list[int]]:
    """Return batches of the indices of the non-empty sentences."""
    lengths = [sentence.columns.row_count for sentence in window]
    batches = (
        [index for index in batch if lengths[index]]
        for batch in batch_by_length(lengths, batch_words)
    )
    return list(filter(None, batches))


def _run_batch(function: _BatchFunction[Any], window: list[Any], indices: list[int]) -> None:
    results = function([window[index] for index in indices])
    for index, result in zip(indices, results, strict=True):
        window[index] = result
