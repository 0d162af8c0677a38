"""Lemma rules, which edit a form: `a2+e` converts it to lower case, cuts two letters and adds `e`.

The case is `a` (lower), `A` (upper), `Aa` (capitalized) or `_` (unchanged). A number before a
slash cuts that many letters from the start, as in `a2/1+en`. The model's `Normalization`
converts the case, since that depends on the language.
"""

import re
from collections.abc import Callable
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from transparse.core.normalization import Normalization

_CASE_FUNCTIONS: dict[str, Callable[[Normalization, str], str]] = {  # in order of preference
    "a": Normalization.to_lowercase,
    "Aa": Normalization.capitalize,
    "_": lambda _, text: text,
    "A": Normalization.to_uppercase,
}
_RULE_PATTERN = re.compile(r"(Aa|a|A|_)(?:([0-9]{1,9})/)?([0-9]{1,9})\+([^\t\n\r]*)")
_MAX_SEARCH_LENGTH = 100  # characters of a form that are searched for the start of its lemma

IDENTITY_RULE = "_0+"


class LemmaRule(NamedTuple):
    case: str
    prefix_length: int  # of the part that is cut
    suffix_length: int
    new_suffix: str


def derive_rule(form: str, lemma: str, normalization: Normalization) -> str:
    """Return the rule from `form` to `lemma` that adds the fewest letters."""
    if lemma == form != normalization.to_lowercase(form):
        return IDENTITY_RULE
    candidates: list[tuple[int, int, str]] = []
    for rank, (case, convert_case) in enumerate(_CASE_FUNCTIONS.items()):
        text = convert_case(normalization, form)
        start, length = _find_stem(text, lemma)
        cuts = f"{start}/" * bool(start) + str(len(text) - start - length)
        candidates.append((-length, rank, f"{case}{cuts}+{lemma[length:]}"))
    return min(candidates)[2]


def _find_stem(text: str, lemma: str) -> tuple[int, int]:
    """Return the start and the length of the substring of `text` with which `lemma` begins."""
    if text == lemma:
        return 0, len(text)
    limit = _MAX_SEARCH_LENGTH
    matcher = SequenceMatcher(None, text[:limit], lemma[:limit], autojunk=False)
    start, lemma_start, length = matcher.find_longest_match()
    if lemma_start or length < 2:
        mismatches = (i for i, character in enumerate(text) if lemma[i : i + 1] != character)
        return 0, next(mismatches, len(text))
    return start, length


@lru_cache(10_000)
def parse_rule(rule: str) -> LemmaRule:
    if not (match := _RULE_PATTERN.fullmatch(rule)):
        raise ValueError(f"{rule!r} is not a valid lemma rule")
    return LemmaRule(match[1], int(match[2] or 0), int(match[3]), match[4])


def apply_rule(rule: str, form: str, normalization: Normalization) -> str:
    case, prefix_length, suffix_length, new_suffix = parse_rule(rule)
    text = _CASE_FUNCTIONS[case](normalization, form)
    return text[prefix_length : max(prefix_length, len(text) - suffix_length)] + new_suffix or form
