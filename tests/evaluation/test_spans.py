"""Span scores, against counts by hand under the CoNLL-2005 rules."""

import pytest

import transparse
from transparse import Frame, Role, Sentence

WORDS = Sentence.from_words(list("abcdefghi"))
GOLD = "A0:1-2 A1:4-4 TMP:5-6 C-A1:7-8"


def create_sentence(spans, predicate=3, roleset="x.01"):
    entries = [entry.split(":") for entry in spans.split()]
    roles = [Role(int(ids[0]), label, span=(int(ids[0]), int(ids[2]))) for label, ids in entries]
    return WORDS.with_frames([Frame(predicate, roleset, roles)], store_spans=True)


@pytest.mark.parametrize(
    ("predicted", "correct_count", "predicted_count"),
    [
        (create_sentence(GOLD, roleset="x.02"), 3, 3),
        (create_sentence(GOLD, predicate=9), 0, 3),
        (create_sentence(GOLD + " C-V:9-9"), 3, 3),
        (create_sentence("A0:1-2 A1:4-4 TMP:5-6"), 2, 3),
        (create_sentence("A0:1-2 A1:4-4 TMP:5-6 A1:7-8"), 2, 4),
        (create_sentence("A0:2-2 LOC:5-6"), 0, 2),
        (create_sentence("C-A0:1-2 R-A0:4-4"), 1, 2),
        (create_sentence("A0:1-1 C-A0:2-2"), 1, 1),
        (create_sentence(""), 0, 0),
    ],
)
def test_span_scores(predicted, correct_count, predicted_count):
    scores = transparse.evaluate([create_sentence(GOLD)], [predicted])
    assert [scores[f"span_{metric}"] for metric in ("precision", "recall", "f1")] == [
        round(100 * correct_count / (predicted_count or 1), 2),
        round(100 * correct_count / 3, 2),
        round(200 * correct_count / (3 + predicted_count), 2),
    ]


def test_heads_are_scored_by_spans_of_their_tree():
    gold = create_sentence("A0:1-2 A1:4-5")
    heads_only = WORDS.with_frames([Frame(3, "x.01", [Role(1, "A0"), Role(4, "A1")])])
    assert "span_f1" not in transparse.evaluate([gold], [heads_only])
    parsed = heads_only.with_tree([3, 1, 0, 3, 3, 3, 3, 3, 3], ["dep"] * 9)
    assert transparse.evaluate([gold], [parsed])["span_f1"] == 50
    assert "span_f1" not in transparse.evaluate([parsed], [parsed])
