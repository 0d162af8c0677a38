import json
from itertools import chain
from statistics import fmean

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import transparse
from tests.support import DATA, needs_data, read_corpus
from transparse import OptionError


def get_confidences(sentence):
    if sentence.has_roles:
        return [arc.confidence for frame in sentence.frames for arc in (frame, *frame.roles)]
    return [word.confidence for word in sentence]


def get_annotation_without_misc(sentence):
    return [word[:-1] for word in sentence], sentence.frames


@needs_data
def test_confidence_is_calibrated_on_a_real_treebank(in_process_solver):
    train, dev, test = (
        read_corpus(DATA / f"trees/wo_wtb/{split}.conllu.gz") for split in ("train", "dev", "test")
    )
    parses = transparse.train(train, system="arc-eager", dev=dev).pipe(test, confidence=True)
    pairs = list(zip(chain(*test), chain(*parses), strict=True))
    is_correct = np.array(
        [(gold.head, gold.deprel) == (word.head, word.deprel) for gold, word in pairs]
    )
    confidences = np.array([word.confidence for _, word in pairs])
    errors_by_bin = np.bincount((confidences * 9.99).astype(int), confidences - is_correct)
    assert abs(errors_by_bin).sum() / len(pairs) < 0.03  # the expected calibration error
    assert roc_auc_score(is_correct, confidences) > 0.8


@pytest.mark.parametrize("beam", [1, 3])
def test_confidence_changes_no_parse_and_tracks_precision(trained_model, beam):
    gold = trained_model.test
    parser = transparse.calibrate(trained_model.parser, gold)
    parses = list(parser.pipe(gold, confidence=True, beam=beam))
    expected = list(map(get_annotation_without_misc, parser.pipe(gold, beam=beam)))
    assert list(map(get_annotation_without_misc, parses)) == expected
    confidences = list(chain(*map(get_confidences, parses)))
    assert all(0 <= confidence <= 1 for confidence in confidences)
    scores = transparse.evaluate(gold, parses)
    precision = scores.get("labeled_precision", scores["las"])
    assert 100 * fmean(confidences) == pytest.approx(precision, abs=8)
    # Parsing again without the option removes the stale values.
    assert set(chain(*map(get_confidences, parser.pipe(parses)))) == {None}


def test_confidence_requires_calibration(get_trained_model, cli):
    model = get_trained_model("liblinear")
    with pytest.raises(OptionError, match="--dev"):
        model.parser.parse(model.test[0], confidence=True)
    assert cli("calibrate", model.path, model.test_path, "-o", "new.model").exit_code == 0
    assert cli("parse", "new.model", model.test_path, "--confidence", "-o", "out").exit_code == 0
    expected = transparse.calibrate(model.parser, model.test).pipe(model.test, confidence=True)
    assert list(map(get_confidences, read_corpus("out"))) == list(map(get_confidences, expected))


def test_output_format_must_support_confidence(get_trained_model, cli):
    model = get_trained_model("roles")
    command = "parse", model.path, model.test_path, "--confidence"
    assert "no MISC column" in cli(*command).stderr
    json_confidences = [
        [arc["confidence"] for frame in record["frames"] for arc in (frame, *frame["roles"])]
        for record in map(json.loads, cli(*command, "--to", "jsonl").stdout.splitlines())
    ]
    cli(*command, "--to", "up", "-o", "out")
    assert json_confidences == list(map(get_confidences, read_corpus("out")))
    assert any(json_confidences)


def test_fixed_arc_has_confidence_one_and_restored_arc_has_none(get_trained_model):
    model = get_trained_model("liblinear")
    sentence = next(sentence for sentence in model.test if len(sentence) > 6)
    sentence = sentence.with_arcs([(3, 1, "x"), (6, 2, None)])
    parser = transparse.calibrate(model.parser, model.test)
    labeled, crossing, *_ = parser.parse(sentence, keep_arcs=True, confidence=True)
    assert (labeled.confidence, crossing.head, crossing.confidence) == (1, 6, None)
