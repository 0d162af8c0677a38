"""Per-epoch results, and the early-stopping and plateau criteria computed from them."""

import json
from collections.abc import Iterator

import attrs

from transparse.core.file_io import PathLike, open_atomic_write


@attrs.frozen
class EpochRecord:
    """The field names are keys in checkpoints and training logs."""

    epoch: int
    loss: float  # per word
    rate: float  # the learning rate at the end of the epoch
    seconds: float
    dev: dict[str, float]
    words: int  # the number of words trained on
    # With a shared encoder, `dev` is of the last stage, and these are the other stages' scores.
    earlier_stages: list[dict[str, float]] = attrs.Factory(list)


@attrs.frozen
class TrainingHistory:
    metric: str
    epochs: list[EpochRecord]

    @property
    def best(self) -> EpochRecord:
        """The epoch with the highest dev score; ties go to the latest."""
        return max(reversed(self.epochs), key=lambda epoch: epoch.dev[self.metric])

    def count_epochs_without_improvement(self) -> Iterator[int]:
        """Yield the count after each epoch. Epochs before the first nonzero score count as 0."""
        best_score, epoch_count = 0.0, 0
        for epoch in self.epochs:
            score = epoch.dev[self.metric]
            epoch_count = epoch_count + 1 if score <= best_score and best_score else 0
            best_score = max(best_score, score)
            yield epoch_count

    def count_plateaus(self, plateau_length: int) -> int:
        return sum(
            epoch_count > 0 and epoch_count % plateau_length == 0
            for epoch_count in self.count_epochs_without_improvement()
        )

    def should_stop_early(self, patience: int) -> bool:
        return 0 < patience <= [0, *self.count_epochs_without_improvement()][-1]

    def write_log(self, path: PathLike) -> None:
        """Rewrite the whole file, so that a resumed run's log has each epoch once."""
        with open_atomic_write(path) as stream:
            stream.writelines(
                f"{json.dumps(attrs.asdict(epoch))}\n".encode() for epoch in self.epochs
            )
