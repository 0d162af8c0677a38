"""Format 2, and the migration from format 1."""

import shutil
import zipfile
from pathlib import Path

import pytest

import transparse
from tests.model_fuzzing import write_altered_model
from tests.models_v1 import get_model_path
from tests.support import RO_TEST, read_corpus
from transparse import ModelError, Sentence
from transparse.core.normalization import FORMAT_1


def read_index(path):
    with zipfile.ZipFile(path) as archive:
        return archive.read("model.json").decode()


def test_format_1_keeps_its_normalization_when_saved_again(tmp_path):
    transparse.load(get_model_path("tagged")).save(tmp_path / "copy")
    sentence = Sentence.from_words(["zzbeş", "zz\xadbe"])
    for path, version in ((get_model_path("tagged"), 1), (tmp_path / "copy", 2)):
        parser = transparse.load(path)
        assert parser.info()["format_version"] == version
        assert parser.info()["tagger"]["format_version"] == version
        assert parser.system.normalization == parser.tagger.system.normalization == FORMAT_1
        assert not parser.tagger.system.restricts_lemmas
        assert parser.parse(sentence).column("lemma") == ("zzbeș", "zz\xadbe")


def test_format_1_role_model_keeps_exact_stem_lookup(tmp_path):
    transparse.load(get_model_path("linear-roles")).save(tmp_path / "copy")
    assert not transparse.load(tmp_path / "copy").system.normalizes_stems


@pytest.mark.parametrize("version", [0, -1, 1.5])
def test_invalid_version_is_damage(version, tmp_path):
    path = write_altered_model(
        get_model_path("svm"),
        tmp_path / "m",
        lambda index, *_: index.update(format_version=version),
    )
    with pytest.raises(ModelError, match="damaged: there is no format version"):
        transparse.load(path)


@pytest.mark.parametrize("features", ["/home/user/mine.txt", "C:\\Users\\user\\mine.txt"])
def test_migration_removes_the_directory_of_a_feature_file(features, tmp_path):
    def set_features(index, component, weights):
        component["options"]["features"] = features

    transparse.load(
        write_altered_model(get_model_path("svm"), tmp_path / "old", set_features)
    ).save(tmp_path / "new")
    assert '"features":"mine.txt"' in read_index(tmp_path / "new")


def test_new_model_stores_no_directory_of_a_feature_file(tmp_path, in_process_solver):
    features = tmp_path / "mine.txt"
    shutil.copyfile(Path(transparse.__file__).with_name("features") / "romanian.txt", features)
    parser = transparse.train(
        read_corpus(RO_TEST), system="arc-eager", features=features, threads=1
    )
    parser.save(tmp_path / "model")
    info = transparse.load(tmp_path / "model").info()
    assert (info["format_version"], info["options"]["features"]) == (2, "mine.txt")
    assert tmp_path.name not in read_index(tmp_path / "model")
