"""A model's subword spacing and hidden-state scaling, which models and checkpoints store."""

import attrs


@attrs.frozen
class TransformerProperties:
    """The defaults are those of a new model. The field names are keys in stored files."""

    # Whether a word is tokenized as it is after a space, instead of in isolation.
    tokenizes_in_context: bool = True
    # Whether each layer's hidden states are scaled to zero mean and unit variance.
    normalizes_states: bool = True


DEFAULT_PROPERTIES = TransformerProperties()
FORMAT_1_PROPERTIES = TransformerProperties(tokenizes_in_context=False, normalizes_states=False)
