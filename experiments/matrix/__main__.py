"""The matrix's command line."""

import math
import time
from itertools import product
from pathlib import Path
from statistics import median

import click

import transparse
from experiments.benchmark.peers.peer_jobs import create_spacy_job, create_supar_job
from experiments.benchmark.workspace import Workspace
from experiments.corpus import DATA_DIRECTORY, DIRECTORY_TYPE, Corpus, find_corpus
from experiments.markdown import Row, format_markdown
from transparse.inference.derivation import resolve_system_class


@click.command(context_settings={"show_default": True})
@click.option(
    "--trees", type=DIRECTORY_TYPE, default=DATA_DIRECTORY / "trees/wo_wtb", help="The tree corpus."
)
@click.option(
    "--roles", type=DIRECTORY_TYPE, default=DATA_DIRECTORY / "srl/en_ewt", help="The role corpus."
)
@click.option("--system", "systems", multiple=True, help="Restrict to this. Repeatable.")
@click.option("--learner", "learners", multiple=True, help="Restrict to this. Repeatable.")
@click.option(
    "--work",
    "work_directory",
    type=DIRECTORY_TYPE,
    default="build/matrix",
    help="The model directory.",
)
@click.option("--threads", type=int, help="For training.  [default: all]")
@click.option("--words", "word_count", default=50_000, help="Words to parse in each timed run.")
@click.option("--repeats", type=click.IntRange(min=1), default=3, help="Timed runs per parser.")
@click.option(
    "--peers", "peers_directory", type=DIRECTORY_TYPE, help="Time spaCy and SuPar, installed here."
)
def main(
    trees: Path,
    roles: Path,
    systems: tuple[str, ...],
    learners: tuple[str, ...],
    work_directory: Path,
    threads: int | None,
    word_count: int,
    repeats: int,
    peers_directory: Path | None,
) -> None:
    """Print the test accuracy and the speed of each system with each learner, plug-ins included.

    A corpus is a directory with train.*, dev.* and test.* files. A second run reuses the models.
    """
    components, directories = transparse.available(), {"trees": trees, "roles": roles}
    systems = systems or tuple(
        name
        for name in components["systems"]
        if resolve_system_class(name).output_structure in directories
    )
    pairs = []
    for system, learner in product(systems, learners or components["learners"]):
        corpus = find_corpus(directories[resolve_system_class(system).output_structure])
        pairs.append(_SystemLearnerPair(system, learner, corpus, work_directory, threads))
    peer_jobs = []
    if peers_directory:
        corpus = find_corpus(trees)
        workspace = Workspace(work_directory, peers_directory, trees=corpus, roles=corpus)
        peer_jobs = [
            create_spacy_job(workspace, corpus),
            create_supar_job(workspace, corpus, "trees"),
        ]
    runs: dict[str, list[float]] = {peer.name: [] for peer in peer_jobs}
    for _ in range(repeats):  # interleaved, so that load changes affect all equally
        for pair in pairs:
            pair.measure_speed(word_count)
        for peer in peer_jobs:
            runs[peer.name].append(peer.input_file.word_count / peer.run().seconds)
    speeds = {name: median(run_speeds) for name, run_speeds in runs.items()}
    click.echo(format_markdown([pair.create_row(speeds) for pair in pairs]))
    for name, speed in speeds.items():
        click.echo(f"{name}'s tree parser: {speed:,.0f} words/s", err=True)


class _SystemLearnerPair:
    def __init__(
        self, system: str, learner: str, corpus: Corpus, work_directory: Path, threads: int | None
    ) -> None:
        self.path, self.corpus = work_directory / f"{corpus.name}.{system}.{learner}.model", corpus
        self.speeds: list[float] = []
        if not self.path.exists():
            work_directory.mkdir(parents=True, exist_ok=True)
            train, dev = (transparse.read(corpus.get_path(split)) for split in ("train", "dev"))
            transparse.train(
                train, system=system, learner=learner, dev=dev, threads=threads, verbose=True
            ).save(self.path)
        self.parser = transparse.load(self.path)
        self.test = list(transparse.read(corpus.get_path("test")))
        self.scores = transparse.evaluate(self.test, self.parser.pipe(self.test))  # also a warm-up

    def measure_speed(self, word_count: int) -> None:
        test_word_count = sum(map(len, self.test))
        copies, start = math.ceil(word_count / test_word_count), time.perf_counter()
        for _ in self.parser.pipe(self.test * copies, threads=1):
            pass
        self.speeds.append(test_word_count * copies / (time.perf_counter() - start))

    def create_row(self, peer_speeds: dict[str, float]) -> Row:
        metadata, speed = self.parser.info(), median(self.speeds)
        return {
            "System": metadata["system"],
            "Learner": metadata["learner"],
            "Corpus": self.corpus.name,
            "LAS or F1": self.scores[self.parser.system.metric],
            "Words/s": int(round(speed, -2)),
            **{
                f"Against {name}": f"{speed / peer_speed:.1f}×"
                for name, peer_speed in peer_speeds.items()
            },
            "Model MB": f"{self.path.stat().st_size / 1e6:.1f}",
        }


if __name__ == "__main__":
    main()
