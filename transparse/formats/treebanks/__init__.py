"""Corpora by name, such as `ud:Romanian-RRT:dev`, which are downloaded once and cached."""

__lazy_modules__ = ["transparse.formats.treebanks.role_corpora"]

import re
from pathlib import Path
from typing import TypeGuard

from transparse.core.errors import InputError, format_unknown_name_message
from transparse.core.file_io import PathLike
from transparse.core.progress import create_progress
from transparse.formats.treebanks.cache import SPLITS, Treebank, get_cache_directory
from transparse.formats.treebanks.role_corpora import fetch_role_corpus
from transparse.formats.treebanks.universal_dependencies import TREEBANK_LIST_URL, fetch_treebank

__all__ = [
    "SPLITS",
    "Treebank",
    "fetch",
    "get_split_files",
    "identify_cached_file",
    "is_treebank_name",
]

_PREFIXES = ("ud:", "up:", "propbank:")
# The name and the release become file names, so neither allows a separator or a leading dot.
_NAME = re.compile(
    r"(?:(?:ud:)?(?:UD_)?|(?P<source>up|propbank):(?:U[DP]_)?)(?P<name>\w{1,60}-\w{1,60})"
    r"(?:@r?(?P<release>\d\.\d\d?))?(?::(?P<split>\w+))?",
    re.ASCII,
)
_CACHED_DIRECTORY = re.compile(r"(?P<ud>UD_)?(?P<name>\w+-\w+)-r(?P<release>\d\.\d\d?)", re.ASCII)


def fetch(name: str, *, verbose: bool = False) -> Treebank:
    """Download a corpus, unless it is already cached.

    Args:
        name: A Universal Dependencies treebank such as `Romanian-RRT`, or `Romanian-RRT@2.15` to
            select a release. The default release is 2.19, or 2.16 if only that is cached. Or a
            treebank joined to its roles: `propbank:English-EWT`, or a name like `up:French-GSD`.
        verbose: Print the download URL and the licence to standard error.

    Returns:
        The paths of the corpus's splits, and its licence.

    Raises:
        InputError: `name` is invalid, the download fails, or the treebank has no text.
        OutputError: The cache directory is not writable.
    """
    parts, progress = _parse_name(name), create_progress(verbose)
    if parts["source"]:
        return fetch_role_corpus(parts["source"], parts["name"], parts["release"], progress)
    treebank = fetch_treebank(parts["name"], parts["release"], progress)
    progress.log_message(
        f"{treebank.name}, Universal Dependencies {treebank.release}. Licence: {treebank.licence}"
    )
    return treebank


def is_treebank_name(path: object) -> TypeGuard[str]:
    return isinstance(path, str) and path.startswith(_PREFIXES)


def identify_cached_file(file: PathLike) -> Treebank | None:
    """Return the cached corpus that `file` belongs to, or None. Nothing is downloaded."""
    directory = Path(file).absolute().parent
    prefix, match = directory.parent.name, _CACHED_DIRECTORY.fullmatch(directory.name)
    if not (match and f"{prefix}:" in _PREFIXES and bool(match["ud"]) == (prefix == "ud")):
        return None
    is_cached = directory.parent == get_cache_directory(prefix).absolute() and directory.is_dir()
    return fetch(f"{prefix}:{match['name']}@{match['release']}") if is_cached else None


def get_split_files(name: str) -> list[Path]:
    """Return the files of a split such as `ud:Romanian-RRT:dev`. The default split is train."""
    treebank, split = fetch(name), _parse_name(name)["split"] or SPLITS[0]
    files: list[Path] = getattr(treebank, split)
    if not files:
        available_splits = ", ".join(
            f":{split_name}" for split_name in SPLITS if getattr(treebank, split_name)
        )
        raise InputError(
            f"{name}: this treebank has no {split} split, only {available_splits or 'none'}"
        )
    return files


def _parse_name(name: str) -> re.Match[str]:
    if not (match := _NAME.fullmatch(str(name))):
        raise InputError(
            f"{name!r:.80} is not a treebank name, such as Romanian-RRT or "
            f"Ancient_Greek-PROIEL; {TREEBANK_LIST_URL} lists them"
        )
    if (split := match["split"]) and split not in SPLITS:
        raise InputError(f"{name}: {format_unknown_name_message('split', split, SPLITS)}")
    return match
