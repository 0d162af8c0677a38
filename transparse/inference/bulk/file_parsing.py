"""`parse_files`: validating the arguments, and choosing the runner and the destination."""

# A run with one output file needs neither this module nor its import of filelock.
__lazy_modules__ = ["transparse.inference.bulk.output_directory"]

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Unpack

import attrs

from transparse.core.errors import InputError, OptionError, OutputError, format_unknown_name_message
from transparse.core.file_io import STANDARD_STREAM, PathLike
from transparse.core.progress import Progress, create_progress
from transparse.core.signatures import compute_file_digest, compute_signature
from transparse.formats import OUTPUT_FORMATS, TEXT_FORMATS, Conversion, jsonl
from transparse.formats.frame_files import list_frame_files, read_frames
from transparse.formats.hub import resolve_model_path
from transparse.formats.output_guard import OutputGuard
from transparse.formats.text.exceptions import check_exceptions_format
from transparse.formats.treebanks import fetch, get_split_files, is_treebank_name
from transparse.formats.writer import get_content_type, get_format_from_name, write_encoded
from transparse.inference.batch_scheduler import resolve_thread_count
from transparse.inference.bulk.cluster_runner import ClusterRunner
from transparse.inference.bulk.in_place import clear_predicted_columns
from transparse.inference.bulk.input_paths import expand_paths, is_pattern
from transparse.inference.bulk.local_runner import FileJob, LocalRunner, RunSettings
from transparse.inference.bulk.output_directory import OutputDirectory, OutputSpec
from transparse.inference.bulk.statistics import ParseStatistics
from transparse.inference.chain import Chain, get_predicted_columns
from transparse.inference.cluster import ClusterSpec, check_cluster
from transparse.inference.text_parsing import ParseOptions

type _Runner = LocalRunner | ClusterRunner

_PROGRESS_LABEL = "Words parsed"


@attrs.define
class ParsedFiles(ParseStatistics):
    """The result of `parse_files`.

    Attributes:
        written: The outputs that this run wrote.
        skipped: The outputs that were already complete and unchanged.
        sentences: The number of sentences in the written outputs.
        words: The number of words in the written outputs.
    """

    written: list[Path] = attrs.Factory(list)
    skipped: list[Path] = attrs.Factory(list)


def parse_files(
    model: PathLike,
    inputs: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    then: PathLike | Iterable[PathLike] = (),
    cluster: ClusterSpec | None = None,
    threads: int | None = None,
    k_best: int | None = None,
    to: str | None = None,
    format: str | None = None,
    encoding: str = "utf-8",
    language: str | None = None,
    exceptions: PathLike | None = None,
    frames: PathLike | None = None,
    device: str | None = None,
    bert: PathLike | None = None,
    verbose: bool = False,
    overwrite: bool = False,
    **parse_options: Unpack[ParseOptions],
) -> ParsedFiles:
    """Parse one file to a file, or several to a directory, as `transparse parse` does.

    In a directory, outputs that are complete and unchanged are skipped.

    Args:
        model: The model file.
        inputs: Files or glob patterns. "-" is standard input.
        output: A file, "-" for standard output, or a directory. It is a directory if it already is
            one or ends with a slash, or if `inputs` has a pattern or several files.
        then: Further model files, which run in order on the output of `model`.
        cluster: "local", the address of a Dask scheduler, or a Dask client or cluster.
        threads: The number of threads, or of local cluster workers; by default, one per core.
        k_best: Write this many analyses per sentence, as JSON Lines.
        to: The output format; by default, the one that the output's name implies, or the input's.
        format: The input format; by default, detected from the content.
        encoding: The input's character encoding.
        language: As for `Parser.create_tokenizer`.
        exceptions: As for `Parser.create_tokenizer`.
        frames: PropBank frame files, as for `read_frames`, whose descriptions the output gets.
        device: As for `load`.
        bert: As for `load`.
        verbose: Show progress on standard error.
        overwrite: Allow the output to replace a model, or annotation in the input.
        **parse_options: As for `Parser.pipe`.

    Raises:
        InputError: An input is invalid. In a directory, all other files are parsed first.
        OutputError: An output can't be written, or may not be replaced.
    """
    model_paths, input_paths = [*_list_paths([model]), *_list_paths(then)], _list_paths(inputs)
    _validate_options(len(model_paths), to, k_best, parse_options)
    check_cluster(cluster)
    model_paths = list(map(resolve_model_path, model_paths))  # once, since a branch can move
    check_exceptions_format(exceptions, format)
    # A progress bar would garble output that goes to the same terminal.
    progress = create_progress(verbose and not (output == STANDARD_STREAM and sys.stdout.isatty()))
    is_directory = _is_directory_output(input_paths, output)
    settings = RunSettings(
        load_options={"device": device, "bert": bert},
        read_options={"format": format, "encoding": encoding, "language": language},
        parse_options=parse_options,
        k_best=k_best,
        output_format=to or (None if is_directory else get_format_from_name(output)),
        exceptions=exceptions,
        frames=read_frames(frames, verbose=verbose) if frames else None,
        is_directory=is_directory,
    )
    auxiliary_inputs = [exceptions, bert, *list_frame_files(frames)]
    guard = None
    if not is_directory:  # the guard checks the output before the models take time to load
        content_type = get_content_type(_get_written_format(settings, settings.output_format))
        guard = OutputGuard(
            output,
            content_type,
            inputs=input_paths,
            auxiliary_inputs=auxiliary_inputs,
            overwrite=overwrite,
        )
    runner: _Runner = (
        LocalRunner(model_paths, settings, threads)
        if cluster is None
        else ClusterRunner(model_paths, settings, cluster, resolve_thread_count(threads), progress)
    )
    for name in filter(is_treebank_name, input_paths):
        fetch(name, verbose=verbose)  # shows any download, and the licence

    if guard is None:
        signature = _compute_run_signature(model_paths, settings)
        directory = OutputDirectory(
            output,
            signature,
            progress,
            _get_written_format(settings, runner.output_format),
            overwrite,
            auxiliary_inputs=auxiliary_inputs,
            read_options={"format": format, "encoding": encoding},
        )
        return _parse_to_directory(runner, input_paths, directory, progress)

    _check_in_place(guard, input_paths[0], runner, model_paths, settings)
    summary = ParsedFiles(written=[Path(output)])
    job = FileJob(input_paths[0], lambda chunks: write_encoded(chunks, guard), summary)
    with progress.track(_PROGRESS_LABEL, None) as advance:
        runner.parse_file(job, advance)
    return summary


def _list_paths(paths: PathLike | Iterable[PathLike]) -> list[PathLike]:
    is_collection = isinstance(paths, Iterable) and not isinstance(paths, str)
    path_list = []
    for path in paths if is_collection else [paths]:  # type: ignore[union-attr]
        if not isinstance(path, str | os.PathLike):
            raise OptionError(f"expected the path of a file, not {path!r:.60}")
        path_list.append(path)
    return path_list


def _validate_options(
    model_count: int, to: str | None, k_best: int | None, parse_options: ParseOptions
) -> None:
    for name in parse_options.keys() - ParseOptions.__annotations__:
        raise OptionError(format_unknown_name_message("option", name, ParseOptions.__annotations__))
    if to and to not in OUTPUT_FORMATS:
        raise OptionError(format_unknown_name_message("format", to, OUTPUT_FORMATS))
    if k_best is not None and to not in (None, jsonl.NAME):
        raise OptionError(f"--k-best writes {jsonl.NAME} only")
    if k_best is not None and model_count > 1:
        raise OptionError("--k-best takes one model")


def _is_directory_output(input_paths: Sequence[PathLike], output: PathLike) -> bool:
    if not input_paths:
        raise InputError("there is no file to parse")
    has_many_inputs = len(input_paths) > 1 or is_pattern(input_paths[0])
    if output == STANDARD_STREAM and has_many_inputs:
        raise OptionError("several files, or a pattern, need an output directory: -o DIRECTORY")
    if output == STANDARD_STREAM:
        return False
    return has_many_inputs or os.fspath(output).endswith(("/", os.sep)) or Path(output).is_dir()


def _get_written_format(settings: RunSettings, output_format: str | None) -> str | None:
    """Return the format of the outputs, or None if each has its input's."""
    if settings.k_best is not None:
        return jsonl.NAME
    if output_format is None and settings.read_options["format"] in TEXT_FORMATS:
        return "conllu"
    return output_format


def _check_in_place(
    guard: OutputGuard,
    input_path: PathLike,
    runner: _Runner,
    model_paths: Sequence[PathLike],
    settings: RunSettings,
) -> None:
    """Raise OutputError if the output is the input, and parsing would destroy annotation in it."""
    if is_treebank_name(input_path):
        for file in get_split_files(input_path):
            guard.add_input(file)
    if not guard.is_in_place:
        return
    if isinstance(runner, LocalRunner):
        parsers = runner.parsers
    else:
        parsers = Chain.load(model_paths, bert=settings.load_options["bert"]).parsers
    keep_roles = "pred" in get_predicted_columns(parsers)
    convert = Conversion(runner.output_format, keep_roles=keep_roles)
    guard.read_options = runner.read_options
    guard.check_input(
        lambda sentence: convert(clear_predicted_columns(sentence, parsers, settings.parse_options))
    )


def _compute_run_signature(model_paths: Sequence[PathLike], settings: RunSettings) -> str:
    """Manifests store this digest, so a change to its input makes all outputs stale."""
    # An option that is passed with its default value gives the same signature as an omitted one.
    parse_options = sorted(
        (name, value)
        for name, value in settings.parse_options.items()
        if value is not None and value is not False
    )
    fields = (
        list(map(compute_file_digest, model_paths)),
        parse_options,
        settings.k_best,
        settings.output_format,
        settings.read_options,
        settings.load_options["device"],
        *([] if settings.exceptions is None else [compute_file_digest(settings.exceptions)]),
        *([] if settings.frames is None else [settings.frames.rolesets]),
    )
    return compute_signature(fields, serialize=ascii)


def _plan_outputs(
    input_paths: Sequence[PathLike], directory: OutputDirectory, progress: Progress
) -> dict[Path, str]:
    paths = expand_paths(input_paths)
    for path in paths:  # a shell's * also matches directories
        if path.is_dir() and path.resolve() != directory.resolved_path:
            progress.log_message(
                f"{path} is a directory, and is skipped; '{path}/**' would match its files."
            )
    if not (plan := directory.plan_outputs([path for path in paths if not path.is_dir()])):
        raise InputError(
            f"{input_paths[0]}: no file to parse, only directories or outputs in {directory.path}"
        )
    return plan


def _parse_to_directory(
    runner: _Runner,
    input_paths: Sequence[PathLike],
    directory: OutputDirectory,
    progress: Progress,
) -> ParsedFiles:
    plan = _plan_outputs(input_paths, directory, progress)
    directory.create()
    summary = ParsedFiles()
    errors_by_file: dict[Path, InputError | OutputError] = {}

    def record_error(file: Path, error: InputError | OutputError) -> None:
        # Store a copy without the traceback, whose frames reference sentences.
        errors_by_file[file] = type(error)(str(error))
        if len(plan) > 1:
            progress.log_message(f"{file} failed; the error is reported after the other files.")

    def write_output(
        file: Path, spec: OutputSpec, statistics: ParseStatistics, chunks: Iterable[bytes]
    ) -> None:
        try:
            if directory.write_output(spec, chunks):
                summary.written.append(directory.path / spec.name)
                summary.merge(statistics)
            else:
                summary.skipped.append(directory.path / spec.name)
        except (InputError, OutputError) as error:
            record_error(file, error)

    def create_jobs() -> Iterator[FileJob]:
        for file, name in plan.items():
            try:
                if directory.is_up_to_date(spec := directory.create_spec(file, name)):
                    summary.skipped.append(directory.path / name)
                    continue
            except (InputError, OutputError) as error:
                record_error(file, error)
                continue
            statistics = ParseStatistics()
            yield FileJob(file, partial(write_output, file, spec, statistics), statistics)

    with progress.track(_PROGRESS_LABEL, None) as advance:
        runner.parse_files(create_jobs(), advance)
    if errors := [errors_by_file[file] for file in plan if file in errors_by_file]:
        heading = f"{len(errors):,} of {len(plan):,} files failed, and any others are finished:\n"
        raise type(errors[0])(heading * (len(plan) > 1) + "\n".join(map(str, errors)))
    return summary
