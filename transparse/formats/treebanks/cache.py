"""The cache of corpora: downloading an archive, and creating a directory from it atomically."""

__lazy_modules__ = ["platformdirs", "requests", "tempfile"]

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import attrs
import requests
from platformdirs import user_cache_path

from transparse.core.errors import InputError, OutputError
from transparse.core.file_io import format_os_error
from transparse.core.progress import Progress
from transparse.core.termination import ensure_cleanup

SPLITS = ("train", "dev", "test")

_TIMEOUT_SECONDS = 30  # without any data from the server


@attrs.frozen
class Treebank:
    """A cached corpus. `train`, `dev` and `test` each list any number of files.

    `release` is that of Universal Dependencies. If the corpus joins a treebank and its roles,
    `licence` names the licences of both.
    """

    name: str
    release: str
    directory: Path
    licence: str
    train: list[Path]
    dev: list[Path]
    test: list[Path]
    prefix: str = "ud"

    @property
    def full_name(self) -> str:
        """The name that selects this corpus and release, such as `ud:Romanian-RRT@2.19`."""
        return f"{self.prefix}:{self.name}@{self.release}"


class Download(NamedTuple):
    """A remote archive."""

    url: str
    local_archive: Path  # used instead, if the user has saved the archive there
    description: str
    list_url: str  # the page that lists the valid names


def get_cache_directory(prefix: str) -> Path:
    return user_cache_path("transparse") / prefix


def get_base_url(variable: str, default: str) -> str:
    """Return the URL of the mirror that the environment variable names, or else `default`."""
    return (os.environ.get(variable) or default).rstrip("/")


@contextmanager
def wrap_cache_errors(directory: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(
            f"{directory}: can't cache the treebank here: {format_os_error(error)}"
        ) from error


def install_directory(
    directory: Path,
    download: Download,
    create_files: Callable[[Path, Path, str], None],
    progress: Progress,
) -> None:
    """Create `directory` atomically, unless it exists.

    `create_files` takes the archive, an empty directory to fill, and the archive's name for errors.
    """
    if directory.is_dir():
        return
    directory.parent.mkdir(parents=True, exist_ok=True)
    temporary_directory = TemporaryDirectory(prefix=".", suffix=".partial", dir=directory.parent)
    with ensure_cleanup(temporary_directory.cleanup):
        (new_directory := Path(temporary_directory.name, "files")).mkdir()
        if download.local_archive.exists():
            create_files(download.local_archive, new_directory, str(download.local_archive))
        else:
            progress.log_message(f"Downloading {download.url}")
            _download_archive(download, archive := Path(temporary_directory.name, "archive"))
            create_files(archive, new_directory, download.url)
        try:
            new_directory.rename(directory)
        except OSError:
            if not directory.is_dir():  # otherwise another process installed it first
                raise


def _download_archive(download: Download, path: Path) -> None:
    url, local_archive, description, list_url = download
    try:
        with (
            requests.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as response,
            path.open("wb") as file,
        ):
            response.raise_for_status()
            file.writelines(response.iter_content(2**16))
    except requests.RequestException as error:
        status_code = None if error.response is None else error.response.status_code
        if status_code == 404:
            raise InputError(
                f"{url}: there is no treebank {description}; see {list_url}"
            ) from error
        cause = f"HTTP status {status_code}" if status_code else "no network, or no response"
        raise InputError(
            f"can't download {description}: {cause}. Download {url} manually, "
            f"save it as {local_archive}, and retry"
        ) from error
