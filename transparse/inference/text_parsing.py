"""Parsing plain text: what `Parser` and `Chain` have in common."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypedDict, Unpack

from transparse.core.file_io import PathLike
from transparse.core.normalization import Normalization
from transparse.core.sentence import Sentence
from transparse.decoding.batch_decoder import BatchDecoder
from transparse.formats.text.exceptions import TokenizerExceptions, check_exceptions_format
from transparse.formats.text.reader import TextTokenizer, tokenize, tokenize_texts
from transparse.formats.text.rule_based import RuleBasedTokenizer
from transparse.inference.learned_tokenizer import LearnedTokenizer


class ParseOptions(TypedDict, total=False):
    """The keywords of the parsing methods. `Parser.pipe` describes them."""

    beam: int | None
    given_predicates: bool
    keep_arcs: bool
    confidence: bool


def create_text_tokenizer(
    decoder: BatchDecoder | None,
    language: str | None,
    normalization: Normalization,
    exceptions: PathLike | None,
) -> TextTokenizer:
    """Return the learned tokenizer of `decoder` or, without one, the rules of `language`."""
    entries = None if exceptions is None else TokenizerExceptions.read(exceptions)
    if decoder:
        return LearnedTokenizer(decoder, entries)
    return RuleBasedTokenizer(language, normalization, entries)


class TextParser(ABC):
    @abstractmethod
    def pipe(
        self,
        sentences: Iterable[Sentence],
        *,
        threads: int | None = None,
        **parse_options: Unpack[ParseOptions],
    ) -> Iterator[Sentence]: ...

    @abstractmethod
    def create_tokenizer(
        self, language: str | None = None, exceptions: PathLike | None = None
    ) -> TextTokenizer:
        """Return the model's tokenizer, for the `tokenizer` argument of `read` and `tokenize`.

        Args:
            language: Selects the rules of a model without a learned tokenizer; by default, the
                model's language.
            exceptions: A file of abbreviations and fixed splits.
        """

    def parse_text(
        self,
        text: str,
        *,
        format: str = "text",
        language: str | None = None,
        exceptions: PathLike | None = None,
        threads: int | None = None,
        **parse_options: Unpack[ParseOptions],
    ) -> list[Sentence]:
        """Tokenize plain text, and return its parsed sentences.

        Args:
            text: The text.
            format: "text", "lines" or "tokens", as for `tokenize`.
            language: As for `create_tokenizer`.
            exceptions: As for `create_tokenizer`.
            threads: The thread count; by default, one per core.
            **parse_options: As for `pipe`.
        """
        check_exceptions_format(exceptions, format)
        tokenizer = self.create_tokenizer(language, exceptions)
        sentences = tokenize(text, format=format, tokenizer=tokenizer)
        return list(self.pipe(sentences, threads=threads, **parse_options))

    def pipe_text(
        self,
        texts: Iterable[str],
        *,
        format: str = "text",
        language: str | None = None,
        exceptions: PathLike | None = None,
        threads: int | None = None,
        **parse_options: Unpack[ParseOptions],
    ) -> Iterator[list[Sentence]]:
        """Lazily yield `parse_text` of each text. Batches span the texts, so it is much faster.

        Args:
            texts: The documents. Offsets and sentence IDs start again in each.
            format: As for `parse_text`, as are the other arguments.
        """
        check_exceptions_format(exceptions, format)
        documents = tokenize_texts(texts, format, self.create_tokenizer(language, exceptions))
        sentence_counts: deque[int] = deque()

        def iterate_sentences() -> Iterator[Sentence]:
            for document in documents:
                sentence_counts.append(len(document))
                # An empty sentence keeps the place of a text without any, and passes through.
                yield from document or [Sentence.from_words([])]

        def group_sentences(parsed: Iterator[Sentence]) -> Iterator[list[Sentence]]:
            for first in parsed:
                count = sentence_counts.popleft()
                yield [first, *islice(parsed, count - 1)] if count else []

        return group_sentences(self.pipe(iterate_sentences(), threads=threads, **parse_options))
