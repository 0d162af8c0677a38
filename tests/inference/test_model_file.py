import json
import struct
import subprocess
import sys
import zipfile

import numpy as np
import pytest

import transparse
from tests.model_fuzzing import CORRUPTIONS, get_outcome, write_altered_model
from tests.models_v1 import TRAINING_OPTIONS, get_model_path
from transparse import ModelError, OutputError
from transparse.inference import model_file


def test_archive_contains_only_json_and_safetensors(trained_model):
    with zipfile.ZipFile(trained_model.path) as archive:
        assert archive.namelist() == ["model.json", "parser.safetensors"]
        (component,) = json.loads(archive.read("model.json"))["components"]
    assert component["system"] == trained_model.options["system"]
    assert component["training"]["words"] > 900


@pytest.mark.parametrize("content", [b"", b"1\tAna\n", b"PK\x05\x06" + bytes(18)])
def test_non_model_file_is_rejected(content, write_file):
    with pytest.raises(ModelError, match=r"input\.txt: this is not a transparse model"):
        transparse.load(write_file(content))


@pytest.mark.parametrize("name", ["english.mco", "english.model"])
def test_maltparser_model_error_names_the_migration_page(name, tmp_path):
    with zipfile.ZipFile(tmp_path / name, "w") as jar:
        jar.writestr("english/savedoptions.sop", "")
    with pytest.raises(ModelError, match="From MaltParser"):
        transparse.load(tmp_path / name)


def test_truncated_or_corrupted_model_is_rejected(write_file):
    content = get_model_path("svm").read_bytes()
    with pytest.raises(ModelError, match="truncated"):
        transparse.load(write_file(content[:-100]))
    with pytest.raises(ModelError, match="damaged"):
        transparse.load(write_file(content[:-2000] + bytes(100) + content[-1900:]))


def test_newer_format_version_is_rejected(tmp_path):
    path = write_altered_model(
        get_model_path("svm"), tmp_path / "model", lambda i, c, w: i.update(format_version=7)
    )
    with pytest.raises(ModelError, match="format version 7"):
        transparse.load(path)


def set_first_label(component, label_set, label):
    component["vocabularies"]["system"]["label_sets"][label_set][0] = label


# Each mutation takes the index (i), the parser's component (c) and its weights (w).
@pytest.mark.parametrize(
    ("name", "mutate"),
    [
        ("svm", lambda i, c, w: w.update({"0.classes": w["0.classes"] + 5})),
        ("svm", lambda i, c, w: w.update({"0.counts": w["0.counts"] + 1})),
        ("svm", lambda i, c, w: w.update({"0.keys": w["0.keys"][1:]})),
        ("svm", lambda i, c, w: w.update({"0.keys": w["0.keys"].astype(np.int8)})),
        ("svm", lambda i, c, w: w.pop("2.weights")),
        ("svm", lambda i, c, w: c["vocabularies"]["system"]["label_sets"][1].clear()),
        ("svm", lambda i, c, w: c["vocabularies"]["system"]["label_sets"].pop()),
        ("svm", lambda i, c, w: c["vocabularies"]["scorer"]["features"].update(Q=True)),
        ("svm", lambda i, c, w: c["vocabularies"]["scorer"].update(split_width=10**9)),
        ("svm", lambda i, c, w: c.pop("options")),
        ("network-roles", lambda i, c, w: c["options"].update(encoder_size=10**6)),
        ("network", lambda i, c, w: c["vocabularies"]["scorer"]["lexicon"]["form"].update(zz=1)),
        (
            "network-roles",
            lambda i, c, w: c["vocabularies"]["system"]["rolesets"].update(a={"9": "a.9"}),
        ),
        ("network-roles", lambda i, c, w: w.popitem()),
        ("network", lambda i, c, w: w.update({k: w[k].astype(np.complex64) for k in w})),
        ("svm", lambda i, c, w: c["calibration"].update(bias=10**400)),
        ("svm", lambda i, c, w: c["calibration"]["scales"].__setitem__(0, 1e-320)),
        ("svm", lambda i, c, w: c["blank_runs"].update(form=float("inf"))),
        ("svm", lambda i, c, w: set_first_label(c, 0, "\ud800")),
        ("tagged", lambda i, c, w: i["components"].reverse()),
        ("tagged", lambda i, c, w: set_first_label(i["components"][0], 0, "a\tb")),
        ("tagged", lambda i, c, w: set_first_label(i["components"][0], 1, "a\tb\n")),
        ("tagged", lambda i, c, w: set_first_label(i["components"][0], 2, "=1")),
    ],
)
def test_invalid_shapes_and_indices_are_rejected(name, mutate, tmp_path):
    with pytest.raises(ModelError, match="damaged"):
        transparse.load(write_altered_model(get_model_path(name), tmp_path / "model", mutate))


def test_excessive_feature_count_is_rejected(tmp_path):
    def mutate(index, parser, weights):
        features = {f"Split(InputColumn(FORM, Input[{k}]), a)": True for k in range(1000)}
        parser["vocabularies"]["scorer"].update(split_width=64, features=features)

    with pytest.raises(ModelError, match="damaged: there are 64,000 features"):
        transparse.load(write_altered_model(get_model_path("svm"), tmp_path / "model", mutate))


def test_save_replaces_only_models(write_file):
    parser = transparse.load(get_model_path("svm"))
    old_path = write_file(get_model_path("liblinear").read_bytes(), "old.model")
    parser.save(old_path)
    assert transparse.load(old_path).info()["learner"] == "svm"
    treebank = write_file("1\tAna\n")
    with pytest.raises(OutputError, match="--overwrite"):
        parser.save(treebank)
    assert treebank.read_text() == "1\tAna\n"
    parser.save(treebank, overwrite=True)
    assert treebank.read_bytes() == old_path.read_bytes()


def test_info_escapes_lone_surrogate(tmp_path, cli):
    path = write_altered_model(
        get_model_path("svm"), tmp_path / "model", lambda i, c, w: c.update(language="\ud800")
    )
    assert "ud800" in cli("info", path).stdout.lower()


@pytest.mark.parametrize("corrupt", CORRUPTIONS)
@pytest.mark.parametrize("name", TRAINING_OPTIONS)
def test_corrupted_model_is_rejected_or_parses_validly(name, corrupt, tmp_path):
    assert "refused" in {get_outcome(name, corrupt, seed, tmp_path) for seed in range(12)}


def write_zip_bomb(path, method, list_count_millions):
    """Write empty JSON lists, which take twenty times their size as Python objects."""
    with (
        zipfile.ZipFile(path, "w", method, compresslevel=1) as archive,
        archive.open("model.json", "w") as member,
    ):
        member.write(b"[")
        member.writelines([b"[]," * 10**6] * list_count_millions)
    return path


def write_false_size(size, path, output_path):
    """Write a copy whose only member declares `size` as its uncompressed size."""
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, content.rindex(b"PK\x01\x02") + 24, size)
    output_path.write_bytes(content)
    return output_path


MEMORY_LIMITED_SCRIPT = """
import resource, sys, psutil, transparse.inference.parser
limit = psutil.Process().memory_info().vms + 100 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
for path in sys.argv[1:]:
    try:
        transparse.load(path)
    except transparse.ModelError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS")
def test_zip_bombs_are_rejected_with_bounded_memory(tmp_path):
    large = write_zip_bomb(tmp_path / "large", zipfile.ZIP_DEFLATED, 50)
    with zipfile.ZipFile(tmp_path / "deep", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("model.json", "[" * 10**6)
    messages = {
        large: "unpacks to 150 MB; the limit is 16,000 MB, and 20 times",
        write_false_size(1000, large, tmp_path / "false-size"): "damaged: Bad CRC",
        write_zip_bomb(tmp_path / "bzip2", zipfile.ZIP_BZIP2, 0): "unsupported compression method",
        tmp_path / "deep": "nested too deeply",
        "/dev/zero": "must be a regular file",
    }
    result = subprocess.run(
        [sys.executable, "-c", MEMORY_LIMITED_SCRIPT, *messages], capture_output=True
    )
    for line, message in zip(result.stdout.decode().splitlines(), messages.values(), strict=True):
        assert message in line


def test_size_limit_applies_to_load_and_save(monkeypatch, tmp_path):
    parser = transparse.load(get_model_path("svm"))
    monkeypatch.setattr(model_file, "MAX_BYTES", 10_000)
    with pytest.raises(ModelError, match="the limit is"):
        transparse.load(get_model_path("svm"))
    with pytest.raises(ModelError, match="the limit is"):
        parser.save(tmp_path / "model")


def test_highly_compressible_model_loads(tmp_path):
    (component,) = model_file.read_model_file(get_model_path("svm"))
    component.vocabularies["scorer"]["vocabulary"] = ["a" * 20_000_000]
    model_file.write_model_file(tmp_path / "model", [component])
    assert model_file.read_model_file(tmp_path / "model")[0].vocabularies == component.vocabularies
