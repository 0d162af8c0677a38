"""Splitting an input file into the units that a cluster worker parses."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from transparse.core.file_io import PathLike
from transparse.core.sentence import Sentence
from transparse.formats.reader import read_chunks
from transparse.formats.stream_reader import Chunk

CHUNK_BYTES = 2**21


class WorkUnit(NamedTuple):
    """Consecutive chunks of one file."""

    chunks: list[Chunk]
    is_first: bool
    is_last: bool

    def read_sentences(self) -> Iterator[Sentence]:
        for chunk in self.chunks:
            yield from chunk.read_sentences()


def read_work_units(path: PathLike, read_options: dict[str, Any]) -> Iterator[WorkUnit]:
    """Yield one unit per chunk, except that the last unit has the last two chunks.

    The last chunk alone may be too short for `ColumnValidator` to judge.
    """
    buffered_chunks: list[Chunk] = []
    is_first = True
    for chunk in read_chunks(path, size=CHUNK_BYTES, **read_options):
        buffered_chunks.append(chunk)
        if len(buffered_chunks) > 2:
            yield WorkUnit([buffered_chunks.pop(0)], is_first, is_last=False)
            is_first = False
    yield WorkUnit(buffered_chunks, is_first, is_last=True)
