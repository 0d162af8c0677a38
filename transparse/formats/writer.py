"""Writing sentences to files or standard output."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Literal

from xopen import xopen

from transparse.core.file_io import PathLike
from transparse.core.sentence import Sentence, validate_sentences
from transparse.core.terminal_escaping import escape_terminal_text
from transparse.formats import allennlp, jsonl, role_table
from transparse.formats.content_type import ContentType
from transparse.formats.detection import FORMATS
from transparse.formats.losses import convert_with_losses, warn_about_losses
from transparse.formats.output_guard import OutputGuard
from transparse.formats.record_formats import RECORD_FORMATS
from transparse.formats.sentence_conversion import (
    get_default_format,
)
from transparse.formats.serialization import encode_sentences

OUTPUT_FORMATS = [*FORMATS, *RECORD_FORMATS]

_COMPRESSION_BLOCK_BYTES = 2**17
_COMPRESSION_BY_SUFFIX: dict[str, Literal["gz", "bz2", "xz", "zst"]] = {
    ".gz": "gz",
    ".bz2": "bz2",
    ".xz": "xz",
    ".zst": "zst",
}
# The other formats use their names.
_SUFFIX_BY_FORMAT = {
    "dga": ".xml",
    "conllu-plus": ".conllup",
    "up2": ".conllup",
    allennlp.NAME: ".jsonl",
}
_FORMAT_BY_SUFFIX = {".jsonl": jsonl.NAME, ".csv": role_table.NAME}
_CONTENT_TYPES = {
    jsonl.NAME: ContentType.JSON_LINES,
    allennlp.NAME: ContentType.JSON_LINES,
    role_table.NAME: ContentType.ROLE_TABLE,
}


def write(
    sentences: Iterable[Sentence],
    path: PathLike,
    *,
    format: str | None = None,
    overwrite: bool = False,
) -> None:
    """Write sentences as UTF-8. A file is written atomically.

    Args:
        sentences: The sentences to write.
        path: The output file, or `-` for standard output. The suffixes `.gz`, `.bz2`, `.xz` and
            `.zst` select compression.
        format: The output format. A `ConversionWarning` counts the annotation that it drops. None
            selects `jsonl` or `csv` for a path with that suffix, and otherwise the first sentence's
            format, or `up2` if its spans need that.
        overwrite: Skip the checks that raise `OutputError` for an existing file.

    Raises:
        InputError: `format` is None, and a sentence would lose annotation in the format of the
            first.
        OutputError: `path` is not writable. Or the output would replace a model, replace a corpus
            by no sentences, or change or drop annotation in a file that `sentences` were read from.
    """
    format = format or get_format_from_name(path)
    guard, losses = OutputGuard(path, get_content_type(format), overwrite=overwrite), Counter[str]()

    def convert_and_count(sentence: Sentence) -> Sentence:
        to = format or get_default_format(sentence)
        converted, sentence_losses = convert_with_losses(sentence, to)
        losses.update(sentence_losses)
        return converted

    write_guarded(map(convert_and_count, validate_sentences(sentences)), guard, format)
    warn_about_losses(losses, format)


def write_guarded(sentences: Iterable[Sentence], guard: OutputGuard, format: str | None) -> None:
    """Write sentences that need no conversion, or only a lossless one, to `guard.path`."""
    write_encoded(encode_sentences(guard.track_inputs(sentences), format), guard)


def get_content_type(format: str | None) -> ContentType:
    return _CONTENT_TYPES.get(format or "", ContentType.CORPUS)


def get_format_suffix(format: str) -> str:
    """The file name extension of a format, with its dot."""
    return _SUFFIX_BY_FORMAT.get(format, f".{format}")


def split_compression_suffix(path: PathLike) -> tuple[Path, str]:
    """`a.conllu.gz` gives `a.conllu` and `.gz`. The suffix is empty for an uncompressed file."""
    path = Path(path)
    return (
        (path.with_suffix(""), path.suffix) if path.suffix in _COMPRESSION_BY_SUFFIX else (path, "")
    )


def get_format_from_name(path: PathLike) -> str | None:
    """Return the format that the suffix of `path` selects, or None."""
    return _FORMAT_BY_SUFFIX.get(split_compression_suffix(path)[0].suffix)


def write_k_best(
    analyses: Iterable[Sequence[tuple[Sentence, float]]], path: PathLike, *, overwrite: bool = False
) -> None:
    """Write k-best lists as JSON Lines, one object per sentence.

    Args:
        analyses: For each sentence, its (parse, score) pairs, as from `Parser.pipe_k_best`.
        path: The output file, or `-` for standard output.
        overwrite: Replace `path` even if it is a model or an input, or the output is empty.

    Raises:
        OutputError: `path` is not writable, or is protected and `overwrite` is false.
    """
    guard = OutputGuard(path, ContentType.JSON_LINES, overwrite=overwrite)

    def encode_line(k_best_list: Sequence[tuple[Sentence, float]]) -> bytes:
        origin = k_best_list[0][0].origin
        guard.add_input(origin.file if origin else None)
        return jsonl.format_k_best(k_best_list).encode()

    write_encoded(map(encode_line, analyses), guard)


def write_encoded(chunks: Iterable[bytes], guard: OutputGuard) -> None:
    """Write chunks of whole UTF-8 lines to `guard.path`. They are escaped for a terminal."""
    compression = _COMPRESSION_BY_SUFFIX.get(Path(guard.path).suffix)
    with guard.open() as raw_stream:
        if raw_stream.isatty():
            is_json = guard.content_type is ContentType.JSON_LINES
            escape = partial(escape_terminal_text, multiline=True, is_json=is_json)
            chunks = (escape(chunk.decode()).encode() for chunk in chunks)
        stream = (
            xopen(raw_stream, "wb", format=compression, threads=0) if compression else raw_stream
        )
        try:
            for chunk in _regroup_into_blocks(chunks) if compression else chunks:
                stream.write(chunk)
        finally:
            if compression:
                stream.close()


def _regroup_into_blocks(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Regroup `chunks` into fixed-size blocks, because compressed bytes depend on write sizes."""
    buffer = bytearray()
    for chunk in chunks:
        buffer += chunk
        while len(buffer) >= _COMPRESSION_BLOCK_BYTES:
            yield bytes(buffer[:_COMPRESSION_BLOCK_BYTES])
            del buffer[:_COMPRESSION_BLOCK_BYTES]
    yield bytes(buffer)
