"""URLs, e-mail addresses and the like, which few treebanks have enough of to learn from."""

from collections.abc import Iterator

import regex

# Letters without case are left out, so that an address ends where unspaced text resumes. Gaps and
# lengths are bounded, so that a match does not depend on text beyond the tokenizer's context.
_ALPHANUMERIC = r"[\p{LC}\p{Nd}]"
_URL = regex.compile(
    rf"(?<![A-Za-z0-9])(?:[A-Za-z]{{2,12}}://|www\.)"
    rf"(?:[-.,:;!?#%&*+=@~_$']{{0,8}}(?:{_ALPHANUMERIC}|/|\([\w%-]{{1,40}}\)))++"
)
_EMAIL_DOMAIN = regex.compile(rf"@(?:[-{_ALPHANUMERIC[1:-1]}]{{1,40}}\.){{1,4}}\p{{Ll}}{{2,20}}")
_EMAIL_USER = regex.compile(rf"(?r){_ALPHANUMERIC}[-._+{_ALPHANUMERIC[1:-1]}]{{0,63}}")
# These are recognized only in a given word: in running text, their boundaries are ambiguous.
_OTHER_ADDRESS = regex.compile(
    r"""
    \w\.[a-z]{2,6}/\w                         # a host name and a path
    | \w\.(?:com|org|net|edu|gov)/?$          # a host name
    | (?:^|\w)@\w\w                           # a user name, with or without a host
    | ^(?:~|\.\.?)?/[\w.-]+/\w | ^[a-z]:\\\w  # a file path
    """,
    regex.IGNORECASE | regex.VERBOSE,
)


def find_addresses(text: str, start: int) -> Iterator[tuple[int, int]]:
    """Yield the span of each URL and e-mail address in `text[start:]`, less final punctuation."""
    if "://" in text or "www." in text:  # far faster than the pattern
        yield from (match.span() for match in _URL.finditer(text, start))
    for domain in _EMAIL_DOMAIN.finditer(text, start):
        if user := _EMAIL_USER.match(text, start, domain.start()):
            yield user.start(), domain.end()


def is_address(word: str) -> bool:
    """Whether `word` has a URL, an e-mail address, a host or user name, or a file path."""
    if word.isalpha():
        return False
    return any(find_addresses(word.lower(), 0)) or _OTHER_ADDRESS.search(word) is not None
