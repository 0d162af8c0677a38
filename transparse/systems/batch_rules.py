"""Compiling a system's rules, which take one configuration, into loops over a batch.

`states` has shape (capacity, fields, words), and `state_indices` selects the states to process.
`gold[bounds[i] : bounds[i + 1]]` is the gold structure of sentence `i`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, ClassVar, Protocol

import numpy as np
from numba import int32, typeof

from transparse.core.jit import Ints, Mask, kernel, register_helper
from transparse.systems.compile_errors import explain_compile_error
from transparse.systems.rule_errors import RuleError
from transparse.systems.state_layout import GOLD_HEAD, LENGTH, NONE, Gold, Row, check_step_count

ILLEGAL_COST = 2**30


class TransitionRules(Protocol):
    """The members of `System` that are compiled here. They are documented there."""

    moves: ClassVar[tuple[str, ...]]
    points: ClassVar[bool]
    compiled: ClassVar[bool]

    is_final: ClassVar[Callable[[Row], bool]]
    why_not: ClassVar[Callable[[Row, int], str]]
    arc: ClassVar[Callable[[Row, int], tuple[int, int, int]]]
    apply: ClassVar[Callable[[Row, int, int], None]]
    oracle: ClassVar[Callable[[Row, Gold], tuple[int, int]]]
    address: ClassVar[Callable[[Row, int, int], int]]
    cost: ClassVar[Callable[[Row, int, Gold], int]]


@dataclass(frozen=True)
class BatchRules:
    """The loops of `compile_batch_rules`, each with the shape of its result."""

    unfinished: Callable[[Ints, Ints], Mask]  # (states,)
    legal: Callable[[Ints, Ints], Mask]  # (states, choices)
    arcs: Callable[[Ints, Ints, Ints], Ints]  # (3, states): head, dependent, label set
    apply: Callable[[Ints, Ints, Ints, Ints], None]
    oracle: Callable[[Ints, Ints, Gold, Ints], Ints]  # (2, states): choice, label
    locate: Callable[[Ints, Ints, Ints], Ints]  # (addresses, states)
    costs: Callable[[Ints, Ints, Ints, Mask, Gold, Ints], Ints]  # (states, choices)
    completable: Callable[[Ints, Ints, Ints, Mask, Gold, Ints], Mask]  # (states, choices)

    compiled_fields = "unfinished legal arcs apply"


class PythonRule:
    """A loop over a batch that adds the name of `system_class` to each `RuleError`."""

    def __init__(self, function: Any, system_class: type) -> None:
        self.function, self.system_class = function, system_class

    def __call__(self, *arrays: Any) -> Any:
        try:
            return self.function(*arrays)
        except RuleError as error:
            raise error.add_system_name(self.system_class) from None


class CompiledRule(PythonRule):
    """A compiled loop, which also reduces numba's compile errors to short messages."""

    def __call__(self, *arrays: Any) -> Any:
        try:
            return super().__call__(*arrays)
        except Exception as error:  # the compiler raises other types than NumbaError too
            if tuple(map(typeof, arrays)) in self.function.overloads:
                raise  # the kernel was compiled, so it raised the error itself
            raise explain_compile_error(error, self.function.py_func, self.system_class) from None

    @cached_property
    def entry(self) -> tuple[int, Any]:
        """The machine address and the signature with which another kernel can call the loop."""
        vector = int32[::1]
        extra_types = {
            "get_arcs": [vector],
            "apply_actions": [vector, vector],
            "locate_words": [int32[:, ::1]],
        }
        argument_types = (int32[:, :, ::1], vector, *extra_types.get(self.function.__name__, ()))
        try:
            self.function.compile(argument_types)
        except Exception as error:
            raise explain_compile_error(error, self.function.py_func, self.system_class) from None
        overload = self.function.overloads[argument_types]
        address = overload.library.get_pointer_to_function(overload.fndesc.llvm_func_name)
        return address, overload.signature


@cache
def compile_batch_rules(system_class: type[TransitionRules]) -> BatchRules:
    # numba can read closure variables, but not the attributes of a class.
    is_final, why_not, arc = system_class.is_final, system_class.why_not, system_class.arc
    apply, oracle, address = system_class.apply, system_class.oracle, system_class.address
    move_count, points, cost = len(system_class.moves), system_class.points, system_class.cost

    def find_unfinished(states: Ints, state_indices: Ints) -> Mask:
        result = np.empty(len(state_indices), np.bool_)
        for row, state_index in enumerate(state_indices):
            result[row] = not is_final(states[state_index])
        return result

    def find_legal_choices(states: Ints, state_indices: Ints) -> Mask:
        result = np.zeros((len(state_indices), move_count + points * states.shape[2]), np.bool_)
        for row, state_index in enumerate(state_indices):
            c = states[state_index]
            for choice in range(move_count + points * (c[LENGTH] + 1)):
                result[row, choice] = len(why_not(c, choice)) == 0
        return result

    def get_arcs(states: Ints, state_indices: Ints, choices: Ints) -> Ints:
        result = np.empty((3, len(state_indices)), np.int32)
        for i, state_index in enumerate(state_indices):
            result[0, i], result[1, i], result[2, i] = arc(states[state_index], choices[i])
        return result

    def apply_actions(states: Ints, state_indices: Ints, choices: Ints, labels: Ints) -> None:
        for i, state_index in enumerate(state_indices):
            apply(states[state_index], choices[i], labels[i])

    def get_oracle_actions(states: Ints, state_indices: Ints, gold: Gold, bounds: Ints) -> Ints:
        result = np.empty((2, len(state_indices)), np.int32)
        for i, state_index in enumerate(state_indices):
            sentence_gold = gold[bounds[state_index] : bounds[state_index + 1]]
            result[0, i], result[1, i] = oracle(states[state_index], sentence_gold)
        return result

    def locate_words(states: Ints, state_indices: Ints, addresses: Ints) -> Ints:
        result = np.empty((len(addresses), len(state_indices)), np.int32)
        for i, state_index in enumerate(state_indices):
            c = states[state_index]
            for row in range(len(addresses)):
                result[row, i] = address(c, addresses[row, 0], addresses[row, 1])
        return result

    def compute_costs(
        states: Ints,
        state_indices: Ints,
        sentence_indices: Ints,
        legal: Mask,
        gold: Gold,
        bounds: Ints,
    ) -> Ints:
        result = np.full(legal.shape, ILLEGAL_COST, np.int32)
        for row, sentence_index in enumerate(sentence_indices):
            sentence_gold = gold[bounds[sentence_index] : bounds[sentence_index + 1]]
            for choice in range(legal.shape[1]):
                if legal[row, choice]:
                    result[row, choice] = cost(states[state_indices[row]], choice, sentence_gold)
        return result

    def find_completable_choices(
        states: Ints,
        state_indices: Ints,
        sentence_indices: Ints,
        legal: Mask,
        fixed: Gold,
        bounds: Ints,
    ) -> Mask:
        """Find the choices after which the oracle can complete a tree with the `fixed` heads."""
        result = np.zeros(legal.shape, np.bool_)
        for row, sentence_index in enumerate(sentence_indices):
            fixed_arcs = fixed[bounds[sentence_index] : bounds[sentence_index + 1]]
            for first_choice in np.flatnonzero(legal[row]):
                c, choice, step_count = states[state_indices[row]].copy(), int(first_choice), 0
                while not is_final(c) and len(why_not(c, choice)) == 0:
                    head, word, _ = arc(c, choice)
                    if word != NONE and NONE != fixed_arcs[word - 1, GOLD_HEAD] != head:
                        break
                    apply(c, choice, 0)
                    step_count += 1
                    check_step_count(c[LENGTH], step_count)
                    choice = choice if is_final(c) else oracle(c, fixed_arcs)[0]
                result[row, first_choice] = is_final(c)
        return result

    loops: tuple[Any, ...] = (
        *(find_unfinished, find_legal_choices, get_arcs, apply_actions),
        *(get_oracle_actions, locate_words, compute_costs, find_completable_choices),
    )
    if not system_class.compiled:
        return BatchRules(*(PythonRule(loop, system_class) for loop in loops))
    for rule in (is_final, why_not, arc, apply, oracle, address, cost):
        register_helper(rule)
    # `attach` can raise, so numba would not remove the reference counting of each applied state.
    kernels = (kernel(loop, allocates=loop is not apply_actions) for loop in loops)
    return BatchRules(*(CompiledRule(function, system_class) for function in kernels))
