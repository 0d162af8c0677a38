"""Running jobs on the workers of a Dask cluster. Only the submodules import Dask."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING

from transparse.core.errors import create_missing_extra_error
from transparse.core.progress import Progress

if TYPE_CHECKING:
    from distributed import Client
    from distributed.deploy.cluster import Cluster

    from transparse.inference.cluster.worker_pool import WorkerPool

type ClusterSpec = str | Client | Cluster  # "local", a scheduler's address, or a Dask object

LOCAL_CLUSTER = "local"


def check_cluster(cluster: ClusterSpec | None) -> None:
    """Raise OptionError now if the `cluster` extra is missing, before any long computation."""
    # Dask generates a local cluster's TLS certificate with cryptography.
    modules = ["distributed", "cryptography"] if cluster == LOCAL_CLUSTER else ["distributed"]
    if cluster is not None and not all(map(find_spec, modules)):
        raise create_missing_extra_error("a cluster", "cluster")


@contextmanager
def open_worker_pool[State](
    cluster: ClusterSpec,
    create_state: Callable[[], State],
    local_worker_count: int,
    progress: Progress,
) -> Iterator["WorkerPool[State]"]:
    """Open a pool whose workers each call `create_state` once, and pass the result to all jobs."""
    from transparse.inference.cluster.connection import connect_to_cluster
    from transparse.inference.cluster.worker_pool import WorkerPool

    with (
        connect_to_cluster(cluster, local_worker_count) as client,
        WorkerPool(client, create_state, progress) as pool,
    ):
        yield pool
