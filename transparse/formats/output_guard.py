"""The output guard, which every command and every function that writes a user's file goes through.

Replacing an earlier output is allowed. Unless `overwrite` is true, the guard refuses:

- to change or drop annotation in one of the run's own inputs;
- to replace one of its auxiliary inputs, such as a label map or a feature file;
- to replace a file whose name the user did not choose, if the caller reports a `conflict`;
- to replace a model or a checkpoint by any other type of content;
- to replace a corpus by a visualization, a table of roles or empty output;
- to replace a file by a model, checkpoint, log, selection or journal, unless it has that type.
"""

import os
import sys
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

from transparse.core.column_store import Cells
from transparse.core.errors import InputError, OutputError
from transparse.core.file_io import STANDARD_STREAM, PathLike, check_writable, open_atomic_write
from transparse.core.sentence import Sentence
from transparse.formats.content_type import ContentType, detect_content_type
from transparse.formats.hub import is_hub_uri
from transparse.formats.losses import count_losses
from transparse.formats.reader import read

_CORPUS_TYPES = (ContentType.CORPUS, ContentType.JSON_LINES)
# The types that each output type may replace; None is unrecognized content. An output type that is
# not listed may replace only its own type.
_UNPROTECTED_TYPES = (
    None,
    ContentType.TRAINING_LOG,
    ContentType.SELECTION,
    ContentType.JOURNAL,
    ContentType.ROLE_TABLE,
)
_REPLACEABLE_TYPES: dict[ContentType, tuple[ContentType | None, ...]] = {
    ContentType.CORPUS: (*_UNPROTECTED_TYPES, *_CORPUS_TYPES),
    ContentType.JSON_LINES: (*_UNPROTECTED_TYPES, *_CORPUS_TYPES),
    ContentType.ROLE_TABLE: _UNPROTECTED_TYPES,
    ContentType.VISUALIZATION: _UNPROTECTED_TYPES,
}
_STDIN_NAMES = (STANDARD_STREAM, "<stdin>")  # as a path, and as `Origin.file`


def check_output_path(
    path: PathLike,
    content_type: ContentType,
    *,
    inputs: Iterable[PathLike | None] = (),
    auxiliary_inputs: Iterable[PathLike | None] = (),
    overwrite: bool = False,
) -> None:
    """Raise `OutputError` now if `path` is not writable, or must not be replaced."""
    OutputGuard(
        path, content_type, inputs=inputs, auxiliary_inputs=auxiliary_inputs, overwrite=overwrite
    )


def open_output(
    path: PathLike,
    content_type: ContentType,
    *,
    inputs: Iterable[PathLike | None] = (),
    overwrite: bool = False,
) -> AbstractContextManager[BinaryIO]:
    """Check `path` as `check_output_path` does, and open it for an atomic write."""
    return OutputGuard(path, content_type, inputs=inputs, overwrite=overwrite).open()


class OutputGuard:
    """The checks of one output. Create it before any work, and write through `open`.

    `inputs` are the corpora that the run reads, and `auxiliary_inputs` its other files and
    directories; None entries are ignored. `read_options` are the keywords of `read` for an input
    that is also the output. With a `conflict`, which completes the error message "PATH ...", only
    `overwrite` replaces an existing path.
    """

    def __init__(
        self,
        path: PathLike,
        content_type: ContentType,
        *,
        inputs: Iterable[PathLike | None] = (),
        auxiliary_inputs: Iterable[PathLike | None] = (),
        overwrite: bool = False,
        read_options: Mapping[str, Any] | None = None,
        conflict: str | None = None,
    ) -> None:
        self.path, self.content_type = path, content_type
        self.is_in_place = False
        self.read_options = dict(read_options or {})
        self._existing_type: ContentType | None = None
        # Set only if the output exists and is protected.
        self._existing_stat: os.stat_result | None = None
        if path == STANDARD_STREAM:
            if content_type in (ContentType.MODEL, ContentType.CHECKPOINT):
                raise OutputError(
                    f"{content_type.value} must be written to a file, not to standard output"
                )
            return
        if is_hub_uri(path):
            raise OutputError(f"{path} is read-only; write a local file, and run `hf upload`")
        check_writable(path)
        if conflict and not overwrite and os.path.lexists(path):
            self._raise_error(conflict)
        if overwrite or not Path(path).is_file() or not (file_stat := Path(path).stat()).st_size:
            return
        self._existing_stat, self._existing_type = file_stat, detect_content_type(path)
        if any(map(self._is_auxiliary_input, auxiliary_inputs)):
            self._raise_error("is an input, and the output would replace it")
        if self._existing_type not in _REPLACEABLE_TYPES.get(content_type, (content_type,)):
            if self._existing_type is None:
                self._raise_error(f"exists and is not {content_type.value}, or is damaged")
            self._raise_error(
                f"is {self._existing_type.value}, and the output is {content_type.value}"
            )
        for input_path in inputs:
            self.add_input(input_path)

    def add_input(self, input_path: PathLike | None) -> None:
        """Declare a path that the run reads."""
        if self.content_type not in _REPLACEABLE_TYPES or not self._is_output(input_path):
            return
        if self.content_type is not ContentType.CORPUS:
            self._raise_error(
                f"is an input, and can't be read back once it is {self.content_type.value}"
            )
        self.is_in_place = True

    def track_inputs(self, sentences: Iterable[Sentence]) -> Iterator[Sentence]:
        """Pass the output's sentences through, and declare the file of each origin as an input.

        While they follow the order of an input that is also the output, each is compared with its
        original at once, so that a loss stops the run before the remaining work.
        """
        if self._existing_stat is None:
            yield from sentences
            return
        is_output_by_file: dict[str, bool] = {}
        with closing(self._read_sentences(self.path, self.read_options)) as originals:
            for sentence in sentences:
                if (origin := sentence.origin) and origin.file not in is_output_by_file:
                    is_output_by_file[origin.file] = self._is_output(origin.file)
                    self.add_input(origin.file)
                if origin and is_output_by_file[origin.file]:
                    original = next(originals, None)
                    if original is None or not _is_same_sentence(original, sentence):
                        originals.close()  # the order differs, so only the final check can tell
                    elif losses := count_losses(original, sentence):
                        self._raise_loss_error(", ".join(losses), original)
                yield sentence

    def check_input(
        self, predict_output: Callable[[Sentence], Sentence], max_sentences: int | None = None
    ) -> None:
        """If the run is in place, refuse it before any work when a loss is predictable.

        `predict_output` returns an input sentence without what the run would replace or drop.
        `max_sentences` is the maximum number of sentences that the run writes.
        """
        if self.is_in_place:
            sentences = filter(len, self._read_sentences(self.path, self.read_options))
            for index, sentence in enumerate(sentences):
                if index == max_sentences:
                    self._raise_error(
                        f"is an input, and the output would keep only {index:,} of its sentences"
                    )
                if losses := count_losses(sentence, predict_output(sentence)):
                    self._raise_loss_error(", ".join(losses), sentence)

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """Write atomically. The complete output is checked before it replaces the file."""
        with open_atomic_write(self.path) as stream:
            yield stream
            if self._existing_stat is not None:
                stream.flush()
                self.check_written(stream.name)

    def check_written(self, temporary_path: PathLike) -> None:
        """Check the complete output, before it is renamed to `path`."""
        if self.is_in_place:
            with closing(self._read_sentences(temporary_path, {})) as written_sentences:
                self._check_annotation_preserved(written_sentences)
        elif self._existing_type in _CORPUS_TYPES and _is_empty(temporary_path):
            self._raise_error("is a corpus, and the output has no sentences")

    def _check_annotation_preserved(self, written_sentences: Iterator[Sentence]) -> None:
        """Each input sentence needs its own output sentence, in any order, that loses nothing."""
        unmatched: defaultdict[Cells, list[Sentence]] = defaultdict(list)  # empty if in order
        for original in self._read_sentences(self.path, self.read_options):
            forms = original.column("form")
            candidates = unmatched[forms]
            match = next(
                (candidate for candidate in candidates if not count_losses(original, candidate)),
                None,
            )
            while match is None and (sentence := next(written_sentences, None)) is not None:
                unmatched[sentence.column("form")].append(sentence)
                if sentence.column("form") == forms and not count_losses(original, sentence):
                    match = sentence
            if match is None:
                losses = count_losses(original, candidates[0]) if candidates else ["the sentence"]
                self._raise_loss_error(", ".join(losses), original)
            candidates.remove(match)
            if not candidates:
                del unmatched[forms]

    def _read_sentences(self, path: PathLike, options: Mapping[str, Any]) -> Generator[Sentence]:
        try:
            yield from read(path, **options)
        except InputError as error:
            self._raise_error(f"is an input, and can't be compared with the output ({error})")

    def _is_output(self, input_path: PathLike | None) -> bool:
        """Compare device and inode, which covers links and redirected standard input."""
        if self._existing_stat is None or input_path is None:
            return False
        with suppress(OSError, ValueError, AttributeError):  # no such file, or stdin is closed
            if input_path in _STDIN_NAMES:
                return os.path.samestat(os.fstat(sys.stdin.fileno()), self._existing_stat)
            if Path(input_path).is_dir():  # its XML files are the inputs
                files = Path(input_path).glob("*.[xX][mM][lL]*")
                return any(self._is_output(file) for file in files if file.is_file())
            return os.path.samestat(Path(input_path).stat(), self._existing_stat)
        return False

    def _is_auxiliary_input(self, input_path: PathLike | None) -> bool:
        if not input_path:
            return False
        if Path(input_path).is_dir():  # such as a transformer's
            return self._existing_type is None and Path(self.path).parent.samefile(input_path)
        return self._is_output(input_path)

    def _raise_loss_error(self, loss: str, sentence: Sentence) -> NoReturn:
        location = f" at {sentence.format_location()}" if len(sentence) else ""
        self._raise_error(f"is an input, and the output would change or drop {loss}{location}")

    def _raise_error(self, problem: str) -> NoReturn:
        raise OutputError(
            f"{self.path} {problem}; choose another name, or pass --overwrite (overwrite=True)"
        ) from None


def _is_same_sentence(first: Sentence, second: Sentence) -> bool:
    """Whether two sentences were read from the same line and have the same forms."""
    first_line, second_line = (
        sentence.origin and sentence.origin.line for sentence in (first, second)
    )
    return first_line == second_line and first.column("form") == second.column("form")


def _is_empty(path: PathLike) -> bool:
    try:
        return not any(map(len, read(path)))
    except InputError:  # output-only content, such as JSON Lines
        return False
