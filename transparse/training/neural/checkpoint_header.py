"""The JSON part of a checkpoint. Reading it needs neither torch nor the tensors."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import attrs
import cattrs
import safetensors

from transparse.core.errors import ModelError
from transparse.core.file_io import PathLike, format_os_error
from transparse.core.normalization import FORMAT_1, Normalization
from transparse.core.options import PointerOptions
from transparse.core.options.neural import FORMAT_1_OPTIONS
from transparse.core.sentence import INPUT_COLUMNS
from transparse.models.neural.transformer_properties import (
    FORMAT_1_PROPERTIES,
    TransformerProperties,
)
from transparse.training.neural.history import EpochRecord

HEADER_KEY = "transparse checkpoint"  # in the safetensors metadata
FORMAT_VERSION = 2
# The entries of a format-1 `setting` that are not the value of an argument of `train`.
_FORMAT_1_DERIVED = ("columns", "vectors", "bert", "the training corpus", "the dev corpus")


@attrs.frozen
class CheckpointHeader:
    """The field names are keys in checkpoint files."""

    setting: dict[str, Any]  # the run signature, which a resumed run must match
    arguments: dict[str, Any]  # of `train`; defaults for those that a resumed run omits
    normalization: Normalization
    transformer_properties: TransformerProperties
    epochs: list[EpochRecord]
    is_finished: bool

    def to_json(self) -> str:
        return json.dumps({"format_version": FORMAT_VERSION} | attrs.asdict(self))


def read_header(path: PathLike) -> CheckpointHeader:
    with open_checkpoint(path, "numpy") as (_, header):
        return header


def read_resumed_header(options: PointerOptions) -> CheckpointHeader | None:
    """Return the header of the checkpoint that `options` resume, or None for a new run."""
    is_resumed = options.resume and Path(options.checkpoint).is_file()
    return read_header(options.checkpoint) if is_resumed else None


@contextmanager
def open_checkpoint(path: PathLike, framework: str) -> Iterator[tuple[Any, CheckpointHeader]]:
    """Yield the safetensors file, whose tensors are of `framework`, and its header."""
    try:
        with safetensors.safe_open(path, framework) as file:
            fields = json.loads(file.metadata()[HEADER_KEY])
            if "format_version" not in fields:
                fields = _upgrade_format_1(fields)
            elif (version := fields["format_version"]) > FORMAT_VERSION:
                raise ModelError(
                    f"{path}: the checkpoint is damaged, or is from a later transparse: it has "
                    f"format version {version}, and this one reads {FORMAT_VERSION}"
                )
            yield file, cattrs.structure(fields, CheckpointHeader)
    except OSError as error:
        raise ModelError(f"{path}: can't read: {format_os_error(error)}") from error
    except (
        *(safetensors.SafetensorError, cattrs.BaseValidationError),
        *(ValueError, KeyError, TypeError),
    ):
        raise ModelError(f"{path}: this is not a checkpoint, or it is truncated") from None


def _upgrade_format_1(fields: dict[str, Any]) -> dict[str, Any]:
    """Add what format 1 left implicit. It has only digests for `vectors` and `bert`."""
    run_signature = fields["setting"] | {"bert_norm": False} | FORMAT_1_OPTIONS
    arguments = {
        name: value for name, value in run_signature.items() if name not in _FORMAT_1_DERIVED
    }
    arguments["columns"] = [name for name in run_signature["columns"] if name in INPUT_COLUMNS]
    return fields | {
        "setting": run_signature,
        "arguments": arguments,
        "normalization": attrs.asdict(FORMAT_1),
        "transformer_properties": attrs.asdict(FORMAT_1_PROPERTIES),
    }
