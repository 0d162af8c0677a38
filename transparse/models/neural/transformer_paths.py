"""The directories of frozen transformers on this machine, recorded in the user's cache.

A model file has only a transformer's name and digest, so that it discloses no path.
"""

import os
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from transparse.core.errors import OutputError
from transparse.core.file_io import open_atomic_write


def record_directory(digest: str, directory: str) -> None:
    """Best effort: without a record, loading the model asks for `--bert`."""
    if get_recorded_directory(digest) != directory:
        path = _get_record_path(digest)
        with suppress(OSError, OutputError):
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
            with open_atomic_write(path) as stream:
                stream.write(os.fsencode(directory))


def get_recorded_directory(digest: str) -> str | None:
    try:
        return os.fsdecode(_get_record_path(digest).read_bytes())
    except OSError:
        return None


def _get_record_path(digest: str) -> Path:
    name = "".join(filter(str.isalnum, digest))  # `digest` may come from a model file
    return user_cache_path("transparse") / f"transformer-{name}.path"
