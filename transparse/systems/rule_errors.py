"""Errors in a transition system that shared code detects while it runs the system's rules."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from transparse.core.errors import PluginError


class RuleError(PluginError):
    """Kernels raise this with a constant message, since they don't know which system they run."""

    def add_system_name(self, system_class: type) -> PluginError:
        """Return an error whose message names `system_class`."""
        return PluginError(
            f"{system_class.__name__}: {self}; test the system with transparse.testing.check_system"
        )


def name_system_in_errors[F: Callable[..., Any]](function: F) -> F:
    """Make each `RuleError` of `function` name the `system` attribute of its first argument."""

    @wraps(function)
    def wrapper(instance: Any, *arguments: Any) -> Any:
        try:
            return function(instance, *arguments)
        except RuleError as error:
            raise error.add_system_name(type(instance.system)) from None

    return cast(F, wrapper)
