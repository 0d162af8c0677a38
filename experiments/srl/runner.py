"""Training and parsing through the command line, with cached results and resumable runs."""

import hashlib
import shlex
import subprocess
import sys
import tomllib
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import click

import transparse
from experiments.corpus import Corpus
from transparse.core.signatures import compute_file_digest


@dataclass(frozen=True)
class CachedModel:
    corpus: Corpus
    path: Path

    def parse_split(self, split: str, beam: int) -> Path:
        source = self.corpus.get_path(split)
        path = self.path.with_name(f"{split}-{_compute_run_id([str(source)])}-beam{beam}.conll09")
        if not path.exists() or path.stat().st_mtime < self.path.stat().st_mtime:
            _run_transparse("parse", self.path, source, "--beam", str(beam), "-o", path)
        return path

    def evaluate_split(self, split: str, beam: int) -> dict[str, float]:
        gold, parsed = map(
            transparse.read, (self.corpus.get_path(split), self.parse_split(split, beam))
        )
        return transparse.evaluate(gold, parsed, only="roles")


@dataclass(frozen=True)
class ExperimentRunner:
    work_directory: Path
    flags: tuple[str, ...]  # the user's, for `transparse train`
    beam: int
    bert: str | None
    seed_count: int
    trained_paths: set[Path] = field(default_factory=set)

    def get_model(
        self, corpus: Corpus, *flags: str, bert: bool = False, seed: int = 1
    ) -> CachedModel:
        """Train or reuse a model. Tables that need the same arguments share one."""
        if bert and not (self.bert or _has_configured_bert(self.flags)):
            raise click.UsageError("name a transformer with --bert, or a config that has one")
        bert_flags = ["--bert", self.bert] if self.bert else []
        transformer_flags = bert_flags if bert else ["--bert", "", "--no-fine-tune"]
        arguments = [
            str(corpus.get_path("train")),
            "--dev",
            str(corpus.get_path("dev")),
            *self.flags,
        ]
        arguments += [*flags, *transformer_flags, "--seed", str(seed)]
        path = self.work_directory / f"{corpus.name}-{_compute_run_id(arguments)}" / "model"
        if path not in self.trained_paths and not _is_finished(path):
            self.trained_paths.add(path)  # under a time budget, all rows must see the same model
            path.parent.mkdir(parents=True, exist_ok=True)
            _run_transparse("train", "--system", "srl-pointer", *arguments, "--resume", "-o", path)
        if not _is_finished(path):
            click.echo(
                f"{path} is unfinished, and its scores will change if training resumes.", err=True
            )
        return CachedModel(corpus, path)


def _has_configured_bert(flags: tuple[str, ...]) -> bool:
    tokens = [part for flag in flags for part in flag.split("=", 1)]
    for flag, config in pairwise(tokens):
        if flag == "--config":
            if not Path(config).is_file():
                return True  # every bundled config names a transformer
            return bool(tomllib.loads(Path(config).read_text("utf-8-sig")).get("bert"))
    return False


def _is_finished(model_path: Path) -> bool:
    return (
        model_path.exists()
        and transparse.load(model_path, device="cpu").info()["training"]["finished"]
    )


def _compute_run_id(arguments: list[str]) -> str:
    """Files are hashed by content, so that a changed corpus or config starts a new run."""
    digest = hashlib.sha256()
    for token in (part for argument in arguments for part in argument.split("=", 1)):
        if Path(token).is_file():
            token = compute_file_digest(Path(token))
        digest.update(f"{token}\0".encode())
    return digest.hexdigest()[:12]


def _run_transparse(*arguments: str | Path) -> None:
    command_line = shlex.join(["transparse", *map(str, arguments)])
    click.echo(command_line, err=True)
    with subprocess.Popen([sys.executable, "-m", "transparse", *arguments]) as child:
        try:
            status = child.wait()
        except KeyboardInterrupt:
            child.wait()  # it also received SIGINT, and is saving its model
            raise
    if status:
        raise click.ClickException(f"`{command_line}` ended with status {status}")
