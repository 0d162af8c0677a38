"""Splitting a stream of tabular text at sentence boundaries, without parsing the sentences."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from transparse.core.errors import InputError
from transparse.core.sentence import MAX_WORDS
from transparse.formats.corpus_title import remove_title
from transparse.formats.tabular_parser import (
    BLANK_LINES,
    MAX_SENTENCE_CHARACTERS,
    TOO_MANY_CHARACTERS_MESSAGE,
    TOO_MANY_WORDS_MESSAGE,
    are_comments,
)

MAX_LINE_CHARACTERS = 2**20
_MAX_SENTENCE_LINES = 2 * MAX_WORDS  # word lines and non-word lines of one sentence


def split_into_chunks(
    text_blocks: Iterable[str], source_name: str, size: int
) -> Iterator[tuple[int, str]]:
    """Yield (first line number, text) for chunks of whole sentences.

    Each chunk but the last has slightly more than `size` characters.
    """
    for line_number, text in _split_at_sentence_boundaries(text_blocks, source_name, size):
        yield line_number, remove_title(text) if line_number == 1 else text


def _split_at_sentence_boundaries(
    text_blocks: Iterable[str], source_name: str, size: int
) -> Iterator[tuple[int, str]]:
    buffered_blocks: list[str] = []
    line_number, buffered_length, split_threshold = 1, 0, size
    # The length of the last line so far. Blocks are shorter than the line limit, so only lines that
    # span blocks are checked.
    line_length = 0
    for block in text_blocks:
        first_newline, last_newline = block.find("\n"), block.rfind("\n")
        line_length += len(block) if first_newline < 0 else first_newline
        if line_length > MAX_LINE_CHARACTERS:
            line_number += "".join(buffered_blocks).count("\n")
            raise InputError(
                f"{source_name}:{line_number}: a line may have at most "
                f"{MAX_LINE_CHARACTERS:,} characters"
            )
        line_length = line_length if first_newline < 0 else len(block) - 1 - last_newline
        buffered_blocks.append(block)
        if (buffered_length := buffered_length + len(block)) < split_threshold:
            continue
        text = "".join(buffered_blocks)
        while end := _find_sentence_boundary(text, size):
            yield line_number, text[:end]
            line_number, text = line_number + text.count("\n", 0, end), text[end:]
        if len(text) > size + _MAX_SENTENCE_LINES:
            _check_incomplete_sentence(text, source_name, line_number, size)
        # Growing the threshold geometrically keeps a long search for a boundary linear.
        buffered_blocks = [text]
        buffered_length = len(text)
        split_threshold = max(size, len(text) * 5 // 4)
    yield line_number, "".join(buffered_blocks)


def _check_incomplete_sentence(text: str, source_name: str, line_number: int, size: int) -> None:
    """Raise `InputError` if the incomplete last sentence of `text` exceeds a size limit."""
    sentence_start = max(
        (separator.end() + 1 for separator in BLANK_LINES.finditer(text)), default=0
    )
    has_too_many_lines = text.count("\n", sentence_start) > _MAX_SENTENCE_LINES
    if has_too_many_lines or len(text) > size + 2 * MAX_SENTENCE_CHARACTERS:
        line_number += text.count("\n", 0, sentence_start)
        message = TOO_MANY_WORDS_MESSAGE if has_too_many_lines else TOO_MANY_CHARACTERS_MESSAGE
        raise InputError(f"{source_name}:{line_number}: {message}")


def _find_sentence_boundary(text: str, start: int) -> int:
    """Return the offset of a sentence boundary after `start`, or 0 if there is none.

    A block of comments stays with the words that follow it, unless there are so many blocks that
    the parser will reject them.
    """
    separators = BLANK_LINES.finditer(text, start)
    for index, (previous_separator, separator) in enumerate(pairwise(separators)):
        if index > MAX_WORDS or not are_comments(text, previous_separator.end(), separator.start()):
            return separator.end() + 1
    return 0
