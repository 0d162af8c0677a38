"""`show` and `evaluate --report`."""

import json
import shutil
import zipfile

import pytest

from tests.display.cases import GOLD, PREDICTED
from tests.models_v1 import get_model_path
from tests.support import RO_TEST, run_command
from transparse import Frame, Role, draw, read, write


@pytest.fixture
def corpus_files(working_directory):
    write([GOLD, GOLD], "gold")
    write([GOLD, PREDICTED], "parsed")


def test_standard_input_to_a_pipe():
    result = run_command("show", "-n", "2-3", input=RO_TEST.read_bytes())
    assert result.stdout.decode() == draw(read(RO_TEST), numbers="2-3").text()


@pytest.mark.parametrize(("name", "to"), [("a.svg", "svg"), ("a.HTML", "html"), ("a.txt", "text")])
def test_suffix_selects_format(cli, corpus_files, working_directory, name, to):
    arguments = "show", "parsed", "--gold", "gold", "--errors-only"
    expected = getattr(draw([GOLD, PREDICTED], gold=[GOLD, GOLD], numbers=2), to)()
    assert cli(*arguments, "-o", name).exit_code == 0
    assert (
        (working_directory / name).read_text("utf-8")
        == expected
        == cli(*arguments, "--to", to).stdout
    )


def test_text_wraps_to_the_terminal_or_to_width(cli, corpus_files, monkeypatch):
    drawing = draw([GOLD, PREDICTED])
    monkeypatch.setenv("COLUMNS", "24")
    assert cli("show", "parsed").stdout == drawing.text(width=24) != drawing.text()
    assert cli("show", "parsed", "--width", "200").stdout == drawing.text()


def test_frame_files_describe_the_marked_text(cli, write_file):
    write([GOLD.with_frames([Frame(2, "have.03", [Role(1, "ARG0"), Role(3, "ARG1")])])], "roles")
    role = '<role n="0" descr="&lt;b&gt;owner"/>'
    roleset = f'<roleset id="have.03" name="own"><roles>{role}</roles></roleset>'
    path = write_file(f"<frameset><predicate>{roleset}</predicate></frameset>", "have.xml")
    arguments = "show", "roles", "--frames", path
    assert "[ARG0 (<b>owner) Ana] [have.03 (own) are] [ARG1 mere] ." in cli(*arguments).stdout
    assert ">[ARG0 (&lt;b&gt;owner) </tspan>" in cli(*arguments, "--to", "svg").stdout
    assert ">&lt;b&gt;owner</i>" in cli(*arguments, "--to", "html").stdout
    assert "is an input" in cli(*arguments, "--to", "svg", "-o", path).stderr


def test_errors_only_reports_absence_of_errors(cli, corpus_files):
    result = cli("show", "gold", "--gold", "gold", "--errors-only")
    assert (result.stdout, result.stderr) == ("", "No sentence has an error.\n")


@pytest.mark.parametrize("arguments", [("gold", "-o", "new"), ("--gold", "-"), ("gold", "-n", "a")])
def test_bad_usage(cli, corpus_files, arguments):
    assert cli("show", *arguments).exit_code == 2
    assert len(list(read("gold"))) == 2


def test_evaluate_writes_report_and_scores(cli, corpus_files, working_directory):
    result = cli("evaluate", "gold", "parsed", "--json", "--report", "report.html")
    assert json.loads(result.stdout)["las"] == 87.5
    assert "87.50" in (working_directory / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    "arguments", [("show", "gold", "-o"), ("evaluate", "gold", "gold", "--report")]
)
def test_model_file_is_not_overwritten(cli, corpus_files, arguments):
    shutil.copy(get_model_path("svm"), "model.html")
    assert "is a model" in cli(*arguments, "model.html").stderr
    assert zipfile.is_zipfile("model.html")
