import importlib
import sys
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests import hypothesis_profiles

PROPERTY_SOURCE = """
from hypothesis import given, strategies as st

LITERALS = {literals}
examples = []

@given(st.integers(), st.text())
def record_example(number, text):
    examples.append((number, text))
"""


@pytest.mark.skipif(hypothesis_profiles.EXAMPLE_COUNT > 0, reason="the seed is random")
def test_examples_do_not_depend_on_literals_in_source_files(tmp_path, monkeypatch):
    def draw_examples(module_name, literals):
        (tmp_path / f"{module_name}.py").write_text(PROPERTY_SOURCE.format(literals=literals))
        monkeypatch.syspath_prepend(tmp_path)
        module = importlib.import_module(module_name)
        module.record_example()
        del sys.modules[module_name]
        return module.examples

    assert draw_examples("no_literals", []) == draw_examples("literals", [123456, "otter"])


def test_example_count_overrides_the_settings_of_a_test(monkeypatch):
    examples = []

    @settings(max_examples=2)
    @given(st.integers())
    def record_example(number):
        examples.append(number)

    monkeypatch.setattr(hypothesis_profiles, "EXAMPLE_COUNT", 7)
    hypothesis_profiles.override_max_examples([SimpleNamespace(function=record_example)])
    record_example()
    assert len(examples) == 7
