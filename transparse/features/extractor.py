"""Compiling features into the tables that the kernels interpret."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from functools import cached_property
from hashlib import blake2b
from itertools import accumulate, combinations
from typing import NamedTuple, Self

import numpy as np

from transparse.core.errors import InputError
from transparse.core.jit import Ints, Keys, Values
from transparse.core.jit.array_operations import take_elements
from transparse.core.normalization import Normalization
from transparse.core.sentence import Sentence
from transparse.features import kernels
from transparse.features.address_steps import IN_TREE, STEPS, TREE_DEP
from transparse.features.expression_parser import LABEL_ONLY, TREE_FUNCTIONS, Expression
from transparse.features.feature_model import FeatureModel
from transparse.features.input_tree import TREE_VIEWS, index_trees, link_dependents
from transparse.features.values import (
    ColumnView,
    NumericValueReader,
    ValueReader,
    get_source_column,
    split_value,
)
from transparse.systems.base import BOUNDARY, TARGET, System
from transparse.systems.batch_rules import compile_batch_rules
from transparse.systems.rule_errors import name_system_in_errors
from transparse.systems.state_layout import NONE

MAX_PARTS = 64  # of a Split
MAX_FEATURES, MAX_PAIRED = 10_000, 1000  # without and with `pairs`

_OPCODES = {
    **{"OutputColumn": kernels.OUTPUT, "OutputArc": kernels.ARC, "Exists": kernels.EXISTS},
    **{"Distance": kernels.DISTANCE, "deps": kernels.COUNT},
    **{"ldeps": kernels.LEFT_COUNT, "rdeps": kernels.RIGHT_COUNT},
    **{"Between": kernels.BETWEEN, "Across": kernels.ACROSS},
}
_BINNED_FUNCTIONS = ("Distance", "NumOf", "Between")


class Atom(NamedTuple):
    """One value that is read from a configuration. A Merge has several."""

    expression: Expression
    part: int = 0  # of a Split


# In a pointer system, every feature is conjoined with the category of the scored choice: the
# root, a word before the first focus word, that word itself, a word after it, or a specific move.
_SIDE = Atom(Expression("Side", ()))
# A feature that reads Boundary has this atom instead. In each step one of the two is absent, and
# so are its features.
_BOUNDARY_SIDE = Atom(Expression("BoundarySide", ()))


class _ExpandedFeature(NamedTuple):
    """A single-valued feature, or one part of a Split."""

    seed: int
    atoms: list[Atom]
    for_moves: bool
    for_labels: bool
    side: Atom


class Templates(NamedTuple):
    """Each template computes one key from atoms. The parts of a Split have the same seed."""

    atom_indices: Ints  # (templates, atoms), padded with NONE
    seeds: Keys
    degrees: Ints  # the number of features conjoined: 0 for the bias, 1, or 2 for a pair


class BatchValues(NamedTuple):
    """The encoded input columns of a batch."""

    values: Values  # (words, views)
    starts: Ints  # the first row of each sentence


class FeatureExtractor:
    compiled_fields = "locate addresses steps instructions salts bins"

    def __init__(
        self,
        system: System,
        features: FeatureModel,
        split_width: int,
        pairs: bool,
        vocabulary: list[str] | None = None,
    ) -> None:
        """Compile `features`.

        Args:
            system: The system whose configurations are read.
            features: The features, with their columns resolved.
            split_width: The maximum number of parts of a Split.
            pairs: Whether to add the conjunction of every two features.
            vocabulary: The forms that do not back off to their suffix; by default, all.
        """
        self.features, self.split_width, self.pairs = features, split_width, pairs
        self.system, self.vocabulary = system, vocabulary
        feature_count = sum(split_width if feature.name == "Split" else 1 for feature in features)
        if feature_count > (limit := MAX_PAIRED if pairs else MAX_FEATURES):
            raise InputError(
                f"there are {feature_count:,} features, counting each part of a Split; "
                f"this learner takes at most {limit:,}"
            )
        expanded = [
            _ExpandedFeature(
                _hash_text(f"feature {feature}"),
                atoms,
                feature.name != LABEL_ONLY,
                for_labels,
                _BOUNDARY_SIDE if feature.mentions(BOUNDARY) else _SIDE,
            )
            for feature, for_labels in features.items()
            for atoms in _expand_feature(feature, split_width)
        ]
        atoms = list(dict.fromkeys(atom for feature in expanded for atom in feature.atoms))
        sides = [_SIDE] * system.points + [_BOUNDARY_SIDE] * system.has_boundaries
        self.atom_indices = {atom: index for index, atom in enumerate(atoms + sides)}
        expanded = [feature for feature in expanded if feature.side in (_SIDE, *sides)]
        label_features = [feature for feature in expanded if feature.for_labels]
        move_features = [feature for feature in expanded if feature.for_moves]
        self.move_templates = _build_templates(move_features, self.atom_indices, pairs)
        self.label_templates = _build_templates(label_features, self.atom_indices, pairs)
        self.salts = np.array(
            [_hash_text(str(atom.expression)) for atom in self.atom_indices], np.uint64
        )
        follows_tree = any(feature.follows_tree for feature in features)
        addresses = dict.fromkeys(
            address for atom in atoms for address in _iterate_addresses(atom.expression)
        )
        match_views = {_get_match_view(step) for step in addresses if step.name == TREE_DEP}
        views = [*filter(None, map(_get_column_view, atoms)), *TREE_VIEWS * follows_tree]
        views += match_views
        self.value_reader = (
            NumericValueReader(views, system)
            if system.numeric_columns
            else ValueReader(views, vocabulary, system.get_lookup_values)
        )
        self.tree_view = self.value_reader.views.index(TREE_VIEWS[0]) if follows_tree else NONE
        self.match_views = list(map(self.value_reader.views.index, match_views))
        address_indices = self._compile_addresses(list(addresses))
        binned = (atom.expression for atom in atoms if atom.expression.name in _BINNED_FUNCTIONS)
        bin_specs = list(dict.fromkeys(str(expression.arguments[-1]) for expression in binned))
        self.bins = _build_bin_table([list(map(int, spec.split("|"))) for spec in bin_specs])
        instructions = [
            self._compile_atom(atom, address_indices, bin_specs) for atom in self.atom_indices
        ]
        self.instructions = _build_int_table(instructions, 5)

    def _compile_addresses(self, addresses: list[Expression]) -> dict[Expression, int]:
        """Set `addresses`, `target_addresses` and `steps`, and return each address's index.

        The order is that of `locate_words`, followed by the steps.
        """
        system = self.system
        bases = [address for address in addresses if address.name in system.sequences]
        targets = [address for address in addresses if address.name in (TARGET, BOUNDARY)]
        steps = [address for address in addresses if address.name in STEPS]
        base_pairs = tuple((base.name, int(str(base.arguments[0]))) for base in bases)
        self.addresses = system.get_address_table(base_pairs + system.focus[:1] * system.points)
        self.target_addresses = _build_int_table(
            [(target.name == BOUNDARY, target.arguments[0]) for target in targets], 2
        )
        ordered = bases + targets + [_SIDE.expression] * system.points + steps
        indices = {address: index for index, address in enumerate(ordered)}
        self.steps = _build_int_table(
            [(indices[step.subexpressions[0]], *self._compile_step(step)) for step in steps], 3
        )
        return indices

    def _compile_step(self, step: Expression) -> tuple[int, int]:
        """Return the opcode and operand of `step`. That of a step in the tree is a view."""
        opcode, operand = STEPS[step.name]
        if step.name == TREE_DEP:
            return opcode, self.value_reader.views.index(_get_match_view(step))
        return opcode, operand + self.tree_view if opcode == IN_TREE else operand

    def _compile_atom(
        self, atom: Atom, address_indices: dict[Expression, int], bin_specs: list[str]
    ) -> tuple[int, int, int, int, int]:
        """Return the instruction of `atom`, in the layout that `kernels` describes."""
        name, arguments = atom.expression
        if atom in (_SIDE, _BOUNDARY_SIDE):
            address = address_indices[_SIDE.expression]
            return kernels.SIDE, address, address, NONE, NONE
        # An InputColumn argument contributes its address.
        addresses = [
            address_indices[inner.subexpressions[0] if inner.name == "InputColumn" else inner]
            for inner in atom.expression.subexpressions
        ]
        has_bins = name in _BINNED_FUNCTIONS
        bin_row = bin_specs.index(str(arguments[-1])) if has_bins else NONE
        view = _get_column_view(atom)
        view_index = self.value_reader.views.index(view) if view else NONE
        if name in TREE_FUNCTIONS:
            opcode = kernels.BRANCH if name == "TreeBranch" else kernels.PATH
            return opcode, addresses[0], addresses[1], view_index, self.tree_view
        if view:
            if name in ("Between", "Across"):
                return _OPCODES[name], addresses[0], addresses[1], view_index, bin_row
            if view.function == "Head":
                second_address = addresses[1] if name == "InputArc" else NONE
                return kernels.GUIDE, addresses[0], second_address, view_index, NONE
            return kernels.INPUT, addresses[0], atom.part == 0, view_index, NONE
        opcode = _OPCODES[str(arguments[1]) if name == "NumOf" else name]
        field = dict(self.system.outputs)[str(arguments[0])] if opcode == kernels.OUTPUT else NONE
        return opcode, addresses[0], addresses[-1], bin_row, field

    def read_values(self, sentences: Sequence[Sentence]) -> BatchValues:
        starts = np.array([0, *accumulate(map(len, sentences))], np.int32)
        values = self.value_reader.read_values(sentences)
        if self.tree_view != NONE:
            index_trees(values, starts, self.tree_view)
        for match_view in self.match_views:
            link_dependents(values, starts, self.tree_view, match_view)
        return BatchValues(values, starts)

    def extract_atoms(
        self,
        batch_values: BatchValues,
        states: Ints,
        state_indices: Ints,
        sentence_indices: Ints,
        choices: Ints | None = None,
    ) -> Keys:
        """Return shape (atoms, states). Only a pointer system needs `choices`, one per state."""
        words = self.locate_words(states, state_indices, choices)
        atoms = self.extract_located_atoms(
            batch_values, states, state_indices, sentence_indices, words
        )
        if _SIDE in self.atom_indices and _BOUNDARY_SIDE in self.atom_indices:
            is_boundary = self.system.get_boundary_directions(states, state_indices) != 0
            atoms[self.atom_indices[_SIDE], is_boundary] = kernels.NO_KEY
            atoms[self.atom_indices[_BOUNDARY_SIDE], ~is_boundary] = kernels.NO_KEY
        return atoms

    @cached_property
    def step_extractors(self) -> tuple[Self, Self]:
        """If the system has boundaries: copies for the other steps, and for boundary steps.

        Each has only the move features that are present in its steps, and reads the same values.
        """
        return self._copy_without(_BOUNDARY_SIDE), self._copy_without(_SIDE)

    def _copy_without(self, side: Atom) -> Self:
        is_kept = (self.move_templates.atom_indices != self.atom_indices[side]).all(1)
        table, seeds, degrees = (field[is_kept] for field in self.move_templates)
        rows, atoms = np.unique(table[table != NONE]), list(self.atom_indices)
        table = np.where(table == NONE, NONE, rows.searchsorted(table)).astype(np.int32)
        extractor = copy(self)
        extractor.atom_indices = {atoms[row]: index for index, row in enumerate(rows)}
        extractor.instructions, extractor.salts = self.instructions[rows], self.salts[rows]
        extractor.move_templates = Templates(table, seeds, degrees)
        return extractor

    @name_system_in_errors
    def extract_located_atoms(
        self,
        batch_values: BatchValues,
        states: Ints,
        state_indices: Ints,
        sentence_indices: Ints,
        base_words: Ints,
    ) -> Keys:
        starts = take_elements(batch_values.starts, sentence_indices)
        return kernels.compute_atoms(
            states,
            state_indices,
            base_words,
            self.steps,
            self.instructions,
            self.salts,
            self.bins,
            batch_values.values,
            starts,
        )

    @property
    def locate(self) -> Callable[[Ints, Ints, Ints], Ints]:
        return compile_batch_rules(type(self.system)).locate

    def locate_words(self, states: Ints, state_indices: Ints, choices: Ints | None) -> Ints:
        """Return the words from which the steps start, of shape (addresses, states)."""
        base_words = self.locate(states, state_indices, self.addresses)
        if not self.system.points:
            return base_words
        assert choices is not None
        directions = self.system.get_boundary_directions(states, state_indices)
        targets = np.subtract(choices, len(self.system.moves), dtype=np.int32)
        return kernels.append_targets(
            states, state_indices, base_words, targets, directions, self.target_addresses
        )


def measure_split_width(
    features: Iterable[Expression], sentences: Sequence[Sentence], normalization: Normalization
) -> int:
    """Return the maximum number of parts that any Split yields on `sentences`."""
    views = {_get_column_view(Atom(feature)) for feature in features if feature.name == "Split"}
    counts = (
        len(split_value(normalization.get_lookup_form(view.column, cell), view.pattern))
        for view in filter(None, views)
        for cell in {
            cell
            for sentence in sentences
            for cell in sentence.column(get_source_column(view.column))
        }
    )
    return min(max([1, *counts]), MAX_PARTS)


def _expand_feature(feature: Expression, split_width: int) -> list[list[Atom]]:
    """Return the atoms of each template of `feature`."""
    if feature.name == "Split":
        return [[Atom(feature, part)] for part in range(split_width)]
    if feature.name in ("Merge", "Merge3", LABEL_ONLY):
        return [
            [
                atom
                for inner in feature.subexpressions
                for atom in _expand_feature(inner, split_width)[0]
            ]
        ]
    return [[Atom(feature)]]


def _build_templates(
    features: list[_ExpandedFeature], atom_indices: dict[Atom, int], pairs: bool
) -> Templates:
    templates: list[tuple[int, list[Atom], int]] = [(_hash_text("bias"), [], 0)]
    for side in (_SIDE, _BOUNDARY_SIDE):
        side_atoms = [side] if side in atom_indices else []
        group = [feature for feature in features if feature.side == side]
        templates += [(_hash_text("side"), side_atoms, 1)] * len(side_atoms)
        templates += [(feature.seed, feature.atoms + side_atoms, 1) for feature in group]
        templates += [
            ((first.seed + second.seed) % 2**64, first.atoms + second.atoms + side_atoms, 2)
            for first, second in combinations(group if pairs else (), 2)
        ]
    seeds, atom_lists, degrees = zip(*templates, strict=True)
    table = np.full((len(templates), max(map(len, atom_lists))), NONE, np.int32)
    for row, atoms in zip(table, atom_lists, strict=True):
        row[: len(atoms)] = [atom_indices[atom] for atom in atoms]
    return Templates(table, np.array(seeds, np.uint64), np.array(degrees, np.int32))


def _get_column_view(atom: Atom) -> ColumnView | None:
    name, arguments = atom.expression
    if name == "InputColumn":
        return ColumnView(str(arguments[0]).lower())
    if name in ("Between", "Across", "TreePath", "TreeBranch"):
        return _get_column_view(Atom(atom.expression.subexpressions[0]))
    if name in ("InputArc", "InputArcDir"):
        return ColumnView("phead", "Head")
    if name not in ("Prefix", "Suffix", "Split"):
        return None
    column, parameter = str(atom.expression.subexpressions[0].arguments[0]).lower(), arguments[1]
    if isinstance(parameter, int):
        return ColumnView(column, name, parameter)
    return ColumnView(column, name, atom.part, str(parameter))


def _get_match_view(step: Expression) -> ColumnView:
    """Return the view that flags the words with one of the labels of a `treedep`."""
    return ColumnView("deprel", "Match", 0, str(step.arguments[1]))


def _iterate_addresses(expression: Expression) -> Iterator[Expression]:
    """Yield the addresses in `expression`, each step after its source address."""
    for inner in expression.subexpressions:
        yield from _iterate_addresses(inner)
    if expression.name in STEPS or not expression.subexpressions:
        yield expression


def _build_bin_table(bins: list[list[int]]) -> Ints:
    numbers = np.arange(max(map(max, bins), default=0) + 1)
    return _build_int_table(
        [np.searchsorted(lower_bounds, numbers, "right") for lower_bounds in bins], len(numbers)
    )


def _build_int_table(table_rows: Sequence[object], width: int) -> Ints:
    return np.array(table_rows, np.int32).reshape(-1, width)


def _hash_text(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest())
