import pytest

import transparse
from tests.support import RO_TEST, RO_TRAIN, read_corpus
from transparse.core.progress import Progress
from transparse.training.feature_selection.greedy_search import GreedyFeatureSearch
from transparse.training.feature_selection.trials import Trials

INITIAL_FEATURES = "InputColumn(POSTAG, Stack[0])\nSuffix(InputColumn(FORM, Input[3]), 2)\n"
CANDIDATES = "InputColumn(POSTAG, Input[0])\nInputColumn(FORM, head(head(head(Stack[3]))))\n"


@pytest.mark.parametrize(
    ("direction", "expected"), [("both", "ac"), ("forward", "abc"), ("backward", "a")]
)
def test_search_keeps_useful_features_and_skips_redundant_ones(direction, expected):
    def compute_scores(models, title):
        """Feature b is harmful, c and d are interchangeable, and e has no effect."""
        return [
            2 * ("a" in features) - ("b" in features) + ("c" in features or "d" in features)
            for features in models
        ]

    search = GreedyFeatureSearch(
        dict.fromkeys("ab"), dict.fromkeys("abcde"), compute_scores, 0.1, Progress()
    )
    search.run(direction, 3)
    assert "".join(search.features) == expected


@pytest.mark.parametrize("system", ["arc-eager", "arc-standard"])
def test_training_reproduces_the_selection_score(
    system, write_file, working_directory, in_process_solver
):
    options = {"dev": read_corpus(RO_TEST), "system": system, "learner": "svm"}
    files = {
        "features": write_file(INITIAL_FEATURES),
        "candidates": write_file(CANDIDATES, "candidates.txt"),
    }
    sentences = read_corpus(RO_TRAIN)
    selection = transparse.select_features(sentences, output="selected", **files, **options)
    assert (working_directory / "selected.journal").exists()
    parser = transparse.train(sentences, features="selected", **options)
    assert selection.start_score < selection.score == parser.info()["dev_scores"]["las"]
    assert "Stack[3]" not in selection.text


def test_selection_resumes_from_journal_and_protects_other_files(
    cli, write_file, working_directory, monkeypatch
):
    files = (
        "--features",
        write_file(INITIAL_FEATURES),
        "--candidates",
        write_file(CANDIDATES, "candidates.txt"),
    )
    command = "select-features", RO_TEST, *files, "--folds", 2, "-o"
    assert cli(*command, "selected", "--direction", "forward").exit_code == 0
    scored_models, score_feature_models = [], Trials.score_feature_models

    def record_models(self, models, *arguments):
        scored_models.extend(models)
        return score_feature_models(self, models, *arguments)

    monkeypatch.setattr(Trials, "score_feature_models", record_models)
    first_output = (working_directory / "selected").read_text()
    assert cli(*command, "selected", "--direction", "forward").exit_code == 0
    assert (scored_models, (working_directory / "selected").read_text()) == ([], first_output)
    cli(*command, "selected", "--direction", "forward", "--cost", 1)
    assert scored_models
    assert cli(*command, "same", "--journal", "same").exit_code == 2
    assert cli(*command, "other", "--min-gain", "nan").exit_code == 2
    assert "is an input" in cli(*command, "candidates.txt").stderr
    write_file("Unrelated notes.\n", "notes.txt")
    assert "not a feature selection," in cli(*command, "notes.txt").stderr
    assert (
        "not a feature selection's journal"
        in cli(*command, "selected", "--journal", "candidates.txt").stderr
    )
