"""The benchmark's orchestration, tables and plot, on the bundled sample.

The section test replaces `run_process` by a stub that reports one second for every command.
transparse's commands and `TIMING_SCRIPTS` really run, in this process; `java` is a shell script.
Nothing here runs `peers/time_*.py`, `time_encoder`, `cluster` or the peers' installation, and no
test checks a real timing.
"""

import contextlib
import io
import json
import os
import re
import shutil
import sys
from pathlib import Path
from xml.etree import ElementTree

import click
import pytest
from click.testing import CliRunner

from experiments.benchmark import (
    input_files,
    plot,
    process_timing,
    table,
    time_api,
    time_bare_encoder,
    time_tokenizer,
)
from experiments.benchmark.__main__ import main
from experiments.benchmark.job_scheduler import Job, run_interleaved
from experiments.benchmark.measurements import Measurement, Section
from experiments.benchmark.peers import environment
from experiments.benchmark.process_timing import ProcessResult, run_process
from experiments.benchmark.sections import SECTIONS, training
from experiments.benchmark.workspace import Workspace
from experiments.corpus import find_corpus
from tests.support import EN_TEST, RO_TEST, read_corpus
from transparse import read
from transparse.cli import commands

TIMING_SCRIPTS = {
    module.__name__: module for module in (time_api, time_bare_encoder, time_tokenizer)
}
FAKE_JAVA_SCRIPT = """#!/bin/sh
echo "$@" >> calls
case "$6" in
  learn) touch "$4.mco" ;;
  parse) test -f "$4.mco" && cp "${10}" "${12}" ;;
esac
"""


@pytest.fixture
def corpus_directories(working_directory):
    sources = {"ro_rrt": RO_TEST, "other": RO_TEST, "en": EN_TEST, "es": EN_TEST}
    for directory, path in sources.items():
        (working_directory / directory).mkdir()
        for split in ("train", "dev", "test"):
            shutil.copy(path, working_directory / directory / f"{split}.txt")


@pytest.fixture
def workspace(working_directory, corpus_directories):
    return Workspace(
        working_directory / "work",
        working_directory / "peers",
        find_corpus(working_directory / "ro_rrt"),
        find_corpus(working_directory / "en"),
    )


def run_stub(command, variables=None, directory=None):
    """Run transparse's commands in this process, and fake the output of all others."""
    program, *arguments = map(str, command)
    stdout = '{"seconds": 1, "training": 700, "encoder": 1000}'
    if program == "java":
        return run_process(command, directory=directory)
    if arguments[:2] == ["-m", "transparse"]:
        result = CliRunner(catch_exceptions=False).invoke(commands, arguments[2:])
        assert result.exit_code == 0, result.stderr
        stdout = result.stdout
    elif arguments[0] == "-m" and arguments[1] in TIMING_SCRIPTS:
        with contextlib.redirect_stdout(io.StringIO()) as captured:
            TIMING_SCRIPTS[arguments[1]].main(*arguments[2:])
        stdout = captured.getvalue()
    elif arguments[1] == "train":
        Path(arguments[3]).touch()
    return ProcessResult(1.0, 10**8, stdout, "")


def test_every_section_runs_and_prints_a_table(
    working_directory, corpus_directories, get_trained_model, monkeypatch, in_process_solver
):
    monkeypatch.setattr(process_timing, "run_process", run_stub)
    monkeypatch.setattr(
        environment, "prepare_environment", lambda directory, *_: directory / "python"
    )
    monkeypatch.setattr(time_api, "_MIN_SECONDS", 1e-9)
    monkeypatch.setattr(training, "LEARNERS", ["tagger"])
    (working_directory / "java").write_text(FAKE_JAVA_SCRIPT)
    (working_directory / "java").chmod(0o755)
    (working_directory / "malt.jar").touch()
    monkeypatch.setenv("PATH", f"{working_directory}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("MALT_JAR", "malt.jar")
    arguments = ["--trees=ro_rrt", "--roles=en", "--other-trees=other", "--other-roles=es"]
    arguments += ["--work=w", "--repeats=1", "--scale=0.0002", "--quick-options", "--min-count 3"]
    # At this scale the training split would be a single sentence.
    monkeypatch.setattr(input_files, "get_training_split", input_files.get_test_split)
    for directory, name in {"ro_rrt": "tree-network", "en": "roles", "es": "roles"}.items():
        arguments += ["--network", directory, str(get_trained_model(name).path)]

    result = CliRunner(catch_exceptions=False).invoke(main, arguments)
    assert result.exit_code == 0, result.stderr
    tables = dict(text.split("\n", 1) for text in f"\n{result.stdout}".split("\n## ")[1:])
    assert list(tables) == list(SECTIONS)
    assert re.search(r"^\| MaltParser .*× spaCy", tables["parsing"], re.MULTILINE)
    one_thread_digest, two_threads_digest = re.findall(r"\| ([0-9a-f]{8}) \|", tables["parsing"])
    assert one_thread_digest == two_threads_digest
    assert "Compilation notices" in tables["first-run"]
    assert re.search(r"--with-tagger .*× spaCy .*\n\| its tokenizer .* \d+% ", tables["text"])

    directory = working_directory / "w" / "scale-0.0002"
    prefix = f"-jar {working_directory / 'malt.jar'} -c ro_rrt -m"
    assert (directory / "models" / "calls").read_text().splitlines() == [
        f"{prefix} learn -if conllu -i {directory}/inputs/ro_rrt.test.conll -grl root",
        f"{prefix} parse -if conllu -i {directory}/inputs/ro_rrt.200.conll "
        f"-o {directory}/outputs/malt -of conllu",
    ]

    # --report reproduces the tables and the plot from the stored measurements alone.
    svg_bytes = (directory / "accuracy.svg").read_bytes()
    assert {"UDPipe 1", "Stanza", "arc-eager --with-tagger"} <= {
        text.strip().partition(":")[0] for text in ElementTree.fromstring(svg_bytes).itertext()
    }
    monkeypatch.setattr(process_timing, "run_process", None)
    assert CliRunner().invoke(main, [*arguments, "--report"]).stdout == result.stdout
    assert (directory / "accuracy.svg").read_bytes() == svg_bytes


def create_measurement(name, seconds, peer="", word_count=100, **details):
    return Measurement(name, "ro_rrt", word_count, word_count, peer, [seconds], 1, details)


@pytest.fixture
def parsing_section():
    return Section(
        [
            create_measurement("arc-eager", 3, "spaCy", accuracy=85, metric="LAS"),
            create_measurement("arc-eager, 2 threads", 2, "spaCy", accuracy=85, metric="LAS"),
            create_measurement("spaCy", 6, word_count=10),
        ]
    )


def test_table_has_speed_ratios_to_the_peer(parsing_section):
    ratios = [row["Relative speed"] for row in table.create_rows(parsing_section)]
    assert ratios == ["20× spaCy", "30× spaCy", None]


def test_plot_has_only_points_from_running_text(parsing_section):
    parsing_section += [
        create_measurement("with a tagger", 6, "spaCy", accuracy=82, from_text=True),
        create_measurement("UDPipe 1", 120, "spaCy"),
    ]
    assert plot.collect_points({"text": parsing_section}) == [
        ("with a tagger", pytest.approx(10), 82, True),
        ("UDPipe 1: published LAS, UD 2.5", pytest.approx(0.5), 80, False),
    ]


def test_runs_interleave_with_slow_job_in_middle():
    order, input_file = [], input_files.InputFile("c", Path(), 1, 1)

    def create_job(name, runs_once=False):
        return Job(
            name,
            input_file,
            lambda: order.append(name) or ProcessResult(len(order), 0, "", ""),
            runs_once=runs_once,
        )

    section = run_interleaved(
        [create_job("a"), create_job("B", runs_once=True), create_job("c")], 3
    )
    assert "".join(order) == "acaBcac"
    assert [measurement.seconds for measurement in section] == [3, 4, 5]


def test_sample_repeats_only_after_corpus_is_exhausted(workspace):
    unique_forms = {sentence.column("form") for sentence in read_corpus(RO_TEST)}
    input_file = input_files.get_sample(workspace, workspace.trees, 1000)
    forms = [sentence.column("form") for sentence in read(input_file.path)]
    assert set(forms[: len(unique_forms)]) == unique_forms
    assert (
        input_file.distinct_word_count
        == sum(map(len, unique_forms))
        < 1000
        <= input_file.word_count
        == sum(map(len, forms))
    )


def test_merged_treebank_repeats_have_new_forms(workspace):
    input_file = input_files.get_merged_treebank(workspace, 1500)
    forms = [sentence.column("form") for sentence in read(input_file.path) if sentence.heads()]
    assert len(set(forms)) == len(forms)
    originals = {
        sentence.column("form") for path in (RO_TEST, EN_TEST) for sentence in read_corpus(path)
    }
    assert input_file.distinct_word_count == sum(map(len, originals))


def test_peak_memory_includes_child_processes():
    worker = "import time; x = b'1' * 10**8; time.sleep(0.5)"
    parent = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {json.dumps(worker)}])"
    assert run_process([sys.executable, "-c", parent]).peak_bytes > 10**8


def test_failed_command_raises():
    with pytest.raises(click.ClickException, match="status 1\nbroken"):
        run_process([sys.executable, "-c", "raise SystemExit('broken')"])
