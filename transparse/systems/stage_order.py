"""Which sequences of systems can form the stages of one model."""

from collections.abc import Sequence
from itertools import combinations

from transparse.core.errors import OptionError
from transparse.systems.base import System


def check_stage_order(stages: Sequence[tuple[str, type[System]]]) -> None:
    """Raise OptionError if one of the named systems would undo or come too late for another."""
    for (earlier_name, earlier), (later_name, later) in combinations(stages, 2):
        if earlier.output_structure == later.output_structure:
            raise OptionError(
                f"{earlier_name} and {later_name} both predict {later.output_structure}: "
                "one would undo the other"
            )
        if later.output_structure in earlier.overwritten_by:
            raise OptionError(
                f"{later_name} must come before {earlier_name}, "
                f"since it also replaces the {earlier.output_structure}"
            )
        if later.reads_text or later.target_column in earlier.readable_columns:
            raise OptionError(
                f"{later_name} must come before {earlier_name}, which reads its output"
            )
