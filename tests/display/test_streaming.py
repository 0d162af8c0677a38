"""`show` and the report keep only a few sentences in memory."""

import io
import sys
import tracemalloc

import pytest

from tests.display.cases import GOLD, PREDICTED
from tests.support import with_columns
from transparse import InputError, Sentence, draw, report
from transparse.display.drawing import write_drawing


@pytest.fixture
def capture_stdout(monkeypatch):
    def replace_stdout():
        monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(buffer := io.BytesIO()))
        return buffer

    return replace_stdout


@pytest.mark.parametrize("to", ["text", "html"])
def test_output_is_written_incrementally(capture_stdout, to):
    output, sizes = capture_stdout(), []

    def generate_sentences():
        for _ in range(5):
            sizes.append(output.tell())
            yield PREDICTED

    assert write_drawing(generate_sentences(), "-", to=to, gold=[GOLD] * 5)
    assert sizes == sorted(set(sizes))
    assert output.getvalue().decode() == getattr(draw([PREDICTED] * 5, gold=[GOLD] * 5), to)()


def test_unannotated_gold_is_rejected_before_output(capture_stdout):
    output, unannotated = capture_stdout(), Sentence.from_words(GOLD.column("form"))
    with pytest.raises(InputError, match="no trees, graphs or roles"):
        write_drawing([GOLD] * 2, "-", to="html", gold=[unannotated] * 2)
    assert output.getvalue() == b""


def test_sentences_before_the_first_annotated_one_are_drawn(tmp_path):
    unannotated = Sentence.from_words(GOLD.column("form"))
    write_drawing([GOLD] * 2, tmp_path / "a.txt", gold=[unannotated, GOLD])
    blocks = (tmp_path / "a.txt").read_text("utf-8").split("\n\n")
    assert [block.split("\n")[0] for block in blocks if block[0].isdigit()] == ["1", "2  no errors"]


def test_returns_false_without_diagrams(tmp_path):
    assert not write_drawing([GOLD], tmp_path / "a.txt", gold=[GOLD], errors_only=True)


@pytest.mark.parametrize("name", ["drawing.svg", "report.html"])
def test_peak_memory_is_flat_at_ten_times_the_input(tmp_path, monkeypatch, name):
    monkeypatch.setattr("transparse.display.svg_sheet._BUFFER_CHARACTERS", 2**12)
    monkeypatch.setattr("transparse.evaluation.significance._SAMPLE_COUNT", 10)
    monkeypatch.setattr("transparse.evaluation.content_words._BATCH_WORDS", 10)

    def generate_copies(sentence, count):
        """A large MISC makes each retained sentence or diagram visible."""
        for index in range(count):
            yield with_columns(sentence, misc=(f"{index:010000}",) * len(sentence))

    def measure_peak_bytes(count):
        gold, predicted = generate_copies(GOLD, count), generate_copies(PREDICTED, count)
        tracemalloc.start()
        try:
            if name == "report.html":
                report(gold, predicted, tmp_path / name, worst=2)
            else:
                write_drawing(predicted, tmp_path / name, gold=gold)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
            (tmp_path / name).unlink()

    measure_peak_bytes(1)  # compiles the templates
    assert measure_peak_bytes(50) < measure_peak_bytes(5) + 500_000  # 45 sentences have 1.8 MB
