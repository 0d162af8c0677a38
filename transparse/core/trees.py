"""Operations on a tree given as a list of heads. `heads[i]` is of word i + 1; the root is 0."""

from collections.abc import Sequence


def get_dependents(heads: Sequence[int]) -> list[list[int]]:
    """Return the dependents of the root and of each word, in ascending order."""
    dependents: list[list[int]] = [[] for _ in range(len(heads) + 1)]
    for word, head in enumerate(heads, 1):
        dependents[head].append(word)
    return dependents
