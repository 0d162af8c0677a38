"""Text normalization: which spellings a model treats as equal when it looks a word up."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from unicodedata import normalize

import attrs

# Typographic apostrophes, quotes, hyphens and spaces, each with its ASCII equivalent.
ASCII_PUNCTUATION = {
    **dict.fromkeys("\u2018\u2019\u201a\u201b", "'"),
    **dict.fromkeys("\u201c\u201d\u201e\u201f", '"'),
    **dict.fromkeys("\u2010\u2011", "-"),
    **dict.fromkeys("\u00a0\u202f", " "),
}
# Line-breaking hints and direction marks. U+200C and U+200D are spelling in Persian, in Indic
# scripts and in emoji, so they are not listed.
INVISIBLE_RANGES = "\u00ad\u200b\u2060\ufeff\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"
_INVISIBLE = re.compile(f"[{INVISIBLE_RANGES}]")

# Romanian is typed with commas or with cedillas, and often with no diacritics at all.
_CEDILLAS = dict(zip("şţŞŢ", "șțȘȚ", strict=True))
_DIACRITICS = dict(zip("ăâîșț", "aaist", strict=True))
_FOLDABLE = re.compile(f"[{INVISIBLE_RANGES}{''.join(ASCII_PUNCTUATION | _CEDILLAS)}]")

_ROMANIAN_CODES = ("ro", "ron", "rum", "mo", "mol")
_UNSPECIFIED_CODES = ("xx", "mul", "und")
_ROMANIAN_WORDS = frozenset(["si", "sa", "cu", "pe", "din", "nu", "pentru", "este", "sau", "fost"])
_MIN_WORD_FRACTION = 0.03  # of the tokens
_MIN_LETTER_FRACTION = 0.005  # of the characters

# Turkish and Azerbaijani pair `I` with dotless `ı`, and dotted `İ` with `i`.
_TURKISH_LOWERCASE = str.maketrans("Iİ", "ıi")
_TURKISH_CODES = ("tr", "tur", "az", "aze")
_MIN_DOTLESS_I_FRACTION = 0.01  # of the characters

_REPEATED_CHARACTER = re.compile(r"(.)\1\1+")
_LONG_LINE = re.compile(r"(?m)^(.{30}).+")  # a shape has at most this many characters


@attrs.frozen
class Normalization:
    """A model's normalization, chosen in training and stored with it. NFC always applies."""

    folds_punctuation: bool = True  # by ASCII_PUNCTUATION
    drops_invisible: bool = True
    folds_romanian: bool = False  # cedillas, and in words and lemmas all five diacritics
    keeps_letters: bool = True  # if false, lemmas and transformers get the folded letters too
    uses_turkish_casing: bool = False  # `I` lowers to `ı`, and `İ` to `i`

    def to_lowercase(self, text: str) -> str:
        return (text.translate(_TURKISH_LOWERCASE) if self.uses_turkish_casing else text).lower()

    def to_uppercase(self, text: str) -> str:
        return (text.replace("i", "İ") if self.uses_turkish_casing else text).upper()

    def capitalize(self, text: str) -> str:
        """Return `text` with its first letter in upper case and the others in lower case."""
        if not self.uses_turkish_casing:
            return text.capitalize()
        return self.to_uppercase(text[:1]) + self.to_lowercase(text[1:])

    def compose(self, text: str) -> str:
        """Return `text` in NFC, without invisible characters unless it has no others."""
        if text.isascii():
            return text
        return normalize("NFC", _INVISIBLE.sub("", text) or text if self.drops_invisible else text)

    def fold(self, text: str) -> str:
        """Return the canonical spelling of `text`, with the case and length of `compose(text)`."""
        if text.isascii():
            return text
        if not _FOLDABLE.search(composed := normalize("NFC", text)):
            return composed
        text = self._fold_punctuation(text)
        return _replace_characters(text, _CEDILLAS) if self.folds_romanian else text

    def get_lookup_form(self, column: str, text: str) -> str:
        """Return the string under which features and embeddings look up a cell of `column`."""
        if column == "shape":
            text = _LONG_LINE.sub(r"\1", self.compose(text) if self.drops_invisible else text)
            shape = "".join(map(_classify_character, self.fold(text)))
            return _REPEATED_CHARACTER.sub(r"\1\1", shape)
        if column not in ("form", "lemma", "spelling"):
            return self.fold(text)
        if text.isascii():
            return self.to_lowercase(text)
        text = self.to_lowercase(self.fold(text))
        drops_diacritics = self.folds_romanian and column != "spelling"
        return _replace_characters(text, _DIACRITICS) if drops_diacritics else text

    def get_lookup_forms(self, column: str, cells: Sequence[str]) -> list[str]:
        """Return `get_lookup_form` of each cell. They are normalized as the lines of one text."""
        text = "\n".join(cells)
        # Whether an invisible character is dropped depends on the rest of its cell.
        if _INVISIBLE.search(text) or text.count("\n") != len(cells) - 1:
            return [self.get_lookup_form(column, cell) for cell in cells]
        return self.get_lookup_form(column, text).split("\n")

    def get_transformer_input(self, form: str) -> str:
        """Return the text that a transformer's tokenizer receives for `form`."""
        return self._fold_punctuation(form) if self.keeps_letters else self.fold(form)

    def _fold_punctuation(self, text: str) -> str:
        text = self.compose(text)
        return _replace_characters(text, ASCII_PUNCTUATION) if self.folds_punctuation else text


# The normalization of every format-1 model, regardless of its language.
FORMAT_1 = Normalization(
    folds_punctuation=False, drops_invisible=False, folds_romanian=True, keeps_letters=False
)


def choose_normalization(forms: Iterable[str], language: str | None = None) -> Normalization:
    """Choose a new model's normalization by the code `language`, or else by its `forms`."""
    if language is None or language in _UNSPECIFIED_CODES:
        form_counts = Counter(forms)
        return Normalization(
            folds_romanian=_is_romanian(form_counts), uses_turkish_casing=_is_turkish(form_counts)
        )
    return Normalization(
        folds_romanian=language in _ROMANIAN_CODES, uses_turkish_casing=language in _TURKISH_CODES
    )


def _is_turkish(form_counts: Counter[str]) -> bool:
    """Return whether dotless `ı` is frequent. An occasional Turkish name does not count."""
    dotless_count = sum(count * form.count("ı") for form, count in form_counts.items())
    character_count = sum(count * len(form) for form, count in form_counts.items())
    return dotless_count > _MIN_DOTLESS_I_FRACTION * character_count


def _is_romanian(form_counts: Counter[str]) -> bool:
    """Detect Romanian by its letters or, since diacritics may be omitted, its function words.

    Other languages share some of each (Turkish `ş`, Vietnamese `ă`, Slovak `si` and `sa`), so
    `ă` must be frequent together with `ș` or `ț`, and most of the function words must occur.
    """
    romanian = Normalization(folds_romanian=True)
    word_counts: Counter[str] = Counter()
    breve_count = comma_count = character_count = 0
    for form, count in form_counts.items():
        text = romanian.get_lookup_form("spelling", form)
        breve_count += count * text.count("ă")
        comma_count += count * (text.count("ș") + text.count("ț"))
        character_count += count * len(text)
        if (word := _replace_characters(text, _DIACRITICS)) in _ROMANIAN_WORDS:
            word_counts[word] += count
    return min(breve_count, comma_count) > _MIN_LETTER_FRACTION * character_count or (
        len(word_counts) > len(_ROMANIAN_WORDS) / 2
        and word_counts.total() > _MIN_WORD_FRACTION * form_counts.total()
    )


def _replace_characters(text: str, replacements: Mapping[str, str]) -> str:
    """On a long text that is not ASCII, this is many times faster than `str.translate`."""
    for old, new in replacements.items():
        text = text.replace(old, new)
    return text


@lru_cache(4096)
def _classify_character(character: str) -> str:
    if character.isalpha():
        return "X" if character.isupper() else "x"
    return "d" if character.isdigit() else character
