"""Parsing files on a Dask cluster. The output has the same bytes as that of `LocalRunner`."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from transparse.core.errors import InputError, TransparseError
from transparse.core.file_io import PathLike
from transparse.core.progress import Progress, ProgressCallback
from transparse.decoding.batch_decoder import BatchDecoder
from transparse.formats.text.reader import TextTokenizer
from transparse.inference.bulk.local_runner import FileJob, LocalRunner, RunSettings
from transparse.inference.bulk.statistics import ParseStatistics
from transparse.inference.bulk.work_units import WorkUnit, read_work_units
from transparse.inference.cluster import ClusterSpec, open_worker_pool
from transparse.inference.model_file import load_systems, load_text_components
from transparse.inference.text_parsing import create_text_tokenizer


class _UnitResult(NamedTuple):
    output: bytes | InputError
    statistics: ParseStatistics
    is_last: bool  # of its file


class ClusterRunner:
    """This process splits the inputs and joins the outputs, so workers need no file access."""

    def __init__(
        self,
        model_paths: Sequence[PathLike],
        settings: RunSettings,
        cluster: ClusterSpec,
        local_worker_count: int,
        progress: Progress,
    ) -> None:
        tokenizer = _load_tokenizer(model_paths, settings)
        self.read_options = settings.read_options | {"tokenizer": tokenizer}
        self._model_paths, self._settings = model_paths, settings
        models = [(os.fspath(path), Path(path).read_bytes()) for path in model_paths]
        create_runner = partial(_create_worker_runner, models, settings)
        self._open_pool = partial(
            open_worker_pool, cluster, create_runner, local_worker_count, progress
        )

    @cached_property
    def output_format(self) -> str | None:
        """As in `LocalRunner`. It is lazy, because loading the systems needs their plug-ins."""
        systems = chain.from_iterable(map(load_systems, self._model_paths))
        columns = {name for system in systems for name in system.predicted_columns}
        return self._settings.get_output_format(columns)

    def parse_file(self, job: FileJob, advance: ProgressCallback) -> None:
        self.parse_files([job], advance)

    def parse_files(self, jobs: Iterable[FileJob], advance: ProgressCallback) -> None:
        """Parse the files in order. Later files are submitted while earlier ones are written."""
        jobs = iter(jobs)
        if (first_job := next(jobs, None)) is None:
            return  # without starting a cluster
        active_jobs: deque[FileJob] = deque()  # those whose `write` has not returned

        def read_all_units() -> Iterator[WorkUnit | InputError]:
            for job in chain([first_job], jobs):
                active_jobs.append(job)
                yield from self._read_units(job.path, is_cancelled=lambda: not active_jobs)

        with (
            self._open_pool() as pool,
            closing(pool.map(_parse_work_unit, read_all_units())) as results,
        ):
            for first_result in results:
                job, file_results = active_jobs[0], _take_file_results(first_result, results)
                job.write(_join_outputs(file_results, job.statistics, advance))
                active_jobs.popleft()
                deque(file_results, maxlen=0)  # discard the rest, if `write` stopped early

    def _read_units(
        self, path: PathLike, is_cancelled: Callable[[], bool]
    ) -> Iterator[WorkUnit | InputError]:
        """End with a unit that `is_last`, or with an error, so that errors keep their order."""
        try:
            for unit in read_work_units(path, self.read_options):
                if is_cancelled():
                    yield WorkUnit([], is_first=False, is_last=True)
                    return
                yield unit
        except InputError as error:
            yield error


def _take_file_results(result: _UnitResult, rest: Iterator[_UnitResult]) -> Iterator[_UnitResult]:
    yield result
    while not result.is_last:
        yield (result := next(rest))


def _join_outputs(
    results: Iterable[_UnitResult], statistics: ParseStatistics, advance: ProgressCallback
) -> Iterator[bytes]:
    for result in results:
        if isinstance(result.output, InputError):
            raise result.output
        statistics.merge(result.statistics)
        advance(result.statistics.words)
        yield result.output


def _load_tokenizer(model_paths: Sequence[PathLike], settings: RunSettings) -> TextTokenizer:
    """Return what `Chain.create_tokenizer` would, without loading the parsers in this process."""
    tokenizers, languages, normalizations = zip(
        *map(load_text_components, model_paths), strict=True
    )
    learned = next(filter(None, tokenizers), None)
    return create_text_tokenizer(
        BatchDecoder(learned.system, learned.scorer) if learned else None,
        next(filter(None, [settings.read_options["language"], *languages]), None),
        normalizations[0],
        settings.exceptions,
    )


def _create_worker_runner(models: list[tuple[str, bytes]], settings: RunSettings) -> LocalRunner:
    """Runs once on each worker. `models` has each model file's path on the client, and content."""
    with TemporaryDirectory() as directory:
        client_paths = {}
        for index, (client_path, content) in enumerate(models):
            path = Path(directory, f"{index}.model")
            path.write_bytes(content)
            client_paths[path] = client_path
        try:
            return LocalRunner(list(client_paths), settings, threads=1)
        except TransparseError as error:
            message = str(error)
            for path, client_path in client_paths.items():
                message = message.replace(str(path), client_path)
            raise type(error)(message) from None


def _parse_work_unit(runner: LocalRunner, unit: WorkUnit | InputError) -> _UnitResult:
    """Runs on one thread of a worker."""
    statistics = ParseStatistics()
    if isinstance(unit, InputError):
        return _UnitResult(unit, statistics, is_last=True)
    try:
        results = runner.parse_sentences(unit.read_sentences(), statistics, lambda word_count: None)
        output = b"".join(runner.encode_results(results, statistics, unit.is_first, unit.is_last))
    except InputError as error:
        return _UnitResult(error, statistics, unit.is_last)
    return _UnitResult(output, statistics, unit.is_last)
