"""The HTML and SVG output, rendered in Chromium."""

import os
import shutil
from itertools import combinations, pairwise

import pytest
from playwright.sync_api import sync_playwright

from tests.display import cases
from tests.display.cases import (
    COMPLEX_SENTENCE,
    CONTROL_STRINGS,
    GOLD,
    MARKUP_STRINGS,
    PREDICTED,
    create_chain,
    create_derivation,
)
from tests.support import EN_TEST, create_sentence, read_corpus
from transparse import Frame, InputError, Role, Sentence, analyze, draw, report
from transparse.display import viewer
from transparse.display.viewer import ViewerStep

GET_BOXES_SCRIPT = "elements => elements.map(element => element.getBoundingClientRect().toJSON())"


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on PATH")
    # Chromium's sandbox does not start as root.
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic"]
        yield playwright.chromium.launch(
            executable_path=path, chromium_sandbox=not is_root, args=flags
        )


@pytest.fixture
def open_page(browser, write_file):
    """A function that opens markup. A page error or a network request fails the test."""
    page, errors = browser.new_page(viewport={"width": 1200, "height": 800}), []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: errors.append(message.text))
    page.on(
        "request", lambda request: request.is_navigation_request() or errors.append(request.url)
    )

    def open_markup(markup, name="page.html"):
        page.goto(write_file(markup, name).as_uri())
        return page

    yield open_markup
    page.close()
    assert not errors


@pytest.fixture
def render_report(tmp_path):
    def render(gold, predicted, **options):
        report(gold, predicted, tmp_path / "report.html", **options)
        return (tmp_path / "report.html").read_bytes()

    return render


def get_boxes(page, selector):
    return page.locator(selector).evaluate_all(GET_BOXES_SCRIPT)


def get_texts(page, selector):
    return page.locator(selector).all_text_contents()


def is_overlapping(first, second):
    overlaps_horizontally = max(first["left"], second["left"]) < min(
        first["right"], second["right"]
    )
    return overlaps_horizontally and max(first["top"], second["top"]) < min(
        first["bottom"], second["bottom"]
    )


def test_svg_text_is_in_bounds_and_does_not_overlap(open_page):
    scripts = create_chain(
        ["WWWWWWWWWW", "猫が好きです", "மொழிபெயர்ப்பு", "вообще", "i"], ["a" * 30] * 5
    )
    sentences = [COMPLEX_SENTENCE, scripts, cases.ARABIC, *read_corpus(EN_TEST)[24:]]
    page = open_page(draw(map(cases.rotate_labels, sentences), gold=sentences).svg(), "page.svg")
    (svg_box,), text_boxes = get_boxes(page, ":root"), get_boxes(page, "text")
    assert len(text_boxes) > 200
    assert not [pair for pair in combinations(text_boxes, 2) if is_overlapping(*pair)]
    assert all(0 < box["left"] < box["right"] < svg_box["right"] for box in text_boxes)
    assert all(0 < box["top"] < box["bottom"] < svg_box["bottom"] for box in text_boxes)


def test_error_arcs_differ_in_dashes_and_position(open_page):
    page = open_page(draw(PREDICTED, gold=GOLD).html())
    get_dashes_script = "line => getComputedStyle(line).strokeDasharray"
    lines = (
        page.locator(f".arc.{css_class} path").first for css_class in ("tree", "wrong", "missed")
    )
    assert len({line.evaluate(get_dashes_script) for line in lines}) == 3
    (wrong,), (missed,), word = (
        get_boxes(page, ".arc.wrong"),
        get_boxes(page, ".arc.missed"),
        get_boxes(page, ".form")[0],
    )
    assert wrong["bottom"] < word["top"] < word["bottom"] < missed["top"]


def test_word_order_follows_script_direction(open_page):
    for sentence, sign in [
        (cases.HEBREW, -1),
        (cases.ARABIC, -1),
        (create_chain(["שלום", "means", "peace"]), 1),
    ]:
        positions = [
            sign * box["x"] for box in get_boxes(open_page(draw(sentence).html()), ".form")
        ]
        assert len(positions) == len(sentence)
        assert positions == sorted(positions)


@pytest.mark.parametrize(
    ("sentence", "sign"),
    [(cases.FRENCH, 1), (cases.CHINESE, 1), (cases.HEBREW_TOKENS, -1)],
    ids=["fr", "zh", "he"],
)
def test_long_sentence_wraps_in_reading_order(open_page, sentence, sign):
    def count_rows(width):
        boxes = get_boxes(page, ".word rect")
        assert len(boxes) == len(sentence)
        text_boxes = get_boxes(page, "text")
        assert all(0 < box["left"] < box["right"] < width for box in text_boxes)
        assert not [pair for pair in combinations(text_boxes, 2) if is_overlapping(*pair)]
        positions = [(round(box["top"]), sign * box["left"]) for box in boxes]
        assert positions == sorted(positions)
        return len({top for top, _ in positions})

    page, row_counts = open_page(draw(sentence).html()), []
    assert get_texts(page, ".text") == [sentence.metadata["text"]]
    assert get_texts(page, ".token text") == [token.form for token in sentence.multiword_tokens]
    for width in 1200, 390:
        page.set_viewport_size({"width": width, "height": 800})
        row_counts.append(count_rows(width))
    assert 1 < row_counts[0] < row_counts[1]
    page = open_page(draw(sentence).svg(width=600), "page.svg")
    assert row_counts[0] < count_rows(600) < row_counts[1]


def test_parts_of_an_arc_join_within_a_row(open_page):
    sentence = create_sentence(12).with_tree([0, *range(1, 11), 1], ["dep"] * 12)
    parts = get_boxes(open_page(draw(sentence).html()), '.arc[data-arc="1 12"] path:not(.arrow)')
    assert len(parts) > 2
    for first, second in pairwise(parts):
        assert (first["top"], first["right"]) == pytest.approx((second["top"], second["left"]))


@pytest.mark.parametrize(
    ("sentence", "next_key"), [(cases.FRENCH, "ArrowRight"), (cases.HEBREW_TOKENS, "ArrowLeft")]
)
def test_pointer_and_keyboard_show_details_and_highlight_arcs(open_page, sentence, next_key):
    def check_active_word(word):
        tooltip = page.inner_text("[role=tooltip]")
        assert all(text in tooltip for text in (word.lemma, word.feats, "confidence 0.25"))
        arcs = page.locator(".label.highlighted").evaluate_all(
            "labels => labels.map(label => label.dataset.arc)"
        )
        expected = [
            f"{other.head} {other.id}" for other in sentence if word.id in (other.id, other.head)
        ]
        assert sorted(arcs) == sorted(expected)

    page = open_page(draw([sentence, GOLD]).html())
    page.locator(".word").nth(3).hover()
    check_active_word(sentence[3])
    page.mouse.move(1, 1)
    assert page.locator("[role=tooltip], .highlighted").count() == 0
    page.keyboard.press("Tab")
    check_active_word(sentence[0])
    page.keyboard.press(next_key)
    check_active_word(sentence[1])
    page.keyboard.press("Tab")
    assert page.inner_text("[role=tooltip]").startswith("1 · Ana")
    page.keyboard.press("Escape")
    assert page.locator("[role=tooltip], .highlighted").count() == 0


def test_role_spans_are_marked_and_highlight_their_words(open_page):
    frame = Frame(1, "a.01", [Role(4, "A1", span=(3, 5))])
    page = open_page(draw(create_chain(list("abcdef")).with_frames([frame])).html())
    assert page.inner_text(".frames li") == "a.01 a b A1 c d e f"
    assert get_texts(page, ".frames mark bdi") == ["a", "c d e"]
    page.hover(".frames mark.role")
    assert get_texts(page, ".word.highlighted .form") == list("acde")


@pytest.mark.parametrize("page_type", ["show", "notebook", "report", "viewer"])
def test_markup_is_escaped(open_page, render_report, page_type):
    gold = [
        cases.create_sentence_from_texts(MARKUP_STRINGS),
        cases.create_sentence_from_texts(CONTROL_STRINGS),
    ]
    predicted = list(map(cases.rotate_labels, gold))
    renderers = {
        "show": lambda: draw(predicted, gold=gold).html(),
        "notebook": lambda: '<meta charset="utf-8">' + gold[0]._repr_html_(),
        "report": lambda: render_report(gold, predicted),
        "viewer": lambda: viewer.render_viewer_page(map(create_derivation, gold)),
    }
    page = open_page(renderers[page_type]())
    assert get_texts(page, ".form:visible")[: len(MARKUP_STRINGS)] == MARKUP_STRINGS
    if page_type == "viewer":
        assert get_texts(page, ".chip bdi") == ["ROOT", *MARKUP_STRINGS]
        assert get_texts(page, "#action") == [f"ARC({MARKUP_STRINGS[0]})"]
    else:
        page.locator(".word:visible").first.hover()
        assert MARKUP_STRINGS[0] in page.inner_text("[role=tooltip]")
    assert page.evaluate("window.ran") is None
    assert page.locator("script, img").count() == 1


def test_arrow_keys_step_through_derivations(open_page):
    tagged = [ViewerStep({}, f"TAG({tag})", (1, 1, tag), [], []) for tag in ("NOUN", "Case=Nom")]
    page = open_page(
        viewer.render_viewer_page(
            [create_derivation(GOLD), (create_sentence(1), tagged), (create_sentence(0), [])]
        )
    )

    def press_keys(*keys):
        for key in keys:
            page.keyboard.press(key)
        return page.inner_text("#action"), get_texts(page, ".label:visible text")

    assert press_keys("ArrowLeft", "ArrowUp") == ("ARC(nsubj)", ["nsubj"])
    assert press_keys("ArrowRight") == ("ARC(root)", ["nsubj", "root"])
    assert get_texts(page, ".label.new text") == ["root"]
    assert get_texts(page, ".chip bdi") == ["Ana", "are", "mere", "."]
    assert get_texts(page, "#scores td:not(.plot)") == ["ARC(root)", "1.500", "SHIFT", "-inf"]
    assert get_texts(page, "#features td:not(.plot)") == ["are", "-0.250"]
    assert press_keys("End", "ArrowRight") == ("Finished", list(GOLD.column("deprel")))
    page.focus("#step")  # the slider has default actions for these keys
    assert press_keys("ArrowLeft")[0] == "ARC(punct)"
    assert press_keys("ArrowDown", "ArrowRight") == ("TAG(Case=Nom)", ["NOUN", "Case=Nom"])
    assert page.is_hidden("#scores")
    assert press_keys("ArrowDown", "ArrowDown") == ("Finished", [])


def test_viewer_scrolls_to_current_step(open_page):
    page = open_page(viewer.render_viewer_page([create_derivation(create_chain(["word"] * 200))]))
    page.locator("#step").fill("150")
    (word,), (figure,) = get_boxes(page, '[data-word="151"]'), get_boxes(page, ".figure")
    assert is_overlapping(word, figure)
    assert "and 38 more" in page.inner_text("#sequences")


def test_viewer_size_is_linear_and_word_ids_are_validated():
    small_size, large_size = (
        len(viewer.render_viewer_page([create_derivation(create_chain(["w"] * length))]))
        for length in (200, 800)
    )
    assert large_size < 4.2 * small_size
    invalid_sentence = Sentence.from_words(["a"], head=["x"])
    with pytest.raises(InputError, match="word 2 of 1"):
        viewer.render_viewer_page(
            [(invalid_sentence, [ViewerStep({"Stack": [2]}, "SHIFT", None, [], [])])]
        )


def test_report_shows_analysis_and_worst_sentences(open_page, render_report):
    gold = read_corpus(EN_TEST)
    predicted = [
        *gold[:2],
        cases.rotate_labels(gold[2]),
        gold[3].with_frames([Frame(1, "x.01")]),
        *gold[4:],
    ]
    page = open_page(render_report(gold, predicted))
    assert get_texts(page, "#trees .worst header bdi") == ["3"]
    assert get_texts(page, "#roles .worst header bdi") == ["4"]
    for only in ("trees", "roles"):
        rows = page.locator(f"#{only} .panel", has_text="By label").locator("tbody tr")
        label, scores = next(iter(analyze(gold, predicted, only=only)["by_label"].items()))
        expected_cells = [f"{scores[key]:.2f}" for key in ("precision", "recall", "f1")]
        assert rows.first.inner_text().split() == [label, str(scores["gold"]), *expected_cells]
        (bar,), (track,) = get_boxes(rows.first, ".bar"), get_boxes(rows.first, ".track")
        assert 100 * bar["width"] / track["width"] == pytest.approx(scores["f1"], abs=0.2)


def test_report_ranks_by_scored_errors(open_page, render_report):
    punctuation_error = GOLD.with_tree([2, 0, 2, 3], GOLD.column("deprel"))
    gold, predicted = [GOLD] * 3, [PREDICTED, punctuation_error, cases.rotate_labels(GOLD)]
    assert get_texts(open_page(render_report(gold, predicted, worst=1)), ".worst header bdi") == [
        "3"
    ]
    assert get_texts(
        open_page(render_report(gold, predicted, punctuation=False)), ".worst header bdi"
    ) == ["3", "1"]


def test_confusions_link_to_their_examples(open_page, render_report):
    def follow_link(table):
        assert not page.locator(f"#{table}-1").is_visible()
        page.locator(f"#{table} a").first.click()
        return page.locator(".examples:visible")

    gold = [
        create_chain(
            ["企业", "界", "提供"], ["root", "nmod", "obj"], upos=["NOUN", "PART", "VERB"]
        ),
        create_chain(["有", "人"], ["root", "obj"], upos=["VERB", "NOUN"]),
    ]
    predicted = [
        create_chain(["企业界", "提供"], ["root", "obj"], upos=["NOUN", "NOUN"]),
        create_chain(["有", "人"], ["root", "nsubj"], upos=["VERB", "NOUN"]),
    ]
    page = open_page(render_report(gold, predicted))
    assert get_texts(page, "nav a") == ["Segmentation", "Tags", "Trees"]
    examples = follow_link("words-errors")
    assert get_texts(examples, "mark.wrong") == ["企业界"]
    assert get_texts(examples, "mark.missed") == ["企业", "界"]
    assert get_texts(follow_link("upos-errors"), "q, mark") == ["VERB", "NOUN", "提供"]
    examples = follow_link("trees-errors")
    assert get_texts(examples, "q, .word.marked .form") == ["obj", "nsubj", "有", "人"]


def test_long_sentence_is_drawn_once_however_many_confusions_it_has(render_report):
    gold = create_chain(["w"] * 101, [f"label{index % 10}" for index in range(101)])
    page = render_report([gold], [cases.rotate_labels(gold)])
    assert (page.count(b'class="card"'), page.count(b'class="excerpt"')) == (1, 10)
