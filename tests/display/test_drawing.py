import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.display.cases import (
    COMPLEX_SENTENCE,
    CONTROL_STRINGS,
    GOLD,
    MARKUP_STRINGS,
    PREDICTED,
    create_chain,
    create_sentence_from_texts,
)
from tests.graph_corpora import read_enhanced_corpus, read_sdp_corpus
from tests.support import EN_TEST, RO_TEST, create_sentence, read_corpus
from transparse import InputError, OptionError, Sentence, draw, evaluate, read


def get_svg_texts(drawing, class_prefix):
    """Return the text of the SVG groups whose class starts with `class_prefix`."""
    groups = ElementTree.fromstring(drawing.svg()).iterfind(".//{*}g")
    return [
        "".join(group.find("{*}text").itertext())
        for group in groups
        if group.get("class").startswith(class_prefix)
    ]


def test_every_arc_has_a_label():
    drawing = draw(COMPLEX_SENTENCE)
    assert get_svg_texts(drawing, "label tree") == [
        f"{label}0.50" for label in COMPLEX_SENTENCE.column("deprel")
    ]
    roles = ["A0 ↺", "A1", "A1", "A2", "AM-LOC", "AM-TMP", "a.01", "b.01"]
    assert sorted(get_svg_texts(drawing, "label role")) == roles
    assert not get_svg_texts(draw(COMPLEX_SENTENCE, only="trees"), "label role")


def test_marked_errors_match_las():
    drawing = draw(PREDICTED, gold=GOLD)
    assert get_svg_texts(drawing, "label wrong") == ["✗ nmod"]
    assert get_svg_texts(drawing, "label missed") == ["obj"]
    unparsed = Sentence.from_words(GOLD.column("form"))
    assert len(get_svg_texts(draw(unparsed, gold=GOLD), "label missed")) == 4


def test_gold_roles_are_ignored_for_tree_only_output():
    tree = create_chain(COMPLEX_SENTENCE.column("form")).with_tree(
        COMPLEX_SENTENCE.heads(), COMPLEX_SENTENCE.column("deprel")
    )
    assert not draw(tree, gold=COMPLEX_SENTENCE, errors_only=True)


def test_graph_arcs_that_repeat_the_tree_are_drawn_once():
    tree_arcs = [(word.head, word.id, word.deprel) for word in GOLD]
    gold = GOLD.with_graph([*tree_arcs, (3, 1, "nsubj:xsubj")])
    assert get_svg_texts(draw(gold), "label graph") == ["nsubj:xsubj"]
    assert len(get_svg_texts(draw(gold, only="graphs"), "label graph")) == 5
    assert draw(gold).text().splitlines()[0].endswith("← 2  nsubj:xsubj ← 3 mere")
    copied_tree = GOLD.with_graph(tree_arcs)
    assert not draw(copied_tree, gold=gold, errors_only=True)
    assert get_svg_texts(draw(copied_tree, gold=gold, only="graphs"), "label missed") == [
        "nsubj:xsubj"
    ]


@pytest.mark.parametrize(
    ("read_graphs", "metric"), [(read_enhanced_corpus, "elas"), (read_sdp_corpus, "labeled_f1")]
)
def test_marked_graph_errors_match_the_score(read_graphs, metric):
    gold = read_graphs(RO_TEST)[:6]
    predicted = [sentence.with_graph([*sentence.graph[2:], (1, 1, "x")]) for sentence in gold]
    drawing = draw(predicted, gold=gold, only="graphs")
    correct, wrong, missed = (
        len(get_svg_texts(drawing, f"label {style}")) for style in ("graph", "wrong", "missed")
    )
    expected = evaluate(gold, predicted)[metric]
    assert round(200 * correct / (2 * correct + wrong + missed), 2) == expected < 100
    assert (drawing.text().count("✗ x ← 1"), drawing.text().count("gold: ")) == (wrong, missed)


def test_svg_escapes_input_text():
    assert get_svg_texts(draw(create_sentence_from_texts(MARKUP_STRINGS)), "word") == MARKUP_STRINGS
    assert get_svg_texts(draw([create_sentence_from_texts(CONTROL_STRINGS)] * 2), "word")[:2] == [
        r"\x1b[31m",
        r"\x00",
    ]


@pytest.mark.parametrize("misc", ["ArcConfidence=nan", "ArcConfidence=", "NoArcConfidence=0.5"])
def test_invalid_confidence_is_not_drawn(misc):
    assert get_svg_texts(draw(create_chain(["a"], misc=[misc])), "label") == ["dep"]


@pytest.mark.parametrize("sentences", [[], Sentence.from_words([])])
def test_empty_input_gives_empty_drawing(sentences):
    assert not get_svg_texts(draw(sentences), "word")
    assert draw(sentences).text() == ""


@pytest.mark.parametrize(
    ("selection", "expected_numbers"),
    [
        ({"numbers": 3}, [3]),
        ({"numbers": [4, 2]}, [2, 4]),
        ({"numbers": "1, 3-4,29-"}, [1, 3, 4, 29, 30]),
        ({"numbers": "1", "ids": "ro-test-007"}, [1, 7]),
    ],
)
def test_sentence_selection(selection, expected_numbers):
    lines = draw(read(RO_TEST), **selection).text().splitlines()
    assert [int(line.split()[0]) for line in lines if "ro-test" in line] == expected_numbers


def test_reading_stops_after_the_last_number():
    sentences = iter([GOLD] * 5)
    draw(sentences, numbers="1-2")
    assert len(list(sentences)) == 3


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        *(
            ({"numbers": text}, OptionError, "not a sentence number")
            for text in ["0", "3-2", "x", ""]
        ),
        ({"numbers": "1,2"}, InputError, "no sentence 2"),
        ({"ids": ["x"]}, InputError, "sent_id 'x'"),
        ({"only": "tree"}, OptionError, "did you mean 'trees'"),
        ({"errors_only": True}, OptionError, "gold"),
        ({"gold": COMPLEX_SENTENCE}, InputError, "don't align"),
        (
            {"gold": Sentence.from_words(GOLD.column("form"))},
            InputError,
            "no trees, graphs or roles",
        ),
    ],
)
def test_invalid_options(options, error, message):
    with pytest.raises(error, match=message):
        draw(GOLD, **options)


@pytest.mark.parametrize("to", ["text", "svg"])
def test_output_size_is_linear_for_nested_arcs(to):
    sentences = (
        create_sentence(length).with_tree([0] + [1] * (length - 1), ["dep"] * length)
        for length in (500, 2000)
    )
    small_size, large_size = (len(getattr(draw(sentence), to)()) for sentence in sentences)
    assert 3.5 < large_size / small_size < 4.5


@pytest.mark.parametrize(
    ("name", "width"), [("a.txt", 19), ("a.txt", "80"), ("a.svg", 80), ("a.html", 800)]
)
def test_invalid_width(tmp_path, name, width):
    with pytest.raises(OptionError, match="width"):
        draw(GOLD).save(tmp_path / name, width=width)
    assert not list(tmp_path.iterdir())


def test_templates_are_imported_lazily():
    code = (
        "import sys, transparse.cli; assert 'jinja2' not in sys.modules;"
        "assert '<svg' in transparse.Sentence.from_words(['a'])._repr_html_();"
        "assert not {'numpy', 'numba', 'matplotlib'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_manual_figures_are_current():
    """To redraw: transparse show transparse/sample/en-test.conll09 -n 29 -o docs/tree.svg"""
    docs = Path(__file__).parents[2] / "docs"
    assert (docs / "tree.svg").read_text("utf-8") == draw(read_corpus(EN_TEST)[28]).svg()
    assert draw(read(RO_TEST), numbers=4).text() in (docs / "commands.md").read_text("utf-8")
