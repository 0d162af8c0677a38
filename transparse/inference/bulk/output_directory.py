"""A directory of outputs, with a manifest that records what each was produced from."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from transparse.core.errors import OutputError
from transparse.core.file_io import PathLike, format_os_error, open_atomic_write
from transparse.core.progress import Progress
from transparse.core.signatures import compute_file_digest
from transparse.core.termination import ensure_cleanup
from transparse.formats.output_guard import OutputGuard
from transparse.formats.writer import get_content_type, write_encoded
from transparse.inference.bulk.input_paths import (
    get_candidate_names,
    get_output_names,
    normalize_path,
)

_MANIFEST_DIRECTORY = ".transparse"


class OutputSpec(NamedTuple):
    """What an output is produced from. The field names are keys in the manifest."""

    name: str  # the output's path, relative to the directory
    source: str  # the input's path, relative to the directory, so that both can move together
    content: str  # the input's digest
    setting: str  # the signature of the models and options


class ManifestEntry(NamedTuple):
    spec: OutputSpec
    output_digest: str


class OutputDirectory:
    """Each output has a separate manifest entry and lock, so concurrent runs are safe."""

    def __init__(
        self,
        path: PathLike,
        signature: str,
        progress: Progress,
        format: str | None,
        overwrite: bool,
        *,
        auxiliary_inputs: Sequence[PathLike | None],
        read_options: Mapping[str, Any],
    ) -> None:
        """`format` is that of all outputs; None keeps each input's. See also `OutputGuard`."""
        self.auxiliary_inputs, self.read_options = auxiliary_inputs, read_options
        self.path, self.signature, self.progress = Path(path), signature, progress
        self.format, self.overwrite = format, overwrite
        self.resolved_path = self.path.resolve()
        self.manifest_directory = self.path / _MANIFEST_DIRECTORY
        if os.path.lexists(path) and not self.path.is_dir():
            raise OutputError(f"{path} is a file, and the outputs need a directory")

    def plan_outputs(self, files: Sequence[Path]) -> dict[Path, str]:
        """Map each input to its output's name. Omit this directory's outputs and manifest."""
        entries = map(_read_manifest_entry, self.manifest_directory.glob("*.json"))
        specs = [entry.spec for entry in entries if entry]
        output_paths = {normalize_path(self.path / spec.name) for spec in specs}
        files = [
            file
            for file in files
            if (path := normalize_path(file)) not in output_paths
            and self.resolved_path / _MANIFEST_DIRECTORY not in path.parents
        ]
        # An existing output keeps its name, even if a new input has the same base name.
        existing_names = {
            spec.source: spec.name for spec in specs if self._has_current_format(spec)
        }
        return {
            file: existing_names.get(self._get_relative_path(file), name.as_posix())
            for file, name in zip(files, get_output_names(files, self.format), strict=True)
        }

    def _has_current_format(self, spec: OutputSpec) -> bool:
        candidates = get_candidate_names(Path(Path(spec.source).name), self.format)
        return Path(Path(spec.name).name) in candidates

    def create(self) -> None:
        with _wrap_write_errors(self.path):
            self.manifest_directory.mkdir(parents=True, exist_ok=True)

    def create_spec(self, file: Path, name: str) -> OutputSpec:
        source = self._get_relative_path(file)
        return OutputSpec(name, source, compute_file_digest(file), self.signature)

    def is_up_to_date(self, spec: OutputSpec) -> bool:
        """Return whether the output is complete and unchanged. Raise if it is an unrelated file."""
        target = self.path / spec.name
        if not os.path.lexists(target):
            return False
        entry = _read_manifest_entry(self._get_manifest_path(spec, ".json"))
        if conflict := self._find_conflict(spec, entry):
            self._create_guard(spec, conflict)
        return (
            entry is not None
            and (entry.spec.content, entry.spec.setting) == (spec.content, spec.setting)
            and target.is_file()
            and compute_file_digest(target) == entry.output_digest
        )

    def _find_conflict(self, spec: OutputSpec, entry: ManifestEntry | None) -> str | None:
        """Describe the existing file, unless it is the input itself or its earlier output."""
        if not entry:
            is_in_place = self._is_in_place(spec)
            return None if is_in_place else "exists, and was not parsed into this directory"
        if entry.spec.source != spec.source and entry.spec.content != spec.content:
            return f"is the output of {os.path.normpath(self.resolved_path / entry.spec.source)}"
        return None

    def _is_in_place(self, spec: OutputSpec) -> bool:
        return spec.source == self._get_relative_path(self.path / spec.name)

    def _create_guard(self, spec: OutputSpec, conflict: str | None = None) -> OutputGuard:
        return OutputGuard(
            self.path / spec.name,
            get_content_type(self.format),
            inputs=[self.resolved_path / spec.source],
            auxiliary_inputs=self.auxiliary_inputs,
            overwrite=self.overwrite,
            read_options=self.read_options,
            conflict=conflict,
        )

    def write_output(self, spec: OutputSpec, chunks: Iterable[bytes]) -> bool:
        """Write the output atomically. Return False if a concurrent run has already written it."""
        target = self.path / spec.name
        with _wrap_write_errors(target), FileLock(self._get_manifest_path(spec, ".lock")):
            if self.is_up_to_date(spec):
                return False
            target.parent.mkdir(parents=True, exist_ok=True)
            guard = self._create_guard(spec)
            temporary_directory = self._get_manifest_path(spec, ".partial")
            temporary_directory.mkdir(exist_ok=True)  # a killed run may have left it
            with ensure_cleanup(lambda: shutil.rmtree(temporary_directory, ignore_errors=True)):
                temporary_path = temporary_directory / target.name
                write_encoded(
                    chunks, OutputGuard(temporary_path, guard.content_type, overwrite=True)
                )
                guard.check_written(temporary_path)
                self._back_up_edited_output(spec)
                # The entry comes first, since an output without one counts as an unrelated file.
                # An input gets none, or later runs would omit it as an output.
                if not self._is_in_place(spec):
                    fields = spec._asdict() | {"output": compute_file_digest(temporary_path)}
                    with open_atomic_write(self._get_manifest_path(spec, ".json")) as stream:
                        stream.write(json.dumps(fields).encode())
                if target.exists():
                    shutil.copymode(target, temporary_path)
                temporary_path.replace(target)
        return True

    def _back_up_edited_output(self, spec: OutputSpec) -> None:
        """An output that differs from its manifest entry may contain manual corrections."""
        target = self.path / spec.name
        entry = _read_manifest_entry(self._get_manifest_path(spec, ".json"))
        if not (entry and target.is_file()):
            return
        if (digest := compute_file_digest(target)) != entry.output_digest:
            backup = shutil.copy2(target, self._get_manifest_path(spec, f".{digest[:8]}.edited"))
            self.progress.log_message(
                f"{target} was changed after it was parsed; a copy is {backup}."
            )

    def _get_relative_path(self, file: Path) -> str:
        return os.path.relpath(normalize_path(file), self.resolved_path)

    def _get_manifest_path(self, spec: OutputSpec, suffix: str) -> Path:
        stem = hashlib.sha256(os.fsencode(spec.name)).hexdigest()[:32]
        return self.manifest_directory / (stem + suffix)


def _read_manifest_entry(path: Path) -> ManifestEntry | None:
    """Return None if the entry is missing or damaged, or names a path outside the directory."""
    try:
        fields = json.loads(path.read_bytes())
        spec = OutputSpec(*(str(fields[name]) for name in OutputSpec._fields))
        output_path, output_digest = Path(spec.name), fields["output"]
    except (OSError, ValueError, LookupError, TypeError):
        return None
    if output_path.anchor or ".." in output_path.parts:
        return None
    return ManifestEntry(spec, output_digest)


@contextmanager
def _wrap_write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"{path}: can't write: {format_os_error(error)}") from error
