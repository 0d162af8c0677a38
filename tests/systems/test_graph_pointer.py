"""The rules of `graph-pointer`, and the conversion of graphs to its arcs and back."""

from itertools import combinations, product

import pytest

import transparse
from tests.graph_corpora import GAPPING, SDP_2015
from tests.support import convert_to_tabs, create_sentence, get_data_parameters, read_corpus
from transparse import Batch, InputError, Parser, Sentence
from transparse.systems.graph_pointer import GraphPointer
from transparse.testing import CheckFailed, RandomScorer, check_system

COORDINATION = convert_to_tabs("""
    1 Sleep sleep VERB _ _ 0 root 0:root _
    2 Out out ADP _ _ 4 case 4:case _
    3 of of ADP _ _ 2 fixed 2:fixed _
    4 cars car NOUN _ _ 1 obl 1:obl:out_of:gen _
    5 vans van NOUN _ _ 4 conj 1:obl:out_of|4:conj:and _
    6 & and CCONJ _ _ 7 cc 7:cc _
    7 beds bed NOUN _ _ 4 conj 1:obj|1:obl:agent|4:conj:and _
    """)


def is_rooted(length, arcs):
    reached = {0}
    for _ in range(length):
        reached |= {word for head, word, *_ in arcs if head in reached}
    return len(reached) == length + 1


def derive_graphs(sentences):
    return list(transparse.derive(sentences, system="graph-pointer"))


def test_check_system_finds_unreachable_word():
    class Unconstrained(GraphPointer):
        compiled = False

        @staticmethod
        def why_not(c, p):
            reason = GraphPointer.why_not(c, p)
            return "" if "reaches" in reason else reason

    with pytest.raises(CheckFailed, match="no path from the root reaches word"):
        check_system(Unconstrained)


def test_legal_derivations_build_exactly_the_rooted_graphs(write_file):
    """Compare all derivations of three words with all subsets of the possible arcs."""
    system = transparse.fit_system(read_corpus(write_file(GAPPING)), system="graph-pointer")
    pending, built = [(system.create_initial_states([create_sentence(3)])[0], ())], []
    while pending:
        c, arcs = pending.pop()
        choices = [] if system.is_final(c) else [p for p in range(4) if not system.why_not(c, p)]
        assert choices or system.is_final(c)
        built += [] if choices else [sorted(arcs)]
        for p in choices:
            head, word, _ = system.arc(c, p)
            system.apply(successor := c.copy(), p, 0)
            pending.append((successor, arcs + ((head, word),) * (head >= 0)))
    possible = [(head, word) for head, word in product(range(4), range(1, 4)) if head != word]
    subsets = (arcs for size in range(10) for arcs in combinations(possible, size))
    assert sorted(built) == sorted(list(arcs) for arcs in subsets if is_rooted(3, arcs))


def test_long_random_graphs_are_rooted_in_any_batch(write_file):
    """Ancestor sets of more than 31 words take several fields."""
    system = transparse.fit_system(read_corpus(write_file(GAPPING)), system="graph-pointer")
    sentences = [create_sentence(length) for length in (1, 30, 31, 32, 62, 100)]
    parsed = list(Parser(system, RandomScorer(system)).pipe(sentences, threads=1))
    assert all(is_rooted(len(sentence), sentence.graph) for sentence in parsed)
    assert all(derivation.is_exact for derivation in derive_graphs(parsed))


def test_oracle_stays_legal_after_wrong_arcs(write_file):
    (sentence,) = read_corpus(write_file(COORDINATION))
    system = transparse.fit_system([sentence], system="graph-pointer")
    batch = Batch(system, [sentence])
    batch.apply([7], batch.gold_labels([7]))  # word 1 has skipped the root
    while not batch.is_final:
        batch.apply(*batch.oracle())
    assert is_rooted(7, batch.results()[0].graph)


def test_sdp_graphs_need_not_be_rooted(write_file):
    corpus = read_corpus(write_file(SDP_2015))
    first, second = derive_graphs(corpus)
    assert " ".join(first.actions) == (
        "ARC-2(ARG1) ARC-4(ARG1) SHIFT ARC-0(root) SHIFT SHIFT ARC-2(ARG2) SHIFT SHIFT"
    )
    assert [first.rebuilt, second.rebuilt] == corpus
    assert first.system.metric == "labeled_f1"
    with pytest.raises(InputError, match="some graphs are in SDP's columns"):
        derive_graphs(corpus + read_corpus(write_file(GAPPING)))


def test_disconnected_graph_is_skipped_only_among_rooted_ones(write_file):
    (rooted,) = read_corpus(write_file(COORDINATION))
    disconnected = rooted.with_graph(rooted.graph[1:])
    assert len(derive_graphs([rooted, rooted, disconnected])) == 2
    derivations = derive_graphs([rooted, disconnected, disconnected])
    assert [derivation.is_exact for derivation in derivations] == [True] * 3


def test_labels_are_learned_without_their_words(write_file):
    (derivation,) = derive_graphs(read_corpus(write_file(COORDINATION)))
    assert derivation.is_exact
    assert set(derivation.system.labels) == {
        *("root", "case", "fixed", "cc", "obj|obl:agent"),
        *("obl:[case]:gen", "obl:[case]", "conj:[cc]"),
    }


@pytest.mark.parametrize(
    ("form", "lemma", "expected"),
    [
        ("Under", "under", "obl:under_of"),
        ("ÎNTR", "_", "obl:într_of"),
        ("t ex", "t ex", "obl:t_ex_of"),
        ("在", "在", "obl:在_of"),
        ("@", "@", "obl"),
        ("b4", "b4", "obl"),
        ("a|b:c", "a|b:c", "obl"),
    ],
)
def test_new_marker_is_copied_if_a_label_may_hold_it(form, lemma, expected, write_file):
    (gold,) = read_corpus(write_file(COORDINATION))
    system = transparse.fit_system([gold], system="graph-pointer")
    forms, lemmas = (
        [cell if word == 1 else old for word, old in enumerate(gold.column(name))]
        for name, cell in [("form", form), ("lemma", lemma)]
    )
    configuration = transparse.Configuration(system, Sentence.from_words(forms, lemma=lemmas))
    for action in derive_graphs([gold])[0].actions:
        configuration.apply(action)
    assert configuration.result().graph[4].label == expected


def test_path_through_empty_node_becomes_one_arc(write_file):
    (derivation,) = derive_graphs(read_corpus(write_file(GAPPING)))
    assert not derivation.is_exact
    assert all(line.startswith("#") for _, line in derivation.rebuilt.non_word_lines)
    assert derivation.rebuilt.column("deps")[4:] == ("2:cc", "2:nsubj", "8:case", "2:obl:on")
    assert transparse.score_derivations([derivation])["elas"] == round(200 * 5 / 13, 2)
    chain = GAPPING.replace("2:conj:and", "0:root|6.1:conj")  # also a cycle of empty nodes
    assert derive_graphs(read_corpus(write_file(chain)))[0].rebuilt.column("deps")[4] == "0:root"


@pytest.mark.parametrize("path", get_data_parameters("trees/sv_talbanken/dev.*"))
def test_oracle_rebuilds_real_graphs_without_empty_nodes(path):
    for derivation in derive_graphs(read_corpus(path)):
        deps = derivation.sentence.column("deps")
        assert derivation.is_exact != any("." in cell for cell in deps)
