"""The examples, and the registration and use of plug-ins."""

import json
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import attrs
import numpy as np
import pytest

import transparse
from tests.support import RO_TEST, RO_TRAIN, SMALL_NETWORK, format_flags, read_corpus, run_command
from transparse import ModelError, OptionError, PluginError
from transparse.inference import registry
from transparse.plugin import Learned, Learner, System, option
from transparse.systems.tree_pointer import TreePointer
from transparse.testing import RandomScorer, check_system

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.fixture(autouse=True)
def reset_registries(monkeypatch):
    for component_registry in (registry.SYSTEMS, registry.LEARNERS):
        monkeypatch.setattr(component_registry, "registered_plugins", {})


@pytest.fixture
def arc_hybrid_class(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES / "arc_hybrid")
    from arc_hybrid import ArcHybrid

    transparse.register_system("hybrid", ArcHybrid)
    return ArcHybrid


@pytest.mark.parametrize("name", ["own_scorer", "own_loop", "own_network"])
def test_example_script_reaches_70_las(name, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [name, str(RO_TRAIN), str(RO_TEST)])
    runpy.run_path(str(EXAMPLES / f"{name}.py"))
    assert float(capsys.readouterr().out.removeprefix("LAS")) > 70


@pytest.mark.parametrize("many_roots", [False, True])
def test_arc_hybrid_passes_checks_in_100_lines(arc_hybrid_class, many_roots):
    check_system(arc_hybrid_class, many_roots=many_roots)
    assert (EXAMPLES / "arc_hybrid/arc_hybrid.py").read_bytes().count(b"\n") < 100


@pytest.mark.parametrize("learner", registry.LEARNERS)
def test_registered_system_works_with_every_learner(
    arc_hybrid_class, learner, cli, in_process_solver
):
    options = {
        "pointer": SMALL_NETWORK | {"epochs": 5, "threads": 1},
        "perceptron": {"epochs": 2},
    }.get(learner, {})
    flags = "--system", "hybrid", "--learner", learner, *format_flags(options)
    assert cli("train", *flags, RO_TRAIN, "-o", "m").exit_code == 0
    cli("parse", "m", RO_TEST, "-o", "out")
    assert json.loads(cli("evaluate", RO_TEST, "out", "--json").stdout)["las"] > 65


def test_installed_plugin_works_and_is_named_when_missing(working_directory, cli):
    source = shutil.copytree(EXAMPLES / "arc_hybrid", working_directory / "source")
    install = ["pip", "install", "-q", "--no-deps", "--no-build-isolation", "--target=site", source]
    subprocess.run([sys.executable, "-m", *install], check=True)
    process_options = {
        "env": os.environ | {"PYTHONPATH": str(working_directory / "site")},
        "text": True,
    }
    assert "(from transparse-arc-hybrid)" in run_command("list", **process_options).stdout
    train = "train", "--system", "arc-hybrid", "--marking", "path", RO_TRAIN, "-o", "m"
    assert run_command(*train, **process_options).returncode == 0
    assert run_command("parse", "m", RO_TEST, "-o", "out", **process_options).returncode == 0
    assert transparse.evaluate(read_corpus(RO_TEST), read_corpus("out"))["las"] > 75
    result = cli("parse", "m", RO_TEST)
    assert result.exit_code == 1
    assert "'arc-hybrid' comes from the plug-in 'transparse-arc-hybrid'" in result.stderr


def test_broken_plugin_does_not_affect_other_systems(monkeypatch, cli):
    broken_entry = registry.Entry(
        "no_such_module:System", base=registry.SYSTEMS.base, plugin="bad-package"
    )
    monkeypatch.setitem(registry.SYSTEMS._entry_point_entries, "bad", broken_entry)
    assert "bad-package can't be loaded" in cli("list").stdout
    assert cli("oracle", "--system", "swap", RO_TEST).exit_code == 0
    assert "bad-package can't be loaded" in cli("oracle", "--system", "bad", RO_TEST).stderr


class StoredRandomScorer(RandomScorer):
    def store(self):
        return {}, {"seed": np.array([self.seed])}

    @classmethod
    def restore(cls, system, options, description, weights):
        return cls(system, int(weights["seed"][0]))


class RandomLearner(Learner):
    """Learns nothing."""

    Scorer = StoredRandomScorer

    @attrs.frozen
    class Options:
        scorer_seed: int = option(1, "The seed of the random scores.")

    def fit(self, task):
        return Learned(StoredRandomScorer(task.system, self.options.scorer_seed))


def test_registered_learner_has_flags_and_saves_models(cli):
    transparse.register_learner("random", RandomLearner)
    assert "Learns nothing." in cli("list").stdout
    assert "The seed of the random scores." in cli("train", "--help").stdout
    cli("train", "--system", "swap", "--learner", "random", "--scorer-seed", 7, "-o", "m")
    parser = transparse.load("m")
    assert (parser.scorer.seed, parser.info()["options"]["scorer_seed"]) == (7, 7)
    assert cli("parse", "m", RO_TEST).exit_code == 0
    registry.LEARNERS.registered_plugins.clear()
    with pytest.raises(PluginError, match=r"learner 'random' comes from .*test_plugins"):
        transparse.load("m")


def test_invalid_registration_is_rejected():
    with pytest.raises(OptionError, match="can't name"):
        transparse.register_system("swap", TreePointer)
    with pytest.raises(PluginError, match="not a subclass of System"):
        transparse.register_system("custom", RandomLearner)
    with pytest.raises(PluginError, match="lacks fit"):
        transparse.register_learner("custom", Learner)


def test_scorer_without_learner_cannot_be_saved(working_directory):
    system = transparse.fit_system(read_corpus(RO_TEST), system="swap")
    with pytest.raises(ModelError, match="registered learner"):
        transparse.Parser(system, StoredRandomScorer(system)).save("m")


@pytest.mark.parametrize("name", registry.SYSTEMS.builtin_entries)
def test_registry_options_match_system_options(name):
    assert registry.SYSTEMS[name].options is registry.SYSTEMS[name].load().Options


def test_list_describes_every_component(cli):
    components = json.loads(cli("list", "--json").stdout)
    assert {"tree-pointer", "perceptron", "rich"} <= {
        name for descriptions in components.values() for name in descriptions
    }
    assert all(
        help.endswith(".") for descriptions in components.values() for help in descriptions.values()
    )


@pytest.mark.parametrize(("action", "description"), [((99, 0), "an action"), ((0, 99), "a label")])
def test_illegal_oracle_action_is_rejected_before_learning(action, description):
    rules = {"compiled": False, "oracle": staticmethod(lambda c, gold: action)}
    transparse.register_system("faulty", type("Faulty", (TreePointer,), rules))
    corpus = [
        sentence.with_tree([0] * (len(sentence) - 1) + [1], sentence.column("deprel"))
        for sentence in read_corpus(RO_TEST)
    ]
    with pytest.raises(transparse.InputError, match=f"ro-test.conllu:.* returned {description}"):
        transparse.train(corpus, system="faulty", learner="perceptron")


def test_option_name_conflict_affects_only_that_pair(cli):
    options = attrs.make_class("Options", {"epochs": option(0.5, "Help.")})
    transparse.register_system("clash", type("Clash", (TreePointer,), {"Options": options}))
    command = "train", "--learner", "perceptron", "--epochs", 1, "--system"
    assert cli(*command, "swap").exit_code == 0
    assert "both have an option epochs" in cli(*command, "clash").stderr


@pytest.mark.parametrize(
    "declarations",
    [
        {"focus": (("Stak", 0),)},
        {"keeps_arcs_by": "costs"},
        {"Options": attrs.make_class("Options", {"limit": option(None, "Help.")})},
        {"Options": attrs.make_class("Options", {"with_tagger": option(True, "Help.")})},
    ],
)
def test_invalid_declaration_is_rejected_at_registration(declarations):
    with pytest.raises(PluginError):
        transparse.register_system("wrong", type("Wrong", (TreePointer,), declarations))


@pytest.mark.parametrize(
    ("declarations", "missing"),
    [
        ({}, "class attributes: moves, .*, metric"),
        ({"has_confidence": True}, "create_arc_checker, annotate_confidence"),
        ({"keeps_arcs_by": "cost"}, "get_fixed_arcs, restore_fixed_annotation"),
    ],
)
def test_missing_member_is_named_at_registration(declarations, missing):
    members = dict.fromkeys([*System.__abstractmethods__, "fit"], ()) | declarations
    with pytest.raises(PluginError, match=f"lacks .*{missing}"):
        transparse.register_system("incomplete", type("Incomplete", (System,), members))


def test_editing_imported_helper_invalidates_kernel_cache(working_directory):
    (working_directory / "custom.py").write_text(
        "import sys, rules, transparse\n"
        "from transparse.systems.tree_pointer import TreePointer\n"
        "class Custom(TreePointer):\n"
        "    @staticmethod\n"
        "    def is_final(c): return rules.is_final()\n"
        "def main():\n"
        "    corpus = list(transparse.read(sys.argv[1]))\n"
        "    system = transparse.fit_system(corpus, system=Custom)\n"
        "    print(transparse.Batch(system, corpus).is_final)\n"
    )
    for expected in ("True", "False"):
        rules = (
            f"from transparse.plugin import helper\n@helper\ndef is_final(): return {expected}\n"
        )
        (working_directory / "rules.py").write_text(rules)
        command = [sys.executable, "-c", "import custom; custom.main()", RO_TEST]
        assert subprocess.check_output(command, text=True).strip() == expected
