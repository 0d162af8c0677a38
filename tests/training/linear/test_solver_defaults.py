"""The options of `liblinear` whose defaults depend on the corpus, the features or the pipeline."""

import pytest

import transparse
from tests.support import RO_TEST, RO_TRAIN, read_corpus
from transparse.inference import registry

NAMES = ("cost", "tolerance", "min_count")


def train_parser(copy_count=1, **options):
    corpus = read_corpus(RO_TRAIN) * copy_count
    parser = transparse.train(corpus, system="arc-eager", **options)
    return parser, {name: parser.info()["options"][name] for name in NAMES}


def test_recorded_defaults_reproduce_the_model(in_process_solver, tmp_path):
    parser, options = train_parser(features="default")
    parser.save(tmp_path / "default")
    train_parser(features="default", **options)[0].save(tmp_path / "explicit")
    assert (tmp_path / "default").read_bytes() == (tmp_path / "explicit").read_bytes()


def test_small_feature_model_needs_no_flags(in_process_solver):
    test = read_corpus(RO_TEST)
    default_las, large_corpus_las = (
        transparse.evaluate(test, train_parser(features="default", **options)[0].pipe(test))["las"]
        for options in ({}, {"cost": 0.03, "tolerance": 0.5, "min_count": 2})
    )
    assert default_las > large_corpus_las


def test_defaults_follow_the_corpus_size_and_yield_to_given_values(in_process_solver):
    assert train_parser()[1] == {"cost": 0.03, "tolerance": 0.1, "min_count": 1}
    assert train_parser(12, cost=0.01)[1] == {"cost": 0.01, "tolerance": 0.13, "min_count": 2}


@pytest.mark.parametrize(
    ("learner", "system", "expected"),
    [
        ("liblinear", "covington", {"explore": 1}),
        ("liblinear", "swap", {}),
        ("liblinear", "tree-pointer", {}),
        ("svm", "arc-eager", {}),
        ("perceptron", "arc-eager", {}),
    ],
)
def test_learner_decides_whether_to_explore_after_a_tagger(learner, system, expected):
    learner_class, system_class = registry.LEARNERS[learner].load(), registry.SYSTEMS[system].load()
    assert learner_class.get_defaults_after_tagger(system_class) == expected


def test_parser_explores_after_a_tagger(tagged_model_path):
    assert transparse.read_model_info(tagged_model_path)["options"]["explore"] == 1
