"""Word tokenization with spaCy's language-specific rules."""

import re
from collections import Counter
from functools import cache
from importlib.util import find_spec

from transparse.core.errors import OptionError, create_missing_extra_error

_GENERIC_LANGUAGE = "xx"
WIDE_TERMINATORS = "。！？｡"  # full-width sentence terminators, which need no following space

_LANGUAGE_CODE = re.compile(r"([a-z]{2,3})(?:[-_][a-z0-9]+)*")
# spaCy's tokenizers for these languages need other packages, which split Korean more finely than
# its treebanks do and join Vietnamese syllables across spaces. Both are written with spaces, so
# generic rules apply.
_GENERIC_RULE_LANGUAGES = ("ko", "vi")
_MAX_CACHE_SIZE = 100_000
_MIN_CLITIC_COUNT = 5  # of special cases that split an ending off, for it to be productive
# spaCy takes quadratic time on a long string of punctuation, so a run is split into segments.
_SEGMENT = re.compile(rf"[^{WIDE_TERMINATORS}]{{1,500}}|.")
_HORIZONTAL_RULE = re.compile(r"([-=_*~#+!?.])\1{4,}")
_REPEATED_PUNCTUATION = re.compile(r"[!?][!?.]*[!?]|[!?]\.|\.[!?]+|([*_<>=+~#$])\1+")
_LIST_NUMBER = re.compile(r"\d\)")  # spaCy treats `8)` as an emoticon


def parse_language_code(language: str | None) -> str:
    """Return the ISO 639 code of a language tag: `pt` for `pt-BR`.

    This does not import spaCy, so options can be validated before any work starts.
    """
    if not (match := _LANGUAGE_CODE.fullmatch(str(language or _GENERIC_LANGUAGE).lower())):
        raise OptionError(f"the language must be an ISO 639 code such as ro, not {language!r}")
    return match[1]


class RuleTokenizer:
    """Splits runs (strings without whitespace) into words, and caches the results."""

    def __init__(self, language_code: str) -> None:
        from spacy.symbols import ORTH

        self.language_code = language_code
        self._load_tokenizer()
        special_cases = getattr(self._tokenizer, "rules", None) or {}
        endings = Counter(tokens[-1][ORTH] for tokens in special_cases.values() if tokens[1:])
        self.clitics = tuple(
            ending
            for ending, count in endings.items()
            if count >= _MIN_CLITIC_COUNT and ending[0] == "'" and ending[1:].isalpha()
        )

    def _load_tokenizer(self) -> None:
        import spacy

        try:
            language = spacy.util.get_lang_class(self.language_code)
        except ImportError:
            language = spacy.util.get_lang_class(_GENERIC_LANGUAGE)
        self.function_words = frozenset(language.Defaults.stop_words)
        try:
            self._tokenizer = spacy.blank(
                _GENERIC_LANGUAGE if language.lang in _GENERIC_RULE_LANGUAGES else language.lang
            ).tokenizer
        except ImportError as error:  # generic rules would treat whole clauses as words
            raise OptionError(
                f"language {self.language_code!r} needs another package, or input with "
                f"--format tokens: {error}"
            ) from error
        self._words_by_run: dict[str, tuple[str, ...]] = {}

    def split_words(self, run: str) -> tuple[str, ...]:
        if (words := self._words_by_run.get(run)) is None:
            if len(self._words_by_run) >= _MAX_CACHE_SIZE:
                self._load_tokenizer()  # also frees the strings that spaCy has interned
            words = self._words_by_run[run] = tuple(
                word for segment in _SEGMENT.findall(run) for word in self._split_segment(segment)
            )
        return words

    def _split_segment(self, segment: str) -> list[str]:
        if _HORIZONTAL_RULE.fullmatch(segment):
            return [segment]
        words: list[str] = []
        for token in self._tokenizer(segment):
            if words and _REPEATED_PUNCTUATION.fullmatch(words[-1] + token.text):
                words[-1] += token.text
            else:
                words += list(token.text) if _LIST_NUMBER.fullmatch(token.text) else [token.text]
        return words if "".join(words) == segment else [segment]  # some tokenizers normalize


def get_rule_tokenizer(language: str | None) -> RuleTokenizer:
    """Return the shared tokenizer for `language`, or the generic one for None."""
    language_code = parse_language_code(language)
    if not find_spec("spacy"):
        error = create_missing_extra_error("tokenization by rules", "text")
        raise OptionError(f"{error}, or use a model that learned a tokenizer with --with-tagger")
    return _get_cached_tokenizer(language_code)


_get_cached_tokenizer = cache(RuleTokenizer)
