import shutil

from click.testing import CliRunner

from experiments.growing.__main__ import main
from tests.support import RO_TEST, RO_TRAIN


def test_learning_curves_start_equal_and_increase(working_directory, in_process_solver):
    for split, path in {"train": RO_TRAIN, "dev": RO_TEST, "test": RO_TEST}.items():
        shutil.copy(path, f"{split}.conllu")
    arguments = ["--trees=.", "--steps=3", "--seeds=1", "--teacher=svm"]
    result = CliRunner(catch_exceptions=False).invoke(main, arguments)
    rows = [line.strip("| ").split(" | ")[1:] for line in result.stdout.splitlines()[2:]]
    first, _, last = ([float(cell) for cell in row] for row in rows)
    assert first[0] == first[1]
    assert all(before < after for before, after in zip(first, last, strict=True))
