"""The words of a token that are not substrings of it, such as French `du` = `de le`.

A rule replaces an ending of a segment with words separated by tabs. Its key is that ending, with
`^` in front if it is the whole segment and `$` behind if the segment ends its token, else `~`.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import takewhile
from operator import eq

from transparse.core.normalization import Normalization
from transparse.systems.tokenization.segments import END_WORD, Segment
from transparse.systems.tokenization.span_hashing import MAX_LENGTH
from transparse.systems.tokenization.token_spans import MAX_REWRITTEN_WORDS

RewriteRules = Mapping[str, str]

_MIN_STEM_LENGTH = 2  # that a segment must share with its first word for a rule to generalize
_CONTEXT_LENGTH = 2  # characters of the stem that a rule's key may include


def _format_key(ending: str, is_whole: bool, ends_token: bool) -> str:
    return f"{'^' if is_whole else '~'}{ending}{'$' if ends_token else '~'}"


def learn_rewrite_rules(
    segments: Iterable[Segment], normalization: Normalization
) -> dict[str, str]:
    """Return each key's most frequent replacement."""
    counts: Counter[tuple[str, str]] = Counter()
    for segment in segments:
        if not segment.words:
            continue
        text, ends_token = normalization.fold(segment.text).lower(), segment.move != END_WORD
        words = normalization.compose("\t".join(segment.words)).lower()
        counts[_format_key(text, True, ends_token), words] += 1
        stem_length = sum(takewhile(bool, map(eq, text[:-1], words)))
        if stem_length >= _MIN_STEM_LENGTH:
            for start in range(max(1, stem_length - _CONTEXT_LENGTH), stem_length + 1):
                counts[_format_key(text[start:], False, ends_token), words[start:]] += 1
    rules = (rule for rule, _ in reversed(counts.most_common()))
    return {key: words for key, words in rules if is_valid_rule(key, words)}


def is_valid_rule(key: str, replacement: str) -> bool:
    """Whether a rule gives a bounded number of words, each nonempty, encodable and unspaced."""
    words = (replacement if key[:1] == "^" else f"stem{replacement}").split("\t")
    is_bounded = len(key) > 2 and len(words) <= MAX_REWRITTEN_WORDS
    has_surrogate = any("\ud800" <= character <= "\udfff" for character in replacement)
    return is_bounded and not has_surrogate and all(word.split() == [word] for word in words)


def get_rule_endings(rules: RewriteRules) -> list[str]:
    """Return the distinct endings of the segments that `rules` apply to."""
    return sorted({key[1:-1] for key in rules})


def rewrite_segment(
    text: str, ends_token: bool, rules: RewriteRules, normalization: Normalization
) -> list[str]:
    """Return a segment's words by the rule with the longest key, or the segment if none applies."""
    composed, folded = normalization.compose(text), normalization.fold(text)
    for start in (0, *range(max(1, len(folded) - MAX_LENGTH), len(folded))):
        key = _format_key(folded[start:].lower(), not start, ends_token)
        if (replacement := rules.get(key)) is not None:
            if len(composed) > 1 and composed.isupper():
                replacement = replacement.upper()
            elif not start and composed[0].isupper():
                replacement = replacement[0].upper() + replacement[1:]
            return normalization.compose(composed[:start] + replacement).split("\t")
    return [text]
