"""The paper's results on CoNLL-2009."""

from experiments.corpus import Corpus, split_into_words

# Its Table 2: sentences, those with a predicate, mean length, words, predicates and arguments.
STATISTICS = {
    "Catalan": (13_200, 12_873, 30.2, 390_302, 37_431, 84_367),
    "Chinese": (22_277, 21_071, 28.5, 609_060, 102_813, 231_869),
    "Czech": (38_727, 38_578, 16.9, 652_544, 414_237, 365_255),
    "English": (39_279, 37_847, 25.0, 958_167, 179_014, 393_699),
    "German": (36_020, 14_282, 22.2, 648_677, 17_400, 34_276),
    "Spanish": (14_329, 13_835, 30.7, 427_442, 43_824, 99_054),
}

# Its Tables 3 to 5. Predicates not given, without and with BERT; then given, without and with.
_F1 = {
    ("Catalan", "test"): (84.6, 85.2, 85.9, 86.2),
    ("Chinese", "test"): (82.6, 86.6, 86.7, 89.1),
    ("Czech", "test"): (92.4, 92.2, 93.3, 93.3),
    ("Czech", "ood"): (91.3, 91.3, 92.5, 92.2),
    ("English", "test"): (86.9, 88.5, 90.4, 91.4),
    ("English", "ood"): (75.4, 80.4, 80.6, 84.4),
    ("German", "test"): (62.0, 68.5, 79.5, 86.7),
    ("German", "ood"): (46.1, 48.8, 71.0, 75.1),
    ("Spanish", "test"): (84.5, 85.0, 85.2, 85.7),
}

# Its Table 6: F1 on English dev, for the full model and after each removal.
ABLATION = {"English": (85.63, 85.44, 85.29, 84.40, 82.72)}

_LANGUAGES_BY_CODE = {
    "ca": "Catalan",
    "cs": "Czech",
    "de": "German",
    "en": "English",
    "es": "Spanish",
}
_LANGUAGES_BY_CODE |= {"zh": "Chinese"} | {name.lower(): name for name in STATISTICS}


def detect_language(corpus: Corpus) -> str:
    """Return the paper's language that the directory name or a file name mentions, or ""."""
    names = " ".join([corpus.name, *(path.name for path in corpus.files.values())])
    return next(filter(None, map(_LANGUAGES_BY_CODE.get, split_into_words(names))), "")


def get_f1(corpus: Corpus, split: str, has_given_predicates: bool, has_bert: bool) -> float | None:
    scores = _F1.get((detect_language(corpus), split))
    return scores[2 * has_given_predicates + has_bert] if scores else None
