"""The options of the pointer network, and its presets."""

from typing import Any

import attrs

from transparse.core.options.base import option

# The defaults that each preset overrides. Those of `PointerOptions` are the preset `compact`.
PRESETS: dict[str, dict[str, Any]] = {
    "compact": {},
    "fast": {
        "word_size": 64,
        "char_filters": 64,
        "encoder_size": 96,
        "encoder_layers": 2,
        "step_size": 64,
        "decoder_size": 64,
        "arc_size": 96,
        "label_size": 32,
        "dropout": 0.2,
        "epochs": 60,
        "learning_rate": 0.008,
    },
    "paper": {
        "word_size": 300,
        "char_size": 100,
        "char_filters": 100,
        "char_window": 3,
        "encoder_size": 512,
        "step_size": 256,
        "decoder_size": 512,
        "arc_size": 512,
        "label_size": 128,
        "residual": False,
        "decoder": "lstm",
        "shortcuts": False,
        "warm_start": True,
        "bert_layer": -2,
        "bert_mix": 1,
        "bert_norm": False,
        "variational": True,
        "word_dropout": 0.0,
        "char_dropout": 0.0,
        "epochs": 600,
        "patience": 50,
        "batch_sentences": 32,
        "learning_rate": 0.001,
        "beta2": 0.9,
        "epsilon": 1e-4,
        "weight_decay": 0.0,
        "schedule": "plateau",
        "averaging": 0.0,
        "beam": 5,
    },
}
# Overrides any preset: a fine-tuned transformer needs only a small BiLSTM and few epochs.
FINE_TUNING = {
    "bert_layer": -1,
    "bert_mix": 1,
    "encoder_layers": 1,
    "dropout": 0.15,
    "word_dropout": 0.05,
    "learning_rate": 0.002,
    "epochs": 10,
}
# The options that format 1 lacks, with the values that give its behavior.
FORMAT_1_OPTIONS: dict[str, Any] = {"decoder": "lstm", "residual": False, "char_dropout": 0.0}


@attrs.frozen
class PointerOptions:
    preset: str = option(
        "compact", "A named set of defaults for sizes and training options.", choices=tuple(PRESETS)
    )

    word_size: int = option(96, "Width of a word's embedding, and of a lemma's.", minimum=1)
    tag_size: int = option(32, "Width of the embedding of any other column.", minimum=1)
    indicator_size: int = option(
        16, "Width of the embedding that marks given predicates.", minimum=1
    )
    char_size: int = option(32, "Width of a character's embedding.", minimum=1)
    char_filters: int = option(96, "Filters of the character CNN; 0 disables it.")
    char_window: int = option(5, "Window size of the character CNN.", minimum=1, below=21)

    vectors: str = option("", "A text file of GloVe or word2vec vectors, for words and lemmas.")
    max_vectors: int = option(0, "Read only this many of the vectors; 0 reads all.")
    bert: str = option("", "A transformer's name on the Hugging Face hub, or its directory.")
    bert_layer: int = option(-2, "The transformer's layer to read; -1 is the last.", minimum=-999)
    bert_mix: int = option(
        6, "Average this many transformer layers, from bert_layer down.", minimum=1
    )
    bert_norm: bool = option(True, "Normalize hidden states even if the transformer already does.")
    fine_tune: bool = option(False, "Train the transformer too, and store it in the model.")
    bert_rate: float = option(
        1e-4, "The transformer's peak learning rate in fine-tuning.", minimum=1e-12
    )

    encoder_size: int = option(160, "Width of the BiLSTM, per direction.", minimum=1)
    encoder_layers: int = option(3, "Layers of the BiLSTM.", minimum=1, below=100)
    residual: bool = option(
        True, "Add the input of each BiLSTM layer after the first to its output."
    )
    decoder: str = option(
        "auto",
        "Without the LSTM decoder, parsing is faster. auto keeps it only for a stack-based system.",
        choices=("auto", "lstm", "none"),
    )
    focus_words: int = option(0, "Focus words that a decoder step reads: 1 drops h_j; 0 uses all.")
    step_size: int = option(128, "Width of the layer before the decoder.", minimum=1)
    decoder_size: int = option(128, "Width of the decoder's LSTM.", minimum=1)
    warm_start: bool = option(
        False, "Initialize the decoder's state from the encoder's; unrelated to resuming training."
    )
    arc_size: int = option(128, "Width of the biaffine pointer.", minimum=1)
    label_size: int = option(64, "Width of the labeler, for each end of an arc.", minimum=1)
    shortcuts: bool = option(
        True, "Add skip connections from the focus words and distances to the pointer."
    )

    dropout: float = option(0.33, "Dropout between the layers, and in the LSTMs.", below=1)
    variational: bool = option(
        False, "Use variational dropout in the LSTMs instead of BiLSTM weight dropout."
    )
    word_dropout: float = option(
        0.2, "Probability of dropping one of a word's embeddings.", below=1
    )
    char_dropout: float = option(
        0.05, "Probability of replacing a character by the unknown character.", below=1
    )

    epochs: int = option(35, "Maximum number of passes over the training data.", minimum=1)
    patience: int = option(
        20, "Stop after this many epochs without improvement on dev; 0 disables early stopping."
    )
    batch_words: int = option(1000, "Words in a training batch.", minimum=1)
    batch_sentences: int = option(0, "Sentences in a training batch; 0 uses batch_words.")
    learning_rate: float = option(0.006, "Adam's peak learning rate.", minimum=1e-9)
    beta1: float = option(0.9, "Adam's β₁.", below=1)
    beta2: float = option(0.98, "Adam's β₂.", below=1)
    epsilon: float = option(1e-8, "Adam's ε.", minimum=1e-30)
    weight_decay: float = option(0.05, "AdamW's weight decay coefficient.")
    clip: float = option(5.0, "Maximum gradient norm.", minimum=1e-9)
    schedule: str = option(
        "linear",
        "Learning rate schedule: warm-up and linear decay, or decay on each dev plateau.",
        choices=("linear", "plateau"),
    )
    plateau: int = option(
        5, "Epochs without improvement on dev that count as a plateau.", minimum=1
    )
    decay: float = option(0.75, "The factor applied to the learning rate on a plateau.", below=1)
    averaging: float = option(
        0.03, "Window of the weights' moving average, as a fraction of the steps so far."
    )
    beam: int = option(1, "Default beam width in parsing.", minimum=1, below=1001)

    precision: str = option(
        "auto",
        "Floating-point type in training; auto is bfloat16 where that is faster.",
        choices=("auto", "float32", "bfloat16"),
    )
    device: str = option(
        "auto", "cpu, cuda or cuda:N; auto is CUDA when present.", is_persisted=False
    )
    max_minutes: float = option(
        0.0, "Stop training after this many minutes; 0 sets no limit.", is_persisted=False
    )
    checkpoint: str = option(
        "", "A file for the training state, written after each epoch.", is_persisted=False
    )
    resume: bool = option(
        False, "Resume from the checkpoint, with its options.", is_persisted=False
    )
    overwrite: bool = option(
        False,
        "Replace the checkpoint and log files regardless of their content.",
        is_persisted=False,
    )
    log: str = option("", "A file for each epoch's metrics, in JSON Lines.", is_persisted=False)
    cache: str = option(
        "", "A directory for a frozen transformer's cached vectors.", is_persisted=False
    )

    def get_implied_defaults(self) -> dict[str, Any]:
        """Return the defaults that `preset` and `fine_tune` override."""
        return PRESETS[self.preset] | (FINE_TUNING if self.fine_tune else {})
