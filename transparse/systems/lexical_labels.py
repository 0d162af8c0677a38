"""Enhanced UD's labels that contain a word of the sentence, such as `obl:in` and `conj:and`.

A system learns them with a placeholder (`obl:[case]`), which names the relation of the marker: the
word to copy, with its `fixed` dependents. A label keeps its word if filling the placeholder from
the gold graph would not restore it.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Self
from unicodedata import category

import attrs

from transparse.core.normalization import Normalization
from transparse.core.sentence import BLANK, Sentence
from transparse.systems.actions import Arc

# `[ref]` is the marker of the word's relative pronoun, as in "the house in which".
CASE, CC, REF, ADVMOD = PLACEHOLDERS = ("[case]", "[cc]", "[ref]", "[advmod]")
_CONJ, _FIXED = "conj", "fixed"
# The key under which a dependent is indexed, by its universal relation.
_KEYS = {"case": CASE, "mark": CASE, "cc": CC, "ref": REF, "advmod": ADVMOD}
_KEYS |= {_CONJ: _CONJ, _FIXED: _FIXED}

_LETTER_CATEGORIES = frozenset(["Ll", "Lm", "Lo", "Mn", "Mc", "Me"])  # that UD allows in a label
_UNSEEN_MARKER_RATE = 0.5

type ArcTuple = tuple[int, int, str]
type ColumnGetter = Callable[[str], Sequence[str]]  # as `Sentence.column`


class _MarkerFinder:
    """Finds the markers of the words of a graph, which may span several sentences."""

    def __init__(
        self, get_column: ColumnGetter, arcs: Iterable[ArcTuple], normalization: Normalization
    ) -> None:
        self.get_column, self.normalization = get_column, normalization
        self.dependents: defaultdict[tuple[int, str], list[int]] = defaultdict(list)
        self.first_conjuncts: dict[int, int] = {}
        for head, word, label in arcs:
            if head and (key := _KEYS.get(label.partition(":")[0])):
                self.dependents[head, key].append(word)
                if key == _CONJ:
                    self.first_conjuncts[word] = head

    def find_markers(self, word: int, placeholder: str) -> list[int]:
        """Return the candidates for a placeholder in a label of `word`, the nearest first."""
        key = CASE if placeholder == REF else placeholder
        for owner in self._iterate_owners(word, placeholder):
            if markers := self.dependents.get((owner, key)):
                if len(markers) == 1:
                    return markers
                return sorted(markers, key=lambda marker: (abs(marker - owner), marker))
        return []

    def _iterate_owners(self, word: int, placeholder: str) -> Iterator[int]:
        """Yield `word`, and then the other conjuncts, whose marker it may share."""
        if placeholder == REF:
            yield from self.dependents.get((word, REF), ())
            return
        yield word
        if first := self.first_conjuncts.get(word):
            conjuncts = sorted(self.dependents[first, _CONJ])
            if placeholder == CC:  # in "A, B and C", B has the conjunction of C
                yield from (other for other in conjuncts if other > word)
            yield from (other for other in reversed([first, *conjuncts]) if other < word)

    def format_marker(self, marker: int, column: str) -> str:
        """Return the cells of `marker` and its `fixed` dependents, spelled as in a label."""
        cells = self.get_column(column)
        text = cells[marker - 1]
        if fixed := self.dependents.get((marker, _FIXED)):
            text = " ".join([cells[word - 1] for word in sorted([marker, *fixed])])
        text = "_".join(text.split())
        return self.normalization.compose(self.normalization.to_lowercase(text))


@attrs.frozen
class MarkerLexicon:
    """How a corpus writes markers into labels. The field names are keys in the model file.

    Attributes:
        texts: By a marker's form, its most frequent spelling in labels: its form or its lemma.
        rates: By its form, how often a marker was selected when a word had several candidates.
        default_column: The column that spells an unseen marker: lemma, or form.
    """

    texts: dict[str, str]
    rates: dict[str, float]
    default_column: str

    @classmethod
    def fit(
        cls,
        corpus: Iterable[tuple[Sentence, Sequence[Arc]]],
        default_column: str,
        normalization: Normalization,
    ) -> Self:
        """`corpus` pairs each sentence with its graph."""
        text_counts: Counter[tuple[str, str]] = Counter()
        candidate_counts, selection_counts = Counter[str](), Counter[str]()
        for sentence, arcs in corpus:
            finder = _MarkerFinder(sentence.column, arcs, normalization)
            for arc in arcs:
                for matches in _match_markers(finder, arc):
                    text_counts.update(match for match in matches if match[1])
                    if len(matches) > 1:
                        candidate_counts.update(form for form, _ in matches)
                        selection_counts.update(form for form, text in matches if text)
        texts = dict(match for match, _ in reversed(text_counts.most_common()))
        rates = {
            form: (selection_counts[form] + _UNSEEN_MARKER_RATE) / (count + 1)
            for form, count in candidate_counts.items()
        }
        return cls(texts, rates, default_column)

    def remove_markers(
        self, sentence: Sentence, arcs: Sequence[Arc], normalization: Normalization
    ) -> list[Arc]:
        """Return `arcs` with placeholders in their labels."""
        finder = _MarkerFinder(sentence.column, arcs, normalization)

        def replace_word(arc: Arc) -> Arc:
            parts = arc.label.split(":")
            for placeholder in PLACEHOLDERS if len(parts) > 1 else ():
                text = self._get_marker_text(finder, arc.dependent, placeholder)
                if text and text in parts[1:]:
                    parts[parts.index(text, 1)] = placeholder
                    return arc._replace(label=":".join(parts))
            return arc

        return list(map(replace_word, arcs))

    def insert_markers(
        self, get_column: ColumnGetter, arcs: Sequence[ArcTuple], normalization: Normalization
    ) -> list[str]:
        """Return the labels of `arcs`. A placeholder without a valid marker is left out.

        It suffices to pass the arcs whose label `affects_markers`.
        """
        finder = _MarkerFinder(get_column, arcs, normalization)

        def fill_placeholders(word: int, label: str) -> str:
            relation, *parts = label.split(":")
            for part in parts:
                text = self._get_marker_text(finder, word, part) if part in PLACEHOLDERS else part
                relation += f":{text}" if text else ""
            return relation

        return [
            fill_placeholders(word, label) if ":[" in label else label for _, word, label in arcs
        ]

    def _get_marker_text(self, finder: _MarkerFinder, word: int, placeholder: str) -> str:
        """Return the text for a placeholder in a label of `word`, or "" if there is none."""
        markers = finder.find_markers(word, placeholder)
        candidates = [(marker, finder.format_marker(marker, "form")) for marker in markers]
        if len(candidates) > 1:
            candidates.sort(key=lambda pair: -self.rates.get(pair[1], _UNSEEN_MARKER_RATE))
        for marker, form in candidates:
            if not (text := self.texts.get(form)):
                is_blank = finder.get_column(self.default_column)[marker - 1] == BLANK
                text = form if is_blank else finder.format_marker(marker, self.default_column)
            if _is_valid_marker(text):
                return text
        return ""


def affects_markers(label: str) -> bool:
    """Whether `label` has a placeholder, or its arc can lead to a marker."""
    return ":[" in label or label.partition(":")[0] in _KEYS


def _match_markers(finder: _MarkerFinder, arc: Arc) -> Iterator[list[tuple[str, str]]]:
    """For each placeholder that could be in the label of `arc`, yield a pair per candidate.

    The pair is the candidate's form, and its spelling in the label or "".
    """
    parts = arc.label.split(":")[1:]
    for placeholder in PLACEHOLDERS if parts else ():
        matches = []
        for marker in finder.find_markers(arc.dependent, placeholder):
            spellings = [finder.format_marker(marker, column) for column in ("form", "lemma")]
            matches.append((spellings[0], next(filter(parts.__contains__, spellings), "")))
        if any(text for _, text in matches):
            yield matches


@lru_cache(1000)
def _is_valid_marker(text: str) -> bool:
    """Whether the UD validator accepts `text` in a label: uncased words, joined by `_`."""
    return all(
        word and _LETTER_CATEGORIES.issuperset(map(category, word)) for word in text.split("_")
    )
