"""The configuration of one stage's training, validated before any corpus is read."""

from collections.abc import Sequence
from typing import Any, Self

import attrs

from transparse.core.errors import OptionError
from transparse.core.normalization import Normalization
from transparse.core.options import build_options, get_persisted_options, validate_integer
from transparse.core.progress import Progress, create_progress
from transparse.inference import registry
from transparse.inference.batch_scheduler import resolve_thread_count
from transparse.inference.input_validation import parse_column_names
from transparse.systems.base import System
from transparse.training.learner import Learner


@attrs.frozen
class TrainingConfig:
    system_name: str
    learner_name: str
    system_class: type[System]
    learner: Learner
    system_options: Any
    learner_options: Any
    requested_columns: tuple[str, ...] | None  # None reads the columns that the corpus has
    seed: int
    threads: int
    progress: Progress
    language: str | None = None
    normalization: Normalization | None = None  # None chooses one from the corpus
    filled_columns: frozenset[str] = frozenset()  # predicted by earlier, separately trained stages
    train_arguments: dict[str, Any] = attrs.Factory(dict)  # see `Task`

    @classmethod
    def from_options(
        cls,
        system: str,
        learner: Any,
        *,
        columns: Sequence[str] | None = None,
        seed: int = 1,
        threads: int | None = None,
        verbose: bool = False,
        **options: Any,
    ) -> Self:
        """Return the config of a stage whose system or learner declares each of `options`."""
        system_entry = registry.SYSTEMS.get_entry(system)
        estimators = [] if isinstance(learner, str | None) else [learner]
        learner_name = registry.SKLEARN if estimators else learner or system_entry.learner
        learner_entry = registry.LEARNERS.get_entry(learner_name)
        option_classes = system_entry.options, learner_entry.options
        system_fields, learner_fields = map(attrs.fields_dict, option_classes)
        if shared_names := system_fields.keys() & learner_fields:
            raise OptionError(
                f"{system} and {learner_name} both have an option {min(shared_names)}; rename one"
            )
        system_options, learner_options = build_options(
            option_classes, options, f"{system} with {learner_name}"
        )
        system_class = system_entry.load()
        if system_class.learners and learner_name not in system_class.learners:
            raise OptionError(f"{system} needs the learner {' or '.join(system_class.learners)}")
        return cls(
            system_name=system,
            learner_name=learner_name,
            system_class=system_class,
            system_options=system_options,
            learner_options=learner_options,
            requested_columns=None if columns is None else parse_column_names(columns),
            seed=validate_integer("seed", seed, 0, 2**31 - 1),
            threads=resolve_thread_count(threads),
            progress=create_progress(verbose),
            learner=learner_entry.load()(system_class, learner_options, *estimators),
        )

    def get_model_options(self) -> dict[str, Any]:
        """Return the system's and the learner's options that a model file stores."""
        return get_persisted_options(self.system_options) | get_persisted_options(
            self.learner_options
        )

    def with_file_suffix(self, suffix: str) -> Self:
        """Return a copy with `suffix` appended to the options `checkpoint` and `log`.

        Otherwise an auxiliary model, such as a teacher, would overwrite the final model's files.
        """
        paths = {
            name: path + suffix
            for name in ("checkpoint", "log")
            if (path := str(getattr(self.learner_options, name, "") or ""))
        }
        return self.with_learner_options(**paths)

    def with_learner_options(self, **values: Any) -> Self:
        if not values:
            return self
        options = attrs.evolve(self.learner_options, **values)
        learner = type(self.learner)(self.system_class, options)
        return attrs.evolve(self, learner_options=options, learner=learner)
