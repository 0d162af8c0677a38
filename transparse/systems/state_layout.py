"""The array layout of a configuration, and the operations that all systems share.

A configuration `c` is an int32 array with one row per field and one column per word, so
`c[HEAD, word]` is a word's head. Words are numbered from 1, and the root is word 0. Row 0 holds
scalars, called registers. A system adds its fields from `OWN_FIELDS` on, and its registers from
`OWN_REGISTERS` on.
"""

from transparse.core.jit import Ints, helper
from transparse.systems.rule_errors import RuleError

Row = Ints  # one configuration, which is one row of a batch of states

ROOT = 0  # the word ID of the artificial root
NONE = -1  # no word, or no label; the initial value of every element

# Registers
REGISTERS = 0  # the row of `c` that holds them
LENGTH = (REGISTERS, 0)  # the number of words
OWN_REGISTERS = 1  # the first register that a system may define
MIN_WIDTH = 8  # the minimum number of columns, and so the number of registers

# The partial tree, which features read: each word's head, label, leftmost and rightmost dependent,
# and left and right sibling. Siblings are on the same side of their head.
HEAD, LABEL, LDEP, RDEP, LSIB, RSIB = range(1, 7)
OWN_FIELDS = 7  # the first field that a system may define

# A system that has a stack uses its first custom field and its first custom register for it.
STACK = OWN_FIELDS  # from the bottom up
DEPTH = (REGISTERS, OWN_REGISTERS)  # the number of words on the stack

# A system that tests for cycles uses that field for this instead. It starts as the word IDs.
SUBTREE_ROOT = OWN_FIELDS  # each word's highest ancestor so far

# A gold structure has one row per arc, ordered by dependent and then by head. A head is NONE if a
# partial tree leaves it open, and a label is NONE if the system does not have it.
Gold = Ints
GOLD_HEAD, GOLD_DEPENDENT, GOLD_LABEL = range(3)  # the columns of `Gold`


# The stack


@helper
def peek(c: Row, k: int) -> int:
    """Return the word `k` positions below the top of the stack of `c`, or NONE."""
    return c[STACK, c[DEPTH] - 1 - k] if k < c[DEPTH] else NONE


@helper
def push(c: Row, word: int) -> None:
    """Push `word` onto the stack of `c`."""
    c[STACK, c[DEPTH]] = word
    c[DEPTH] += 1


@helper
def pop(c: Row) -> int:
    """Remove and return the top word of the stack of `c`, which must not be empty."""
    c[DEPTH] -= 1
    return c[STACK, c[DEPTH]]


# The partial tree


@helper
def has_head(c: Row, word: int) -> bool:
    """Whether `word` has been attached in `c`."""
    return bool(c[HEAD, word] != NONE)


@helper
def attach(c: Row, head: int, dependent: int, label: int) -> None:
    """Add an arc to the tree, and link the dependent between its siblings.

    Args:
        c: The configuration, which is modified in place.
        head: A word ID, or ROOT.
        dependent: The ID of a word that has no head yet.
        label: The label ID that `System.apply` received.
    """
    c[HEAD, dependent], c[LABEL, dependent] = head, label
    outermost, inward, outward = (LDEP, RSIB, LSIB) if dependent < head else (RDEP, LSIB, RSIB)
    outer, inner, link_count = NONE, c[outermost, head], 0
    while inner != NONE and abs(inner - head) > abs(dependent - head):
        outer, inner, link_count = inner, c[inward, inner], link_count + 1
        check_link_count(c, link_count)
    c[outward, dependent], c[inward, dependent] = outer, inner
    if outer == NONE:
        c[outermost, head] = dependent
    else:
        c[inward, outer] = dependent
    if inner != NONE:
        c[outward, inner] = dependent


@helper
def attach_subtree(c: Row, head: int, dependent: int, label: int) -> None:
    """As `attach`, and update SUBTREE_ROOT."""
    attach(c, head, dependent, label)
    roots, new_root = c[SUBTREE_ROOT], c[SUBTREE_ROOT, head]
    for word in range(1, c[LENGTH] + 1):
        roots[word] = new_root if roots[word] == dependent else roots[word]


# Bounds that turn a faulty system's infinite loop into an error


@helper
def check_link_count(c: Row, link_count: int) -> None:
    """Raise RuleError if a traversal has followed more head or sibling links than `c` can have."""
    if link_count > c.shape[1]:
        raise RuleError("`apply` recorded a cycle of arcs, or attached a word twice")


@helper
def get_step_limit(word_count: int) -> int:
    """Return the number of actions after which a derivation counts as non-terminating."""
    return 4 * word_count * word_count + 100


@helper
def check_step_count(word_count: int, step_count: int) -> None:
    """Raise RuleError if `step_count` exceeds the limit for a sentence of `word_count` words."""
    if step_count > get_step_limit(word_count):
        raise RuleError("the derivation does not end")
