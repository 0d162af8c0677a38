import pytest
from hypothesis import given

from tests.support import generate_trees, is_projective, is_tree
from transparse.systems.pseudo_projective import deprojectivize, find_crossing_arcs, projectivize

MARKINGS = ["baseline", "head", "path", "head+path"]

# "A hearing is scheduled on the issue today": hearing → on crosses scheduled → today.
HEADS = [2, 3, 0, 3, 2, 7, 5, 4]
LABELS = ["det", "sbj", "root", "vg", "nmod", "det", "pc", "adv"]


@given(generate_trees(many_roots=True))
def test_crossing_arcs_agree_with_brute_force(sentence):
    assert (not find_crossing_arcs(sentence.heads())) == is_projective(sentence.heads())


@pytest.mark.parametrize("marking", MARKINGS)
@given(generate_trees())
def test_projectivize_and_deprojectivize_return_trees(marking, sentence):
    heads, labels = projectivize(sentence.heads(), sentence.column("deprel"), marking)
    assert is_tree(heads)
    assert is_projective(heads)
    lowered_heads, plain_labels = deprojectivize(heads, labels, marking)
    assert is_tree(lowered_heads)
    assert lowered_heads.count(0) == 1
    assert tuple(plain_labels) == sentence.column("deprel")


def test_head_marking_labels():
    heads, labels = projectivize(HEADS, LABELS, "head")
    assert (heads[4], labels[4], heads[7], labels[7]) == (3, "nmod↑sbj", 3, "adv↑vg")


@pytest.mark.parametrize("marking", ["head", "head+path"])
def test_deprojectivize_restores_marked_arcs(marking):
    assert deprojectivize(*projectivize(HEADS, LABELS, marking), marking) == (HEADS, LABELS)
