"""Many configurations at once, as arrays. All arguments are validated before a kernel gets them."""

from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from transparse.core.errors import ActionError, InputError, OptionError
from transparse.core.jit import Ints, Mask
from transparse.core.sentence import Sentence, validate_sentences
from transparse.decoding.action_costs import get_cost_function
from transparse.decoding.oracle import pack_gold
from transparse.systems.actions import BatchDerivations
from transparse.systems.base import System, check_fitted
from transparse.systems.batch_rules import BatchRules, compile_batch_rules
from transparse.systems.state_layout import GOLD_DEPENDENT, GOLD_HEAD, GOLD_LABEL, NONE, Gold


class Batch:
    """One configuration per sentence. Arguments and results have one row per `active` sentence.

    Choices are numbered as in `System`. Labels are indices into `system.labels`, or -1 for none.

    Args:
        system: A fitted system.
        sentences: The sentences. `oracle`, `costs` and `gold_labels` need gold annotation.

    Attributes:
        active: The indices of the unfinished sentences.
    """

    def __init__(self, system: System, sentences: Iterable[Sentence]) -> None:
        check_fitted(system)
        self.system = system
        self.sentences = list(validate_sentences(sentences))
        self.states = system.create_initial_states(self.sentences)
        self.active = np.arange(len(self.sentences), dtype=np.int32)
        self.active = self.active[self.rules.unfinished(self.states, self.active)]
        self.steps: list[Ints] = []  # with the fields of `BatchDerivations` as rows
        self._gold: tuple[Gold, Ints] | None = None

    @property
    def rules(self) -> BatchRules:
        return compile_batch_rules(type(self.system))

    @property
    def is_final(self) -> bool:
        return not len(self.active)

    def copy(self) -> Self:
        """Return a batch that can be advanced independently of this one."""
        clone = object.__new__(type(self))
        vars(clone).update(vars(self), states=self.states.copy(), steps=self.steps.copy())
        return clone

    __copy__ = copy

    def legal(self) -> Mask:
        """Return the mask of legal choices, of shape (active_count, choice_count)."""
        return self.rules.legal(self.states, self.active)

    def words(self, addresses: Sequence[tuple[str, int]] | None = None) -> Ints:
        """Look up words by their position in the system's sequences.

        Args:
            addresses: Pairs such as `("Stack", 0)`. The default is `system.focus`.

        Returns:
            Word ids of shape (active_count, address_count): 0 for the root and -1 for no word.
        """
        addresses = self.system.focus if addresses is None else addresses
        return self.system.locate(self.states, self.active, addresses).T

    def arcs(self, choices: ArrayLike) -> Ints:
        """Return the arcs that `choices` would add, as three rows: head, dependent and label set.

        Raises:
            ActionError: If a choice is not legal.
        """
        return self.rules.arcs(self.states, self.active, self._validate_choices(choices))

    def legal_labels(self, choices: ArrayLike) -> Mask:
        """Return the mask of legal labels for `choices`, of shape (active_count, label_count).

        A choice that adds no arc has no legal label.
        """
        return self._get_label_mask(self.arcs(choices))

    def costs(self) -> Ints:
        """Return how many gold arcs each choice makes unreachable, with the shape of `legal()`.

        An illegal choice has a very large cost.

        Raises:
            OptionError: If the system has no dynamic oracle.
        """
        if not self.system.has_costs:
            raise OptionError(f"the system {type(self.system).__name__} has no dynamic oracle")
        compute_costs = get_cost_function(self.system)
        return compute_costs(self.states, self.active, self.active, self.legal(), *self.gold)

    def oracle(self) -> tuple[Ints, Ints]:
        """Return the best choices and their labels.

        Raises:
            ActionError: If the oracle is static, and has no legal action after a mistake.
        """
        choices = self.rules.oracle(self.states, self.active, *self.gold)[0]
        rows = np.arange(len(choices))
        if self.system.has_costs:
            costs = self.costs()
            is_best = costs[rows, choices] == costs.min(1)
            choices = np.where(is_best, choices, costs.argmin(1)).astype(np.int32)
        for sentence_index in self.active[~self.legal()[rows, choices]].tolist():
            raise ActionError(
                f"{self.sentences[sentence_index].format_location()}: the static oracle has no "
                "legal action, because an earlier action deviated from it"
            )
        return choices, self.gold_labels(choices)

    def gold_labels(self, choices: ArrayLike) -> Ints:
        """Return the gold label of the arc that each of `choices` adds, or -1 if it adds none.

        If the arc is not gold, or its gold label is not legal, the result is the first legal label.
        """
        gold_arcs, offsets = self.gold
        labels = np.full(len(self.active), NONE, np.int32)
        for row, (head, dependent, label_set) in enumerate(self.arcs(choices).T.tolist()):
            if head != NONE:
                arcs = gold_arcs[offsets[self.active[row]] : offsets[self.active[row] + 1]]
                arcs = arcs[(arcs[:, GOLD_HEAD] == head) & (arcs[:, GOLD_DEPENDENT] == dependent)]
                label_ids = self.system.label_ids_by_set[label_set]
                legal_labels = (label for label in arcs[:, GOLD_LABEL] if label in label_ids)
                labels[row] = next(legal_labels, label_ids[0])
        return labels

    def apply(self, choices: ArrayLike, labels: ArrayLike) -> None:
        """Apply one action to each active configuration.

        Args:
            choices: One choice per active sentence.
            labels: One label per active sentence; -1 where the choice adds no arc.

        Raises:
            ActionError: If any action is not legal. The batch is then unchanged.
        """
        choices, labels = self._validate_choices(choices), self._convert_integers(labels, "labels")
        arcs = self.rules.arcs(self.states, self.active, choices)
        allowed = self._get_label_mask(arcs)
        is_in_range = (labels >= 0) & (labels < allowed.shape[1])
        is_allowed = is_in_range & allowed[range(len(labels)), labels * is_in_range]
        for row in np.flatnonzero(np.where(allowed.any(1), ~is_allowed, labels != NONE)).tolist():
            label = self.system.labels[labels[row]] if is_in_range[row] else labels[row]
            if not allowed[row].any():
                reason = "it adds no arc, and so takes no label"
            else:
                reason = "it needs a label" if label == NONE else f"such an arc can't be {label!r}"
            raise self._create_action_error(row, choices[row], reason)
        self.rules.apply(self.states, self.active, choices, labels)
        self.steps.append(np.array((self.active, choices, labels, arcs[0], arcs[1])))
        self.active = self.active[self.rules.unfinished(self.states, self.active)]

    def results(self) -> list[Sentence]:
        """Return the sentences with the annotation that was built.

        Raises:
            ActionError: If a configuration is not final.
        """
        if not self.is_final:
            location = self.sentences[self.active[0]].format_location()
            raise ActionError(f"{location}: there is no result before the configuration is final")
        return self.system.annotate(self.sentences, BatchDerivations.from_steps(self.steps))

    @property
    def gold(self) -> tuple[Gold, Ints]:
        """The gold arcs of all sentences, as `pack_gold` returns them."""
        if self._gold is None:
            system = self.system
            for sentence in self.sentences:
                if len(sentence) and not system.is_annotated(sentence):
                    location = sentence.format_location()
                    raise InputError(f"{location}: the oracle needs gold {system.output_structure}")
            gold = [system.encode_gold(arcs) for arcs in map(system.get_gold_arcs, self.sentences)]
            self._gold = pack_gold(gold or [system.encode_gold([])])
        return self._gold

    def _create_action_error(self, row: int, choice: int, reason: str) -> ActionError:
        prefix = f"sentence {self.active[row]}: " if len(self.sentences) > 1 else ""
        target = choice - len(self.system.moves)
        name = self.system.moves[choice] if target < 0 <= choice else f"pointing at {target}"
        return ActionError(f"{prefix}{name} is not legal: {reason}")

    def _get_label_mask(self, arcs: Ints) -> Mask:
        return self.system.label_set_mask[arcs[2], :-1]

    def _convert_integers(self, values: ArrayLike, name: str) -> Ints:
        array = np.asarray(values)
        is_integral = array.dtype.kind in "iu" or not array.size
        if array.shape != self.active.shape or not is_integral:
            raise ActionError(
                f"{name} must be {len(self.active)} integers, one for each active sentence"
            )
        return array.astype(np.int64).clip(-2, 2**30).astype(np.int32)

    def _validate_choices(self, values: ArrayLike) -> Ints:
        system, legal = self.system, self.legal()
        choices = self._convert_integers(values, "choices")
        is_in_range = (choices >= 0) & (choices < legal.shape[1])
        is_legal = is_in_range & legal[range(len(choices)), choices * is_in_range]
        for row in np.flatnonzero(~is_legal).tolist():
            index, choice = self.active[row], int(choices[row])
            choice_count = len(system.moves) + system.points * (len(self.sentences[index]) + 1)
            if not 0 <= choice < choice_count:
                raise ActionError(
                    f"choice {choice} is out of range for sentence {index}; "
                    f"expected 0 to {choice_count - 1}"
                )
            raise self._create_action_error(row, choice, system.why_not(self.states[index], choice))
        return choices
