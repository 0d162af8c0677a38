"""Encoding sentences as the bytes of a file."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from transparse.core.column_store import ColumnStore
from transparse.core.errors import InputError
from transparse.core.sentence import BLANK, Sentence, validate_sentences
from transparse.formats import dga
from transparse.formats.base import Format
from transparse.formats.conllu import ConlluPlus
from transparse.formats.detection import get_format
from transparse.formats.losses import convert_with_losses, format_losses
from transparse.formats.propbank import PropBank
from transparse.formats.record_formats import RECORD_FORMATS
from transparse.formats.sdp import Sdp
from transparse.formats.sentence_conversion import (
    convert_sentence,
    get_default_format,
    is_in_format,
)

_SURROGATE = re.compile(rb"\xed[\xa0-\xbf]")


def encode_sentences(
    sentences: Iterable[Sentence],
    format: str | None = None,
    *,
    is_first: bool = True,
    is_last: bool = True,
) -> Iterator[bytes]:
    """Yield the bytes of a file, or of one part of it.

    The format's header is written only if `is_first`, and its footer only if `is_last`.
    """
    sentences = validate_sentences(sentences)
    if format in RECORD_FORMATS:
        _, format_sentences, header = RECORD_FORMATS[format]
        yield from map(str.encode, chain([header] * is_first, format_sentences(sentences)))
        return
    first_sentences = list(islice(sentences, 1))
    output_format = get_format(
        format or (get_default_format(first_sentences[0]) if first_sentences else "conllu")
    )
    if is_first:
        first_sentence = first_sentences[0] if first_sentences else Sentence.from_words([])
        if first_sentence.has_spans:  # a `# global.columns` line may describe other columns
            first_sentence = convert_sentence(first_sentence, output_format.name)
        yield output_format.format_header(first_sentence).encode()
    declared_layout = None  # the columns of a `# global.columns` line apply to the whole file
    for sentence in chain(first_sentences, sentences):
        if format is None:
            sentence = _convert_losslessly(sentence, first_sentences[0])
        sentence = convert_sentence(sentence, output_format.name)
        if isinstance(output_format, ConlluPlus) and len(sentence):
            layout = output_format.get_layout(sentence)
            if layout != (declared_layout := declared_layout or layout):
                raise InputError(
                    f"{sentence.format_location()}: the sentence has other columns than the first, "
                    f"and {output_format.title} declares them once per file"
                )
        if isinstance(output_format, Sdp) and len(sentence):
            output_format.check_same_version(sentence, first_sentences[0])
        yield _encode_sentence(sentence, output_format)
    if is_last:
        yield output_format.footer.encode()


def _convert_losslessly(sentence: Sentence, first_sentence: Sentence) -> Sentence:
    """Convert `sentence` to the format of `first_sentence`, and raise `InputError` on any loss."""
    losses: Counter[str] = Counter()
    format = get_default_format(first_sentence)
    if not is_in_format(sentence, format):
        sentence, losses = convert_with_losses(sentence, format)
    if losses:
        problem = format_losses(losses, format)
    elif (
        ("pred" in sentence.columns) != ("pred" in first_sentence.columns)
        and format in ("conllu", "conllx")
        and len(sentence)
    ):
        problem = "Only some sentences have role columns, so the file could not be read back."
    else:
        return sentence
    raise InputError(
        f"{sentence.format_location()}: the file has the format of its first sentence. {problem} "
        "Specify a format for all sentences, such as format='up' or 'up2' for trees and roles"
    )


def _encode_sentence(sentence: Sentence, format: Format) -> bytes:
    """Return the lines of `sentence` in `format`, and the blank line that ends it."""
    columns = sentence.columns
    non_word_lines = sentence.non_word_lines
    layout = format.get_layout(sentence)
    if columns.names != layout:
        if "pred" in columns and "pred" not in layout:
            raise InputError(
                f"{sentence.format_location()}: {format.title} cannot represent roles; use --to"
            )
        columns = ColumnStore({name: sentence.column(name) for name in layout})
    if format.name == dga.Dga.name:
        return dga.format_sentence(sentence).encode()
    if 0xED in columns.text and _SURROGATE.search(columns.text):
        raise InputError(
            f"{sentence.format_location()}: a lone surrogate can't be written as UTF-8"
        )
    if isinstance(format, PropBank):
        return "\n".join([*format.encode_lines(sentence), "\n"]).encode() if len(sentence) else b""
    if not non_word_lines:
        return columns.text + b"\n" if columns.row_count else b""
    lines = columns.text.split(b"\n", non_word_lines[-1][0])
    input_layout = sentence.origin.layout if sentence.origin else layout
    for preceding_word_count, line in reversed(non_word_lines):
        if input_layout != layout and line[0] == "#":
            if not (line := format.format_comment(line, layout)):
                continue
        elif input_layout != layout:
            cells = dict(zip(input_layout, line.split("\t"), strict=False))
            line = "\t".join(cells.get(name) or BLANK for name in layout)
        lines.insert(preceding_word_count, line.encode())
    return b"\n".join(lines) + b"\n"
