"""Reducing numba's report on a rule that does not compile to a short error."""

import inspect
import linecache
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from transparse.core.errors import PluginError
from transparse.core.jit.disk_cache import logger

_RULE_NAMES = "is_final", "why_not", "arc", "apply", "oracle", "address", "cost"

_COLOR_CODE = re.compile(r"\x1b\[\d+m")
_LOCATION = re.compile(r'File "(.+)", line (\d+)|(?: at|Raised from) (.+) \((\d+)\)$', re.MULTILINE)
# For each call of a rule or helper that leads to the cause, the report has one such paragraph.
_CALL_FRAME = re.compile(
    r"No implementation of function Function\(<function [^\n]*\n.*?raised a specific error:",
    re.DOTALL,
)
_PASS_HEADER = re.compile(r"(\w+Error: )?Failed in nopython mode pipeline.*")
_UNSUPPORTED_CALL = re.compile(r"No implementation of function .*\s+>>> (.*)")


def explain_compile_error(
    error: Exception, loop: Callable[..., Any], system_class: type
) -> PluginError:
    """Return an error that names the rule, and its line, for which `loop` failed to compile.

    numba keeps the errors of nested calls only as text, so they are read from its report.
    The full report is logged at level DEBUG.
    """
    logger.debug("Cannot compile %s", system_class.__name__, exc_info=error)
    report = _COLOR_CODE.sub("", str(error)) or repr(error)
    called_functions = inspect.getclosurevars(loop).nonlocals.values()
    rules = {name: getattr(system_class, name) for name in _RULE_NAMES}
    rule_names = [name for name, rule in rules.items() if rule in called_functions]
    rule_name = next((name for name in rule_names if repr(rules[name]) in report), rule_names[0])
    return PluginError(
        f"numba can't compile the rule `{rule_name}` of {system_class.__name__}: "
        f"{_extract_cause(report)}\n{_format_location(rules[rule_name], report)}"
        "A compiled rule may use integers, constant strings, loops, `c` and functions marked "
        "@helper, and must return the documented type. It can't build strings, lists, dicts or "
        "arrays. Set `compiled = False` to run the rules as plain Python."
    )


def _extract_cause(report: str) -> str:
    """Return the first diagnostic of `report` that is more than a frame of the call stack."""
    diagnostics = _PASS_HEADER.sub("", _CALL_FRAME.sub("", report)).strip()
    if call := _UNSUPPORTED_CALL.match(diagnostics):
        return f"unsupported call {call[1]}"
    return diagnostics.partition("\n")[0]


def _format_location(rule: Any, report: str) -> str:
    """Format the innermost line that `report` gives in the file of `rule`, or else its `def`."""
    if not hasattr(rule, "__code__"):
        return ""
    path = rule.__code__.co_filename
    line_numbers = (
        int(match[2] or match[4])
        for match in _LOCATION.finditer(report)
        if Path(match[1] or match[3]).resolve() == Path(path).resolve()
    )
    line_number = next(line_numbers, rule.__code__.co_firstlineno)
    while linecache.getline(path, line_number).lstrip().startswith("@"):
        line_number += 1  # `co_firstlineno` is that of the first decorator
    source_line = linecache.getline(path, line_number).strip()
    return f'  File "{path}", line {line_number}\n    {source_line}\n'
