"""The tokenizer of a model that has no learned one: rules for words, and then for sentences."""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import accumulate, chain, pairwise

import attrs

from transparse.core.graphemes import NormalizedRun
from transparse.core.normalization import FORMAT_1, Normalization
from transparse.core.sentence import MAX_WORDS
from transparse.formats.text.exceptions import TokenizerExceptions
from transparse.formats.text.informal_rules import (
    is_informal_boundary,
    split_final_period,
    split_informal_words,
)
from transparse.formats.text.rule_tokenizer import RuleTokenizer, get_rule_tokenizer
from transparse.formats.text.runs import (
    FORMAT_1_RUN,
    TEXT_RUN,
    join_split_clusters,
    split_at_whitespace,
)
from transparse.formats.text.sentence_segmentation import (
    is_capitalized_function_word,
    is_sentence_boundary,
    split_sentences,
)
from transparse.formats.text.spacing import TextSpan

_CACHED_RUNS = 50_000
_MAX_CACHED_RUN_LENGTH = 50
_GREEK_QUESTION_MARK = "\u037e"  # NFC replaces it with a semicolon, which ends no sentence

type _Token = tuple[str, tuple[str, ...]]  # a form, and its words if it is a multiword token


@attrs.frozen
class RuleBasedTokenizer:
    """A `TextTokenizer`. It loads spaCy only when it is used."""

    language: str | None = None
    normalization: Normalization = attrs.Factory(Normalization)
    exceptions: TokenizerExceptions | None = None

    @property
    def is_format_1(self) -> bool:
        """Whether the model is of format 1, whose rules read the text without normalization."""
        return self.normalization == FORMAT_1

    def split_stream(
        self, blocks: Iterable[str], source_name: str, by_line: bool
    ) -> Iterator[list[TextSpan]]:
        return self._create_splitter().split_stream(blocks, source_name, by_line)

    def split_texts(
        self, texts: Sequence[str], source_name: str, by_line: bool
    ) -> Iterator[Iterable[list[TextSpan]]]:
        splitter = self._create_splitter()
        return (splitter.split_stream([text], source_name, by_line) for text in texts)

    def _create_splitter(self) -> "_Splitter":
        normalization = None if self.is_format_1 else self.normalization
        return _Splitter(get_rule_tokenizer(self.language), normalization, self.exceptions)


class _Splitter:
    """The loaded rules, with a cache of runs. `normalization` is None for a model of format 1."""

    def __init__(
        self,
        rules: RuleTokenizer,
        normalization: Normalization | None,
        exceptions: TokenizerExceptions | None,
    ) -> None:
        self.rules, self.normalization, self.exceptions = rules, normalization, exceptions
        self.split_words: Callable[[str], Iterable[str]] = (
            partial(split_informal_words, rules) if normalization else rules.split_words
        )
        self.split_cached_run = lru_cache(_CACHED_RUNS)(self._split_run)

    def split_stream(
        self, blocks: Iterable[str], source_name: str, by_line: bool
    ) -> Iterator[list[TextSpan]]:
        run_pattern = TEXT_RUN if self.normalization else FORMAT_1_RUN
        runs = split_at_whitespace(blocks, source_name, run_pattern)
        tokens = self._tokenize_runs(join_split_clusters(runs, source_name))
        return self._split_lines(tokens) if by_line else self._split_sentences(tokens)

    def _tokenize_runs(self, runs: Iterable[TextSpan]) -> Iterator[TextSpan]:
        for run in runs:
            text, start, line_number, after, before, _ = run
            is_short = len(text) <= _MAX_CACHED_RUN_LENGTH
            tokens = self.split_cached_run(text) if is_short else self._split_run(text)
            last_form, last_words = tokens[-1]
            if len(tokens) == 1 and not last_words:
                yield run
                continue
            for form, words in tokens[:-1]:
                yield TextSpan(form, start, line_number, "", before, words)
                start, before = start + len(form), ""
            yield TextSpan(last_form, start, line_number, after, before, last_words)

    def _split_run(self, run: str) -> list[_Token]:
        if not (match := self.exceptions and self.exceptions.match(run)):
            return self._apply_rules(run)
        return [
            *self._apply_rules(run[: match.offsets[0]]),
            *((run[start:end], match.words) for start, end in pairwise(match.offsets)),
            *self._apply_rules(run[match.offsets[-1] :]),
        ]

    def _apply_rules(self, run: str) -> list[_Token]:
        """Split the normalized run, and return the corresponding substrings of `run`."""
        if run.isascii():
            return [(form, ()) for form in self.split_words(run)]
        normalized = NormalizedRun.create(
            run, self.normalization.fold if self.normalization else str
        )
        ends = accumulate(map(len, self.split_words(normalized.text)), initial=0)
        offsets = dict.fromkeys(map(normalized.get_source_offset, ends))
        return [(run[start:end], ()) for start, end in pairwise(offsets)]

    def _split_lines(self, tokens: Iterable[TextSpan]) -> Iterator[list[TextSpan]]:
        """Yield tokens without grouping them. The caller limits the length of a line."""
        for token, following in pairwise(chain(tokens, [None])):
            assert token
            is_last = following is None or following.line != token.line
            yield self._split_last_token(token) if is_last else [token]

    def _split_sentences(self, tokens: Iterable[TextSpan]) -> Iterator[list[TextSpan]]:
        """The rules read composed forms, in which quotes keep their direction."""
        originals: deque[TextSpan] = deque()

        def compose_forms() -> Iterator[TextSpan]:
            for token in tokens:
                originals.append(token)
                form = token.form
                if self.normalization and not form.isascii() and _GREEK_QUESTION_MARK not in form:
                    token = TextSpan(self.normalization.compose(form), *token[1:])
                yield token

        function_words = self.rules.function_words
        for composed in split_sentences(compose_forms(), function_words, self._is_boundary):
            sentence = [originals.popleft() for _ in composed]
            last_tokens = self._split_last_token(sentence[-1])
            if last_tokens[1:] and sum(len(token.words) or 1 for token in sentence) < MAX_WORDS:
                sentence[-1:] = last_tokens
            yield sentence

    def _is_boundary(
        self,
        sentence: list[TextSpan],
        lookahead: Sequence[TextSpan],
        function_words: Collection[str],
    ) -> bool:
        if self._is_abbreviation(sentence[-1]) and not is_capitalized_function_word(
            lookahead[0].form, function_words
        ):
            return False
        return is_sentence_boundary(sentence, lookahead, function_words) or bool(
            self.normalization and is_informal_boundary(sentence, lookahead, function_words)
        )

    def _split_last_token(self, token: TextSpan) -> list[TextSpan]:
        if not self.normalization or token.words or self._is_abbreviation(token):
            return [token]
        return split_final_period(token)

    def _is_abbreviation(self, token: TextSpan) -> bool:
        return self.exceptions is not None and self.exceptions.is_abbreviation(token.form)
