"""Static checks of pyproject.toml. `make test-install` and similar targets install it."""

import ctypes
import re
import sys
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.requirements import PROJECT, ROOT, list_unbounded_requirements


def parse_requirements(lines):
    return {requirement.name: requirement for requirement in map(Requirement, lines)}


REQUIRED = parse_requirements(PROJECT["dependencies"])
OPTIONAL = parse_requirements(
    line
    for extra, lines in PROJECT["optional-dependencies"].items()
    if extra != "dev"
    for line in lines
)


def test_every_dependency_has_a_lower_bound():
    for requirement in (REQUIRED | OPTIONAL).values():
        assert ">=" in str(requirement.specifier), requirement.name


@pytest.mark.parametrize(
    "name", ["distributed", "liblinear-official", "llvmlite", "numba", "torch"]
)
def test_dependency_with_private_api_use_has_an_upper_bound(name):
    requirement = (REQUIRED | OPTIONAL)[name]
    assert {bound.operator for bound in requirement.specifier} == {">=", "<"}
    (lower_bound,) = (bound for bound in requirement.specifier if bound.operator == ">=")
    assert f"{name}{lower_bound}" in list_unbounded_requirements()


def test_liblinear_structs_have_the_layout_that_the_solver_fills():
    from liblinear.liblinear import feature_node, problem

    assert feature_node._fields_ == [("index", ctypes.c_int), ("value", ctypes.c_double)]
    assert problem._fields_ == [
        ("l", ctypes.c_int),
        ("n", ctypes.c_int),
        ("y", ctypes.POINTER(ctypes.c_double)),
        ("x", ctypes.POINTER(ctypes.POINTER(feature_node))),
        ("bias", ctypes.c_double),
    ]


def test_dependencies_match_imports():
    text = "".join(path.read_text("utf-8") for path in ROOT.glob("transparse/**/*.py"))
    matches = re.findall(r"^ *(?:from (\w+)[\w.]* import|import (\w+))", text, re.MULTILINE)
    modules = {*map("".join, matches)} - sys.stdlib_module_names - {"transparse"}
    distributions_by_module = packages_distributions()
    imported = {canonicalize_name(distributions_by_module[module][0]) for module in modules}
    transitive_dependencies = {"srsly"}  # of spaCy
    assert imported - OPTIONAL.keys() - transitive_dependencies == REQUIRED.keys()
