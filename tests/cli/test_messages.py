"""The compilation notice, the escaping of error messages, and the hint to pass --overwrite."""

import logging

import pytest

from tests.support import RO_TEST, RO_TRAIN
from transparse.cli import _CompilationNoticeHandler


@pytest.mark.parametrize(
    ("is_cache_writable", "is_cacheable", "expected"),
    [
        (True, True, "is cached for later runs"),
        (False, True, "on every run, because no cache directory is writable"),
        (True, False, "on every run, because a rule"),
    ],
)
def test_compilation_notice_states_whether_kernels_are_cached(
    is_cache_writable, is_cacheable, expected, capsys
):
    attributes = {"is_cache_writable": is_cache_writable, "is_cacheable": is_cacheable}
    _CompilationNoticeHandler().handle(logging.makeLogRecord(attributes))
    assert expected in capsys.readouterr().err


def test_library_and_usage_errors_are_escaped(cli, write_file):
    config = write_file('system = "swap"', "\u202e.toml")
    for arguments, status in ((["\u202e"], 1), ([RO_TRAIN, "--config", config], 2)):
        result = cli("train", "--system=arc-eager", *arguments)
        assert result.exit_code == status
        assert "\\u202e" in result.stderr
        assert "\u202e" not in result.stderr


def test_train_replaces_corpus_only_with_overwrite(cli, in_process_solver, write_file):
    path = write_file(RO_TRAIN.read_bytes())
    arguments = "train", "--system=arc-eager", RO_TEST, "-o", path
    assert "--overwrite" in cli(*arguments).stderr
    assert path.read_bytes() == RO_TRAIN.read_bytes()
    assert cli(*arguments, "--overwrite").exit_code == cli("info", path).exit_code == 0
