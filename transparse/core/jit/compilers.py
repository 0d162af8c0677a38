"""numba's compiler pipeline, with the libraries of `linking` and the wrapper of `boxing`."""

from typing import Any

from numba import _dynfunc
from numba.core.compiler import Compiler

from transparse.core.jit.boxing import SignalSafeApi
from transparse.core.jit.linking import HelperLibrary, KernelLibrary


class KernelCompiler(Compiler):  # type: ignore[misc]
    """The `pipeline_class` of every kernel."""

    def define_pipelines(self) -> Any:
        context = self.state.targetctx = self.state.targetctx.subtarget()
        context.get_python_api = lambda builder: SignalSafeApi(context, builder)
        self.state.library = KernelLibrary(context.codegen(), self.state.func_id.func_qualname)
        self.state.library.enable_object_caching()
        return super().define_pipelines()


class HelperCompiler(Compiler):  # type: ignore[misc]
    """The `pipeline_class` of a function that only compiled code calls."""

    def define_pipelines(self) -> Any:
        context = self.state.targetctx = self.state.targetctx.subtarget()
        context.get_executable = _create_entry_point
        self.state.library = HelperLibrary(context.codegen(), self.state.func_id.func_qualname)
        return super().define_pipelines()


def _create_entry_point(library: Any, descriptor: Any, environment: Any) -> Any:
    """Return the object by which numba identifies a helper. It has no address to call."""
    module, name = descriptor.lookup_module(), descriptor.qualname
    return _dynfunc.make_function(module, name, "", 0, environment, (library,))
