"""The public interface for writing a transition system, a scorer or a learner."""

from transparse.core.jit import Floats, Ints, Mask, helper
from transparse.core.options import NoOptions, TreeOptions, option
from transparse.decoding.scorer_protocol import Scorer, Session, StoredScorer, Weights
from transparse.systems.base import NO_ARC, System
from transparse.systems.graph_system import GraphSystem
from transparse.systems.role_system import ROLES, SENSES, RoleSystem
from transparse.systems.state_layout import (
    DEPTH,
    GOLD_DEPENDENT,
    GOLD_HEAD,
    GOLD_LABEL,
    HEAD,
    LABEL,
    LENGTH,
    NONE,
    OWN_FIELDS,
    OWN_REGISTERS,
    REGISTERS,
    ROOT,
    STACK,
    Gold,
    Row,
    attach,
    has_head,
    peek,
    pop,
    push,
)
from transparse.systems.tree_system import TreeSystem, gold_head, gold_label, tree_arc
from transparse.training.learner import Learned, Learner, Task

__all__ = [
    "DEPTH",
    "GOLD_DEPENDENT",
    "GOLD_HEAD",
    "GOLD_LABEL",
    "HEAD",
    "LABEL",
    "LENGTH",
    "NONE",
    "NO_ARC",
    "OWN_FIELDS",
    "OWN_REGISTERS",
    "REGISTERS",
    "ROLES",
    "ROOT",
    "SENSES",
    "STACK",
    "Floats",
    "Gold",
    "GraphSystem",
    "Ints",
    "Learned",
    "Learner",
    "Mask",
    "NoOptions",
    "RoleSystem",
    "Row",
    "Scorer",
    "Session",
    "StoredScorer",
    "System",
    "Task",
    "TreeOptions",
    "TreeSystem",
    "Weights",
    "attach",
    "gold_head",
    "gold_label",
    "has_head",
    "helper",
    "option",
    "peek",
    "pop",
    "push",
    "tree_arc",
]
