"""Calibration: fitting arc probabilities on a corpus that the parser was not trained on."""

__lazy_modules__ = ["sklearn.linear_model"]  # slow to import, and needed only with a dev corpus

from collections.abc import Iterable, Sequence

import attrs
import numpy as np
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from transparse.core.errors import InputError, OptionError
from transparse.core.progress import create_progress
from transparse.core.sentence import Sentence, validate_sentences
from transparse.decoding.batch_decoder import BatchDecoder
from transparse.decoding.confidence import Calibration, DoubleMatrix, compute_confidence_features
from transparse.inference.batch_scheduler import create_thread_pool, resolve_thread_count
from transparse.inference.parser import Parser, link_stages
from transparse.systems.annotation_filter import select_annotated_sentences
from transparse.training.jackknife import annotate_keeping_gold


def calibrate(
    parser: Parser, dev: Iterable[Sentence], *, threads: int | None = None, verbose: bool = False
) -> Parser:
    """Fit a parser's confidence, so that it can parse with `confidence=True`.

    Args:
        parser: A parser of trees or roles. Each stage whose annotation `dev` has is calibrated,
            on the predictions of the stages before it, as in training.
        dev: Annotated sentences that the parser was not trained on.
        threads: The number of cores to use. Defaults to all.
        verbose: Report skipped sentences on standard error.

    Returns:
        A calibrated copy of the parser.

    Raises:
        InputError: `dev` lacks a required column, or the parser predicts no arcs in it.
        OptionError: The model is only a tokenizer.
    """
    if parser.system.reads_text:
        raise OptionError("this model is only a tokenizer, so it has no arcs to calibrate")
    threads = resolve_thread_count(threads)
    dev, progress = list(validate_sentences(dev)), create_progress(verbose)
    stages = [stage for stage in parser.stages if stage.system.has_confidence]
    stages = [stage for stage in stages if any(map(stage.system.is_annotated, dev))] or [parser]
    for stage in parser.stages:
        if stage.system.has_confidence and stage not in stages:
            progress.log_message(
                f"The corpus has no {stage.system.output_structure}, "
                f"so the stage {stage.metadata.system} is unchanged."
            )
    dev_corpora = [
        select_annotated_sentences(dev, type(stage.system), "dev", progress)
        if stage in stages
        else []
        for stage in parser.stages
    ]
    calibrated = calibrate_stages(parser, dev_corpora, threads, validate=True)
    for stage, corpus in zip(calibrated.stages, dev_corpora, strict=True):
        if corpus and not stage.metadata.calibration:
            raise InputError(
                f"{corpus[0].format_location()}: the model finds no arcs in this corpus"
            )
    return calibrated


def calibrate_stages(
    parser: Parser, dev_corpora: Sequence[list[Sentence]], threads: int, *, validate: bool = False
) -> Parser:
    """Calibrate each stage on its gold corpus, unless that is empty.

    A stage that predicts no arc in its corpus ends up uncalibrated.
    """
    stages, pool = list(parser.stages), create_thread_pool(threads)
    for index, (stage, dev) in enumerate(zip(parser.stages, dev_corpora, strict=True)):
        if not (dev and stage.system.has_confidence):
            continue
        filled_columns: frozenset[str] = frozenset()
        for earlier in stages[:index]:
            dev = annotate_keeping_gold(earlier, dev, type(stage.system), threads)
            filled_columns = filled_columns.union(earlier.system.predicted_columns)
        matrices = attrs.evolve(stage, previous=None).map_batches(
            _collect_examples, dev, pool, validate=validate, filled_columns=filled_columns
        )
        examples = np.vstack(list(matrices))
        calibration = _fit_calibration(examples[:, 1:], examples[:, 0]) if len(examples) else None
        metadata = attrs.evolve(stage.metadata, calibration=calibration)
        stages[index] = attrs.evolve(stage, metadata=metadata)
    return link_stages(stages)


def _collect_examples(decoder: BatchDecoder, sentences: Sequence[Sentence]) -> list[DoubleMatrix]:
    """Return one matrix per sentence, with a row per predicted arc.

    Column 0 is 1 if the arc is correct; the others are its confidence features.
    """
    result, step_margins = decoder.decode_with_margins(sentences, decoder.beam)
    predicted = decoder.system.annotate(sentences, result.derivations)
    checkers = list(map(decoder.system.create_arc_checker, sentences, predicted))
    arcs = result.derivations.select_arcs()
    triples = zip(arcs.sentence.tolist(), arcs.head.tolist(), arcs.dependent.tolist(), strict=True)
    is_correct = [checkers[index](head, dependent) for index, head, dependent in triples]
    examples = np.c_[is_correct, compute_confidence_features(result.derivations, step_margins)]
    return np.split(examples, arcs.sentence.searchsorted(range(1, len(sentences))))


def _fit_calibration(raw_features: DoubleMatrix, is_correct: DoubleMatrix) -> Calibration:
    """Scale each feature by its median magnitude, and fit a logistic regression."""
    magnitudes = (abs(column[np.isfinite(column) & (column != 0)]) for column in raw_features.T)
    scales = [float(np.median(values)) if len(values) else 1.0 for values in magnitudes]
    features = Calibration(scales, [], 0).transform_features(raw_features)
    # Add one incorrect and one correct average arc, because a small corpus may have only one class.
    features = np.vstack([features, *[features.mean(0)] * 2])
    with threadpool_limits(1):
        model = LogisticRegression(solver="newton-cholesky").fit(features, np.r_[is_correct, 0, 1])
    return Calibration(scales, model.coef_[0].tolist(), float(model.intercept_[0]))
