import pytest

import transparse
from tests.support import RO_TEST, read_corpus
from transparse import Sentence
from transparse.core.normalization import Normalization
from transparse.inference import explanation


def test_steps_match_parse(trained_model):
    sentences = trained_model.test[:2]
    derivations = transparse.explain(trained_model.parser, sentences).derivations
    for (_, steps), parsed in zip(derivations, trained_model.parser.pipe(sentences), strict=True):
        arcs = {step.arc[:2] for step in steps if step.arc}
        assert arcs == {arc[:2] for arc in trained_model.parser.system.get_gold_arcs(parsed)}
        assert all(step.action in dict(step.scores) for step in steps)
        assert not trained_model.parser.scorer.is_local or all(
            step.scores[0][0] == step.action for step in steps
        )


@pytest.mark.parametrize("name", ["liblinear", "perceptron", "linear-pointer"])
def test_feature_contributions_sum_to_margin(name, get_trained_model, monkeypatch):
    monkeypatch.setattr(explanation, "_MAX_FEATURES_PER_STEP", 1000)
    parser, sentence = get_trained_model(name).parser, read_corpus(RO_TEST)[0]
    ((_, steps),) = transparse.explain(parser, [sentence], beam=1).derivations
    c = transparse.Configuration(parser.system, sentence)
    for step in steps:
        batch = c._batch
        legal, session = batch.legal(), parser.scorer.start([sentence])
        scores = sorted(session.score_choices(c.states, batch.active, batch.active, legal)[legal])
        if len(scores) > 1 and scores[-2] > -1e5 and parser.scorer.is_local:
            margin = sum(contribution for _, contribution in step.features)
            assert any(margin == pytest.approx(scores[-1] - other, abs=0.01) for other in scores)
        c.apply(step.action)
    form = Normalization(folds_romanian=True).get_lookup_form("lemma", sentence[1].lemma)
    assert any(f"= {form}" in name for step in steps for name, _ in step.features)


def test_commands_write_escaped_html(tagged_model_path, cli, working_directory):
    sentence = Sentence.from_words(["<script>x", "are"]).with_tree([2, 0], ["nsubj", "root"])
    transparse.write([sentence, *read_corpus(RO_TEST)], "in")
    cli("explain", tagged_model_path, "in", "-n", "1,7", "-o", "model.html")
    cli("oracle", "--system", "swap", "in", "-n", "1", "--html", "oracle.html")
    cli("oracle", "--system", "tagger", RO_TEST, "-n", "1", "--html", "tags.html")
    pages = [
        (working_directory / f"{name}.html").read_text("utf-8")
        for name in ("model", "oracle", "tags")
    ]
    assert ["LEFT-ARC(" in page for page in pages] == [True, True, False]
    assert not any("<script>x" in page for page in pages)
    assert "Input[0]" in pages[0]
    assert 'data-title="7 ' in pages[0]
