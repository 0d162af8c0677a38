"""A disk cache of a frozen transformer's word vectors for a corpus."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

import attrs
import numpy as np
import torch
from numpy.typing import NDArray
from platformdirs import user_cache_path
from torch import Tensor

from transparse.core.batching import split_into_windows
from transparse.core.errors import OutputError
from transparse.core.file_io import format_os_error, open_atomic_write
from transparse.core.options import PointerOptions
from transparse.core.sentence import Sentence
from transparse.core.signatures import compute_signature
from transparse.models.neural.devices import limit_threads, should_use_bfloat16
from transparse.training.learner import JointTask, Task

if TYPE_CHECKING:
    from transparse.models.neural.transformer import Transformer

_WINDOW_WORDS = 10_000
_CACHE_VERSION = 1  # part of the cache key; increment it when the vectors change


class EmbeddingCache:
    """A `ContextEncoder` for the training and dev sentences only."""

    def __init__(
        self, transformer: "Transformer", joint_task: JointTask, options: PointerOptions
    ) -> None:
        task = joint_task.tasks[-1]
        self.vectors: dict[tuple[str, ...], NDArray[np.float16]] = {}
        cache_directory = (
            Path(options.cache).expanduser() if options.cache else user_cache_path("transparse")
        )
        trains_in_bfloat16 = should_use_bfloat16(options.precision, transformer.model.device, True)
        # Dev uses float32, as parsing does, so that dev scores match the saved model's.
        for corpus, uses_bfloat16 in (
            (joint_task.sentences, trains_in_bfloat16),
            (joint_task.dev, False),
        ):
            path = (
                cache_directory
                / f"{_compute_cache_key(transformer, corpus, uses_bfloat16)}.float16"
            )
            shape = sum(map(len, corpus)), transformer.size
            if path.is_file() and path.stat().st_size == 2 * shape[0] * shape[1]:
                task.progress.log_message(f"Reading the transformer's vectors from {path}.")
            else:
                task.progress.log_message(f"Writing the transformer's vectors to {path}.")
                _write_vectors(transformer, corpus, uses_bfloat16, task, path)
            table = np.asarray(np.memmap(path, np.float16, "r", shape=shape))
            sentence_vectors = np.split(table, np.cumsum(list(map(len, corpus[:-1])), dtype=int))
            self.vectors.update(
                zip((sentence.column("form") for sentence in corpus), sentence_vectors, strict=True)
            )

    def __call__(self, sentences: Sequence[Sentence]) -> Tensor:
        return torch.from_numpy(
            np.vstack([self.vectors[sentence.column("form")] for sentence in sentences])
        )


def _compute_cache_key(
    transformer: "Transformer", corpus: list[Sentence], uses_bfloat16: bool
) -> str:
    forms = [sentence.column("form") for sentence in corpus]
    properties = attrs.asdict(transformer.properties), attrs.asdict(transformer.normalization)
    key = (
        _CACHE_VERSION,
        transformer.source.revision,
        list(transformer.layers),
        properties,
        uses_bfloat16,
        forms,
    )
    return compute_signature(key)[:32]


def _write_vectors(
    transformer: "Transformer", corpus: list[Sentence], uses_bfloat16: bool, task: Task, path: Path
) -> None:
    device_type = transformer.model.device.type

    def encode_window(window: list[Sentence]) -> NDArray[np.float16]:
        with (
            limit_threads(1),
            torch.no_grad(),
            torch.autocast(device_type, torch.bfloat16, uses_bfloat16),
        ):
            return transformer(window).half().numpy(force=True)

    try:
        # Mode 0700, since the text can be recovered from the vectors.
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(
            f"{path.parent}: {format_os_error(error)}; choose another --cache"
        ) from error
    pool = ThreadPoolExecutor(task.threads if device_type == "cpu" else 1)
    try:
        with (
            open_atomic_write(path) as stream,
            task.progress.track("Running the transformer", sum(map(len, corpus))) as advance,
        ):
            for table in pool.map(encode_window, split_into_windows(corpus, _WINDOW_WORDS)):
                stream.write(table.data)
                advance(len(table))
    finally:
        pool.shutdown(cancel_futures=True)
