"""The learner interface: `Learner.fit` takes a `Task` and returns `Learned`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self

import attrs

from transparse.core.errors import OptionError
from transparse.core.learning_curve import LearningCurve
from transparse.core.normalization import Normalization
from transparse.core.options import NoOptions
from transparse.core.progress import Progress
from transparse.core.sentence import Sentence
from transparse.decoding.scorer_protocol import Scorer, StoredScorer
from transparse.systems.base import System
from transparse.systems.state_layout import Gold


@attrs.frozen
class Task:
    """The input of `Learner.fit`.

    Attributes:
        system: The transition system, fitted to the labels of `sentences`.
        sentences: The training corpus.
        gold: The encoded gold structure of each training sentence, as the oracle takes it.
        dev: The dev corpus. It may be empty unless the learner sets `needs_dev`.
        columns: The columns that the model reads.
        score_on_dev: Takes a scorer and a beam width, parses `dev`, and returns the scores by
            name. They are empty without a dev corpus.
        seed: The random seed.
        threads: The number of cores that the learner may use.
        progress: Receives messages (`log_message`) and progress (`track`).
        train_arguments: The arguments of `train` except `seed` and the options, for a checkpoint.
    """

    system: System
    sentences: list[Sentence]
    gold: list[Gold]
    dev: list[Sentence]
    columns: tuple[str, ...]
    score_on_dev: Callable[[Scorer, int], dict[str, float]]
    seed: int
    threads: int
    progress: Progress
    train_arguments: dict[str, Any] = attrs.Factory(dict)


@attrs.frozen
class JointTask:
    """The input of `Learner.fit_jointly`: consecutive stages that share one encoder.

    Attributes:
        tasks: One per stage, in order. Their sentences have the gold output of these stages.
        sentences: The training sentences that have the annotation of at least one stage.
        sentence_indices: For each task, the indices of its sentences in `sentences`.
        dev: The dev sentences of all stages.
        columns: The columns that the encoder reads. No stage predicts them for a later one.
        score_on_dev: Takes a scorer per stage and a beam width, runs `dev` through all stages,
            and returns the scores of each. They are empty for a stage without dev sentences.
    """

    tasks: tuple[Task, ...]
    sentences: list[Sentence]
    sentence_indices: tuple[list[int], ...]
    dev: list[Sentence]
    columns: tuple[str, ...]
    score_on_dev: Callable[[Sequence[Scorer], int], list[dict[str, float]]]

    @classmethod
    def from_task(cls, task: Task) -> Self:
        """Return the joint task of a single stage."""
        return cls(
            tasks=(task,),
            sentences=task.sentences,
            sentence_indices=(list(range(len(task.sentences))),),
            dev=task.dev,
            columns=task.columns,
            score_on_dev=lambda scorers, beam: [task.score_on_dev(scorers[0], beam)],
        )


@attrs.frozen
class Learned:
    """The result of `Learner.fit`.

    Attributes:
        scorer: The trained scorer.
        dev_scores: Its scores on dev. If empty, `train` computes them with greedy search.
        statistics: Counts about the run, such as epochs, for the model's metadata.
        options: Values to store instead of the options of the same name, such as a file's name
            instead of its path.
        was_interrupted: A signal stopped training, and `scorer` is the best so far.
        learning_curve: The dev score after each epoch. If None, a report fits subsets too.
    """

    scorer: Scorer
    dev_scores: dict[str, float] = attrs.Factory(dict)
    statistics: dict[str, int] = attrs.Factory(dict)
    options: dict[str, Any] = attrs.Factory(dict)
    was_interrupted: bool = False
    learning_curve: LearningCurve | None = None


class Learner(ABC):
    """The base class of training algorithms.

    Attributes:
        Options: The attrs class of the learner's options.
        Scorer: The class of the scorer that `fit` returns. It restores a plug-in's saved models.
        needs_dev: If true and the caller passes no dev corpus, `train` holds one out.
        trains_jointly: If true, a model of several stages comes from one call of `fit_jointly`.
            Otherwise `fit` trains each stage, on jackknifed output of the earlier ones.
    """

    Options: ClassVar[type] = NoOptions
    Scorer: ClassVar[type[StoredScorer]]
    needs_dev: ClassVar[bool] = False
    trains_jointly: ClassVar[bool] = False

    def __init__(self, system: type[System], options: Any) -> None:
        """Validate the options. This runs before any corpus is read.

        Args:
            system: The class of the transition system.
            options: An instance of `Options`.
        """
        self.options = options

    @classmethod
    def check_declarations(cls) -> None:
        """Reject a plug-in whose models could not be saved, before it trains one."""
        if not all(hasattr(getattr(cls, "Scorer", None), name) for name in ("store", "restore")):
            raise OptionError("it needs a `Scorer`, a class with `store` and `restore`")

    @classmethod
    def get_defaults_after_tagger(cls, system: type[System]) -> dict[str, Any]:
        """Return the options whose defaults differ for a last stage that reads predicted tags."""
        return {}

    def prepare(self, progress: Progress) -> None:  # noqa: B027 (an optional hook)
        """Load resources for `fit`, so that a failure comes before a corpus is read."""

    def columns(
        self, system: System, corpus: list[Sentence], allowed: tuple[str, ...], were_named: bool
    ) -> tuple[str, ...]:
        """Return the columns that the model will read.

        Args:
            system: The fitted transition system.
            corpus: The training sentences.
            allowed: The columns to choose from.
            were_named: True if the user named `allowed`; otherwise they are those of the corpus.
        """
        return allowed

    def get_resumed_normalization(self) -> Normalization | None:
        """Return the normalization of the checkpoint that this run resumes, if there is one."""
        return None

    @abstractmethod
    def fit(self, task: Task) -> Learned:
        """Train a scorer on `task`."""

    def fit_jointly(self, task: JointTask) -> list[Learned]:
        """If `trains_jointly`, train a `JointScorer` for each stage of `task`."""
        raise NotImplementedError
