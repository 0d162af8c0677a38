"""Actions and arcs: named for users, and as arrays for a batch."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from transparse.core.jit import Ints
from transparse.systems.state_layout import NONE


class Arc(NamedTuple):
    """An arc from the word ID `head`, which is 0 for the root, to the word ID `dependent`."""

    head: int
    dependent: int
    label: str


class Action(NamedTuple):
    """One step of a derivation.

    Attributes:
        move: The name of the move, such as "SHIFT".
        target: The ID of the word that a pointer action selects.
        label: The label of the arc that the action adds.
    """

    move: str
    target: int | None = None
    label: str | None = None

    def __str__(self) -> str:
        """Format the action as the papers do: `LEFT-ARC(nsubj)`, `ARC-3(A0)`."""
        name = self.move if self.target is None else f"{self.move}-{self.target}"
        return name if self.label is None else f"{name}({self.label})"


class BatchDerivations(NamedTuple):
    """The actions of a batch, ordered by sentence and then by step."""

    sentence: Ints  # index in the batch
    choice: Ints
    label: Ints
    head: Ints  # NONE where the action adds no arc
    dependent: Ints

    @classmethod
    def from_steps(cls, steps: Sequence[Ints]) -> "BatchDerivations":
        """Each of `steps` has shape (fields, sentences that were active in that step)."""
        fields = np.hstack([np.empty((len(cls._fields), 0), np.int32), *steps])
        return cls(*fields[:, np.argsort(fields[0], kind="stable")])

    def select_arcs(self) -> "BatchDerivations":
        """Return only the actions that add an arc."""
        adds_arc = np.flatnonzero(self.head != NONE)
        return BatchDerivations(*(field[adds_arc] for field in self))
