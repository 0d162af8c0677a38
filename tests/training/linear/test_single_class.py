"""A classifier whose examples all have one class predicts that class."""

import pytest
from sklearn.linear_model import LogisticRegression

import transparse


@pytest.mark.usefixtures("in_process_solver")
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"learner": "svm"},
        {"learner": "svm", "solver": "libsvm"},
        {"learner": LogisticRegression()},
    ],
    ids=["liblinear", "svm", "libsvm", "sklearn"],
)
def test_corpus_of_chains_is_reproduced(options):
    words = transparse.Sentence.from_words(["a", "b", "c", "d"])
    corpus = [words.with_tree([0, 1, 2, 3], ["root", "dep", "dep", "dep"])] * 5
    parser = transparse.train(corpus, system="arc-eager", threads=1, **options)
    assert parser.parse(words).heads() == [0, 1, 2, 3]
