"""The interfaces that the decoder, the model file and `explain` require of a scorer."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from transparse.core.jit import Floats, Ints, Mask
from transparse.core.sentence import Sentence
from transparse.systems.actions import BatchDerivations
from transparse.systems.base import System

Weights = dict[str, NDArray[Any]]  # a scorer's arrays by name, as the model file stores them


class Session(Protocol):
    """A scorer's state for one batch, including any state for each hypothesis of the beam.

    Each step calls `score_choices` for all hypotheses, then `score_labels` for those that add an
    arc. `reorder` is called whenever the set of hypotheses changes, also between those two.
    """

    def score_choices(
        self, states: Ints, state_indices: Ints, sentence_indices: Ints, legal: Mask
    ) -> Floats:
        """Score the choices of every hypothesis.

        Args:
            states: Configurations, of shape (state_count, field_count, width).
            state_indices: For each hypothesis, the index of its configuration in `states`.
            sentence_indices: For each hypothesis, the index of its sentence in the batch.
            legal: The legal choices, of shape (hypothesis_count, choice_count).

        Returns:
            Scores with the shape of `legal`. Those of illegal choices are ignored.
        """

    def score_labels(
        self, label_set: int, hypotheses: Ints, choices: Ints, heads: Ints, dependents: Ints
    ) -> Floats:
        """Score the labels of the arcs that some hypotheses add.

        Args:
            label_set: The index in `System.label_sets` that these arcs share.
            hypotheses: The indices of the hypotheses.
            choices: The choice that adds each arc.
            heads: The head of each arc.
            dependents: The dependent of each arc.

        Returns:
            Scores with one row per arc and one column per label of the set.
        """

    def reorder(self, parents: Ints) -> None:
        """Rearrange any per-hypothesis state.

        Args:
            parents: For each new hypothesis, the index of the old one that it continues.
        """


class DeferringSession(Session, Protocol):
    """A session that can also score labels after a greedy search; see `label_table`."""

    def score_deferred_labels(
        self, derivations: BatchDerivations, steps_by_set: Mapping[int, NDArray[np.intp]]
    ) -> list[Floats]:
        """Return `score_labels` of each label set, for the steps of `derivations` that it lists."""


class Scorer(Protocol):
    """A model, as the decoder sees it. It must be read-only, so that threads can share it."""

    @property
    def is_local(self) -> bool:
        """Whether scores are normalized over each step's legal actions before they are summed."""

    @property
    def batch_words(self) -> int:
        """The preferred number of words in a batch, padding included."""

    def start(self, sentences: Sequence[Sentence]) -> Session:
        """Return a session with one hypothesis for each of `sentences`."""


class StoredScorer(Scorer, Protocol):
    """A scorer that can be saved in a model file."""

    def store(self) -> tuple[dict[str, Any], Weights]:
        """Return a JSON-serializable description, and the weight arrays by name."""

    @classmethod
    def restore(
        cls, system: System, options: Any, description: dict[str, Any], weights: Weights
    ) -> Self:
        """Rebuild a scorer from the result of `store`.

        Args:
            system: The fitted system of the model.
            options: The learner's options.
            description: The first value that `store` returned.
            weights: The second value that `store` returned.

        Raises:
            ValueError: If any shape or index is invalid. The file is untrusted input.
        """


@runtime_checkable
class ExplainableScorer(Protocol):
    """The optional scorer method that `explain` uses to list features."""

    def compute_feature_contributions(
        self, sentence: Sentence, states: Ints, action: tuple[int, int], runner_up: tuple[int, int]
    ) -> list[tuple[str, float]]:
        """Return each feature's contribution to the margin of `action` over `runner_up`.

        Both actions are (choice, label) pairs that are legal in `states[0]`. The result is sorted
        by decreasing magnitude.
        """
