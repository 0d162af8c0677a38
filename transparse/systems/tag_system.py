"""The base class of taggers: conversion between a sentence's tags and lemmas, and labels.

The first label set is the parts of speech. Each of these has two more sets, of morphology and of
lemma rules. So a word's tags are consistent, and no classifier has many classes.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from itertools import chain, repeat
from random import Random
from typing import Any, Self
from unicodedata import normalize

import attrs
import numpy as np

from transparse.core.column_kernels import StringPool, find_distinct_cells, replace_columns
from transparse.core.jit import Ints, Mask, helper
from transparse.core.normalization import ASCII_PUNCTUATION, FORMAT_1, Normalization
from transparse.core.progress import Progress
from transparse.core.sentence import BLANK, TAG_COLUMNS, Sentence
from transparse.evaluation import tags as tag_evaluation
from transparse.formats.text.addresses import is_address
from transparse.systems import random_sentences
from transparse.systems.actions import Arc, BatchDerivations
from transparse.systems.ambiguity_classes import AmbiguityClasses
from transparse.systems.annotation_filter import (
    drop_column_if_sparse,
    find_blank_cells,
    find_missing_columns,
    is_gold_column_blank,
)
from transparse.systems.base import LabelMasker, System
from transparse.systems.lemma_lexicon import (
    INDEXED_LABEL_PREFIX,
    FormNormalizer,
    LemmaLexicon,
    LemmaRuleFilter,
    build_lexicon,
    get_known_rules,
    get_lemma_label,
    learn_replacements,
)
from transparse.systems.lemma_rules import IDENTITY_RULE, apply_rule, parse_rule
from transparse.systems.output_interface import (
    GapFinder,
)

STAGE_COUNT = 3
_OPTIONAL_COLUMNS = ("lemma", "xpos", "feats")
_CACHE_SIZE = 10_000  # words

_TaggedWord = tuple[str, str, str, str]  # form, UPOS, MORPH, and the lemma to learn or ""


@helper
def get_label_set_index(stage: int, upos: int) -> int:
    return 2 * upos + stage if stage else 0


@attrs.frozen(slots=False)
class TagSystem(System):
    output_structure, target_column, metric = "tags", "upos", "tags"
    readable_columns = network_columns = ("form",)

    columns: tuple[str, ...]  # those that it predicts
    lexicon: LemmaLexicon
    endings: dict[str, list[str]]  # for each productive rule, the affixes that it removes
    lemma_replacements: dict[str, str] = attrs.field(factory=dict, kw_only=True)
    # Whether an address is its own lemma, and only productive rules are learned. Not in format 1.
    restricts_lemmas: bool = attrs.field(default=True, kw_only=True)

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        tags, *tag_label_sets = self.label_sets
        morph_labels, lemma_labels = chain(*tag_label_sets[::2]), chain(*tag_label_sets[1::2])
        rules = chain(self.endings, *map(dict.values, self.lexicon.values()))
        if not (
            len(tag_label_sets) == 2 * len(set(tags)) == 2 * len(tags)
            and set() < set(self.columns) <= set(TAG_COLUMNS)
            and all(label.count("\t") == 1 for label in morph_labels)
            and all(
                label[:1] == INDEXED_LABEL_PREFIX or parse_rule(label) for label in lemma_labels
            )
            and all(map(parse_rule, set(rules)))
            and self.lemma_replacements.items() <= ASCII_PUNCTUATION.items()
        ):
            raise ValueError("the tagger's label sets, columns and lemma rules are inconsistent")

    @classmethod
    def is_annotated(cls, sentence: Sentence) -> bool:
        return any(not is_gold_column_blank(sentence, name) for name in TAG_COLUMNS)

    @classmethod
    def fit_normalized(
        cls,
        sentences: Sequence[Sentence],
        options: Any,
        columns: Sequence[str],
        normalization: Normalization,
    ) -> tuple[Self, list[list[Arc]]]:
        restricts_lemmas = normalization != FORMAT_1  # a resumed run can have format 1
        annotated_columns = tuple(
            column
            for column in TAG_COLUMNS
            if not all(is_gold_column_blank(sentence, column) for sentence in sentences)
        )
        corpus = [
            list(_iterate_tagged_words(sentence, normalization, restricts_lemmas))
            for sentence in sentences
        ]
        lemma_counts = Counter(
            (form, upos, lemma) for form, upos, _, lemma in chain(*corpus) if lemma
        )
        replacements = learn_replacements(lemma_counts) if normalization.folds_punctuation else {}
        normalizer = FormNormalizer(normalization, replacements)
        lexicon, endings = build_lexicon(lemma_counts, normalizer, counts_lemmas=restricts_lemmas)
        gold = [_build_gold_arcs(words, lexicon, normalizer) for words in corpus]
        system = cls(
            options,
            _collect_label_sets(gold),
            annotated_columns,
            lexicon,
            endings,
            normalization=normalization,
            lemma_replacements=replacements,
            restricts_lemmas=restricts_lemmas,
        )
        return system, gold

    def get_gold_arcs(self, sentence: Sentence) -> list[Arc]:
        words = _iterate_tagged_words(sentence, self.normalization, self.restricts_lemmas)
        return _build_gold_arcs(words, self.lexicon, self._normalizer)

    def get_fixed_arcs(self, sentence: Sentence) -> list[Arc]:
        """Return only the parts of speech, since the other label sets depend on them."""
        tags, blank_values = (
            enumerate(sentence.column("upos"), 1),
            sentence.get_blank_values("upos"),
        )
        return [Arc(word, word, upos) for word, upos in tags if upos not in blank_values]

    def restore_fixed_annotation(self, parsed: Sentence, source: Sentence) -> Sentence:
        columns = dict(parsed.columns)
        for name in self.columns:
            cells = zip(source.column(name), columns[name], strict=True)
            columns[name] = tuple(
                predicted_cell if fixed_cell in source.get_blank_values(name) else fixed_cell
                for fixed_cell, predicted_cell in cells
            )
        return attrs.evolve(parsed, columns=columns)

    def annotate(
        self, sentences: Sequence[Sentence], derivations: BatchDerivations
    ) -> list[Sentence]:
        tags, morphs, rules = (
            derivations.label[stage::STAGE_COUNT] for stage in range(STAGE_COUNT)
        )
        (forms,), (form_ids,) = find_distinct_cells(sentences, ("form",))
        # Compute one lemma per distinct triple of form, UPOS and rule.
        label_count = len(self.labels)
        keys, lemma_ids = np.unique(
            (form_ids.astype(np.int64) * label_count + tags) * label_count + rules,
            return_inverse=True,
        )
        triples = np.unravel_index(keys, (len(forms), label_count, label_count))
        lemmas = [
            self._lemmatize(forms[form_id], self.labels[tag], self.labels[rule])
            for form_id, tag, rule in zip(*(ids.tolist() for ids in triples), strict=True)
        ]
        string_ids: dict[str, np.ndarray] = {
            "lemma": 2 * label_count + lemma_ids,
            "upos": tags,
            "xpos": morphs,
            "feats": label_count + morphs,
        }
        columns = {name: string_ids[name] for name in self.columns}
        return replace_columns(sentences, columns, self._cell_strings.concatenate(lemmas))

    def create_label_masker(self, sentences: Sequence[Sentence]) -> LabelMasker:
        (forms,), (form_ids,) = find_distinct_cells(sentences, ("form",))
        root_indices = np.cumsum([-1, *map(len, sentences)])  # word 1 follows, in `form_ids`

        def get_mask(label_set: int, sentence_indices: Ints, dependents: Ints) -> Mask | None:
            if label_set % 2 or not label_set:  # MORPH or UPOS
                return None
            ids = form_ids[root_indices[sentence_indices] + dependents].tolist()
            masks = map(self._get_lemma_mask, map(forms.__getitem__, ids), repeat(label_set))
            shape = len(ids), len(self.label_sets[label_set])
            return np.frombuffer(bytearray().join(masks), np.bool_).reshape(shape)

        return get_mask

    def get_deferred_label_sets(self) -> Sequence[int]:
        return range(2, len(self.label_sets), 2)  # the lemma rules

    def get_lookup_values(self, column: str, cells: Sequence[str]) -> list[str]:
        if column == "tags":
            return self._ambiguity_classes.get_ambiguity_classes(cells)
        if column == "kin":
            return self._ambiguity_classes.get_prefix_tags(cells)
        return super().get_lookup_values(column, cells)

    def get_output_labels(self) -> set[str]:
        return set(self.label_sets[0])

    def get_required_columns(self) -> tuple[str, ...]:
        return ("form",)

    @property
    def predicted_columns(self) -> tuple[str, ...]:
        return self.columns

    def select_viewer_columns(self, sentence: Sentence) -> Sentence:
        """Only the forms, since the tags of the input would look like predictions."""
        return attrs.evolve(sentence, columns={"form": sentence.column("form")})

    @classmethod
    def get_gap_finders(cls) -> dict[str, GapFinder]:
        return {
            "with words that have no UPOS": partial(find_blank_cells, "upos"),
            **{
                f"without {column.upper()}": partial(find_missing_columns, column)
                for column in _OPTIONAL_COLUMNS
            },
        }

    @classmethod
    def drop_sparse_columns(
        cls, corpus: list[Sentence], corpus_name: str, progress: Progress
    ) -> list[Sentence]:
        for column in _OPTIONAL_COLUMNS:
            corpus = drop_column_if_sparse(column, corpus, corpus_name, progress)
        return corpus

    def is_exact_match(self, gold: Sentence, predicted: Sentence) -> bool:
        return tag_evaluation.is_exact_match(gold, predicted)

    @classmethod
    def create_random_sentence(cls, random: Random, length: int, many_roots: bool) -> Sentence:
        return random_sentences.create_random_tags(random, length)

    @cached_property
    def _ambiguity_classes(self) -> AmbiguityClasses:
        entries = [entry.partition("\t")[::2] for entry in self.lexicon]
        return AmbiguityClasses(entries, self.normalization)

    @cached_property
    def _normalizer(self) -> FormNormalizer:
        return FormNormalizer(self.normalization, self.lemma_replacements)

    @cached_property
    def _cell_strings(self) -> StringPool:
        """For each label its UPOS or XPOS, followed by the FEATS of each label."""
        tags, _, feats = zip(*(label.partition("\t") for label in self.labels), strict=True)
        return StringPool.from_strings(cell or BLANK for cell in (*tags, *feats))

    @cached_property
    def _lemmatize(self) -> Callable[[str, str, str], str]:
        @lru_cache(_CACHE_SIZE)
        def lemmatize(form: str, upos: str, label: str) -> str:
            key, base = self._normalizer.get_key(form), self._normalizer.get_base(form)
            if self.restricts_lemmas and is_address(key):
                return self.normalization.compose(form).strip()
            known_rule = get_known_rules(self.lexicon, key, upos, self.normalization).get(label)
            rule = known_rule or (IDENTITY_RULE if label[0] == INDEXED_LABEL_PREFIX else label)
            lemma = apply_rule(rule, base, self.normalization)
            if self.normalization.keeps_letters and not known_rule and "İ" in base:
                lemma = lemma.replace("İ".lower(), "i")  # str.lower adds a combining dot
            # CoNLL-U requires NFC, and forbids leading and trailing spaces.
            return normalize("NFC", lemma).strip() or base

        return lemmatize

    @cached_property
    def _get_lemma_mask(self) -> Callable[[str, int], bytes]:
        filters = [
            LemmaRuleFilter(labels, self.endings, self.normalization)
            for labels in self.label_sets[2::2]
        ]

        @lru_cache(_CACHE_SIZE)
        def get_lemma_mask(form: str, label_set: int) -> bytes:
            key, tag_index = self._normalizer.get_key(form), label_set // 2 - 1
            if self.restricts_lemmas and is_address(key):
                return filters[tag_index].get_mask(key, [IDENTITY_RULE])
            upos = self.label_sets[0][tag_index]
            known_rules = get_known_rules(self.lexicon, key, upos, self.normalization)
            return filters[tag_index].get_mask(key, known_rules)

        return get_lemma_mask

    def __getstate__(self) -> dict[str, Any]:
        return attrs.asdict(self, recurse=False)  # without the caches


def _iterate_tagged_words(
    sentence: Sentence, normalization: Normalization, restricts_lemmas: bool
) -> Iterator[_TaggedWord]:
    """With `restricts_lemmas`, no lemma is learned from an address or a split word."""
    blank_values, fragments = sentence.get_blank_values("lemma"), _find_fragments(sentence)
    rows = zip(*map(sentence.get_gold_column, ("form", *TAG_COLUMNS)), strict=True)
    for word, (form, lemma, upos, xpos, feats) in enumerate(rows, 1):
        if lemma != form and lemma in blank_values:
            lemma = ""
        elif restricts_lemmas:
            is_excluded = str(word) in fragments or is_address(form) or is_address(lemma)
            lemma = "" if is_excluded else normalization.compose(lemma)
        yield form, upos, f"{xpos}\t{feats}", lemma


def _find_fragments(sentence: Sentence) -> set[str]:
    """Return the IDs of the words that `goeswith` joins. The first has the whole lemma."""
    arcs = enumerate(zip(sentence.column("head"), sentence.column("deprel"), strict=True), 1)
    return {
        word_id
        for word, (head, deprel) in arcs
        if deprel.startswith("goeswith")
        for word_id in (head, str(word))
    }


def _build_gold_arcs(
    words: Iterable[_TaggedWord], lexicon: LemmaLexicon, normalizer: FormNormalizer
) -> list[Arc]:
    return [
        Arc(word, word, label)
        for word, (form, upos, morph, lemma) in enumerate(words, 1)
        for label in (
            upos,
            morph,
            get_lemma_label(lexicon, normalizer, form, upos, lemma),
        )
    ]


def _collect_label_sets(gold: Iterable[list[Arc]]) -> tuple[tuple[str, ...], ...]:
    """Return the label sets in the order of `get_label_set_index`, most frequent labels first."""
    morph_counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    rule_counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for arcs in gold:
        for upos, morph, rule in zip(*[iter(arcs)] * STAGE_COUNT, strict=True):
            morph_counts[upos.label][morph.label] += 1
            rule_counts[upos.label][rule.label] += 1
    tags = sorted(morph_counts, key=lambda tag: -morph_counts[tag].total())
    label_sets = [tuple(tags)]
    for tag in tags:
        morphs = [label for label, _ in morph_counts[tag].most_common()]
        rules = [label for label, _ in rule_counts[tag].most_common()]
        label_sets += tuple(morphs), tuple(dict.fromkeys([*rules, IDENTITY_RULE]))
    return tuple(label_sets)
