"""Every option of every system and learner, declared once with its help.

The command line, the TOML config, the model file and the docs all derive from these classes.
"""

from transparse.core.options.base import (
    CONFIGS,
    build_options,
    get_persisted_options,
    option,
    read_config,
    validate_integer,
)
from transparse.core.options.linear import (
    ClassifierOptions,
    LiblinearOptions,
    PerceptronOptions,
    SklearnOptions,
    SvmOptions,
)
from transparse.core.options.neural import PointerOptions
from transparse.core.options.systems import (
    CovingtonOptions,
    NoOptions,
    RoleOptions,
    SwapOptions,
    TreeOptions,
    TwoPlanarOptions,
)

__all__ = [
    "CONFIGS",
    "ClassifierOptions",
    "CovingtonOptions",
    "LiblinearOptions",
    "NoOptions",
    "PerceptronOptions",
    "PointerOptions",
    "RoleOptions",
    "SklearnOptions",
    "SvmOptions",
    "SwapOptions",
    "TreeOptions",
    "TwoPlanarOptions",
    "build_options",
    "get_persisted_options",
    "option",
    "read_config",
    "validate_integer",
]
