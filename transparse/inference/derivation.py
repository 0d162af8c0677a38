"""The oracle's derivations of a corpus, and whether they reproduce its annotation."""

from collections.abc import Iterable, Iterator
from typing import Any

import attrs

from transparse.core.batching import batch_by_length, split_into_windows
from transparse.core.errors import InputError, OptionError
from transparse.core.normalization import choose_normalization
from transparse.core.options import build_options
from transparse.core.progress import create_progress
from transparse.core.sentence import Sentence
from transparse.decoding import replay_oracle
from transparse.inference import registry
from transparse.inference.input_validation import iterate_forms, select_readable_columns
from transparse.systems.actions import Arc
from transparse.systems.annotation_filter import select_annotated_sentences
from transparse.systems.base import System
from transparse.systems.state_layout import Gold

_WINDOW_WORDS = 30_000


@attrs.frozen
class Derivation:
    """The oracle's actions for one sentence.

    Attributes:
        sentence: The annotated input.
        actions: The names of the actions, such as `SHIFT` and `LEFT-ARC(nsubj)`.
        rebuilt: The sentence with the annotation that the actions produce.
        is_exact: Whether `rebuilt` matches `sentence`, ignoring the stems of rolesets.
    """

    sentence: Sentence
    actions: list[str]
    rebuilt: Sentence
    is_exact: bool
    system: System = attrs.field(repr=False, eq=False)


def derive(
    sentences: Iterable[Sentence], *, system: str, verbose: bool = False, **options: Any
) -> Iterator[Derivation]:
    """Lazily yield the oracle's derivation of each annotated sentence.

    Args:
        sentences: The corpus. Sentences without annotation are skipped.
        system: The name of a transition system.
        verbose: Report skipped sentences on standard error.
        **options: The system's options.
    """
    if resolve_system_class(system).reads_text:
        raise OptionError("a tokenizer reads text, so it has no derivation of a sentence's words")
    corpus, fitted_system, gold_arcs = _fit_to_corpus(sentences, system, options, verbose)
    gold = map(fitted_system.encode_gold, gold_arcs)
    return (
        derivation
        for window in split_into_windows(corpus, _WINDOW_WORDS)
        for derivation in _derive_window(fitted_system, window, [next(gold) for _ in window])
    )


def score_derivations(derivations: Iterable[Derivation]) -> dict[str, float]:
    """Score the rebuilt sentences against the annotated ones, with their system's metrics.

    Args:
        derivations: The result of one call of `derive`.

    Returns:
        Percentages by metric.

    Raises:
        InputError: `derivations` is empty.
    """
    if not (derivation_list := list(derivations)):
        raise InputError("there are no derivations to score")
    return derivation_list[0].system.score_corpus(
        [derivation.sentence for derivation in derivation_list],
        [derivation.rebuilt for derivation in derivation_list],
    )


def fit_system(
    sentences: Iterable[Sentence], *, system: str | type[System], **options: Any
) -> System:
    """Return a transition system with the labels of a corpus.

    Args:
        sentences: The annotated corpus.
        system: The name of a system, or a subclass of `System`.
        **options: The system's options.
    """
    return _fit_to_corpus(sentences, system, options, verbose=False)[1]


def resolve_system_class(system: str | type[System]) -> type[System]:
    """Look up a system's name, or validate its class."""
    if isinstance(system, str):
        return registry.SYSTEMS.get_entry(system).load()
    return registry.Entry(system, base=registry.SYSTEMS.base, plugin="given").load()


def _fit_to_corpus(
    sentences: Iterable[Sentence],
    system: str | type[System],
    options: dict[str, Any],
    verbose: bool,
) -> tuple[list[Sentence], System, list[list[Arc]]]:
    """Return the annotated sentences, the fitted system and each sentence's gold arcs."""
    system_class = resolve_system_class(system)
    system_name = getattr(system, "__name__", str(system))
    (system_options,) = build_options((system_class.Options,), options, system_name)
    corpus = select_annotated_sentences(sentences, system_class, "input", create_progress(verbose))
    columns = select_readable_columns(corpus, None, system_class.readable_columns)
    normalization = choose_normalization(iterate_forms(corpus))
    return corpus, *system_class.fit_normalized(corpus, system_options, columns, normalization)


def _derive_window(system: System, window: list[Sentence], gold: list[Gold]) -> list[Derivation]:
    derivations: dict[int, Derivation] = {}
    for indices in batch_by_length(list(map(len, window)), _WINDOW_WORDS):
        sentences = [window[index] for index in indices]
        steps = replay_oracle(system, sentences, [gold[index] for index in indices])
        action_lists: list[list[str]] = [[] for _ in indices]
        for batch_index, choice, label in zip(
            steps.sentence.tolist(), steps.choice.tolist(), steps.label.tolist(), strict=True
        ):
            action_lists[batch_index].append(str(system.decode_action(choice, label)))
        for index, sentence, actions, rebuilt in zip(
            indices, sentences, action_lists, system.annotate(sentences, steps), strict=True
        ):
            is_exact = system.is_exact_match(sentence, rebuilt)
            derivations[index] = Derivation(sentence, actions, rebuilt, is_exact, system)
    return [derivations[index] for index in range(len(window))]
