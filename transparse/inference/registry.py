"""The registry of systems and learners: built-in, from entry points, or registered at run time.

A class is imported only when it is used.
"""

# Both are slow to import: the first loads the email package, and the second loads numba.
__lazy_modules__ = ["importlib.metadata", "transparse.features.feature_model"]

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Any

import attrs

from transparse.core import options
from transparse.core.errors import OptionError, PluginError, get_by_name
from transparse.features.feature_model import list_bundled_models

SKLEARN = "sklearn"  # the stored learner name of a model that was trained with an estimator

# The keywords of `train` and the flags of its command, which no plug-in option may shadow.
_RESERVED_OPTION_NAMES = {
    *("system", "learner", "sentences", "files", "dev", "columns", "seed", "threads", "verbose"),
    *("output", "config", "format", "encoding", "help", "language", "teacher", "with_tagger"),
    "tokenizer",
    *("tagger_learner", "tagger_folds", "self_train", "self_train_share", "self_train_format"),
}


@attrs.frozen(slots=False)
class Entry:
    """A system or a learner.

    A built-in entry declares its options and help, so that `--help` need not import its class.
    For a plug-in, those are read from the class, which is validated when it is loaded.
    """

    source: str | type  # a class, or its path as "module:name"
    _options: type | None = None
    _help: str = ""
    _learner: str = ""  # a system's default learner
    _scorer: str = ""  # a learner's scorer class; loading a model then skips the learner's imports
    base: str = ""  # the path of the class that a plug-in must derive from
    plugin: str = ""  # the package or module that provides a plug-in

    def load(self) -> Any:
        return self._plugin_class if self.base else self._resolve_source()

    def _resolve_source(self) -> Any:
        return resolve_name(self.source) if isinstance(self.source, str) else self.source

    @cached_property
    def _plugin_class(self) -> Any:
        try:
            plugin_class = self._resolve_source()
        except Exception as error:  # third-party code may raise anything
            raise PluginError(f"the plug-in {self.plugin} can't be loaded: {error!r}") from error
        try:
            self._validate_class(plugin_class)
        except (OptionError, AttributeError) as error:
            raise PluginError(f"the plug-in {self.plugin}: {self.source!r}: {error}") from None
        return plugin_class

    def _validate_class(self, plugin_class: Any) -> None:
        if (base := resolve_name(self.base)) not in getattr(plugin_class, "__mro__", ()):
            raise OptionError(f"it is not a subclass of {base.__name__}")
        if missing := sorted(plugin_class.__abstractmethods__):
            raise OptionError(f"it lacks {', '.join(missing)}")
        if not attrs.has(plugin_class.Options):
            raise OptionError("its `Options` must be an attrs class")
        for field in attrs.fields(plugin_class.Options):
            if "help" not in field.metadata or type(field.default) not in (bool, int, float, str):
                raise OptionError(f"{field.name} must be an `option`: a bool, a number or a string")
            if field.name in _RESERVED_OPTION_NAMES:
                raise OptionError(f"an option can't be called {field.name}")
        plugin_class.check_declarations()

    @property
    def options(self) -> type:
        return self._options or self.load().Options

    @property
    def help(self) -> str:
        return self._help or (self.load().__doc__ or "").strip().partition("\n")[0]

    @property
    def learner(self) -> str:
        return self._learner or ("pointer" if self.load().points else "liblinear")

    def load_scorer(self) -> Any:
        return resolve_name(self._scorer) if self._scorer else self.load().Scorer


class Registry(Mapping[str, Entry]):
    """The entries of one `category`, "system" or "learner", by name."""

    def __init__(self, category: str, base: str, builtin_entries: dict[str, Entry]) -> None:
        self.category, self.base, self.builtin_entries = category, base, builtin_entries
        self.registered_plugins: dict[str, Entry] = {}

    def register(self, name: str, cls: type) -> None:
        if (
            not (isinstance(name, str) and re.fullmatch(r"\w[\w.+-]*", name))
            or name in self.builtin_entries
        ):
            raise OptionError(f"{name!r} can't name a new {self.category}")
        plugin = Entry(cls, base=self.base, plugin=getattr(cls, "__module__", name))
        plugin.load()
        self.registered_plugins[name] = plugin

    @cached_property
    def _entry_point_entries(self) -> dict[str, Entry]:
        """The entries of the installed entry points."""
        return {
            entry_point.name: Entry(
                f"{entry_point.module}:{entry_point.attr}",
                base=self.base,
                plugin=entry_point.dist.name if entry_point.dist else "",
            )
            for entry_point in entry_points(group=f"transparse.{self.category}s")
        }

    def __getitem__(self, name: str) -> Entry:
        return (
            self.builtin_entries.get(name)
            or self.registered_plugins.get(name)
            or self._entry_point_entries[name]
        )

    def __iter__(self) -> Iterator[str]:
        names = dict.fromkeys(
            [*self.builtin_entries, *self._entry_point_entries, *self.registered_plugins]
        )
        return (name for name in names if name != SKLEARN)  # it can't be selected by name

    def __len__(self) -> int:
        return len(list(iter(self)))

    def get_entry(self, name: str) -> Entry:
        if not isinstance(name, str):
            raise OptionError(
                f"a {self.category} is selected by name: see register_{self.category}"
            )
        return get_by_name(self.category, name, self)


_LINEAR_SCORER = "transparse.models.linear.scorer:LinearScorer"
_NEURAL_SCORER = "transparse.models.neural.scorer:NeuralScorer"

SYSTEMS = Registry(
    "system",
    "transparse.systems.base:System",
    {
        "arc-eager": Entry(
            "transparse.systems.arc_eager:ArcEager",
            options.TreeOptions,
            "Trees, with each arc added as early as it can be.",
            learner="liblinear",
        ),
        "arc-standard": Entry(
            "transparse.systems.arc_standard:ArcStandard",
            options.TreeOptions,
            "Trees, bottom up.",
            learner="liblinear",
        ),
        "swap": Entry(
            "transparse.systems.swap:Swap",
            options.SwapOptions,
            "Trees, bottom up, with crossing arcs by reordering.",
            learner="liblinear",
        ),
        "covington": Entry(
            "transparse.systems.covington:Covington",
            options.CovingtonOptions,
            "Trees, crossing arcs included: each word is compared with those before it.",
            learner="liblinear",
        ),
        "two-planar": Entry(
            "transparse.systems.two_planar:TwoPlanar",
            options.TwoPlanarOptions,
            "Trees, with crossing arcs on a second stack.",
            learner="liblinear",
        ),
        "tree-pointer": Entry(
            "transparse.systems.tree_pointer:TreePointer",
            options.NoOptions,
            "Trees, crossing arcs included: each word points at its head.",
            learner="pointer",
        ),
        "graph-pointer": Entry(
            "transparse.systems.graph_pointer:GraphPointer",
            options.NoOptions,
            "Graphs of Enhanced UD or SDP: each word points at its heads.",
            learner="pointer",
        ),
        "srl-pointer": Entry(
            "transparse.systems.srl_pointer:SrlPointer",
            options.RoleOptions,
            "Predicates, senses and roles: each word points at its predicates.",
            learner="pointer",
        ),
        "tagger": Entry(
            "transparse.systems.tagger:Tagger",
            options.NoOptions,
            "UPOS, XPOS, FEATS and lemmas, from left to right.",
            learner="liblinear",
        ),
        "tokenizer": Entry(
            "transparse.systems.tokenizer:Tokenizer",
            options.NoOptions,
            "Words, multiword tokens and sentences, from running text.",
            learner="liblinear",
        ),
    },
)
LEARNERS = Registry(
    "learner",
    "transparse.training.learner:Learner",
    {
        "liblinear": Entry(
            "transparse.training.linear.liblinear:Liblinear",
            options.LiblinearOptions,
            "A linear SVM over conjunctions of features: the fastest.",
            scorer=_LINEAR_SCORER,
        ),
        "svm": Entry(
            "transparse.training.linear.svm:Svm",
            options.SvmOptions,
            "An SVM with a quadratic kernel over a few features.",
            scorer=_LINEAR_SCORER,
        ),
        "perceptron": Entry(
            "transparse.training.linear.perceptron:Perceptron",
            options.PerceptronOptions,
            "The features of liblinear, trained and run with a beam.",
            scorer=_LINEAR_SCORER,
        ),
        "pointer": Entry(
            "transparse.training.neural.learner:PointerLearner",
            options.PointerOptions,
            "A pointer network, with or without a transformer.",
            scorer=_NEURAL_SCORER,
        ),
        SKLEARN: Entry(
            "transparse.training.linear.sklearn_learner:SklearnLearner",
            options.SklearnOptions,
            "Any classifier of scikit-learn's, from Python.",
            scorer=_LINEAR_SCORER,
        ),
    },
)


def register_system(name: str, system: type) -> None:
    """Make a transition system available to `train` and `load` in this process.

    Args:
        name: The name to pass as `system`. It must differ from the built-in names.
        system: A subclass of `transparse.plugin.System`.

    Raises:
        OptionError: The name is invalid.
        PluginError: The class does not implement the interface.
    """
    SYSTEMS.register(name, system)


def register_learner(name: str, learner: type) -> None:
    """Make a learner available to `train`, and its models to `load`, in this process.

    Args:
        name: The name to pass as `learner`. It must differ from the built-in names.
        learner: A subclass of `transparse.plugin.Learner`.

    Raises:
        OptionError: The name is invalid.
        PluginError: The class does not implement the interface.
    """
    LEARNERS.register(name, learner)


def available() -> dict[str, dict[str, str]]:
    """Return a mapping of names to help texts for "systems", "learners" and "feature_models"."""
    return {
        "systems": {name: _format_help(entry) for name, entry in SYSTEMS.items()},
        "learners": {name: _format_help(entry) for name, entry in LEARNERS.items()},
        "feature_models": list_bundled_models(),
    }


def _format_help(entry: Entry) -> str:
    try:
        return entry.help + (f" (from {entry.plugin})" if entry.plugin else "")
    except PluginError as error:
        return str(error)
