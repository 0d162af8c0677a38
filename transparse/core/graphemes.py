"""Grapheme clusters: a letter with its marks, a flag, or an emoji sequence."""

from bisect import bisect_left
from collections.abc import Callable
from itertools import accumulate
from typing import NamedTuple, Self

import regex

# It equals `\X`, which alone takes quadratic time on consecutive flags.
CLUSTER = regex.compile(r"\p{GCB=RI}{2}[\p{GCB=Extend}\p{GCB=ZWJ}\p{GCB=SpacingMark}]*|\X")


class NormalizedRun(NamedTuple):
    """A normalized string, and the boundaries of its clusters in it and in the original."""

    text: str
    offsets: list[int]  # in `text`
    source_offsets: list[int]  # in the original string

    @classmethod
    def create(cls, run: str, normalize: Callable[[str], str]) -> Self:
        """A character that `normalize` drops joins the cluster before it, or else the first one."""
        pieces, source_offsets, end = [], [0], 0
        for cluster in CLUSTER.findall(run):
            end += len(cluster)
            if normalize(f"a{cluster}") != "a":
                pieces.append(normalize(cluster))
                source_offsets.append(end)
            elif pieces:
                source_offsets[-1] = end
        if not pieces:
            return cls(run, [0, len(run)], [0, len(run)])
        return cls("".join(pieces), [0, *accumulate(map(len, pieces))], source_offsets)

    def get_source_offset(self, offset: int) -> int:
        """Map an offset in `text` to the original. One inside a cluster moves to its end."""
        return self.source_offsets[bisect_left(self.offsets, offset)]


def find_cluster_boundaries(text: str) -> set[int]:
    return {0, *accumulate(map(len, CLUSTER.findall(text)))}


def count_continuing_characters(text: str, continuation: str) -> int:
    """Return how many characters of `continuation` belong to the last cluster of `text`."""
    last_cluster = CLUSTER.findall(text)[-1]
    return len(next(CLUSTER.finditer(last_cluster + continuation))[0]) - len(last_cluster)
