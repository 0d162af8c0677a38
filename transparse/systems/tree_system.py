"""The base class of the systems that build dependency trees."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property, partial
from random import Random
from typing import Any, ClassVar, Self

import attrs
import numpy as np

from transparse.core.column_kernels import StringPool, replace_columns
from transparse.core.errors import InputError, PluginError
from transparse.core.jit import Ints, Mask, helper, kernel
from transparse.core.jit.array_operations import find_indices
from transparse.core.misc_attributes import ARC_CONFIDENCE, GRAPH_CONFIDENCE
from transparse.core.options import TreeOptions
from transparse.core.sentence import BLANK, INPUT_COLUMNS, MAX_WORDS, Sentence, get_numerals
from transparse.evaluation import trees as tree_evaluation
from transparse.systems import annotation_filter, arc_confidence, random_sentences
from transparse.systems.actions import Arc, BatchDerivations
from transparse.systems.base import System
from transparse.systems.enhanced import build_deps_cells, has_enhanced_graphs
from transparse.systems.output_interface import (
    ArcChecker,
    ConstrainedParse,
    GapFinder,
    Probabilities,
)
from transparse.systems.partial_trees import (
    get_fixed_heads,
    remove_crossing_arcs,
    restore_fixed_arcs,
)
from transparse.systems.pseudo_projective import (
    LIFTED,
    ON_PATH,
    deprojectivize,
    find_crossing_arcs,
    projectivize,
)
from transparse.systems.state_layout import GOLD_HEAD, GOLD_LABEL, HEAD, NONE, ROOT, Gold, Row

# The label sets. They keep the root's label off other arcs, and make each classifier smaller.
ROOT_LABELS, LEFT_LABELS, RIGHT_LABELS = range(3)
_FIRST_LABEL_ID = MAX_WORDS + 1  # in `TreeSystem._cell_strings`


@helper
def tree_arc(head: int, dependent: int) -> tuple[int, int, int]:
    """Return what `System.arc` returns for `head` → `dependent`: both, and the label set."""
    side = LEFT_LABELS if dependent < head else RIGHT_LABELS
    return head, dependent, ROOT_LABELS if head == ROOT else side


@helper
def gold_head(gold: Gold, word: int) -> int:
    """Return the head of `word` in the tree `gold`, or NONE if a partial tree omits it."""
    return gold[word - 1, GOLD_HEAD]


@helper
def gold_label(gold: Gold, word: int) -> int:
    """Return the label ID of `word` in the tree `gold`, or NONE if the label is unknown."""
    return gold[word - 1, GOLD_LABEL]


@attrs.frozen(slots=False)
class TreeSystem(System):
    """A system whose output is a dependency tree, in HEAD and DEPREL.

    A subclass implements `prepare` and the transition rules of `System`. Its `arc` returns
    `tree_arc(head, dependent)`, and its `apply` calls `attach`.

    Attributes:
        many_roots: Whether the training corpus has a sentence with several roots.
    """

    output_structure, target_column, metric = "trees", "head", "las"
    predicted_columns = ("head", "deprel", "deps")
    has_confidence = True
    network_columns = INPUT_COLUMNS
    # Crossing arcs are lifted if this has the option `marking`. Omit it if the system builds them.
    Options: ClassVar[type] = TreeOptions
    costs_need_many_roots: ClassVar[bool] = False  # whether `cost` is exact only with `many_roots`

    label_sets: tuple[tuple[str, ...], tuple[str, ...], tuple[str, ...]]
    many_roots: bool

    @staticmethod
    def is_projective(options: Any) -> bool:
        """Whether the system builds only projective trees with these `options`."""
        return bool(_get_marking(options))

    @staticmethod
    def find_excluded_arcs(heads: Sequence[int]) -> list[int]:
        """Return the words whose crossing arcs a non-projective system cannot build."""
        return []

    @classmethod
    def _lift_gold_arcs(cls, sentence: Sentence, options: Any) -> list[Arc]:
        labels = _validate_labels(sentence)
        find_arcs = find_crossing_arcs if cls.is_projective(options) else cls.find_excluded_arcs
        return _create_arcs(
            *projectivize(sentence.heads(), labels, _get_marking(options), find_arcs)
        )

    @classmethod
    def fit(
        cls,
        sentences: Sequence[Sentence],
        options: Any,
        columns: Sequence[str],
    ) -> tuple[Self, list[list[Arc]]]:
        gold = [cls._lift_gold_arcs(sentence, options) for sentence in sentences]
        root, left, right = collect_label_sets(gold)
        if not left and not right:  # Lifting can attach every word to the root.
            _, left, right = collect_label_sets(
                [_create_arcs(source.heads(), source.column("deprel")) for source in sentences]
            )
        if not left and not right:
            raise InputError(
                f"{sentences[0].format_location()}: no word depends on another in this corpus"
            )
        label_sets = root, left or right, right or left
        many_roots = sum(arc.head == ROOT for arcs in gold for arc in arcs) > len(sentences)
        return cls(options, label_sets, many_roots), gold

    def get_gold_arcs(self, sentence: Sentence) -> list[Arc]:
        sentence.heads()  # raises InputError if the tree is incomplete
        get_fixed_heads(sentence, self.many_roots)
        return self._lift_gold_arcs(sentence, self.options)

    def get_fixed_arcs(self, sentence: Sentence) -> list[Arc]:
        heads = get_fixed_heads(sentence, self.many_roots)
        heads = remove_crossing_arcs(heads) if self.is_projective(self.options) else heads
        for word in self.find_excluded_arcs(heads):
            heads[word - 1] = NONE
        return _create_arcs(heads, sentence.column("deprel"))

    def restore_fixed_annotation(self, parsed: Sentence, source: Sentence) -> Sentence:
        return restore_fixed_arcs(parsed, source, _remove_marks(self.label_sets[LEFT_LABELS][0]))

    def annotate(
        self, sentences: Sequence[Sentence], derivations: BatchDerivations
    ) -> list[Sentence]:
        lengths = np.array(list(map(len, sentences)), np.int32)
        heads, labels, bounds, has_lifted_arc = _collect_trees(
            lengths, *derivations, self._lifted_label_mask
        )
        for start, end in bounds[has_lifted_arc].tolist():
            names = [self.labels[label] for label in labels[start:end].tolist()]
            tree = deprojectivize(heads[start:end].tolist(), names, _get_marking(self.options))
            heads[start:end] = tree[0]
        strings, label_ids = self._cell_strings, labels + _FIRST_LABEL_ID
        columns = {"head": heads, "deprel": label_ids}
        if has_enhanced_graphs(sentences):
            strings, columns["deps"] = build_deps_cells(sentences, strings, heads, label_ids)
        parsed = replace_columns(sentences, columns, strings, optional=("deps",))
        if b"Confidence=" in b"".join([sentence.columns.text for sentence in parsed]):
            for attribute in (ARC_CONFIDENCE, GRAPH_CONFIDENCE):
                parsed = [sentence.without_misc(attribute) for sentence in parsed]
        return parsed

    @cached_property
    def _cell_strings(self) -> StringPool:
        """Every possible HEAD, followed by every label without its marks."""
        return StringPool.from_strings([*get_numerals(), *map(_remove_marks, self.labels)])

    @cached_property
    def _lifted_label_mask(self) -> Mask:
        return np.array([LIFTED in label for label in self.labels])

    def get_output_labels(self) -> set[str]:
        return set(map(_remove_marks, self.labels))

    def get_training_warnings(
        self, sentences: Sequence[Sentence], gold: Sequence[list[Arc]]
    ) -> list[str]:
        lifted_counts = [
            sum(
                arc.head != int(head)
                for arc, head in zip(arcs, sentence.columns["head"], strict=True)
            )
            for sentence, arcs in zip(sentences, gold, strict=True)
        ]
        warnings = []
        if any(lifted_counts):
            warnings.append(
                f"Lifted {sum(lifted_counts):,} crossing arcs "
                f"in {np.count_nonzero(lifted_counts):,} sentences "
                f"(marking: {_get_marking(self.options)})."
            )
        if self.get_output_labels() == {BLANK}:
            warnings.append("DEPREL is empty in every sentence, so the parses will have no labels.")
        if self.many_roots:
            warnings.append("Some sentences have several roots, so parses may have several too.")
        return warnings

    def clear_predictions(self, sentence: Sentence, given_predicates: bool = False) -> Sentence:
        return sentence.with_arcs([])

    @classmethod
    def is_annotated(cls, sentence: Sentence) -> bool:
        return sentence.has_tree

    @classmethod
    def get_gap_finders(cls) -> dict[str, GapFinder]:
        return {
            "with words that have no HEAD": partial(annotation_filter.find_blank_cells, "head"),
            "with words that have no DEPREL": partial(annotation_filter.find_blank_cells, "deprel"),
        }

    @classmethod
    def adapt_dev_corpus(cls, dev: list[Sentence], corpus: list[Sentence]) -> list[Sentence]:
        """Epochs are compared by LAS, which would be 0 if only one corpus had labels."""
        if all(sentence.is_blank("deprel") for sentence in corpus):
            return [
                sentence.with_tree(sentence.heads(), [BLANK] * len(sentence)) for sentence in dev
            ]
        if all(sentence.is_blank("deprel") for sentence in dev):
            raise InputError(
                f"{dev[0].format_location()}: DEPREL is empty in the dev corpus, "
                "so LAS can't be scored"
            )
        return dev

    def is_exact_match(self, gold: Sentence, predicted: Sentence) -> bool:
        return tree_evaluation.is_exact_match(gold, predicted)

    def create_arc_checker(self, gold: Sentence, predicted: Sentence) -> ArcChecker:
        return arc_confidence.create_tree_arc_checker(gold, predicted)

    def adjust_fixed_arc_confidence(
        self,
        probabilities: Probabilities,
        arcs: BatchDerivations,
        parses: Sequence[ConstrainedParse],
    ) -> Probabilities:
        return arc_confidence.adjust_tree_confidence(probabilities, arcs, parses)

    def annotate_confidence(
        self, sentences: Sequence[Sentence], arcs: BatchDerivations, probabilities: Probabilities
    ) -> list[Sentence]:
        return arc_confidence.write_confidence(
            sentences, arcs, probabilities, ARC_CONFIDENCE, includes_head=False
        )

    @classmethod
    def create_random_sentence(cls, random: Random, length: int, many_roots: bool) -> Sentence:
        is_projective = "marking" in attrs.fields_dict(cls.Options)
        return random_sentences.create_random_tree(random, length, is_projective, many_roots)

    def sample_partial_annotation(self, sentence: Sentence, random: Random) -> Sentence:
        return random_sentences.sample_partial_tree(sentence, random)

    def find_structure_error(
        self, sentence: Sentence, arcs: Sequence[tuple[int, int]], c: Row
    ) -> str:
        if sorted(word for _, word in arcs) != list(range(1, len(sentence) + 1)):
            return "not every word has exactly one head"
        if any(c[HEAD, word] != head for head, word in arcs):
            return "`apply` did not `attach` the arcs that `arc` named"
        try:
            heads = sentence.with_arcs((*arc, None) for arc in arcs).heads()
        except InputError:
            return "the arcs form a cycle"
        return "the tree has several roots" if heads.count(ROOT) > 1 and not self.many_roots else ""

    def format_annotation(self, sentence: Sentence) -> str:
        return str(sentence.heads())

    def with_exact_costs(self) -> Self:
        return attrs.evolve(self, many_roots=True) if self.costs_need_many_roots else self


@kernel
def _collect_trees(
    lengths: Ints,
    sentence_indices: Ints,
    _: Ints,
    labels: Ints,
    heads: Ints,
    dependents: Ints,
    lifted_label_mask: Mask,
) -> tuple[Ints, Ints, Ints, Mask]:
    """Convert the fields of `BatchDerivations` to the heads and labels of all words.

    Also return each sentence's start and end in those, and whether it has a lifted arc.
    """
    bounds, end = np.empty((len(lengths), 2), np.int32), 0
    for index, length in enumerate(lengths):
        bounds[index, 0], bounds[index, 1], end = end, end + length, end + length
    trees, has_lifted_arc = np.full((2, end), NONE, np.int32), np.zeros(len(lengths), np.bool_)
    for step, sentence_index in enumerate(sentence_indices):
        head, word, label = heads[step], dependents[step], labels[step]
        if head == NONE:
            continue
        are_words = 0 <= head <= lengths[sentence_index] and 0 < word <= lengths[sentence_index]
        if not (are_words and 0 <= label < len(lifted_label_mask)):
            raise PluginError(
                "the system added an arc that has no label, or has an invalid endpoint"
            )
        offset = bounds[sentence_index, 0] + word - 1
        trees[0, offset], trees[1, offset] = head, label
        has_lifted_arc[sentence_index] |= lifted_label_mask[label]
    if len(find_indices(trees[0], NONE)):
        raise PluginError("the system ended a derivation in which a word has no head")
    return trees[0], trees[1], bounds, has_lifted_arc


def collect_label_sets(gold: Sequence[list[Arc]]) -> list[tuple[str, ...]]:
    """Return the labels of each label set, most frequent first."""
    counts: list[Counter[str]] = [Counter(), Counter(), Counter()]
    for arcs in gold:
        for head, dependent, label in arcs:
            counts[tree_arc(head, dependent)[2]][label] += 1
    return [tuple(label for label, _ in counter.most_common()) for counter in counts]


def _remove_marks(label: str) -> str:
    return label.partition(LIFTED)[0].removesuffix(ON_PATH)


def _get_marking(options: object) -> str:
    """Return "" for a system that builds crossing arcs itself."""
    return getattr(options, "marking", "")


def _create_arcs(heads: Sequence[int], labels: Sequence[str]) -> list[Arc]:
    return list(map(Arc, heads, range(1, len(heads) + 1), labels))


def _validate_labels(sentence: Sentence) -> Sequence[str]:
    labels = sentence.column("deprel")
    for word, label in enumerate(labels, 1):
        if not label or LIFTED in label or ON_PATH in label:
            raise InputError(
                f"{sentence.format_location(word)}: DEPREL {label!r} is empty, "
                f"or has {LIFTED} or {ON_PATH}, which mark lifted arcs"
            )
    return labels
