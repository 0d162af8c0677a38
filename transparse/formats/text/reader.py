"""Reading plain text as a stream of sentences."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Protocol

from transparse.core.column_store import ColumnStore
from transparse.core.errors import InputError, OptionError, format_unknown_name_message
from transparse.core.sentence import BLANK, MAX_WORDS, Origin, Sentence, get_numerals
from transparse.formats.text.rule_based import RuleBasedTokenizer
from transparse.formats.text.runs import (
    FORMAT_1_RUN,
    PRETOKENIZED_RUN,
    join_pretokenized_runs,
    split_at_whitespace,
)
from transparse.formats.text.spacing import (
    MAX_CHARACTERS,
    TextSpan,
    count_line_breaks,
    ends_paragraph,
    format_spacing,
)

TEXT_FORMATS = ("text", "lines", "tokens")

_LAYOUT = ("id", "form", "deps", "misc")  # with DEPS, tags and a tree complete the CoNLL-U columns
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_STRING_NAME = "<text>"  # the source name of a text that is not a file
_BATCH_CHARACTERS = 2**16  # of texts that are tokenized together


class TextTokenizer(Protocol):
    """Splits text into sentences of tokens.

    With `by_line`, no token spans lines, and the caller regroups the tokens by line.
    """

    @property
    def is_format_1(self) -> bool:
        """Whether the model is of format 1, for which U+200B is not spacing."""

    def split_stream(
        self, blocks: Iterable[str], source_name: str, by_line: bool
    ) -> Iterable[list[TextSpan]]:
        """Yield the sentences of a text. The boundaries between `blocks` may be anywhere."""

    def split_texts(
        self, texts: Sequence[str], source_name: str, by_line: bool
    ) -> Iterable[Iterable[list[TextSpan]]]:
        """Yield `split_stream` of each text."""


def tokenize(
    text: str,
    language: str | None = None,
    format: str = "text",
    *,
    tokenizer: TextTokenizer | None = None,
) -> list[Sentence]:
    """Split a string into sentences and words, as `read` does with a text file.

    Args:
        text: The text to split.
        language: An ISO 639 code that selects the tokenization rules. None selects generic rules.
        format: `text` for running text, `lines` for one sentence per line, or `tokens` for one
            sentence per line with whitespace between its tokens.
        tokenizer: From `Parser.create_tokenizer`. It replaces the rules of `language`.

    Returns:
        The sentences, with each token's character range and whitespace in MISC.

    Raises:
        InputError: `text` is not a valid string, or exceeds a size limit.
        OptionError: `language` or `format` is invalid, or the tokenizer is not installed.
    """
    blocks = [_validate_text(text)]
    return list(read_text(blocks, _STRING_NAME, format, tokenizer or RuleBasedTokenizer(language)))


def tokenize_texts(
    texts: Iterable[str], format: str, tokenizer: TextTokenizer
) -> Iterator[list[Sentence]]:
    """Lazily yield `tokenize` of each text."""
    if isinstance(texts, str) or not isinstance(texts, Iterable):
        raise InputError(f"expected an iterable of strings, not {texts!r:.60}")
    _validate_format(format)
    for batch in _batch_texts(map(_validate_text, texts)):
        if format == "tokens":
            yield from (tokenize(text, format=format, tokenizer=tokenizer) for text in batch)
            continue
        for sentences in tokenizer.split_texts(batch, _STRING_NAME, format == "lines"):
            yield list(_create_sentences(sentences, _STRING_NAME, format))


def read_text(
    blocks: Iterable[str], source_name: str, format: str, tokenizer: TextTokenizer
) -> Iterator[Sentence]:
    """Yield the sentences of a text. The boundaries between `blocks` may be anywhere."""
    _validate_format(format)
    sentences: Iterable[Iterable[TextSpan]]
    if format == "tokens":
        run_pattern = FORMAT_1_RUN if tokenizer.is_format_1 else PRETOKENIZED_RUN
        runs = split_at_whitespace(blocks, source_name, run_pattern)
        sentences = [join_pretokenized_runs(runs, source_name)]
    else:
        sentences = tokenizer.split_stream(blocks, source_name, format == "lines")
    return _create_sentences(sentences, source_name, format)


def _validate_format(format: str) -> None:
    if format not in TEXT_FORMATS:
        raise OptionError(format_unknown_name_message("format of text", format, TEXT_FORMATS))


def _validate_text(text: str) -> str:
    if not isinstance(text, str):
        raise InputError(f"expected a string, not {text!r:.60}")
    if match := _SURROGATE.search(text):
        line_number = 1 + count_line_breaks(text[: match.start()])
        raise InputError(
            f"{_STRING_NAME}:{line_number}: {match[0]!r} is a lone surrogate; check the encoding"
        )
    return text


def _batch_texts(texts: Iterable[str]) -> Iterator[list[str]]:
    batch, character_count = [], 0
    for text in texts:
        batch.append(text)
        if (character_count := character_count + len(text) + 1) >= _BATCH_CHARACTERS:
            yield batch
            batch, character_count = [], 0
    if batch:
        yield batch


def _create_sentences(
    token_groups: Iterable[Iterable[TextSpan]], source_name: str, format: str
) -> Iterator[Sentence]:
    if format != "text":
        token_groups = _group_tokens_by_line(chain.from_iterable(token_groups), source_name)
    is_new_paragraph = True
    for sentence_number, tokens in enumerate(map(list, token_groups), 1):
        yield _create_sentence(tokens, sentence_number, is_new_paragraph, source_name)
        is_new_paragraph = ends_paragraph(tokens[-1].after)


def _group_tokens_by_line(tokens: Iterable[TextSpan], source_name: str) -> Iterator[list[TextSpan]]:
    sentence: list[TextSpan] = []
    word_count = 0
    for token in tokens:
        if sentence and token.line != sentence[0].line:
            yield sentence
            sentence, word_count = [], 0
        word_count += len(token.words) or 1
        if sentence and (
            word_count > MAX_WORDS or token.start - sentence[0].start > MAX_CHARACTERS
        ):
            raise InputError(
                f"{source_name}:{token.line}: a sentence may have at most {MAX_WORDS:,} words "
                f"and {MAX_CHARACTERS:,} characters; if the line has several sentences, "
                "use --format text"
            )
        sentence.append(token)
    if sentence:
        yield sentence


def _create_sentence(
    tokens: list[TextSpan], sentence_number: int, is_new_paragraph: bool, source_name: str
) -> Sentence:
    forms, _, line_numbers, _, _, multiword_tokens = zip(*tokens, strict=True)
    # A comment cannot contain line breaks, so all whitespace becomes a single space.
    text = "".join([f"{token.form} " if token.after else token.form for token in tokens])
    comments = ["# newpar"] * is_new_paragraph
    comments += [f"# sent_id = {sentence_number}", f"# text = {text.removesuffix(' ')}"]
    non_word_lines = [(0, comment) for comment in comments]
    misc = tuple(map(format_spacing, tokens))
    if any(multiword_tokens):
        rows: list[tuple[str, str, int]] = []  # by word: its form, MISC and line number
        for token, spacing in zip(tokens, misc, strict=True):
            if token.words:
                ids = f"{len(rows) + 1}-{len(rows) + len(token.words)}"
                non_word_lines.append((len(rows), f"{ids}\t{token.form}\t{BLANK}\t{spacing}"))
                rows += [(word, BLANK, token.line) for word in token.words]
            else:
                rows.append((token.form, spacing, token.line))
        forms, misc, line_numbers = zip(*rows, strict=True)
    columns = get_numerals()[1 : len(forms) + 1], forms, (BLANK,) * len(forms), misc
    encoded = ColumnStore(dict(zip(_LAYOUT, columns, strict=True))).text
    return Sentence(
        ColumnStore.from_text(encoded, _LAYOUT, len(forms)),  # far smaller than a string per cell
        non_word_lines=tuple(non_word_lines),
        origin=Origin(source_name, line_numbers[0], _LAYOUT, line_numbers),
    )
