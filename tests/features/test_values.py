from random import Random
from zlib import crc32

from transparse import Sentence
from transparse.core.normalization import Normalization
from transparse.features.values import ColumnView, ValueReader, collect_frequent_forms

get_lookup_forms = Normalization().get_lookup_forms


def test_rare_forms_back_off_to_suffixes():
    vocabulary = collect_frequent_forms(
        [Sentence.from_words(["Casei", "casei", "mesei", "ei", "ei"])], 2, Normalization()
    )
    reader = ValueReader(
        [ColumnView("form"), ColumnView("form", "Prefix", 1)], vocabulary, get_lookup_forms
    )
    values = reader.read_values([Sentence.from_words(["casei", "mesei", "fetei", "ei", "fata"])])
    (casei, mesei, fetei, ei, fata), prefixes = values.T
    assert mesei == fetei
    assert len({casei, mesei, ei, fata}) == 4
    assert prefixes[1] != prefixes[2] == prefixes[4]


def test_cache_eviction_keeps_values_correct(monkeypatch):
    views = [ColumnView("form"), ColumnView("form", "Suffix", 1), ColumnView("lemma")]
    large_reader = ValueReader(views, None, get_lookup_forms)
    monkeypatch.setattr("transparse.features.value_cache._MAX_ROW_COUNT", 7)
    small_reader, random = ValueReader(views, None, get_lookup_forms), Random(0)
    for _ in range(50):
        forms, lemmas = ([str(random.randrange(30)) for _ in range(20)] for _ in range(2))
        sentences = [Sentence.from_words(forms, lemma=lemmas)]
        expected = [
            [crc32(text.encode()) for text in (form, form[-1], lemma)]
            for form, lemma in zip(forms, lemmas, strict=True)
        ]
        assert (
            small_reader.read_values(sentences).tolist()
            == large_reader.read_values(sentences).tolist()
            == expected
        )
