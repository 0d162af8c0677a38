"""The functions from one address to another, such as `head` in `head(Stack[0])`."""

from transparse.systems.state_layout import HEAD, LDEP, LSIB, NONE, RDEP, RSIB

# A step maps a word to another. Its operand is a field of the configuration, which is followed
# once or to its end; for NEIGHBOUR an offset in the sentence; and for IN_TREE a field of the tree
# that an earlier stage predicted.
ONCE, ONCE_UNLESS_ROOT, TO_END, TO_END_OR_NONE, NEIGHBOUR, IN_TREE = range(6)
TREE_HEAD, TREE_LDEP, TREE_RDEP, TREE_DEPTH = range(4)
TREE_DEP = "treedep"  # has a second argument, the labels that the dependent may have
TREE_STEPS = {
    TREE_DEP: (IN_TREE, NONE),  # each list of labels has a field of its own
    "treehead": (IN_TREE, TREE_HEAD),
    "treeldep": (IN_TREE, TREE_LDEP),
    "treerdep": (IN_TREE, TREE_RDEP),
}
STEPS = {  # name → opcode, operand
    "head": (ONCE, HEAD),
    "ldep": (ONCE, LDEP),
    "rdep": (ONCE, RDEP),
    "rdep2": (ONCE_UNLESS_ROOT, RDEP),
    "lsib": (ONCE, LSIB),
    "rsib": (ONCE, RSIB),
    "pred": (NEIGHBOUR, -1),
    "succ": (NEIGHBOUR, 1),
    "anc": (TO_END, HEAD),
    "panc": (TO_END_OR_NONE, HEAD),
    "ldesc": (TO_END, LDEP),
    "pldesc": (TO_END_OR_NONE, LDEP),
    "rdesc": (TO_END, RDEP),
    "prdesc": (TO_END_OR_NONE, RDEP),
    **TREE_STEPS,
}
