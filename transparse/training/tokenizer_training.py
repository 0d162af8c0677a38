"""Training a model's tokenizer, and scoring the whole model on running text."""

import attrs

from transparse.core.errors import InputError
from transparse.core.sentence import Sentence
from transparse.evaluation import evaluate
from transparse.inference.parser import Parser
from transparse.systems.tokenization.training_text import format_running_text
from transparse.training.fitting import fit_auxiliary_parser
from transparse.training.pipeline_config import PipelineConfig
from transparse.training.preparation import prepare_corpora
from transparse.training.size_curves import add_size_curve

_REPORTED_SCORES = ("words", "sentences", "upos", "las", "elas")


def fit_tokenizer(
    config: PipelineConfig, sentences: list[Sentence], dev: list[Sentence]
) -> Parser | None:
    """Return the learned tokenizer that `config` asks for, unless the corpus has no spacing."""
    if not (tokenizer := config.tokenizer):
        return None
    has_spacing = tokenizer.system_class.is_annotated
    if not (config.requires_tokenizer or any(map(has_spacing, sentences))):
        tokenizer.progress.log_message(
            "The corpus has neither `# text` nor SpaceAfter, so no tokenizer can be learned. "
            "Plain text will be split by rules, which need the extra `text` and --language."
        )
        return None
    corpora = prepare_corpora(tokenizer, sentences, list(filter(has_spacing, dev)) or None)
    parser = fit_auxiliary_parser([tokenizer], [corpora])
    return add_size_curve(tokenizer, corpora, parser) if config.measures_size_curves else parser


def add_text_scores(
    config: PipelineConfig, parser: Parser, dev_corpora: list[list[Sentence]]
) -> Parser:
    """Return `parser` with its scores on the running text of a stage's gold dev corpus.

    Roles are scored only on gold words, so the scores may end with an earlier stage.
    """
    if not parser.tokenizer:
        return parser
    progress, threads = config.stages[-1].progress, config.stages[-1].threads
    for stage, dev in reversed(list(zip(parser.stages, dev_corpora, strict=True))):
        if not (dev and all(map(parser.tokenizer.system.is_annotated, dev))):
            continue
        text_parser = attrs.evolve(stage, tokenizer=parser.tokenizer)
        try:
            parsed = text_parser.parse_text(format_running_text(dev), threads=threads)
            scores = evaluate(dev, parsed)
        except InputError:  # the model needs tags in its input, or the words differ
            continue
        scores = {"words": 100.0, "sentences": 100.0} | scores  # omitted if both sides are equal
        reported = (f"{name} {scores[name]:.2f}" for name in _REPORTED_SCORES if name in scores)
        progress.log_message(f"Dev, from running text: {', '.join(reported)}")
        return attrs.evolve(parser, metadata=attrs.evolve(parser.metadata, text_dev_scores=scores))
    return parser
