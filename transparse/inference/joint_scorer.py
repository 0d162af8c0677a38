"""The interface of scorers that share one encoder across consecutive stages."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import Any, Protocol, Self

from transparse.core.sentence import Sentence
from transparse.decoding.scorer_protocol import Scorer, StoredScorer, Weights
from transparse.systems.base import System


class SharedEncoder(Protocol):
    def encode(self, sentences: Sequence[Sentence]) -> Any:
        """Return the encoding of a batch, which only `JointScorer.with_encoding` interprets."""


class JointScorer(StoredScorer, Protocol):
    """One stage's scorer, from a learner that `trains_jointly`. It also works on its own."""

    @property
    def shared_encoder(self) -> SharedEncoder:
        """The same object in all scorers that were trained together."""

    def with_encoding(self, sentences: Sequence[Sentence], encoding: Any) -> Scorer:
        """Return a scorer that takes the encoding of `sentences[i]` from row i of `encoding`.

        Its `start` receives any subset of these objects, in any order.
        """

    @classmethod
    def store_jointly(cls, scorers: Sequence[Self]) -> tuple[dict[str, Any], Weights]:
        """As `store`, for the encoder and the parts that are specific to `scorers`."""

    @classmethod
    def restore_jointly(
        cls, systems: Sequence[System], options: Any, description: dict[str, Any], weights: Weights
    ) -> list[Self]:
        """As `restore`, with one scorer per system."""


def group_by_encoder[T](stages: Iterable[T], get_scorer: Callable[[T], Scorer]) -> list[list[T]]:
    """Split `stages` into runs whose scorers share an encoder. Any other stage is its own run."""

    def get_group_key(stage: T) -> object:
        encoder = getattr(get_scorer(stage), "shared_encoder", None)
        return object() if encoder is None else id(encoder)

    return [list(group) for _, group in groupby(stages, get_group_key)]
