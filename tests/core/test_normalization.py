from unicodedata import normalize

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.support import with_columns
from transparse.core.normalization import Normalization

SPELLINGS = {
    "cedillas": lambda text: text.translate(str.maketrans("șțȘȚ", "şţŞŢ")),
    "decomposed": lambda text: normalize("NFD", text),
    "ascii": lambda text: normalize("NFD", text).encode("ascii", "ignore").decode() or text,
}


@pytest.mark.parametrize("name", ["liblinear", "svm", "perceptron"])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_romanian_parse_is_independent_of_diacritics(get_trained_model, name, spelling):
    model, respell = get_trained_model(name), SPELLINGS[spelling]
    originals = model.train
    variants = [
        with_columns(
            sentence,
            form=tuple(map(respell, sentence.column("form"))),
            lemma=tuple(map(respell, sentence.column("lemma"))),
        )
        for sentence in originals
    ]
    assert variants != originals
    parses = zip(variants, model.parser.pipe(variants), model.parser.pipe(originals), strict=True)
    for variant, actual, expected in parses:
        assert actual == variant.with_tree(expected.heads(), expected.column("deprel"))


_CELLS = st.lists(st.text("aAİIΣσşȚă.9 \u0301\u00ad\u2019\u1100\u1161", min_size=1, max_size=35))


@given(_CELLS, st.builds(Normalization, *[st.booleans()] * 5))
@example(["AΣ", "a" * 40, "\u0301b", "ş" * 31], Normalization(folds_romanian=True))
def test_cells_are_normalized_together_as_each_is_alone(cells, normalization):
    for column in ("form", "spelling", "shape", "upos"):
        expected = [normalization.get_lookup_form(column, cell) for cell in cells]
        assert normalization.get_lookup_forms(column, cells) == expected
