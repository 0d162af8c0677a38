"""The words of a treebank, and a compiled search for them in a text."""

from collections import Counter
from collections.abc import Iterable, Mapping
from zlib import crc32

import numpy as np

from transparse.core.hash_table import VALUE_MASK, find_slot, pack_slot
from transparse.core.jit import Ints, Keys, Mask, Values, helper, kernel
from transparse.core.normalization import Normalization
from transparse.core.sentence import Sentence
from transparse.systems.tokenization.characters import SPACE, CharacterEncoder
from transparse.systems.tokenization.span_hashing import MAX_LENGTH, hash_prefixes, hash_span

# How a word is usually written inside a sentence.
UNKNOWN_CASE, CAPITALIZED, LOWERCASE, FREQUENT_LOWERCASE = range(4)
# A table entry is two flags, then the word's case, and then a hash of its most frequent tag.
_IS_PREFIX, _IS_WORD = 1, 2
CASE_SHIFT, CASE_MASK, TAG_SHIFT = 2, 3, 4
# The columns of `match_words`. A MATCH column is for the word before, and the next for that after.
MATCH_LENGTH, SPANNING_LENGTH, MATCH_ENTRY, SPANNING_ENTRY, SPANNING_OFFSET = 0, 2, 3, 5, 6

_FREQUENT_COUNT = 8
_TAG_HASHES = 997

WordCounts = Counter[tuple[str, str, int]]  # by lowercase form, tag, and case of the occurrence
WordLexicon = Mapping[str, int]  # by lowercase form, its case and tag, shifted as in an entry


def count_words(sentences: Iterable[Sentence], normalization: Normalization) -> WordCounts:
    occurrences: WordCounts = Counter()
    for sentence in sentences:
        forms = sentence.column("form")
        cases = [CAPITALIZED if form[0].isupper() else LOWERCASE for form in forms[1:]]
        occurrences.update(zip(forms, sentence.column("upos"), [UNKNOWN_CASE, *cases], strict=True))
    counts: WordCounts = Counter()
    for (form, tag, case), count in occurrences.items():
        counts[normalization.fold(form).lower(), tag, case] += count
    return counts


def create_lexicon(counts: WordCounts) -> dict[str, int]:
    tags: dict[str, str] = {}
    case_counts: dict[tuple[str, int], int] = {}
    for (form, tag, case), count in counts.most_common():
        tags.setdefault(form, tag)
        case_counts[form, case] = case_counts.get((form, case), 0) + count
    lexicon = {}
    for form, tag in tags.items():
        lowercase_count = case_counts.get((form, LOWERCASE), 0)
        case = FREQUENT_LOWERCASE if lowercase_count >= _FREQUENT_COUNT else LOWERCASE
        if case_counts.get((form, CAPITALIZED), 0) > lowercase_count:
            case = CAPITALIZED
        elif not lowercase_count:
            case = UNKNOWN_CASE
        if len(form) <= MAX_LENGTH and form == form.strip():
            tag_hash = 1 + crc32(tag.encode(errors="surrogatepass")) % _TAG_HASHES
            lexicon[form] = case << CASE_SHIFT | tag_hash << TAG_SHIFT
    return lexicon


def build_table(lexicon: WordLexicon, encoder: CharacterEncoder) -> Keys:
    """Return a hash table of the words and of their prefixes."""
    characters = encoder.encode("".join(f"{word} " for word in lexicon), lambda spacing: False)
    word_ends = np.cumsum([len(word) + 1 for word in lexicon], dtype=np.int64) - 1
    ends = characters.offsets.searchsorted(word_ends).astype(np.int32)
    entries = np.array(list(lexicon.values()), np.uint32)
    table = np.zeros(2 ** (len(characters.codes) + 1).bit_length(), np.uint64)
    _fill_table(table, hash_prefixes(characters.codes), ends, entries)
    return table


@kernel
def _fill_table(table: Keys, prefixes: Keys, ends: Ints, entries: Values) -> None:
    start = 0
    for word, word_end in enumerate(ends):
        for end in range(start + 1, min(word_end, start + MAX_LENGTH) + 1):
            key = hash_span(prefixes, start, end)
            entry = entries[word] | _IS_WORD if end == word_end else _IS_PREFIX
            table[find_slot(table, key)] |= pack_slot(key, entry)
        start = word_end + 1


@helper
def get_entry(table: Keys, key: np.uint64) -> int:
    """Return the entry of a word or a prefix, or 0."""
    return int(np.int64(table[find_slot(table, key)] & VALUE_MASK))


@kernel
def match_words(table: Keys, prefixes: Keys, classes: Values, is_boundary: Mask) -> Ints:
    """Return, by boundary, the longest words that end at it, start at it, and span it."""
    matches = np.zeros((len(prefixes), SPANNING_OFFSET + 1), np.int32)
    for start in range(len(classes) - MAX_LENGTH):
        if not is_boundary[start] or classes[start] == SPACE:
            continue
        length = longest_entry = 0
        for end in range(start + 1, start + MAX_LENGTH + 1):
            entry = get_entry(table, hash_span(prefixes, start, end))
            if entry & _IS_WORD and is_boundary[end]:
                length, longest_entry = end - start, entry
                if not matches[end, MATCH_LENGTH]:  # an earlier start is a longer word
                    matches[end, MATCH_LENGTH], matches[end, MATCH_ENTRY] = length, entry
            if not entry & _IS_PREFIX:
                break
        matches[start, MATCH_LENGTH + 1], matches[start, MATCH_ENTRY + 1] = length, longest_entry
        for inner in range(start + 1, start + length):
            if is_boundary[inner] and length > matches[inner, SPANNING_LENGTH]:
                matches[inner, SPANNING_LENGTH] = length
                matches[inner, SPANNING_ENTRY] = longest_entry
                matches[inner, SPANNING_OFFSET] = inner - start
    return matches
