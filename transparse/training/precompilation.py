"""Filling the kernel cache ahead of time, as for a container image."""

import os
from collections.abc import Iterable

from transparse.core.file_io import PathLike
from transparse.inference import registry
from transparse.inference.parser import load
from transparse.inference.warm_up import warm_up_parser
from transparse.training.file_training import read_sample
from transparse.training.trainer import train

_DEFAULT_SYSTEM = "arc-eager"


def compile_kernels(
    models: PathLike | Iterable[PathLike] = (), *, systems: str | Iterable[str] = ()
) -> None:
    """Compile kernels into the cache, so that later processes start without compiling.

    With no argument, this is for `arc-eager` with a tagger and a tokenizer.

    Args:
        models: One or more model files, for parsing with each.
        systems: One or more systems, for training each with `liblinear` and parsing with it.

    Raises:
        ModelError: A model is unreadable.
        OptionError: A system is unknown.
    """
    models = [models] if isinstance(models, str | os.PathLike) else list(models)
    systems = [systems] if isinstance(systems, str) else list(systems)
    for path in models:
        warm_up_parser(load(path))
    with_tagger = not (models or systems)
    for system in systems + [_DEFAULT_SYSTEM] * with_tagger:
        sentences = read_sample(registry.SYSTEMS.get_entry(system).load())
        warm_up_parser(
            train(sentences, system=system, learner="liblinear", with_tagger=with_tagger, threads=1)
        )
