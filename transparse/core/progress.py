"""Progress messages and progress bars on standard error."""

__lazy_modules__ = ["rich.console", "rich.progress"]

import sys
import time
from collections.abc import Callable, Iterator, Sequence, Sized
from contextlib import contextmanager

import rich.console
import rich.progress

from transparse.core.terminal_escaping import escape_terminal_text
from transparse.core.termination import ensure_cleanup

ProgressCallback = Callable[[float], None]

_MIN_LOG_INTERVAL_SECONDS = 10


class Progress:
    """Reports the progress of long operations. This base class, the default, prints nothing."""

    def log_message(self, text: str) -> None:
        """Report `text` as one message."""

    @contextmanager
    def track(self, title: str, total: float | None) -> Iterator[ProgressCallback]:
        """Track an operation for the duration of a `with` block.

        Args:
            title: The name of the operation.
            total: The total amount of work, or None if it is unknown.

        Yields:
            A function to call with the amount of work completed since its previous call.
        """
        yield lambda amount: None


class PlainProgress(Progress):
    """Prints a status line periodically, for output that is not a terminal."""

    def log_message(self, text: str) -> None:
        print(escape_terminal_text(text, multiline=True), file=sys.stderr, flush=True)

    @contextmanager
    def track(self, title: str, total: float | None) -> Iterator[ProgressCallback]:
        start_time = last_log_time = time.monotonic()
        completed = 0.0

        def advance(amount: float) -> None:
            nonlocal completed, last_log_time
            completed, now = completed + amount, time.monotonic()
            elapsed_seconds = now - start_time
            if now - last_log_time < max(_MIN_LOG_INTERVAL_SECONDS, elapsed_seconds / 20):
                return
            last_log_time, elapsed = now, format_duration(elapsed_seconds)
            if not total:
                status = f"{completed:,.0f} in {elapsed}"
            elif not completed:
                status = f"{elapsed} so far"
            else:
                remaining = format_duration(elapsed_seconds * max(total - completed, 0) / completed)
                status = f"{completed / total:.0%} in {elapsed}, about {remaining} left"
            self.log_message(f"{title}: {status}")

        yield advance


class TerminalProgress(PlainProgress):
    """Shows a progress bar below the messages."""

    @contextmanager
    def track(self, title: str, total: float | None) -> Iterator[ProgressCallback]:
        status = "{task.percentage:.0f}%" if total else "{task.completed:,.0f}"
        columns: list[str | rich.progress.ProgressColumn] = [
            title,
            rich.progress.BarColumn(),
            status,
        ]
        columns += [rich.progress.TimeRemainingColumn(), "left"] if total else []
        with (
            rich.progress.Progress(
                *columns,
                console=rich.console.Console(stderr=True),
                transient=True,
                redirect_stdout=False,
                speed_estimate_period=600,
            ) as bar,
            ensure_cleanup(bar.live.stop),
        ):
            task_id = bar.add_task(title, total=total)
            yield lambda amount: bar.advance(task_id, amount)


def create_progress(verbose: bool) -> Progress:
    if not verbose:
        return Progress()
    return TerminalProgress() if sys.stderr.isatty() else PlainProgress()


def format_corpus_size(sentences: Sequence[Sized]) -> str:
    word_count = sum(map(len, sentences))
    return f"{format_count(len(sentences), 'sentence')}, {format_count(word_count, 'word')}"


def format_duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def format_count(count: int, noun: str) -> str:
    """Return `1 sentence` or `1,200 sentences`."""
    return f"{count:,} {noun}{'s' * (count != 1)}"
