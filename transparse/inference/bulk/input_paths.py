"""Expanding paths and glob patterns to input files, and naming their outputs."""

import glob
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from transparse.core.errors import InputError, OptionError
from transparse.core.file_io import STANDARD_STREAM, PathLike
from transparse.formats.treebanks import get_split_files, is_treebank_name
from transparse.formats.writer import OUTPUT_FORMATS, get_format_suffix, split_compression_suffix

# Extensions that name a format. Any other, as in `news.2019` or `ro.train`, is part of the name.
_FORMAT_SUFFIXES = {*map(get_format_suffix, OUTPUT_FORMATS), ".conll", ".tab", ".tsv", ".txt"}


def is_pattern(name: PathLike) -> bool:
    """An existing file is not a pattern, even if it has a name like `a[1].conllu`."""
    return glob.escape(os.fspath(name)) != os.fspath(name) and not os.path.lexists(name)


def expand_paths(names: Iterable[PathLike]) -> list[Path]:
    """Return each path once, in the order of `names`. A pattern's matches are sorted."""
    paths = (path for name in names for path in _expand_path(name))
    return list({normalize_path(path): path for path in paths}.values())


def _expand_path(name: PathLike) -> Sequence[Path]:
    if name == STANDARD_STREAM:
        raise OptionError("standard input has no name for its output; name an output file with -o")
    if is_treebank_name(name):
        return get_split_files(name)
    path = Path(name)
    if is_pattern(name):
        # Unlike Path.glob, and like a shell, this omits hidden files.
        matches = map(Path, glob.glob(str(path.expanduser()), recursive=True))  # noqa: PTH207
        if files := sorted(filter(os.path.isfile, matches)):
            return files
        raise InputError(f"{name}: no file matches this")
    if not path.exists():
        raise InputError(f"{name}: can't read: No such file or directory")
    if not (path.is_file() or path.is_dir()):
        raise OptionError(f"{name} is a pipe or a device, so it must be parsed alone, to a file")
    return [path]


def normalize_path(path: Path) -> Path:
    """Resolve the directory part of `path`. A symbolic link keeps its name."""
    return path.parent.resolve() / path.name


def get_output_names(files: Sequence[Path], format: str | None = None) -> list[Path]:
    """Return distinct output names, with the extension of `format` unless that is None."""
    candidates = [get_candidate_names(name, format) for name in _get_distinct_names(files)]
    counts = Counter(str(replaced).casefold() for replaced, _ in candidates)
    return [
        replaced if counts[str(replaced).casefold()] == 1 else appended
        for replaced, appended in candidates
    ]


def get_candidate_names(name: Path, format: str | None) -> tuple[Path, Path]:
    """Return `name` with its extension replaced by that of `format`, and with that appended."""
    if format is None:
        return name, name
    base, compression = split_compression_suffix(name)
    stem = base.with_suffix("") if base.suffix.lower() in _FORMAT_SUFFIXES else base
    suffix = get_format_suffix(format) + compression
    return Path(f"{stem}{suffix}"), Path(f"{base}{suffix}")


def _get_distinct_names(files: Sequence[Path]) -> list[Path]:
    """Return the base names or, if two collide, the paths relative to the common directory."""
    # Some file systems are case-insensitive.
    if len({file.name.casefold() for file in files}) == len(files):
        return [Path(file.name) for file in files]
    # Unlike Path.resolve, abspath does not follow symbolic links.
    absolute_paths = [Path(os.path.abspath(file)) for file in files]  # noqa: PTH100
    common_directory = os.path.commonpath([path.parent for path in absolute_paths])
    return [path.relative_to(common_directory) for path in absolute_paths]
