"""The command line: one module per command, each a thin wrapper of the Python API."""

import atexit
import gc
import logging
import sys
from io import TextIOWrapper
from typing import Any

import click

from transparse.cli.calibrate import calibrate
from transparse.cli.common import print_message
from transparse.cli.compile import compile_kernels
from transparse.cli.convert import convert
from transparse.cli.evaluate import evaluate
from transparse.cli.explain import explain
from transparse.cli.fetch import fetch
from transparse.cli.info import info
from transparse.cli.list import list_all
from transparse.cli.oracle import oracle
from transparse.cli.parse import parse
from transparse.cli.rank import rank
from transparse.cli.select_features import select_features
from transparse.cli.show import show
from transparse.cli.split import split
from transparse.cli.train import train
from transparse.core.errors import OptionError, TransparseError
from transparse.core.terminal_escaping import escape_terminal_text
from transparse.core.termination import exit_on_signals


class _CommandGroup(click.Group):
    """Reports the library's errors as click's: status 2 for options, and 1 for the others."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.ClickException as error:  # a TransparseError escapes its own message
            escaped = escape_terminal_text(error.message, multiline=True)
            error.message = escaped  # type: ignore[misc]
            raise
        except OptionError as error:
            raise click.UsageError(str(error)) from error
        except TransparseError as error:
            raise click.ClickException(str(error)) from error


@click.group(
    cls=_CommandGroup,
    commands=[
        train,
        parse,
        evaluate,
        show,
        explain,
        rank,
        oracle,
        info,
        list_all,
        calibrate,
        convert,
        split,
        fetch,
        select_features,
        compile_kernels,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="transparse")
def commands() -> None:
    """Train and run transition-based parsers of dependency trees and semantic roles."""


class _CompilationNoticeHandler(logging.Handler):
    """Prints one notice when numba first compiles a kernel."""

    def emit(self, record: logging.LogRecord) -> None:
        self.setLevel(logging.CRITICAL)  # ignore later records
        if not vars(record)["is_cache_writable"]:
            caching_note = (
                "on every run, because no cache directory is writable. "
                "Set NUMBA_CACHE_DIR to a writable directory"
            )
        elif not vars(record)["is_cacheable"]:
            caching_note = (
                "on every run, because a rule reads an object that can't be in a cache key"
            )
        else:
            caching_note = "and is cached for later runs"
        print_message(f"Compiling for this machine. It can take half a minute, {caching_note}.")


def main() -> None:
    """Run the command line, with the process-wide settings that a library must not change."""
    gc.set_threshold(100_000)  # sentences hold no cycles, so frequent collection is wasted
    atexit.register(_skip_final_garbage_collection)
    logger = logging.getLogger("transparse.compiling")
    logger.setLevel(logging.INFO)
    logger.addHandler(_CompilationNoticeHandler())
    if isinstance(sys.stdout, TextIOWrapper):  # some code pages can't encode the help
        sys.stdout.reconfigure(errors="replace")
    with exit_on_signals():
        commands(prog_name="transparse")


def _skip_final_garbage_collection() -> None:
    """Exempt all objects from the collection at exit, which costs a short parse 0.2 s or more."""
    if "triton" not in sys.modules:  # torch may import it, and it reports unfreed objects at exit
        gc.freeze()
