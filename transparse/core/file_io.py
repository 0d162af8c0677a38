"""Opening input files with transparent decompression, and writing output files atomically."""

__lazy_modules__ = ["xopen"]

import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import BufferedReader, RawIOBase
from pathlib import Path
from typing import Any, BinaryIO, TextIO, cast

from xopen import xopen

from transparse.core.errors import OutputError
from transparse.core.termination import ensure_cleanup

PathLike = str | os.PathLike[str]

STANDARD_STREAM = "-"
_BUFFER_BYTES = 2**18
READ_ERRORS = (OSError, EOFError)
# xopen takes `BZh` alone for bzip2, whose header continues with a level and a block or end marker.
_TEXT_LIKE_BZIP2 = re.compile(rb"BZh(?![1-9](?:1AY&SY|\x17rE8P\x90))")


def format_os_error(error: Exception) -> str:
    """Return the message of `error` without its error number and path."""
    return getattr(error, "strerror", None) or str(error)


def _require_stream(stream: TextIO | None) -> TextIO:
    """`sys.stdin` or `sys.stdout` is None if the process started with that descriptor closed."""
    if stream is None:
        raise OSError("it is closed")
    return stream


@contextmanager
def open_input(path: PathLike) -> Iterator[BufferedReader]:
    """Open a file or standard input, decompressing if needed. Standard input is not closed."""
    with ExitStack() as stack:
        file = (
            _require_stream(sys.stdin)
            if path == STANDARD_STREAM
            else stack.enter_context(Path(path).open("rb", 0))
        )
        # xopen trusts a file name's extension over the content, so it gets a stream with no name.
        raw_stream = stack.enter_context(open(file.fileno(), "rb", _BUFFER_BYTES, closefd=False))
        is_text = _TEXT_LIKE_BZIP2.match(cast(BufferedReader, raw_stream).peek())
        stream = raw_stream if is_text else stack.enter_context(xopen(raw_stream, "rb", threads=0))
        yield (
            cast(BufferedReader, raw_stream)
            if stream is raw_stream
            else BufferedReader(_Decompressor(cast(BufferedReader, stream)))
        )


class _Decompressor(RawIOBase):
    """Reports corrupt data as OSError. Each of xopen's backends has its own exception class."""

    def __init__(self, stream: BufferedReader) -> None:
        self._stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return self._stream.readinto(buffer)
        except Exception as error:
            raise OSError(format_os_error(error)) from error


def count_lines_before_error(error: UnicodeError) -> int:
    """Return the number of line feeds that precede `error` in the chunk being decoded."""
    return getattr(error, "object", b"")[: getattr(error, "start", 0)].count(b"\n")


@contextmanager
def open_atomic_write(path: PathLike) -> Iterator[BinaryIO]:
    """Write to a temporary file beside `path`, and rename it only if the block succeeds."""
    try:
        if path == STANDARD_STREAM:
            yield _require_stream(sys.stdout).buffer
            sys.stdout.buffer.flush()
            return
        if str(path).endswith(("/", os.sep)) or (Path(path).exists() and not Path(path).is_file()):
            with open(path, "wb") as stream:  # noqa: PTH123 (a device can't be replaced)
                yield stream
            return
        target = Path(path).resolve()  # replace a symbolic link's target, not the link
        temporary_path = target.with_name(f".{os.urandom(6).hex()}.partial")
        with ensure_cleanup(lambda: temporary_path.unlink(missing_ok=True)):
            with temporary_path.open("xb", _BUFFER_BYTES) as stream:
                if target.exists():
                    target.open("ab").close()  # a rename would ignore write protection
                    shutil.copymode(target, temporary_path)
                yield stream
            # Without fsync, a power failure after the rename could leave an empty file.
            # The file is reopened, since a library may have written to it by path.
            with temporary_path.open("ab") as stream:
                os.fsync(stream.fileno())
            temporary_path.replace(target)
    except BrokenPipeError:
        raise
    except (OSError, UnicodeEncodeError) as error:
        name = "<stdout>" if path == STANDARD_STREAM else path
        raise OutputError(f"{name}: can't write: {format_os_error(error)}") from error


def check_writable(path: PathLike) -> None:
    """Raise `OutputError` if `path` is not writable. Call this before long computations."""
    if not Path(path).is_fifo():  # a trial write would send EOF to the FIFO's reader
        with suppress(_TrialWriteAborted), open_atomic_write(path):
            raise _TrialWriteAborted


class _TrialWriteAborted(Exception):
    """Aborts a trial write, so that the temporary file is deleted."""
