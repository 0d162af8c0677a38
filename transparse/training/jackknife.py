"""Training an earlier stage, and writing its predictions into the later stages' corpora.

A model is nearly perfect on its own training data, so a later stage trained on that output would
rely on it too much. Each fold of the corpus is therefore annotated by a model of the other folds.
"""

from collections.abc import Container, Sequence

import attrs

from transparse.core.errors import InputError
from transparse.core.normalization import FORMAT_1
from transparse.core.progress import Progress
from transparse.core.sentence import Sentence
from transparse.decoding.batch_decoder import BatchDecoder
from transparse.inference.batch_scheduler import create_thread_pool
from transparse.inference.parser import Parser
from transparse.systems.annotation_filter import IndexedCorpus
from transparse.systems.base import System
from transparse.training.config import TrainingConfig
from transparse.training.fitting import fit_auxiliary_parser
from transparse.training.linear.process_pool import open_shared_pool
from transparse.training.preparation import Corpora, merge_corpora, split_off_dev


def check_jackknife_corpus(config: TrainingConfig, corpora: Corpora) -> None:
    if len(sentences := corpora.train) < 2:
        raise InputError(
            f"{sentences[0].format_location()}: the stage {config.system_name} needs at least 2 "
            f"sentences with {config.system_class.output_structure}"
        )


def fit_jackknifed_stage(
    config: TrainingConfig,
    corpora: Corpora,
    later_stages: Sequence[tuple[type[System], Corpora]],
    fold_count: int,
) -> tuple[Parser, list[Corpora]]:
    """Return the stage trained on all of `corpora`, and the later corpora with its predictions.

    With a `fold_count` of 0, for later stages that read none of its output, that model makes all.
    """
    config = config.with_file_suffix(f".{config.system_name}")
    parser = _fit_stage(config, corpora)
    later_train = [dict(later.train_by_index) for _, later in later_stages]

    def annotate_training_data(model: Parser, indices: Container[int]) -> None:
        for (system_class, _), train in zip(later_stages, later_train, strict=True):
            selected = {index: train[index] for index in train if index in indices}
            train.update(_annotate_corpus(model, selected, system_class, config.threads))

    folds = _assign_folds(
        corpora.train_by_index,
        merge_corpora(later_train),
        fold_count,
        groups_copies=config.normalization != FORMAT_1,
    )
    annotate_training_data(parser, set[int]().union(*later_train).difference(*folds))
    folds = [fold for fold in folds if not all(map(fold.isdisjoint, later_train))]
    with (
        open_shared_pool(config.threads),
        config.progress.track(f"Jackknifing {config.system_name}", len(folds)) as advance,
    ):
        for number, fold in enumerate(folds, 1):
            fold_config = attrs.evolve(config.with_file_suffix(f".{number}"), progress=Progress())
            train = {
                index: gold for index, gold in corpora.train_by_index.items() if index not in fold
            }
            fold_parser = _fit_stage(fold_config, Corpora(train, {}, is_dev_held_out=False))
            annotate_training_data(fold_parser, fold)
            advance(1)

    results = []
    for (system_class, later), train in zip(later_stages, later_train, strict=True):
        dev = train
        if later.dev_by_index is not later.train_by_index:
            dev = _annotate_corpus(parser, later.dev_by_index, system_class, config.threads)
        results.append(attrs.evolve(later, train_by_index=train, dev_by_index=dev))
    return parser, results


def _assign_folds(
    corpus: IndexedCorpus, later: IndexedCorpus, fold_count: int, *, groups_copies: bool = True
) -> list[set[int]]:
    """Split the indices of `corpus` into interleaved folds, since it is often sorted by genre.

    A treebank and a corpus of roles often have the same text. So with `groups_copies`, which
    format 1 lacks, a copy in another file, or only in `later`, joins the fold of the first.
    """
    if not fold_count:
        return []
    folds: list[set[int]] = [set() for _ in range(fold_count)]
    first_occurrences: dict[tuple[str, ...], tuple[str | None, set[int]]] = {}
    for position, (index, sentence) in enumerate(corpus.items()):
        file, fold = sentence.origin.file if sentence.origin else None, folds[position % fold_count]
        first_file, first_fold = first_occurrences.setdefault(sentence.column("form"), (file, fold))
        (first_fold if groups_copies and file != first_file else fold).add(index)
    for index in later.keys() - corpus.keys() if groups_copies else ():
        if occurrence := first_occurrences.get(later[index].column("form")):
            occurrence[1].add(index)
    return [fold for fold in folds if not fold.issuperset(corpus)]


def _fit_stage(config: TrainingConfig, corpora: Corpora) -> Parser:
    if config.learner.needs_dev and not corpora.dev_by_index:
        (corpora,) = split_off_dev([config], [corpora.train_by_index])
    return fit_auxiliary_parser([config], [corpora])


def _annotate_corpus(
    parser: Parser, corpus: IndexedCorpus, later_class: type[System], threads: int
) -> IndexedCorpus:
    annotated = annotate_keeping_gold(parser, list(corpus.values()), later_class, threads)
    return dict(zip(corpus, annotated, strict=True))


def annotate_keeping_gold(
    parser: Parser, sentences: list[Sentence], later_class: type[System], threads: int
) -> list[Sentence]:
    """Overwrite `sentences` with the last stage of `parser`, but keep a later stage's gold.

    For example, a tree also replaces DEPS, which is the gold of a system of graphs.
    """
    pool, name = create_thread_pool(threads), later_class.target_column
    parsed = list(parser.map_batches(BatchDecoder.decode, sentences, pool, validate=False))
    if name not in parser.system.predicted_columns:
        return parsed
    return [
        attrs.evolve(sentence, columns={**sentence.columns, name: gold.column(name)})
        for sentence, gold in zip(parsed, sentences, strict=True)
    ]
