"""The library's exception classes, and functions that format common error messages."""

__lazy_modules__ = ["difflib", "importlib.metadata"]

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from importlib.metadata import distributions

from transparse.core.terminal_escaping import escape_terminal_text


class TransparseError(Exception):
    """The base class of the library's errors. `str` gives a complete message for the user."""

    def __str__(self) -> str:
        return escape_terminal_text(super().__str__(), multiline=True)


class InputError(TransparseError):
    """A corpus, sentence or feature file is unreadable or invalid."""


class OutputError(TransparseError):
    """A file can't be written."""


class ModelError(TransparseError):
    """A model file is damaged, has a newer format, or is not a model."""


class OptionError(TransparseError):
    """An option is unknown, out of range, or conflicts with another."""


class TrainingError(TransparseError):
    """Training could not finish."""


class ActionError(TransparseError):
    """An action is not legal in a configuration."""


class PluginError(TransparseError):
    """A plug-in system, learner or scorer is missing, or violates its interface."""


class DeviceError(TransparseError):
    """A GPU ran out of memory."""


class ClusterError(TransparseError):
    """A cluster can't be reached, or can't finish a job."""


def format_unknown_name_message(category: str, name: str, valid_names: Iterable[str]) -> str:
    """Return a message that suggests the closest of `valid_names`, or else lists them all."""
    valid_names = list(valid_names)
    matches = get_close_matches(name, valid_names, n=1)
    hint = f"did you mean {matches[0]!r}?" if matches else f"choose from {', '.join(valid_names)}"
    return f"unknown {category} {name!r}; {hint}"


def create_missing_extra_error(feature: str, extra: str) -> OptionError:
    """Return an error with the command that installs `extra`, which `feature` needs.

    The command lists the extra's packages, since pip would look for `transparse[extra]` on PyPI.
    """
    packages = {
        requirement.partition(";")[0].strip()
        for distribution in distributions(name="transparse")
        for requirement in distribution.requires or ()
        if requirement.endswith(f'"{extra}"')
    }
    # A clone that was never installed has no metadata.
    arguments = " ".join(f'"{package}"' for package in sorted(packages or [f".[{extra}]"]))
    return OptionError(f"{feature} needs the extra `{extra}`: run pip install {arguments}")


def get_by_name[T](category: str, name: str, values_by_name: Mapping[str, T]) -> T:
    """Return `values_by_name[name]`, or raise an `OptionError` that suggests a valid name."""
    if name not in values_by_name:
        raise OptionError(format_unknown_name_message(category, name, values_by_name))
    return values_by_name[name]
