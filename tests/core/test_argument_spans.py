import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import EN_TEST, blank_columns, generate_trees, read_corpus
from transparse import Frame, Role, Sentence


def get_phrases(text, heads, predicate, arguments, **columns):
    frame = Frame(predicate, "p.01", [Role(argument, "A") for argument in arguments])
    sentence = Sentence.from_words(text.split(), head=heads, **columns).with_frames([frame])
    return [role.phrase for role in sentence.frames[0].roles]


@pytest.mark.parametrize(
    ("text", "heads", "predicate", "arguments", "expected"),
    [
        ("the cat sat on a mat", [2, 3, 0, 6, 6, 3], 3, [2, 6], ["the cat", "on a mat"]),
        ("the man who left early", [2, 0, 4, 2, 4], 4, [2, 3, 5], ["the man", "who", "early"]),
        ("a plan that tries to win", [2, 0, 4, 2, 6, 4], 6, [2], ["a plan"]),
        ("she is very glad .", [4, 4, 4, 0, 4], 2, [1, 4], ["she", "very glad"]),
        ("the old teacher", [3, 3, 0], 3, [3], ["teacher"]),
        ("it ran", [None, None], 2, [1], [None]),
        ("it ran", [2, 1], 2, [1], [None]),
    ],
)
def test_phrases_of_known_trees(text, heads, predicate, arguments, expected):
    assert get_phrases(text, heads, predicate, arguments) == expected


@pytest.mark.parametrize(
    ("words", "predicate", "argument", "expected"),
    [
        ("bought/0/root Activision/1/obj Blizzard/2/flat:name", 1, 3, "Activision Blizzard"),
        ("bought/0/root a/4/det toy/4/compound shop/1/obj", 1, 3, "a toy shop"),
        ("fast/3/amod toy/3/compound sales/0/root", 3, 2, "toy"),
        ("in/3/case a/3/det shop/0/root I/5/nsubj like/3/acl:relcl", 5, 3, "a shop"),
        ("is/3/cop in/3/case town/0/root we/5/nsubj go/3/conj", 1, 3, "in town"),
        ("is/2/cop old/0/root and/4/cc wise/2/conj", 1, 2, "old and wise"),
        ("and/2/cc cats/3/nsubj purr/0/root", 3, 2, "cats"),
        ('said/0/root "/3/punct no/1/obj "/3/punct -/3/punct', 1, 3, '" no "'),
        ('"/2/punct no/3/obj said/0/root "/3/punct', 3, 2, "no"),
    ],
)
def test_phrases_follow_universal_relations(words, predicate, argument, expected):
    forms, heads, labels = zip(*(word.split("/") for word in words.split()), strict=True)
    assert get_phrases(" ".join(forms), heads, predicate, [argument], deprel=labels) == [expected]


@given(generate_trees(), st.data())
def test_spans_are_disjoint_with_any_relations(tree, data):
    relations = st.sampled_from(["flat", "compound", "cc", "conj", "cop", "case", "nsubj"])
    sentence = tree.with_tree(tree.heads(), [data.draw(relations) for _ in tree])
    predicate, *arguments = data.draw(st.lists(st.integers(1, len(tree)), min_size=1, unique=True))
    frame = Frame(predicate, "p.01", [Role(word, "A") for word in arguments])
    covered_words = [predicate]
    for role in sentence.with_frames([frame]).frames[0].roles:
        assert role.span[0] <= role.argument <= role.span[1]
        covered_words += range(role.span[0], role.span[1] + 1)
    assert len(covered_words) == len(set(covered_words))


def test_phrase_respects_space_after():
    misc = ["SpaceAfter=No", "_", "_", "_"]
    assert get_phrases("Ana 's dog ran", [3, 1, 4, 0], 4, [3], misc=misc) == ["Ana's dog"]


def test_predicted_tree_is_used_without_a_gold_tree():
    sentence = next(sentence for sentence in read_corpus(EN_TEST) if sentence.frames)
    expected = [role.span for role in sentence.frames[0].roles]
    assert all(expected)
    assert [role.span for role in blank_columns(sentence, "head").frames[0].roles] == expected


@given(generate_trees(), st.data())
def test_spans_are_disjoint_and_within_their_subtrees(sentence, data):
    words = st.integers(1, len(sentence))
    predicate = data.draw(words)
    roles = [Role(word, "A") for word in data.draw(st.sets(words)) - {predicate}]
    (frame,) = sentence.with_frames([Frame(predicate, "p.01", roles)]).frames
    covered_words = [predicate]
    for role in frame.roles:
        assert role.span[0] <= role.argument <= role.span[1]
        for word in range(role.span[0], role.span[1] + 1):
            covered_words.append(word)
            while word != role.argument:
                word = sentence[word - 1].head
                assert word
    assert len(covered_words) == len(set(covered_words))
