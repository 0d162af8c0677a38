"""Loading a transformer for a new model, with the checks that must pass before training."""

from itertools import cycle, islice

import torch
from torch import Tensor

from transparse.core.options import PointerOptions
from transparse.core.sentence import Sentence
from transparse.models.neural.subwords import SubwordTokenizer
from transparse.models.neural.transformer import Transformer
from transparse.models.neural.transformer_loading import (
    check_tokenizer_fits,
    load_transformer,
    report_errors,
)
from transparse.models.neural.transformer_properties import TransformerProperties

_PROBE_WORDS = ("a", "dog", "of", "the", "King", ",", "in", "1932", ".")


def load_checked_transformer(options: PointerOptions) -> Transformer:
    """Load `options.bert`, or raise a `ModelError` that names it and says why it can't be used."""
    model, subword_tokenizer, source = load_transformer(options.bert)
    with report_errors(f"can't use the transformer {options.bert} ({type(model).__name__})"):
        check_tokenizer_fits(model, subword_tokenizer)
        _check_subwords(subword_tokenizer)
        transformer = Transformer(model, subword_tokenizer, source, options)
        is_normalized = _probe_hidden_states(transformer)
    transformer.properties = TransformerProperties(
        normalizes_states=options.bert_norm or not is_normalized
    )
    return transformer


def _check_subwords(subword_tokenizer: SubwordTokenizer) -> None:
    """Words are tokenized one at a time, which must give the subwords of running text."""
    expected = subword_tokenizer.backend.encode(
        " ".join(_PROBE_WORDS), add_special_tokens=False
    ).ids
    first_word = subword_tokenizer.encode_words(_PROBE_WORDS[:1], in_context=False)
    other_words = subword_tokenizer.encode_words(_PROBE_WORDS[1:], in_context=True)
    if [id for ids in first_word + other_words for id in ids] != expected:
        raise ValueError("its tokenizer has subwords that span several words")


def _probe_hidden_states(transformer: Transformer) -> bool:
    """Run a window of the maximum length and check the hidden states' shapes and values.

    Return whether each selected layer's states are the output of a normalization module, as in
    BERT. In a pre-norm transformer such as ModernBERT they are the unbounded residual stream.
    """
    model, subword_tokenizer = transformer.model, transformer.subword_tokenizer
    probe = Sentence.from_words(islice(cycle(_PROBE_WORDS), subword_tokenizer.capacity))
    window = next(subword_tokenizer.split_into_windows([probe]))
    norm_outputs: list[Tensor] = []
    hooks = [
        module.register_forward_hook(lambda _module, _args, output: norm_outputs.append(output))
        for module in model.modules()
        if type(module).__name__.endswith("Norm")
    ]
    try:
        with torch.no_grad():
            states = transformer.compute_hidden_states(torch.tensor([window.ids]))
    finally:
        for hook in hooks:
            hook.remove()
    if any(state.shape != (1, len(window.ids), transformer.size) for state in states):
        raise ValueError(f"its layers don't give {transformer.size} values for each subword")
    if not all(state.isfinite().all() for state in states):
        raise ValueError("its hidden states are not finite")
    flat_outputs = [output.flatten() for output in norm_outputs if isinstance(output, Tensor)]
    return all(any(map(state.flatten().equal, flat_outputs)) for state in states)
