"""Hypothesis settings: fixed examples by default, and random ones on request.

With `TRANSPARSE_PROPERTY_EXAMPLES=N`, every property test runs N examples from a random seed, or
from the seed that `--hypothesis-seed` gives.
"""

import os

import pytest
from hypothesis import HealthCheck, is_hypothesis_test, settings
from hypothesis.internal.conjecture.providers import HypothesisProvider
from hypothesis.internal.constants_ast import Constants

EXAMPLE_COUNT = int(os.environ.get("TRANSPARSE_PROPERTY_EXAMPLES") or 0)


def load_profile():
    settings.register_profile(
        "transparse",
        settings.get_profile("default"),  # The implicit parent depends on variables such as CI.
        derandomize=not EXAMPLE_COUNT,
        database=None,
        deadline=None,
        suppress_health_check=[HealthCheck.too_slow],
    )
    settings.load_profile("transparse")
    if not EXAMPLE_COUNT:
        # Hypothesis also draws literals from the imported source files. That pool changes with
        # any edit, and is empty under site-packages or a directory named `test` or `tests`.
        # No setting disables it. `setattr` raises if the private attribute is renamed.
        pytest.MonkeyPatch().setattr(HypothesisProvider, "_local_constants", Constants())


def override_max_examples(items):
    """Apply EXAMPLE_COUNT to each test, since a test's own `@settings` overrides any profile."""
    for item in items if EXAMPLE_COUNT else ():
        if is_hypothesis_test(test := item.function):
            parent = test._hypothesis_internal_use_settings
            test._hypothesis_internal_use_settings = settings(parent, max_examples=EXAMPLE_COUNT)
