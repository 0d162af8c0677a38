"""The decorators `@kernel` and `@helper` for numba compilation, and array type aliases."""

import functools
from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from transparse.core.jit.cache_key import Sources
from transparse.core.jit.compilers import HelperCompiler, KernelCompiler
from transparse.core.jit.disk_cache import KernelCache

Ints = NDArray[np.int32]  # states, indices, choices and label ids
Values = NDArray[np.uint32]  # hashed cell values
Keys = NDArray[np.uint64]  # hashed features
Floats = NDArray[np.float32]  # scores
Mask = NDArray[np.bool_]  # one flag per element, such as whether a choice is legal


def kernel[F: Callable[..., Any]](
    function: F,
    *,
    sources: Sources | None = None,
    prepare: Callable[[], object] | None = None,
    nogil: bool = True,
    allocates: bool = True,
) -> F:
    """Compile `function` on its first call, and cache it on disk.

    The cache key covers `function` and all that it refers to, or else `sources` if given.
    `prepare` is called only if the function does have to be compiled.
    With `allocates=False` it can't create arrays, and does no reference counting.
    """
    compiled = numba.njit(
        nogil=nogil,
        _nrt=allocates,
        error_model="numpy",
        no_cfunc_wrapper=True,
        pipeline_class=KernelCompiler,
    )(function)
    compiled._cache = KernelCache(compiled, sources or Sources([function]), prepare)
    # Otherwise a call with a constant, such as NONE, would compile a version for that constant.
    get_call_template = compiled.get_call_template
    compiled.get_call_template = lambda argument_types, keyword_types: get_call_template(
        tuple(map(numba.types.unliteral, argument_types)), keyword_types
    )
    return cast(F, compiled)


def helper[F: Callable[..., Any]](function: F) -> F:
    """Decorator that makes a function callable from compiled code, such as a system's rules.

    Args:
        function: A function that numba can compile and that allocates no array.

    Returns:
        `function` itself, so calls from Python are not compiled.
    """
    register_helper(function)
    vars(function)["_helper_registration"] = _HelperRegistration(function)
    return function


@functools.cache
def register_helper(function: Callable[..., Any]) -> None:
    """Make `function` callable from kernels in this process."""
    # Without numba's runtime there is no reference counting, which would cost more than the work.
    register_jitable(_nrt=False, forceinline=True, pipeline_class=HelperCompiler)(function)


class _HelperRegistration:
    """Repeats `@helper` when a function is unpickled by value, as those of `__main__` are."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    def __reduce__(self) -> tuple[Any, ...]:
        return helper, (self.function,)
