"""The base class of systems that split text into words, tokens and sentences."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain, pairwise
from random import Random
from typing import Any, NoReturn, Self, cast

import attrs
import numpy as np

from transparse.core.errors import OptionError
from transparse.core.jit import Ints, Keys
from transparse.core.normalization import Normalization
from transparse.core.sentence import Sentence
from transparse.evaluation.segmentation import score_segmentation
from transparse.systems.actions import Arc, BatchDerivations
from transparse.systems.base import System
from transparse.systems.state_layout import Gold
from transparse.systems.tokenization import lexicon
from transparse.systems.tokenization.boundary_columns import BOUNDARY_COLUMNS
from transparse.systems.tokenization.candidate_scanner import Candidates, CandidateScanner
from transparse.systems.tokenization.candidates import PADDING, IndexedText, learn_triggers
from transparse.systems.tokenization.characters import CharacterEncoder, Characters
from transparse.systems.tokenization.noise import add_noise, find_initials
from transparse.systems.tokenization.rewriting import (
    get_rule_endings,
    is_valid_rule,
    learn_rewrite_rules,
)
from transparse.systems.tokenization.segments import CONTINUE, END_SENTENCE, END_TOKEN, END_WORD
from transparse.systems.tokenization.training_text import (
    LabeledText,
    label_text,
    split_corpus,
    split_into_folds,
)
from transparse.systems.tokenization.windows import BoundaryWindow, split_boundaries

KEEP, REWRITE = range(2)  # the labels
GOLD_MOVE = 0  # a gold row is a boundary's move, its index, and its label

_LABEL_SETS = (("keep", "rewrite"),)


def _reject_sentences() -> NoReturn:
    raise OptionError("a tokenizer reads text, so it has no derivation of a sentence's words")


@attrs.frozen(slots=False)
class TokenSystem(System):
    """Its decoder input is not sentences of words, but the `BoundaryWindow`s of a text."""

    output_structure, target_column, metric = "recorded spacing", "misc", "words"
    reads_text = True
    learners = ("liblinear",)
    readable_columns = ("form",)
    numeric_columns = BOUNDARY_COLUMNS
    predicted_columns = ()

    lexicon: dict[str, int]
    triggers: list[int]
    rewrite_rules: dict[str, str]
    has_inner_spaces: bool  # whether any word of the corpus has a space
    has_multiword_tokens: bool

    def __attrs_post_init__(self) -> None:
        if not (
            self.label_sets == _LABEL_SETS
            and all(0 <= entry < 2**31 for entry in self.lexicon.values())
            and all(0 <= key < 2**64 for key in self.triggers)
            and all(map(is_valid_rule, self.rewrite_rules, self.rewrite_rules.values()))
        ):
            raise ValueError("the tokenizer's labels, lexicon, triggers or rules are invalid")

    @classmethod
    def is_annotated(cls, sentence: Sentence) -> bool:
        return "text" in sentence.metadata or b"SpaceAfter=" in sentence.columns.text

    def get_gold_arcs(self, sentence: Sentence) -> list[Arc]:
        _reject_sentences()

    @classmethod
    def create_random_sentence(cls, random: Random, length: int, many_roots: bool) -> Sentence:
        _reject_sentences()

    @classmethod
    def fit_normalized(
        cls,
        sentences: Sequence[Sentence],
        options: Any,
        columns: Sequence[str],
        normalization: Normalization,
    ) -> tuple[Self, list[list[Arc]]]:
        segments = list(chain(*split_corpus(sentences, joins_paragraphs=True)))
        text, gold = label_text(segments, CharacterEncoder(normalization.fold))
        system = cls(
            options,
            _LABEL_SETS,
            lexicon.create_lexicon(lexicon.count_words(sentences, normalization)),
            learn_triggers(text, gold.moves != CONTINUE),
            learn_rewrite_rules(segments, normalization),
            has_inner_spaces=any(len(segment.text.split()) > 1 for segment in segments),
            has_multiword_tokens=END_WORD in gold.moves,
            normalization=normalization,
        )
        return system, []

    def create_training_input(
        self, sentences: list[Sentence], gold_arcs: list[list[Arc]], seed: int
    ) -> tuple[list[Sentence], list[Gold]]:
        """Return the windows of the corpus's text and of noisy copies, with their gold actions.

        Each fold is scanned with a lexicon of the other folds. With its own words in the lexicon,
        the model would never learn what to do with a new one.
        """
        corpus = split_corpus(sentences, joins_paragraphs=True)
        folds, random = split_into_folds(len(sentences)), Random(seed)
        fold_counts = [lexicon.count_words(sentences[fold], self.normalization) for fold in folds]
        all_counts = sum(fold_counts, lexicon.WordCounts())
        initials = find_initials(corpus)
        windows: list[Sentence] = []
        gold: list[Gold] = []
        for fold, counts in zip(folds, fold_counts, strict=True):
            table = lexicon.build_table(lexicon.create_lexicon(all_counts - counts), self.encoder)
            versions = list(chain(*corpus[fold])), add_noise(corpus[fold], initials, random)
            for segments in filter(None, versions):
                labeled = label_text(segments, self.encoder)
                candidates = self._scanner.scan(labeled.text, table)
                text_windows = split_boundaries(candidates.values, candidates.flags)
                windows += text_windows
                gold += _create_gold(labeled, candidates, list(map(len, text_windows)))
        return windows, gold

    @classmethod
    def score_corpus(
        cls, gold: Iterable[Sentence], predicted: Iterable[Sentence]
    ) -> dict[str, float]:
        return score_segmentation(gold, predicted)

    def scan(self, characters: Characters) -> Candidates:
        return self._scanner.scan(IndexedText.from_characters(characters), self._lexicon_table)

    def create_initial_states(self, sentences: Sequence[Sentence]) -> Ints:
        if not all(isinstance(sentence, BoundaryWindow) for sentence in sentences):
            _reject_sentences()
        return super().create_initial_states(sentences)

    def read_numeric_columns(self, sentences: Sequence[Sentence]) -> np.ndarray:
        return np.concatenate([window.values for window in cast(list[BoundaryWindow], sentences)])

    def annotate(
        self, sentences: Sequence[Sentence], derivations: BatchDerivations
    ) -> list[Sentence]:
        actions = np.column_stack([derivations.choice, derivations.label])
        bounds = pairwise(np.cumsum([0, *map(len, sentences)]).tolist())
        return [
            attrs.evolve(window, actions=actions[start:end])
            for window, (start, end) in zip(
                cast(list[BoundaryWindow], sentences), bounds, strict=True
            )
        ]

    def is_capitalized_common_word(self, text: str) -> bool:
        """Whether `text` has a capital only because it starts a sentence, as `The` does."""
        entry = self.lexicon.get(self.normalization.fold(text).lower(), 0)
        case = entry >> lexicon.CASE_SHIFT & lexicon.CASE_MASK
        return text[:1].isupper() and case == lexicon.FREQUENT_LOWERCASE

    @cached_property
    def encoder(self) -> CharacterEncoder:
        return CharacterEncoder(self.normalization.fold)

    @cached_property
    def _lexicon_table(self) -> Keys:
        return lexicon.build_table(self.lexicon, self.encoder)

    @cached_property
    def _scanner(self) -> CandidateScanner:
        return CandidateScanner(
            self.encoder,
            self.triggers,
            get_rule_endings(self.rewrite_rules),
            has_inner_spaces=self.has_inner_spaces,
            has_multiword_tokens=self.has_multiword_tokens,
        )

    def __getstate__(self) -> dict[str, Any]:
        return attrs.asdict(self, recurse=False)  # without the cached tables


def _create_gold(
    labeled: LabeledText, candidates: Candidates, window_lengths: list[int]
) -> list[Gold]:
    boundaries, flags = candidates.boundaries + PADDING, candidates.flags
    moves = labeled.gold.moves[boundaries]
    # The spacing may rule a gold move out, as at the end of a paragraph.
    nearest_legal = np.where(flags >> END_TOKEN & 1, END_TOKEN, END_SENTENCE)
    moves = np.where(flags >> moves & 1, moves, nearest_legal)
    labels = np.where(labeled.gold.is_rewritten[boundaries], REWRITE, KEEP)
    rows = np.column_stack([moves, boundaries, labels]).astype(np.int32)
    return np.split(rows, np.cumsum(window_lengths))[:-1]
