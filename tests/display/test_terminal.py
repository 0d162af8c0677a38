import re

import pytest
from rich.cells import cell_len

from tests.display.cases import (
    CHINESE,
    COMPLEX_SENTENCE,
    CONTROL_STRINGS,
    FRENCH,
    GOLD,
    HEBREW_TOKENS,
    MARKUP_STRINGS,
    PREDICTED,
    create_chain,
    create_sentence_from_texts,
    rotate_labels,
)
from transparse import Frame, Role, Sentence, draw


def test_wrong_arc_is_marked_without_color():
    assert draw(PREDICTED, gold=GOLD).text().splitlines() == [
        "1 wrong, 1 missed",
        "  ╭─┬─▸ nsubj:pass  1  Ana   ← 2",
        "──╎─┼─▸ root        2  are   ← 0",
        "  ╰╌│╌▸ ✗ nmod      3  mere  ← 1  gold: obj ← 2 are",
        "    ╰─▸ punct       4  .     ← 2",
    ]


def test_chain_is_not_drawn_as_siblings():
    assert "├" not in draw(create_chain(list("abcde"))).text()


def test_frames_show_phrases_and_errors():
    gold = COMPLEX_SENTENCE.with_frames([Frame(3, "c.01", [Role(1, "A0"), Role(4, "A1")])])
    predicted = COMPLEX_SENTENCE.with_frames([Frame(3, "c.1", [Role(2, "A0"), Role(4, "A1")])])
    assert draw(predicted, gold=gold, only="roles").text().splitlines()[-4:] == [
        "╭╌▸ gold: A0  1  a",
        "├╌▸ ✗ A0      2  b",
        "├─● c.1       3  c",
        "╰─▸ A1        4  d",
    ]
    phrase = create_chain(["Ana", "are", "mere"]).with_frames([Frame(1, "x", [Role(2, "A")])])
    assert "\n[x Ana] [A are mere]\n" in draw(phrase).text()
    unlabeled = phrase.with_frames([Frame(1, "x")])
    assert draw(unlabeled, gold=phrase).text().endswith("gold: A  2  are  are mere\n")


def test_stored_spans_are_marked_and_compared():
    def create_frames(*spans):
        roles = [Role(span[1], f"A{index}", span=span) for index, span in enumerate(spans)]
        return create_chain(list("abcde")).with_frames([Frame(3, "c.01", roles)])

    text = draw(create_frames((1, 2), (5, 5)), gold=create_frames((1, 2), (4, 5)), errors_only=True)
    lines = text.text().splitlines()
    assert lines[0] == "0 wrong, 0 missed, 1 with a wrong span"
    assert lines[-4] == "[A0 a b] [c.01 c] d [A1 e]"
    assert lines[-1].endswith("5  e  gold span: d e")
    overlapping = create_frames((1, 2), (2, 4))
    assert "\n[A0 a] [A0|A1 b] [c.01|A1 c] [A1 d] e\n" in draw(overlapping).text()


@pytest.mark.parametrize("width", [20, 37, 80])
def test_wrapped_lines_fit_and_lose_no_text(width):
    nested = Sentence.from_words(["x" * 45] * 60, head=[0] + [1] * 59, deprel=["dep"] * 60)
    gold = [FRENCH, CHINESE, HEBREW_TOKENS, COMPLEX_SENTENCE, nested]
    drawing = draw(map(rotate_labels, gold), gold=gold)
    wrapped, unwrapped = drawing.text(width=width), drawing.text()
    assert (
        max(map(cell_len, wrapped.splitlines()))
        <= width
        < max(map(cell_len, unwrapped.splitlines()))
    )
    assert re.sub(r"[\s─-╿]", "", wrapped) == re.sub(r"[\s─-╿]", "", unwrapped)


def test_arcs_continue_past_a_wrapped_row():
    assert draw(PREDICTED, gold=GOLD).text(width=34).splitlines()[3:] == [
        " ╰│▸ ✗ nmod      3  mere  ← 1",
        "  │     gold: obj ← 2 are",
        "  ╰▸ punct       4  .     ← 2",
    ]


def test_words_of_only_one_corpus_are_marked():
    gold = create_chain(["a", "b", "c"])
    assert draw(create_chain(["a", "bc"]), gold=gold).text().splitlines() == [
        "1 wrong, 2 missed; the words differ",
        "──┬─▸ dep    1  a        ← 0",
        "  ╰╌▸ ✗ dep  2  ✗ bc     ← 1",
        "             3  gold: b       gold: dep ← 1 a",
        "             4  gold: c       gold: dep ← 3 b",
    ]


def test_columns_align_with_wide_and_combining_characters():
    forms = ["猫が", "e\u0301\u0302", "😀", "שלום", "a", "x" * 5000]
    lines = draw(create_chain(forms, ["主語", *"abcde"], upos=["TAG"] * 6)).text().splitlines()
    assert len(lines) == 6
    (start,) = {cell_len(line.partition("TAG")[0]) for line in lines}
    assert start < 80


def test_input_control_characters_are_escaped():
    drawing = draw(
        [create_sentence_from_texts(CONTROL_STRINGS), create_sentence_from_texts(MARKUP_STRINGS)]
    )
    plain, colored = drawing.text(), drawing.text(color=True)
    assert plain.replace("\n", "").isprintable()
    assert all(text in plain for text in [*MARKUP_STRINGS, r"\x1b[31m"])
    assert colored != plain == re.sub(r"\x1b\[[\d;]*m", "", colored)


def test_unparsed_and_partly_parsed_sentences():
    assert draw(Sentence.from_words(["a", "b"])).text() == "1  a\n2  b\n"
    partial = Sentence.from_words(["a", "b", "c"], head=[2, 1, None])
    assert draw(partial).text().splitlines() == ["╭─┬─▸ 1  a  ← 2", "╰─┴─▸ 2  b  ← 1", "      3  c"]
