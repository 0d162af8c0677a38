"""The options of the transition systems."""

import attrs

from transparse.core.options.base import option


@attrs.frozen
class NoOptions:
    """The default `Options` of a system or learner: it has none."""


@attrs.frozen
class TreeOptions:
    """The `Options` of a projective tree system, which lifts non-projective arcs in training."""

    marking: str = option(
        "head",
        "How labels encode the non-projective arcs that were lifted.",
        choices=("baseline", "head", "path", "head+path"),
    )


@attrs.frozen
class SwapOptions:
    lazy: bool = option(True, "Let the oracle postpone swaps, which reduces their number.")


@attrs.frozen
class CovingtonOptions(TreeOptions):
    projective: bool = option(False, "Build only projective trees, and lift crossing arcs.")


@attrs.frozen
class TwoPlanarOptions(TreeOptions):
    planar: bool = option(False, "Use only one stack, and lift all crossing arcs.")


@attrs.frozen
class RoleOptions:
    given_predicates: bool = option(
        False, "Take the predicates from the input, in training and in parsing."
    )
