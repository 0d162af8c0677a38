import json
import random
from collections import Counter
from itertools import product

import numpy as np
import pytest
from scipy import stats

import transparse
from tests.evaluation.test_alignment import retokenize
from tests.graph_corpora import read_enhanced_corpus, read_sdp_corpus
from tests.support import EN_TEST, RO_TEST, create_sentence, read_corpus
from transparse import Frame, InputError, Role, Sentence
from transparse.evaluation import significance
from transparse.evaluation.error_counts import ConfusionCounts, Example
from transparse.evaluation.sentence_alignment import AlignedPair
from transparse.evaluation.word_merging import merge_words

WORDS = Sentence.from_words(["a", "b", "c", "d", "!"], upos=["N", "V", "N", "N", "P"])
GOLD = WORDS.with_tree([2, 0, 2, 3, 2], ["nsubj", "root", "obj", "nmod:poss", "punct"])
PARSED = WORDS.with_tree([2, 0, 2, 3, 4], ["obj", "root", "obj", "nmod", "punct"])


def get_precision_recall(group):
    return {key: (scores["precision"], scores["recall"]) for key, scores in group.items()}


def test_tree_analysis_on_small_example():
    analysis = transparse.analyze([GOLD], [PARSED])
    assert {tag: scores["recall"] for tag, scores in analysis["by_tag"].items()} == {
        "N": 66.67,
        "V": 100,
        "P": 0,
    }
    assert get_precision_recall(analysis["by_length"]) == {
        "ROOT": (100, 100),
        "1": (50, 66.67),
        "3-6": (0, 0),
    }
    assert get_precision_recall(analysis["by_label"])["obj"] == (50, 100)
    assert analysis["confusions"] == [{"gold": "nsubj", "predicted": "obj", "count": 1}]
    assert analysis["intervals"] == {"las": [60, 60], "uas": [80, 80]}


def test_punctuation_can_be_excluded():
    assert transparse.evaluate([GOLD], [PARSED], punctuation=False)["uas"] == 100
    analysis = transparse.analyze([GOLD], [PARSED], punctuation=False)
    assert (analysis["intervals"]["las"], "P" in analysis["by_tag"]) == ([75, 75], False)


def test_role_analysis_on_small_example():
    gold = create_sentence(9).with_frames([Frame(1, "a.01", [Role(2, "A0"), Role(9, "A1")])])
    parsed = create_sentence(9).with_frames([Frame(1, "a.02", [Role(2, "A1"), Role(9, "A1")])])
    analysis = transparse.analyze([gold], [parsed])
    assert get_precision_recall(analysis["by_label"]) == {
        "(sense)": (0, 0),
        "A0": (0, 0),
        "A1": (50, 100),
    }
    assert get_precision_recall(analysis["by_length"]) == {
        "ROOT": (0, 0),
        "1": (0, 0),
        "7+": (100, 100),
    }
    assert analysis["confusions"] == [{"gold": "A0", "predicted": "A1", "count": 1}]


@pytest.mark.parametrize("model_name", ["liblinear", "roles"])
def test_compare_scores_match_evaluate(model_name, get_trained_model):
    model = get_trained_model(model_name)
    parsed = list(model.parser.pipe(model.test))
    scores = transparse.evaluate(model.test, parsed)
    for name, comparison in transparse.compare(model.test, parsed, parsed).items():
        assert comparison == {"first": scores[name], "second": scores[name], "p": 1}


def test_confidence_interval_matches_scipy():
    generator = np.random.default_rng(1)
    word_counts = generator.integers(1, 30, 200)
    correct_counts = generator.binomial(word_counts, generator.beta(4, 1, 200))
    expected = stats.bootstrap(
        (correct_counts, word_counts),
        lambda correct, total, axis: 100 * correct.sum(axis) / total.sum(axis),
        paired=True, method="percentile", rng=generator,
    )  # fmt: skip
    actual = significance.compute_confidence_interval(np.transpose([correct_counts, word_counts]))
    assert actual == pytest.approx(tuple(expected.confidence_interval), abs=0.15)


def test_p_value_matches_exact_permutation_test():
    first, second = np.random.default_rng(3).integers([0, 9], [9, 14], (2, 10, 2))

    def compute_difference(swapped):
        sides = (
            np.where(np.array(swapped)[:, None], *pair)
            for pair in ((second, first), (first, second))
        )
        return abs(np.subtract(*(side[:, 0].sum() / side[:, 1].sum() for side in sides)))

    differences = np.array(list(map(compute_difference, product([False, True], repeat=10))))
    expected = (differences >= differences[0] - 1e-12).mean()
    assert 0.02 < expected < 0.98
    assert significance.compute_p_value(first, second) == pytest.approx(expected, abs=0.02)


def test_misaligned_output_is_rejected_at_first_difference():
    gold = read_corpus(RO_TEST)
    with pytest.raises(InputError, match=f":{gold[3].origin.line + len(gold[3].non_word_lines)}"):
        transparse.compare(gold, gold, gold[:3] + gold[4:])


@pytest.mark.parametrize(("name", "path"), [("liblinear", RO_TEST), ("roles", EN_TEST)])
def test_command_output_matches_analyze(cli, get_trained_model, name, path):
    cli("parse", get_trained_model(name).path, path, "-o", "parsed")
    arguments = "evaluate", path, "parsed", "--details", "--against", path, "--no-punctuation"
    actual = json.loads(cli(*arguments, "--json").stdout)
    expected = transparse.analyze(read_corpus(path), read_corpus("parsed"), punctuation=False)
    assert {key: actual[key] for key in expected} == expected
    assert [scores["second"] for scores in actual["against"].values()] == [100, 100]
    assert all(label in cli(*arguments).stdout for label in expected["by_label"])


def compute_total_f1(groups):
    correct_count = sum(round(group["gold"] * group["recall"] / 100) for group in groups.values())
    total = sum(group["gold"] + group["predicted"] for group in groups.values())
    return round(200 * correct_count / total, 2)


@pytest.mark.parametrize("punctuation", [True, False])
@pytest.mark.parametrize("rate", [0.03, 0.4])
def test_groups_of_retokenized_output_sum_to_the_scores(write_file, rate, punctuation):
    rng = random.Random(0)
    gold, predicted = (
        read_corpus(write_file(retokenize(read_corpus(RO_TEST), rng, rate), name))
        for name in ("gold", "predicted")
    )
    scores = transparse.evaluate(gold, predicted, punctuation=punctuation)
    analysis = transparse.analyze(gold, predicted, punctuation=punctuation)
    for grouping in "by_tag", "by_label", "by_length":
        assert compute_total_f1(analysis[grouping]) == scores["las"] < 100
    assert compute_total_f1(analysis["tag_errors"]["by_upos"]) == scores["upos"]
    counts = analysis["segmentation_errors"]["counts"]
    sentence_difference = counts["spurious_sentence_ends"] - counts["missed_sentence_ends"]
    assert sentence_difference == len(predicted) - len(gold)


def test_segmentation_and_tag_errors_on_small_example():
    def create_words(text, upos, feats=None):
        forms = text.split()
        return Sentence.from_words(forms, upos=list(upos), feats=feats or ["_"] * len(forms))

    gold = [
        create_words("a b c", "NVN", ["Case=Nom|Number=Sing", "_", "_"]),
        create_words("d", "N"),
    ]
    predicted = [create_words("a bc d", "VVN", ["Case=Acc|Number=Sing|Other=1", "_", "_"])]
    segmentation, tags = transparse.analyze(gold, predicted).values()
    assert {key for key, count in segmentation["counts"].items() if count} == {
        "merged_words",
        "missed_sentence_ends",
    }
    assert segmentation["confusions"] == {
        "words": [{"gold": "b | c", "predicted": "bc", "count": 1}],
        "sentences": [{"gold": "c ¶", "predicted": "c", "count": 1}],
    }
    assert tags["confusions"] == {
        "upos": [{"gold": "N", "predicted": "V", "count": 1}],
        "feats": [{"gold": "Case=Nom", "predicted": "Case=Acc", "count": 1}],
    }
    assert get_precision_recall(tags["by_upos"]) == {"N": (100, 33.33), "V": (0, 0)}
    assert get_precision_recall(tags["by_feature"]) == {"Case": (0, 0), "Number": (100, 100)}


def test_most_frequent_confusions_are_exact_and_have_examples():
    rng, words = random.Random(0), merge_words(AlignedPair(GOLD, PARSED))
    labels = [str(rng.randrange(200)) for _ in range(2000)]
    confusions = ConfusionCounts()
    for number, label in enumerate(labels):
        confusions.add(label, "x", Example(words, number))
    expected = sorted(Counter(labels).items(), key=lambda item: (-item[1], item[0]))[:10]
    actual = confusions.get_most_frequent()
    assert [(row.gold, row.frequency) for row in actual] == expected
    assert all({labels[item.number] for item in row.examples} == {row.gold} for row in actual)


@pytest.mark.parametrize("read_graphs", [read_enhanced_corpus, read_sdp_corpus])
def test_graph_analysis_matches_evaluate(read_graphs, tmp_path):
    gold = read_graphs(RO_TEST)
    predicted = [
        sentence.with_graph([(*arcs[0][:2], f"{arcs[0].label}:x"), *arcs[2:]])
        for sentence in gold
        if (arcs := sentence.graph)
    ]
    scores, analysis = transparse.evaluate(gold, predicted), transparse.analyze(gold, predicted)
    comparison = transparse.compare(gold, predicted, predicted)
    assert list(comparison) in (["elas", "eulas"], ["labeled_f1", "unlabeled_f1"])
    assert all(result["first"] == scores[metric] < 100 for metric, result in comparison.items())
    assert sum(row["count"] for row in analysis["confusions"]) == sum(
        arc.label.endswith(":x") for sentence in predicted for arc in sentence.graph
    )
    transparse.report(gold, predicted, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert ('id="graphs-errors-1"' in page, 'id="trees"' in page) == (True, False)
