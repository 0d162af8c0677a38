"""A cascade scores each decision as its coarse or its full classifier would alone."""

import attrs
import numpy as np
import pytest

import transparse
from tests.conftest import _patch_process_pool
from tests.support import RO_TEST, RO_TRAIN, read_corpus
from transparse.decoding import follow_oracle
from transparse.inference import explanation
from transparse.models.linear.cascade import select_templates
from transparse.models.linear.scorer import INVERSE_TEMPERATURE, LinearScorer


@pytest.fixture(scope="module")
def parser():
    with pytest.MonkeyPatch.context() as monkeypatch:
        _patch_process_pool(monkeypatch)
        monkeypatch.setattr("transparse.training.linear.coarse_classifiers._MIN_EXAMPLE_COUNT", 300)
        return transparse.train(read_corpus(RO_TRAIN), system="arc-eager", coarse_margin=0.6)


def test_scores_come_from_the_coarse_classifier_only_beyond_the_margin(parser):
    system, scorer, sentences = parser.system, parser.scorer, read_corpus(RO_TEST)
    gold = [system.encode_gold(system.get_gold_arcs(sentence)) for sentence in sentences]
    template_indices, coarse_table = scorer.coarse_classifiers[0]
    templates, session, outcomes = scorer.extractor.move_templates, scorer.start(sentences), []
    assert len(template_indices) <= 1 + len(templates.seeds) / 3
    for step in follow_oracle(system, sentences, gold):
        arguments = step.states, step.state_indices, step.state_indices
        atoms = scorer.extractor.extract_atoms(session.values, *arguments)
        coarse = coarse_table.compute_scores(atoms, select_templates(templates, template_indices))
        full = scorer.tables[0].compute_scores(atoms, templates)
        scores = session.score_choices(*arguments, step.legal)
        for row in np.flatnonzero(step.legal.sum(1) > 1):
            *_, second, best = sorted(coarse[row, step.legal[row]])
            outcomes.append(is_easy := best - second >= 0.6 * INVERSE_TEMPERATURE)
            assert (scores[row] == (coarse if is_easy else full)[row]).all()
    assert 0.5 < np.mean(outcomes) < 1


def test_unreachable_margin_gives_the_parses_of_the_full_classifiers(parser):
    assert len(parser.scorer.coarse_classifiers) == 3
    results = [
        list(attrs.evolve(parser, scorer=scorer).pipe(read_corpus(RO_TEST), beam=beam))
        for beam in (1, 3)
        for scorer in (
            attrs.evolve(parser.scorer, coarse_margin=1e6),
            attrs.evolve(parser.scorer, coarse_classifiers={}),
        )
    ]
    assert results[::2] == results[1::2]


def test_loaded_model_parses_the_same(parser, tmp_path):
    parser.save(tmp_path / "model")
    sentences, loaded = read_corpus(RO_TEST), transparse.load(tmp_path / "model")
    assert list(loaded.pipe_k_best(sentences, 2)) == list(parser.pipe_k_best(sentences, 2))


@pytest.mark.parametrize("template_indices", [[0, -1], [0, 10**6], [1, 1]])
def test_invalid_template_indices_are_rejected(parser, template_indices):
    description, weights = parser.scorer.store()
    description["coarse_templates"][0] = template_indices
    with pytest.raises(ValueError, match="invalid template indices"):
        LinearScorer.restore(parser.system, None, description, weights)


def test_explanation_lists_the_features_of_the_deciding_classifier(parser, monkeypatch):
    monkeypatch.setattr(explanation, "_MAX_FEATURES_PER_STEP", 1000)
    derivations = transparse.explain(parser, read_corpus(RO_TEST)[:4]).derivations
    steps = [step for _, steps in derivations for step in steps if step.features]
    assert len(steps) > 20
    for step in steps:
        (_, best), (_, second), *_ = step.scores
        margin = sum(contribution for _, contribution in step.features)
        assert margin == pytest.approx(np.log(best / second), abs=0.01)
