"""The overhead of a Dask cluster over a single process, extrapolated to a billion words.

python -m experiments.benchmark.cluster MODEL INPUT
"""

import json
import math
import time
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import click
import psutil

import transparse
from transparse.inference.cluster.connection import connect_to_cluster

BILLION = 10**9
WORKER_COUNTS = (1, 4, 16, 64)
ROUND_COUNT = 3


class Timing(NamedTuple):
    """In seconds. `client` is this process, which also runs a local cluster's scheduler."""

    wall: float
    client: float
    workers: float


def measure_time(function: Callable[[], object], workers: list[psutil.Process]) -> Timing:
    def read_clocks() -> tuple[float, float, float]:
        cpu_seconds = sum(sum(worker.cpu_times()[:2]) for worker in workers)
        return time.perf_counter(), time.process_time(), cpu_seconds

    before = read_clocks()
    function()
    return Timing(*(after - start for start, after in zip(before, read_clocks(), strict=True)))


def measure_per_word(
    parse: Callable[[Path], Timing], tiny_path: Path, large_path: Path, word_count: int
) -> Timing:
    """Subtract a run on one sentence, since every run also loads the model."""
    return Timing(
        *(
            (total - fixed) / word_count
            for total, fixed in zip(parse(large_path), parse(tiny_path), strict=True)
        )
    )


def measure_cluster(
    model: Path, source: Path, seconds: float, directory: Path
) -> dict[str, object]:
    # The files get the input's compression, since the client does that work.
    tiny_path, large_path, local_output, cluster_output = (
        directory / f"{name}{source.suffix}" for name in ("tiny", "large", "local", "cluster")
    )
    sentences = list(transparse.read(source))
    transparse.write(islice(sentences, 1), tiny_path)

    def parse_locally(path: Path) -> Timing:
        return measure_time(
            partial(transparse.parse_files, model, path, local_output, threads=1), []
        )

    parse_locally(tiny_path)  # warm up the kernel cache
    copies, local_load_seconds = 1, parse_locally(tiny_path).client
    while True:
        transparse.write(sentences * copies, large_path)
        if (cpu_seconds := parse_locally(large_path).client - local_load_seconds) > seconds * 2 / 3:
            break
        copies = math.ceil(copies * seconds / max(cpu_seconds, seconds / 10))
    word_count = sum(map(len, sentences)) * copies - len(sentences[0])
    del sentences

    start = time.perf_counter()
    with connect_to_cluster("local", 1) as client:
        start_seconds = time.perf_counter() - start
        workers = [psutil.Process(pid) for pid in client.run(lambda: psutil.Process().pid).values()]

        def parse_on_cluster(path: Path) -> Timing:
            return measure_time(
                partial(transparse.parse_files, model, path, cluster_output, cluster=client),
                workers,
            )

        idle_bytes, load_seconds = workers[0].memory_info().rss, parse_on_cluster(tiny_path).wall
        loaded_bytes = workers[0].memory_info().rss
        rounds = [
            [
                measure_per_word(parse, tiny_path, large_path, word_count)
                for parse in (parse_locally, parse_on_cluster)
            ]
            for _ in range(ROUND_COUNT)
        ]
        busy_bytes = workers[0].memory_info().rss
        idle = measure_time(partial(time.sleep, 2), workers)
    local, cluster = (
        Timing(*map(median, zip(*timings, strict=True))) for timings in zip(*rounds, strict=True)
    )

    # Subtract the client's idle CPU time, which does not grow with the worker count.
    client_seconds = max(
        cluster.client - cluster.wall * idle.client / idle.wall, cluster.client / 100
    )

    def estimate_wall_hours(worker_count: int) -> float:
        # All words pass through the one client.
        bottleneck_seconds = max(cluster.workers / worker_count, client_seconds)
        return round((start_seconds + load_seconds + BILLION * bottleneck_seconds) / 3600, 3)

    return {
        "words": word_count,
        "worker_start_seconds": round(start_seconds, 2),
        "worker_load_seconds": round(load_seconds, 2),
        "worker_idle_mb": round(idle_bytes / 1e6),
        "worker_loaded_mb": round(loaded_bytes / 1e6),
        "worker_busy_mb": round(busy_bytes / 1e6),
        "single_microseconds_per_word": round(local.client * 1e6, 3),
        "worker_microseconds_per_word": round(cluster.workers * 1e6, 3),
        "client_microseconds_per_word": round(cluster.client * 1e6, 3),
        "overhead_fraction": round(1 - local.client / (cluster.workers + cluster.client), 3),
        "max_workers_per_client": round(cluster.workers / client_seconds, 1),
        "billion_words": {
            "single_core_hours": round(BILLION * local.client / 3600, 3),
            "cluster_core_hours": round(BILLION * (cluster.workers + cluster.client) / 3600, 3),
            "wall_hours_by_workers": {
                worker_count: estimate_wall_hours(worker_count) for worker_count in WORKER_COUNTS
            },
        },
    }


@click.command(help=__doc__)
@click.argument("model", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument(
    "input_path", metavar="INPUT", type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@click.option("--seconds", default=5.0, help="INPUT is repeated until one parse takes about this.")
def main(model: Path, input_path: Path, seconds: float) -> None:
    with TemporaryDirectory() as directory:
        click.echo(
            json.dumps(measure_cluster(model, input_path, seconds, Path(directory)), indent=1)
        )


if __name__ == "__main__":
    main()
