"""A user's exceptions to tokenization: abbreviations, and strings with a fixed split."""

import os
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple, Self
from unicodedata import normalize

import regex

from transparse.core.config_files import decode_text, read_small_file
from transparse.core.errors import InputError, OptionError
from transparse.core.file_io import PathLike
from transparse.core.graphemes import find_cluster_boundaries
from transparse.core.normalization import Normalization

_MAX_ENTRY_LENGTH = 50
_MAX_RUN_LENGTH = 100  # characters of an entry together with the punctuation around it
_MAX_PUNCTUATION = 5  # characters at each end of an entry
_CACHED_RUNS = 50_000
_UNSPACED = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
)
_fold = Normalization().fold


class ExceptionMatch(NamedTuple):
    """An entry in a run of text. Offsets count from the start of the run."""

    offsets: tuple[int, ...]  # where each of its tokens starts, and where the last one ends
    words: tuple[str, ...]  # of a multiword token; empty for tokens that are words
    is_abbreviation: bool


class TokenizerExceptions:
    """Entries match text between spaces, apart from punctuation, as written or capitalized.

    With a learned tokenizer, an entry in a script that is written without spaces matches anywhere.
    """

    def __init__(self, entries: Mapping[str, tuple[str, ...]]) -> None:
        """`entries` maps each string to its words. An abbreviation is its own only word."""
        self.entries = {_fold(text): words for text, words in entries.items()}
        for text, (first, *others) in list(self.entries.items()):
            self.entries.setdefault(_capitalize(text), (_capitalize(first), *others))
        unspaced = [text for text in entries if _UNSPACED.search(text)]
        self._unspaced_pattern = unspaced and regex.compile(r"\L<entries>", entries=unspaced)
        self._find_cached = lru_cache(_CACHED_RUNS)(self._find_entry)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.entries,)

    @classmethod
    def read(cls, path: PathLike) -> Self:
        """Read lines such as `approx.` and `gonna = gon na`. A comment starts with `# `."""
        if not isinstance(path, str | os.PathLike):
            raise OptionError(f"exceptions must be the path of a file, not {path!r:.60}")
        entries: dict[str, tuple[str, ...]] = {}
        for number, line in enumerate(decode_text(read_small_file(path), path).split("\n"), 1):
            if not (cells := normalize("NFC", line).split()) or cells[0] == "#":
                continue
            text, words = cells[0], tuple(cells[2:] or cells)
            if len(cells) > 1 and (cells[1] != "=" or len(cells) < 4):
                raise InputError(
                    f"{path}:{number}: expected one abbreviation, such as `approx.`, or a split, "
                    f"such as `gonna = gon na`; found {line.strip()[:60]!r}"
                )
            if any(word[0] == "#" for word in words) and "#" not in text:
                raise InputError(f"{path}:{number}: a comment must be on a line of its own")
            if max(len(text), sum(map(len, words))) > _MAX_ENTRY_LENGTH:
                raise InputError(
                    f"{path}:{number}: an entry may have at most {_MAX_ENTRY_LENGTH} characters"
                )
            if entries.setdefault(text, words) != words:
                raise InputError(f"{path}:{number}: an earlier line splits {text!r} differently")
        return cls(entries)

    def match(self, run: str) -> ExceptionMatch | None:
        """Return the longest entry in `run` that has only punctuation around it."""
        return self._find_cached(run) if len(run) <= _MAX_RUN_LENGTH else None

    def find_unspaced(self, text: str, start: int) -> Iterator[tuple[int, int]]:
        """Yield the spans in `text[start:]` of the entries that match anywhere, longest first."""
        if self._unspaced_pattern:
            yield from (match.span() for match in self._unspaced_pattern.finditer(text, start))

    def is_abbreviation(self, form: str) -> bool:
        return len(self.entries.get(_fold(form), ())) == 1

    def _find_entry(self, run: str) -> ExceptionMatch | None:
        alphanumeric = [index for index, character in enumerate(run) if character.isalnum()]
        first, last = (alphanumeric[0], alphanumeric[-1] + 1) if alphanumeric else (0, len(run))
        for start in range(max(0, first - _MAX_PUNCTUATION), first + 1):
            for end in range(min(len(run), last + _MAX_PUNCTUATION), last - 1, -1):
                words = self.entries.get(_fold(run[start:end]))
                if words and {start, end} <= find_cluster_boundaries(run):
                    return _create_match(run, start, end, words)
        return None


def check_exceptions_format(exceptions: PathLike | None, format: str | None) -> None:
    """Raise `OptionError` if input in `format` would ignore the file `exceptions`."""
    if exceptions is not None and format not in ("text", "lines"):
        raise OptionError("--exceptions requires --format text or --format lines")


def _capitalize(text: str) -> str:
    return text[0].upper() + text[1:]


def _create_match(run: str, start: int, end: int, words: tuple[str, ...]) -> ExceptionMatch:
    if _fold("".join(words)) != _fold(run[start:end]):
        return ExceptionMatch((start, end), words, False)
    # The run may be spelled with more code points than the entry, as in NFD.
    boundaries = sorted(offset for offset in find_cluster_boundaries(run) if start < offset <= end)
    ends = {_fold(run[start:offset]): offset for offset in boundaries}
    offsets = [ends[prefix] for text in accumulate(words) if (prefix := _fold(text)) in ends]
    return ExceptionMatch((start, *offsets), (), len(words) == 1)
