"""Selecting the fully annotated sentences of a corpus. An oracle cannot follow the others."""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import prod

import attrs

from transparse.core.errors import InputError
from transparse.core.frame_columns import get_role_columns
from transparse.core.progress import Progress
from transparse.core.sentence import (
    EMPTY_CELLS,
    WILDCARD,
    Sentence,
    validate_sentences,
)
from transparse.formats.wordless_files import require_words
from transparse.systems.output_interface import OutputInterface

type IndexedCorpus = dict[int, Sentence]  # a subset of a corpus, by index in the whole corpus

# A column counts as missing from a sentence if being blank throughout is less likely than this.
_MIN_BLANK_PROBABILITY = 1e-4


def select_annotated_sentences(
    sentences: Iterable[Sentence],
    system_class: type[OutputInterface],
    corpus_name: str,
    progress: Progress,
) -> list[Sentence]:
    """Return the sentences that have all the annotation that `system_class` predicts.

    Annotation that every sentence lacks, such as DEPREL in an unlabeled corpus, is not required.
    """
    return list(index_annotated_sentences(sentences, system_class, corpus_name, progress).values())


def index_annotated_sentences(
    sentences: Iterable[Sentence],
    system_class: type[OutputInterface],
    corpus_name: str,
    progress: Progress,
) -> IndexedCorpus:
    """As `select_annotated_sentences`, but keep each sentence's index in `sentences`."""

    def skip_gaps(corpus: IndexedCorpus, gap_words: Iterable[int], reason: str) -> IndexedCorpus:
        pairs = list(zip(corpus, gap_words, strict=True))
        skipped = [(corpus[index], word) for index, word in pairs if word]
        if not 0 < len(skipped) < len(corpus):
            return corpus
        first_sentence, first_word = skipped[0]
        progress.log_message(
            f"Skipped {len(skipped):,} {corpus_name} sentence{'s' * (len(skipped) > 1)} {reason}, "
            f"the first at {first_sentence.format_location(int(first_word))}."
        )
        return {index: corpus[index] for index, word in pairs if not word}

    pairs = enumerate(validate_sentences(sentences))
    corpus = {index: sentence for index, sentence in pairs if len(sentence)}
    structure = system_class.output_structure
    if not corpus:
        raise InputError(f"the {corpus_name} corpus has no sentences")
    require_words(corpus[min(corpus)])
    is_unannotated = [not system_class.is_annotated(sentence) for sentence in corpus.values()]
    if all(is_unannotated):
        raise InputError(
            f"{corpus[min(corpus)].format_location()}: the {corpus_name} corpus has no "
            f"{structure}: its {system_class.target_column.upper()} column is missing or empty"
        )
    corpus = skip_gaps(corpus, is_unannotated, f"without {structure}")
    reduced = system_class.drop_sparse_columns(list(corpus.values()), corpus_name, progress)
    corpus = dict(zip(corpus, reduced, strict=True))
    for reason, find_gaps in system_class.get_gap_finders().items():
        corpus = skip_gaps(corpus, find_gaps(list(corpus.values())), reason)
    return corpus


def is_gold_column_blank(sentence: Sentence, column: str) -> bool:
    return sentence.get_blank_values(column).issuperset(sentence.get_gold_column(column))


def find_blank_cells(column: str, corpus: list[Sentence]) -> Iterable[int]:
    """A `GapFinder` for a column in which every word must have a value."""
    for sentence in corpus:
        blank_values = EMPTY_CELLS if column == "head" else sentence.get_blank_values(column)
        yield _find_first_word(sentence.get_gold_column(column), blank_values)


def _find_first_word(cells: Sequence[str], values: frozenset[str]) -> int:
    if values.isdisjoint(cells):
        return 0
    return next(word for word, cell in enumerate(cells, 1) if cell in values)


def find_missing_columns(column: str, corpus: list[Sentence]) -> Iterable[int]:
    """A `GapFinder` for a column in which `_` is also a valid value.

    A sentence lacks the column if all its cells are blank, and that is improbable for its UPOS.
    """
    is_blank = [is_gold_column_blank(sentence, column) for sentence in corpus]
    if all(is_blank) or not any(is_blank):
        return is_blank
    tag_counts, blank_counts = Counter[str](), Counter[str]()
    for sentence, has_no_values in zip(corpus, is_blank, strict=True):
        if not has_no_values:
            tags, blank_values = sentence.get_gold_column("upos"), sentence.get_blank_values(column)
            cells = zip(tags, sentence.get_gold_column(column), strict=True)
            tag_counts.update(tags)
            blank_counts.update(tag for tag, cell in cells if cell in blank_values)
    blank_rates = {tag: blank_counts[tag] / count for tag, count in tag_counts.items()}
    return (
        has_no_values
        and prod(blank_rates.get(tag, 1) for tag in sentence.get_gold_column("upos"))
        < _MIN_BLANK_PROBABILITY
        for sentence, has_no_values in zip(corpus, is_blank, strict=True)
    )


def drop_column_if_sparse(
    column: str, corpus: list[Sentence], corpus_name: str, progress: Progress
) -> list[Sentence]:
    """Remove `column` from all sentences if requiring it would discard most of them."""
    if not len(corpus) / 2 < sum(find_missing_columns(column, corpus)) < len(corpus):
        return corpus
    annotated = [sentence for sentence in corpus if not is_gold_column_blank(sentence, column)]
    progress.log_message(
        f"Skipped {column.upper()}, which only {len(annotated):,} of {len(corpus):,} {corpus_name} "
        f"sentences have, the first at {annotated[0].format_location()}."
    )
    return [_remove_columns(sentence, {column, f"gold_{column}"}) for sentence in corpus]


def _remove_columns(sentence: Sentence, names: set[str]) -> Sentence:
    remaining = {name: cells for name, cells in sentence.columns.items() if name not in names}
    return attrs.evolve(sentence, columns=remaining)


def find_predicate_without_sense(sentence: Sentence) -> int:
    """Return the ID of the first such predicate, or 0."""
    cells = zip(sentence.column("fillpred"), sentence.column("pred"), strict=True)
    for word, (flag, roleset) in enumerate(cells, 1):
        if roleset == WILDCARD or (flag == "Y" and roleset in EMPTY_CELLS):
            return word
    return 0


def find_predicate_without_roles(sentence: Sentence) -> int:
    """Return the ID of the first predicate whose role column is missing or has a wildcard, or 0."""
    if sentence.has_spans:
        for frame in sentence.bare_frames:
            if any(role.label == WILDCARD for role in frame.roles):
                return frame.predicate
        return 0
    rolesets = enumerate(sentence.column("pred"), 1)
    predicates = [word for word, roleset in rolesets if roleset not in EMPTY_CELLS]
    for word, column in zip(predicates, get_role_columns(len(predicates)), strict=True):
        if not sentence.has_column(column) or WILDCARD in sentence.column(column):
            return word
    return 0
