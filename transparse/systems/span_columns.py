"""The role columns of a batch of parsed sentences, as `Sentence.with_frames` sets them for one."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

import numpy as np

from transparse.core.column_kernels import StringPool, replace_columns
from transparse.core.frame_columns import ARGUMENT_HEADS, ARGUMENT_SPANS, is_role_column
from transparse.core.misc_attributes import FRAME_ATTRIBUTES
from transparse.core.sentence import BLANK, Sentence

_COLUMNS = ("pred", ARGUMENT_HEADS, ARGUMENT_SPANS)
_FRAME_ATTRIBUTE = re.compile("|".join(FRAME_ATTRIBUTES).encode())


def replace_frames(
    sentences: Sequence[Sentence],
    rolesets: Mapping[int, str],
    roles: Iterable[tuple[int, str, int, int, int]],
) -> list[Sentence]:
    """Return copies of `sentences` that store these frames, with their spans.

    Args:
        sentences: The batch, whose words are numbered by row from 0.
        rolesets: The roleset of each predicate, by row.
        roles: Each has its predicate's row, its label, and the word IDs of its argument, start and
            end. Those of one predicate are ordered by argument.
    """
    heads, spans = ({row: list[str]() for row in rolesets} for _ in range(2))
    for row, label, argument, start, end in roles:
        heads[row].append(f"{label}:{argument}")
        spans[row].append(f"{label}:{start}-{end}")
    cells = ["|".join(entries) or BLANK for entries in (*heads.values(), *spans.values())]
    cell_ids = np.zeros((len(_COLUMNS), sum(map(len, sentences))), np.int32)
    cell_ids[:, list(rolesets)] = 1 + np.arange(len(_COLUMNS) * len(rolesets)).reshape(3, -1)
    return replace_columns(
        list(map(_remove_stale_annotation, sentences)),
        dict(zip(_COLUMNS, cell_ids, strict=True)),
        StringPool.from_strings([BLANK, *rolesets.values(), *cells]),
    )


def _remove_stale_annotation(sentence: Sentence) -> Sentence:
    """Remove what describes earlier roles and is not in `_COLUMNS`."""
    store = sentence.columns
    is_stale = _has_other_role_columns(store.names) or _FRAME_ATTRIBUTE.search(store.text)
    return sentence.with_frames([], store_spans=True) if is_stale else sentence


@lru_cache(1000)
def _has_other_role_columns(names: tuple[str, ...]) -> bool:
    return any(is_role_column(name) and name not in _COLUMNS for name in names)
