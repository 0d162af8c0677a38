"""Conversion between a network and its device-independent form in a model file.

The keys of `description`, such as `lexicon` (the vocabulary) and `pin` (the transformer's source),
are part of the file format.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import attrs
import cattrs
import torch
from torch import Tensor

from transparse.core.normalization import Normalization
from transparse.core.options import PointerOptions
from transparse.decoding.scorer_protocol import Weights
from transparse.models.neural.devices import resolve_device
from transparse.models.neural.head import Head
from transparse.models.neural.network import Network, get_head_name, require_transformers
from transparse.models.neural.static_embeddings import StaticEmbeddings
from transparse.models.neural.transformer_paths import record_directory
from transparse.models.neural.transformer_properties import (
    FORMAT_1_PROPERTIES,
    TransformerProperties,
)
from transparse.models.neural.vocabulary import Vocabulary
from transparse.systems.base import System

if TYPE_CHECKING:
    from transparse.models.neural.transformer import Transformer

_TUNED_PREFIX = "tuned."


def serialize_network(
    network: Network, heads: Sequence[Head[Any]]
) -> tuple[dict[str, Any], Weights]:
    """Describe a network that has only `heads`, which are some of those of `network`."""
    description: dict[str, Any] = {"lexicon": network.vocabulary.counts}
    tensors = network.tuned.state_dict(prefix=_TUNED_PREFIX) if network.tuned else {}
    tensors |= network.encoder.state_dict(prefix="encoder.")
    for index, head in enumerate(heads):
        tensors |= head.state_dict(prefix=f"{get_head_name(index)}.")
    if network.vectors:
        description["vectors"], tensors["vectors"] = network.vectors.words, network.vectors.table
    if transformer := network.transformer:
        from transparse.models.neural.transformer_loading import describe_transformer

        description["pin"] = attrs.asdict(transformer.source.strip_directory())
        description["transformer_properties"] = attrs.asdict(transformer.properties)
        if network.tuned:
            description["transformer"] = describe_transformer(
                transformer.model, transformer.subword_tokenizer
            )
            # A tied weight, such as T5's embeddings, is stored once; loading ties it again.
            all_names = dict(network.named_parameters(remove_duplicate=False)).keys()
            for name in all_names - dict(network.named_parameters()).keys():
                del tensors[name]
    return description, {
        name: tensor.contiguous().numpy(force=True) for name, tensor in tensors.items()
    }


def deserialize_network(
    systems: Sequence[System],
    options: PointerOptions,
    description: dict[str, Any],
    weights: Weights,
) -> Network:
    device, normalization = resolve_device(options.device), systems[-1].normalization
    counts = cattrs.structure(description["lexicon"], dict[str, dict[str, int]])
    vocabulary = Vocabulary(counts, normalization)
    tensors = {name: torch.tensor(array) for name, array in weights.items()}
    vectors = None
    if "vectors" in description:
        words = cattrs.structure(description["vectors"], list[str])
        vectors = StaticEmbeddings(words, tensors.pop("vectors"), normalization)
    transformer = None
    if "pin" in description:
        transformer = _deserialize_transformer(options, description, tensors, normalization)
    # Use the parameter names of the installed version of transformers.
    if transformer and options.fine_tune:
        tensors = {
            name: tensor for name, tensor in tensors.items() if not name.startswith(_TUNED_PREFIX)
        }
        tensors |= transformer.model.state_dict(prefix=_TUNED_PREFIX)
    try:
        with torch.device("meta"):  # allocates no memory and draws no random numbers
            network = Network(systems, vocabulary, options, vectors, transformer)
        network.load_state_dict(tensors, assign=True)
    except RuntimeError as error:
        raise ValueError("the weights don't match the network's shapes") from error
    all_weights = [*network.float().parameters(), *([vectors.table] if vectors else [])]
    if not all(tensor.sum(dtype=torch.float32).isfinite() for tensor in all_weights):
        raise ValueError("some weights are not finite")
    return network.move_to_device(device).eval()


def _deserialize_transformer(
    options: PointerOptions,
    description: dict[str, Any],
    tensors: dict[str, Tensor],
    normalization: Normalization,
) -> "Transformer":
    require_transformers()
    from transparse.models.neural import transformer_loading
    from transparse.models.neural.transformer import Transformer

    source = cattrs.structure(description["pin"], transformer_loading.TransformerSource)
    properties = FORMAT_1_PROPERTIES
    if "transformer_properties" in description:
        properties = cattrs.structure(description["transformer_properties"], TransformerProperties)
    if not options.fine_tune:
        # `source` identifies the files used in training; a format-1 model's may lack weights.
        model, subword_tokenizer, source = transformer_loading.load_transformer(
            options.bert, source, check_weights=False
        )
        if source.is_directory:
            record_directory(source.revision, source.name)
        return Transformer(model, subword_tokenizer, source, options, properties, normalization)
    tuned_weights = {
        name.removeprefix(_TUNED_PREFIX): tensors[name]
        for name in tensors
        if name.startswith(_TUNED_PREFIX)
    }
    return Transformer(
        *transformer_loading.rebuild_transformer(description["transformer"], tuned_weights),
        source,
        options,
        properties,
        normalization,
    )
