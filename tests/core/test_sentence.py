import pickle

import pytest

from transparse import Frame, InputError, Role, Sentence, Word


def test_words_have_the_column_values():
    sentence = Sentence.from_words(["Ana", "are"], upos=["PROPN", "VERB"], head=[2, None])
    assert list(sentence) == [
        Word(1, "Ana", "_", "PROPN", "_", "_", 2, "_", "_"),
        Word(2, "are", "_", "VERB", "_", "_", None, "_", "_"),
    ]
    assert sentence[-1] == sentence[1:][0]


@pytest.mark.parametrize(
    ("forms", "columns", "message"),
    [
        ("Ana are", {}, "must be a list"),
        (["Ana"], {"upos": ["A", "B"]}, "1 words but 2 upos"),
        (["Ana"], {"pos": ["A"]}, "did you mean"),
        (["A\tna"], {}, "tab or a line break"),
        ([""], {}, "is empty"),
        (["a"] * 10_001, {}, "at most 10,000 words"),
    ],
)
def test_from_words_rejects_invalid_columns(forms, columns, message):
    with pytest.raises(InputError, match=message):
        Sentence.from_words(forms, **columns)


def test_frames_round_trip():
    frames = [Frame(1, "a.01", [Role(1, "A0"), Role(2, "A1"), Role(2, "A2")]), Frame(2, "b.02")]
    original = Sentence.from_words(["a", "b"])
    assert original.with_frames(frames).frames == frames
    assert original.frames == []


@pytest.mark.parametrize(
    ("heads", "message"), [([2, 1, 0], "cycle"), ([0, 2, 1], "cycle"), ([0, 4, 1], "from 0 to 3")]
)
def test_heads_must_form_a_tree(heads, message):
    with pytest.raises(InputError, match=message):
        Sentence.from_words(["a", "b", "c"], head=heads).heads()


@pytest.mark.parametrize(
    "annotate",
    [
        lambda sentence: sentence.with_tree([0, -1], ["a", "b"]),
        lambda sentence: sentence.with_tree([0, 3], ["a", "b"]),
        lambda sentence: sentence.with_tree([0], ["a"]),
        lambda sentence: sentence.with_tree([0, 1], ["a", "b\tc"]),
        lambda sentence: sentence.with_frames([Frame(3, "a.01")]),
        lambda sentence: sentence.with_frames([Frame(1, "a.01", [Role(0, "A0")])]),
        lambda sentence: sentence.with_frames([Frame(1, "a.01"), Frame(1, "a.02")]),
        lambda sentence: sentence.with_frames([Frame(1, "a\n.01")]),
    ],
)
def test_invalid_annotation_is_rejected(annotate):
    with pytest.raises(InputError):
        annotate(Sentence.from_words(["a", "b"]))


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_pickle_round_trip(protocol):
    sentence = Sentence.from_words(["a"], upos=["X"])
    assert pickle.loads(pickle.dumps(sentence, protocol)) == sentence
