"""The features TAGS and KIN, which a tagger derives from its lexicon for untagged words."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from sys import intern

from transparse.core.normalization import Normalization

_MIN_PREFIX_LENGTH = 3
_MAX_SUFFIX_LENGTH = 5  # of what follows the prefix


class AmbiguityClasses:
    def __init__(self, entries: Sequence[tuple[str, str]], normalization: Normalization) -> None:
        """`entries` are the pairs of UPOS and form in the training corpus."""
        self.get_lookup_forms = normalization.get_lookup_forms
        # Tuples of shared strings take a third of the memory of sets and lists.
        self.tags_by_word: dict[str, tuple[str, ...]] = {}
        words = self.get_lookup_forms("spelling", [form for _, form in entries])
        for (upos, _), word in zip(entries, words, strict=True):
            if upos not in (tags := self.tags_by_word.get(word, ())):
                self.tags_by_word[word] = (*tags, intern(upos))
        self.tags_by_prefix: dict[str, tuple[str, ...]] = {}
        folded_words = self.get_lookup_forms("form", list(self.tags_by_word))
        for folded, tags in zip(folded_words, self.tags_by_word.values(), strict=True):
            for length in _get_prefix_lengths(len(folded)):
                prefix = folded[:length]
                self.tags_by_prefix[prefix] = self.tags_by_prefix.get(prefix, ()) + tags

    def get_ambiguity_classes(self, forms: Sequence[str]) -> list[str]:
        """Return the tags that each form has in the training corpus, joined by `|`."""
        words = self.get_lookup_forms("spelling", forms)
        return ["|".join(sorted(self.tags_by_word.get(word, ()))) for word in words]

    def get_prefix_tags(self, forms: Sequence[str]) -> list[str]:
        """For each form, return the two most frequent tags of the words that share most of it.

        The word itself is excluded, so that the feature is as informative for an unseen word as it
        was in training.
        """
        words = self.get_lookup_forms("spelling", forms)
        return list(map(self._find_prefix_tags, words, self.get_lookup_forms("form", words)))

    def _find_prefix_tags(self, word: str, folded: str) -> str:
        word_tags = self.tags_by_word.get(word, ())
        for length in _get_prefix_lengths(len(folded)):
            if len(tags := self.tags_by_prefix.get(folded[:length], ())) > len(word_tags):
                return _format_frequent_tags(tags, word_tags)
        return ""


@lru_cache(4096)
def _format_frequent_tags(tags: tuple[str, ...], excluded_tags: tuple[str, ...]) -> str:
    counts = Counter(tags) - Counter(excluded_tags)
    return "|".join(sorted(sorted(counts, key=lambda tag: (-counts[tag], tag))[:2]))


@lru_cache(100)
def _get_prefix_lengths(word_length: int) -> range:
    """Longest first."""
    return range(word_length, max(_MIN_PREFIX_LENGTH, word_length - _MAX_SUFFIX_LENGTH) - 1, -1)
