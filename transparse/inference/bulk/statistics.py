"""Counting what a run has parsed, and what its output has lost."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

import attrs

from transparse.core.progress import ProgressCallback
from transparse.core.sentence import Sentence
from transparse.systems.partial_trees import is_tree_fixed

# A head ID and a colon, as in DEPS. This search is faster than `is_blank`, so it comes first.
_HEAD_ID_PATTERN = re.compile(rb":(?<=\d:)")
_PROGRESS_INTERVAL_WORDS = 2000  # a progress update per sentence would slow parsing down


@attrs.define
class ParseStatistics:
    sentences: int = 0
    words: int = 0
    replaced_deps: bool = False  # whether new trees replaced enhanced graphs in DEPS
    lost: Counter[str] = attrs.Factory(Counter)  # by the output format; see `Conversion.lost`

    def merge(self, other: "ParseStatistics") -> None:
        self.sentences += other.sentences
        self.words += other.words
        self.replaced_deps |= other.replaced_deps
        self.lost.update(other.lost)

    def count_sentences(
        self,
        sentences: Iterable[Sentence],
        replaces_deps: bool,
        advance: ProgressCallback,
        keep_arcs: bool,
    ) -> Iterator[Sentence]:
        """Yield the input `sentences`, count them, and pass word counts to `advance`."""
        sentence_count = word_count = reported_count = 0
        for sentence in sentences:
            if length := sentence.columns.row_count:
                sentence_count, word_count = sentence_count + 1, word_count + length
            if (
                replaces_deps
                and _HEAD_ID_PATTERN.search(sentence.columns.text)
                and not sentence.is_blank("deps")
                and not (keep_arcs and is_tree_fixed(sentence))
            ):
                self.replaced_deps, replaces_deps = True, False
            if word_count - reported_count > _PROGRESS_INTERVAL_WORDS:
                advance(word_count - reported_count)
                reported_count = word_count
            yield sentence
        advance(word_count - reported_count)
        self.merge(ParseStatistics(sentence_count, word_count))
