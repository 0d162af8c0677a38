"""Reading, parsing and writing files in this process. A cluster worker also uses this runner."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import attrs

from transparse.core.file_io import PathLike
from transparse.core.frame_columns import ARGUMENT_SPANS
from transparse.core.progress import ProgressCallback
from transparse.core.sentence import Sentence
from transparse.formats import Conversion, jsonl
from transparse.formats.conversion import require_misc_column
from transparse.formats.frame_files import FrameLexicon
from transparse.formats.reader import read
from transparse.formats.sentence_conversion import FORMATS_EXTENDED_FOR_ROLES
from transparse.formats.serialization import encode_sentences
from transparse.formats.universal_propositions import SpanPropositions
from transparse.inference.bulk.statistics import ParseStatistics
from transparse.inference.bulk.work_units import read_work_units
from transparse.inference.chain import Chain, get_overwriting_systems, get_predicted_columns
from transparse.inference.parser import Parser, has_network, load
from transparse.inference.text_parsing import ParseOptions


@attrs.frozen
class RunSettings:
    """The arguments of `parse_files` that determine the output, besides the models."""

    load_options: dict[str, Any]  # keywords of `load`
    read_options: dict[str, Any]  # the format, encoding and language
    parse_options: ParseOptions
    k_best: int | None
    output_format: str | None  # None keeps the input's
    exceptions: PathLike | None = None  # the file of tokenizer exceptions
    frames: FrameLexicon | None = None  # describes the output's frames
    is_directory: bool = False  # whether the outputs' names are derived from their format

    def get_output_format(self, predicted_columns: Container[str]) -> str | None:
        """Return `output_format`, or `up2` if predicted spans need that extension of CoNLL-U."""
        is_replaceable = self.output_format in FORMATS_EXTENDED_FOR_ROLES or (
            self.is_directory and self.output_format is None
        )
        has_spans = ARGUMENT_SPANS in predicted_columns
        return SpanPropositions.name if has_spans and is_replaceable else self.output_format


class FileJob(NamedTuple):
    """A file to parse, and the destination of its output."""

    path: PathLike
    # Consumes the lazy output, and so receives any error in the input. It may stop early.
    write: Callable[[Iterable[bytes]], None]
    statistics: ParseStatistics  # is updated as the output is consumed


class LocalRunner:
    def __init__(
        self, model_paths: Sequence[PathLike], settings: RunSettings, threads: int | None
    ) -> None:
        self.settings, self.threads = settings, threads
        self.parser: Parser | Chain
        self.parsers: Sequence[Parser]
        if len(model_paths) == 1:
            self.parser = load(model_paths[0], **settings.load_options)
            self.parsers = [self.parser]
        else:
            self.parser = Chain.load(model_paths, **settings.load_options)
            self.parsers = self.parser.parsers
        self.predicted_columns = get_predicted_columns(self.parsers)
        self.output_format = settings.get_output_format(self.predicted_columns)
        # A tree parser overwrites DEPS with a copy of its tree, unless a later stage predicts it.
        target_columns = {system.target_column for system in get_overwriting_systems(self.parsers)}
        self.copies_trees = "deps" in self.predicted_columns - target_columns

    @cached_property
    def read_options(self) -> dict[str, Any]:
        """The keywords of `read`. A worker never needs them, and may lack the exceptions file."""
        options = self.settings.read_options
        tokenizer = self.parser.create_tokenizer(options["language"], self.settings.exceptions)
        return options | {"tokenizer": tokenizer}

    def parse_files(self, jobs: Iterable[FileJob], advance: ProgressCallback) -> None:
        for job in jobs:
            self.parse_file(job, advance)

    def parse_file(self, job: FileJob, advance: ProgressCallback) -> None:
        """Read, parse and write one file. Each step is lazy, so memory use is bounded."""
        segments = self._read_segments(job.path)
        results = chain.from_iterable(
            self.parse_sentences(sentences, job.statistics, advance) for sentences in segments
        )
        job.write(self.encode_results(results, job.statistics))

    def _read_segments(self, path: PathLike) -> Iterator[Iterable[Sentence]]:
        """Yield the whole file as one stream or, for a network, one stream per work unit.

        A network's last digits depend on its batches, so it must get the same ones as on a cluster.
        """
        if any(map(has_network, self.parsers)):
            yield from (unit.read_sentences() for unit in read_work_units(path, self.read_options))
        else:
            yield read(path, **self.read_options)

    def parse_sentences(
        self, sentences: Iterable[Sentence], statistics: ParseStatistics, advance: ProgressCallback
    ) -> Iterator[Any]:
        """Lazily yield each parsed sentence or, with `k_best`, each list of analyses."""
        k_best, options = self.settings.k_best, self.settings.parse_options
        replaces_deps = k_best is None and self.copies_trees
        keep_arcs = options.get("keep_arcs", False)
        sentences = statistics.count_sentences(sentences, replaces_deps, advance, keep_arcs)
        if k_best is None:
            return self.parser.pipe(sentences, threads=self.threads, **options)
        assert isinstance(self.parser, Parser)  # `parse_files` rejects `k_best` with `then`
        return self.parser.pipe_k_best(sentences, k_best, threads=self.threads, **options)

    def encode_results(
        self,
        results: Iterable[Any],
        statistics: ParseStatistics,
        is_first: bool = True,
        is_last: bool = True,
    ) -> Iterator[bytes]:
        """Encode the results of `parse_sentences`. The flags add the file's header and footer."""
        frames, output_format = self.settings.frames, self.output_format
        if self.settings.k_best is not None:
            if frames:
                results = (
                    [(frames.describe(sentence), score) for sentence, score in analyses]
                    for analyses in results
                )
            return (jsonl.format_k_best(analyses).encode() for analyses in results)
        if self.settings.parse_options.get("confidence"):
            results = require_misc_column(results, output_format, "confidence")
        if frames:
            results = map(frames.describe, results)
            results = require_misc_column(results, output_format, "descriptions")
        conversion = Conversion(
            output_format,
            keep_roles="pred" in self.predicted_columns,
            lost=statistics.lost,
            ignored=("DEPS",) if self.copies_trees else (),  # dropping a copy loses nothing
        )
        converted = map(conversion, results)
        return encode_sentences(converted, conversion.to, is_first=is_first, is_last=is_last)
