"""ELAS and EULAS against the official scorer, and SDP's scores against a count by hand."""

import random
from itertools import islice

import pytest
from udtools import udeval

import transparse
from tests.graph_corpora import GAPPING, SDP_2015, enhance_tree, read_enhanced_corpus
from tests.support import RO_TEST, blank_columns, get_data_parameters, read_corpus, with_columns
from transparse import InputError, Sentence


def corrupt_graph(sentence, generator):
    arcs = []
    for head, word, label, _ in sentence.graph:
        wrong_head = generator.randint(0, len(sentence))
        alternatives = [(wrong_head, word, label), (head, word, label + ":x"), (head, word, "dep")]
        arcs += [(head, word, label)] * (generator.random() < 0.8)
        arcs += generator.sample(alternatives, generator.choice([0, 0, 0, 1, 2]))
    return sentence.with_graph(arcs)


def assert_matches_udeval(gold, predicted, tmp_path):
    files = tmp_path / "gold", tmp_path / "predicted"
    for sentences, path in zip((gold, predicted), files, strict=True):
        transparse.write(sentences, path)
    expected = udeval.evaluate(*(udeval.load_conllu_file(str(path)) for path in files))
    actual = transparse.evaluate(gold, predicted)
    assert actual["elas"] == round(100 * expected["ELAS"].f1, 2) < 100
    assert actual["eulas"] == round(100 * expected["EULAS"].f1, 2)


@pytest.mark.parametrize("path", [RO_TEST, *get_data_parameters("trees/sv_talbanken/dev.*")])
def test_scores_match_udeval(path, write_file, tmp_path):
    gold = read_corpus(write_file(GAPPING))
    for sentence in islice(transparse.read(path), 100):
        gold.append(sentence if sentence.has_graph else enhance_tree(sentence))
    generator = random.Random(0)
    assert_matches_udeval(gold, [corrupt_graph(item, generator) for item in gold], tmp_path)


def test_scores_of_other_tokens_match_udeval(tmp_path):
    gold, predicted = read_enhanced_corpus(RO_TEST), []
    for sentence in gold:  # split each sentence's last word in two, or make it a sentence
        *forms, last = sentence.column("form")
        *heads, _ = sentence.heads()
        forms[-1:] = [forms[-1][0], forms[-1][1:]] if forms[-1][1:].isalpha() else forms[-1:]
        heads = [min(head, len(forms)) for head in heads] + [1] * (len(forms) - len(heads))
        labels = sentence.column("deprel")[: len(forms)]
        predicted.append(enhance_tree(Sentence.from_words(forms).with_tree(heads, labels)))
        predicted.append(enhance_tree(Sentence.from_words([last]).with_tree([0], ["root"])))
    assert_matches_udeval(gold, predicted, tmp_path)


def test_sdp_scores_count_tops_as_arcs(write_file, cli):
    gold = read_corpus(write_file(SDP_2015, "gold"))
    arcs = [(0, 2, "root"), (0, 4, "root"), (2, 1, "ARG1"), (2, 4, "ARG1")]
    transparse.write([gold[0].with_graph(arcs), gold[1].with_graph([(0, 1, "root")])], "predicted")
    assert transparse.evaluate(gold, read_corpus("predicted"), only="graphs") == {
        **{"labeled_precision": 40, "labeled_recall": 50, "labeled_f1": 44.44},
        **{"unlabeled_precision": 60, "unlabeled_recall": 75, "unlabeled_f1": 66.67},
    }
    assert cli("evaluate", "gold", "predicted").stdout.split() == [
        *("Precision", "Recall", "F1", "Labeled", "40.00", "50.00", "44.44"),
        *("Unlabeled", "60.00", "75.00", "66.67"),
    ]


def test_output_without_graphs_has_no_graph_scores():
    gold = read_enhanced_corpus(RO_TEST)
    trees = [blank_columns(sentence, "deps") for sentence in gold]
    assert "elas" not in transparse.evaluate(gold, trees)
    with pytest.raises(InputError, match="there is no graph"):
        transparse.evaluate(gold, trees, only="graphs")
    assert transparse.evaluate(gold, gold[:1] + trees[1:])["elas"] < 50
    assert transparse.evaluate(gold[:1] + trees[1:], gold)["sentences_without_graph"] > 1


def test_copies_of_trees_are_counted():
    gold = read_enhanced_corpus(RO_TEST)
    copies = [item.with_tree(item.heads(), item.column("deprel")) for item in gold]
    assert transparse.evaluate(gold, copies)["graphs_from_trees"] == len(gold)
    copies[0] = with_columns(copies[0], deps=("0:root",) * len(copies[0]))
    assert "graphs_from_trees" not in transparse.evaluate(gold, copies)
