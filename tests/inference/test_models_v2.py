"""Models and checkpoints of format version 2 give their original results."""

from random import Random

import pytest

import transparse
from tests import models_v2
from tests.inference.test_models_v1 import read_analyses
from tests.model_fuzzing import corrupt_array, corrupt_json
from tests.models_v1.pretrained import read_losses
from tests.models_v2 import RECIPES, get_expected_path, get_model_path, parse_test_input


@pytest.mark.filterwarnings("ignore:JSON Lines cannot represent")
@pytest.mark.parametrize("name", RECIPES)
def test_output_matches_recorded_output(name, tmp_path):
    parsed = parse_test_input(transparse.load(get_model_path(name)), name)
    transparse.write(parsed, tmp_path / "parsed.jsonl")
    assert read_analyses(tmp_path / "parsed.jsonl") == read_analyses(
        get_expected_path(name), lambda text: pytest.approx(float(text), abs=0.002)
    )


def test_checkpoint_resumes_with_recorded_loss(working_directory, in_process_solver):
    expected_losses = read_losses(models_v2.RESUMED_LOG)
    assert read_losses(models_v2.resume_training()) == pytest.approx(expected_losses, rel=1e-3)


@pytest.mark.parametrize("name", RECIPES)
def test_corrupted_model_is_rejected_or_gives_readable_output(name, tmp_path):
    model_path, output_path, refusal_count = tmp_path / "model", tmp_path / "parsed", 0
    for seed, corrupt in enumerate([corrupt_json, corrupt_json, corrupt_array] * 3):
        corrupt(get_model_path(name), model_path, Random(seed))
        try:
            parsed = parse_test_input(transparse.load(model_path), name, 2)
            transparse.write(parsed, output_path, overwrite=True)
        except transparse.TransparseError:
            refusal_count += 1
        else:
            assert list(map(len, transparse.read(output_path))) == list(map(len, parsed))
    assert refusal_count
