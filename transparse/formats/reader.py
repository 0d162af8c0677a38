"""Reading a file as a stream of sentences, without losing any of its content."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from transparse.core.errors import InputError, OptionError, format_unknown_name_message
from transparse.core.file_io import (
    READ_ERRORS,
    STANDARD_STREAM,
    PathLike,
    format_os_error,
    open_input,
)
from transparse.core.sentence import Sentence
from transparse.formats import dga
from transparse.formats.detection import FORMATS
from transparse.formats.stream_reader import (
    CHUNK_BYTES,
    Chunk,
    create_parsed_chunks,
    decode_stream,
    read_stream_chunks,
    resolve_codec,
)
from transparse.formats.text import TEXT_FORMATS, read_text
from transparse.formats.text.reader import TextTokenizer
from transparse.formats.text.rule_based import RuleBasedTokenizer
from transparse.formats.treebanks import get_split_files, is_treebank_name


def read(
    path: PathLike,
    *,
    format: str | None = None,
    encoding: str = "utf-8",
    language: str | None = None,
    tokenizer: TextTokenizer | None = None,
) -> Iterator[Sentence]:
    """Read sentences lazily. Errors are raised during iteration.

    Args:
        path: A file, which may be compressed; a directory of DGA XML files; `-` for standard input;
            or a treebank split such as `ud:Romanian-RRT:dev`.
        format: The name of the format. None detects it, but plain text (`text`, `lines` or
            `tokens`) is never detected.
        encoding: The text encoding of the file.
        language: An ISO 639 code that selects the tokenization rules for plain text.
        tokenizer: From `Parser.create_tokenizer`. It replaces the rules of `language`.

    Yields:
        The sentences, in file order.

    Raises:
        InputError: The input is unreadable or malformed. The message names the line.
        OptionError: `format`, `encoding` or `language` is invalid.
    """
    for chunk in read_chunks(
        path, format=format, encoding=encoding, language=language, tokenizer=tokenizer
    ):
        yield from chunk.read_sentences()


def read_chunks(
    path: PathLike,
    *,
    format: str | None = None,
    encoding: str = "utf-8",
    language: str | None = None,
    tokenizer: TextTokenizer | None = None,
    size: int = CHUNK_BYTES,
) -> Iterator[Chunk]:
    """Yield the sentences of `read` in chunks of about `size` bytes.

    Tabular text is parsed only when `read_sentences` is called on its chunk.
    """
    if format and format not in (valid_names := [*FORMATS, *TEXT_FORMATS]):
        raise OptionError(format_unknown_name_message("format", str(format), valid_names))
    if is_treebank_name(path):
        if format in TEXT_FORMATS:
            raise OptionError(f"{path} is CoNLL-U, not plain text")
        for file in get_split_files(path):  # the header of a file with roles overrides the format
            yield from read_chunks(file, format="conllu", size=size)
        return
    source_name = get_source_name(path)
    resolve_codec(encoding)  # raises for an unknown encoding
    if format in TEXT_FORMATS:
        tokenizer = tokenizer or RuleBasedTokenizer(language)
        sentences = read_text(read_text_blocks(path, encoding), source_name, format, tokenizer)
        yield from create_parsed_chunks(sentences, size)
        return
    with _wrap_read_errors(source_name):
        if path != STANDARD_STREAM and Path(path).is_dir():
            for file in _list_xml_files(Path(path)):
                yield from read_chunks(file, format=dga.Dga.name, encoding=encoding, size=size)
            return
        with open_input(path) as stream:
            yield from read_stream_chunks(stream, source_name, format, encoding, size)


def read_text_blocks(path: PathLike, encoding: str) -> Iterator[str]:
    """Yield the text of a plain text file, with its line breaks and byte-order mark unchanged."""
    source_name = get_source_name(path)
    resolve_codec(encoding)  # raises for an unknown encoding
    with _wrap_read_errors(source_name), open_input(path) as stream:
        yield from decode_stream(stream, source_name, encoding, encoding)


def get_source_name(path: PathLike) -> str:
    return "<stdin>" if path == STANDARD_STREAM else str(path)


@contextmanager
def _wrap_read_errors(source_name: str) -> Iterator[None]:
    try:
        yield
    except READ_ERRORS as error:
        raise InputError(f"{source_name}: can't read: {format_os_error(error)}") from error


def _list_xml_files(directory: Path) -> list[Path]:
    visible = (path for path in directory.glob("[!.]*") if path.is_file())
    files = sorted(path for path in visible if ".xml" in map(str.lower, path.suffixes[-2:]))
    if not files:
        raise InputError(f"{directory}: this directory has no .xml files")
    return files
