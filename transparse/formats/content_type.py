"""The types of file that transparse writes, and their detection by content."""

import re
import zipfile
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from contextlib import suppress
from enum import Enum
from pathlib import Path

from transparse.core.errors import InputError
from transparse.core.file_io import READ_ERRORS, PathLike, open_input
from transparse.formats.reader import read
from transparse.formats.role_table import CSV_HEADER

_PREFIX_BYTES = 2**16
# Latin-1 decodes any bytes, so it stands for every encoding that extends ASCII.
_ENCODINGS = ("utf-8", "latin-1", "utf-16")


class ContentType(Enum):
    """Each value is the noun phrase for error messages."""

    CORPUS = "a corpus"
    JSON_LINES = "a corpus in JSON Lines"
    ROLE_TABLE = "a table of roles"
    VISUALIZATION = "a drawing or a report"
    MODEL = "a model"
    CHECKPOINT = "a checkpoint"
    TRAINING_LOG = "a training log"
    SELECTION = "a feature selection"
    JOURNAL = "a feature selection's journal"


_SIGNATURES = {
    ContentType.CHECKPOINT: rb'(?s).{8}\{.*"transparse checkpoint":',  # a safetensors header
    ContentType.TRAINING_LOG: rb'\{"epoch": ',
    ContentType.SELECTION: rb"# Selected by transparse",
    ContentType.JOURNAL: rb'\{\s*"transparse select-features":',
    ContentType.JSON_LINES: rb'\{"(?:sent_id|words)": ',
    ContentType.ROLE_TABLE: re.escape(CSV_HEADER.rstrip().encode()),
}
# Fragments that identify a corpus even if it has a syntax error. No visualization contains any.
_CORPUS_FRAGMENTS = (
    rb"(?m)^[0-9]+(?:\t[^\t\n]*){5}",  # a token line with an ID
    rb"\A(?![^\0]*\0)(?:.*\n)*?[^\s#][^\t\n]*\t\S",  # any tab-separated text, such as Malt-TAB
    rb"(?m)^(?:\S+ \S+ [0-9]+ \S+\r?\n){2}",  # space-separated Malt-TAB
    rb"(?m)^1 (?=.* _ ).*\n2 .* _ ",  # space-separated lines with IDs and blank cells
    rb"(?m)^\S+ +[0-9]+ +0 +\S+ +\S+ +\S*\*",  # the first word of a PropBank sentence
    rb"(?s)\A\W*<(?:.*<)?(?:DGAdoc|tok)[\s>]",
)


def detect_content_type(path: PathLike) -> ContentType | None:
    """The type of a regular file, which may be compressed. None for any other content.

    Visualizations have no signature, so they also give None.
    """
    if is_model(path):
        return ContentType.MODEL
    prefix = b""
    with suppress(*READ_ERRORS), open_input(path) as stream:
        prefix = stream.read(_PREFIX_BYTES)
    for content_type, signature in _SIGNATURES.items():
        if re.match(signature, prefix):
            return content_type
    if prefix.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        prefix = prefix.decode("utf-16", "ignore").encode()
    if any(re.search(fragment, prefix) for fragment in _CORPUS_FRAGMENTS):
        return ContentType.CORPUS
    for encoding in _ENCODINGS:
        with suppress(InputError):
            if any(map(len, read(path, encoding=encoding))):
                return ContentType.CORPUS
    return None


def is_model(path: PathLike) -> bool:
    """Whether a file has the members of a model archive. None of them is unpacked."""
    if not Path(path).is_file():  # zipfile would block on a pipe, and read a device forever
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        return False
    return "model.json" in names and any(name.endswith(".safetensors") for name in names)
