"""The costs of all choices in a batch of configurations."""

from collections.abc import Callable

from transparse.core.jit import Ints, Mask
from transparse.systems.base import System
from transparse.systems.batch_rules import compile_batch_rules
from transparse.systems.state_layout import Gold


def get_cost_function(system: System) -> Callable[[Ints, Ints, Ints, Mask, Gold, Ints], Ints]:
    """Return `BatchRules.costs`, or the class's faster equivalent `compute_batch_costs`.

    A subclass does not inherit that function, since it may override `cost`.
    """
    return vars(type(system)).get("compute_batch_costs", compile_batch_rules(type(system)).costs)
