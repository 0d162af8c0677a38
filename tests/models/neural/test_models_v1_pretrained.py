"""Format-1 models with vectors or a transformer, and a format-1 checkpoint, behave as recorded."""

import json
import shutil
import zipfile

import pytest

import transparse
from tests.models_v1 import pretrained, tagged_run
from transparse.core.normalization import FORMAT_1
from transparse.models.neural.transformer_properties import FORMAT_1_PROPERTIES
from transparse.training.neural.checkpoint_header import read_header

pytest.importorskip("transformers")


def read_jsonl(path, parse_float=float):
    return [json.loads(line, parse_float=parse_float) for line in path.read_bytes().splitlines()]


@pytest.mark.parametrize("name", pretrained.RECIPES)
def test_model_gives_recorded_output(name, tmp_path):
    original, copy = pretrained.DIRECTORY / f"{name}.model", tmp_path / "copy.model"
    bert = pretrained.TRANSFORMER if name == "frozen" else None
    transparse.load(original, bert=bert).save(copy)
    expected = read_jsonl(
        original.with_suffix(".jsonl"), lambda text: pytest.approx(float(text), abs=0.002)
    )
    for path in (original, copy):
        parser = transparse.load(path, bert=bert)
        parsed = parser.pipe(pretrained.read_test_sentences(), confidence=True)
        transparse.write(parsed, tmp_path / "parsed.jsonl")
        assert read_jsonl(tmp_path / "parsed.jsonl") == expected


def test_frozen_model_finds_its_stored_directory_and_is_saved_without_it(working_directory):
    """The fixture lacks the absolute path that format 1 stored, so the test puts it back."""
    with (
        zipfile.ZipFile(pretrained.DIRECTORY / "frozen.model") as source,
        zipfile.ZipFile("original.model", "w") as target,
    ):
        index = json.loads(source.read("model.json"))
        (entry,) = index["components"]
        transformer_source = entry["vocabularies"]["scorer"]["pin"]
        entry["options"]["bert"] = transformer_source["name"] = str(pretrained.TRANSFORMER)
        target.writestr("model.json", json.dumps(index))
        target.writestr(entry["weights"], source.read(entry["weights"]))
    transparse.load("original.model").save("copy.model")
    with zipfile.ZipFile("copy.model") as archive:
        assert pretrained.DIRECTORY.name not in archive.read("model.json").decode()
    assert transparse.load("copy.model").info()["options"]["bert"] == pretrained.TRANSFORMER.name


def test_checkpoint_resumes_with_recorded_loss(tmp_path):
    shutil.copyfile(pretrained.CHECKPOINT, tmp_path / "state")
    pretrained.train_network(
        system="tree-pointer",
        epochs=pretrained.CHECKPOINT_EPOCHS + 1,
        device="cpu",
        threads=1,
        bert=pretrained.TRANSFORMER,
        vectors=pretrained.VECTORS,
        checkpoint=tmp_path / "state",
        log=tmp_path / "log",
        resume=True,
    )
    header = read_header(tmp_path / "state")  # now in format 2
    assert (header.normalization, header.transformer_properties) == (FORMAT_1, FORMAT_1_PROPERTIES)
    expected = pretrained.read_losses(pretrained.RESUMED_LOG)
    assert pretrained.read_losses(tmp_path / "log") == pytest.approx(expected, rel=2e-4)


def test_checkpoint_with_tagger_resumes_with_recorded_loss(working_directory, in_process_solver):
    shutil.copyfile(tagged_run.CHECKPOINT, "state")
    tagged_run.train_with_tagger(epochs=2, resume=True)
    expected = pretrained.read_losses(tagged_run.RESUMED_LOG)
    assert pretrained.read_losses(working_directory / "log") == pytest.approx(expected, rel=2e-4)
