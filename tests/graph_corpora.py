"""Graphs for tests: handwritten ones, and some that rules derive from the bundled trees."""

import transparse
from tests.support import convert_to_tabs, read_corpus

SDP_2014 = convert_to_tabs("""
    #20001001
    1 Dogs dog NNS - - ARG1 ARG1
    2 tried try VBD + + _ _
    3 to to TO - - _ _
    4 bark bark VB - + ARG2 _
    5 . _ . - - _ _
    """) + convert_to_tabs("""
    #20001002
    1 # # # - -
    """)
SDP_2015 = (
    "#SDP 2015\n"
    + convert_to_tabs("""
    #20001001
    1 Dogs dog NNS - - n:x ARG1 ARG1
    2 tried try VBD + + v:e-i-h _ _
    3 to to TO - - _ _ _
    4 bark bark VB - + v:e-i ARG2 _
    5 . _ . - - _ _ _
    """)
    + convert_to_tabs("""
    #20001002
    1 # # # - - _
    """)
)
SDP_ARCS = [(2, 1, "ARG1"), (4, 1, "ARG1"), (0, 2, "root"), (2, 4, "ARG2")]

GAPPING = convert_to_tabs("""
    # sent_id = gapping
    # text = Ann sat in cars and Bo on mats
    1 Ann Ann PROPN _ _ 2 nsubj 2:nsubj _
    2 sat sit VERB _ _ 0 root 0:root _
    3 in in ADP _ _ 4 case 4:case _
    4 cars car NOUN _ _ 2 obl 2:obl:in _
    5 and and CCONJ _ _ 6 cc 6.1:cc _
    6 Bo Bo PROPN _ _ 2 conj 6.1:nsubj _
    6.1 sat sit VERB _ _ _ _ 2:conj:and _
    7 on on ADP _ _ 8 case 8:case _
    8 mats mat NOUN _ _ 6 orphan 6.1:obl:on _
    """)


def enhance_tree(sentence):
    """Add prepositions to labels, and attach each conjunct to its first conjunct's head too."""
    words, arcs = list(sentence), []
    markers = {word.head: word.lemma for word in words if word.deprel == "case"}
    for word in words:
        marker = markers.get(word.id, "")
        has_marker = word.deprel in ("obl", "nmod") and marker.isalpha() and marker.islower()
        arcs.append((word.head, word.id, word.deprel + f":{marker}" * has_marker))
        if word.deprel == "conj" and (first := words[word.head - 1]).head:
            arcs.append((first.head, word.id, first.deprel))
    return sentence.with_graph(arcs)


def read_enhanced_corpus(path):
    return list(map(enhance_tree, read_corpus(path)))


def read_sdp_corpus(path):
    """As in a semantic graph, punctuation has no arc, and a modifier is a predicate."""
    corpus = []
    for sentence in read_enhanced_corpus(path):
        arcs = [
            (word, head, "ARG1") if label in ("amod", "det") else (head, word, label.split(":")[0])
            for head, word, label, _ in sentence.graph
            if label != "punct"
        ]
        corpus.append(transparse.formats.Conversion("sdp")(sentence.with_graph(arcs)))
    return corpus
