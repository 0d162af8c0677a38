"""CLAS, MLAS and BLEX: the CoNLL-2018 scorer's attachment scores over content words."""

from collections.abc import Callable, Collection

import numpy as np
from numpy.typing import NDArray

from transparse.core.sentence import Sentence
from transparse.evaluation.sentence_alignment import MisalignedSpan
from transparse.evaluation.tags import find_tag_errors
from transparse.evaluation.trees import get_label_key

FUNCTION_LABELS = frozenset(["aux", "case", "cc", "clf", "cop", "det", "mark"])
_CONTENT_LABELS = [
    "acl", "advcl", "advmod", "amod", "appos", "ccomp", "compound", "conj", "csubj", "dep",
    "discourse", "dislocated", "expl", "fixed", "flat", "goeswith", "iobj", "list", "nmod", "nsubj",
    "nummod", "obj", "obl", "orphan", "parataxis", "reparandum", "root", "vocative", "xcomp",
]  # fmt: skip
# A label's id is its index here. Content labels come first, and -1 is any other label.
_UNIVERSAL_LABELS = [*_CONTENT_LABELS, *sorted(FUNCTION_LABELS), "punct"]
_LABEL_IDS = {label: index for index, label in enumerate(_UNIVERSAL_LABELS)}
_CONTENT_IDS = range(len(_CONTENT_LABELS))
_FUNCTION_IDS = range(len(_CONTENT_LABELS), _LABEL_IDS["punct"])
# The fraction of gold labels that must be universal. The rest allows for annotation errors.
_MIN_UNIVERSAL_FRACTION = 0.99

_BATCH_WORDS = 2**13
_ROOT, _UNMATCHED = -1, -2  # in place of a word index


class _WordBuffer:
    """The scored columns of consecutive sentences. Words are indexed from 0 across all of them."""

    def __init__(self) -> None:
        self.lengths: list[int] = []
        self.cells: dict[str, list[str]] = {
            name: [] for name in ("head", "deprel", "upos", "feats", "lemma")
        }
        self.matched_indices: list[int] = []  # parallel to those of the other corpus's buffer

    def __len__(self) -> int:
        return len(self.cells["head"])

    def add_sentence(self, sentence: Sentence, prefers_gold_tags: bool = False) -> None:
        self.lengths.append(len(sentence))
        for name, cells in self.cells.items():
            cells += sentence.get_gold_column(name) if prefers_gold_tags else sentence.column(name)

    def get_heads(self) -> NDArray[np.int64]:
        heads = self._encode_column("head", int)
        offsets = np.repeat(np.cumsum(self.lengths) - self.lengths, self.lengths)
        return np.where(heads, offsets + heads - 1, _ROOT)

    def get_label_ids(self) -> NDArray[np.int64]:
        return self._encode_column("deprel", lambda label: _LABEL_IDS.get(get_label_key(label), -1))

    def _encode_column(self, name: str, encode: Callable[[str], int]) -> NDArray[np.int64]:
        codes = {cell: encode(cell) for cell in set(self.cells[name])}
        return np.fromiter(map(codes.__getitem__, self.cells[name]), np.int64, len(self))

    def get_matched_cells(self, name: str) -> list[str]:
        cells, indices = self.cells[name], self.matched_indices
        return cells if len(indices) == len(cells) else [cells[index] for index in indices]


class ContentWordCounts:
    """Add only sentences whose trees are valid. They are compared in batches, for speed."""

    def __init__(self) -> None:
        self._gold, self._predicted = _WordBuffer(), _WordBuffer()
        self._correct_counts = dict.fromkeys(("clas", "mlas", "blex"), 0)
        self._content_count = 0  # gold plus predicted
        self._gold_count = self._universal_count = self._root_count = 0

    def add_pair(self, gold: Sentence, predicted: Sentence) -> None:
        for buffer, sentence in (self._gold, gold), (self._predicted, predicted):
            start = len(buffer)
            buffer.add_sentence(sentence, buffer is self._gold)
            buffer.matched_indices += range(start, len(buffer))
        self._flush_buffers(_BATCH_WORDS)

    def add_span(self, span: MisalignedSpan) -> None:
        sides = (self._gold, span.gold), (self._predicted, span.predicted)
        for side, (buffer, sentences) in enumerate(sides):
            start = len(buffer)
            buffer.matched_indices += [start + match[side] for match in span.matches]
            for sentence in sentences:
                buffer.add_sentence(sentence)
        self._flush_buffers(_BATCH_WORDS)

    def compute_scores(self, tag_metrics: Collection[str]) -> dict[str, float]:
        """Return F1 scores, or none unless the gold labels are those of Universal Dependencies.

        MLAS needs `upos` in `tag_metrics`, and BLEX needs `lemmas`.
        """
        self._flush_buffers(1)
        is_universal = self._universal_count >= _MIN_UNIVERSAL_FRACTION * self._gold_count
        is_defined = {"clas": True, "mlas": "upos" in tag_metrics, "blex": "lemmas" in tag_metrics}
        return {
            name: 200 * correct_count / self._content_count
            for name, correct_count in self._correct_counts.items()
            if is_universal and self._root_count and is_defined[name]
        }

    def _flush_buffers(self, min_word_count: int) -> None:
        if len(self._gold) >= min_word_count:
            self._count_matches(self._gold, self._predicted)
            self._gold, self._predicted = _WordBuffer(), _WordBuffer()

    def _count_matches(self, gold: _WordBuffer, predicted: _WordBuffer) -> None:
        gold_labels, predicted_labels = gold.get_label_ids(), predicted.get_label_ids()
        gold_indices, predicted_indices = (
            np.array(buffer.matched_indices, np.int64) for buffer in (gold, predicted)
        )
        to_gold_index = np.full(len(predicted) + 1, _UNMATCHED)
        to_gold_index[predicted_indices], to_gold_index[_ROOT] = gold_indices, _ROOT
        gold_heads, predicted_heads = gold.get_heads(), to_gold_index[predicted.get_heads()]

        # These masks have one element per pair of matched words.
        has_same_arc = gold_heads[gold_indices] == predicted_heads[predicted_indices]
        has_same_arc &= gold_labels[gold_indices] == predicted_labels[predicted_indices]
        is_same_word = has_same_arc & _compare_cells(gold, predicted, "upos")
        is_same_word &= _compare_cells(gold, predicted, "feats")
        is_content = np.isin(gold_labels[gold_indices], _CONTENT_IDS)
        # In MLAS, a wrong, missing or spurious function word is also an error of its head.
        has_same_function_words = np.ones(len(gold_indices), np.bool_)
        for labels, heads, indices in (
            (gold_labels, gold_heads, gold_indices),
            (predicted_labels, predicted_heads, predicted_indices),
        ):
            is_error = np.isin(labels, _FUNCTION_IDS)
            is_error[indices[is_same_word]] = False
            has_same_function_words &= ~np.isin(gold_indices, heads[is_error])
            self._content_count += int(np.isin(labels, _CONTENT_IDS).sum())
        for name, is_correct in {
            "clas": has_same_arc,
            "mlas": is_same_word & has_same_function_words,
            "blex": has_same_arc & _compare_cells(gold, predicted, "lemma"),
        }.items():
            self._correct_counts[name] += int((is_content & is_correct).sum())
        self._gold_count += len(gold)
        self._universal_count += int((gold_labels >= 0).sum())
        self._root_count += int((gold_labels == _LABEL_IDS["root"]).sum())


def _compare_cells(gold: _WordBuffer, predicted: _WordBuffer, name: str) -> NDArray[np.bool_]:
    """Return whether each matched word is correct in the tag column `name`."""
    gold_cells, predicted_cells = gold.get_matched_cells(name), predicted.get_matched_cells(name)
    is_correct = np.ones(len(gold_cells), np.bool_)
    is_correct[find_tag_errors(name, gold_cells, predicted_cells)] = False
    return is_correct
