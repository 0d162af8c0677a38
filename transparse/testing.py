"""`check_system`, which tests a transition system against the `System` interface."""

import copy
from collections.abc import Iterable, Sequence
from random import Random
from typing import Any, NamedTuple, NoReturn, Self

import numpy as np

from transparse.core.errors import InputError, PluginError
from transparse.core.jit import Floats, Ints, Mask
from transparse.core.sentence import Sentence
from transparse.decoding import BeamSearch, replay_oracle
from transparse.inference.derivation import fit_system, resolve_system_class
from transparse.systems.actions import BatchDerivations
from transparse.systems.base import NO_ARC, System
from transparse.systems.state_layout import NONE, ROOT, get_step_limit

__all__ = ["CheckFailed", "RandomScorer", "check_system"]

_RANDOM_SENTENCE_LENGTHS = [*range(1, 6)] * 8 + [*range(6, 16)] * 2
_MAX_BRUTE_FORCE_LENGTH = 5
_RANDOM_WALKS_PER_SENTENCE = 3
_FIXED_ARC_SEARCHES_PER_SENTENCE = 5
_MAX_REPORTED_STEPS = 200


class CheckFailed(PluginError, AssertionError):
    """A system failed a check. The message has the error, the sentence and the actions so far."""


def check_system(
    system: str | type[System],
    sentences: Iterable[Sentence] | None = None,
    *,
    many_roots: bool = False,
    seed: int = 0,
    **options: Any,
) -> None:
    """Test the rules of a transition system.

    The oracle must rebuild each sentence, random legal actions must end in a well-formed
    structure, costs must equal those of a brute-force search, and fixed arcs must be preserved.

    Args:
        system: A registered name, or a subclass of `System`.
        sentences: Annotated sentences; by default 60 random ones.
        many_roots: Whether a random tree may have several roots, or a graph unreachable words.
        seed: The seed for random sentences, actions and scores.
        **options: The system's options.

    Raises:
        CheckFailed: A check failed.
        PluginError: numba cannot compile a rule.
    """
    system_class, random = resolve_system_class(system), Random(seed)

    def create_random_corpus() -> list[Sentence]:
        return [
            system_class.create_random_sentence(random, length, many_roots)
            for length in _RANDOM_SENTENCE_LENGTHS
        ]

    corpus = create_random_corpus() if sentences is None else list(sentences)
    fitted_system = fit_system(corpus, system=system, **options)
    oracle_derivations = [_check_oracle(fitted_system, sentence) for sentence in corpus]
    for sentence in corpus * _RANDOM_WALKS_PER_SENTENCE:
        _check_random_walk(fitted_system, sentence, random)
    if system_class.has_costs:
        short_sentences, cost_system = _select_short_sentences(corpus), fitted_system
        if not short_sentences:
            short_sentences = _select_short_sentences(create_random_corpus())
            cost_system = fit_system(short_sentences, system=system, **options)
        cost_system = cost_system.with_exact_costs()
        for sentence in short_sentences:
            _check_costs(cost_system, sentence)
    # Compiled code does not check bounds, so it runs only after the rules have passed as Python.
    _check_batched_oracle(fitted_system, oracle_derivations)
    if system_class.keeps_arcs_by:
        for sentence in corpus * _FIXED_ARC_SEARCHES_PER_SENTENCE:
            _check_fixed_arcs(fitted_system, sentence, random)


class RandomScorer:
    """A `Scorer` that returns uniform random scores, for testing without a trained model.

    Args:
        system: A fitted system.
        seed: The seed with which each session starts.
    """

    is_local, batch_words = True, 10_000

    def __init__(self, system: System, seed: int = 0) -> None:
        self.system, self.seed = system, seed

    def start(self, sentences: Sequence[Sentence]) -> "_RandomSession":
        return _RandomSession(self.system, np.random.default_rng(self.seed))


class _RandomSession:
    def __init__(self, system: System, generator: np.random.Generator) -> None:
        self.system, self.generator = system, generator

    def score_choices(
        self, states: Ints, state_indices: Ints, sentence_indices: Ints, legal: Mask
    ) -> Floats:
        return self.generator.random(legal.shape, np.float32)

    def score_labels(
        self, label_set: int, hypothesis_indices: Ints, choices: Ints, heads: Ints, dependents: Ints
    ) -> Floats:
        label_count = len(self.system.label_ids_by_set[label_set])
        return self.generator.random((len(hypothesis_indices), label_count), np.float32)

    def reorder(self, parents: Ints) -> None:
        """Do nothing, since the session has no state per hypothesis."""


class _CheckedStep(NamedTuple):
    choice: int
    label: int
    head: int  # NONE if the step adds no arc
    dependent: int


class _CheckedDerivation:
    """A configuration and its history. It calls the rules as Python and validates their results."""

    def __init__(self, system: System, sentence: Sentence) -> None:
        self.system, self.sentence = system, sentence
        self.c = system.create_initial_states([sentence])[0]
        self.steps: list[_CheckedStep] = []

    def raise_failure(self, message: str) -> NoReturn:
        system, sentence = self.system, self.sentence
        actions = " ".join(
            str(system.decode_action(step.choice, step.label))
            for step in self.steps[:_MAX_REPORTED_STEPS]
        )
        raise CheckFailed(
            f"{type(system).__name__}: {message}\n"
            f"  sentence: {len(sentence)} words, {system.format_annotation(sentence)}\n"
            f"  after: {actions or 'no action'}"
        )

    def call_rule(self, rule_name: str, *arguments: Any) -> Any:
        try:
            return getattr(self.system, rule_name)(self.c, *arguments)
        except Exception as error:  # any error is reported with the configuration that caused it
            self.raise_failure(f"`{rule_name}` raised {error!r}")

    @property
    def is_final(self) -> bool:
        return bool(self.call_rule("is_final"))

    def get_legal_choices(self) -> list[int]:
        target_count = len(self.sentence) + 1 if self.system.points else 0
        choices = range(len(self.system.moves) + target_count)
        reasons = [self.call_rule("why_not", choice) for choice in choices]
        if not all(isinstance(reason, str) for reason in reasons):
            self.raise_failure('`why_not` must return a string, "" for a legal choice')
        if all(reasons):
            self.raise_failure("no action is legal, and the configuration is not final")
        return [choice for choice in choices if not reasons[choice]]

    def get_legal_labels(self, choice: int) -> list[int]:
        head, dependent, label_set = arc = tuple(self.call_rule("arc", choice))
        if arc == NO_ARC:
            return [NONE]
        length, label_ids_by_set = len(self.sentence), self.system.label_ids_by_set
        has_valid_words = ROOT <= head <= length and ROOT < dependent <= length
        if not (has_valid_words and 0 <= label_set < len(label_ids_by_set)):
            self.raise_failure(
                f"`arc` returned {tuple(map(int, arc))} for choice {choice}, which is out of range"
            )
        return label_ids_by_set[label_set].tolist()

    def create_successor(self, choice: int, label: int) -> Self:
        """Return a copy with one more action applied."""
        if len(self.steps) > get_step_limit(len(self.sentence)):
            self.raise_failure("the derivation does not end")
        head, dependent, _ = self.call_rule("arc", choice)
        successor = copy.copy(self)
        successor.c = self.c.copy()
        successor.steps = [*self.steps, _CheckedStep(choice, label, int(head), int(dependent))]
        successor.call_rule("apply", choice, label)
        return successor

    def check_addresses(self) -> None:
        valid_results = range(NONE, len(self.sentence) + 1)
        for sequence, name in enumerate(self.system.sequences):
            for index in range(len(valid_results)):
                if (word := self.call_rule("address", sequence, index)) not in valid_results:
                    self.raise_failure(f"{name}[{index}] is {word}; expected a word id or NONE")

    def check_result(self) -> None:
        """Check that the arcs are well formed, and that `annotate` accepts them."""
        arcs = [(step.head, step.dependent) for step in self.steps if step.head != NONE]
        if message := self.system.find_structure_error(self.sentence, arcs, self.c):
            self.raise_failure(message)
        step_rows = np.array([(0, *step) for step in self.steps], np.int32).reshape(-1, 5)
        self.system.annotate([self.sentence], BatchDerivations(*step_rows.T))


def _check_oracle(system: System, sentence: Sentence) -> _CheckedDerivation:
    """Check that the oracle rebuilds `sentence` with legal actions, and return its derivation."""
    derivation, gold_arcs = _CheckedDerivation(system, sentence), system.get_gold_arcs(sentence)
    gold = system.encode_gold(gold_arcs)
    while not derivation.is_final:
        choice, label = map(int, derivation.call_rule("oracle", gold))
        is_choice_legal = choice in derivation.get_legal_choices()
        if not (is_choice_legal and label in derivation.get_legal_labels(choice)):
            derivation.raise_failure(
                f"the oracle's choice {choice} with label {label} is not legal"
            )
        derivation = derivation.create_successor(choice, label)
    derivation.check_result()
    built_arcs = [
        (step.head, step.dependent, system.labels[step.label])
        for step in derivation.steps
        if step.label != NONE
    ]
    if sorted(built_arcs) != sorted(gold_arcs):
        derivation.raise_failure("the oracle did not rebuild the gold structure")
    return derivation


def _check_random_walk(system: System, sentence: Sentence, random: Random) -> None:
    derivation = _CheckedDerivation(system, sentence)
    while not derivation.is_final:
        derivation.check_addresses()
        choice = random.choice(derivation.get_legal_choices())
        label = random.choice(derivation.get_legal_labels(choice))
        derivation = derivation.create_successor(choice, label)
    derivation.check_result()


def _select_short_sentences(corpus: list[Sentence]) -> list[Sentence]:
    return [sentence for sentence in corpus if len(sentence) <= _MAX_BRUTE_FORCE_LENGTH]


def _check_costs(system: System, sentence: Sentence) -> None:
    """Compare `cost` with an exhaustive search, in every reachable configuration."""
    gold_arcs = system.get_gold_arcs(sentence)
    gold, unlabeled_gold_arcs = system.encode_gold(gold_arcs), {arc[:2] for arc in gold_arcs}
    best_counts_by_state: dict[bytes, int] = {}

    def count_reachable_gold_arcs(derivation: _CheckedDerivation) -> int:
        if derivation.is_final:
            return 0
        if (state := derivation.c.tobytes()) in best_counts_by_state:
            return best_counts_by_state[state]
        counts_by_step: dict[_CheckedStep, int] = {}
        for choice in derivation.get_legal_choices():
            successor = derivation.create_successor(choice, derivation.get_legal_labels(choice)[0])
            step = successor.steps[-1]
            adds_gold_arc = (step.head, step.dependent) in unlabeled_gold_arcs
            counts_by_step[step] = adds_gold_arc + count_reachable_gold_arcs(successor)
        best_count = best_counts_by_state[state] = max(counts_by_step.values())
        for step, count in counts_by_step.items():
            if (cost := derivation.call_rule("cost", step.choice, gold)) != best_count - count:
                action = system.decode_action(step.choice, step.label)
                derivation.raise_failure(
                    f"{action} costs {cost}, but brute force finds {best_count - count}"
                )
        return best_count

    count_reachable_gold_arcs(_CheckedDerivation(system, sentence))


def _check_batched_oracle(system: System, expected_derivations: list[_CheckedDerivation]) -> None:
    """Check that the oracle makes the same choices in a padded batch as for single sentences."""
    corpus = [derivation.sentence for derivation in expected_derivations]
    gold = [system.encode_gold(system.get_gold_arcs(sentence)) for sentence in corpus]
    batch_derivations = replay_oracle(system, corpus, gold)
    for index, expected in enumerate(expected_derivations):
        choices = batch_derivations.choice[batch_derivations.sentence == index].tolist()
        if choices != [step.choice for step in expected.steps]:
            expected.raise_failure(
                "the oracle makes different choices in a batch; does a rule read `c.shape`?"
            )


def _check_fixed_arcs(system: System, sentence: Sentence, random: Random) -> None:
    """Check that a search with random scores keeps a random subset of the gold arcs.

    This inspects the derivation, since `restore_fixed_annotation` could hide a lost arc.
    """
    scorer = RandomScorer(system, random.getrandbits(32))
    partial_sentence = system.sample_partial_annotation(sentence, random)
    fixed_arcs = {arc[:2] for arc in system.get_fixed_arcs(partial_sentence) if arc[0] != NONE}
    raise_failure = _CheckedDerivation(system, sentence).raise_failure
    try:
        steps = BeamSearch(system, scorer, [partial_sentence], 1, keep_arcs=True).run().derivations
    except InputError:
        raise_failure(f"with the arcs {sorted(fixed_arcs)} fixed, the search reached a dead end")
    built_arcs = set(zip(steps.head.tolist(), steps.dependent.tolist(), strict=True))
    if lost_arcs := fixed_arcs - built_arcs:
        raise_failure(
            f"with the arcs {sorted(fixed_arcs)} fixed, the search lost {sorted(lost_arcs)}"
        )
