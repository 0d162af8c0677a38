"""Splitting a text into runs: maximal strings without whitespace."""

import re
from collections.abc import Iterable, Iterator

from transparse.core.errors import InputError
from transparse.core.graphemes import count_continuing_characters
from transparse.core.normalization import INVISIBLE_RANGES
from transparse.formats.text.spacing import MAX_SPACES, TextSpan, count_line_breaks

_MAX_RUN_CHARACTERS = 10_000
_NON_SEPARATING_SPACES = frozenset("\xa0\u2007\u202f\x85\u2028\u2029")  # in the `tokens` format


def _compile_run_pattern(spaces: str, invisible: str = "") -> re.Pattern[str]:
    """Match a run and its spacing. `invisible` characters are spacing unless they are in a run."""
    run = rf"[^{spaces}{invisible}][^{spaces}]{{0,{_MAX_RUN_CHARACTERS - 1}}}"
    return re.compile(rf"({run})([{spaces}{invisible}]*)")


FORMAT_1_RUN = _compile_run_pattern(r"\s\ufeff")  # a byte-order mark is preserved as whitespace
PRETOKENIZED_RUN = _compile_run_pattern(r"\s\ufeff\u200b")
TEXT_RUN = _compile_run_pattern(r"\s\ufeff\u200b", INVISIBLE_RANGES)


def split_at_whitespace(
    blocks: Iterable[str], source_name: str, run_pattern: re.Pattern[str] = PRETOKENIZED_RUN
) -> Iterator[TextSpan]:
    """Yield the runs of a text, each with its offset, line number and adjacent whitespace."""
    start, line_number = 0, 1
    for text in _align_blocks_to_runs(blocks, run_pattern):
        before = text[: first_run.start()] if (first_run := run_pattern.search(text)) else text
        start += len(before)
        line_number += _count_checked_line_breaks(before, source_name, line_number)
        for form, after in map(re.Match.groups, run_pattern.finditer(text, len(before))):
            yield TextSpan(form, start, line_number, after, before)
            start, before = start + len(form) + len(after), ""
            if after != " ":
                line_number += _count_checked_line_breaks(after, source_name, line_number)


def _count_checked_line_breaks(spaces: str, source_name: str, line_number: int) -> int:
    if len(spaces) > MAX_SPACES:
        raise InputError(
            f"{source_name}:{line_number}: at most {MAX_SPACES:,} spaces may be consecutive"
        )
    return count_line_breaks(spaces)


def _align_blocks_to_runs(blocks: Iterable[str], run_pattern: re.Pattern[str]) -> Iterator[str]:
    """Yield the same text in blocks that end just before a run, so that no run is split.

    Reading stops early at whitespace that exceeds `MAX_SPACES`, which the caller then rejects.
    """
    text = ""
    for block in blocks:
        text += block
        starts = [run.start() for run in run_pattern.finditer(text)]
        if len(starts) > 1:
            yield text[: starts[-1]]
            text = text[starts[-1] :]
        # longer than one run with maximal whitespace on both sides
        if len(text) > 2 * MAX_SPACES + _MAX_RUN_CHARACTERS:
            break
    yield text


def join_split_clusters(runs: Iterable[TextSpan], source_name: str) -> Iterator[TextSpan]:
    """Where the limit on a run's length splits a grapheme cluster, move the split to its end."""
    pending = None
    for run in runs:
        if pending:
            count = count_continuing_characters(pending.form, run.form)
            pending = pending._replace(form=pending.form + run.form[:count])
            if len(pending.form) > _MAX_RUN_CHARACTERS + MAX_SPACES:
                raise InputError(
                    f"{source_name}:{run.line}: at most {MAX_SPACES:,} consecutive combining "
                    "characters are allowed"
                )
            if count == len(run.form):
                run = pending._replace(after=run.after)
            else:
                yield pending
                run = run._replace(form=run.form[count:], start=run.start + count)
        if not (pending := None if run.after else run):
            yield run
    if pending:
        yield pending


def join_pretokenized_runs(runs: Iterable[TextSpan], source_name: str) -> Iterator[TextSpan]:
    """Yield the tokens of pretokenized text. A no-break space does not separate tokens."""
    pending = None
    for run in runs:
        if pending:
            run = pending._replace(form=pending.form + pending.after + run.form, after=run.after)
        if len(run.form) >= _MAX_RUN_CHARACTERS:
            raise InputError(
                f"{source_name}:{run.line}: a word must have under "
                f"{_MAX_RUN_CHARACTERS:,} characters"
            )
        if not (pending := run if run.after in _NON_SEPARATING_SPACES else None):
            yield run
    if pending:
        yield pending
