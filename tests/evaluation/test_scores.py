import json
import random
from itertools import islice

import pytest
from udtools import udeval

import transparse
from tests.support import (
    DATA,
    EN_TEST,
    RO_TEST,
    blank_columns,
    create_sentence,
    get_data_parameters,
    needs_data,
    read_corpus,
)
from transparse import Frame, InputError, Role


def corrupt_tree(sentence, rng):
    """Attach some words to their grandparent, and change some labels or their subtypes."""
    heads, labels = sentence.heads(), list(sentence.column("deprel"))
    for index, head in enumerate(heads):
        if head and heads[head - 1] and rng.random() < 0.3:
            heads[index] = heads[head - 1]
        labels[index] = rng.choice(
            [labels[index]] * 4 + ["obj", labels[index].split(":")[0] + ":x"]
        )
    return sentence.with_tree(heads, labels)


@pytest.mark.parametrize(
    "path", [RO_TEST, *get_data_parameters("trees/en_ewt/dev.*", "trees/wo_wtb/dev.*")]
)
def test_attachment_scores_match_udeval(path, tmp_path):
    gold, rng = list(islice(transparse.read(path), 300)), random.Random(0)
    predicted = [corrupt_tree(sentence, rng) for sentence in gold]
    files = tmp_path / "gold", tmp_path / "predicted"
    for sentences, name in zip((gold, predicted), files, strict=True):
        transparse.write(sentences, name)
    expected = udeval.evaluate(*(udeval.load_conllu_file(str(name)) for name in files))
    actual = transparse.evaluate(gold, predicted)
    assert actual["uas"] == round(100 * expected["UAS"].f1, 2)
    assert actual["las"] == round(100 * expected["LAS"].f1, 2)
    assert actual["las_full"] < actual["las"] < actual["uas"] < 100


@needs_data
@pytest.mark.parametrize("language", ["en", "es", "cs"])
def test_role_scores_match_official_scorer(language):
    cases = DATA / "scorer-cases"
    expected = json.loads((cases / "expected.json").read_text())[language]
    files = (read_corpus(cases / f"{language}.{side}.conll09") for side in ("gold", "system"))
    assert transparse.evaluate(*files).items() >= expected.items()


def test_role_scores_on_small_example():
    gold = [Frame(1, "a.01", [Role(2, "A0"), Role(3, "A1")]), Frame(2, "b.01", [Role(3, "A0")])]
    predicted = [Frame(1, "x.1", [Role(2, "A0"), Role(3, "A2")])]
    scores = transparse.evaluate(
        [create_sentence(3).with_frames(gold)], [create_sentence(3).with_frames(predicted)]
    )
    assert (scores["labeled_precision"], scores["labeled_recall"]) == (66.67, 40)
    assert (scores["predicate_f1"], scores["argument_f1"], scores["roleset_f1"]) == (66.67, 40, 0)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda sentences: sentences[:-1], "predicted corpus ends"),
        (lambda sentences: sentences * 2, "gold corpus ends"),
        (lambda sentences: sentences[1:], r"ro-test\.conllu:\d+.* don't align"),
        (lambda sentences: [*sentences[:-1], blank_columns(sentences[-1], "head")], "HEAD column"),
    ],
)
def test_mismatched_corpora_are_rejected(change, message):
    with pytest.raises(InputError, match=message):
        transparse.evaluate(read_corpus(RO_TEST), change(read_corpus(RO_TEST)))


def test_roles_are_scored_without_trees():
    scores = transparse.evaluate(
        read_corpus(EN_TEST),
        [blank_columns(sentence, "head", "phead") for sentence in read_corpus(EN_TEST)],
    )
    assert scores["labeled_f1"] == 100
    assert "las" not in scores


def test_unparsed_file_is_rejected(write_file):
    lines = EN_TEST.read_text().split("\n")
    blind = write_file("\n".join("\t".join(line.split("\t")[:13]) for line in lines))
    with pytest.raises(InputError, match="no PRED column"):
        transparse.evaluate(read_corpus(EN_TEST), read_corpus(blind))
