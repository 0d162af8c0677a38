"""The arguments of `train`, validated and distributed to the stages before any corpus is read."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, Self

import attrs

from transparse.core.errors import InputError, OptionError, format_unknown_name_message
from transparse.core.options import validate_integer
from transparse.core.options.linear import FORMAT_1_DEFAULTS
from transparse.core.progress import create_progress
from transparse.core.sentence import TAG_COLUMNS, Sentence, validate_sentences
from transparse.formats import parse_language_code
from transparse.inference import registry
from transparse.inference.batch_scheduler import resolve_thread_count
from transparse.inference.input_validation import parse_column_names
from transparse.inference.parser import Parser
from transparse.systems.base import System
from transparse.systems.stage_order import check_stage_order
from transparse.training.config import TrainingConfig
from transparse.training.neural.torchrun_environment import get_process_ranks
from transparse.training.stage_arguments import (
    SystemNames,
    get_learner_name,
    parse_system_names,
    split_by_system,
)
from transparse.training.unlabeled_text import UnlabeledText

TEACHER_SUFFIX = ".first"  # of the self-training teacher's checkpoint and log

_TAGGER, _TOKENIZER = "tagger", "tokenizer"  # the systems that `with_tagger` adds
_TOKENIZERS = ("learned", "rules")
_DEFAULT_FOLD_COUNT = 5
_DEFAULT_SELF_TRAINING_FRACTION = 0.5

type _Systems = dict[str, type[System]]  # by name, in stage order


@attrs.frozen
class SelfTrainingConfig:
    unlabeled: list[Sentence] | UnlabeledText
    teacher: Parser | None  # None trains one on the treebank
    word_fraction: float  # how much of `unlabeled` to add


@attrs.frozen
class PipelineConfig:
    stages: list[TrainingConfig]
    # So many stages are trained separately and jackknifed. The others are trained together.
    jackknifed_count: int
    fold_count: int
    tokenizer: TrainingConfig | None
    requires_tokenizer: bool  # if false, a corpus without spacing gets the rules
    self_training: SelfTrainingConfig | None
    measures_size_curves: bool

    def with_fields(self, **fields: Any) -> Self:
        """Return a copy in which every stage and the tokenizer have the values `fields`."""
        return attrs.evolve(
            self,
            stages=[attrs.evolve(stage, **fields) for stage in self.stages],
            tokenizer=self.tokenizer and attrs.evolve(self.tokenizer, **fields),
        )

    def with_format_1_defaults(self) -> Self:
        stages = [
            stage.with_learner_options(**FORMAT_1_DEFAULTS.get(stage.learner_name, {}))
            for stage in self.stages
        ]
        return attrs.evolve(self, stages=stages)


def validate_config(
    system: SystemNames,
    learner: Any,
    *,
    columns: Any,
    language: str | None,
    with_tagger: bool,
    tokenizer: str | None,
    tagger_learner: str | None,
    tagger_folds: int | None,
    self_train: Iterable[Sentence] | UnlabeledText | None,
    teacher: Parser | None,
    self_train_share: float | None,
    learning_curves: bool,
    seed: int,
    threads: int | None,
    verbose: bool,
    **options: Any,
) -> PipelineConfig:
    """Validate the arguments of `train`, and return them as a config."""
    ranks = get_process_ranks()  # under torchrun, processes share the cores and only one logs
    threads = ranks.divide_threads(resolve_thread_count(threads))
    create_config = partial(TrainingConfig.from_options, seed=seed, threads=threads)
    names = parse_system_names(system)
    if not isinstance(with_tagger, bool):
        raise OptionError(f"with_tagger must be true or false, not {with_tagger!r}")
    if not isinstance(language, str | None):
        raise OptionError(f"language must be a code such as ro, not {language!r}")
    language = None if language is None else parse_language_code(language)
    if self_train is None and (teacher, self_train_share) != (None, None):
        raise OptionError("teacher and self_train_share require --self-train")
    systems, tokenizer_system = _resolve_systems(names, with_tagger, tokenizer)
    if (tagger_learner is not None and not _find_tagger(systems)) or (
        tagger_folds is not None and len(systems) == 1
    ):
        raise OptionError("tagger_learner and tagger_folds require --with-tagger")
    fold_count = _DEFAULT_FOLD_COUNT if tagger_folds is None else tagger_folds
    fold_count = validate_integer("tagger_folds", fold_count, 2, 100)
    self_training = None
    if self_train is not None:
        self_training = _validate_self_training(systems, self_train, teacher, self_train_share)

    learner_name = get_learner_name(system, learner)
    learner = learner_name if isinstance(learner, str | None) else learner
    learner_class = registry.LEARNERS.get_entry(learner_name).load()
    is_joint = learner_class.trains_jointly
    stage_columns = _distribute_columns(columns, systems, names)
    # A tagger with a learner of its own takes none of the options.
    tagger = _find_tagger(systems)
    has_own_learner = tagger_learner is not None or (
        _reads_input_tags(stage_columns, teacher) if is_joint else tagger not in names
    )
    separate_tagger = tagger if has_own_learner else None
    stage_options = _distribute_options(options, systems, learner_name, separate_tagger)
    if tagger:
        defaults = learner_class.get_defaults_after_tagger(systems[names[-1]])
        stage_options[names[-1]] = defaults | stage_options[names[-1]]
    stages = [
        create_config(
            name,
            tagger_learner if name == separate_tagger else learner,
            columns=stage_columns[name],
            **stage_options[name],
        )
        for name in systems
    ]
    config = PipelineConfig(
        stages=stages,
        jackknifed_count=int(bool(separate_tagger)) if is_joint else len(stages) - 1,
        fold_count=fold_count,
        tokenizer=create_config(tokenizer_system, None) if tokenizer_system else None,
        requires_tokenizer=tokenizer == "learned" or tokenizer_system in names,
        self_training=self_training,
        measures_size_curves=learning_curves,
    )
    requested_columns = {name: value for name, value in stage_columns.items() if value}
    return config.with_fields(
        language=language,
        progress=create_progress(verbose and ranks.is_main_process),
        train_arguments={
            "system": names if len(names) > 1 else names[0],
            "columns": requested_columns or None,
            "language": language,
            "with_tagger": with_tagger,
            "tokenizer": tokenizer,
            "tagger_learner": separate_tagger and stages[0].learner_name,
            "tagger_folds": fold_count if config.jackknifed_count else None,
            "self_train_share": self_training and self_training.word_fraction,
        },
    )


def _resolve_systems(
    names: list[str], with_tagger: bool, tokenizer: str | None
) -> tuple[_Systems, str | None]:
    """Return the stages, and the system of a learned tokenizer that precedes them."""
    pairs = [(name, registry.SYSTEMS[name].load()) for name in names]
    check_stage_order(pairs)
    systems = dict(pairs)
    if tokenizer not in (None, *_TOKENIZERS):
        raise OptionError(format_unknown_name_message("tokenizer", str(tokenizer), _TOKENIZERS))
    is_learned = tokenizer == "learned" if tokenizer else with_tagger
    tokenizer_system = _TOKENIZER if is_learned else None
    if systems[names[0]].reads_text:
        if tokenizer == "rules":
            raise OptionError(
                f"--tokenizer rules does not apply: {names[0]} is a learned tokenizer"
            )
        tokenizer_system = None
        if len(names) > 1:
            tokenizer_system, systems = names[0], dict(pairs[1:])
    if with_tagger and not _find_tagger(systems):
        if all(set(TAG_COLUMNS).isdisjoint(cls.readable_columns) for cls in systems.values()):
            raise OptionError(f"--with-tagger does not apply: {names[-1]} reads no tags")
        systems = {_TAGGER: registry.SYSTEMS[_TAGGER].load()} | systems
    return systems, tokenizer_system


def _find_tagger(systems: _Systems) -> str | None:
    """Return the name of the first stage if it predicts tags for later stages."""
    name, system_class = next(iter(systems.items()))
    return name if len(systems) > 1 and system_class.target_column in TAG_COLUMNS else None


def _reads_input_tags(
    stage_columns: Mapping[str, tuple[str, ...] | None], teacher: Parser | None
) -> bool:
    """Whether tags are needed before the last stages can run, so that no joint head suffices."""
    columns = [name for names in stage_columns.values() for name in names or ()]
    if teacher and not teacher.filled_columns:
        columns += [name for stage in teacher.stages for name in stage.metadata.columns]
    return not set(TAG_COLUMNS).isdisjoint(columns)


def _distribute_columns(
    columns: Any, systems: _Systems, named_systems: list[str]
) -> dict[str, tuple[str, ...] | None]:
    """Without a prefix, `columns` applies to each of `named_systems`, as far as it is readable."""
    common, by_system = split_by_system("columns", columns, systems)
    if isinstance(common, list | tuple) and common:
        common = ",".join(map(str, common))
    stage_columns: dict[str, tuple[str, ...] | None] = dict.fromkeys(systems)
    for name, system_class in systems.items():
        if name in by_system:
            stage_columns[name] = parse_column_names(by_system[name])
        elif common is not None and name in named_systems:
            common = stage_columns[name] = parse_column_names(common)
            if name == _find_tagger(systems):  # it predicts the others
                readable = tuple(filter(system_class.readable_columns.__contains__, common))
                stage_columns[name] = readable or None
    return stage_columns


def _distribute_options(
    options: Mapping[str, Any], systems: _Systems, learner_name: str, separate_tagger: str | None
) -> dict[str, dict[str, Any]]:
    """Give each stage the options that it declares, and the last stage any that none declares."""
    options = dict(options)
    features_by_system: dict[str, Any] = {}
    if "features" in options:
        common, features_by_system = split_by_system("features", options.pop("features"), systems)
        if isinstance(common, list | tuple) and common:
            common = common[-1]  # as for any repeated flag
        options |= {} if common is None and features_by_system else {"features": common}
    learner_fields = attrs.fields_dict(registry.LEARNERS[learner_name].options)
    stage_options: dict[str, dict[str, Any]] = {name: {} for name in systems}
    for option, value in options.items():
        recipients = [
            name
            for name in systems
            if name != separate_tagger
            and option in learner_fields | attrs.fields_dict(registry.SYSTEMS[name].options)
        ]
        for name in recipients or list(systems)[-1:]:
            stage_options[name][option] = value
    for name, features in features_by_system.items():
        stage_options[name]["features"] = features
    return stage_options


def _validate_self_training(
    systems: _Systems,
    sentences: Iterable[Sentence] | UnlabeledText,
    teacher: Parser | None,
    fraction: float | None,
) -> SelfTrainingConfig:
    fraction = _DEFAULT_SELF_TRAINING_FRACTION if fraction is None else fraction
    if isinstance(fraction, bool) or not (isinstance(fraction, int | float) and 0 < fraction <= 1):
        raise OptionError(f"self_train_share must be above 0 and at most 1, not {fraction!r}")
    name, system_class = list(systems.items())[-1]
    if system_class.reads_text:
        raise OptionError(f"--self-train does not apply: {name} can't rank sentences")
    structure = system_class.output_structure
    if teacher is not None and not (
        isinstance(teacher, Parser) and teacher.system.output_structure == structure
    ):
        raise OptionError(f"teacher must be a parser of {structure}")
    if isinstance(sentences, UnlabeledText):
        return SelfTrainingConfig(sentences, teacher, fraction)
    if not (unlabeled_sentences := list(filter(len, validate_sentences(sentences)))):
        raise InputError("the self_train corpus has no sentences")
    return SelfTrainingConfig(unlabeled_sentences, teacher, fraction)
