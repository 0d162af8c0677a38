"""Reading small, manually edited files: configs, label maps and feature models."""

import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from transparse.core.errors import InputError
from transparse.core.file_io import PathLike, count_lines_before_error, format_os_error

_MAX_FILE_BYTES = 2**20
# tomllib's memory use is quadratic in the number of parts of a dotted key.
_DEEP_KEY = re.compile(r"^(?:[^.=#\n]*+\.){100}", re.MULTILINE)


def read_small_file(path: PathLike) -> bytes:
    try:
        with Path(path).open("rb") as stream:
            content = stream.read(_MAX_FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: can't read: {format_os_error(error)}") from error
    if len(content) > _MAX_FILE_BYTES:
        raise InputError(f"{path}: the file may have at most {_MAX_FILE_BYTES:,} bytes")
    return content


def decode_text(content: bytes, path: PathLike) -> str:
    """Decode UTF-8 and convert every line ending to `\\n`. `path` is for the error message."""
    try:
        return content.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeError as error:  # the message omits `--encoding`, which applies only to corpora
        line_number = 1 + count_lines_before_error(error)
        raise InputError(
            f"{path}:{line_number}: this is not UTF-8 text; save it as UTF-8"
        ) from None


def read_toml(path: PathLike) -> dict[str, Any]:
    text = decode_text(read_small_file(path), path)
    with suppress(RecursionError):
        try:
            if not _DEEP_KEY.search(text):
                return tomllib.loads(text)
        except ValueError as error:
            raise InputError(f"{path}: bad TOML: {error}") from None
    raise InputError(f"{path}: bad TOML: it is nested too deeply")
