"""Converting a kernel's result to Python objects without running Python code.

numba looks up the class of each returned array by calling a Python function that unpickles it, and
does not check that call for an exception. A signal that arrived during the kernel is handled in
exactly that call. If its handler raises, as for Ctrl-C, the kernel returns a tuple with a NULL
item, and the interpreter crashes on it.

Here the class is a constant of the kernel's environment, as the dtype already is. The handler then
runs after the kernel has returned.
"""

from typing import Any

from numba.core.pythonapi import PythonAPI


class SignalSafeApi(PythonAPI):  # type: ignore[misc]
    def from_native_return(self, numba_type: Any, value: Any, environment: Any) -> Any:
        api = _ResultApi(self.context, self.builder)
        api.environment = environment
        return api.from_native_value(numba_type, value, environment)


class _ResultApi(PythonAPI):  # type: ignore[misc]
    """Emits a reference to a constant wherever numba would pickle and unpickle an object."""

    environment: Any

    def serialize_object(self, constant: object) -> int:
        return self.environment.add_const(constant)

    def unserialize(self, index: int) -> Any:
        reference = self.environment.read_const(index)
        self.incref(reference)
        return reference
