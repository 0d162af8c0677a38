"""Learning curves over the corpus size, for learners that record none over epochs."""

import random
from contextlib import suppress

import attrs

from transparse.core.errors import InputError, TrainingError
from transparse.core.learning_curve import CurvePoint, LearningCurve
from transparse.core.progress import Progress
from transparse.core.sentence import Sentence
from transparse.inference.parser import Parser
from transparse.training.config import TrainingConfig
from transparse.training.fitting import create_task
from transparse.training.preparation import Corpora, split_off_dev

_DIVISORS = (8, 4, 2)  # of the sentence count; together they cost about as much as the whole corpus


def add_size_curve(config: TrainingConfig, corpora: Corpora, parser: Parser) -> Parser:
    """Return `parser` with a curve for its last stage, which `config` trained on `corpora`.

    Without held-out sentences, some are held out for the curve's own models only.
    """
    if parser.metadata.learning_curve:
        return parser
    progress, last_points = config.progress, []
    config = attrs.evolve(config.with_file_suffix(".curve"), progress=Progress())
    if corpora.is_dev_held_out:
        divisors: tuple[int, ...] = _DIVISORS
        score = parser.metadata.dev_scores[parser.system.metric]
        last_points.append(CurvePoint(sum(map(len, corpora.train)), score))
    else:
        divisors, (corpora,) = (*_DIVISORS, 1), split_off_dev([config], [corpora.train_by_index])
        if not corpora.is_dev_held_out:
            return parser
    sentences, points = corpora.train, []
    order = random.Random(config.seed).sample(range(len(sentences)), len(sentences))
    sizes = sorted({len(sentences) // divisor for divisor in divisors} - {0})
    with progress.track(f"Learning curve of {config.system_name}", sum(sizes)) as advance:
        for size in sizes:
            subset = [sentences[index] for index in sorted(order[:size])]
            with suppress(InputError, TrainingError):  # a subset may lack a column, or any label
                points.append(_measure_point(config, subset, corpora.dev))
            advance(size)
    curve = LearningCurve("words", points + last_points)
    return attrs.evolve(parser, metadata=attrs.evolve(parser.metadata, learning_curve=curve))


def _measure_point(
    config: TrainingConfig, sentences: list[Sentence], dev: list[Sentence]
) -> CurvePoint:
    task = create_task(config, sentences, dev)
    learned = config.learner.fit(task)
    if learned.was_interrupted:
        raise KeyboardInterrupt
    scores = learned.dev_scores or task.score_on_dev(learned.scorer, 1)
    return CurvePoint(sum(map(len, sentences)), scores[task.system.metric])
