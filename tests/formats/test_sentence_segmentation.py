import pytest

import transparse
from tests.support import DATA, needs_data, read_corpus


@pytest.mark.parametrize(
    ("language", "marked_text"),
    [
        ("ro", "A plecat. ¦„Unde?” ¦(Nu știm.) ¦— Acasă! ¦- Bine."),
        ("ro", "— Unde mergi? întrebă el. ¦„Acasă!” strigă ea."),
        ("ro", "Vezi art. 5 și nr. 7 de dr. Pop. ¦Scrie I. L. Caragiale."),
        ("ro", "1. Se spală. ¦2. Se usucă; 3. Se calcă."),
        ("ro", "Titlu\n\n¦Un rând\nrupt... și gata... ¦Altul (!) Vine."),
        ("en", 'He said "Go." ¦"Why?" she asked. ¦"Because."'),
        ("en", "Mr. Li met Sgt. Day in the U.S. Army at 5 p.m. ¦The rest left."),
        ("en", "it works. ¦is it good? ¦yes. :) ¦Thanks!!! ¦Bye"),
        ("en", "See No. 5 for $3.50. ¦...and more."),
        (None, "Il dit : « Viens ! » ¦Elle vint. ¦« Quoi ? »"),
        ("de", "Er kam am 3. Mai. ¦»Gut.« ¦Sie ging."),
        ("hi", "वह आया। ¦वह गया।"),
        ("zh", "他来了。¦“好！”¦她走了？"),
        (None, "Přišel 3. května. ¦Viz str. 5 dole."),
    ],
)
def test_sentence_boundaries(language, marked_text):
    sentences = transparse.tokenize(marked_text.replace("¦", ""), language)
    assert [transparse.detokenize([sentence]) for sentence in sentences] == marked_text.split("¦")


@needs_data
@pytest.mark.parametrize(
    ("name", "language", "min_word_f1", "min_sentence_f1"),
    [("ro_rrt", "ro", 99.5, 94), ("en_ewt", "en", 98, 82)],
)
def test_segmentation_f1_on_treebanks(name, language, min_word_f1, min_sentence_f1):
    gold = read_corpus(DATA / "trees" / name / "dev.conllu.gz")
    text = "".join(
        ("\n\n" if {"newpar id", "newdoc id"} & sentence.metadata.keys() else " ")
        + sentence.metadata["text"]
        for sentence in gold
    )
    scores = transparse.evaluate(gold, transparse.tokenize(text, language))
    assert scores["words"] > min_word_f1
    assert scores["sentences"] > min_sentence_f1
