"""Code libraries that optimize each function, and emit its machine code, only once.

numba optimizes and emits every function that it compiles, and repeats both in each of its callers.
With nested calls, most of the compile time is repetition. Here a helper stays LLVM IR until it is
linked into a kernel, and a kernel calls another kernel by its symbol instead of copying it.
"""

from typing import Any

from llvmlite import binding
from numba.core.codegen import JITCodeLibrary
from numba.core.environment import lookup_environment


class _Library(JITCodeLibrary):  # type: ignore[misc]
    """`called_object_files` has the machine code of each kernel that its code can reach."""

    def __init__(self, codegen: Any, name: str) -> None:
        super().__init__(codegen, name)
        self.called_object_files: set[bytes] = set()

    def add_linking_library(self, library: Any) -> None:
        self.called_object_files |= getattr(library, "called_object_files", set())
        if object_file := getattr(library, "object_file", None):
            self.called_object_files.add(object_file)
        else:
            super().add_linking_library(library)

    def _optimize_functions(self, module: Any) -> None:
        """Only shrink the IR. The kernel's passes do the rest."""
        module.data_layout = self._codegen._data_layout
        passes, builder = binding.create_new_module_pass_manager(), self._codegen._pass_builder()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, builder)


class HelperLibrary(_Library):
    """The IR of a function that only compiled code calls."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class KernelLibrary(_Library):
    """The machine code of a kernel, with its helpers."""

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.is_declaration:
                continue
            if function.linkage == binding.Linkage.external:
                function.add_function_attribute("noinline")  # into the wrapper that Python calls
            elif function.name.startswith("_ZN"):
                function.linkage = binding.Linkage.internal
        super()._optimize_final_module()

    def _finalize_specific(self) -> None:
        super()._finalize_specific()
        self.object_file = self._get_compiled_object()
        for variable in self._final_module.global_variables:
            if environment := lookup_environment(variable.name):  # a helper's, as for `print`
                self.codegen.set_env(variable.name, environment)
