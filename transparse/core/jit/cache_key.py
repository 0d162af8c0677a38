"""The cache key of a kernel: a digest of everything that numba would compile into it.

numba's own key covers only the file that defines the kernel, so it misses edits to helpers and
constants in other files. This one follows references between live objects. It reads no file and
knows no package name, so it treats plug-ins and built-in kernels alike.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from enum import IntEnum
from functools import lru_cache
from hashlib import blake2b
from types import BuiltinFunctionType, CodeType, EllipsisType, FunctionType, ModuleType, NoneType
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import llvmlite
import numba
import numpy as np
from numba.core.dispatcher import Dispatcher
from numba.core.typing.templates import Signature, builtin_registry
from numba.extending import _Intrinsic

# Objects of these packages are identified by name, since their versions are in the key.
_LIBRARIES = sys.stdlib_module_names | {"llvmlite", "numba", "numpy"}
_VERSIONS = tuple(sys.version_info), llvmlite.__version__, numba.__version__, np.__version__
_COMPILER_SETTINGS = (
    *("BOUNDSCHECK", "DEBUGINFO_DEFAULT", "DEBUG_NRT", "DISABLE_INTEL_SVML", "ENABLE_AVX"),
    *("LOOP_VECTORIZE", "OPT", "SLP_VECTORIZE"),
)
_CODE_ATTRIBUTES = (
    *("co_qualname", "co_exceptiontable", "co_flags", "co_names", "co_varnames"),
    *("co_freevars", "co_cellvars", "co_argcount", "co_posonlyargcount", "co_kwonlyargcount"),
)
_SCALAR_TYPES = frozenset([bool, int, float, complex, str, bytes, EllipsisType, NoneType])

# numba compiles a helper once per process, with the values that its globals have at that time.
# After one changes, machine code may have either value, so it must not be stored under the new key.
_first_digests: WeakKeyDictionary[FunctionType, str] = WeakKeyDictionary()


class UncacheableError(Exception):
    """A kernel depends on an object whose changes the fingerprint would miss."""


class Sources(NamedTuple):
    """The roots from which a kernel's fingerprint is computed."""

    jit_functions: Sequence[Callable[..., Any]]  # numba compiles their bytecode
    code_generators: Sequence[Callable[..., Any]] = ()  # they run as Python during compilation
    constants: object = None


def compute_fingerprint(sources: Sources, dispatcher: Any) -> str:
    """Return a hexadecimal digest that is equal in all processes that would compile the same code.

    `dispatcher` supplies the compiler options.
    Raise `UncacheableError` if `sources` refer to an object of an unsupported type.
    """
    overloads = _find_overloads(len(builtin_registry.globals))
    generator_encoder = _KeyEncoder(overloads)
    jit_encoder = _KeyEncoder(overloads, generator_encoder)
    return _compute_digest(
        _VERSIONS,
        [getattr(numba.config, name) for name in _COMPILER_SETTINGS],
        jit_encoder.encode_compiler(dispatcher),
        [jit_encoder.encode_body(function) for function in sources.jit_functions],
        [generator_encoder.encode(function) for function in sources.code_generators],
        jit_encoder.encode(sources.constants),
    )


class _KeyEncoder:
    """Converts objects to plain data whose `ascii` is the same in every process.

    With a `generator_encoder`, it encodes what compiled code refers to. Without one, it encodes
    what code generators (intrinsics, overloads, pipelines) refer to, which may be any Python.
    """

    def __init__(
        self, overloads: dict[int, list[Any]], generator_encoder: "_KeyEncoder | None" = None
    ) -> None:
        self.overloads, self.is_jit = overloads, generator_encoder is not None
        self.generator_encoder = generator_encoder or self
        self.body_digests: dict[FunctionType, str] = {}
        # By `id`. Each entry keeps its object alive, so that no other can get that `id`.
        self.encodings: dict[int, tuple[object, object]] = {}

    def encode(self, value: Any) -> object:
        if type(value) in _SCALAR_TYPES:
            return value
        if type(value) is tuple:
            return [self.encode(item) for item in value]
        if id(value) not in self.encodings:
            self.encodings[id(value)] = value, self._encode_object(value)
        return self.encodings[id(value)][1]

    def _encode_object(self, value: Any) -> object:
        if isinstance(value, np.ndarray | np.generic):
            return str(type(value)), str(value.dtype), value.shape, value.strides, value.tobytes()
        if isinstance(value, tuple):
            return self.encode(type(value)), self.encode(tuple(value))
        if isinstance(value, IntEnum):
            return repr(value)
        if isinstance(value, slice):
            return "slice", self.encode((value.start, value.stop, value.step))
        if isinstance(value, frozenset | set):
            return "set", sorted(ascii(self.encode(item)) for item in value)
        if isinstance(value, CodeType):
            return _compute_code_digest(value), self.encode(value.co_consts)
        if isinstance(value, numba.types.Type | Signature):
            return "numba type", str(value)
        if name := _get_library_name(value):
            return "library", name
        if isinstance(value, _Intrinsic):
            return self.generator_encoder.encode_body(value.__wrapped__), value._prefer_literal
        return self._encode_callable(value), self._encode_overloads(value)

    def encode_options(self, options: dict[str, Any]) -> object:
        return [(name, self.encode(options[name])) for name in sorted(options)]

    def encode_compiler(self, dispatcher: Any) -> object:
        """Encode how `dispatcher` compiles its function."""
        return _compute_digest(
            self.encode_options(dispatcher.targetoptions),
            self.encode_options(dispatcher.locals),
            self.encode(None if dispatcher._can_compile else tuple(dispatcher.signatures)),
            self.generator_encoder.encode(dispatcher._compiler.pipeline_class),
        )

    def encode_body(self, function: Any) -> str:
        """Return a digest of the bytecode of `function` and of every value that it can read."""
        if function in self.body_digests:
            return self.body_digests[function]
        code = function.__code__
        self.body_digests[function] = f"recursive call of {code.co_qualname}"
        # These include attribute names, which can only add values to the key.
        names = list(dict.fromkeys(iterate_names(code)))
        variables = [
            (name, function.__globals__[name]) for name in names if name in function.__globals__
        ]
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # the cell is empty
                variables.append((name, cell.cell_contents))
        digest = self.body_digests[function] = _compute_digest(
            function.__module__,
            self.encode((code, function.__defaults__)),
            self.encode_options(function.__kwdefaults__ or {}),
            [(name, self._encode_variable(value, names)) for name, value in variables],
        )
        if self.is_jit and _first_digests.setdefault(function, digest) != digest:
            raise UncacheableError(f"a value that {code.co_qualname} reads changed at run time")
        return digest

    def _encode_variable(
        self, value: object, names: list[str], parents: tuple[ModuleType, ...] = ()
    ) -> object:
        """For a module, as in `settings.LIMIT`, encode its attributes that are among `names`."""
        if not isinstance(value, ModuleType) or _get_library_name(value):
            return self.encode(value)
        if value in parents:
            return "module", value.__name__
        return [
            (name, self._encode_variable(getattr(value, name), names, (*parents, value)))
            for name in names
            if hasattr(value, name)
        ]

    def _encode_callable(self, value: Any) -> object:
        if isinstance(value, Dispatcher):
            return self.encode_body(value.py_func), self.encode_compiler(value)
        if isinstance(value, FunctionType):
            if self.is_jit and id(value) not in self.overloads:
                return "a function that compiled code cannot call"
            return self.encode_body(value)
        if isinstance(value, type) and issubclass(value, tuple | BaseException):
            fields = getattr(value, "_fields", None)
            defaults = self.encode_options(getattr(value, "_field_defaults", {}))
            return value.__module__, value.__qualname__, fields, defaults
        if isinstance(value, type) and not self.is_jit:
            attributes = {
                name: attribute
                for name, attribute in vars(value).items()
                if not name.startswith(("__", "_abc_"))
                or (isinstance(attribute, FunctionType) and not name.startswith("__annotate"))
            }
            return _compute_digest(self.encode(value.__bases__), self.encode_options(attributes))
        if hasattr(value, "cache_info"):  # a wrapper from `functools.cache`
            return "memoized", self.encode(value.__wrapped__)
        raise UncacheableError(f"it reads an object of type {type(value).__qualname__}")

    def _encode_overloads(self, value: object) -> object:
        """Encode the registrations, such as `@helper`, that let compiled code call `value`."""
        encodings = set()
        for numba_type in self.overloads.get(id(value), ()):
            for template in getattr(numba_type, "templates", [None]):
                if not hasattr(template, "_overload_func"):
                    raise UncacheableError(f"{value!r} is implemented by numba's low-level API")
                generator = self.generator_encoder.encode(template._overload_func)
                options = self.generator_encoder.encode_options(template._jit_options)
                inline = self.generator_encoder.encode(template._inline.value)
                encodings.add(ascii((generator, options, inline, template.prefer_literal)))
        return sorted(encodings)


@lru_cache(1)
def _find_overloads(registration_count: int) -> dict[int, list[Any]]:
    """Map the `id` of each callable that is registered with numba to its numba types.

    numba only appends to its registry, so `registration_count` identifies the result.
    """
    overloads: dict[int, list[Any]] = {}
    for value, numba_type in builtin_registry.globals[:registration_count]:
        overloads.setdefault(id(value), []).append(numba_type)
    return overloads


def _get_library_name(value: object) -> str | None:
    """Return the qualified name of `value` if one of `_LIBRARIES` defines it."""
    if isinstance(value, ModuleType):
        return value.__name__ if value.__name__.partition(".")[0] in _LIBRARIES else None
    module_name, name = str(getattr(value, "__module__", "")), getattr(value, "__name__", "")
    if module_name.partition(".")[0] not in _LIBRARIES:
        return None
    # An instance has the `__module__` of its class, even if it wraps a user's function.
    is_definition = isinstance(value, type | FunctionType | BuiltinFunctionType)
    is_exported = getattr(sys.modules.get(module_name), name, None) is value
    return f"{module_name}.{name}" if is_definition or is_exported else None


def iterate_names(code: CodeType) -> Iterator[str]:
    """Yield the global and attribute names in `code` and its nested functions."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType) and constant.co_name != "__annotate__":
            yield from iterate_names(constant)


def _compute_code_digest(code: CodeType) -> str:
    """Return a digest of `code` without its constants, file name and line numbers."""
    attributes = ascii([getattr(code, name) for name in _CODE_ATTRIBUTES]).encode()
    return blake2b(attributes + code.co_code, digest_size=8).hexdigest()


def _compute_digest(*values: object) -> str:
    return blake2b(ascii(values).encode(), digest_size=8).hexdigest()
