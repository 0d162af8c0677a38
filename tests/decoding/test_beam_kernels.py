"""The beam's selection kernels against sorting, with many ties."""

from unittest.mock import Mock

import numpy as np
import pytest

from tests.support import ArbitraryScorer, create_sentence
from transparse.core.options import TreeOptions
from transparse.decoding import BeamSearch, beam_search, heap
from transparse.decoding.beam_kernels import prune_beams, select_top_k
from transparse.decoding.margin_search import MarginSearch
from transparse.systems.arc_eager import ArcEager

SYSTEM = ArcEager(TreeOptions(), (("root",), ("a", "b"), ("b", "c")), False)


@pytest.mark.parametrize("k", [1, 5, 32, 33, 60, 100])
def test_select_top_k_equals_a_stable_sort(k):
    random = np.random.default_rng(k)
    scores = random.choice([*range(9), np.nan, np.inf, -np.inf], (30, 70)).astype(np.float32)
    allowed = random.random(scores.shape) < np.linspace(0, 1, len(scores))[:, None]
    top_indices, increments = select_top_k(scores, allowed, k, False)
    clamped_scores = np.where(np.isfinite(scores), scores.astype(float), -1e30)
    for index, row in enumerate(clamped_scores):
        expected = sorted(np.flatnonzero(allowed[index]), key=lambda column: -row[column])[:k]
        assert top_indices[index, : len(expected)].tolist() == expected
        assert increments[index].tolist() == [*row[expected], *[-np.inf] * (k - len(expected))]


def create_pruning_arguments(sentence_indices, candidate_count):
    """Return the arguments of `prune_beams` except `width`."""
    random, shape = np.random.default_rng(0), (len(sentence_indices), candidate_count)
    increments = -np.sort(random.choice([0, 1, 2, 3, np.inf], shape))
    scores = random.integers(0, 4, len(sentence_indices)).astype(float)
    candidates = random.integers(0, 99, shape, np.int32)
    return np.array(sentence_indices, np.int32), scores, candidates, increments


@pytest.mark.parametrize("width", [1, 2, 7, 50, 1000])
@pytest.mark.parametrize("candidate_count", [1, 4])
def test_prune_beams_equals_a_stable_sort(width, candidate_count):
    arguments = create_pruning_arguments([0, *[2] * 40, 3, 4, *[5] * 7], candidate_count)
    sentence_indices, scores, candidates, increments = arguments
    expected = []
    for sentence_index in np.unique(sentence_indices):
        is_candidate = (sentence_indices == sentence_index)[:, None] & np.isfinite(increments)
        successors = [
            (parent, rank, scores[parent] + increments[parent, rank], candidates[parent, rank])
            for parent, rank in np.argwhere(is_candidate)
        ]
        expected += sorted(successors, key=lambda successor: -successor[2])[:width]
    assert list(zip(*prune_beams(*arguments, width, np.inf), strict=True)) == expected


def test_prune_beams_makes_n_log_n_comparisons(monkeypatch):
    width, compare = 256, Mock(wraps=heap._precedes)
    monkeypatch.setattr(heap, "_precedes", compare)
    prune_beams.py_func(*create_pruning_arguments([0] * width, 4), width, np.inf)
    assert width < compare.call_count < 2 * width * (np.log2(width) + 1)


@pytest.mark.parametrize("search_class", [BeamSearch, MarginSearch])
def test_candidate_count_is_linear_in_the_width(search_class, monkeypatch):
    prune = Mock(wraps=prune_beams)
    monkeypatch.setattr(beam_search, "prune_beams", prune)
    search_class(SYSTEM, ArbitraryScorer(SYSTEM, 0), [create_sentence(6)], 100).run()
    assert max(call.args[3].size for call in prune.call_args_list) == 100 * len(SYSTEM.moves)


def test_prune_beams_omits_candidates_beyond_the_margin():
    arguments = create_pruning_arguments([0] * 4 + [1] * 4, 4)
    parents, _, scores, _ = prune_beams(*arguments, 8, np.inf)
    sentences = arguments[0][parents]
    is_near = scores >= scores[sentences.searchsorted(sentences)] - 1.0
    assert 2 < is_near.sum() < len(scores)
    assert prune_beams(*arguments, 8, 1.0)[2].tolist() == scores[is_near].tolist()
