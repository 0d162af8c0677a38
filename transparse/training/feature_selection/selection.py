"""`select_features`: from a corpus to a feature file."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import attrs

from transparse.core.errors import InputError, OptionError, get_by_name
from transparse.core.file_io import STANDARD_STREAM, PathLike
from transparse.core.options import validate_integer
from transparse.core.sentence import Sentence
from transparse.core.signatures import compute_signature
from transparse.features.feature_model import (
    FeatureModel,
    format_feature_model,
    read_features,
    resolve_columns,
)
from transparse.formats.content_type import ContentType
from transparse.formats.output_guard import check_output_path, open_output
from transparse.inference.cluster import ClusterSpec, check_cluster
from transparse.inference.derivation import resolve_system_class
from transparse.training.config import TrainingConfig
from transparse.training.feature_selection.greedy_search import GreedyFeatureSearch
from transparse.training.feature_selection.score_cache import ScoreCache
from transparse.training.feature_selection.trials import Trials
from transparse.training.fitting import create_task
from transparse.training.learner import Task
from transparse.training.linear.base import get_corpus_format
from transparse.training.linear.liblinear import Liblinear
from transparse.training.preparation import prepare_corpora

DIRECTIONS = ("both", "forward", "backward")
_HEADER = "# Selected by transparse"


@attrs.frozen
class Selection:
    """The result of `select_features`.

    Attributes:
        text: The selected features, in the syntax of a feature file.
        start_score: The score of the initial features.
        score: The score of the selected features. It is optimistic, because it was measured on the
            data that selected them.
    """

    text: str
    start_score: float
    score: float

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write a feature file for `train(features=...)`.

        Args:
            path: The file to write. It may replace an earlier selection.
            overwrite: Replace any other file too.
        """
        header = (
            f"{_HEADER}, which raised the score from {self.start_score:.2f} to {self.score:.2f}.\n"
        )
        with open_output(path, ContentType.SELECTION, overwrite=overwrite) as stream:
            stream.write((header + self.text).encode())


def select_features(
    sentences: Iterable[Sentence],
    *,
    system: str = "arc-eager",
    learner: str = "svm",
    dev: Iterable[Sentence] | None = None,
    folds: int = 3,
    candidates: PathLike = "candidates",
    direction: str = "both",
    rounds: int = 1,
    min_gain: float = 0.05,
    output: PathLike | None = None,
    journal: PathLike | None = None,
    cluster: ClusterSpec | None = None,
    overwrite: bool = False,
    **options: Any,
) -> Selection:
    """Greedily add features to a linear model, and remove them, while its score improves.

    Args:
        sentences: The training corpus.
        system: The name of a transition system without pointer actions.
        learner: `"svm"` or `"liblinear"`. The search starts from its option `features`.
        dev: The sentences to score on. Without them, scores are cross-validated.
        folds: The number of cross-validation folds.
        candidates: The features to try: a file, or the name of a built-in feature model.
        direction: `"forward"` adds features, `"backward"` removes them, `"both"` alternates.
        rounds: The maximum number of sweeps in each direction.
        min_gain: The improvement, in percentage points, that a change must bring.
        output: A file to save the selection to. It is checked before the search starts.
        journal: A file of the scores computed so far, from which a repeated call resumes. Defaults
            to `OUTPUT.journal` if there is an `output`.
        cluster: Run the trials on Dask, as in `parse_files`.
        overwrite: Let `output` and `journal` replace files of other types.
        **options: `columns`, `seed`, `threads`, `verbose`, and the options of the system and the
            learner, as in `train`.

    Returns:
        The selected features and their score.
    """
    check_cluster(cluster)
    if output:
        feature_files = [candidates, str(options.get("features", ""))]
        check_output_path(
            output, ContentType.SELECTION, auxiliary_inputs=feature_files, overwrite=overwrite
        )
        if journal and Path(journal).resolve() == Path(output).resolve():
            raise OptionError("the journal and the output need different names")
        if journal is None and output != STANDARD_STREAM:
            journal = f"{output}.journal"
    if journal:
        check_output_path(journal, ContentType.JOURNAL, overwrite=overwrite)
    get_by_name("direction", direction, dict.fromkeys(DIRECTIONS))
    folds = validate_integer("folds", folds, 2, 100)
    rounds = validate_integer("rounds", rounds, 1, 100)
    if not (isinstance(min_gain, int | float) and -100 < min_gain < 100):
        raise OptionError(f"min_gain must be a number between -100 and 100, not {min_gain!r}")
    if resolve_system_class(system).reads_text:
        raise OptionError("feature selection needs a system that reads words, not a tokenizer")
    config = TrainingConfig.from_options(system, learner, **options)

    trials, initial_features = _prepare_trials(config, sentences, dev, folds, candidates)
    cache = ScoreCache(journal, _compute_journal_signature(config, trials.task, folds), overwrite)
    with trials.open_runner(cluster) as run_trials:

        def compute_scores(models: Sequence[FeatureModel], title: str) -> list[float]:
            uncached = [features for features in models if cache.get_score(features) is None]
            with config.progress.track(title, len(uncached)) as advance:
                for index, score in trials.score_feature_models(uncached, run_trials, advance):
                    cache.add_score(uncached[index], score)
            return [cache.get_score(features) or 0.0 for features in models]

        search = GreedyFeatureSearch(
            initial_features, trials.extractor.features, compute_scores, min_gain, config.progress
        )
        search.run(direction, rounds)

    text = format_feature_model(search.features)
    selection = Selection(text, search.start_score, search.best_score)
    if output:
        selection.save(output, overwrite=overwrite)
    return selection


def _prepare_trials(
    config: TrainingConfig,
    sentences: Iterable[Sentence],
    dev: Iterable[Sentence] | None,
    fold_count: int,
    candidates: PathLike,
) -> tuple[Trials, FeatureModel]:
    """Extract the examples of every fold. Return the trials and the initial features."""
    learner = config.learner
    if not isinstance(learner, Liblinear) or learner.options.explore:
        raise OptionError("feature selection needs the learner svm or liblinear, without explore")
    if config.system_class.points:
        raise OptionError(
            "feature selection needs a system without pointer actions, such as arc-eager"
        )
    initial_features = learner.features
    candidate_features = read_features(str(candidates), config.system_class)
    # The initial features come first, and keep their definition if they are candidates too.
    learner.features = initial_features | candidate_features | initial_features
    corpora = prepare_corpora(config, sentences, dev)
    task = create_task(config, corpora.train, corpora.dev)
    if not task.dev and len(task.sentences) < fold_count:
        raise InputError(f"{len(task.sentences)} sentences are too few for {fold_count} folds")
    trials = Trials(task, learner, fold_count)
    corpus_format = get_corpus_format(task.sentences)
    initial_features = resolve_columns(initial_features, task.columns, corpus_format)
    if not initial_features:
        raise InputError(f"{learner.options.features}: no feature reads {', '.join(task.columns)}")
    example_count = len(trials.folds[0].examples[0].targets)
    learner.check_resource_limits(task, example_count, len(trials.folds) * len(learner.features))
    return trials, initial_features


def _compute_journal_signature(config: TrainingConfig, task: Task, fold_count: int) -> str:
    """Return a digest of everything but the features that a score depends on."""
    corpora = [
        [dict(sentence.columns) for sentence in corpus] for corpus in (task.sentences, task.dev)
    ]
    options = config.get_model_options() | {"features": None}
    fields = config.system_name, config.learner_name, options, task.seed, fold_count, corpora
    return compute_signature(fields)
