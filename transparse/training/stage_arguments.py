"""Arguments of `train` that name several stages, or that take a `SYSTEM=` prefix."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from transparse.core.errors import OptionError
from transparse.inference import registry

type SystemNames = str | Sequence[str]


def parse_system_names(system: SystemNames) -> list[str]:
    """Return the registered names in the argument `system`, which may be a single name."""
    names: list[Any] = list(system) if isinstance(system, list | tuple) else [system]
    if not names:
        raise OptionError("system must name at least one transition system")
    for name in names:
        registry.SYSTEMS.get_entry(name)
    return names


def get_learner_name(system: SystemNames, learner: Any) -> str:
    """Return the learner's name: by default the first system's, not counting a tokenizer."""
    if not isinstance(learner, str | None):
        return registry.SKLEARN
    first, *others = parse_system_names(system)
    if others and registry.SYSTEMS[first].load().reads_text:
        first = others[0]
    return learner or registry.SYSTEMS[first].learner


def split_by_system(name: str, value: Any, systems: Collection[str]) -> tuple[Any, dict[str, Any]]:
    """Return the part of the argument `name` that has no prefix, or None, and the rest by system.

    `value` may be a mapping from systems to values, or have strings of the form `SYSTEM=VALUE`.
    """
    if isinstance(value, Mapping):
        common, by_system = None, dict(value)
    else:
        items = list(value) if isinstance(value, list | tuple) else [value]
        by_system = dict(item.split("=", 1) for item in items if _has_prefix(item))
        others = [item for item in items if not _has_prefix(item)]
        common = (others or None) if by_system else value
    for system in by_system:
        if system not in systems:
            raise OptionError(
                f"{name} has a value for {system}, which is not among the stages: "
                + ", ".join(systems)
            )
    return common, by_system


def _has_prefix(item: object) -> bool:
    return isinstance(item, str) and "=" in item and item.partition("=")[0] in registry.SYSTEMS
