import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from transparse import Sentence
from transparse.core.column_kernels import StringPool, find_distinct_cells, replace_columns

CELL = st.text("ab_ ă\u2028", min_size=1, max_size=3)
NAMES = st.lists(st.sampled_from(["lemma", "upos", "deprel", "misc"]), unique=True)


@st.composite
def sentences(draw):
    length = draw(st.integers(0, 4))
    column = st.lists(CELL, min_size=length, max_size=length)
    return Sentence.from_words(draw(column), **{name: draw(column) for name in draw(NAMES)})


@given(st.lists(sentences(), max_size=5), NAMES)
def test_distinct_cells_reconstruct_the_columns(batch, names):
    distinct_cells, cell_ids = find_distinct_cells(batch, ("form", *names))
    for name, cells, column_ids in zip(("form", *names), distinct_cells, cell_ids, strict=True):
        expected = [cell for sentence in batch for cell in sentence.column(name)]
        assert [cells[cell_id] for cell_id in column_ids] == expected


@given(st.lists(sentences(), max_size=5), NAMES, st.lists(CELL, min_size=1, max_size=3))
def test_replace_columns_matches_a_dictionary_update(batch, names, strings):
    word_count, pool = sum(map(len, batch)), StringPool.from_strings(strings)
    string_ids = {
        name: np.arange(index, index + word_count) % len(strings)
        for index, name in enumerate(["id", *names])
    }
    results, offset = replace_columns(batch, string_ids, pool, optional=("misc",)), 0
    for original, actual in zip(batch, results, strict=True):
        new_columns = {
            name: tuple(strings[index] for index in column_ids[offset : offset + len(original)])
            for name, column_ids in string_ids.items()
            if name != "misc" or name in original.columns
        }
        assert dict(actual.columns) == {**original.columns, **new_columns}
        assert [name for name in actual.columns if name in original.columns] == [*original.columns]
        offset += len(original)
