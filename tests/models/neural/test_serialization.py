"""Corrupted model files, and transformers that are distributed with code."""

import copy
import json
import shutil
from functools import partial

import numpy as np
import pytest

import transparse
from tests.support import EN_TEST, read_corpus, train_role_labeler
from transparse import ModelError
from transparse.inference import model_file
from transparse.models.neural.transformer_loading import load_transformer


@pytest.fixture(scope="module")
def fine_tuned_component(bert, tmp_path_factory):
    directory = tmp_path_factory.mktemp("tuned")
    (directory / "vectors").write_text("the 1 2 3\nshe 3 2 1\n")
    train_role_labeler(
        read_corpus(EN_TEST)[:4], bert=bert, fine_tune=True, vectors=directory / "vectors", epochs=1
    ).save(directory / "model")
    return model_file.read_model_file(directory / "model")[0]


def load_altered(component, path, part, name, value):
    altered = copy.deepcopy(component)
    parts = altered.vocabularies["scorer"]["transformer"] | {"weights": altered.weights}
    fields = (parts | {"options": altered.metadata.options})[part]
    fields[name] = value(fields[name]) if callable(value) else value
    model_file.write_model_file(path, [altered])
    return transparse.load(path)


@pytest.mark.parametrize(
    ("part", "name", "value", "message"),
    [
        ("options", "encoder_size", 10**7, "don't match"),
        ("options", "word_size", 10**12, "don't match"),
        ("options", "label_size", 10**30, "damaged"),
        ("options", "encoder_layers", 10**9, "encoder_layers"),
        ("weights", "head.target.weight", lambda array: array[1:], "don't match"),
        ("weights", "head.target.weight", lambda array: array.astype(np.int32), "don't match"),
        ("weights", "head.target.bias", partial(np.full_like, fill_value=np.nan), "not finite"),
        ("weights", "head.target.bias", lambda array: np.full(len(array), 1e300), "not finite"),
        ("weights", "vectors", partial(np.full_like, fill_value=np.inf), "not finite"),
        ("weights", "tuned.pooler.dense.bias", lambda array: array * np.nan, "not finite"),
        ("config", "vocab_size", 10**11, "more weights"),
        ("config", "intermediate_size", 10**11, "more weights"),
        ("config", "max_position_embeddings", 10**12, "more weights"),
        ("config", "num_hidden_layers", 10**9, "limit"),
        ("config", "num_labels", 10**10, "limit"),
        ("config", "model_type", "homemade", "no other code"),
        ("spelling", "unknown", 10**6, "tokenizer"),
        ("spelling", "length", 10**6, "tokenizer"),
    ],
)
def test_corrupted_network_is_rejected(fine_tuned_component, tmp_path, part, name, value, message):
    with pytest.raises(ModelError, match=message):
        load_altered(fine_tuned_component, tmp_path / "model", part, name, value)


def test_transformer_custom_code_is_not_run(
    bert, fine_tuned_component, working_directory, monkeypatch
):
    monkeypatch.setattr("builtins.input", lambda *_: "y")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    directory = shutil.copytree(bert, working_directory / "bert")
    (directory / "custom.py").write_text(f"open({str(working_directory / 'ran')!r}, 'w').close()")
    classes = {
        "AutoConfig": "custom.A",
        "AutoModel": "custom.B",
        "AutoTokenizer": ["custom.C", "custom.C"],
    }

    def update_json(name, **fields):
        (directory / name).write_text(
            json.dumps(json.loads((directory / name).read_text()) | fields)
        )

    update_json("tokenizer_config.json", auto_map=classes)
    update_json("config.json", auto_map=classes, attn_implementation="someone/kernel")
    assert type(load_transformer(str(directory))[0]).__name__ == "BertModel"
    update_json("config.json", model_type="homemade")
    with pytest.raises(ModelError, match="no other code"):
        load_transformer(str(directory))
    load_altered(
        fine_tuned_component,
        working_directory / "model",
        "config",
        "auto_map",
        {"AutoModel": f"{directory}--custom.B"},
    )
    assert not (working_directory / "ran").exists()
