"""The state of a training run between two epochs: one safetensors file, with no pickle."""

import json
import zlib
from pathlib import Path
from typing import Any, BinaryIO

import attrs
from numpy.typing import NDArray
from torch import Tensor

from transparse.core.errors import ModelError, OptionError, OutputError
from transparse.core.file_io import open_atomic_write
from transparse.core.options import PointerOptions
from transparse.formats.content_type import ContentType
from transparse.formats.output_guard import check_output_path
from transparse.training.neural.checkpoint_header import (
    HEADER_KEY,
    CheckpointHeader,
    open_checkpoint,
    read_header,
)

_CHECKSUM_KEY = "crc32"


@attrs.frozen
class Checkpoint:
    header: CheckpointHeader
    tensors: dict[str, dict[str, Tensor]]


def check_files(options: PointerOptions) -> None:
    """Reject `checkpoint` and `log` paths that are unwritable or would overwrite other data."""
    path, overwrite = options.checkpoint, options.overwrite
    if options.resume and not path:
        raise OptionError("resume needs a checkpoint's name")
    if options.log and Path(options.log).resolve() == Path(path).resolve():
        raise OptionError("the log and the checkpoint need different names")
    if path:
        check_output_path(path, ContentType.CHECKPOINT, overwrite=overwrite)
        is_replaced = Path(path).is_file() and Path(path).stat().st_size and not options.resume
        if is_replaced and not overwrite and not read_header(path).is_finished:
            raise OutputError(
                f"{path} is an unfinished run: "
                "continue it with --resume, or restart with --overwrite"
            )
    if options.log:
        check_output_path(options.log, ContentType.TRAINING_LOG, overwrite=overwrite)


def save_checkpoint(path: str, checkpoint: Checkpoint) -> None:
    tensors = {
        f"{group}/{name}": tensor.cpu().contiguous()
        for group, group_tensors in checkpoint.tensors.items()
        for name, tensor in group_tensors.items()
    }
    header_json = checkpoint.header.to_json()
    metadata = {HEADER_KEY: header_json, _CHECKSUM_KEY: _compute_checksum(header_json, tensors)}
    with open_atomic_write(path) as stream:
        _write_safetensors(
            stream, {key: tensor.numpy() for key, tensor in tensors.items()}, metadata
        )


def _write_safetensors(
    stream: BinaryIO, arrays: dict[str, NDArray[Any]], metadata: dict[str, str]
) -> None:
    """Write the safetensors format to `stream`, which the library can't do.

    Its `save_file` renames a temporary file of its own, with mode 0600, over the target, and its
    `save` copies all tensors, which are gigabytes with a fine-tuned transformer.
    """
    # The widest types come first, so that each tensor is aligned to its item size.
    ordered = sorted(arrays.items(), key=lambda item: -item[1].itemsize)
    index: dict[str, Any] = {"__metadata__": metadata}
    offset = 0
    for key, array in ordered:
        type_code, span = array.dtype.kind.upper(), [offset, offset + array.nbytes]
        dtype = "BOOL" if type_code == "B" else f"{type_code}{8 * array.itemsize}"
        index[key], offset = {"dtype": dtype, "shape": array.shape, "data_offsets": span}, span[1]
    encoded = json.dumps(index, separators=(",", ":")).encode()
    encoded += b" " * (-len(encoded) % 8)
    stream.write(len(encoded).to_bytes(8, "little") + encoded)
    for _, array in ordered:
        stream.write(array.astype(array.dtype.newbyteorder("<"), copy=False).ravel().data)


def load_checkpoint(path: str, run_signature: dict[str, Any]) -> Checkpoint:
    """Read a checkpoint, and reject it if it is damaged or has another `run_signature`."""
    with open_checkpoint(path, "pt") as (file, header):
        tensors = {key: file.get_tensor(key).clone() for key in file.keys()}  # noqa: SIM118
        if file.metadata().get(_CHECKSUM_KEY) != _compute_checksum(
            file.metadata()[HEADER_KEY], tensors
        ):
            raise ModelError(f"{path}: the checkpoint is damaged; delete it to restart")
    checkpoint = Checkpoint(header, {})
    for key, tensor in tensors.items():
        group, _, name = key.partition("/")
        checkpoint.tensors.setdefault(group, {})[name] = tensor
    # An option that was added after the checkpoint was written can't differ from it.
    changed_names = [
        name for name, value in run_signature.items() if header.setting.get(name, value) != value
    ]
    if changed_names:
        raise OptionError(
            f"{path} is from a run that differs in: {', '.join(changed_names)}; "
            "repeat that run's arguments, or delete the file"
        )
    return checkpoint


def _compute_checksum(header_json: str, tensors: dict[str, Tensor]) -> str:
    crc = zlib.crc32(header_json.encode())
    for key, tensor in sorted(tensors.items()):
        crc = zlib.crc32(f"{key} {list(tensor.shape)} {tensor.dtype}".encode(), crc)
        crc = zlib.crc32(tensor.numpy().data, crc)
    return f"{crc:08x}"
