"""Reading the files of a directory or an archive, without unpacking it."""

__lazy_modules__ = ["tarfile", "zipfile"]

import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from io import BufferedReader
from pathlib import Path
from typing import Any, NamedTuple, cast

from transparse.core.errors import InputError
from transparse.core.file_io import (
    READ_ERRORS,
    STANDARD_STREAM,
    PathLike,
    format_os_error,
    open_input,
)

_MAX_MEMBERS = 1_000_000
_MAX_HEADER_BYTES = 2**16  # tarfile reads a long name or an extended header into memory
_ZIP_SIGNATURE = b"PK"
_TAR_SIGNATURE, _TAR_SIGNATURE_OFFSET = b"ustar", 257


class Member(NamedTuple):
    """An open file. `stream` is valid until the next member is requested."""

    source_name: str  # for error messages
    stream: BufferedReader
    is_in_collection: bool = True


def list_files(path: PathLike, pattern: re.Pattern[str]) -> list[PathLike]:
    """Return the files under the directory `path` that `pattern` selects, or else `path` itself."""
    if not _is_directory(path):
        return [path]
    files = sorted(Path(path).rglob("*"))
    return [file for file in files if _is_selected(pattern, file.as_posix()) and file.is_file()]


def iterate_members(path: PathLike, pattern: re.Pattern[str]) -> Iterator[Member]:
    """Yield the files in a directory, a zip or a tar archive whose paths match `pattern`.

    Any other `path` is yielded itself, whatever its name. Hidden files are skipped.
    Read the streams inside `wrap_archive_errors`.
    """
    is_selected = partial(_is_selected, pattern)
    if _is_directory(path):
        for file in list_files(path, pattern):
            with open_input(file) as stream:
                yield Member(str(file), stream)
        return
    with open_input(path) as stream:
        prefix = stream.peek(tarfile.BLOCKSIZE)
        if prefix.startswith(_TAR_SIGNATURE, _TAR_SIGNATURE_OFFSET):
            for name, member_stream in _iterate_tar_files(stream):
                if is_selected(name):
                    yield Member(f"{path}/{name}", member_stream)
        elif prefix.startswith(_ZIP_SIGNATURE) and stream.seekable() and zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as zip_file:
                for name in filter(is_selected, zip_file.namelist()):
                    with BufferedReader(cast(Any, zip_file.open(name))) as member_stream:
                        yield Member(f"{path}/{name}", member_stream)
        else:
            yield Member("<stdin>" if path == STANDARD_STREAM else str(path), stream, False)


def _iterate_tar_files(stream: BufferedReader) -> Iterator[tuple[str, BufferedReader]]:
    class BoundedTarInfo(tarfile.TarInfo):  # defined here, so that tarfile is imported lazily
        def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
            """tarfile's hook for subclasses, called before it reads what follows a header."""
            if self.size > _MAX_HEADER_BYTES and not self.isfile():
                raise tarfile.TarError(f"a header may have at most {_MAX_HEADER_BYTES:,} bytes")
            return super()._proc_member(archive)  # type: ignore[misc]

    with tarfile.open(fileobj=stream, mode="r|", tarinfo=BoundedTarInfo) as archive:
        for index, entry in enumerate(archive):
            if index == _MAX_MEMBERS:
                raise tarfile.TarError(f"an archive may have at most {_MAX_MEMBERS:,} members")
            if entry.isfile():
                yield entry.name, cast(BufferedReader, archive.extractfile(entry))


def _is_directory(path: PathLike) -> bool:
    return path != STANDARD_STREAM and Path(path).is_dir()


def _is_selected(pattern: re.Pattern[str], name: str) -> bool:
    return not name.rpartition("/")[2].startswith(".") and pattern.fullmatch(name) is not None


@contextmanager
def wrap_archive_errors(path: PathLike) -> Iterator[None]:
    """Raise `InputError` for a missing, damaged or encrypted archive."""
    archive_errors = tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, RuntimeError
    try:
        yield
    except (*READ_ERRORS, *archive_errors) as error:
        raise InputError(f"{path}: can't read: {format_os_error(error)}") from error
