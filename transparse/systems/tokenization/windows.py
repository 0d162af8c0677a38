"""The decoder's input: consecutive boundaries of a text, which it treats as a sentence's words."""

from itertools import pairwise

import attrs
import numpy as np

from transparse.core.column_store import ColumnStore
from transparse.core.jit import Ints, Values
from transparse.core.sentence import Sentence

# Flags of a boundary, above the bits of the four moves.
CAN_REWRITE = 16
RESETS_HISTORY = 32  # later features read neither this action nor any before it

_WINDOW_LENGTH = 64  # boundaries, on average


@attrs.define(repr=False, eq=False, kw_only=True)
class BoundaryWindow(Sentence):
    """A `Sentence` with no text columns, and one row for each boundary."""

    values: Values  # (boundaries, BOUNDARY_COLUMNS)
    flags: Ints  # by boundary: bit k is set if move k is legal, and the flags above
    actions: Ints  # (boundaries, 2): each one's move and label, once it is decoded

    def __repr__(self) -> str:
        return f"<BoundaryWindow of {len(self)}>"


def split_boundaries(values: Values, flags: Ints) -> list[BoundaryWindow]:
    """Cut only where the history resets, so that no action depends on where a window starts."""
    resets = np.append(np.flatnonzero(flags & RESETS_HISTORY) + 1, len(flags))
    ends = resets[resets.searchsorted(range(_WINDOW_LENGTH, len(flags), _WINDOW_LENGTH))]
    actions = np.empty((0, 2), np.int32)
    return [
        BoundaryWindow(
            ColumnStore.from_text(b"", (), end - start),
            values=values[start:end],
            flags=flags[start:end],
            actions=actions,
        )
        for start, end in pairwise(sorted({0, *ends.tolist(), len(flags)}))
    ]
