"""The compiled search with a `LookupHead`, against the head's torch functions."""

from itertools import product

import numpy as np
import pytest
import torch

import transparse
from tests.support import EN_TRAIN, RO_TRAIN, read_corpus
from transparse import Sentence
from transparse.decoding import BeamSearch, kernel_fusion
from transparse.decoding.batch_decoder import BatchDecoder
from transparse.decoding.margin_search import MarginSearch
from transparse.models.neural.devices import limit_threads
from transparse.models.neural.lookup_head import WordTables
from transparse.nn import PointerHead, _SingleBatchScorer
from transparse.training.neural.derivations import compute_derivations
from transparse.training.neural.loss import compute_oracle_loss


@pytest.fixture(autouse=True)
def single_thread():
    with limit_threads(1):
        yield


def read_sentences(system_name):
    return read_corpus(EN_TRAIN if system_name == "srl-pointer" else RO_TRAIN)[:60]


def create_random_scorer(system_name, sentences):
    torch.manual_seed(0)
    system = transparse.fit_system(read_sentences(system_name), system=system_name)
    head = PointerHead(system, 8, arc_size=11, label_size=5, decoder="none")
    head.eval().requires_grad_(False)
    for weight in head.parameters():
        torch.nn.init.normal_(weight, std=0.5)
    vectors = torch.randn(len(sentences), max(map(len, sentences)), 8)
    return head.head, _SingleBatchScorer(head.head, head._project_words(vectors, sentences))


# Derivations of srl-pointer differ in length, so more finish than the beam holds at once.
@pytest.mark.parametrize(
    ("system_name", "expected_count"), [("tree-pointer", 12), ("tagger", 12), ("srl-pointer", 20)]
)
def test_k_best_scores_equal_negative_training_loss(system_name, expected_count):
    sentences = sorted(read_sentences(system_name), key=len)[-3:]
    head, scorer = create_random_scorer(system_name, sentences)
    search = BeamSearch(head.system, scorer, sentences, 4, return_all=True).run()
    steps = search.derivations.select_arcs()
    arcs = np.column_stack([steps.head, steps.dependent, steps.label])
    assert len(search.scores) == expected_count
    for rank, (index, score) in enumerate(zip(search.sentence_indices, search.scores, strict=True)):
        derivations = compute_derivations(head, [sentences[index]], [arcs[steps.sentence == rank]])
        words = WordTables(*(table[index : index + 1] for table in scorer.words))
        loss = compute_oracle_loss(head, words, derivations, None)
        assert score == pytest.approx(-loss.item(), rel=1e-4)


def test_deferred_lemmas_equal_those_selected_at_each_step():
    unknown_forms = [stem + suffix for stem, suffix in product(["zorg", "Bl"], ["ul", "ele", "ii"])]
    sentences = [*read_corpus(RO_TRAIN)[50:70], Sentence.from_words(unknown_forms)]
    head, scorer = create_random_scorer("tagger", sentences)
    deferred = BeamSearch(head.system, scorer, sentences, 1)
    stepwise = MarginSearch(head.system, scorer, sentences, 1)
    assert deferred.deferred_sets
    assert not stepwise.deferred_sets
    np.testing.assert_array_equal(deferred.run().derivations, stepwise.run().derivations)


@pytest.mark.parametrize("system_name", ["tree-pointer", "tagger", "srl-pointer", "arc-eager"])
def test_greedy_search_runs_as_one_kernel(system_name, monkeypatch):
    sentences, layouts = read_sentences(system_name)[:3], []
    head, scorer = create_random_scorer(system_name, sentences)
    get_kernel = kernel_fusion._get_fused_kernel
    monkeypatch.setattr(
        kernel_fusion, "_get_fused_kernel", lambda *key: layouts.append(key) or get_kernel(*key)
    )
    BatchDecoder(head.system, scorer).decode(sentences)
    assert len(layouts) == 1
