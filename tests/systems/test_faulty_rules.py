"""A bug in a plug-in's rules gives a short error that names the system."""

import numpy as np
import pytest

import transparse
from tests.models_v1 import get_model_path, read_test_sentences
from transparse import PluginError
from transparse.features import kernels
from transparse.features.address_steps import TO_END
from transparse.plugin import HEAD, LENGTH, NONE, OWN_FIELDS, attach, helper
from transparse.systems.batch_rules import compile_batch_rules
from transparse.systems.rule_errors import RuleError
from transparse.systems.state_layout import LDEP, RDEP
from transparse.systems.tree_pointer import TreePointer

FIRST_INDEX = np.zeros(1, np.int32)


def create_states():
    states = np.full((1, OWN_FIELDS + 2, 8), NONE, np.int32)
    states[0, *LENGTH] = 4
    return states


def create_system(compiled=True, base=TreePointer, **rules):
    static_rules = {name: staticmethod(rule) for name, rule in rules.items()}
    return type("Faulty", (base,), {"compiled": compiled, **static_rules})


def get_reason_in_python(choice):
    return ""


@helper
def get_reason_from_dict(choice):
    return {0: "first"}[choice]


def use_f_string(c, choice):
    return f"not {choice}"


def use_dict_in_helper(c, choice):
    return get_reason_from_dict(choice)


def use_import(c, choice):
    import os

    return os.sep


def call_plain_function(c, choice):
    return get_reason_in_python(choice)


def return_bool(c, choice):
    return choice > 0


@pytest.mark.parametrize(
    ("rule", "cause", "source_line"),
    [
        (use_f_string, "str(int64)", 'return f"not {choice}"'),
        (use_dict_in_helper, "hash(int64)", 'return {0: "first"}[choice]'),
        (use_import, "IMPORT_NAME", "import os"),
        (call_plain_function, "'get_reason_in_python'", "return get_reason_in_python(choice)"),
        (return_bool, "len(bool)", "def return_bool(c, choice):"),
    ],
)
def test_compile_error_names_rule_and_line(rule, cause, source_line):
    with pytest.raises(PluginError) as exception_info:
        compile_batch_rules(create_system(why_not=rule)).legal(create_states(), FIRST_INDEX)
    summary, location, source, advice = str(exception_info.value).splitlines()
    assert "`why_not` of Faulty" in summary
    assert cause in summary
    assert __file__ in location
    assert source.strip() == source_line
    assert "compiled = False" in advice
    assert exception_info.value.__cause__ is None
    assert exception_info.value.__suppress_context__


def test_compile_error_is_explained_in_fused_search():
    with pytest.raises(PluginError, match="`why_not` of Faulty"):
        _ = compile_batch_rules(create_system(why_not=use_import)).legal.entry


def test_runtime_error_is_not_reported_as_compile_error():
    def is_final(c):
        if c[LENGTH]:
            raise ValueError("from the rule")
        return True

    with pytest.raises(ValueError, match="from the rule"):
        compile_batch_rules(create_system(is_final=is_final)).unfinished(
            create_states(), FIRST_INDEX
        )


@pytest.mark.parametrize("compiled", [True, False])
def test_sibling_cycle_error_names_system(compiled):
    def apply(c, choice, label):
        for dependent in (3, 3, 2):
            attach(c, 1, dependent, label)

    with pytest.raises(PluginError, match=r"Faulty: .*attached a word twice"):
        compile_batch_rules(create_system(compiled, apply=apply)).apply(
            create_states(), FIRST_INDEX, FIRST_INDEX, FIRST_INDEX
        )


@pytest.mark.parametrize("field", [HEAD, LDEP, RDEP])
def test_link_traversal_is_bounded(field):
    (c,) = create_states()
    c[field, 1:4] = 2, 3, 4
    assert kernels.step_address(c, 1, TO_END, field) == 4
    c[field, 4] = 1
    with pytest.raises(RuleError, match="cycle"):
        kernels.step_address(c, 1, TO_END, field)


def test_cycle_in_fused_search_names_system(monkeypatch):
    parser = transparse.load(get_model_path("liblinear"))
    system_class = type(parser.system)
    prepare = system_class.prepare

    def prepare_cycles(self, states, sentences):
        prepare(self, states, sentences)
        states[:, LDEP:OWN_FIELDS] = 1  # every dependent and sibling link

    monkeypatch.setattr(system_class, "prepare", prepare_cycles)
    with pytest.raises(PluginError, match=rf"{system_class.__name__}: .*cycle"):
        parser.parse(read_test_sentences("liblinear")[0])


def test_infinite_derivation_is_bounded():
    system_class = create_system(
        compiled=False,
        is_final=lambda c: False,
        why_not=lambda c, choice: "",
        arc=lambda c, choice: (NONE, NONE, NONE),
        apply=lambda c, choice, label: None,
        oracle=lambda c, gold: (0, NONE),
    )
    gold, bounds = np.zeros((4, 3), np.int32), np.array([0, 4], np.int32)
    with pytest.raises(PluginError, match="Faulty: the derivation does not end"):
        compile_batch_rules(system_class).completable(
            create_states(), FIRST_INDEX, FIRST_INDEX, np.ones((1, 1), np.bool_), gold, bounds
        )


def test_cycle_in_feature_extraction_names_system():
    parser, sentences = (
        transparse.load(get_model_path("liblinear")),
        read_test_sentences("liblinear")[:1],
    )
    extractor, states = parser.scorer.extractor, parser.system.create_initial_states(sentences)
    states[:, LDEP:OWN_FIELDS] = 1
    with pytest.raises(PluginError, match=r"ArcEager: .*cycle"):
        extractor.extract_atoms(extractor.read_values(sentences), states, FIRST_INDEX, FIRST_INDEX)
