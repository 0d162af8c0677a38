import shutil
import sys
import zipfile

import pytest
import torch
from transformers import AutoModel, AutoTokenizer
from transformers.utils import logging

import transparse
from tests.support import EN_TEST, read_corpus, train_role_labeler
from transparse import ModelError, OptionError, Sentence
from transparse.core.options import PointerOptions
from transparse.models.neural.transformer import Transformer
from transparse.models.neural.transformer_loading import TransformerSource, load_transformer


def train_briefly(**options):
    """Dev is a prefix of the corpus, which skips calibration and its transformer calls."""
    sentences = read_corpus(EN_TEST)
    return train_role_labeler(sentences[:8], dev=sentences[:5], epochs=1, **options)


def compute_vectors(bert, *sentences, **options):
    transformer = Transformer(*load_transformer(str(bert)), PointerOptions(**options))
    with torch.no_grad():
        return transformer(list(map(Sentence.from_words, sentences)))


def compute_reference_vectors(bert, forms, layers):
    """Compute expected vectors with the library's tokenizer, for words that fit one window."""
    encoded = AutoTokenizer.from_pretrained(bert)(forms, is_split_into_words=True)
    with torch.no_grad():
        model = AutoModel.from_pretrained(bert)
        states = model(torch.tensor([encoded.input_ids]), output_hidden_states=True).hidden_states
    normalized = [torch.layer_norm(states[layer][0], [24]) for layer in layers]
    layer_mean = sum(normalized) / len(layers)
    spans = (encoded.word_to_tokens(word) for word in range(len(forms)))
    return torch.stack([layer_mean[start:end].mean(0) for start, end in spans])


@pytest.mark.parametrize(
    ("layer", "layer_count", "layers"), [(-2, 1, [2]), (-1, 2, [2, 3]), (1, 9, [0, 1])]
)
def test_word_vector_is_subword_mean_in_any_batch(bert, layer, layer_count, layers):
    short_forms, long_forms = ["she", "whispered"], ["the", "astonished", "dog", "ran", "away"]
    expected = torch.cat(
        [compute_reference_vectors(bert, forms, layers) for forms in (short_forms, long_forms)]
    )
    torch.testing.assert_close(
        compute_vectors(bert, short_forms, long_forms, bert_layer=layer, bert_mix=layer_count),
        expected,
    )


@pytest.mark.parametrize("length", [1, 29, 30, 31, 46, 47, 200])
def test_windows_cover_each_subword_once_with_context(bert, length):
    _, subword_tokenizer, _ = load_transformer(str(bert))
    forms = ["abcdefg"[index % 7] for index in range(length)]
    windows = list(subword_tokenizer.split_into_windows([Sentence.from_words(forms)]))
    assert [word for window in windows for word in window.word_indices] == list(range(length))
    for window in windows:
        end = window.start + len(window.word_indices)
        assert len(window.ids) == min(32, length + 2)
        tokens = list(map(subword_tokenizer.backend.id_to_token, window.ids[window.start : end]))
        assert tokens == [forms[word] for word in window.word_indices]
        assert window.start > 7 or window.word_indices[0] == 0
        assert len(window.ids) - end > 7 or window.word_indices[-1] == length - 1


def test_unusual_forms_get_finite_vectors_and_no_special_tokens(bert):
    forms = ["\u200b", " ", "x" * 100_000, "[SEP]", "a b", "😀"]
    assert compute_vectors(bert, forms).isfinite().all(1).tolist() == [True] * len(forms)
    _, subword_tokenizer, _ = load_transformer(str(bert))
    (window,) = subword_tokenizer.split_into_windows([Sentence.from_words(["[SEP]"])])
    assert window.ids.count(subword_tokenizer.suffix_ids[0]) == 1


def test_frozen_transformer_vectors_are_cached(
    bert, cache_directory, monkeypatch, working_directory
):
    train_briefly(bert=bert).save("first")
    assert len(list(cache_directory.glob("*.float16"))) == 2
    with monkeypatch.context() as patch:
        patch.setattr(Transformer, "__call__", None)
        train_briefly(bert=bert).save("second")
    assert (working_directory / "first").read_bytes() == (working_directory / "second").read_bytes()

    train_briefly(bert=bert, bert_layer=1)
    assert len(list(cache_directory.glob("*.float16"))) == 4
    train_briefly(bert=bert, bert_layer=1, bert_norm=False)
    assert len(list(cache_directory.glob("*.float16"))) == 6
    for path in cache_directory.glob("*.float16"):
        path.write_bytes(b"cut short")
    train_briefly(bert=bert).save("third")
    assert (working_directory / "first").read_bytes() == (working_directory / "third").read_bytes()


def test_frozen_transformer_is_verified_by_digest_and_not_stored(bert, working_directory):
    shutil.copytree(bert, "bert")
    parser, test_sentences = train_role_labeler(bert="bert", epochs=1), read_corpus(EN_TEST)
    parser.save("model")
    assert not any(name.startswith("tuned") for name in parser.scorer.store()[1])

    (working_directory / "bert").rename("moved")
    with pytest.raises(ModelError, match=r"no such directory.*--bert"):
        transparse.load("model")
    assert transparse.read_model_info("model") == parser.info()
    assert list(transparse.load("model", bert="moved").pipe(test_sentences)) == list(
        parser.pipe(test_sentences)
    )

    shutil.copytree("moved", "lowered")
    (working_directory / "lowered/tokenizer_config.json").write_text('{"do_lower_case": true}')
    with pytest.raises(ModelError, match="differ"):
        transparse.load("model", bert="lowered")

    changed = AutoModel.from_pretrained(bert)
    changed.embeddings.word_embeddings.weight.data += 1
    changed.save_pretrained("moved")
    with pytest.raises(ModelError, match="differ"):
        transparse.load("model", bert="moved")


def test_transformer_directory_is_recorded_in_cache_not_in_model(
    bert, cache_directory, working_directory
):
    sentences = read_corpus(EN_TEST)[:4]
    parser = train_role_labeler(sentences, bert=bert, epochs=1)
    parser.save("model")
    with zipfile.ZipFile("model") as archive:
        assert bert.parent.name not in archive.read("model.json").decode()
    assert parser.info()["options"]["bert"] == bert.name
    assert list(transparse.load("model").pipe(sentences)) == list(parser.pipe(sentences))

    shutil.rmtree(cache_directory)  # as on another machine
    with pytest.raises(ModelError, match="--bert"):
        transparse.load("model")
    transparse.load("model", bert=bert)
    assert list(transparse.load("model").pipe(sentences)) == list(parser.pipe(sentences))


def test_hub_transformer_loads_at_pinned_commit(bert, tmp_path, monkeypatch):
    repository = tmp_path / "hub" / "models--someone--bert"
    old_commit, new_commit = "a" * 40, "b" * 40
    for commit in (old_commit, new_commit):
        shutil.copytree(bert, repository / "snapshots" / commit)
    AutoModel.from_pretrained(bert, num_hidden_layers=1).save_pretrained(
        repository / "snapshots" / new_commit
    )
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(new_commit)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)

    model, _, source = load_transformer("someone/bert")
    assert (source.revision, model.config.num_hidden_layers) == (new_commit, 1)
    model, _, _ = load_transformer("someone/bert", TransformerSource("someone/bert", old_commit))
    assert model.config.num_hidden_layers == 3


def test_fine_tuned_model_is_self_contained(bert, working_directory):
    shutil.copytree(bert, "bert")
    parser = train_role_labeler(bert="bert", fine_tune=True, bert_rate=0.003, epochs=1)
    test_sentences = read_corpus(EN_TEST)
    parser.save("model")
    shutil.rmtree("bert")
    loaded = transparse.load("model")
    test_sentences.append(Sentence.from_words(["unheard"] * 100, lemma=["unheard"] * 100))
    assert list(loaded.pipe(test_sentences)) == list(parser.pipe(test_sentences))
    assert str(working_directory).encode() not in repr(parser.scorer.store()[0]).encode()
    assert str(working_directory) not in repr(loaded.info())

    name = "encoder.layer.0.output.dense.weight"
    pretrained_weight = AutoModel.from_pretrained(bert).get_parameter(name)
    assert (
        loaded.scorer.network.tuned.get_parameter(name).cpu() - pretrained_weight
    ).abs().max() > 0.005


def test_training_is_silent_and_restores_global_state(bert, capfd):
    initial_state = logging.get_verbosity(), torch.get_rng_state()
    train_briefly(bert=bert, fine_tune=True)
    assert capfd.readouterr() == ("", "")
    assert logging.get_verbosity() == initial_state[0]
    assert torch.equal(torch.get_rng_state(), initial_state[1])


def test_invalid_transformer_options_are_reported(bert, working_directory, monkeypatch):
    with pytest.raises(OptionError, match="--bert"):
        train_role_labeler(fine_tune=True)
    with pytest.raises(OptionError, match="bert_layer"):
        train_role_labeler(bert=bert, bert_layer=4)
    with pytest.raises(ModelError, match="no such directory"):
        train_role_labeler(bert="./nowhere")
    shutil.copytree(bert, "bare", ignore=shutil.ignore_patterns("tokenizer*", "vocab*"))
    with pytest.raises(ModelError, match="tokeni"):
        train_role_labeler(bert="bare")
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(OptionError, match=r'pip install .*"transformers>='):
        train_role_labeler(bert=bert)
