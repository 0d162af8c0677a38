"""The interface between a kind of output, such as trees, and the rest of the package.

To add a kind of output, write one subclass of `System` that implements the abstract members here
and `System.fit`, as `TreeSystem` and `RoleSystem` do. Training, decoding and
inference call these members, and test only the capability flags, such as `reads_text`.

Scoring and drawing files involves no system, so it supports only the built-in kinds:
`evaluation/scores.py` scores them, and `evaluation/structures.py` describes their arcs for
error analysis and `display/`. The commands `oracle` and `evaluate --system` print the result of
`score_corpus` for any kind.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterable, Sequence
from random import Random
from typing import ClassVar, NamedTuple, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from transparse.core.errors import OptionError
from transparse.core.progress import Progress
from transparse.core.sentence import BLANK, TAG_COLUMNS, Sentence
from transparse.evaluation import evaluate
from transparse.systems.actions import Arc, BatchDerivations
from transparse.systems.state_layout import Row

Probabilities = NDArray[np.float64]  # one per arc
ArcChecker = Callable[[int, int], bool]  # whether the arc (head, dependent) is correct
# For each sentence of a corpus, the ID of the first word that lacks some annotation, or 0.
GapFinder = Callable[[list[Sentence]], Iterable[int]]


class ConstrainedParse(NamedTuple):
    """The three versions of a sentence that is parsed with fixed arcs."""

    source: Sentence  # the input, with its partial annotation
    searched: Sentence  # the result of `annotate`
    restored: Sentence  # the result of `restore_fixed_annotation`


class OutputInterface(ABC):
    output_structure: ClassVar[str]  # a plural noun, for messages and for `evaluate(only=...)`
    target_column: ClassVar[str]  # the column that a training corpus must have
    metric: ClassVar[str]  # the key of `score_corpus` that selects the best model
    overwritten_by: ClassVar[tuple[str, ...]] = ()  # other structures whose systems replace it
    reads_text: ClassVar[bool] = False  # if true, it is a `TokenSystem`, and passes sentences on
    has_confidence: ClassVar[bool] = False  # if true, implement the methods under "Confidence"
    accepts_given_predicates: ClassVar[bool] = False  # if true, implement `with_given_predicates`

    sample_file: ClassVar[str] = "ro-train.conllu"  # in `sample/`; the default training corpus
    corpus_url: ClassVar[str] = "https://universaldependencies.org"  # a source of real corpora

    # Conversion between sentences and arcs

    @property
    @abstractmethod
    def predicted_columns(self) -> tuple[str, ...]:
        """The columns that `annotate` overwrites."""

    @property
    def predicted_tag_columns(self) -> tuple[str, ...]:
        """Those of the `predicted_columns` that another model can read as input."""
        return tuple(name for name in self.predicted_columns if name in TAG_COLUMNS)

    @abstractmethod
    def get_gold_arcs(self, sentence: Sentence) -> list[Arc]:
        """Return the arcs that the oracle builds for an annotated sentence."""

    @abstractmethod
    def annotate(
        self, sentences: Sequence[Sentence], derivations: BatchDerivations
    ) -> list[Sentence]:
        """Return copies of `sentences` with the structures that `derivations` build."""

    def with_earlier_columns(self, columns: Container[str]) -> Self:
        """Return the system for a stage whose input has `columns` from the stages before it."""
        return self

    def clear_predictions(self, sentence: Sentence, given_predicates: bool = False) -> Sentence:
        """Return `sentence` without the annotation that a parse would replace."""
        blank_columns = dict.fromkeys(self.predicted_columns, (BLANK,) * len(sentence))
        return attrs.evolve(sentence, columns={**sentence.columns, **blank_columns})

    def select_viewer_columns(self, sentence: Sentence) -> Sentence:
        """Return `sentence` as the derivation viewer shows it before the first action."""
        return sentence

    # Parsing with fixed annotation. The first two are required if `keeps_arcs_by` is set.

    def get_fixed_arcs(self, sentence: Sentence) -> list[Arc]:
        """Return the arcs of a partly annotated sentence that a search must keep."""
        raise NotImplementedError

    def restore_fixed_annotation(self, parsed: Sentence, source: Sentence) -> Sentence:
        """Return the result of such a search, with the annotation of `source` copied exactly."""
        raise NotImplementedError

    def with_given_predicates(self) -> Self:
        """Return a copy that takes its predicates from the input."""
        raise OptionError("only a model of semantic roles can be given predicates")

    # Training corpora

    @classmethod
    @abstractmethod
    def is_annotated(cls, sentence: Sentence) -> bool:
        """Whether `sentence` has any of the annotation that the system predicts."""

    @classmethod
    def get_gap_finders(cls) -> dict[str, GapFinder]:
        """Return the checks for partial annotation. Each key completes "Skipped 3 sentences"."""
        return {}

    @classmethod
    def drop_sparse_columns(
        cls, corpus: list[Sentence], corpus_name: str, progress: Progress
    ) -> list[Sentence]:
        """Return `corpus` without the optional columns that most of its sentences lack."""
        return corpus

    @classmethod
    def adapt_dev_corpus(cls, dev: list[Sentence], corpus: list[Sentence]) -> list[Sentence]:
        """Return `dev` as it is scored for a model of `corpus`, or raise InputError."""
        return dev

    def get_training_warnings(
        self, sentences: Sequence[Sentence], gold: Sequence[list[Arc]]
    ) -> list[str]:
        """Return messages about how the corpus was converted to the arcs `gold`."""
        return []

    # Evaluation

    @classmethod
    def score_corpus(
        cls, gold: Iterable[Sentence], predicted: Iterable[Sentence]
    ) -> dict[str, float]:
        """Return scores in percent, including `metric`. Override this for a new output."""
        return evaluate(gold, predicted, only=cls.output_structure)

    def is_exact_match(self, gold: Sentence, predicted: Sentence) -> bool:
        """Whether `predicted` has exactly the structure of `gold`."""
        return all(gold.column(name) == predicted.column(name) for name in self.predicted_columns)

    # Confidence

    def create_arc_checker(self, gold: Sentence, predicted: Sentence) -> ArcChecker:
        """Return a predicate for the arcs of the derivation that built `predicted`."""
        raise NotImplementedError

    def adjust_fixed_arc_confidence(
        self,
        probabilities: Probabilities,
        arcs: BatchDerivations,
        parses: Sequence[ConstrainedParse],
    ) -> Probabilities:
        """Return a copy with 1 for arcs fixed with their label, and NaN for replaced arcs."""
        raise NotImplementedError

    def annotate_confidence(
        self, sentences: Sequence[Sentence], arcs: BatchDerivations, probabilities: Probabilities
    ) -> list[Sentence]:
        """Return copies of `sentences` with the `probabilities` of `arcs` in MISC."""
        raise NotImplementedError

    # Support for `transparse.testing.check_system`

    @classmethod
    @abstractmethod
    def create_random_sentence(cls, random: Random, length: int, many_roots: bool) -> Sentence:
        """Return a sentence with a random structure that the oracle can rebuild."""

    def sample_partial_annotation(self, sentence: Sentence, random: Random) -> Sentence:
        """Return `sentence` with a random subset of its annotation, to be used as fixed arcs."""
        return sentence

    def find_structure_error(
        self, sentence: Sentence, arcs: Sequence[tuple[int, int]], c: Row
    ) -> str:
        """Return why the final state `c` with `arcs` (head, dependent) is ill-formed, or ""."""
        return ""

    def format_annotation(self, sentence: Sentence) -> str:
        """Return the gold structure of `sentence`, for an error message."""
        return str(sentence.column(self.target_column))

    def with_exact_costs(self) -> Self:
        """Return the variant of this system for which `cost` must agree with brute force."""
        return self
