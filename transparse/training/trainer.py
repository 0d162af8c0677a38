"""`train`: the whole path from a corpus to a calibrated parser."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import attrs

from transparse.core.normalization import FORMAT_1, Normalization, choose_normalization
from transparse.core.sentence import Sentence
from transparse.inference.input_validation import iterate_forms
from transparse.inference.parser import Parser, link_stages
from transparse.training.calibration import calibrate_stages
from transparse.training.fitting import Interrupted, fit_parser, fit_systems
from transparse.training.jackknife import check_jackknife_corpus, fit_jackknifed_stage
from transparse.training.pipeline_config import TEACHER_SUFFIX, PipelineConfig, validate_config
from transparse.training.preparation import (
    Corpora,
    merge_corpora,
    prepare_stage_corpora,
    restrict_to_last_stage,
)
from transparse.training.resuming import inherit_checkpoint_arguments
from transparse.training.self_training import add_self_training_data, get_unlabeled_sentences
from transparse.training.size_curves import add_size_curve
from transparse.training.tokenizer_training import add_text_scores, fit_tokenizer


@inherit_checkpoint_arguments
def train(
    sentences: Iterable[Sentence],
    *,
    system: str | Sequence[str],
    learner: Any = None,
    dev: Iterable[Sentence] | None = None,
    columns: Sequence[str] | Mapping[str, Sequence[str]] | None = None,
    language: str | None = None,
    with_tagger: bool = False,
    tokenizer: str | None = None,
    tagger_learner: str | None = None,
    tagger_folds: int | None = None,
    self_train: Iterable[Sentence] | None = None,
    teacher: Parser | None = None,
    self_train_share: float | None = None,
    learning_curves: bool = False,
    seed: int = 1,
    threads: int | None = None,
    verbose: bool = False,
    **options: Any,
) -> Parser:
    """Train a parser.

    Args:
        sentences: The training corpus. Each stage skips the sentences that lack its annotation.
        system: The name of a transition system, such as `"arc-eager"`, or a list of the stages.
        learner: A learner's name, or a scikit-learn classifier. Defaults to the first system's.
        dev: Held-out sentences, used to score the model, choose an epoch and calibrate confidence.
        columns: The columns that the model reads. Defaults to those that the corpus has. This and
            the option `features` may also map systems to values, or have items `"SYSTEM=VALUE"`.
        language: A code such as `"ro"`, which selects normalization and tokenization rules.
        with_tagger: Also train a tokenizer, and a tagger that fills the columns an input lacks.
        tokenizer: `"learned"` or `"rules"`. Defaults to a learned one with `with_tagger`, if the
            corpus records its spacing.
        tagger_learner: The tagger's learner. Defaults to `"liblinear"`; a network tags by itself.
        tagger_folds: The number of jackknifing folds of each earlier stage. Defaults to 5.
        self_train: Unannotated sentences, whose most confident parses are added to the corpus.
        teacher: The parser for `self_train`. Defaults to a model trained on `sentences`.
        self_train_share: The fraction of the words of `self_train` to add. Defaults to 0.5.
        learning_curves: For `report_training`, also train each stage that has no dev scores by
            epoch on an eighth, a quarter and half of its sentences.
        seed: The random seed. The same seed gives the same model.
        threads: The number of cores to use. Defaults to all.
        verbose: Write corpus sizes and progress to standard error.
        **options: Options such as `epochs=10`, for each stage whose system or learner has them.

    Returns:
        The parser, calibrated if there was held-out data.

    Raises:
        OptionError: An argument is invalid.
        InputError: A corpus is empty or malformed, or lacks a required column.
        TrainingError: The learner failed, for example because the loss diverged.
        Interrupted: A signal stopped a network's training or the calibration.
    """
    config = validate_config(
        system,
        learner,
        columns=columns,
        language=language,
        with_tagger=with_tagger,
        tokenizer=tokenizer,
        tagger_learner=tagger_learner,
        tagger_folds=tagger_folds,
        self_train=self_train,
        teacher=teacher,
        self_train_share=self_train_share,
        learning_curves=learning_curves,
        seed=seed,
        threads=threads,
        verbose=verbose,
        **options,
    )
    progress, threads = config.stages[-1].progress, config.stages[-1].threads
    for stage in (*config.stages[: config.jackknifed_count], config.stages[-1]):
        stage.learner.prepare(progress)

    gold_corpora = prepare_stage_corpora(config.stages, sentences, dev)
    all_train = list(merge_corpora(part.train_by_index for part in gold_corpora).values())
    all_dev = list(merge_corpora(part.dev_by_index for part in gold_corpora).values())
    config = config.with_fields(normalization=_resolve_normalization(config, all_train))
    if config.stages[-1].normalization == FORMAT_1:  # its checkpoint needs the same tagger again
        config, gold_corpora = config.with_format_1_defaults(), restrict_to_last_stage(gold_corpora)
    config, fold_counts = _plan_jackknifing(config, gold_corpora)
    learned_tokenizer = fit_tokenizer(config, all_train, all_dev)
    unlabeled = get_unlabeled_sentences(config, learned_tokenizer)

    previous, corpora = _fit_jackknifed_stages(config, gold_corpora, fold_counts)
    stages = config.stages[config.jackknifed_count :]
    if config.self_training:
        corpora = add_self_training_data(stages, corpora, config.self_training, unlabeled, previous)
    parser = fit_parser(stages, corpora, previous, learned_tokenizer)
    try:
        held_out = [part.dev if part.is_dev_held_out else [] for part in gold_corpora]
        parser = calibrate_stages(parser, held_out, threads)
        parser = add_text_scores(config, parser, held_out)
        if config.measures_size_curves and len(stages) == 1:
            parser = add_size_curve(stages[0], corpora[0], parser)
        return parser
    except KeyboardInterrupt:  # keep the trained model
        raise Interrupted(parser) from None


def _resolve_normalization(config: PipelineConfig, sentences: list[Sentence]) -> Normalization:
    """Return the text normalization of all models of a run. A resumed run keeps the saved one."""
    last = config.stages[-1]
    normalization = last.learner.get_resumed_normalization()
    if not normalization and config.self_training and not config.self_training.teacher:
        normalization = last.with_file_suffix(TEACHER_SUFFIX).learner.get_resumed_normalization()
    return normalization or choose_normalization(iterate_forms(sentences), last.language)


def _plan_jackknifing(
    config: PipelineConfig, corpora: list[Corpora]
) -> tuple[PipelineConfig, list[int]]:
    """Set each stage's `filled_columns`, and return the fold count of each jackknifed stage.

    This fits every system, so that a later stage's errors come before an earlier stage trains.
    """
    count, stages, fitted = config.jackknifed_count, list(config.stages), []
    if not count:
        return config, []
    for index in range(count):
        check_jackknife_corpus(stages[index], corpora[index])
        fitted += fit_systems([stages[index]], [corpora[index].train])
        filled_columns = stages[index].filled_columns.union(fitted[-1].system.predicted_columns)
        stages[index + 1 :] = [
            attrs.evolve(stage, filled_columns=filled_columns) for stage in stages[index + 1 :]
        ]
    fitted += fit_systems(stages[count:], [part.train for part in corpora[count:]])
    fold_counts = []
    for index in range(count):
        read_columns = {name for later in fitted[index + 1 :] for name in later.columns}
        is_read = not read_columns.isdisjoint(fitted[index].system.predicted_columns)
        fold_counts.append(config.fold_count if is_read else 0)
    return attrs.evolve(config, stages=stages), fold_counts


def _fit_jackknifed_stages(
    config: PipelineConfig, corpora: list[Corpora], fold_counts: list[int]
) -> tuple[Parser | None, list[Corpora]]:
    """Return those stages, and the corpora of the remaining stages with their predictions."""
    parsers = []
    for index, fold_count in enumerate(fold_counts):
        later_classes = [stage.system_class for stage in config.stages[index + 1 :]]
        later_stages = list(zip(later_classes, corpora[1:], strict=True))
        stage, stage_corpora = config.stages[index], corpora[0]
        parser, corpora = fit_jackknifed_stage(stage, stage_corpora, later_stages, fold_count)
        if config.measures_size_curves:
            parser = add_size_curve(stage, stage_corpora, parser)
        parsers.append(parser)
    return link_stages(parsers) if parsers else None, corpora
