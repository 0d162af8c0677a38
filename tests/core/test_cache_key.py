"""A warm kernel cache gives the same result as an empty one."""

import importlib
import logging
import pickle
import sys
from types import ModuleType

import cloudpickle
import numba
import pytest
from numba.core.errors import TypingError

from transparse.core.jit import kernel
from transparse.core.jit.cache_key import Sources, UncacheableError, compute_fingerprint

KERNEL_SOURCE = """
from transparse.core.jit import kernel
from cache_test_helpers import get_increment
@kernel
def increment(value): return value + get_increment()
"""
HELPER_SOURCE = """
from transparse.core.jit import helper
from cache_test_constants import STEP
@helper
def get_increment(): return STEP * 1
"""


@pytest.fixture
def import_kernel(tmp_path, monkeypatch, caplog):
    """Return a function that reimports a kernel from three files, with a shared cache."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(tmp_path)
    caplog.set_level(logging.DEBUG, "transparse.compiling")

    def reimport_kernel(kernels=KERNEL_SOURCE, helpers=HELPER_SOURCE, constants="STEP = 1"):
        for name, source in {
            "kernels": kernels,
            "helpers": helpers,
            "constants": constants,
        }.items():
            (tmp_path / f"cache_test_{name}.py").write_text(source)
            sys.modules.pop(f"cache_test_{name}", None)
        importlib.invalidate_caches()
        caplog.clear()
        return importlib.import_module("cache_test_kernels").increment

    return reimport_kernel


def test_editing_a_helper_or_constant_in_another_file_invalidates_the_cache(import_kernel):
    assert import_kernel()(10) == 11
    assert import_kernel(helpers=HELPER_SOURCE.replace("* 1", "* 2"))(10) == 12
    assert import_kernel(constants="STEP = 3")(10) == 13


def test_editing_comments_and_unrelated_code_keeps_the_cache(import_kernel, caplog):
    import_kernel()(10)
    assert caplog.messages == ["Compiling increment"]
    prefix = "# A comment.\nUNRELATED = 1\n"
    assert import_kernel(prefix + KERNEL_SOURCE, prefix + HELPER_SOURCE)(10) == 11
    assert caplog.messages == []


def test_removing_the_helper_decorator_fails_with_a_warm_cache(import_kernel):
    assert import_kernel()(10) == 11
    with pytest.raises(TypingError, match="get_increment"):
        import_kernel(helpers=HELPER_SOURCE.replace("@helper\n", ""))(10)


def test_constant_changed_at_run_time_does_not_store_stale_code(import_kernel, caplog):
    assert import_kernel()(10) == 11
    helpers = sys.modules["cache_test_helpers"]
    helpers.STEP = 2
    kernel_module = sys.modules["cache_test_kernels"]
    importlib.reload(kernel_module).increment(10)  # numba reuses the helper that it has compiled
    assert caplog.records[-1].is_cacheable is False
    assert import_kernel(constants="STEP = 2")(10) == 12


def test_log_tells_whether_the_cache_is_writable(import_kernel, tmp_path, monkeypatch, caplog):
    import_kernel()(10)
    assert (caplog.records[-1].is_cacheable, caplog.records[-1].is_cache_writable) == (True, True)
    monkeypatch.setattr(numba.config, "CACHE_LOCATOR_CLASSES", "UserProvidedCacheLocator")
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache_test_kernels.py"))
    assert import_kernel()(10) == 11
    assert (caplog.records[-1].is_cacheable, caplog.records[-1].is_cache_writable) == (True, False)


def test_unreadable_entry_is_logged_at_debug_level(import_kernel, tmp_path, caplog):
    import_kernel()(10)
    (data_path,) = tmp_path.rglob("*.nbc")
    data_path.write_bytes(b"damaged")
    assert import_kernel()(10) == 11
    assert [record.levelname for record in caplog.records] == ["DEBUG", "INFO"]
    assert caplog.records[0].exc_info


BASE_SOURCE = """
import collections, numba, numpy as np
from numba.extending import intrinsic, overload
from transparse.core.jit import helper
LIMIT, NESTED, TABLE = 1, (1, (2, 3)), np.arange(3)
Pair = collections.namedtuple("Pair", "left right")
settings.FIRST, settings.UNUSED, settings.inner.SECOND = 4, 5, 6
@helper
def subtract(a, b, scale=7): return (a - b) * scale * LIMIT
@numba.njit(fastmath=False)
def jitted(): return 8
def overloaded(): pass
overload(overloaded)(lambda: lambda: 9)
def emit(context, builder, signature, arguments): return context.get_constant(numba.int64, 10)
@intrinsic
def generated(typing): return numba.int64(), emit
def make_root(captured):
    def root():
        values = NESTED, TABLE, Pair(1, 2), settings.FIRST, settings.inner.SECOND, captured
        return values, subtract(a=1, b=2), jitted(), overloaded(), generated()
    return root
root = make_root(11)
"""


def execute_source(source):
    settings = ModuleType("settings")
    settings.inner = ModuleType("settings.inner")
    namespace = {"settings": settings, "__name__": "not_importable"}
    exec(source, namespace)
    return namespace


def fingerprint_function(function, **options):
    return compute_fingerprint(Sources([function]), kernel(function, **options))


def fingerprint_source(source=BASE_SOURCE, **options):
    return fingerprint_function(execute_source(source)["root"], **options)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("= 1, (1", "= 1.0, (1"),
        ("(2, 3)", "(2, 0)"),
        ("np.arange(3)", "np.arange(1, 4)"),
        ("left right", "right left"),
        ("= 4, 5, 6", "= 0, 5, 6"),
        ("= 4, 5, 6", "= 4, 5, 0"),
        ("scale=7", "scale=0"),
        ("(a, b, scale=7): return (a - b)", "(b, a, scale=7): return (b - a)"),
        ("@helper\n", ""),
        ("@helper\n", "@numba.extending.register_jitable\n"),
        ("@numba.njit(fastmath=False)\n", ""),
        ("fastmath=False", "fastmath=True"),
        ("lambda: 9", "lambda: 0"),
        ("numba.int64, 10", "numba.int64, 0"),
        ("make_root(11)", "make_root(0)"),
    ],
)
def test_fingerprint_covers_compilation_inputs(old, new):
    assert fingerprint_source(BASE_SOURCE.replace(old, new)) != fingerprint_source()


def test_fingerprint_covers_compiler_options(monkeypatch):
    default_fingerprint = fingerprint_source()
    assert fingerprint_source(nogil=False) != default_fingerprint
    with monkeypatch.context() as patch:
        patch.setattr("transparse.core.jit.boxing._ResultApi.unserialize", lambda *_: None)
        assert fingerprint_source() != default_fingerprint
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", not numba.config.BOUNDSCHECK)
    assert fingerprint_source() != default_fingerprint


def test_fingerprint_ignores_unused_values():
    assert fingerprint_source(BASE_SOURCE.replace("4, 5, 6", "4, 0, 6")) == fingerprint_source()


@pytest.mark.parametrize("value", ["object()", "[1]", "numba.vectorize(lambda x: x)"])
def test_unsupported_object_makes_a_kernel_uncacheable(value):
    with pytest.raises(UncacheableError):
        fingerprint_source(f"{BASE_SOURCE}LIMIT = {value}")


def test_helper_pickled_by_value_is_still_a_helper():
    """Worker processes receive the systems of `__main__` in this way."""
    function = execute_source(f"{BASE_SOURCE}def root(): return subtract(3, 1)")["root"]
    unpickled_function = pickle.loads(cloudpickle.dumps(function))
    assert fingerprint_function(unpickled_function) == fingerprint_function(function)
    assert numba.njit(unpickled_function)() == 14
