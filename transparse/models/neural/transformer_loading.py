"""Loading a transformer from the Hugging Face hub, a directory or a model file.

Code that is distributed with a transformer is never run.
"""

import hashlib
import json
import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import Any

import attrs
import cattrs
import huggingface_hub
import torch
import transformers
from torch import Tensor
from transformers import AutoConfig, AutoTokenizer, PreTrainedConfig, PreTrainedModel
from transformers.utils import logging

from transparse.core.errors import ModelError, TransparseError
from transparse.models.neural.devices import use_seed
from transparse.models.neural.subwords import SubwordTokenizer, TokenizerConfig
from transparse.models.neural.transformer_paths import get_recorded_directory

_MAX_WINDOW_LENGTH = 512  # subwords per window, even if the transformer supports more
_RELOCATION_HINT = (
    "specify its path once with `transparse parse --bert DIRECTORY` or `load(bert=...)`"
)
_DIGESTED_FILES: tuple[str, ...] = (
    "config.json",
    "*token*.json",
    "vocab.*",
    "merges.txt",
    "*piece*.model",
)
_DIGESTED_FILES += ("*.safetensors", "pytorch_model*.bin")
_DIGEST_PREFIX = "sha256:"
# Config keys that can name code to download, such as an attention kernel.
_CODE_KEY_PATTERN = re.compile(r"^_|(auto_map|implementation|quantization_config)$")
# Config keys that count objects, which are allocated before any weight is checked.
_COUNT_KEY_PATTERN = re.compile(r"(layers?|groups?|group_num|labels|experts|blocks|networks)$")
_MAX_COUNT = 1000
_MAX_NAMED_WEIGHTS = 5  # in an error message
_UNSUPPORTED_TOKENIZER = "only fast tokenizers, which have a tokenizer.json, are supported"


@attrs.frozen
class TransformerSource:
    """Identifies a transformer's exact files. The field names are keys in model files."""

    name: str  # a hub repository or a directory
    revision: str  # a hub commit, or a digest of the directory's files

    @property
    def is_directory(self) -> bool:
        return self.revision.startswith(_DIGEST_PREFIX)

    def strip_directory(self) -> "TransformerSource":
        """Return a copy whose `name` is the directory's base name, for a model file to store."""
        # PureWindowsPath splits at both separators, and a format-1 model may be from any system.
        return (
            TransformerSource(PureWindowsPath(self.name).name, self.revision)
            if self.is_directory
            else self
        )


def load_transformer(
    name: str, pinned: TransformerSource | None = None, *, check_weights: bool = True
) -> tuple[PreTrainedModel, SubwordTokenizer, TransformerSource]:
    """Load a transformer by hub name or directory, at the revision of `pinned` if that is given.

    With `check_weights`, refuse one whose files lack any weight that its hidden states depend on.
    """
    with report_errors(f"can't load the transformer {name}"):
        source = _resolve_source(name, pinned)
        load_options = {
            "revision": None if source.is_directory else source.revision,
            "trust_remote_code": False,
        }
        fields, _ = PreTrainedConfig.get_config_dict(source.name, revision=load_options["revision"])
        load_options["config"] = config = _build_config(fields)
        model_class = _get_model_class(config)
        tokenizer = _load_tokenizer(source.name, load_options)
        model, report = model_class.from_pretrained(
            source.name,
            dtype=torch.float32,
            output_loading_info=True,
            ignore_mismatched_sizes=True,  # so that `report` names them
            **load_options,
        )
        if check_weights:
            _check_loading_report(report)
        length = min(tokenizer.model_max_length, _MAX_WINDOW_LENGTH)
        if 0 < (position_count := getattr(config, "max_position_embeddings", 0)) < length:
            length = position_count - 2  # format-1 models were trained with this window length
        tokenizer_config = TokenizerConfig(
            tokenizer.backend_tokenizer.to_str(),
            tokenizer.unk_token_id or 0,
            min(length, _count_positions(model)),
        )
        return model.eval(), SubwordTokenizer(tokenizer_config), source


def _get_model_class(config: PreTrainedConfig) -> type[PreTrainedModel]:
    """The encoder alone where transformers has a class for it, as it has for T5."""
    if type(config) in transformers.MODEL_FOR_TEXT_ENCODING_MAPPING:
        return transformers.MODEL_FOR_TEXT_ENCODING_MAPPING[type(config)]
    if config.is_encoder_decoder:
        raise ValueError(f"{config.model_type} has a decoder; choose an encoder, such as BERT")
    classes = transformers.MODEL_MAPPING[type(config)]
    return classes[0] if isinstance(classes, tuple) else classes


def _load_tokenizer(name: str, load_options: dict[str, Any]) -> Any:
    try:
        tokenizer = AutoTokenizer.from_pretrained(name, add_prefix_space=True, **load_options)
    except ImportError as error:
        raise ValueError(f"{_UNSUPPORTED_TOKENIZER}, and this one fails with: {error}") from error
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise ValueError(f"{_UNSUPPORTED_TOKENIZER}, and {type(tokenizer).__name__} is not one")
    # transformers creates an empty tokenizer if the files are missing.
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise ValueError("it has no tokenizer files")
    return tokenizer


def _check_loading_report(report: dict[str, Any]) -> None:
    """transformers initializes absent weights at random, and only logs that it did."""
    # The pooler follows the last layer, and checkpoints of masked language models omit it.
    missing = [name for name in report["missing_keys"] if "pooler" not in name.split(".")]
    if missing:
        unused = report["unexpected_keys"]
        hint = f"; its files have unused weights: {_list_names(unused)}" if unused else ""
        raise ValueError(f"weights are missing: {_list_names(missing)}{hint}")
    if mismatched := [name for name, *_shapes in report["mismatched_keys"]]:
        raise ValueError(f"weights don't have the config's shapes: {_list_names(mismatched)}")


def _list_names(names: Collection[str]) -> str:
    omitted_count = len(names) - _MAX_NAMED_WEIGHTS
    listed = ", ".join(sorted(names)[:_MAX_NAMED_WEIGHTS])
    return f"{listed} and {omitted_count:,} more" if omitted_count > 0 else listed


def _count_positions(model: PreTrainedModel) -> int:
    """The maximum input length in subwords, up to `_MAX_WINDOW_LENGTH`."""
    position_count = getattr(model.config, "max_position_embeddings", 0)
    if position_count <= 0:  # relative positions: T5 has no such field, and XLNet's is -1
        return _MAX_WINDOW_LENGTH
    table = getattr(getattr(model, "embeddings", None), "position_embeddings", None)
    padding_index = getattr(table, "padding_idx", None)  # RoBERTa's positions start after it
    return min(
        _MAX_WINDOW_LENGTH,
        position_count if padding_index is None else position_count - padding_index - 1,
    )


def check_tokenizer_fits(model: PreTrainedModel, subword_tokenizer: SubwordTokenizer) -> None:
    """Raise `ValueError` if the tokenizer can produce an id or a position that `model` lacks."""
    tokenizer, tokenizer_config = subword_tokenizer.backend, subword_tokenizer.config
    ids = [tokenizer_config.unknown, *subword_tokenizer.prefix_ids, *subword_tokenizer.suffix_ids]
    ids += tokenizer.get_vocab(with_added_tokens=False).values()
    ids += [id for id, token in tokenizer.get_added_tokens_decoder().items() if not token.special]
    if max(ids) >= (embedding_count := len(model.get_input_embeddings().weight)):
        raise ValueError(f"its tokenizer has id {max(ids):,}, for {embedding_count:,} embeddings")
    position_count = getattr(model.config, "max_position_embeddings", 0)
    if tokenizer_config.length > _MAX_WINDOW_LENGTH or 0 < position_count < tokenizer_config.length:
        raise ValueError(
            f"its tokenizer's length of {tokenizer_config.length:,} exceeds its positions"
        )


def _build_config(fields: dict[str, Any]) -> PreTrainedConfig:
    """Build a config without the keys that name code, and reject excessive counts."""

    def sanitize_fields(nested_fields: dict[str, Any]) -> dict[str, Any]:
        for name, value in nested_fields.items():
            if _COUNT_KEY_PATTERN.search(name) and isinstance(value, int) and value > _MAX_COUNT:
                raise ValueError(f"its {name} is {value:,}, and the limit is {_MAX_COUNT:,}")
        return {
            name: value
            for name, value in nested_fields.items()
            if not _CODE_KEY_PATTERN.search(name)
        }

    if (model_type := fields.get("model_type")) not in transformers.CONFIG_MAPPING:
        raise ValueError(f"transformers has no model_type {model_type!r}, and no other code is run")
    return AutoConfig.for_model(**json.loads(json.dumps(fields), object_hook=sanitize_fields))


def _resolve_source(name: str, pinned: TransformerSource | None) -> TransformerSource:
    if pinned and pinned.is_directory:
        return _find_directory(name, pinned)
    if pinned:
        if name != pinned.name:
            raise ValueError(f"the model was trained with {pinned.name}, from the hub")
        return pinned
    directory = Path(name).expanduser()
    if directory.is_dir():
        return TransformerSource(str(directory.resolve()), _compute_directory_digest(directory))
    if directory.is_absolute() or name.startswith(os.curdir):
        raise ValueError("there is no such directory")
    is_offline = huggingface_hub.is_offline_mode()
    return TransformerSource(
        name, huggingface_hub.resolve_revision(name, local_files_only=is_offline).resolved
    )


def _find_directory(name: str, pinned: TransformerSource) -> TransformerSource:
    """Locate the files that have the digest of `pinned`."""
    candidates: list[str | None] = [name]
    if name in (
        pinned.name,
        pinned.strip_directory().name,
    ):  # the stored name, and so not from `--bert`
        candidates = [get_recorded_directory(pinned.revision), pinned.name, name]
    paths = dict.fromkeys(Path(candidate).expanduser() for candidate in candidates if candidate)
    directories = [path for path in paths if path.is_dir()]
    for directory in directories:
        if _compute_directory_digest(directory) == pinned.revision:
            return TransformerSource(str(directory.resolve()), pinned.revision)
    if directories:
        raise ValueError(
            f"the files in {directories[0]} differ from those that the model was trained with; "
            f"{_RELOCATION_HINT}"
        )
    raise ValueError(f"there is no such directory; {_RELOCATION_HINT}")


def _compute_directory_digest(directory: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(path for pattern in _DIGESTED_FILES for path in directory.glob(pattern)):
        with path.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    return _DIGEST_PREFIX + digest.hexdigest()


def describe_transformer(
    model: PreTrainedModel, subword_tokenizer: SubwordTokenizer
) -> dict[str, Any]:
    """Return the config and the tokenizer that a model file stores beside the weights."""
    config = json.loads(
        model.config.to_json_string(use_diff=False),
        # At any depth, these keys hold the directory that some config was loaded from.
        object_hook=lambda fields: {
            key: value for key, value in fields.items() if not key.endswith("name_or_path")
        },
    )
    return {"config": config, "spelling": attrs.asdict(subword_tokenizer.config)}


def rebuild_transformer(
    description: dict[str, Any], weights: dict[str, Tensor]
) -> tuple[PreTrainedModel, SubwordTokenizer]:
    """Invert `describe_transformer`."""
    with report_errors("the model's transformer is damaged"):
        config = _build_config(description["config"])
        model_class = _get_model_class(config)
        # Check sizes first, since loading allocates and initializes any missing weight.
        with torch.device("meta"):
            meta_model = model_class(config)
        stored_count = sum(map(Tensor.numel, weights.values()))
        for required_tensors in (meta_model.parameters(), meta_model.buffers()):
            if sum(map(Tensor.numel, required_tensors)) > stored_count:
                raise ValueError("its config requires more weights than it has")
        model, report = model_class.from_pretrained(
            None, config=config, state_dict=weights, output_loading_info=True
        )
        if report["missing_keys"]:
            raise ValueError("some weights are missing")
        subword_tokenizer = SubwordTokenizer(
            cattrs.structure(description["spelling"], TokenizerConfig)
        )
        check_tokenizer_fits(model, subword_tokenizer)
        return model.eval(), subword_tokenizer


@contextmanager
def report_errors(message_prefix: str) -> Iterator[None]:
    """Silence transformers, isolate its random numbers, and convert its errors to `ModelError`."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    hook = logging.set_tqdm_hook(lambda bar, args, kwargs: bar(*args, **kwargs | {"disable": True}))
    try:
        with use_seed(torch.device("cpu"), 0):
            yield
    except TransparseError:
        raise
    except Exception as error:
        raise ModelError(f"{message_prefix}: {str(error).strip().partition(chr(10))[0]}") from error
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)
