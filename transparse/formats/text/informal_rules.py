"""Rules for unedited text: citation marks, missing spaces, and missing or constant capitals.

They extend spaCy's rules and `is_sentence_boundary`. Models of format 1 do not use them.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate, pairwise

import regex

from transparse.formats.text.rule_tokenizer import RuleTokenizer
from transparse.formats.text.sentence_segmentation import (
    is_capitalized_function_word,
    is_sentence_boundary,
)
from transparse.formats.text.spacing import TextSpan

_CITATION = regex.compile(r"\[\d{1,3}\]")
_CITED_RUN = regex.compile(rf"(.*?)((?:{_CITATION.pattern})++)([.,;:]?)")
_CITATION_TOKEN = regex.compile(r"\d+|.")
_CITATION_TOKEN_COUNT = 3
_JOINED_SENTENCES = regex.compile(r"""([("]*\p{Ll}[\p{Ll}'-]*[?!]+)(\p{Lu}[\p{Ll}']*\p{P}*)""")
_INITIAL = regex.compile(r"\p{Lu}\p{M}*\.")


def split_informal_words(rules: RuleTokenizer, run: str) -> Iterator[str]:
    """Yield the words of a normalized run."""
    if "]" in run[-2:] and (match := _CITED_RUN.fullmatch(run)):
        yield from _split_clitics(rules, match[1])
        yield from _CITATION_TOKEN.findall(match[2] + match[3])
    elif match := _JOINED_SENTENCES.fullmatch(run):
        yield from _split_clitics(rules, match[1])
        yield from _split_clitics(rules, match[2])
    else:
        yield from _split_clitics(rules, run)


def _split_clitics(rules: RuleTokenizer, run: str) -> Iterator[str]:
    """spaCy lists contractions only for common words, and not in upper case."""
    if "'" not in run:
        yield from rules.split_words(run)
        return
    is_upper = run.isupper() and len(run.lower()) == len(run)
    offsets = [0]
    for word in rules.split_words(run.lower() if is_upper else run):
        stem, apostrophe, ending = word.rpartition("'")
        has_clitic = stem.isalpha() and apostrophe + ending in rules.clitics
        lengths = (len(stem), len(ending) + 1) if has_clitic else (len(word),)
        offsets += accumulate(lengths, initial=offsets.pop())
    yield from (run[start:end] for start, end in pairwise(offsets))


def is_informal_boundary(
    sentence: list[TextSpan], lookahead: Sequence[TextSpan], function_words: Collection[str]
) -> bool:
    """A `BoundaryRule` for the boundaries that `is_sentence_boundary` does not find."""
    token, next_form = sentence[-1], lookahead[0].form
    if end := _find_citations(sentence):
        cited = [*sentence[: end - 1], sentence[end - 1]._replace(after=token.after)]
        return is_sentence_boundary(cited, lookahead, function_words)
    if len(sentence) < 3 or token.form.strip(".?!"):
        return False
    previous = sentence[-2]
    if previous.after or not (previous.form.isalpha() and previous.form.islower()):
        return False
    if token.after:
        # A writer who starts no sentence with a capital gives no evidence of an abbreviation.
        is_uncapitalized = sentence[0].form.islower() and next_form.islower()
        return token.form == "." and is_uncapitalized and len(previous.form) > 1
    if not sentence[-3].after:  # as in `java.util.Set`
        return False
    if token.form == ".":
        return is_capitalized_function_word(next_form, function_words)
    return "." not in token.form and next_form.istitle()


def _find_citations(sentence: list[TextSpan]) -> int | None:
    """Return the index of the first token of the citation marks that end `sentence`, if any."""
    end = len(sentence)
    if not sentence[-1].after:
        return None
    while (start := end - _CITATION_TOKEN_COUNT) > 0 and not sentence[start - 1].after:
        if not _CITATION.fullmatch("".join(token.form for token in sentence[start:end])):
            break
        end = start
    return end if end < len(sentence) else None


def split_final_period(token: TextSpan) -> list[TextSpan]:
    """Split the last token of a sentence if it looks like an initial, as in `vitamin C.`."""
    if not _INITIAL.fullmatch(token.form):
        return [token]
    period_start = token.start + len(token.form) - 1
    period = TextSpan(".", period_start, token.line, token.after)
    return [token._replace(form=token.form[:-1], after=""), period]
