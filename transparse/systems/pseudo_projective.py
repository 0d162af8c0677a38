"""Pseudo-projective parsing (Nivre and Nilsson 2005): lift crossing arcs, and lower them again.

`heads[i]` and `labels[i]` are of word i + 1. The label of a lifted arc gains `↑`, followed by the
label of its original head if `marking` includes `head`. If it includes `path`, the arcs along
which it was lifted gain `↓`.
"""

from collections import deque
from collections.abc import Callable, Sequence

from transparse.core.trees import get_dependents

LIFTED, ON_PATH = "↑", "↓"


def find_crossing_arcs(heads: Sequence[int]) -> list[int]:
    """Return the dependents of the arcs that span a word which their head does not dominate."""
    dependents = get_dependents(heads)
    # In preorder, a subtree is the contiguous range from its first rank to its last.
    order, stack = [], [0]
    while stack:
        order.append(stack.pop())
        stack += dependents[order[-1]]
    first_ranks = [0] * len(order)
    for rank, word in enumerate(order):
        first_ranks[word] = rank
    last_ranks = first_ranks.copy()
    for word in reversed(order[1:]):
        last_ranks[heads[word - 1]] = max(last_ranks[heads[word - 1]], last_ranks[word])
    return [
        word
        for word, head in enumerate(heads, 1)
        if (spanned_ranks := first_ranks[min(head, word) + 1 : max(head, word)])
        and not first_ranks[head] <= min(spanned_ranks) <= max(spanned_ranks) <= last_ranks[head]
    ]


def projectivize(
    heads: Sequence[int],
    labels: Sequence[str],
    marking: str,
    find_arcs: Callable[[Sequence[int]], list[int]] = find_crossing_arcs,
) -> tuple[list[int], list[str]]:
    """Lift the shortest arc that `find_arcs` returns to its grandparent until none is left."""
    new_heads, new_labels = list(heads), list(labels)
    on_path = set()
    while crossing_words := find_arcs(new_heads):
        word = min(crossing_words, key=lambda word: abs(new_heads[word - 1] - word))
        on_path.add(new_heads[word - 1])
        new_heads[word - 1] = new_heads[new_heads[word - 1] - 1]
    if marking == "baseline" or not on_path:
        return new_heads, new_labels
    for index, head in enumerate(heads):
        if new_heads[index] != head:
            new_labels[index] += LIFTED + (labels[head - 1] if "head" in marking else "")
        if index + 1 in on_path and "path" in marking:
            new_labels[index] += ON_PATH
    return new_heads, new_labels


def deprojectivize(
    heads: Sequence[int], labels: Sequence[str], marking: str
) -> tuple[list[int], list[str]]:
    """Lower each lifted arc to the nearest word that matches its marks. The result is a tree."""
    new_heads, dependents = list(heads), get_dependents(heads)
    label_parts = [label.removesuffix(ON_PATH).partition(LIFTED) for label in labels]
    plain_labels = [label for label, _, _ in label_parts]
    on_path = [label.endswith(ON_PATH) for label in labels]

    def find_head(word: int, head_label: str, follow_path: bool) -> int | None:
        """Search breadth first for `head_label` or, if that is empty, for the path's end."""

        def get_candidates(node: int) -> list[int]:
            return [
                child
                for child in dependents[node]
                if child != word and (on_path[child - 1] or not follow_path)
            ]

        queue = deque(get_candidates(new_heads[word - 1]))
        while queue:
            node = queue.popleft()
            candidates = get_candidates(node)
            if plain_labels[node - 1] == head_label if head_label else not candidates:
                return node
            queue += candidates
        return None

    # Top down, since an arc may have been lifted from under another lifted arc.
    order = [0]
    for word in order:
        order += dependents[word]
    for word in order[1:]:
        _, is_lifted, head_label = label_parts[word - 1]
        if not is_lifted:
            continue
        head = find_head(word, head_label, follow_path=True) if "path" in marking else None
        if head is None and head_label:
            head = find_head(word, head_label, follow_path=False)
        if head is not None:
            dependents[new_heads[word - 1]].remove(word)
            dependents[head] = sorted([*dependents[head], word])
            new_heads[word - 1] = head
    return new_heads, plain_labels
