"""Reading sentences from an open stream, in chunks that another process can parse."""

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence
from io import BufferedReader, IncrementalNewlineDecoder, TextIOWrapper
from itertools import chain
from typing import NamedTuple

from transparse.core.batching import split_into_windows
from transparse.core.errors import InputError, OptionError
from transparse.core.file_io import count_lines_before_error
from transparse.core.sentence import Sentence
from transparse.formats import dga, tabular_parser
from transparse.formats.base import TabularFormat
from transparse.formats.chunking import split_into_chunks
from transparse.formats.detection import detect_format

_UTF8_CODEC = "utf-8-sig"
_PEEK_BYTES = 1000
CHUNK_BYTES = 2**16
_BYTES_PER_WORD = 64  # approximate size of a word line
_XML_START = re.compile(r"\s*<(\?xml|!DOCTYPE|!--|DGAdoc)")


class _TabularChunk(NamedTuple):
    """Unparsed sentences of a tabular format. `line_number` is that of the first line."""

    text: str
    format: TabularFormat
    source_name: str
    line_number: int

    def read_sentences(self) -> Iterator[Sentence]:
        return tabular_parser.parse_sentences(*self)


class _ParsedChunk(NamedTuple):
    """Sentences that are already parsed."""

    sentences: Sequence[Sentence]

    def read_sentences(self) -> Iterator[Sentence]:
        return iter(self.sentences)


# Consecutive sentences of a file. A chunk can be sent to another process and parsed there.
Chunk = _TabularChunk | _ParsedChunk


def read_stream(
    stream: BufferedReader, source_name: str, format: str | None = None, encoding: str = "utf-8"
) -> Iterator[Sentence]:
    """Yield the sentences of a corpus. `source_name` is the file's name in error messages."""
    for chunk in read_stream_chunks(stream, source_name, format, encoding, CHUNK_BYTES):
        yield from chunk.read_sentences()


def read_stream_chunks(
    stream: BufferedReader, source_name: str, format: str | None, encoding: str, size: int
) -> Iterator[Chunk]:
    codec = resolve_codec(encoding)
    prefix = stream.peek(_PEEK_BYTES)[:_PEEK_BYTES].decode(codec, "ignore")
    if format == dga.Dga.name or (format is None and _XML_START.match(prefix)):
        # XML declares its encoding, but an explicit `encoding` overrides it.
        source = stream if codec == _UTF8_CODEC else TextIOWrapper(stream, codec)
        yield from create_parsed_chunks(dga.read_dga(source, source_name), size)
    else:
        newline_decoder = IncrementalNewlineDecoder(None, translate=True)
        text_blocks = map(
            newline_decoder.decode, decode_stream(stream, source_name, codec, encoding)
        )
        yield from _create_tabular_chunks(
            split_into_chunks(text_blocks, source_name, size), source_name, format
        )


def create_parsed_chunks(sentences: Iterable[Sentence], size: int) -> Iterator[Chunk]:
    return map(_ParsedChunk, split_into_windows(sentences, size // _BYTES_PER_WORD))


def _create_tabular_chunks(
    text_chunks: Iterator[tuple[int, str]], source_name: str, requested_format: str | None
) -> Iterator[Chunk]:
    sampled_chunks: list[tuple[int, str]] = []

    def sample_blocks() -> Iterator[tabular_parser.Block]:
        for line_number, text in text_chunks:
            sampled_chunks.append((line_number, text))
            yield from tabular_parser.split_blocks(text, line_number)
            if (
                sum(len(text) for _, text in sampled_chunks)
                > tabular_parser.MAX_SENTENCE_CHARACTERS
            ):
                return

    format = detect_format(sample_blocks(), source_name, requested_format)
    for line_number, text in chain(sampled_chunks, text_chunks):
        yield _TabularChunk(text, format, source_name, line_number)


def resolve_codec(encoding: str) -> str:
    try:
        "a".encode(encoding, "ignore")  # some codecs, such as hex and idna, are not for text
        return _UTF8_CODEC if codecs.lookup(encoding).name == "utf-8" else encoding
    except (LookupError, UnicodeError):
        raise OptionError(f"unknown text encoding {encoding!r}") from None


def decode_stream(
    stream: BufferedReader, source_name: str, codec: str, encoding: str
) -> Iterator[str]:
    line_number = 1
    try:
        for text_block in codecs.iterdecode(iter(lambda: stream.read(CHUNK_BYTES), b""), codec):
            line_number += text_block.count("\n")
            yield text_block
    except UnicodeError as error:
        raise InputError(
            f"{source_name}:{line_number + count_lines_before_error(error)}: "
            f"this is not {encoding} text; specify the file's encoding with --encoding"
        ) from None
