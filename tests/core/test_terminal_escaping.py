"""Users' text reaches a terminal without control characters."""

import io
import json
import sys
from pathlib import Path

import pytest

import transparse
from tests.support import convert_to_tabs, read_corpus
from transparse.core.progress import create_progress
from transparse.core.terminal_escaping import escape_terminal_text

UNSAFE, ESCAPED = "\x1b[2J\u202e\x9b", r"\x1b[2J\u202e\x9b"
TEXT = convert_to_tabs(
    f"# sent_id = {UNSAFE}\n1 a{UNSAFE} _ X{UNSAFE} _ _ 2 x{UNSAFE} _ _\n2 b _ Y _ _ 0 root _ _"
)


def is_safe(text):
    return not set(text) & set("\x1b\u202e\x9b")


def test_escaping_is_idempotent_and_keeps_letters():
    assert escape_terminal_text(f"ș\u200c{UNSAFE}\n") == f"ș\u200c{ESCAPED}\\n"
    assert escape_terminal_text(f"{ESCAPED}\t\n\r", multiline=True) == f"{ESCAPED}\t\n\\r"


@pytest.mark.parametrize(
    "command",
    [
        "evaluate in in --details",
        "oracle --system arc-eager in",
        "show in",
        "info model",
        "evaluate cycle cycle",
    ],
)
def test_commands_escape_their_output(cli, command, in_process_solver):
    Path("in").write_text(TEXT, "utf-8")
    Path("cycle").write_text(TEXT.replace("\t0\t", "\t1\t"), "utf-8")
    if command == "info model":
        transparse.train(read_corpus("in") * 3, system="arc-eager", threads=1).save("model")
        info = cli("info", "model", "--json").stdout
        assert is_safe(info)
        assert f"x{UNSAFE}" in json.loads(info)["labels"]
    result = cli(*command.split())
    output = result.stdout + result.stderr
    assert is_safe(output)
    assert ESCAPED in output


def test_progress_messages_are_escaped(capsys):
    create_progress(verbose=True).log_message(UNSAFE)
    assert capsys.readouterr().err == f"{ESCAPED}\n"


@pytest.mark.parametrize("is_terminal", [True, False])
def test_corpus_is_escaped_only_for_a_terminal(is_terminal, write_file, monkeypatch):
    class Stream(io.BytesIO):
        def isatty(self):
            return is_terminal

    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(stream := Stream()))
    transparse.write(read_corpus(write_file(TEXT)), "-")
    assert stream.getvalue().decode() == (TEXT.replace(UNSAFE, ESCAPED) if is_terminal else TEXT)
