"""A sentence's graph in DEPS."""

import pytest

import transparse
from tests.formats.support import format_sentence
from tests.graph_corpora import GAPPING
from tests.support import create_sentence, read_corpus, with_columns
from transparse import GraphArc, InputError


def test_graph_has_only_arcs_between_words(write_file):
    (sentence,) = read_corpus(write_file(GAPPING))
    assert [arc.dependent for arc in sentence.graph] == [1, 2, 3, 4, 7]
    assert sentence.to_dict()["graph"][3] == {"head": 2, "dependent": 4, "label": "obl:in"}
    assert not sentence.with_arcs([]).has_graph


def test_new_graph_is_sorted_and_replaces_empty_nodes(write_file):
    (sentence,) = read_corpus(write_file(GAPPING))
    assert "6.1" not in format_sentence(sentence.with_graph(sentence.graph))
    arcs = [(10, 1, "b"), (2, 1, "c"), (10, 1, "a"), (2, 1, "c")]
    assert create_sentence(10).with_graph(arcs).column("deps")[:2] == ("2:c|10:a|10:b", "_")


def test_confidence_is_dropped_with_its_graph():
    sentence = create_sentence(2).with_graph([(0, 1, "root"), (2, 1, "a")])
    sentence = with_columns(sentence, misc=("GraphConfidence=0:0.900,2:0.250", "_"))
    assert sentence.graph == [GraphArc(0, 1, "root", 0.9), GraphArc(2, 1, "a", 0.25)]
    assert sentence.with_graph(sentence.graph).is_blank("misc")
    assert sentence.with_tree([0, 1], ["root", "a"]).is_blank("misc")


@pytest.mark.parametrize("arc", [(3, 1, "a"), (1, 0, "a"), (1, 2, ""), (1, 2, "a|b")])
def test_invalid_arc_is_rejected(arc):
    with pytest.raises(InputError):
        create_sentence(2).with_graph([arc])


@pytest.mark.parametrize("cell", ["9:nsubj", "2:nsubj|", "nsubj"])
def test_invalid_cell_is_reported_with_its_line(cell, write_file):
    (sentence,) = read_corpus(write_file(GAPPING.replace("2:nsubj", cell)))
    with pytest.raises(InputError, match=r"input.txt:3 .*DEPS"):
        sentence.to_dict()


def test_format_without_deps_is_written_as_conllu(tmp_path):
    sentence = transparse.convert(create_sentence(1), "malt-tab").with_graph([(0, 1, "root")])
    transparse.write([sentence], tmp_path / "output")
    assert read_corpus(tmp_path / "output")[0].graph == sentence.graph
