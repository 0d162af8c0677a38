"""Compiles a method into one kernel, together with the methods of the objects that it uses.

A step of `BeamSearch` calls a dozen short kernels. From Python, the call overhead for one sentence
is ten times their work, and threads contend for the GIL. So a class whose methods numba can compile
lists the attributes that they use in `compiled_fields`. A subclass does not inherit that list.

`call_fused` works in three steps:

1. `_flatten` splits the object graph into a tuple of arrays and numbers, and a `Layout`.
2. `_get_fused_kernel` generates one function per layout. It rebuilds the objects from that tuple,
   as numba structs with the same methods, and calls the requested method.
3. If any object has no `compiled_fields`, the method runs as Python instead.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, wraps
from inspect import unwrap
from itertools import count
from types import FunctionType
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload_method

from transparse.core.jit import kernel
from transparse.core.jit.cache_key import Sources, iterate_names
from transparse.core.jit.compilers import HelperCompiler
from transparse.systems.batch_rules import CompiledRule
from transparse.systems.rule_errors import name_system_in_errors

# None for an array or a number. Otherwise a tuple of a node type (a class, `list`, or the signature
# of a compiled rule) and the layouts of the node's children.
Layout = Any

_LEAF_TYPES = frozenset([np.ndarray, int, float, bool, np.float32])


class _NotCompilableError(Exception):
    """An object's class has no `compiled_fields`."""


@name_system_in_errors
def call_fused(instance: object, method_name: str) -> Any:
    """Call a method of `instance`, as one kernel if possible.

    A kernel assigns attributes on copies of the objects, so results must be returned.
    """
    values: list[object] = []
    with suppress(_NotCompilableError):
        return _get_fused_kernel(_flatten(instance, values), method_name)(tuple(values))
    return getattr(instance, method_name)()


def _flatten(value: Any, leaves: list[object]) -> Layout:
    """Append the arrays and numbers in `value` to `leaves`, and return its layout."""
    value_type: Any = type(value)
    if value_type in _LEAF_TYPES:
        leaves.append(value)
        return None
    if value_type is CompiledRule:  # by address, so that one compiled search serves every system
        address, signature = value.entry
        leaves.append(address)
        return signature, None
    if value_type is list:
        return list, *[_flatten(element, leaves) for element in value]
    if (field_names := _get_field_names(value_type)) is None:
        raise _NotCompilableError
    return value_type, *[_flatten(getattr(value, name), leaves) for name in field_names]


@cache
def _get_field_names(cls: type) -> tuple[str, ...] | None:
    """Return the class's own `compiled_fields`, or the fields of a named tuple."""
    return tuple(vars(cls).get("compiled_fields", "").split()) or vars(cls).get("_fields")


@cache
def _get_fused_kernel(layout: Layout, method_name: str) -> Callable[..., Any]:
    node_types: list[Any] = []
    expression = _generate_expression(layout, count(), node_types)
    source = f"def {method_name}(values): return {expression}.{method_name}()"
    namespace: dict[str, Any] = {"__name__": __name__}
    exec(compile(source, __file__, "exec"), namespace)

    def define_constructors() -> None:
        for index, node_type in enumerate(node_types):
            define = _define_struct if isinstance(node_type, type) else _define_function_pointer
            namespace[f"construct{index}"] = define(node_type)

    sources = _collect_sources(source, node_types, method_name)
    return kernel(namespace[method_name], sources=sources, prepare=define_constructors)


def _generate_expression(layout: Layout, leaf_indices: Iterator[int], node_types: list[Any]) -> str:
    """Return Python source that rebuilds a flattened object from the tuple `values`.

    The source calls `construct<i>` for the type that is appended as `node_types[i]`.
    """
    if layout is None:
        return f"values[{next(leaf_indices)}]"
    node_type, *children = layout
    arguments = "".join(
        f"{_generate_expression(child, leaf_indices, node_types)}, " for child in children
    )
    if node_type is list:
        return f"({arguments})"
    node_types.append(node_type)
    return f"construct{len(node_types) - 1}({arguments})"


def _collect_sources(source: str, node_types: list[Any], entry_method: str) -> Sources:
    """Return what the kernel with the Python text `source` depends on, for its cache key."""
    classes = [cls for cls in dict.fromkeys(node_types) if isinstance(cls, type)]
    methods = [item for cls in classes for item in _get_public_methods(cls).items()]
    reachable_methods: dict[FunctionType, str] = {}
    pending_names = [entry_method]
    while pending_names:
        pending_name = pending_names.pop()
        for name, method in methods:
            if name == pending_name and method not in reachable_methods:
                reachable_methods[method] = name
                pending_names += iterate_names(method.__code__)
    interfaces = tuple(
        (node.__module__, node.__qualname__, _get_field_names(node), *_get_public_methods(node))
        if isinstance(node, type)
        else node
        for node in node_types
    )
    constants = source, interfaces, tuple(reachable_methods.values())
    return Sources(list(reachable_methods), [_define_struct, _define_function_pointer], constants)


def _get_public_methods(cls: type) -> dict[str, FunctionType]:
    """Return the methods that kernels can call, without their decorators, by name."""
    return {
        name: unwrap(method)
        for name, method in vars(cls).items()
        if isinstance(method, FunctionType) and not name.startswith("_")
    }


@cache
def _define_struct(cls: Any) -> Any:
    """Register a numba struct with the fields and methods of `cls`. Returns its constructor."""
    from numba.experimental import structref

    struct_type = structref.register(type(cls.__name__, (types.StructRef,), {}))
    for name, method in _get_public_methods(cls).items():
        register = overload_method(
            struct_type, name, jit_options={"pipeline_class": HelperCompiler}
        )
        register(wraps(method)(_create_constant_function(method)))
    constructor = _create_constant_function(None)
    structref.define_constructor(constructor, struct_type, _get_field_names(cls))
    return constructor


def _create_constant_function(result: object) -> Callable[..., object]:
    return lambda *arguments: result


def _define_function_pointer(signature: Any) -> Any:
    """Return an intrinsic that casts an address to a function with `signature`."""
    function_type = types.FunctionType(signature)

    def generate_code(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        function = cgutils.create_struct_proxy(function_type)(context, builder)
        function.jit_addr = builder.inttoptr(arguments[0], cgutils.voidptr_t)
        return function._getvalue()

    return intrinsic(lambda typing_context, address: (function_type(address), generate_code))
