"""Text as an array of normalized characters, with their offsets in the input.

A character here is a grapheme cluster, or a whole run of whitespace. Invisible code points belong
to the character before them, so the characters partition the text.
"""

import sys
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

import numpy as np
import regex
from numpy.typing import NDArray

from transparse.core.graphemes import CLUSTER
from transparse.core.jit import Ints, Mask, Values

# The two low bits of a character's class are its group. The others identify its category.
SPACE, SYMBOL, DIGIT, LETTER = range(4)
GROUP_MASK = 3
UPPERCASE = 4 | LETTER  # a class
SPACE_CODE, BREAK_CODE = b" \n"  # whitespace without, and with, a mandatory sentence boundary

_UNSEEN, _PLAIN, _JOINING, _WHITESPACE, _INVISIBLE = range(5)  # the roles of code points
_IS_SPACING = regex.compile(r"[\s\x1c-\x1f\u200b\ufeff]").match
_IS_JOINING = regex.compile(r"[^\p{GCB=Other}\p{GCB=Control}\p{GCB=LV}\p{GCB=LVT}]").match
_IS_TERMINAL = regex.compile(r"\p{Sentence_Terminal}").match
_WORD_SPACES = tuple(map(ord, " \xa0\u202f"))
_CACHED_CLUSTERS = 50_000


class Characters(NamedTuple):
    codes: Values  # of the normalized, lowercase text
    classes: Values
    is_irregular_space: Mask  # whitespace that a word cannot contain
    offsets: Ints  # character k is `text[offsets[k] : offsets[k + 1]]`


class CharacterEncoder:
    """Converts text to `Characters`. Threads may share it: every table entry has one value."""

    def __init__(self, normalize: Callable[[str], str]) -> None:
        self.normalize = normalize
        self.roles = np.zeros(sys.maxunicode + 1, np.uint8)
        self.descriptions = np.zeros((sys.maxunicode + 1, 2), np.uint32)  # code and class
        self.describe_cluster = lru_cache(_CACHED_CLUSTERS)(self._describe_cluster)

    def encode(self, text: str, is_break: Callable[[str], bool]) -> Characters:
        """`is_break` tells whether a run of whitespace must end a sentence."""
        points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
        for point in np.unique(points[self.roles.take(points) == _UNSEEN]).tolist():
            self._add_code_point(point)
        roles, descriptions = self.roles.take(points), self.descriptions.take(points, axis=0)
        is_start = roles != _INVISIBLE
        self._join_clusters(text, roles, is_start, descriptions)
        is_start[:1] = True  # invisible code points at the start of the text count as whitespace
        starts = np.flatnonzero(is_start)
        is_space = roles.take(starts) >= _WHITESPACE
        is_kept = ~is_space
        is_kept[:1] = True
        is_kept[1:] |= ~is_space[:-1]
        starts = starts[is_kept]
        codes, classes = descriptions.take(starts, axis=0).T.copy()
        offsets = np.append(starts, len(text)).astype(np.int32)
        is_irregular_space = (classes == SPACE) & (
            (np.diff(offsets) > 1) | ~np.isin(points.take(starts), _WORD_SPACES)
        )
        for index in np.flatnonzero(is_irregular_space).tolist():
            if is_break(text[offsets[index] : offsets[index + 1]]):
                codes[index] = BREAK_CODE
        for edge in (slice(1), slice(-1, None)):
            codes[edge][classes[edge] == SPACE] = BREAK_CODE
        return Characters(codes, classes, is_irregular_space, offsets)

    def _add_code_point(self, point: int) -> None:
        character = chr(point)
        if _IS_SPACING(character):
            role, description = _WHITESPACE, (SPACE_CODE, SPACE)
        elif self.normalize(f"a{character}") == "a":
            role, description = _INVISIBLE, (SPACE_CODE, SPACE)
        else:
            role = _JOINING if _IS_JOINING(character) else _PLAIN
            description = self._describe_cluster(character)
        self.descriptions[point] = description
        self.roles[point] = role  # last, since it tells other threads that the entry is ready

    def _join_clusters(
        self, text: str, roles: NDArray[np.uint8], is_start: Mask, descriptions: Values
    ) -> None:
        """Segment only the spans around joining code points. Elsewhere, each is its own cluster."""
        is_joining = np.pad(roles == _JOINING, 1)
        is_near = (is_joining[:-2] | is_joining[1:-1] | is_joining[2:]) & (roles != _WHITESPACE)
        edges = np.flatnonzero(np.diff(is_near, prepend=False, append=False))
        for span_start, span_end in edges.reshape(-1, 2).tolist():
            for match in CLUSTER.finditer(text[span_start:span_end]):
                if len(cluster := match[0]) > 1:
                    start = span_start + match.start()
                    is_start[start + 1 : start + len(cluster)] = False
                    descriptions[start] = self.describe_cluster(cluster)

    def _describe_cluster(self, cluster: str) -> tuple[int, int]:
        """Return the code and the class of a grapheme cluster."""
        normalized = self.normalize(cluster)
        first, lowercase = normalized[0], normalized.lower()
        category = unicodedata.category(first)
        code = ord(lowercase) if len(lowercase) == 1 else _hash_text(lowercase)
        if category in ("Lu", "Lt"):
            return code, UPPERCASE
        if category == "Lo":  # a letter without case: the first word of its name is its script
            return code, _hash_text(unicodedata.name(first, "").partition(" ")[0]) | LETTER
        group = {"L": LETTER, "N": DIGIT}.get(category[0], SYMBOL)
        category = "terminal" if _IS_TERMINAL(first) else category
        return code, _hash_text(category) & ~GROUP_MASK | group


def _hash_text(text: str) -> int:
    return crc32(text.encode(errors="surrogatepass")) | 2**31
