"""A gold word without DEPREL counts in UAS, and is excluded from LAS."""

import json

import pytest

import transparse
from tests.support import EN_TEST, RO_TEST, blank_columns, read_corpus
from transparse import Sentence


def build_tree(forms, heads, labels):
    return Sentence.from_words(forms.split(), head=heads, deprel=labels.split())


GOLD = [build_tree("a b c d", [2, 0, 2, 2], "x root _ _")]
PREDICTED = [build_tree("a b c d", [2, 0, 2, 3], "y root z _")]


def test_scores_and_counts():
    gold, predicted = ([*side, Sentence.from_words(["e"])] for side in (GOLD, PREDICTED))
    assert transparse.evaluate(gold, predicted) == {
        **{"uas": 75, "las": 50, "las_full": 50},
        **{"gold_sentences": 2, "sentences_without_tree": 1, "words_without_label": 2},
    }


def test_aligned_scores():
    gold = [build_tree("a b c de", [2, 0, 2, 2], "x root _ x")]
    predicted = [build_tree("a b c d e", [2, 0, 2, 2, 2], "x root z x x")]
    scores = transparse.evaluate(gold, predicted)
    assert (scores["las"], scores["words_without_label"]) == (round(200 * 2 / (3 + 4), 2), 1)


def test_analysis_and_drawing_ignore_blank_labels():
    analysis = transparse.analyze(GOLD, PREDICTED)
    assert analysis["intervals"] == {"las": [50, 50], "uas": [75, 75]}
    assert analysis["confusions"] == [{"gold": "x", "predicted": "y", "count": 1}]
    assert "2 wrong, 2 missed" in transparse.draw(PREDICTED, gold=GOLD).text()


def test_gold_without_any_label_has_no_las(cli):
    unlabeled = [blank_columns(sentence, "deprel") for sentence in read_corpus(RO_TEST)]
    transparse.write(unlabeled, "gold")
    result = cli("evaluate", "gold", RO_TEST, "--details", "--against", RO_TEST, "--report", "page")
    assert (result.exit_code, "UAS" in result.stdout, "LAS" in result.stdout) == (0, True, False)
    assert transparse.evaluate(unlabeled, unlabeled)["las"] == 100


@pytest.mark.parametrize("learner", ["liblinear", "perceptron"])
def test_training_without_labels_still_has_a_dev_score(learner, in_process_solver):
    unlabeled = [blank_columns(sentence, "deprel") for sentence in read_corpus(RO_TEST)]
    options = {"system": "arc-eager", "learner": learner, "features": "default", "threads": 1}
    options |= {"epochs": 3} if learner == "perceptron" else {}
    scores = transparse.train(unlabeled, dev=read_corpus(RO_TEST), **options).info()["dev_scores"]
    assert scores["las"] == scores["uas"] > 50


def test_exclusion_counts_match_command(cli):
    gold = read_corpus(EN_TEST)
    gold[0] = Sentence(
        {name: cells for name, cells in gold[0].columns.items() if "pred" not in name}, "conll09"
    )
    transparse.write(gold, "gold")
    result = cli("evaluate", "gold", EN_TEST, "--json")
    scores = transparse.evaluate(gold, read_corpus(EN_TEST))
    assert (json.loads(result.stdout), scores["sentences_without_roles"]) == (scores, 1)
    assert "no role annotation: 1." in result.stderr
