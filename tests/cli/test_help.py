import os
import shlex

import click
import pytest
from click.testing import CliRunner

from tests.support import run_command
from tests.test_packaging import PROJECT
from transparse.cli import commands

ROOT_CONTEXT = click.Context(commands)


@pytest.mark.parametrize("name", commands.list_commands(ROOT_CONTEXT))
def test_help_examples_are_valid(name, cli):
    _, examples = cli(name, "--help").stdout.split("Example")
    for example in examples.split(f"transparse {name}")[1:] or pytest.fail(examples):
        commands.get_command(ROOT_CONTEXT, name).make_context(name, shlex.split(example))


def test_module_prints_version():
    assert run_command("--version").stdout.split()[-1].decode() == PROJECT["version"]


@pytest.mark.parametrize(
    ("command_line", "expected"),
    [
        ("pa", ["plain,parse"]),
        ("train --system arc-", ["plain,arc-eager", "plain,arc-standard"]),
        ("train --system swap --learner s", ["plain,svm"]),
        ("train --solver libs", ["plain,libsvm"]),
        ("train --min-c", ["plain,--min-count"]),
        ("train --columns f", []),
        *(
            (f"{prefix} x", ["file,x"])
            for prefix in (
                *("parse", "parse m in", "parse m -o", "evaluate a", "split in -o", "show --gold"),
                *("train", "train --dev", "train --features", "train --vectors", "convert --map"),
                *(
                    "calibrate",
                    "rank m",
                    "explain",
                    "oracle",
                    "info",
                    "parse m --then",
                    "select-features",
                ),
            )
        ),
    ],
)
def test_shell_completion(command_line, expected):
    environment = {
        "COMP_WORDS": f"transparse {command_line}",
        "COMP_CWORD": str(len(command_line.split())),
    }
    environment["_TRANSPARSE_COMPLETE"] = "bash_complete"
    assert (
        CliRunner().invoke(commands, env=environment, prog_name="transparse").stdout.split()
        == expected
    )


def test_help_works_in_legacy_code_page():
    result = run_command("train", "--help", env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert (result.returncode, b"--gamma" in result.stdout) == (0, True)
