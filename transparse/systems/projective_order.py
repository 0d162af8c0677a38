"""The properties of a gold tree that the oracle of `swap` needs. `heads[i]` is of word i + 1."""

from bisect import bisect, insort
from collections.abc import Sequence

from transparse.core.trees import get_dependents
from transparse.systems.state_layout import ROOT


def compute_projective_order(heads: Sequence[int]) -> list[int]:
    """Return each word's rank in an inorder traversal, the order in which no arcs cross."""
    dependents, ranks, rank = get_dependents(heads), [0] * len(heads), 0
    pending = [(word, True) for word in reversed(dependents[ROOT])]
    while pending:
        word, is_subtree = pending.pop()
        if is_subtree:
            nodes = sorted([word, *dependents[word]], reverse=True)
            pending += [(node, node != word) for node in nodes]
        else:
            ranks[word - 1], rank = rank, rank + 1
    return ranks


def compute_projective_components(heads: Sequence[int]) -> list[int]:
    """Return for each word the root of its maximal projective component.

    The components are the subtrees that arc-standard builds without swapping.
    """
    missing_counts = list(map(len, get_dependents(heads)))  # of dependents not yet attached
    stack: list[int] = []
    arcs = []
    for word in range(1, len(heads) + 1):
        stack.append(word)
        while len(stack) > 1:
            for head, dependent in (stack[-2:], stack[:-3:-1]):
                if heads[dependent - 1] == head and not missing_counts[dependent]:
                    break
            else:
                break
            missing_counts[head] -= 1
            stack[-2:] = [head]
            arcs.append((head, dependent))
    component_roots = list(range(len(heads) + 1))
    for head, dependent in reversed(arcs):
        component_roots[dependent] = component_roots[head]
    return component_roots[1:]


def count_inversions(ranks: Sequence[int]) -> int:
    """Return the number of pairs in which the earlier word has the higher rank."""
    earlier_ranks: list[int] = []
    count = 0
    for rank in ranks:
        count += len(earlier_ranks) - bisect(earlier_ranks, rank)
        insort(earlier_ranks, rank)
    return count
