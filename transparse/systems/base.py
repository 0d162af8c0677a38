"""The base class of all transition systems."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache
from inspect import getattr_static
from itertools import chain
from typing import Any, ClassVar, Literal, Self

import attrs
import numpy as np

from transparse.core.errors import OptionError, get_by_name
from transparse.core.jit import Ints, Mask
from transparse.core.normalization import Normalization
from transparse.core.options import NoOptions, validate_integer
from transparse.core.sentence import INPUT_COLUMNS, MAX_WORDS, Sentence
from transparse.systems.actions import Action, Arc
from transparse.systems.batch_rules import compile_batch_rules
from transparse.systems.output_interface import OutputInterface
from transparse.systems.state_layout import LABEL, LENGTH, MIN_WIDTH, NONE, OWN_FIELDS, Gold, Row

TARGET = "Target"  # in a feature, the word that the scored choice points at
BOUNDARY = "Boundary"  # the same in a boundary step; Boundary[k] is k words further outward

NO_ARC = (NONE, NONE, NONE)  # what `System.arc` returns for a choice that adds no arc

# The class attributes without a default. Training would read some only after its last epoch.
_REQUIRED_ATTRIBUTES = [
    "moves",
    "sequences",
    "focus",
    "output_structure",
    "target_column",
    "metric",
]
_METHODS_BY_CAPABILITY = {
    "has_confidence": ("create_arc_checker", "annotate_confidence"),
    "keeps_arcs_by": ("get_fixed_arcs", "restore_fixed_annotation"),
}

# From a label set, sentence indices and dependents to the labels that each may take; None for all.
type LabelMasker = Callable[[int, Ints, Ints], Mask | None]


@attrs.frozen(slots=False)
class System(OutputInterface):
    """A transition system, fitted to the labels of one corpus.

    An action is a choice and a label. Choices are numbered: first the `moves`, then, if the system
    `points`, one per word from the root on.

    The static methods are the transition rules. Each takes one configuration `c`;
    `compile_batch_rules` compiles them and runs them over a batch. A plug-in subclasses
    `TreeSystem`, `GraphSystem` or `RoleSystem`, and implements the rules and `prepare`. The
    members that depend on the kind of output are declared in `OutputInterface`.

    Attributes:
        options: An instance of `Options`.
        label_sets: The label of each arc comes from one of these.
        normalization: How words are normalized before they are looked up.
    """

    Options: ClassVar[type] = NoOptions

    moves: ClassVar[tuple[str, ...]]
    points: ClassVar[bool] = False  # whether a choice can also be a word
    # Whether pointing without adding an arc is displayed as SHIFT. This affects only names.
    shifts_by_pointing: ClassVar[bool] = False
    # Whether some steps point at the first or last word of a span. Features score those apart.
    has_boundaries: ClassVar[bool] = False
    fields: ClassVar[int] = OWN_FIELDS  # the number of rows in a configuration
    compiled: ClassVar[bool] = True  # if false, the rules run as plain Python
    has_costs: ClassVar[bool] = False  # whether `cost` is a dynamic oracle
    # How a search keeps fixed arcs reachable: by allowing only choices whose `cost` is 0, or only
    # those after which `oracle` can still add them all. "" means that it cannot.
    keeps_arcs_by: ClassVar[Literal["cost", "oracle", ""]] = ""

    sequences: ClassVar[tuple[str, ...]]  # what `address` can index, such as Stack and Input
    readable_columns: ClassVar[tuple[str, ...]] = INPUT_COLUMNS  # the columns a model may read
    # Feature columns that are not in a sentence: `read_numeric_columns` computes their values.
    numeric_columns: ClassVar[tuple[str, ...]] = ()
    learners: ClassVar[tuple[str, ...]] = ()  # the only learners that suit it; empty for all
    # The columns that the feature OutputColumn can name, each with the field that stores it.
    outputs: ClassVar[tuple[tuple[str, int], ...]] = (("DEPREL", LABEL),)
    # The default feature models: one of conjunctions, and one for an SVM that pairs features.
    feature_models: ClassVar[tuple[str, str]] = ("rich", "romanian")
    # If set, these replace `feature_models` and the filter `gate` in a stage after a tree.
    tree_feature_models: ClassVar[tuple[str, str, str] | None] = None
    coarse_margin: ClassVar[float] = 0.95  # the default of liblinear's option
    # The suffix of the files that extend a bundled feature model for this system.
    feature_family: ClassVar[str] = ""
    focus: ClassVar[tuple[tuple[str, int], ...]]  # the addresses of the words a network reads
    sums_focus: ClassVar[bool] = False  # if false, their vectors are concatenated
    network_columns: ClassVar[tuple[str, ...]] = ("form",)  # what a network reads by default

    options: Any
    label_sets: tuple[tuple[str, ...], ...]
    normalization: Normalization = attrs.field(default=Normalization(), kw_only=True)

    def __attrs_post_init__(self) -> None:
        if not all(self.label_sets):
            raise ValueError("a label set is empty")

    # Transition rules

    @abstractmethod
    def prepare(self, states: Ints, sentences: Sequence[Sentence]) -> None:
        """Write the initial configurations into `states`.

        Args:
            states: Shape (sentences, fields, words). Everything but LENGTH is NONE.
            sentences: One per state.
        """

    @staticmethod
    @abstractmethod
    def is_final(c: Row) -> bool:
        """Whether the derivation has ended in the configuration `c`."""

    @staticmethod
    @abstractmethod
    def why_not(c: Row, choice: int) -> str:
        """Return the precondition that `choice` violates in `c`, or "" if it is legal.

        Every sequence of legal choices must end, and in a well-formed structure.
        """

    @staticmethod
    @abstractmethod
    def arc(c: Row, choice: int) -> tuple[int, int, int]:
        """Return the head, dependent and label set of the arc that `choice` adds, or `NO_ARC`."""

    @staticmethod
    @abstractmethod
    def apply(c: Row, choice: int, label: int) -> None:
        """Apply a legal `choice` to `c` in place. `label` indexes `labels`, or is NONE."""

    @staticmethod
    @abstractmethod
    def oracle(c: Row, gold: Gold) -> tuple[int, int]:
        """Return the next choice and label of the derivation that leads from `c` to `gold`."""

    @staticmethod
    @abstractmethod
    def address(c: Row, sequence: int, k: int) -> int:
        """Return word `k` of `sequences[sequence]` in `c`, or NONE."""

    @staticmethod
    def cost(c: Row, choice: int, gold: Gold) -> int:
        """Return the number of arcs of `gold` that the legal `choice` makes unreachable."""
        return 0

    @staticmethod
    def own_address(sequence: str, k: int) -> tuple[str, int]:
        """Translate the address `sequence[k]` of a bundled feature model for this system.

        Bundled models assume that an arc joins Stack[0] and Input[0].
        """
        return sequence, k

    # Fitting to a corpus

    @classmethod
    def fit(
        cls, sentences: Sequence[Sentence], options: Any, columns: Sequence[str]
    ) -> tuple[Self, list[list[Arc]]]:
        """Collect the labels of an annotated corpus. Only `fit_normalized` calls this.

        Args:
            sentences: The corpus.
            options: An instance of `Options`.
            columns: The input columns that the model may read.

        Returns:
            The system, and the gold arcs of each sentence.
        """
        raise NotImplementedError

    @classmethod
    def fit_normalized(
        cls,
        sentences: Sequence[Sentence],
        options: Any,
        columns: Sequence[str],
        normalization: Normalization,
    ) -> tuple[Self, list[list[Arc]]]:
        """As `fit`, with `normalization`. If the labels depend on it, override this instead."""
        system, gold = cls.fit(sentences, options, columns)
        return attrs.evolve(system, normalization=normalization), gold

    @classmethod
    def get_stored_class(cls, fields: Mapping[str, Any]) -> type[Self]:
        """Return the class of the system with the stored `fields`, if `fit` may choose another."""
        return cls

    @classmethod
    def check_declarations(cls) -> None:
        """Raise OptionError or AttributeError if a class attribute is missing or invalid."""
        for flag, names in _METHODS_BY_CAPABILITY.items():
            inherited = [name for name in names if getattr(cls, name) is getattr(System, name)]
            if getattr(cls, flag) and inherited:
                raise OptionError(f"it sets `{flag}`, but lacks {', '.join(inherited)}")
        fit_methods = ("fit", "fit_normalized")
        if all(getattr_static(cls, name) is vars(System)[name] for name in fit_methods):
            raise OptionError("it lacks fit")
        if missing := [name for name in _REQUIRED_ATTRIBUTES if not hasattr(cls, name)]:
            raise OptionError(f"it lacks class attributes: {', '.join(missing)}")
        if not (len(cls.get_address_table(cls.focus)) and (cls.moves or cls.points)):
            raise OptionError("it needs a `focus`, and `moves` or `points`")
        get_by_name("keeps_arcs_by", cls.keeps_arcs_by, dict.fromkeys(["cost", "oracle", ""]))
        validate_integer("fields", cls.fields, OWN_FIELDS, 1000)

    # Labels

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The labels of all sets. A label ID is an index into this."""
        return tuple(dict.fromkeys(chain(*self.label_sets)))

    @cached_property
    def label_ids(self) -> dict[str, int]:
        return {label: index for index, label in enumerate(self.labels)}

    @cached_property
    def label_ids_by_set(self) -> list[Ints]:
        return [
            np.array([self.label_ids[label] for label in labels], np.int32)
            for labels in self.label_sets
        ]

    @cached_property
    def label_set_mask(self) -> Mask:
        """Shape (label sets + 1, labels + 1). The last row and column, for NONE, are false."""
        mask = np.zeros((len(self.label_sets) + 1, len(self.labels) + 1), np.bool_)
        for row, label_ids in zip(mask, self.label_ids_by_set, strict=False):
            row[label_ids] = True
        return mask

    def get_label_indices(self, label_set: int, label_ids: Ints) -> Ints:
        """Return the index of each of `label_ids` within `label_set`, or NONE."""
        indices = np.full(len(self.labels) + 1, NONE, np.int32)  # the last is for the ID NONE
        indices[self.label_ids_by_set[label_set]] = range(len(self.label_sets[label_set]))
        return indices[label_ids]

    def get_output_labels(self) -> set[str]:
        """Return the labels as they appear in the output."""
        return set(self.labels)

    def create_label_masker(self, sentences: Sequence[Sentence]) -> LabelMasker:
        """Return the function that restricts the labels of arcs in `sentences`."""
        return lambda label_set, sentence_indices, dependents: None

    def get_deferred_label_sets(self) -> Sequence[int]:
        """Return label sets whose labels no rule reads or stores, including all that have a mask.

        A greedy search may then select these labels after its last step, for all arcs at once.
        """
        return ()

    # Input to scorers

    def get_required_columns(self) -> tuple[str, ...]:
        """Return the input columns that the system reads, whatever the scorer."""
        return ()

    def get_lookup_values(self, column: str, cells: Sequence[str]) -> list[str]:
        """Return `cells` as features see them. TAGS and KIN are empty except in a tagger."""
        if column in ("tags", "kin"):
            return [""] * len(cells)
        return self.normalization.get_lookup_forms(column, cells)

    def locate(self, rows: Ints, slots: Ints, addresses: Sequence[tuple[str, int]]) -> Ints:
        """Find the words at `addresses` in some configurations.

        Args:
            rows: A batch of states, as `Session.score_choices` receives it.
            slots: The indices of the states to read.
            addresses: Pairs of a sequence and an index, such as `("Stack", 0)`.

        Returns:
            Word IDs of shape (addresses, slots), with NONE where there is no word.
        """
        address_table = self.get_address_table(tuple(map(tuple, addresses)))
        return compile_batch_rules(type(self)).locate(rows, slots, address_table)

    def get_boundary_directions(self, states: Ints, state_indices: Ints) -> Ints:
        """Return -1 for each state that selects a span's first word, 1 for its last, or else 0."""
        return np.zeros_like(state_indices)

    @classmethod
    def get_feature_sequences(cls) -> tuple[str, ...]:
        """Return the sequences that a feature may address."""
        return (*cls.sequences, TARGET) if cls.points else cls.sequences

    @classmethod
    @lru_cache(1000)
    def get_address_table(cls, addresses: tuple[tuple[str, int], ...]) -> Ints:
        """Encode each address as a row of the `sequence` and `k` that `address` takes."""
        indices = {name: index for index, name in enumerate(cls.sequences)}
        table = [
            (
                get_by_name("sequence", name, indices),
                validate_integer("an address", k, 0, MAX_WORDS),
            )
            for name, k in addresses
        ]
        return np.array(table, np.int32).reshape(-1, 2)

    # Conversion to and from arrays

    def get_field_count(self, width: int) -> int:
        """Return the number of rows in a configuration that has `width` columns."""
        return self.fields

    def create_initial_states(self, sentences: Sequence[Sentence]) -> Ints:
        """Return the initial configurations, of shape (sentences, fields, words)."""
        lengths = list(map(len, sentences))
        width = max(MIN_WIDTH, max(lengths, default=0) + 1)
        states = np.full((len(lengths), self.get_field_count(width), width), NONE, np.int32)
        states[:, *LENGTH] = lengths
        self.prepare(states, sentences)
        return states

    def create_training_input(
        self, sentences: list[Sentence], gold_arcs: list[list[Arc]], seed: int
    ) -> tuple[list[Sentence], list[Gold]]:
        """Return what a learner trains on: the decoder's input, and its gold structures."""
        return sentences, list(map(self.encode_gold, gold_arcs))

    def read_numeric_columns(self, sentences: Sequence[Sentence]) -> np.ndarray:
        """Return uint32 values of shape (words, `numeric_columns`). 0 is an absent value."""
        raise NotImplementedError

    def encode_gold(self, arcs: Sequence[Arc]) -> Gold:
        ordered = sorted(arcs, key=lambda arc: (arc.dependent, arc.head))
        table = [(head, word, self.label_ids.get(label, NONE)) for head, word, label in ordered]
        return np.array(table, np.int32).reshape(-1, 3)

    def decode_action(self, choice: int, label: int) -> Action:
        """Return the named action for a choice and a label ID."""
        target, name = choice - len(self.moves), None if label == NONE else self.labels[label]
        if target < 0:
            return Action(self.moves[choice], None, name)
        if name is None:
            return Action("SHIFT") if self.shifts_by_pointing else Action("POINT", target)
        return Action("ARC", target, name)


def check_fitted(system: object) -> None:
    if not isinstance(system, System):
        raise OptionError(
            f"expected a system with its labels, not {system!r:.60}; "
            "`fit_system` makes one, and `parser.system` is one"
        )
