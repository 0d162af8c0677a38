"""The treebanks of Universal Dependencies."""

__lazy_modules__ = ["zipfile"]

import os
import re
import shutil
import zlib
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from transparse.core.errors import InputError
from transparse.core.progress import Progress
from transparse.formats.treebanks.cache import (
    SPLITS,
    Download,
    Treebank,
    get_base_url,
    get_cache_directory,
    install_directory,
    wrap_cache_errors,
)

RELEASE = "2.19"
URL_VARIABLE = "TRANSPARSE_UD_URL"
TREEBANK_LIST_URL = "https://universaldependencies.org"

_PREVIOUS_DEFAULT_RELEASE = "2.16"
_DEFAULT_URL = "https://github.com/UniversalDependencies"
# A match becomes a file name, so it allows no separator or leading dot.
_EXTRACTED_MEMBER = re.compile(
    r"[^/]+/(\w+-ud-[\w-]+\.conllu|README\.(?:md|txt)|LICENSE\.txt)", re.ASCII
)


def fetch_treebank(name: str, release: str | None, progress: Progress) -> Treebank:
    """Return `release` of the treebank `name`, or its default release."""
    cache_directory = get_cache_directory("ud")
    release = release or _select_default_release(cache_directory, name)
    directory = cache_directory / f"UD_{name}-r{release}"
    # File names in a treebank follow no fixed rule, so download the archive of all of them.
    download = Download(
        f"{get_base_url(URL_VARIABLE, _DEFAULT_URL)}/UD_{name}/archive/refs/tags/r{release}.zip",
        directory.with_name(f"{directory.name}.zip"),
        f"{name} in release {release}",
        TREEBANK_LIST_URL,
    )
    with wrap_cache_errors(directory):
        install_directory(directory, download, _unpack_archive, progress)
        _check_includes_text(name, directory)
        train, dev, test = (sorted(directory.glob(f"*-ud-{split}*.conllu")) for split in SPLITS)
        return Treebank(name, release, directory, _read_licence(directory), train, dev, test)


def _select_default_release(cache_directory: Path, name: str) -> str:
    """Prefer a cached release, unpacked or as a zip, so that a name keeps its data offline."""
    cached_releases = (
        release
        for release in (RELEASE, _PREVIOUS_DEFAULT_RELEASE)
        for suffix in ("", ".zip")
        if os.path.lexists(cache_directory / f"UD_{name}-r{release}{suffix}")
    )
    return next(cached_releases, RELEASE)


def _check_includes_text(name: str, directory: Path) -> None:
    if (_read_metadata(directory, "Includes text") or "").lower() == "no":
        raise InputError(
            f"{name} is distributed without its words (its README says `Includes text: no`), so "
            f"FORM is blank. Restore the text as the README in {directory} describes, and pass "
            "the restored files by path"
        )


def _unpack_archive(archive: Path, directory: Path, source: str) -> None:
    try:
        with ZipFile(archive) as zip_file:
            for member in filter(None, map(_EXTRACTED_MEMBER.fullmatch, zip_file.namelist())):
                with (
                    zip_file.open(member[0]) as member_stream,
                    (directory / member[1]).open("wb") as file,
                ):
                    shutil.copyfileobj(member_stream, file)
    except (BadZipFile, EOFError, RuntimeError, zlib.error) as error:
        raise InputError(f"{source}: this is not a complete zip archive: {error}") from error
    if not any(directory.glob("*.conllu")):
        raise InputError(f"{source}: the archive has no treebank in CoNLL-U")


def _read_metadata(directory: Path, key: str) -> str | None:
    """The value of `key` in the machine-readable metadata at the end of the README."""
    for name in ("README.md", "README.txt"):
        with suppress(FileNotFoundError):
            readme = (directory / name).read_text("utf-8", "replace")
            if values := re.findall(rf"^{key}:[ \t]*(\S.*)", readme, re.MULTILINE):
                return str(values[-1]).strip()
    return None


def _read_licence(directory: Path) -> str:
    file = directory / "LICENSE.txt"
    return _read_metadata(directory, "License") or (
        f"see the treebank's {file.name}" if file.exists() else "not stated"
    )
