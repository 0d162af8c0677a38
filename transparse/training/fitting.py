"""Fitting one stage, or several jointly: build the tasks, call the learner, assemble the parser."""

from collections.abc import Sequence
from typing import NamedTuple

import attrs

from transparse.core.normalization import choose_normalization
from transparse.core.progress import format_corpus_size
from transparse.core.sentence import TREE_COLUMNS, Sentence
from transparse.decoding import iterate_oracle_batches, replay_oracle
from transparse.decoding.batch_decoder import BatchDecoder
from transparse.decoding.scorer_protocol import Scorer
from transparse.inference import registry
from transparse.inference.batch_scheduler import create_thread_pool
from transparse.inference.corpus_records import collect_corpus_records
from transparse.inference.input_validation import (
    ColumnValidator,
    collect_tag_sets,
    describe_untagged_sentences,
    iterate_forms,
    measure_blank_runs,
    select_readable_columns,
)
from transparse.inference.model_file import ModelMetadata
from transparse.inference.parser import Parser, link_stages
from transparse.inference.pipeline import Step, run_steps
from transparse.systems.actions import Arc
from transparse.systems.base import System
from transparse.systems.tokenization.training_text import format_running_text
from transparse.training.config import TrainingConfig
from transparse.training.learner import JointTask, Learned, Task
from transparse.training.preparation import Corpora, merge_corpora


class Interrupted(KeyboardInterrupt):
    """A signal, such as Ctrl-C, stopped training when there already was a usable model.

    Attributes:
        parser: The best model so far. It is not calibrated.
    """

    def __init__(self, parser: Parser) -> None:
        super().__init__(parser)
        self.parser = parser


class FittedSystem(NamedTuple):
    system: System
    gold_arcs: list[list[Arc]]  # of each training sentence
    columns: tuple[str, ...]  # those that the stage reads


def fit_parser(
    stages: Sequence[TrainingConfig],
    corpora: Sequence[Corpora],
    previous: Parser | None = None,
    tokenizer: Parser | None = None,
) -> Parser:
    """Train one stage or several jointly, and return them uncalibrated, after `previous`.

    Raises `Interrupted` with that parser if a signal stops the learner.
    """
    learner, progress = stages[-1].learner, stages[-1].progress
    if len(stages) == 1:
        task = JointTask.from_task(create_task(stages[0], corpora[0].train, corpora[0].dev))
        results = [learner.fit(task.tasks[0])]
    else:
        task = _create_joint_task(stages, corpora)
        results = learner.fit_jointly(task)
    all_scores = [learned.dev_scores for learned in results]
    if not any(all_scores):
        all_scores = task.score_on_dev([learned.scorer for learned in results], 1)
    parsers = list(previous.stages if previous else ())
    for index, (stage_task, dev_scores) in enumerate(zip(task.tasks, all_scores, strict=True)):
        if dev_scores:
            metric = stage_task.system.metric
            progress.log_message(f"Dev {metric}: {dev_scores[metric]:.2f}")
        learned = results[index]
        metadata = _create_metadata(stages[index], corpora[index], stage_task, learned, dev_scores)
        parsers.append(Parser(stage_task.system, learned.scorer, metadata))
    parser = attrs.evolve(link_stages(parsers), tokenizer=tokenizer)
    if results[-1].was_interrupted:
        raise Interrupted(parser)
    return parser


def fit_auxiliary_parser(stages: Sequence[TrainingConfig], corpora: Sequence[Corpora]) -> Parser:
    """Train a tokenizer, an earlier stage or a teacher. If interrupted, it is not the result."""
    try:
        return fit_parser(stages, corpora)
    except Interrupted:
        raise KeyboardInterrupt from None


def create_task(config: TrainingConfig, sentences: list[Sentence], dev: list[Sentence]) -> Task:
    """Return the learner's input. Every remaining error in the corpora is raised here."""
    (fitted,) = fit_systems([config], [sentences], [dev])
    return _assemble_task(config, fitted, sentences, dev)


def _create_joint_task(stages: Sequence[TrainingConfig], corpora: Sequence[Corpora]) -> JointTask:
    fitted = fit_systems(stages, [part.train for part in corpora], [part.dev for part in corpora])
    tasks = tuple(
        _assemble_task(stage, fitted_system, part.train, part.dev)
        for stage, fitted_system, part in zip(stages, fitted, corpora, strict=True)
    )
    train = merge_corpora(part.train_by_index for part in corpora)
    dev = merge_corpora(part.dev_by_index for part in corpora)
    positions = {index: position for position, index in enumerate(train)}

    def score_on_dev(scorers: Sequence[Scorer], beam: int) -> list[dict[str, float]]:
        steps = [
            Step(BatchDecoder(task.system, scorer, beam))
            for task, scorer in zip(tasks, scorers, strict=True)
        ]
        pool = create_thread_pool(stages[-1].threads)
        parsed = dict(zip(dev, run_steps(steps, dev.values(), pool), strict=True))
        return [
            task.system.score_corpus(task.dev, map(parsed.__getitem__, part.dev_by_index))
            if task.dev
            else {}
            for task, part in zip(tasks, corpora, strict=True)
        ]

    return JointTask(
        tasks=tasks,
        sentences=list(train.values()),
        sentence_indices=tuple(
            [positions[index] for index in part.train_by_index] for part in corpora
        ),
        dev=list(dev.values()),
        columns=_get_encoder_columns(fitted),
        score_on_dev=score_on_dev,
    )


def _assemble_task(
    config: TrainingConfig, fitted: FittedSystem, sentences: list[Sentence], dev: list[Sentence]
) -> Task:
    progress, (system, gold_arcs, columns) = config.progress, fitted
    progress.log_message(
        f"Training {config.system_name} with {config.learner_name} on "
        f"{format_corpus_size(sentences)}, {len(system.get_output_labels()):,} labels."
    )
    for warning in (
        *system.get_training_warnings(sentences, gold_arcs),
        *describe_untagged_sentences(sentences, columns),
    ):
        progress.log_message(warning)
    progress.log_message(f"The model reads {', '.join(columns)}.")
    if dev:
        progress.log_message(f"Dev has {format_corpus_size(dev)}.")

    sentences, gold = system.create_training_input(sentences, gold_arcs, config.seed)
    for batch in iterate_oracle_batches(sentences, gold):
        replay_oracle(system, *batch)  # raises if the oracle can't derive a gold structure

    def score_on_dev(scorer: Scorer, beam: int) -> dict[str, float]:
        if not dev:
            return {}
        if system.reads_text:
            text = format_running_text(dev)
            return system.score_corpus(dev, Parser(system, scorer).parse_text(text))
        pool = create_thread_pool(config.threads)
        predicted = Parser(system, scorer).map_batches(
            BatchDecoder.decode, dev, pool, validate=False, beam=beam
        )
        return system.score_corpus(dev, predicted)

    return Task(
        system=system,
        sentences=sentences,
        gold=gold,
        dev=dev,
        columns=columns,
        score_on_dev=score_on_dev,
        seed=config.seed,
        threads=config.threads,
        progress=progress,
        train_arguments=config.train_arguments,
    )


def fit_systems(
    stages: Sequence[TrainingConfig],
    corpora: Sequence[list[Sentence]],
    inputs: Sequence[list[Sentence]] = (),
    filled_input_columns: frozenset[str] = frozenset(),
) -> list[FittedSystem]:
    """Fit the system of one stage, or those of joint stages, each to its training corpus.

    Raises `InputError` if a stage's `inputs`, which it will parse, lack a column that it reads.
    Another model has predicted their `filled_input_columns`.
    """
    fitted: list[FittedSystem] = []
    for stage, sentences in zip(stages, corpora, strict=True):
        result = _fit_system(stage, sentences)
        earlier_columns = stage.filled_columns.union(
            *(earlier.system.predicted_columns for earlier in fitted)
        )
        fitted.append(result._replace(system=result.system.with_earlier_columns(earlier_columns)))
    jointly_predicted = _get_jointly_predicted_columns(fitted)
    results = []
    for stage, sentences, (system, gold_arcs, readable) in zip(
        stages, corpora, fitted, strict=True
    ):
        # A shared encoder runs before its first stage, so it can't read any stage's output.
        allowed = tuple(name for name in readable if name not in jointly_predicted)
        columns = stages[-1].learner.columns(
            system, sentences, allowed, bool(stage.requested_columns)
        )
        results.append(FittedSystem(system, gold_arcs, columns + system.get_required_columns()))
    encoder_columns = _get_encoder_columns(results)
    results = [
        result._replace(columns=tuple(dict.fromkeys(encoder_columns + result.columns)))
        for result in results
    ]
    for stage, sentences, stage_input, result in zip(
        stages, corpora, inputs, results, strict=False
    ):
        if stage_input:
            blank_runs = measure_blank_runs(sentences, result.columns)
            tag_sets = collect_tag_sets(sentences, result.columns)
            filled_columns = stage.filled_columns | jointly_predicted | filled_input_columns
            ColumnValidator(result.columns, blank_runs, tag_sets, filled_columns)(stage_input)
    return results


def _fit_system(config: TrainingConfig, sentences: list[Sentence]) -> FittedSystem:
    """The result's `columns` are all that the stage could read."""
    filled_columns = config.filled_columns
    columns = select_readable_columns(
        sentences, config.requested_columns, config.system_class.readable_columns, filled_columns
    )
    normalization = config.normalization or choose_normalization(iterate_forms(sentences))
    columns += tuple(name for name in TREE_COLUMNS if name in filled_columns)
    system, gold_arcs = config.system_class.fit_normalized(
        sentences, config.system_options, columns, normalization
    )
    return FittedSystem(system, gold_arcs, columns)


def _get_jointly_predicted_columns(fitted: Sequence[FittedSystem]) -> frozenset[str]:
    """Return the columns that one of the stages predicts for a later one."""
    return frozenset(name for stage in fitted[:-1] for name in stage.system.predicted_columns)


def _get_encoder_columns(fitted: Sequence[FittedSystem]) -> tuple[str, ...]:
    excluded = _get_jointly_predicted_columns(fitted)
    columns = (name for stage in fitted for name in stage.columns if name not in excluded)
    return tuple(dict.fromkeys(columns))


def _create_metadata(
    config: TrainingConfig,
    corpora: Corpora,
    task: Task,
    learned: Learned,
    dev_scores: dict[str, float],
) -> ModelMetadata:
    sentences = corpora.train
    statistics = {"sentences": len(sentences), "words": sum(map(len, sentences)), "seed": task.seed}
    if corpora.self_trained_count:
        statistics["self_trained"] = corpora.self_trained_count
    # A tagger's blank runs tell it later whether an input lacks a column that it can fill.
    predicted_columns = task.system.predicted_tag_columns
    entries = {
        "system": registry.SYSTEMS[config.system_name],
        "learner": registry.LEARNERS[config.learner_name],
    }
    return ModelMetadata(
        system=config.system_name,
        learner=config.learner_name,
        options=config.get_model_options() | learned.options,
        columns=task.columns,
        blank_runs=measure_blank_runs(sentences, (*task.columns, *predicted_columns)),
        tags=collect_tag_sets(sentences, task.columns),
        training=statistics | learned.statistics,
        dev_scores=dev_scores,
        plugins={component: entry.plugin for component, entry in entries.items() if entry.plugin},
        language=config.language,
        learning_curve=learned.learning_curve,
        corpora=collect_corpus_records(sentences),
    )
