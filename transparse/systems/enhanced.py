"""The DEPS column of a batch of parsed sentences, as `with_tree` and `with_graph` set it."""

from collections.abc import Sequence
from itertools import compress, pairwise

import numpy as np

from transparse.core.column_kernels import (
    Bytes,
    Offsets,
    StringPool,
    find_distinct_cell_bytes,
    replace_columns,
)
from transparse.core.graph_columns import LABEL_SEPARATOR, SDP, is_empty_node
from transparse.core.jit import Ints, Mask, kernel
from transparse.core.misc_attributes import GRAPH_CONFIDENCE
from transparse.core.sentence import BLANK, Sentence
from transparse.systems.actions import BatchDerivations

_BLANK_COLUMN = f"{BLANK}\t\n".encode()  # as `find_distinct_cell_bytes` returns it
_COLON, _BLANK = f":{BLANK}".encode()


def has_enhanced_graphs(sentences: Sequence[Sentence]) -> bool:
    """Whether any DEPS cell has a value. This is faster than `is_blank` on each sentence."""
    if sentences and not sentences[0].is_blank("deps"):
        return True
    return (
        bool(sentences)
        and find_distinct_cell_bytes(sentences, ("deps",))[0].tobytes() != _BLANK_COLUMN
    )


def build_deps_cells(
    sentences: Sequence[Sentence], strings: StringPool, head_ids: Ints, label_ids: Ints
) -> tuple[StringPool, Ints]:
    """Append each word's `HEAD:DEPREL` to `strings`, and return them with the new cells' ids.

    `head_ids` and `label_ids` index `strings`. A sentence whose DEPS is blank gets blank cells.
    """
    is_blank = np.repeat(
        [sentence.is_blank("deps") for sentence in sentences], list(map(len, sentences))
    )
    text, bounds = _append_cells(*strings, head_ids, label_ids, is_blank)
    text.flags.writeable = False  # like any `StringPool`, so that no kernel is compiled twice
    ids = np.arange(len(strings.bounds) - 1, len(bounds) - 1, dtype=np.int32)
    return StringPool(text, bounds), ids


def replace_graphs(
    sentences: Sequence[Sentence], arcs: BatchDerivations, labels: list[str]
) -> list[Sentence]:
    """Return copies of `sentences` with the graphs of `arcs`, which have the `labels`."""
    heads = arcs.head.tolist()
    if any(sentence.format == SDP for sentence in sentences):
        triples = list(zip(heads, arcs.dependent.tolist(), labels, strict=True))
        bounds = pairwise(arcs.sentence.searchsorted(range(len(sentences) + 1)).tolist())
        return [
            sentence.with_graph(triples[start:end])
            for sentence, (start, end) in zip(sentences, bounds, strict=True)
        ]
    starts = np.cumsum([0, *map(len, sentences)])
    rows = starts[arcs.sentence] + arcs.dependent - 1
    entries = [f"{head}:{label}" for head, label in zip(heads, labels, strict=True)]
    cells = np.full(starts[-1], BLANK, object)
    cells[rows] = entries
    is_shared = np.bincount(rows)[rows] > 1
    cells[rows[is_shared]] = ""
    shared = compress(zip(rows.tolist(), heads, entries, strict=True), is_shared.tolist())
    for row, _, entry in sorted(set(shared)):
        cells[row] += LABEL_SEPARATOR + entry if cells[row] else entry
    strings = StringPool.from_strings(cells.tolist())
    parsed = replace_columns(sentences, {"deps": np.arange(len(cells))}, strings)
    return [
        sentence.with_graph(sentence.graph) if _has_stale_annotation(sentence) else sentence
        for sentence in parsed
    ]


def _has_stale_annotation(sentence: Sentence) -> bool:
    """Whether `sentence` may have a previous graph's confidence or empty nodes."""
    return GRAPH_CONFIDENCE.encode() in sentence.columns.text or any(
        is_empty_node(line) for _, line in sentence.non_word_lines
    )


@kernel
def _append_cells(
    text: Bytes, bounds: Offsets, head_ids: Ints, label_ids: Ints, is_blank: Mask
) -> tuple[Bytes, Offsets]:
    size = capacity = len(text)
    for word in range(len(head_ids)):
        for string_id in (head_ids[word], label_ids[word]):
            capacity += bounds[string_id + 1] - bounds[string_id] + 1
    new_text = np.empty(capacity, np.uint8)
    new_bounds = np.empty(len(bounds) + len(head_ids), np.int64)
    for index in range(len(text)):
        new_text[index] = text[index]
    for index in range(len(bounds)):
        new_bounds[index] = bounds[index]
    for word in range(len(head_ids)):
        if is_blank[word]:
            new_text[size], size = _BLANK, size + 1
        else:
            for string_id in (head_ids[word], label_ids[word]):
                for index in range(bounds[string_id], bounds[string_id + 1]):
                    new_text[size], size = text[index], size + 1
                new_text[size], size = _COLON, size + 1
            size -= 1  # no colon after the label
        new_bounds[len(bounds) + word] = size
    return new_text[:size], new_bounds
