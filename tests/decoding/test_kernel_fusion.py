"""The default parse runs as one kernel, and every kernel of the package can be cached."""

import sys

import pytest
from numba.core.dispatcher import Dispatcher

import transparse
from tests.models_v1 import get_model_path, read_test_sentences
from transparse.core.jit.cache_key import compute_fingerprint
from transparse.decoding import kernel_fusion
from transparse.inference import registry
from transparse.systems.batch_rules import CompiledRule, compile_batch_rules


@pytest.mark.parametrize("beam", [1, 3])
def test_default_parse_calls_no_rule_from_python(beam, monkeypatch):
    parser = transparse.load(get_model_path("liblinear"))
    monkeypatch.setattr(
        CompiledRule, "__call__", lambda *_: pytest.fail("the search ran as Python")
    )
    parses = list(parser.pipe(read_test_sentences("liblinear"), beam=beam, threads=1))
    assert all(parse.has_tree for parse in parses)


def test_every_kernel_has_a_fingerprint(monkeypatch):
    """Without one a kernel still works, but every process has to compile it."""
    kernels, get_fused_kernel = set(), kernel_fusion._get_fused_kernel

    def record_fused_kernel(*arguments):
        kernels.add(fused_kernel := get_fused_kernel(*arguments))
        return fused_kernel

    monkeypatch.setattr(kernel_fusion, "_get_fused_kernel", record_fused_kernel)
    transparse.load(get_model_path("liblinear")).parse(read_test_sentences("liblinear")[0])
    assert kernels
    for learner_name in ("liblinear", "perceptron"):
        registry.LEARNERS[learner_name].load()
    for name, module in list(sys.modules.items()):
        if name.startswith("transparse."):
            kernels |= {value for value in vars(module).values() if isinstance(value, Dispatcher)}
    fingerprints = {compute_fingerprint(kernel._cache.sources, kernel) for kernel in kernels}
    assert len(fingerprints) == len(kernels) > 30
    for entry in registry.SYSTEMS.builtin_entries.values():
        for rule in vars(compile_batch_rules(entry.load())).values():
            assert (
                compute_fingerprint(rule.function._cache.sources, rule.function) not in fingerprints
            )
