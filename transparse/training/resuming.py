"""On resume, the arguments of `train` that the caller omits come from the checkpoint."""

from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import Any

import attrs

from transparse.core.errors import OptionError
from transparse.core.options import PointerOptions
from transparse.inference import registry
from transparse.training.neural.checkpoint_header import read_header
from transparse.training.pipeline_config import TEACHER_SUFFIX
from transparse.training.stage_arguments import parse_system_names

CHECKPOINT_LEARNER = "pointer"  # the only learner that writes such checkpoints


def merge_checkpoint_arguments(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Return the keyword `arguments` of `train`, completed from the checkpoint that they resume."""
    explicit_arguments = {name: value for name, value in arguments.items() if value is not None}
    path = _find_checkpoint(explicit_arguments)
    if path is None:
        return dict(arguments)
    saved_arguments = read_header(path).arguments
    systems = parse_system_names(explicit_arguments["system"])
    if (saved_systems := parse_system_names(saved_arguments.get("system", systems))) != systems:
        raise OptionError(
            f"{path} is from a run of system {' + '.join(saved_systems)}, not {' + '.join(systems)}"
        )
    if "with_tagger" not in saved_arguments and explicit_arguments.get("with_tagger"):
        saved_arguments["tagger_learner"] = "liblinear"  # format 1 has no jointly trained tagger
    names = ["seed", "columns", "language", "with_tagger", "tokenizer"]
    if explicit_arguments.get("with_tagger", True) or len(systems) > 1:
        names += ["tagger_learner", "tagger_folds"]
    if "self_train" in explicit_arguments:
        names += ["self_train_share"]
    for options_class in (*(registry.SYSTEMS[name].options for name in systems), PointerOptions):
        names += attrs.fields_dict(options_class)
    inherited = {name: saved_arguments[name] for name in names if name in saved_arguments}
    return {**arguments, "learner": CHECKPOINT_LEARNER} | inherited | explicit_arguments


def inherit_checkpoint_arguments[**P, R](train: Callable[P, R]) -> Callable[P, R]:
    """Decorate `train`, which can't itself tell an omitted argument from its default value."""

    @wraps(train)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> R:
        kwargs.update(merge_checkpoint_arguments(kwargs))
        return train(*args, **kwargs)

    return wrapper


def _find_checkpoint(arguments: Mapping[str, Any]) -> Path | None:
    is_resumed = arguments.get("resume") and arguments.get("checkpoint") and "system" in arguments
    if not is_resumed or arguments.get("learner", CHECKPOINT_LEARNER) != CHECKPOINT_LEARNER:
        return None
    # `PointerOptions` validates the argument's type.
    paths = [PointerOptions(checkpoint=arguments["checkpoint"]).checkpoint]
    if "self_train" in arguments:  # the run may have stopped while training its teacher
        paths.append(paths[0] + TEACHER_SUFFIX)
    return next(filter(Path.is_file, map(Path, paths)), None)
