"""`train_to_file`: training with the file handling of `transparse train`."""

__lazy_modules__ = ["transparse.training.training_report"]  # it imports jinja2

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import attrs

from transparse.core.errors import OptionError
from transparse.core.file_io import PathLike
from transparse.core.progress import Progress, create_progress
from transparse.core.sentence import Sentence
from transparse.core.termination import disable_exit_timeout
from transparse.formats import TEXT_FORMATS, read
from transparse.formats.content_type import ContentType, is_model
from transparse.formats.output_guard import check_output_path
from transparse.formats.treebanks import fetch, is_treebank_name
from transparse.inference import registry
from transparse.inference.model_file import ModelMetadata, read_model_file
from transparse.inference.parser import Parser
from transparse.inference.warm_up import warm_up_parser
from transparse.systems.base import System
from transparse.training.fitting import Interrupted
from transparse.training.model_names import (
    CHECKPOINT_SUFFIX,
    LOG_SUFFIX,
    UNFINISHED_SUFFIX,
    find_model_name,
    reserve_model_name,
)
from transparse.training.neural.torchrun_environment import get_process_ranks
from transparse.training.resuming import CHECKPOINT_LEARNER, merge_checkpoint_arguments
from transparse.training.stage_arguments import get_learner_name, parse_system_names
from transparse.training.trainer import train
from transparse.training.training_report import report_training
from transparse.training.unlabeled_text import UnlabeledText

_SAMPLE_DIRECTORY = Path(__file__).parents[1] / "sample"


def train_to_file(
    sentences: Iterable[Sentence] | None,
    path: PathLike | None = None,
    *,
    system: str | Sequence[str],
    report: PathLike | None = None,
    self_train_format: str | None = None,
    encoding: str = "utf-8",
    overwrite: bool = False,
    verbose: bool = False,
    **options: Any,
) -> Path:
    """Train a parser and save it, as `transparse train` does.

    The output is checked before training starts. A network also writes `PATH.checkpoint` and
    `PATH.log.jsonl`, unless the options `checkpoint` and `log` name other files. An unfinished
    model never replaces a finished one: it is saved as `PATH.unfinished`.

    Args:
        sentences: The training corpus, or None for the small bundled sample.
        path: The model file. Defaults to the first unused name of `SYSTEM.model`, `SYSTEM-2.model`
            and so on, or with `resume=True` to the last of them that has a checkpoint. Concurrent
            runs get different names.
        system: The name of a transition system, or a list of the stages. `SYSTEM` is the last.
        report: An HTML file for `report_training`. It sets the default of `learning_curves`.
        self_train_format: The format of `self_train`, which here may also be a path. Plain text is
            split by the tokenizer that the run learns, or else by the teacher's, or by rules.
        encoding: The encoding of that file.
        overwrite: Replace any file with the model, the checkpoint, the log or the report.
        verbose: Write progress and the names of the saved files to standard error.
        **options: The other arguments of `train`.

    Returns:
        The path of the model. Under torchrun, only process 0 saves it.

    Raises:
        OutputError: An output can't be written, or must not be replaced.
        Interrupted: A signal stopped training. The best model so far has been saved.
    """
    ranks = get_process_ranks()
    verbose = verbose and ranks.is_main_process
    progress = create_progress(verbose)
    is_resumed = bool(options.get("resume"))
    if is_resumed:
        options.setdefault("learner", CHECKPOINT_LEARNER)
    last_system = parse_system_names(system)[-1]
    learner_name = get_learner_name(system, options.get("learner"))
    learner_fields = attrs.fields_dict(registry.LEARNERS.get_entry(learner_name).options)
    if ranks.world_size > 1 and learner_name != CHECKPOINT_LEARNER:
        raise OptionError(f"only the learner {CHECKPOINT_LEARNER} trains under torchrun")
    if overwrite and "overwrite" in learner_fields:  # for the checkpoint and the log
        options["overwrite"] = True
    writes_checkpoints = "checkpoint" in learner_fields
    if writes_checkpoints or options.get("dev") is not None:
        disable_exit_timeout()  # an interrupted epoch or calibration leaves a model to save

    with ExitStack() as reservations:
        if path:
            model_path = os.fspath(path)
        elif ranks.is_main_process:
            model_path = reservations.enter_context(
                reserve_model_name(last_system, is_resumed=is_resumed)
            )
        else:  # writes nothing, and needs the name only to read a checkpoint
            model_path = find_model_name(last_system, is_resumed=is_resumed)
        is_new_default_name = not path and not Path(model_path).exists()
        check_output_path(model_path, ContentType.MODEL, overwrite=overwrite)
        options = _add_output_paths(options, model_path, writes_checkpoints)
        if report is not None:
            _check_report_path(report, model_path, options, overwrite)
            options.setdefault("learning_curves", True)
        options = merge_checkpoint_arguments(options | {"system": system})
        _open_self_training_file(options, self_train_format, encoding, verbose)
        if sentences is None:
            sentences = _read_sample_with_notice(last_system, progress)

        interruption = None
        try:
            parser = train(sentences, verbose=verbose, **options)
        except Interrupted as error:
            parser, interruption = error.parser, error
        if not ranks.is_main_process:
            return Path(model_path)
        # A run with an explicit path takes no lock, and may have saved under this name meanwhile.
        if is_new_default_name and Path(model_path).exists():
            model_path = reservations.enter_context(reserve_model_name(last_system))
        saved_path = _save_model(parser, model_path, options.get("checkpoint"), overwrite, progress)
    if report is not None:
        report_training(parser, report, overwrite=overwrite)
        progress.log_message(f"Wrote the report {report}.")
    if interruption:
        raise interruption
    warm_up_parser(parser)  # so that the next command compiles nothing
    return saved_path


def _add_output_paths(
    options: dict[str, Any], model_path: str, writes_checkpoints: bool
) -> dict[str, Any]:
    """Return `options` with the defaults for `checkpoint` and `log`."""
    model = Path(model_path)
    is_regular_file = model.is_file() or not model.exists()  # as opposed to a device or a pipe
    if writes_checkpoints and is_regular_file:
        defaults = {"checkpoint": model_path + CHECKPOINT_SUFFIX, "log": model_path + LOG_SUFFIX}
        options = defaults | options
    for name in ("checkpoint", "log"):
        if options.get(name) and Path(str(options[name])).resolve() == model.resolve():
            raise OptionError(f"the model and the {name} need different names")
    return options


def _check_report_path(
    path: PathLike, model_path: str, options: dict[str, Any], overwrite: bool
) -> None:
    if not isinstance(path, str | os.PathLike):
        raise OptionError(f"report must be a path, not {path!r}")
    outputs = {"model": model_path} | {name: options.get(name) for name in ("checkpoint", "log")}
    for name, output in outputs.items():
        if output and Path(str(output)).resolve() == Path(path).resolve():
            raise OptionError(f"the report and the {name} need different names")
    inputs = _iterate_possible_paths(options)
    check_output_path(path, ContentType.VISUALIZATION, auxiliary_inputs=inputs, overwrite=overwrite)


def _iterate_possible_paths(value: object) -> Iterator[PathLike]:
    """An option such as `features` may name files in a list or a dict, or after `SYSTEM=`."""
    if isinstance(value, str | os.PathLike):
        yield from (value, str(value).partition("=")[2])
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _iterate_possible_paths(item)


def _open_self_training_file(
    options: dict[str, Any], format: str | None, encoding: str, verbose: bool
) -> None:
    """If `options["self_train"]` is a path, replace it by its sentences or its plain text."""
    path = options.get("self_train")
    if not isinstance(path, str | os.PathLike):
        if format:
            raise OptionError("--self-train-format requires a file for --self-train")
    elif is_treebank_name(path):
        fetch(str(path), verbose=verbose)  # shows the licence
        options["self_train"] = read(path, format=format)
    elif format in TEXT_FORMATS:
        options["self_train"] = UnlabeledText.read(path, format, encoding)
    else:
        options["self_train"] = read(path, format=format, encoding=encoding)


def _read_sample_with_notice(system: str, progress: Progress) -> Iterator[Sentence]:
    """Read lazily, so that the notice follows the validation of the options."""
    system_class = registry.SYSTEMS.get_entry(system).load()
    progress.log_message(
        "No TRAIN file: using the bundled sample, which is too small for a useful model.\n"
        f"Real corpora of {system_class.output_structure} are at {system_class.corpus_url}; "
        "pass one as TRAIN."
    )
    yield from read_sample(system_class)


def read_sample(system_class: type[System]) -> Iterator[Sentence]:
    return read(_SAMPLE_DIRECTORY / system_class.sample_file)


def _save_model(
    parser: Parser, path: str, checkpoint: PathLike | None, overwrite: bool, progress: Progress
) -> Path:
    is_finished = _is_finished(parser.metadata)
    if not is_finished and is_model(path) and _is_finished(read_model_file(path)[-1].metadata):
        progress.log_message(f"{path} is a finished model, and is kept until this run finishes.")
        path += UNFINISHED_SUFFIX
    parser.save(path, overwrite=overwrite)
    progress.log_message(f"Saved {path} ({Path(path).stat().st_size / 1e6:.1f} MB).")
    if checkpoint and Path(checkpoint).exists():
        if is_finished:
            progress.log_message(f"{checkpoint} is needed only to train further.")
        else:
            progress.log_message(f"To continue from {checkpoint}, pass --resume.")
    return Path(path)


def _is_finished(metadata: ModelMetadata) -> bool:
    return bool(metadata.training.get("finished", True))
