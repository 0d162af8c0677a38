"""The default names of a model and of the files beside it.

A run holds a lock on its default name, so that a concurrent run takes the next one. The operating
system releases the lock if the run is killed, and the next run reuses the lock file.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from transparse.core.errors import OutputError
from transparse.core.file_io import format_os_error
from transparse.core.termination import ensure_cleanup

# Appended to the model's path.
CHECKPOINT_SUFFIX = ".checkpoint"
LOG_SUFFIX = ".log.jsonl"
UNFINISHED_SUFFIX = ".unfinished"


@contextmanager
def reserve_model_name(system: str, *, is_resumed: bool = False) -> Iterator[str]:
    """Yield `find_model_name`'s choice among the names that no other run holds, and hold it."""
    busy_names: set[str] = set()
    while True:
        name = find_model_name(system, is_resumed=is_resumed, busy_names=busy_names)
        with _try_lock(name) as is_locked:
            # Look again under the lock, because its previous holder may have just saved a model.
            if is_locked and name == find_model_name(
                system, is_resumed=is_resumed, busy_names=busy_names
            ):
                yield name
                return
        if not is_locked:
            if is_resumed and Path(name + CHECKPOINT_SUFFIX).exists():
                raise OutputError(f"{name} is still being trained; name the run to resume with -o")
            busy_names.add(name)


def find_model_name(
    system: str, *, is_resumed: bool = False, busy_names: Collection[str] = ()
) -> str:
    """Return the first default name that has neither a model nor a checkpoint, and is not busy.

    With `is_resumed`, return the last name before it that has a checkpoint, if there is one.
    """
    resumable_names = []
    for number in count(1):
        name = f"{system}-{number}.model" if number > 1 else f"{system}.model"
        if Path(name + CHECKPOINT_SUFFIX).exists():
            resumable_names.append(name)
        elif not Path(name).exists() and name not in busy_names:
            break
    return resumable_names[-1] if is_resumed and resumable_names else name


@contextmanager
def _try_lock(name: str) -> Iterator[bool]:
    """Yield whether this process got the lock on `name`, without waiting for it."""
    lock_path = Path(f".{name}.lock").absolute()
    lock = FileLock(lock_path, blocking=False, thread_local=False)

    def release_lock() -> None:
        if lock.is_locked:
            # Unlink first: filelock then makes a contender that opened the old file retry.
            with suppress(OSError):  # Windows can't unlink an open file; `release` does it there
                lock_path.unlink()
            lock.release()

    with ensure_cleanup(release_lock):
        try:
            with suppress(Timeout):
                lock.acquire()
        except OSError as error:
            raise OutputError(f"{name}: can't write: {format_os_error(error)}") from error
        yield lock.is_locked
