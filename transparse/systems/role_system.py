"""The base class of the systems that build semantic role graphs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial
from random import Random
from typing import Self

import attrs
import numpy as np

from transparse.core.annotation import Frame, Role
from transparse.core.column_kernels import find_distinct_cells
from transparse.core.errors import InputError
from transparse.core.jit import Ints, Mask
from transparse.core.misc_attributes import ROLE_CONFIDENCE
from transparse.core.normalization import FORMAT_1, Normalization
from transparse.core.options import RoleOptions
from transparse.core.sentence import WILDCARD, Sentence
from transparse.evaluation import roles as role_evaluation
from transparse.systems import annotation_filter, arc_confidence, random_sentences
from transparse.systems.actions import Arc, BatchDerivations
from transparse.systems.base import LabelMasker, System
from transparse.systems.output_interface import (
    ArcChecker,
    ConstrainedParse,
    GapFinder,
    Probabilities,
)
from transparse.systems.role_graph import (
    STEMLESS_PREFIX,
    SenseLabels,
    convert_arcs_to_frames,
    convert_frames_to_arcs,
    create_sense_label,
    get_sense,
    guess_roleset,
)
from transparse.systems.state_layout import ROOT, Row

SENSES, ROLES = range(2)  # the label sets of arcs from the root, and of arcs from a predicate


@attrs.frozen(slots=False)
class RoleSystem(System):
    """A system whose output is frames, encoded as the graph of `role_graph`.

    A subclass implements `prepare` and the transition rules of `System`. An arc from ROOT marks a
    predicate and has the label set SENSES; an arc from a predicate has the label set ROLES.
    """

    output_structure, target_column, metric = "roles", "pred", "labeled_f1"
    predicted_columns = ("fillpred", "pred")  # and one role column per predicate
    has_confidence = accepts_given_predicates = True
    sample_file, corpus_url = "en-train.conll09", "https://github.com/UniversalPropositions"
    Options = RoleOptions
    network_columns = ("form", "lemma")

    label_sets: tuple[tuple[str, ...], tuple[str, ...]]
    stem_column: str  # lemma, or form if the model reads no lemmas
    # Lemma → sense → roleset, whose stem is not always the lemma: `killing` has `kill.01`.
    rolesets: dict[str, dict[str, str]]
    # Whether spellings of a lemma that normalize alike have the same senses. Not in format 1.
    normalizes_stems: bool = attrs.field(default=True, kw_only=True)

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        if any(senses.keys() - self._label_indices_by_sense for senses in self.rolesets.values()):
            raise ValueError("a sense in `rolesets` is missing from `label_sets`")

    @classmethod
    def fit(
        cls, sentences: Sequence[Sentence], options: RoleOptions, columns: Sequence[str]
    ) -> tuple[Self, list[list[Arc]]]:
        frame_lists = [sentence.bare_frames for sentence in sentences]
        return cls.fit_frames(sentences, frame_lists, options, columns)

    @classmethod
    def fit_frames(
        cls,
        sentences: Sequence[Sentence],
        frame_lists: Sequence[list[Frame]],
        options: RoleOptions,
        columns: Sequence[str],
    ) -> tuple[Self, list[list[Arc]]]:
        """As `fit`, with each sentence's frames given in `frame_lists`."""
        stem_column = "lemma" if "lemma" in columns else "form"
        stems = (sentence.column(stem_column) for sentence in sentences)
        corpus = list(zip(frame_lists, stems, strict=True))
        roleset_counts: Counter[tuple[str, str]] = Counter()
        for sentence, (frames, lemmas) in zip(sentences, corpus, strict=True):
            flagged_words = cls.get_given_predicates(sentence) if options.given_predicates else None
            if flagged_words is not None and (
                mismatches := {*flagged_words} ^ {frame.predicate for frame in frames}
            ):
                raise InputError(
                    f"{sentence.format_location(min(mismatches))}: FILLPRED and PRED disagree"
                )
            roleset_counts.update((lemmas[frame.predicate - 1], frame.roleset) for frame in frames)
        sense_labels = SenseLabels(roleset_counts)
        gold = [
            convert_frames_to_arcs(frames, lemmas, sense_labels.get_label)
            for frames, lemmas in corpus
        ]
        senses = tuple(sorted({arc.label for arcs in gold for arc in arcs if arc.head == ROOT}))
        roles = tuple(sorted({arc.label for arcs in gold for arc in arcs if arc.head != ROOT}))
        if not roles:
            empty_columns = "APRED columns are" if senses else "PRED column is"
            raise InputError(
                f"{sentences[0].format_location()}: the {empty_columns} empty in every sentence"
            )
        return cls(options, (senses, roles), stem_column, sense_labels.rolesets), gold

    @classmethod
    def fit_normalized(
        cls,
        sentences: Sequence[Sentence],
        options: RoleOptions,
        columns: Sequence[str],
        normalization: Normalization,
    ) -> tuple[Self, list[list[Arc]]]:
        system, gold = super().fit_normalized(sentences, options, columns, normalization)
        return attrs.evolve(system, normalizes_stems=normalization != FORMAT_1), gold

    def get_gold_arcs(self, sentence: Sentence) -> list[Arc]:
        def get_label(lemma: str, roleset: str) -> str:
            known_senses = (
                sense
                for sense, known_roleset in self._get_known_rolesets(lemma).items()
                if known_roleset == roleset
            )
            return create_sense_label(lemma, roleset) or next(known_senses, roleset)

        return convert_frames_to_arcs(
            sentence.bare_frames, sentence.column(self.stem_column), get_label
        )

    def get_fixed_arcs(self, sentence: Sentence) -> list[Arc]:
        for frame in sentence.bare_frames:
            word = frame.predicate
            if self.options.given_predicates and word not in self.get_given_predicates(sentence):
                raise InputError(f"{sentence.format_location(word)}: FILLPRED and PRED disagree")
            if Role(word, WILDCARD) in frame.roles:
                raise InputError(
                    f"{sentence.format_location(word)}: a predicate's own role needs a label"
                )
        return self.get_gold_arcs(sentence)

    def restore_fixed_annotation(self, parsed: Sentence, source: Sentence) -> Sentence:
        frames = {frame.predicate: frame for frame in parsed.bare_frames}
        for fixed in source.bare_frames:
            predicted = frames[fixed.predicate]
            spans = {role.argument: role.span for role in predicted.roles}
            roles = [
                attrs.evolve(role, span=role.span or spans.get(role.argument))
                for role in fixed.roles
                if role.label != WILDCARD
            ]
            fixed_arguments = {role.argument for role in roles}
            roles += (role for role in predicted.roles if role.argument not in fixed_arguments)
            roleset = predicted.roleset if fixed.roleset == WILDCARD else fixed.roleset
            frames[fixed.predicate] = Frame(fixed.predicate, roleset, roles)
        return parsed.with_frames(list(frames.values()))

    def annotate(
        self, sentences: Sequence[Sentence], derivations: BatchDerivations
    ) -> list[Sentence]:
        graphs: list[list[Arc]] = [[] for _ in sentences]
        for index, _, label, head, dependent in np.transpose(derivations.select_arcs()).tolist():
            graphs[index].append(Arc(head, dependent, self.labels[label]))
        return list(map(self._annotate_sentence, sentences, graphs))

    def _annotate_sentence(self, sentence: Sentence, graph: list[Arc]) -> Sentence:
        lemmas = sentence.column(self.stem_column)
        return sentence.with_frames(
            convert_arcs_to_frames(
                graph, lambda word, sense: self.get_roleset(lemmas[word - 1], sense)
            )
        )

    def get_roleset(self, lemma: str, sense: str) -> str:
        stem = self.normalization.compose(lemma) if self.normalizes_stems else lemma
        return self._get_known_rolesets(lemma).get(sense) or guess_roleset(stem, sense)

    def _get_known_rolesets(self, lemma: str) -> dict[str, str]:
        """Return the rolesets that `lemma` has in the training corpus, by sense."""
        key = self.normalization.fold(lemma)
        rolesets = self._rolesets_by_key if self.normalizes_stems else self.rolesets
        senses = rolesets.get(key, {}) if self.normalizes_stems else {}
        senses = senses | self.rolesets.get(lemma, {})
        if not senses and self.stem_column == "form":
            # The form may be capitalized only to start a sentence.
            return rolesets.get(self.normalization.to_lowercase(key), {})
        return senses

    @cached_property
    def _rolesets_by_key(self) -> dict[str, dict[str, str]]:
        """`rolesets`, merged by the folded lemma. The more frequent spelling takes precedence."""
        merged: dict[str, dict[str, str]] = {}
        for lemma, senses in self.rolesets.items():
            key = self.normalization.fold(lemma)
            merged[key] = senses | merged.get(key, {})
        return merged

    def create_label_masker(self, sentences: Sequence[Sentence]) -> LabelMasker:
        """A known lemma may take its known senses, and an unseen one any productive sense."""
        get_lemmas, get_sense_mask = (
            self.create_lemma_reader(sentences),
            cache(self._get_sense_mask),
        )

        def get_label_mask(label_set: int, sentence_indices: Ints, dependents: Ints) -> Mask | None:
            if label_set != SENSES:
                return None
            masks = list(map(get_sense_mask, get_lemmas(sentence_indices, dependents)))
            return np.array(masks, bool).reshape(-1, len(self.label_sets[SENSES]))

        return get_label_mask

    def create_lemma_reader(
        self, sentences: Sequence[Sentence]
    ) -> Callable[[Ints, Ints], list[str]]:
        """Return a function from sentence indices and word IDs to the cells of `stem_column`."""
        (cells,), (cell_ids,) = find_distinct_cells(sentences, (self.stem_column,))
        offsets = np.cumsum([-1, *map(len, sentences)])
        return lambda indices, words: [
            cells[i] for i in cell_ids[offsets[indices] + words].tolist()
        ]

    def _get_sense_mask(self, lemma: str) -> Mask:
        mask = np.zeros(len(self.label_sets[SENSES]), bool)
        for sense in self._get_known_rolesets(lemma) or self._productive_senses:
            for index in self._label_indices_by_sense[sense]:
                mask[index] = True
        return mask

    @cached_property
    def _label_indices_by_sense(self) -> dict[str, list[int]]:
        indices_by_sense = defaultdict(list)
        for index, label in enumerate(self.label_sets[SENSES]):
            indices_by_sense[get_sense(label)].append(index)
        return indices_by_sense

    @cached_property
    def _productive_senses(self) -> list[str]:
        """The senses that an unseen lemma may take: all but the numbered ones, if possible."""
        senses = list(self._label_indices_by_sense)
        return [
            sense for sense in senses if sense == STEMLESS_PREFIX or sense[:1] != STEMLESS_PREFIX
        ] or senses

    def get_required_columns(self) -> tuple[str, ...]:
        return (self.stem_column, *(["fillpred"] if self.options.given_predicates else []))

    def with_given_predicates(self) -> Self:
        return attrs.evolve(self, options=RoleOptions(given_predicates=True))

    @staticmethod
    def get_given_predicates(sentence: Sentence) -> list[int]:
        """Return the IDs of the words that FILLPRED marks."""
        return [word for word, flag in enumerate(sentence.column("fillpred"), 1) if flag == "Y"]

    def clear_predictions(self, sentence: Sentence, given_predicates: bool = False) -> Sentence:
        predicates = self.get_given_predicates(sentence) if given_predicates else []
        return sentence.with_frames([Frame(word, WILDCARD) for word in predicates])

    @classmethod
    def is_annotated(cls, sentence: Sentence) -> bool:
        return sentence.has_roles

    @classmethod
    def get_gap_finders(cls) -> dict[str, GapFinder]:
        return {
            "with predicates that have no sense": partial(
                map, annotation_filter.find_predicate_without_sense
            ),
            "with predicates whose roles are unspecified": partial(
                map, annotation_filter.find_predicate_without_roles
            ),
        }

    def is_exact_match(self, gold: Sentence, predicted: Sentence) -> bool:
        return role_evaluation.is_exact_match(gold, predicted)

    def create_arc_checker(self, gold: Sentence, predicted: Sentence) -> ArcChecker:
        return arc_confidence.create_role_arc_checker(gold, predicted)

    def adjust_fixed_arc_confidence(
        self,
        probabilities: Probabilities,
        arcs: BatchDerivations,
        parses: Sequence[ConstrainedParse],
    ) -> Probabilities:
        return arc_confidence.adjust_role_confidence(probabilities, arcs, parses)

    def annotate_confidence(
        self, sentences: Sequence[Sentence], arcs: BatchDerivations, probabilities: Probabilities
    ) -> list[Sentence]:
        return arc_confidence.write_confidence(
            sentences, arcs, probabilities, ROLE_CONFIDENCE, includes_head=True
        )

    @classmethod
    def create_random_sentence(cls, random: Random, length: int, many_roots: bool) -> Sentence:
        return random_sentences.create_random_frames(random, length)

    def sample_partial_annotation(self, sentence: Sentence, random: Random) -> Sentence:
        return random_sentences.sample_partial_frames(sentence, random)

    def find_structure_error(
        self, sentence: Sentence, arcs: Sequence[tuple[int, int]], c: Row
    ) -> str:
        valid_heads = {ROOT, *(word for head, word in arcs if head == ROOT)}
        if len(set(arcs)) < len(arcs) or {head for head, _ in arcs} - valid_heads:
            return "an arc is duplicated, or its head is not a predicate"
        return ""

    def format_annotation(self, sentence: Sentence) -> str:
        return str(sentence.bare_frames)
