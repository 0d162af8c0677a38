"""Preparing the training and dev corpora: filtering, validation and the default dev split."""

import random
from collections.abc import Iterable, Sequence

import attrs

from transparse.core.errors import InputError
from transparse.core.sentence import Sentence, validate_sentences
from transparse.systems.annotation_filter import IndexedCorpus, index_annotated_sentences
from transparse.systems.base import System
from transparse.training.config import TrainingConfig

_DEV_FRACTION = 0.1
_MAX_DEV_SENTENCES = 1000
_COMPARED_SENTENCE_COUNT = 5  # enough to recognize the training corpus when it is passed as dev


@attrs.frozen
class Corpora:
    """One stage's sentences. In all stages of a run, equal indices denote the same sentence."""

    train_by_index: IndexedCorpus
    # Empty if there is none. The very object `train_by_index` if a learner needs dev and no
    # sentence can be spared.
    dev_by_index: IndexedCorpus
    is_dev_held_out: bool  # calibration needs sentences that the model was not trained on
    self_trained_count: int = 0  # how many sentences at the end of `train` a teacher annotated

    @property
    def train(self) -> list[Sentence]:
        return list(self.train_by_index.values())

    @property
    def dev(self) -> list[Sentence]:
        return list(self.dev_by_index.values())


def prepare_corpora(
    config: TrainingConfig, sentences: Iterable[Sentence], dev: Iterable[Sentence] | None
) -> Corpora:
    """As `prepare_stage_corpora`, for a single stage."""
    return prepare_stage_corpora([config], sentences, dev)[0]


def prepare_stage_corpora(
    stages: Sequence[TrainingConfig], sentences: Iterable[Sentence], dev: Iterable[Sentence] | None
) -> list[Corpora]:
    """Keep each stage's fully annotated sentences, and split off dev if the last needs it."""
    sentences = list(validate_sentences(sentences))
    cell_pool: dict[str, str] = {}
    for sentence in sentences:  # a string per cell would take 400 bytes a word
        sentence.columns.share_cells(cell_pool)
    # The last stage comes first, since its errors say best what is wrong with a corpus.
    corpora = [
        index_annotated_sentences(sentences, stage.system_class, "training", stage.progress)
        for stage in reversed(stages)
    ][::-1]
    if dev is None:
        if stages[-1].learner.needs_dev:
            return split_off_dev(stages, corpora)
        return [Corpora(train, {}, is_dev_held_out=False) for train in corpora]
    dev = list(validate_sentences(dev))
    return [
        _add_dev(stage, train, dev)
        if stage is stages[-1] or any(map(stage.system_class.is_annotated, dev))
        else Corpora(train, {}, is_dev_held_out=False)
        for stage, train in zip(stages, corpora, strict=True)
    ]


def merge_corpora(corpora: Iterable[IndexedCorpus]) -> IndexedCorpus:
    """Return the union in index order. A later corpus's version of a sentence takes precedence."""
    merged = {index: sentence for corpus in corpora for index, sentence in corpus.items()}
    return {index: merged[index] for index in sorted(merged)}


def restrict_to_last_stage(corpora: Sequence[Corpora]) -> list[Corpora]:
    """Drop the training sentences that the last stage lacks, as the runs of format 1 did."""
    *earlier, last = corpora
    indices = last.train_by_index
    return [
        attrs.evolve(
            part,
            train_by_index={
                index: sentence
                for index, sentence in part.train_by_index.items()
                if index in indices
            },
        )
        for part in earlier
    ] + [last]


def _add_dev(config: TrainingConfig, train: IndexedCorpus, sentences: list[Sentence]) -> Corpora:
    system_class, train_sentences = config.system_class, list(train.values())
    indexed_dev = index_annotated_sentences(sentences, system_class, "dev", config.progress)
    _check_scorable(indexed_dev, system_class)
    dev = system_class.adapt_dev_corpus(list(indexed_dev.values()), train_sentences)
    is_training_data = dev[:_COMPARED_SENTENCE_COUNT] == train_sentences[:_COMPARED_SENTENCE_COUNT]
    return Corpora(train, dict(zip(indexed_dev, dev, strict=True)), not is_training_data)


def split_off_dev(
    stages: Sequence[TrainingConfig], corpora: Sequence[IndexedCorpus]
) -> list[Corpora]:
    """Hold out one sample from all stages. It does not depend on `seed`, so scores compare."""
    dev_indices: set[int] = set()
    for stage, corpus in reversed(list(zip(stages, corpora, strict=True))):
        _check_scorable(corpus, stage.system_class)  # so that only the split can fail below
        if dev_indices.isdisjoint(corpus):
            dev_count = min(int(_DEV_FRACTION * len(corpus)), _MAX_DEV_SENTENCES)
            dev_indices.update(random.Random(0).sample(list(corpus), dev_count))
    results, progress = [], stages[-1].progress
    for stage, corpus in zip(stages, corpora, strict=True):
        train = {index: corpus[index] for index in corpus if index not in dev_indices}
        dev = {index: corpus[index] for index in corpus if index in dev_indices}
        try:
            _check_scorable(train, stage.system_class)
            _check_scorable(dev, stage.system_class)
            # This raises if only the sample lacks labels.
            stage.system_class.adapt_dev_corpus(list(dev.values()), list(corpus.values()))
            results.append(Corpora(train, dev, is_dev_held_out=True))
        except InputError:
            if stage is stages[-1]:
                progress.log_message(
                    "No dev corpus, and too few sentences to hold any out: "
                    "dev is the training data."
                )
                return [Corpora(corpus, corpus, is_dev_held_out=False) for corpus in corpora]
            results.append(Corpora(corpus, {}, is_dev_held_out=False))
    progress.log_message(
        f"No dev corpus: holding out {len(dev_indices):,} training sentences to choose an epoch."
    )
    return results


def _check_scorable(corpus: IndexedCorpus, system_class: type[System]) -> None:
    """Raise now the `InputError` that scoring against these gold sentences would raise later.

    The scorer defines what it accepts, so the check runs it, with the gold as the prediction.
    """
    sentences = list(corpus.values())
    system_class.score_corpus(sentences, sentences)
