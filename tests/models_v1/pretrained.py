"""Format-1 fixtures that use pretrained vectors or a transformer, and their inputs.

The transformer is a random ModernBERT. Its byte-level tokenizer ignores `add_prefix_space` and its
hidden states are not normalized, so a change to subword spacing or to scaling changes the output.
"""

import json
import os
import shutil
from collections import Counter
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import transparse
from tests.support import EN_TEST, EN_TRAIN, read_corpus, with_columns

DIRECTORY = Path(__file__).parent
TRANSFORMER = DIRECTORY / "tiny-modernbert"
VECTORS = DIRECTORY / "vectors.txt"
CHECKPOINT = DIRECTORY / "network.checkpoint"  # written after CHECKPOINT_EPOCHS epochs
RESUMED_LOG = DIRECTORY / "network.resumed.jsonl"  # the log after one more epoch
CHECKPOINT_EPOCHS = 10

_LAYERS = ("word", "tag", "char", "encoder", "step", "decoder", "arc", "label")
_NETWORK = {f"{layer}_size": 8 for layer in _LAYERS} | {"char_filters": 8, "encoder_layers": 1}
_NETWORK |= {"system": "tree-pointer", "epochs": 15, "learning_rate": 0.02, "dropout": 0.1}
_NETWORK |= {"precision": "float32", "device": "cpu", "threads": 1}

RECIPES = {
    "vectors": {"vectors": VECTORS},
    "fine-tuned": {"bert": TRANSFORMER, "fine_tune": True, "bert_layer": -2, "bert_mix": 2},
    "frozen": {"bert": TRANSFORMER},
}
_TURKISH_LETTERS = str.maketrans("sig", "şığ")


def read_sentences(path):
    """Return a sample with Turkish letters in every other sentence; format 1 folds `ş` to `ș`."""
    return [
        with_columns(
            sentence, form=tuple(word.form.translate(_TURKISH_LETTERS) for word in sentence)
        )
        if index % 2
        else sentence
        for index, sentence in enumerate(read_corpus(path))
    ]


def read_test_sentences():
    return read_sentences(EN_TEST)[:8]


def train_network(**options):
    sentences = read_sentences(EN_TRAIN)
    return transparse.train(sentences[::5], dev=sentences[1::9], **options)


def write_inputs():
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers, processors, trainers
    from transformers import ModernBertConfig, ModernBertModel, PreTrainedTokenizerFast

    sentences = [sentence.column("form") for sentence in read_sentences(EN_TRAIN)]
    random = np.random.default_rng(0)
    counts = Counter(form for forms in sentences for form in forms)
    lines = (
        f"{form} {' '.join(f'{value:.2f}' for value in random.normal(size=4))}\n"
        for form, _ in counts.most_common(150)
    )
    VECTORS.write_text("".join(lines), encoding="utf-8")

    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    special = {f"{name}_token": f"[{name.upper()}]" for name in ("pad", "unk", "cls", "sep")}
    trainer = trainers.BpeTrainer(
        vocab_size=360,
        special_tokens=list(special.values()),
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
    )
    tokenizer.train_from_iterator(map(" ".join, sentences), trainer)
    tokenizer.post_processor = processors.TemplateProcessing(
        "[CLS] $A [SEP]", special_tokens=[("[CLS]", 2), ("[SEP]", 3)]
    )
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special).save_pretrained(TRANSFORMER)
    torch.manual_seed(0)
    config = ModernBertConfig(
        **{"vocab_size": 360, "hidden_size": 8, "intermediate_size": 8, "initializer_range": 0.6},
        **{"num_hidden_layers": 3, "num_attention_heads": 2, "max_position_embeddings": 128},
        **{"pad_token_id": 0, "cls_token_id": 2, "sep_token_id": 3},
        **{"bos_token_id": 2, "eos_token_id": 3},
    )
    ModernBertModel(config).save_pretrained(TRANSFORMER)


def write_fixtures():
    """Write all fixtures of this module. It uses the internals of 0.2.0, which writes format 1."""
    write_inputs()
    with TemporaryDirectory() as directory, chdir(directory):
        for name, options in RECIPES.items():
            parser = train_network(**_NETWORK, **options, cache=os.curdir)
            if name == "frozen":  # 0.2.0 stores the absolute path, which a fixture must not contain
                transformer = parser.scorer.network.transformer
                transformer.pin = transformer.pin.unplaced()
                parser.card.options["bert"] = TRANSFORMER.name
            parser.save(DIRECTORY / f"{name}.model")
            parsed = parser.pipe(read_test_sentences(), confidence=True)
            transparse.write(parsed, DIRECTORY / f"{name}.jsonl")

        options = _NETWORK | {"bert": TRANSFORMER, "vectors": VECTORS, "cache": os.curdir}
        options |= {"seed": 7, "columns": ["form"], "checkpoint": "state", "log": "log"}
        train_network(**options | {"epochs": CHECKPOINT_EPOCHS})
        shutil.copyfile("state", CHECKPOINT)
        train_network(**options | {"epochs": CHECKPOINT_EPOCHS + 1, "resume": True})
        shutil.copyfile("log", RESUMED_LOG)


def read_losses(log_path):
    return [json.loads(line)["loss"] for line in log_path.read_text().splitlines()]
