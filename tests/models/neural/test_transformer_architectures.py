"""Tiny random transformers of each architecture work, or are rejected before training."""

import json
import shutil

import pytest
import safetensors.torch
import torch
import transformers
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers

import transparse
from tests.models_v1.pretrained import TRANSFORMER as MODERNBERT
from tests.support import EN_TEST, read_corpus, train_role_labeler
from transparse import ModelError, Sentence
from transparse.core.options import PointerOptions, build_options
from transparse.models.neural.subwords import SubwordTokenizer, TokenizerConfig
from transparse.models.neural.transformer_checks import load_checked_transformer

_SIZES = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2}
_BERT = _SIZES | {"intermediate_size": 8}
# By name: the model class, its config, and the expected window length.
ARCHITECTURES = {
    "deberta-conv": ("DebertaV2Model", _BERT | {"conv_kernel_size": 3}, 512),
    "t5-encoder": ("T5EncoderModel", _SIZES | {"d_kv": 4, "d_ff": 8}, 512),
    "t5": ("T5ForConditionalGeneration", _SIZES | {"d_kv": 4, "d_ff": 8}, 512),
    "xlnet": ("XLNetModel", {"d_model": 8, "n_layer": 2, "n_head": 2, "d_inner": 8}, 512),
    "roberta-512": ("RobertaForMaskedLM", _BERT | {"max_position_embeddings": 512}, 510),
    "roberta-514": ("RobertaForMaskedLM", _BERT | {"max_position_embeddings": 514}, 512),
    "gpt2": ("GPT2Model", _SIZES, 512),
}


def save_transformer(directory, class_name, fields):
    model_class = getattr(transformers, class_name)
    model_class(model_class.config_class(vocab_size=400, **fields)).save_pretrained(directory)
    shutil.copy(MODERNBERT / "tokenizer.json", directory)
    config = json.loads((MODERNBERT / "tokenizer_config.json").read_text())
    config["model_max_length"] = 512
    (directory / "tokenizer_config.json").write_text(json.dumps(config))
    return directory


def load_with_options(directory, **options):
    (pointer_options,) = build_options((PointerOptions,), {"bert": directory, **options}, "pointer")
    return load_checked_transformer(pointer_options)


def compute_vectors(transformer, *sentences):
    with torch.no_grad():
        return transformer(list(map(Sentence.from_words, sentences)))


def assert_rejected_before_training(directory, message, **options):
    unread_corpus = (pytest.fail("the corpus was read") for _ in range(1))
    with pytest.raises(ModelError, match=message) as error_info:
        transparse.train(
            unread_corpus, system="tree-pointer", with_tagger=True, bert=directory, **options
        )
    assert str(directory) in str(error_info.value)


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_architecture_gives_batch_invariant_vectors(name, tmp_path):
    class_name, fields, window_length = ARCHITECTURES[name]
    transformer = load_with_options(save_transformer(tmp_path, class_name, fields))
    assert transformer.subword_tokenizer.config.length == window_length
    short_forms, long_forms = ["she", "whispered"], ["unheard"] * 120
    vectors = compute_vectors(transformer, short_forms, long_forms)
    assert vectors.shape == (122, 8)
    assert vectors.isfinite().all()
    padded = compute_vectors(transformer, short_forms, long_forms[:3])[:2]
    torch.testing.assert_close(padded, compute_vectors(transformer, short_forms), atol=1e-4, rtol=0)


@pytest.mark.parametrize("name", ["deberta-conv", "t5", "xlnet"])
def test_fine_tuned_architecture_is_checkpointed_saved_and_loaded(name, working_directory):
    save_transformer(working_directory / name, *ARCHITECTURES[name][:2])
    sentences = read_corpus(EN_TEST)[:4]
    parser = train_role_labeler(sentences, bert=name, fine_tune=True, epochs=1, checkpoint="state")
    parser.save("model")
    original, loaded = (
        compute_vectors(model.scorer.network.transformer, ["she", "whispered"])
        for model in (parser, transparse.load("model", device="cpu"))
    )
    torch.testing.assert_close(loaded, original)


@pytest.mark.parametrize(
    ("tokenizer_class", "model_type"),
    [
        ("ByT5Tokenizer", "t5"),
        ("CanineTokenizer", "canine"),
        ("PhobertTokenizer", "roberta"),
        ("FlaubertTokenizer", "flaubert"),
    ],
)
def test_slow_tokenizer_is_rejected_before_weights_are_read(tokenizer_class, model_type, tmp_path):
    transformers.AutoConfig.for_model(model_type).save_pretrained(tmp_path)
    files = {"vocab.txt": "a 1\n", "bpe.codes": "a b 1\n", "vocab.json": "{}", "merges.txt": ""}
    files["tokenizer_config.json"] = json.dumps({"tokenizer_class": tokenizer_class})
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    assert_rejected_before_training(tmp_path, f"only fast tokenizers.*{tokenizer_class}")


@pytest.mark.parametrize(
    ("class_name", "fields", "message"),
    [
        ("BartModel", {"d_model": 16, "encoder_layers": 1, "decoder_layers": 1}, "bart has a dec"),
        (
            "FunnelModel",
            {"d_model": 8, "n_head": 2, "d_head": 4, "d_inner": 8, "block_sizes": [1, 1]},
            "FunnelModel.*for each subword",
        ),
    ],
)
def test_unsuitable_architecture_is_rejected(class_name, fields, message, tmp_path):
    directory = save_transformer(tmp_path, class_name, fields)
    assert_rejected_before_training(directory, message, bert_layer=-1)


def rewrite_weights(source, directory, transform):
    shutil.copytree(source, directory)
    path = directory / "model.safetensors"
    weights = {name: tensor.clone() for name, tensor in safetensors.torch.load_file(path).items()}
    safetensors.torch.save_file(transform(weights), path, {"format": "pt"})
    return directory


@pytest.mark.parametrize(
    ("transform", "message"),
    [
        (
            lambda weights: {f"wrapper.inner.{name}": tensor for name, tensor in weights.items()},
            r"missing: embeddings\.LayerNorm\.bias, .* more; .*unused weights: wrapper\.inner\.",
        ),
        (
            lambda weights: {
                name: tensor
                for name, tensor in weights.items()
                if "2.output.dense.bias" not in name
            },
            r"missing: encoder\.layer\.2\.output\.dense\.bias$",
        ),
        (
            lambda weights: weights | {"embeddings.LayerNorm.bias": torch.zeros(3)},
            r"shapes: embeddings\.LayerNorm\.bias$",
        ),
    ],
)
def test_incomplete_weights_are_rejected(transform, message, bert, tmp_path):
    assert_rejected_before_training(rewrite_weights(bert, tmp_path / "bert", transform), message)


def test_missing_pooler_is_accepted(bert, tmp_path):
    def drop_pooler(weights):
        return {name: tensor for name, tensor in weights.items() if "pooler" not in name}

    directory = rewrite_weights(bert, tmp_path / "bert", drop_pooler)
    actual, expected = (
        compute_vectors(load_with_options(path), ["a"]) for path in (directory, bert)
    )
    assert actual.equal(expected)


@pytest.mark.parametrize(
    ("pre_tokenizer", "normalizer"),
    [
        (pre_tokenizers.ByteLevel(add_prefix_space=False), None),
        (pre_tokenizers.ByteLevel(add_prefix_space=True), None),
        (pre_tokenizers.Metaspace(prepend_scheme="always"), normalizers.Strip()),
        (pre_tokenizers.Metaspace(prepend_scheme="first"), None),
        (pre_tokenizers.Metaspace(prepend_scheme="never"), normalizers.Prepend("▁")),
        (pre_tokenizers.Metaspace(prepend_scheme="never"), None),
        (pre_tokenizers.BertPreTokenizer(), None),
    ],
)
def test_word_tokenization_matches_running_text(pre_tokenizer, normalizer):
    words = ["the", "astonished", "dog", ",", "1932", "beş", "it's", "the"]
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer, tokenizer.normalizer = pre_tokenizer, normalizer
    text = " ".join(["a", *words])
    tokenizer.train_from_iterator([text], trainers.BpeTrainer(vocab_size=35, show_progress=False))
    (window,) = SubwordTokenizer(TokenizerConfig(tokenizer.to_str(), 0, 512)).split_into_windows(
        [Sentence.from_words(words)]
    )
    assert tokenizer.encode("a").ids + window.ids == tokenizer.encode(text).ids


def test_new_model_feeds_modernbert_unnormalized_running_text(monkeypatch):
    parser = train_role_labeler(read_corpus(EN_TEST)[:4], bert=MODERNBERT, language="ro", epochs=1)
    transformer, inputs = parser.scorer.network.transformer, []
    original = transformer.compute_hidden_states
    monkeypatch.setattr(
        transformer, "compute_hidden_states", lambda ids: inputs.append(ids) or original(ids)
    )
    compute_vectors(transformer, ["the", "beş", "the"])
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODERNBERT)
    assert inputs[0].tolist() == [tokenizer(" the beş the").input_ids]


@pytest.mark.parametrize("preset", ["compact", "paper"])
def test_unbounded_hidden_states_are_normalized(preset, tmp_path):
    def amplify_weights(weights):
        return {
            name: tensor * 1000 if "mlp.Wo" in name else tensor for name, tensor in weights.items()
        }

    directory = rewrite_weights(MODERNBERT, tmp_path / "large", amplify_weights)
    transformer = load_with_options(directory, preset=preset, bert_mix=1)
    assert transformer.compute_hidden_states(torch.tensor([[2, 9, 3]]))[0].abs().max() > 100
    (vector,) = compute_vectors(transformer, ["the"])  # one subword
    assert (vector.mean(), vector.var(correction=0)) == pytest.approx((0, 1), abs=1e-4)


def test_preset_paper_keeps_the_hidden_states_of_bert(bert):
    assert not load_with_options(bert, preset="paper").properties.normalizes_states
    assert load_with_options(bert).properties.normalizes_states
