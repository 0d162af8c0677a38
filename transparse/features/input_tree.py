"""The tree that an earlier stage predicted, as features read it.

It is four consecutive columns of a batch's values, and one more for each `treedep`.
A word is stored as its ID plus 1, so that `ABSENT` is NONE plus 1.
"""

import numpy as np

from transparse.core.hashing import mix_bits
from transparse.core.jit import Ints, Values, helper, kernel
from transparse.features.address_steps import TREE_DEPTH, TREE_HEAD, TREE_LDEP, TREE_RDEP
from transparse.features.values import ABSENT, ColumnView
from transparse.systems.state_layout import NONE, ROOT

# `ValueReader` sorts them into this order, and fills each with HEAD.
TREE_VIEWS = [ColumnView("head", "Head", field) for field in range(TREE_DEPTH + 1)]

MAX_PATH_LENGTH = 4  # arcs; all longer paths have one value, which bounds the cost per candidate
MAX_BRANCH_PATH_LENGTH = 32  # the same for `hash_tree_branch`
LONG_PATH = -4  # as `kernels.NULL`, a value that no cell has


@kernel
def index_trees(values: Values, starts: Ints, tree_view: int) -> None:
    """Derive the other fields of each sentence's tree from its heads, in place."""
    for sentence in range(len(starts) - 1):
        tree = values[starts[sentence] : starts[sentence + 1], tree_view:]
        for row in range(len(tree)):
            tree[row, TREE_LDEP] = tree[row, TREE_RDEP] = ABSENT
            if tree[row, TREE_HEAD] > len(tree) + 1:  # an altered model may read any HEAD column
                tree[row, TREE_HEAD] = ABSENT
        for word in range(1, len(tree) + 1):
            head = np.int64(tree[word - 1, TREE_HEAD]) - 1
            if head > ROOT and word > head:
                tree[head - 1, TREE_RDEP] = word + 1
            elif head > ROOT and tree[head - 1, TREE_LDEP] == ABSENT:
                tree[head - 1, TREE_LDEP] = word + 1
            depth = 1
            while head > ROOT and depth <= len(tree):
                head, depth = np.int64(tree[head - 1, TREE_HEAD]) - 1, depth + 1
            tree[word - 1, TREE_DEPTH] = depth


@kernel
def link_dependents(values: Values, starts: Ints, tree_view: int, match_view: int) -> None:
    """Replace the flags in `match_view` by each word's nearest flagged dependent, in place."""
    is_match = values[:, match_view] != 0
    values[:, match_view] = ABSENT
    for sentence in range(len(starts) - 1):
        start = starts[sentence]
        for word in range(1, starts[sentence + 1] - start + 1):
            head = follow_tree_link(values, start, word, tree_view + TREE_HEAD)
            if head > ROOT and is_match[start + word - 1]:
                nearest = follow_tree_link(values, start, head, match_view)
                if nearest == NONE or abs(word - head) < abs(nearest - head):
                    values[start + head - 1, match_view] = word + 1


@helper
def follow_tree_link(values: Values, start: int, word: int, view: int) -> int:
    """Return the word that the column `view` links `word` to. Its sentence is at row `start`."""
    return int(np.int64(values[start + word - 1, view])) - 1 if word > ROOT else NONE


@helper
def _get_depth(values: Values, start: int, word: int, tree_view: int) -> int:
    return int(np.int64(values[start + word - 1, tree_view + TREE_DEPTH])) if word > ROOT else 0


@helper
def hash_tree_branch(
    values: Values, start: int, word: int, other: int, tree_view: int, value_view: int
) -> int:
    """Hash the last word on the way from `word` up to its lowest common ancestor with `other`.

    The hash has that word's value in `value_view`, if it exists, and whether `other` is the
    ancestor, a dependent of it, or lower.
    """
    value = down_count = 0
    for _ in range(MAX_BRANCH_PATH_LENGTH):
        if word == other or min(word, other) == NONE:
            break
        if _get_depth(values, start, word, tree_view) >= _get_depth(
            values, start, other, tree_view
        ):
            value = int(np.int64(values[start + word - 1, value_view]))
            word = follow_tree_link(values, start, word, tree_view + TREE_HEAD)
        else:
            other = follow_tree_link(values, start, other, tree_view + TREE_HEAD)
            down_count += 1
    return 3 * value + min(down_count, 2) if word == other else LONG_PATH


@helper
def hash_tree_path(
    values: Values, start: int, word: int, other: int, tree_view: int, value_view: int
) -> int:
    """Hash the words below the lowest common ancestor of `word` and `other`, on each side.

    Each contributes its value in `value_view` or, if that is NONE, only its presence.
    """
    up_hash = down_hash = np.uint64(0)
    for _ in range(MAX_PATH_LENGTH):
        if word == other or min(word, other) == NONE:
            break
        depth = _get_depth(values, start, word, tree_view)
        other_depth = _get_depth(values, start, other, tree_view)
        deeper = word if depth >= other_depth else other
        value = np.uint64(1 if value_view == NONE else values[start + deeper - 1, value_view])
        head = follow_tree_link(values, start, deeper, tree_view + TREE_HEAD)
        if depth >= other_depth:
            word, up_hash = head, mix_bits(up_hash + value)
        else:
            other, down_hash = head, mix_bits(down_hash + value)
    if word != other:
        return LONG_PATH
    return int(np.int64((up_hash + np.uint64(3) * down_hash) >> np.uint64(1)))
