"""Rule-based sentence segmentation of running text.

Whitespace decides which sentence a quote, bracket or dash belongs to. One that is attached to a
terminator ends that sentence, and one that follows the next space starts a new sentence.
"""

import re
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import islice
from unicodedata import category

from transparse.core.sentence import MAX_WORDS
from transparse.formats.text.rule_tokenizer import WIDE_TERMINATORS
from transparse.formats.text.spacing import MAX_CHARACTERS, TextSpan, ends_paragraph

_CONTEXT_TOKENS = 5  # on each side of a candidate boundary
_MAX_ABBREVIATION_LENGTH = 3  # for abbreviations that the tokenizer does not know
_TERMINATORS = frozenset(".!?…‼⁇⁈⁉؟۔।॥։።፧។\u104b\u037e" + WIDE_TERMINATORS)
_CLOSING_BRACKETS = frozenset(")]}）］」』】》")
_QUOTES = frozenset("\"'`“”‘’«»‹›")
_CLOSING_MARKS = _CLOSING_BRACKETS | _QUOTES
_FINAL_CHARACTERS = _TERMINATORS | _CLOSING_MARKS
_NON_INITIAL_CHARACTERS = frozenset(",;:،、，") | _TERMINATORS | _CLOSING_BRACKETS
_OPENING_QUOTES = {'"': '"', "'": "'", "”": "“„", "»": "«", "›": "‹"}
_LIST_ITEM_PREFIXES = frozenset(':;.*"“')
_LIST_ITEM_NUMBER = re.compile(r"\d\d?(\.\d+)*|[IVX]+|[^\W\d]")
_HONORIFIC = re.compile(r"[B-DF-HJ-NP-TV-XZ][b-df-hj-np-tv-xz]{1,3}")  # Lt, Sgt: no vowel
_EMOTICON = re.compile(r"[:;=]-?[()]+")


# Whether the last token of a sentence ends it, given the following tokens and the function words.
type BoundaryRule = Callable[[list[TextSpan], Sequence[TextSpan], Collection[str]], bool]


def split_sentences(
    tokens: Iterator[TextSpan], function_words: Collection[str], rule: BoundaryRule | None = None
) -> Iterator[list[TextSpan]]:
    """Group `tokens` into sentences. `function_words` are the language's stop words.

    `rule` replaces `is_sentence_boundary`, which decides after each terminator or closing mark.
    """
    rule = rule or is_sentence_boundary
    lookahead = deque(islice(tokens, _CONTEXT_TOKENS))
    sentence: list[TextSpan] = []
    word_count = 0
    while lookahead:
        token = lookahead.popleft()
        sentence.append(token)
        word_count += len(token.words) or 1
        lookahead.extend(islice(tokens, 1))
        if (
            not lookahead
            or word_count + (len(lookahead[0].words) or 1) > MAX_WORDS
            or lookahead[0].start - sentence[0].start > MAX_CHARACTERS
            or ends_paragraph(token.after)
            or (token.form[-1] in _FINAL_CHARACTERS and rule(sentence, lookahead, function_words))
        ):
            yield sentence
            sentence, word_count = [], 0


def is_sentence_boundary(
    sentence: list[TextSpan], lookahead: Sequence[TextSpan], function_words: Collection[str]
) -> bool:
    """The `BoundaryRule` for edited text."""
    index = len(sentence) - 1
    while index > max(0, len(sentence) - _CONTEXT_TOKENS) and _CLOSING_MARKS.issuperset(
        sentence[index].form
    ):
        index -= 1
    terminator, is_closed = sentence[index].form, index < len(sentence) - 1
    if not (
        terminator[-1] in _TERMINATORS or _EMOTICON.fullmatch(terminator)
    ) or _continues_sentence(sentence, lookahead):
        return False
    if terminator[-1] in WIDE_TERMINATORS:
        return bool(sentence[-1].after) or lookahead[0].form not in ('"', "”", "’")
    previous_form = sentence[index - 1].form if index else ""
    next_word = next((token.form for token in lookahead if token.form[0].isalnum()), "")
    if (
        not sentence[-1].after or not previous_form or category(previous_form[-1]) == "Ps"
    ):  # as in `(!)`
        return False
    if terminator[-1] == "." and terminator[0].isalnum():
        return _ends_at_abbreviation(terminator, next_word, function_words)
    if terminator == "." and not is_closed and not sentence[index - 1].after:
        if _LIST_ITEM_NUMBER.fullmatch(previous_form) and (
            index == 1 or sentence[index - 2].form in _LIST_ITEM_PREFIXES
        ):
            return False
        if _may_be_abbreviation(previous_form, lookahead[0].form, function_words):
            return _ends_at_abbreviation(f"{previous_form}.", next_word, function_words)
    if not next_word[:1].islower():
        return not _EMOTICON.fullmatch(terminator) or next_word[:1].isupper()
    if terminator == ".":
        return not is_closed
    # After `?` or `!`, a lowercase word may start a reporting clause, such as `he asked`.
    is_speech = is_closed or not (sentence[0].form[0].isalnum() and lookahead[0].form == next_word)
    return terminator[-1] in "?!" and not is_speech and index > 1


def _continues_sentence(sentence: list[TextSpan], lookahead: Sequence[TextSpan]) -> bool:
    """Whether the next token cannot start a sentence, or is a detached closing quote."""
    form = lookahead[0].form
    is_attached_to_word = (
        not lookahead[0].after
        and len(lookahead) > 1
        and lookahead[1].form not in _NON_INITIAL_CHARACTERS
    )
    is_leading_ellipsis = form in ("...", "…") and sentence[-1].after and is_attached_to_word
    if (
        _NON_INITIAL_CHARACTERS.issuperset(form) and not is_leading_ellipsis
    ) or _EMOTICON.fullmatch(form):
        return True
    if form not in _OPENING_QUOTES or is_attached_to_word:
        return False
    opening_count = sum(token.form in _OPENING_QUOTES[form] for token in sentence)
    return form not in "\"'" or opening_count % 2 == 1


def _may_be_abbreviation(form: str, next_word: str, function_words: Collection[str]) -> bool:
    """Whether `form`, from which the tokenizer split a period, may be an abbreviation."""
    if (len(form) == 1 and form.isupper()) or _HONORIFIC.fullmatch(form):
        return True
    if form.isdecimal():  # an ordinal, in many languages
        return len(form) <= _MAX_ABBREVIATION_LENGTH and next_word[:1].islower()
    is_short = (
        form.isalpha() and len(form) <= _MAX_ABBREVIATION_LENGTH and form not in function_words
    )
    return is_short and (next_word[:1].islower() or next_word[:1].isdecimal())


def _ends_at_abbreviation(form: str, next_word: str, function_words: Collection[str]) -> bool:
    """Whether the abbreviation `form` ends the sentence.

    A name is capitalized anywhere, but a function word only at the start of a sentence.
    """
    is_before_name = len(form) > 2 and form[0].isupper() and form[1:].islower()
    return not is_before_name and is_capitalized_function_word(next_word, function_words)


def is_capitalized_function_word(form: str, function_words: Collection[str]) -> bool:
    return form.istitle() and form.lower() in function_words
