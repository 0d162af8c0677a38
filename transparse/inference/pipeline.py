"""Running sentences through consecutive stages, whether of one model or of a chain of models."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, Unpack, cast

import attrs

from transparse.core.batching import split_into_windows
from transparse.core.errors import OptionError
from transparse.core.sentence import Sentence, validate_sentences
from transparse.decoding.batch_decoder import BatchDecoder
from transparse.decoding.scorer_protocol import Scorer
from transparse.inference.batch_scheduler import ThreadPool, get_window_word_count, run_batches
from transparse.inference.input_validation import ColumnValidator
from transparse.inference.joint_scorer import JointScorer, group_by_encoder
from transparse.inference.model_file import ModelMetadata
from transparse.inference.tag_imputation import TagImputer
from transparse.inference.text_parsing import ParseOptions
from transparse.systems.base import System

# Returns one result per sentence. Only the last step's results may be other than sentences.
type BatchFunction[T] = Callable[[BatchDecoder, list[Sentence]], Sequence[T]]


class Step(NamedTuple):
    """A stage with the options of one call."""

    decoder: BatchDecoder
    function: BatchFunction[Any] = BatchDecoder.decode
    validator: ColumnValidator | None = None


@attrs.frozen
class Stage:
    system: System
    scorer: Scorer
    metadata: ModelMetadata
    is_last: bool = True  # in its model

    @property
    def imputes(self) -> bool:
        """Whether it fills only missing cells, as a tagger does for a later stage of its model."""
        return not self.is_last and bool(self.system.predicted_tag_columns)

    def create_decoder(
        self,
        *,
        beam: int | None = None,
        given_predicates: bool = False,
        keep_arcs: bool = False,
        confidence: bool = False,
    ) -> BatchDecoder:
        """Validate the parse options, and return the decoder that applies them."""
        calibration = self.metadata.calibration if confidence else None
        if confidence and not self.system.has_confidence:
            raise OptionError("confidence is for arcs, and a tagger or a tokenizer adds none")
        if confidence and not calibration:
            subject = "this model" if self.is_last else f"the stage {self.metadata.system}"
            raise OptionError(
                f"{subject} has no confidence, since it was trained with no held-out dev corpus; "
                "train with --dev, or run `transparse calibrate MODEL DEV`"
            )
        system = self.system.with_given_predicates() if given_predicates else self.system
        beam = self.metadata.options.get("beam", 1) if beam is None else beam
        return BatchDecoder(system, self.scorer, beam, keep_arcs, calibration)


def create_steps(
    stages: Sequence[Stage],
    filled_columns: frozenset[str] = frozenset(),
    **parse_options: Unpack[ParseOptions],
) -> list[Step]:
    """Return a step for each stage. A blank in `filled_columns` is not a missing value."""
    steps = []
    for stage in stages:
        system, metadata = stage.system, stage.metadata
        if stage.imputes:
            imputer = TagImputer(system, metadata.blank_runs, filled_columns)
            steps.append(Step(stage.create_decoder(), imputer.impute_batch))
        else:
            decoder = stage.create_decoder(**_select_options(stage, stages, parse_options))
            columns = (*metadata.columns, *decoder.system.get_required_columns())
            validator = ColumnValidator(columns, metadata.blank_runs, metadata.tags, filled_columns)
            steps.append(Step(decoder, validator=validator))
        filled_columns |= frozenset(system.predicted_columns)
    return steps


def _select_options(
    stage: Stage, stages: Sequence[Stage], parse_options: ParseOptions
) -> ParseOptions:
    """Disable the options that `stage` does not support, but another of `stages` does."""
    selected, systems = parse_options.copy(), [other.system for other in stages]
    accepts_predicates = any(system.accepts_given_predicates for system in systems)
    if accepts_predicates and not stage.system.accepts_given_predicates:
        selected["given_predicates"] = False
    if not stage.system.has_confidence and any(system.has_confidence for system in systems):
        selected["confidence"] = False
    # An earlier stage may have replaced the input's arcs, as a tree does with those in DEPS.
    if any(system.output_structure in stage.system.overwritten_by for system in systems):
        selected["keep_arcs"] = False
    return selected


def run_steps(
    steps: Sequence[Step], sentences: Iterable[Sentence], pool: ThreadPool, analysis_count: int = 0
) -> Iterator[Any]:
    """Lazily yield the last step's results in input order. An empty sentence passes through.

    `analysis_count` is the k of a k-best search in the last step, which needs smaller batches.
    """
    results: Iterator[Any] = validate_sentences(sentences)
    groups = group_by_encoder(steps, lambda step: step.decoder.scorer)
    for group in groups:
        scorer, beam = group[-1].decoder.scorer, max(step.decoder.beam for step in group)
        window_words = get_window_word_count(scorer)
        if analysis_count and group is groups[-1]:
            window_words, beam = window_words // analysis_count, max(beam, 2 * analysis_count)
        windows: Iterable[list[Sentence]] = split_into_windows(results, window_words)
        for validator in filter(None, (step.validator for step in group)):
            windows = map(validator, windows)
        results = run_batches(partial(_run_group, group), windows, scorer, beam, pool)
    return results


def _run_group(steps: Sequence[Step], batch: list[Any]) -> Sequence[Any]:
    """Run one batch through steps that share an encoder, which runs once, or through one step."""
    if len(steps) == 1:
        return steps[0].function(steps[0].decoder, batch)
    encoding = cast(JointScorer, steps[-1].decoder.scorer).shared_encoder.encode(batch)
    for decoder, function, _ in steps:
        scorer = cast(JointScorer, decoder.scorer).with_encoding(batch, encoding)
        batch = list(function(attrs.evolve(decoder, scorer=scorer), batch))
    return batch
