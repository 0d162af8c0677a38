"""Declaring options, validating them, and reading them from a TOML config."""

import math
import os
from collections.abc import Collection, Mapping
from numbers import Integral
from operator import index
from pathlib import Path
from typing import Any, SupportsIndex

import attrs

from transparse.core.config_files import read_toml
from transparse.core.errors import InputError, OptionError, format_unknown_name_message
from transparse.core.file_io import PathLike

CONFIGS = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}


def option[T](
    default: T,
    help: str,
    *,
    minimum: float = 0,
    below: float = math.inf,
    choices: tuple[str, ...] = (),
    is_persisted: bool = True,
    is_path: bool = False,
) -> T:
    """Declare a field of an attrs options class. It also becomes a flag and a config key.

    Args:
        default: A bool, number or string. Values must have its type.
        help: The text for `--help`.
        minimum: The lowest valid number.
        below: The exclusive upper bound of a number.
        choices: The valid strings, if they are restricted.
        is_persisted: Whether model files record the value.
        is_path: Whether the value is a path, of which model files record only the file name.
    """

    def validate_value(_: object, field: "attrs.Attribute[T]", value: Any) -> None:
        value_type = type(default)
        has_valid_type = isinstance(value, (int, float) if value_type is float else value_type)
        if not has_valid_type or isinstance(value, bool) != (value_type is bool):
            raise OptionError(f"{field.name} must be of type {value_type.__name__}, not {value!r}")
        if choices and value not in choices:
            raise OptionError(format_unknown_name_message(field.name, value, choices))
        if value_type in (int, float) and not minimum <= value < below:
            upper_bound = f" and below {below:,}" if below < math.inf else ""
            raise OptionError(
                f"{field.name} must be at least {minimum:g}{upper_bound}, not {value}"
            )

    metadata = {"help": help, "choices": choices, "is_persisted": is_persisted, "is_path": is_path}
    return attrs.field(
        default=default, converter=_convert_to_builtin, validator=validate_value, metadata=metadata
    )


def _convert_to_builtin(value: Any) -> Any:
    """Convert a path to `str` and a numpy integer to `int`, so that JSON can store them."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return index(value) if isinstance(value, Integral) and not isinstance(value, bool) else value


def validate_integer(name: str, value: object, minimum: int, maximum: int) -> int:
    """Return the argument `name` as an `int`, or raise `OptionError`. The bounds are inclusive."""
    if not (isinstance(value, SupportsIndex) and minimum <= index(value) <= maximum):
        raise OptionError(f"{name} must be an integer from {minimum} to {maximum:,}, not {value!r}")
    return index(value)


def build_options(
    classes: tuple[type, ...], values: Mapping[str, Any], error_prefix: str
) -> list[Any]:
    """Return one instance of each options class, built from the `values` that it declares."""
    valid_names = [name for options_class in classes for name in attrs.fields_dict(options_class)]
    for name in values:
        if name not in valid_names:
            message = format_unknown_name_message("option", name, valid_names)
            raise OptionError(f"{error_prefix}: {message}")
    return [_instantiate_options(options_class, values) for options_class in classes]


def _instantiate_options(options_class: type, values: Mapping[str, Any]) -> Any:
    """Explicit values override implied defaults, such as a preset's, which override defaults."""
    names = attrs.fields_dict(options_class)
    explicit_values = {name: values[name] for name in names if name in values}
    options = options_class(**explicit_values)
    if hasattr(options, "get_implied_defaults"):
        return options_class(**(options.get_implied_defaults() | explicit_values))
    return options


def get_persisted_options(options: Any) -> dict[str, Any]:
    """Return the values of `options` that a model file records."""
    return attrs.asdict(
        options,
        filter=lambda field, _: field.metadata["is_persisted"],
        value_serializer=lambda _, field, value: (
            Path(value).name if field.metadata["is_path"] else value
        ),
    )


def read_config(path: PathLike, valid_names: Collection[str]) -> dict[str, Any]:
    """Read the options of a TOML file or a bundled config. In keys, `-` is equivalent to `_`."""
    source = CONFIGS.get(str(path), path)
    if not os.path.lexists(source):
        message = format_unknown_name_message("config", str(path), CONFIGS)
        raise OptionError(f"no such file, and {message}")
    try:
        values = read_toml(source)
    except InputError as error:
        raise OptionError(str(error)) from None
    values = {name.replace("-", "_"): value for name, value in values.items()}
    for name, value in values.items():
        if name not in valid_names:
            message = format_unknown_name_message("option", name, valid_names)
            raise OptionError(f"{path}: {message}")
        if "\0" in str(value):  # a path cannot contain one
            raise OptionError(f"{path}: {name} has a null character")
    return values
