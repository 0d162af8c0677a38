"""SHA-256 digests that tell whether stored results came from the same data and options.

They are stored in manifests, journals and checkpoints. If their bytes change, runs can't resume.
"""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from transparse.core.errors import InputError
from transparse.core.file_io import PathLike, format_os_error


def compute_signature(value: object, serialize: Callable[[Any], str] = json.dumps) -> str:
    """Return the hexadecimal digest of `serialize(value)`."""
    return hashlib.sha256(serialize(value).encode()).hexdigest()


def compute_file_digest(path: PathLike) -> str:
    """Return the hexadecimal digest of a file's content."""
    try:
        with Path(path).open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{path}: can't read: {format_os_error(error)}") from error
