import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression, SGDClassifier
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

import transparse
from tests.support import RO_TEST, RO_TRAIN, read_corpus
from transparse import ModelError, OptionError
from transparse.training.linear.sklearn_learner import FittedEstimator

TRAIN, TEST = read_corpus(RO_TRAIN), read_corpus(RO_TEST)


@pytest.fixture(autouse=True)
def single_blas_thread():
    """As in the solvers' child processes. On these small problems, more threads only spin."""
    with threadpool_limits(1):
        yield


def compute_las(parser):
    return transparse.evaluate(TEST, parser.pipe(TEST))["las"]


@pytest.mark.parametrize("system", ["arc-eager", "tree-pointer"])
@pytest.mark.parametrize("estimator", [LogisticRegression(), SGDClassifier()], ids=repr)
def test_saved_weights_parse_as_the_linear_estimator(
    system, estimator, working_directory, monkeypatch, in_process_solver
):
    options = {"system": system, "learner": estimator, "rivals": 0}
    transparse.train(TRAIN, **options).save("model")
    loaded_parser = transparse.load("model")
    assert loaded_parser.info()["options"]["estimator"] == repr(estimator)
    assert not hasattr(estimator, "coef_")
    monkeypatch.setattr(FittedEstimator, "extract_weights", lambda self, sample: None)
    estimator_parser = transparse.train(TRAIN, **options)
    assert transparse.evaluate(estimator_parser.pipe(TEST), loaded_parser.pipe(TEST))["las"] > 98
    assert compute_las(loaded_parser) > 60


@pytest.mark.parametrize(
    ("system", "estimator"),
    [
        ("swap", DecisionTreeClassifier()),
        ("arc-eager", GaussianNB()),
        ("arc-standard", SVC(kernel="linear", decision_function_shape="ovo")),
        ("tree-pointer", MultinomialNB()),
    ],
    ids=repr,
)
def test_other_estimators_parse_but_cannot_be_saved(
    system, estimator, working_directory, in_process_solver
):
    parser = transparse.train(TRAIN, system=system, learner=estimator)
    assert compute_las(parser) > 45
    with pytest.raises(ModelError, match=f"{type(estimator).__name__} .* only pickle"):
        parser.save("model")
    assert not list(working_directory.glob("*model*"))


def test_estimator_is_returned_from_a_child_process():
    parser = transparse.train(
        TRAIN, system="arc-eager", learner=DecisionTreeClassifier(), threads=1
    )
    assert compute_las(parser) > 60


@pytest.mark.parametrize("learner", [LinearRegression(), LogisticRegression, 3, "sklearn"])
def test_non_classifier_is_rejected(learner):
    with pytest.raises(OptionError, match="classifier"):
        transparse.train(TRAIN, system="arc-eager", learner=learner)
