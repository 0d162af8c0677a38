"""A benchmark's corpora and options, and the files that it caches between runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import click

from experiments.benchmark.peers import environment
from experiments.corpus import Corpus


@dataclass(frozen=True)
class Workspace:
    directory: Path
    peers_directory: Path
    trees: Corpus
    roles: Corpus
    other_trees: Sequence[Corpus] = ()
    other_roles: Sequence[Corpus] = ()
    networks: Sequence[tuple[str, Path]] = ()  # each with the name of its corpus
    quick_options: str = ""
    scale: float = 1

    @cached_property
    def python(self) -> Path:
        """The interpreter that has spaCy and SuPar."""
        return environment.prepare_environment(
            self.peers_directory, environment.REQUIREMENTS, environment.SUPAR
        )

    @cached_property
    def udpipe_python(self) -> Path:
        return environment.prepare_environment(
            self.peers_directory / "udpipe", environment.UDPIPE_REQUIREMENTS
        )

    def get_path(self, subdirectory: str, name: str) -> Path:
        (self.directory / subdirectory).mkdir(parents=True, exist_ok=True)
        return self.directory / subdirectory / name

    def get_or_create(self, subdirectory: str, name: str, create: Callable[[Path], object]) -> Path:
        """Return a cached file or directory. On a miss, `create` writes it to a temporary path."""
        path = self.get_path(subdirectory, name)
        if not path.exists():
            click.echo(f"Creating {path}", err=True)
            create(temporary_path := path.with_name(f"unfinished.{name}"))
            temporary_path.rename(path)
        return path
