"""The disk cache of compiled kernels, in the package's directory or else the user's cache.

This is numba's own cache, with four changes. Entries are keyed by the kernel's fingerprint, and
not by its source file. Each signature and CPU has its own files, since two processes that add to
one index can corrupt it. A failure to read or write the cache only causes recompilation. Loading
does not initialize the compiler, which would take longer than the rest of start-up.
"""

import logging
import zlib
from collections.abc import Callable
from types import FunctionType
from typing import Any

from llvmlite.binding import ObjectFileRef
from numba.core.caching import CompileResultCacheImpl, FunctionCache, NullCache
from numba.core.runtime import rtsys

from transparse.core.jit.cache_key import Sources, UncacheableError, compute_fingerprint

logger = logging.getLogger("transparse.compiling")

_loaded_object_files: set[bytes] = set()


class KernelCache(NullCache):  # type: ignore[misc]
    """The disk cache of one kernel.

    It logs each compilation at level INFO. The record's attributes `is_cacheable` and
    `is_cache_writable` are both true if the result will be stored.
    """

    def __init__(
        self, dispatcher: Any, sources: Sources, prepare: Callable[[], object] | None
    ) -> None:
        self.dispatcher, self.function = dispatcher, dispatcher.py_func
        self.sources, self.prepare = sources, prepare
        self.pending_files: dict[Any, Any] = {}  # by signature, until its compilation ends

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        name, fingerprint = self.function.__name__, self._compute_fingerprint()
        # numba derives symbol names from this, and closures of one function must not share them.
        self.function.__qualname__ = f"{name}_{fingerprint or 'uncached'}"
        files = _open_files(self.function.__qualname__, signature, context)
        if fingerprint and files:
            try:
                if compile_result := files._load_overload(signature, context):
                    return compile_result
            except Exception:  # a damaged pickle can raise anything
                logger.debug("Cannot load %s from %s", name, files.cache_path, exc_info=True)
        self.pending_files[signature] = files if fingerprint else None
        status = {"is_cacheable": fingerprint is not None, "is_cache_writable": files is not None}
        logger.info("Compiling %s", name, extra=status)
        context.refresh()
        if self.prepare:
            self.prepare()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if files := self.pending_files.pop(signature):
            try:
                files.flush()  # any existing entry failed to load
                files.save_overload(signature, compiled)
            except OSError:
                name = self.function.__name__
                logger.debug("Cannot save %s in %s", name, files.cache_path, exc_info=True)

    def _compute_fingerprint(self) -> str | None:
        try:
            return compute_fingerprint(self.sources, self.dispatcher)
        except UncacheableError as error:
            logger.debug("Cannot cache %s: %s", self.function.__name__, error)
            return None


def _open_files(kernel_name: str, signature: Any, context: Any) -> Any:
    """Return numba's cache for one signature, or None if no cache directory is writable."""
    # numba also keys an entry by a function's file, line and closure. These are constant for the
    # placeholder, so that edits which leave the fingerprint unchanged cause no recompilation.
    placeholder = FunctionType((lambda: None).__code__, {})
    checksum = zlib.crc32(ascii((str(signature), context.codegen().magic_tuple())).encode())
    placeholder.__qualname__ = f"{kernel_name}_{checksum:08x}"
    try:
        return _SignatureCache(placeholder)
    except RuntimeError:
        logger.debug("No cache directory for %s", kernel_name, exc_info=True)
        return None


class _EntrySerializer(CompileResultCacheImpl):  # type: ignore[misc]
    def reduce(self, compiled: Any) -> tuple[Any, ...]:
        """Omit the empty environments of numba's functions; loading them imports the compiler."""
        *other_fields, environments = super().reduce(compiled)
        environments = tuple(filter(_is_environment_needed, environments))
        return compiled.library.called_object_files, *other_fields, environments

    def rebuild(self, context: Any, payload: tuple[Any, ...]) -> Any:
        """Load the kernels that this one calls first. The entry has a copy of each."""
        called_object_files, *fields = payload
        for object_file in called_object_files - _loaded_object_files:
            context.codegen()._engine._ee.add_object_file(ObjectFileRef.from_data(object_file))
        compiled = super().rebuild(context, fields)
        library = compiled.library
        _, _, (library.object_file, _) = fields[0]  # from `serialize_using_object_code`
        library.called_object_files = called_object_files
        _loaded_object_files.update(called_object_files, [library.object_file])
        return compiled


class _SignatureCache(FunctionCache):  # type: ignore[misc]
    _impl_class = _EntrySerializer


def _is_environment_needed(environment: Any) -> bool:
    return bool(environment.consts) or not environment.globals["__name__"].startswith("numba.")
