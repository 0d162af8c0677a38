"""How a process terminates on SIGINT, SIGTERM and SIGHUP.

The first signal raises KeyboardInterrupt in the main thread, so the stack unwinds and the process
exits with status 128 + the signal's number. Python can't raise an exception while a kernel runs,
so after a timeout a watchdog thread runs the registered cleanups and forces the same exit.

Only the command line installs the handlers. Child processes exit when their parent does.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, NoReturn, cast

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

_SIGNALS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_RESEND_DELAY_SECONDS = 0.1
_UNWIND_TIMEOUT_SECONDS = 1.0
_STDERR_DESCRIPTOR = 2

_cleanups: dict[object, Callable[[], object]] = {}
_timeout_disabled = threading.Event()


@contextmanager
def ensure_cleanup(cleanup: Callable[[], object]) -> Iterator[None]:
    """Call `cleanup` when the block ends, as `finally` would, and also before a forced exit.

    `cleanup` may be called twice, and from another thread.
    """
    key = object()
    _cleanups[key] = cleanup
    try:
        yield
    finally:
        cleanup()
        del _cleanups[key]  # last, so that a cleanup that a signal interrupts is repeated


def disable_exit_timeout() -> None:
    """Let the main thread unwind for as long as it needs, because it has a result to save.

    A second signal still forces the exit.
    """
    _timeout_disabled.set()


@contextmanager
def exit_on_signals() -> Iterator[None]:
    """Install the handlers for the rest of the process. An ignored signal stays ignored."""
    handler = _SignalHandler()
    try:
        handler.install()
        yield
    finally:
        # This replaces any exception: libraries wrap KeyboardInterrupt in errors of their own.
        if handler.signal_number:
            _run_cleanups()
            sys.exit(128 + handler.signal_number)


class _SignalHandler:
    def __init__(self) -> None:
        self.signal_number = 0  # of the first signal received
        self.previous_unraisable_hook = sys.unraisablehook

    def install(self) -> None:
        # The interpreter's C handler writes to this pipe even while the main thread is in a kernel.
        reader, writer = os.pipe()
        os.set_blocking(writer, False)
        signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
        threading.Thread(target=_run_watchdog, args=(reader,), daemon=True).start()
        sys.unraisablehook = self.handle_unraisable
        for number in _SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, self.handle_signal)

    def handle_signal(self, number: int, frame: object) -> None:
        if self.signal_number:  # shells and wrappers repeat signals, which must not abort cleanup
            return
        self.signal_number = number
        if signal.Signals(number).name == "SIGHUP":  # writes to a closed terminal raise OSError
            os.dup2(os.open(os.devnull, os.O_WRONLY), _STDERR_DESCRIPTOR)
        raise KeyboardInterrupt

    def handle_unraisable(self, unraisable: "sys.UnraisableHookArgs") -> None:
        """Python discards an exception that is raised in a finalizer or in a callback from C."""
        if self.signal_number and unraisable.exc_type is KeyboardInterrupt:
            _force_exit(self.signal_number)
        self.previous_unraisable_hook(unraisable)


def _run_watchdog(reader: int) -> None:
    number = _wait_for_signal(reader)
    time.sleep(_RESEND_DELAY_SECONDS)
    if sys.platform != "win32":
        # A blocking call in the main thread misses a signal that came just before it started, or
        # that the operating system delivered to another thread.
        signal.pthread_kill(cast(int, threading.main_thread().ident), number)
    time.sleep(_UNWIND_TIMEOUT_SECONDS)
    if _timeout_disabled.is_set():
        _discard_pending_signals(reader)  # they are duplicates of the first
        _wait_for_signal(reader)
    _force_exit(number)


def _discard_pending_signals(reader: int) -> None:
    os.set_blocking(reader, False)
    with suppress(BlockingIOError):
        while True:
            os.read(reader, 1)
    os.set_blocking(reader, True)


def _wait_for_signal(reader: int) -> int:
    while (number := os.read(reader, 1)[0]) not in _SIGNALS:
        pass
    return number


def _run_cleanups() -> None:
    for cleanup in reversed(list(_cleanups.values())):
        with suppress(Exception):  # the process must exit regardless
            cleanup()


def _force_exit(signal_number: int) -> NoReturn:
    _run_cleanups()
    os._exit(128 + signal_number)


def ignore_sigint() -> None:
    """For a child process: Ctrl-C reaches the whole process group, and the parent handles it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def exit_with_parent(parent_pipe: "Connection") -> None:
    """Make a child process exit when its parent does, even if the parent gets SIGKILL.

    `parent_pipe` is the read end of a pipe whose write end only the parent holds.
    """

    def wait_for_eof() -> None:
        with suppress(EOFError, OSError):
            parent_pipe.recv_bytes()
        os._exit(1)

    ignore_sigint()
    threading.Thread(target=wait_for_eof, daemon=True).start()
