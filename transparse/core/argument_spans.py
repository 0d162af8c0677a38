"""Finding the span of a semantic argument from its head word, and the reverse, using the tree."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

from transparse.core.annotation import DerivedSpan, Frame, Role, Span
from transparse.core.trees import get_dependents

# Removed from both ends of a span.
_SEPARATORS = frozenset(".,;:!?…。，；：！？-–—")
# A quote or bracket is removed there only if the span has an odd number of its kind.
_PAIR_KINDS = {mark: kind for kind in ('"“”„', "«»", "()", "[]", "（）", "「」") for mark in kind}

# Relations of Universal Dependencies, without subtypes. With other labels, a span is a subtree.
_PHRASE_PARTS = ("flat", "fixed", "goeswith", "compound")  # a role on one has the whole phrase
_SUBJECTS, _AUXILIARIES, _MARKERS = ("nsubj", "csubj", "expl"), ("cop", "aux"), ("case", "mark")
_CLAUSE_RELATIONS = (*_SUBJECTS, *_AUXILIARIES, "parataxis", "discourse", "vocative")


class ArgumentSpanFinder:
    """Finds the argument spans of one sentence. Words are identified by id, from 1."""

    def __init__(
        self,
        heads: Sequence[int],
        forms: Sequence[str],
        tags: Sequence[str],
        labels: Sequence[str],
    ) -> None:
        self.heads, self.forms, self.tags = [0, *heads], forms, tags
        self.relations = ["", *(label.partition(":")[0] for label in labels)]
        dependents = get_dependents(heads)
        self.breadth_first_order = dependents[0]
        for word in self.breadth_first_order:  # the list is also the queue
            self.breadth_first_order += dependents[word]

    def add_spans(self, frame: Frame) -> Frame:
        """Return `frame` with a `DerivedSpan` for each role that has no span."""
        spans = self.find_spans(frame.predicate, (role.argument for role in frame.roles))
        roles = [
            role if role.span else Role(role.argument, role.label, span=spans[role.argument])
            for role in frame.roles
        ]
        return Frame(frame.predicate, frame.roleset, roles)

    def find_head(self, span: Span) -> int:
        """Of the words whose head is outside `span`, return the one nearest the root.

        Punctuation is the last choice. A tie goes to the word with the most descendants in `span`,
        and then to the leftmost.
        """
        words = range(span[0], span[1] + 1)
        sizes = dict.fromkeys(words, 1)
        for word in sorted(words, key=lambda word: -self._head_ranks[word][1]):
            if self.heads[word] in words:
                sizes[self.heads[word]] += sizes.pop(word)
        return min(sizes, key=lambda word: (self._head_ranks[word], -sizes[word]))

    @cached_property
    def _head_ranks(self) -> list[tuple[bool, int]]:
        """By word, whether it is punctuation, and its depth."""
        ranks = [(False, 0)] * len(self.heads)
        for word in self.breadth_first_order:
            is_punctuation = "PUNCT" in self.tags[word - 1 : word]
            ranks[word] = is_punctuation, ranks[self.heads[word]][1] + 1
        return ranks

    def find_spans(self, predicate: int, arguments: Iterable[int]) -> dict[int, Span]:
        """Map each argument to the first and last word of the contiguous part of its subtree.

        The branch that contains `predicate` and the subtrees of the other arguments are excluded.
        In `the man who left`, the argument of `left` is `the man`.
        """
        arguments = set(arguments) - {predicate}
        branches, word = {}, predicate  # by ancestor of the predicate, its dependent on that path
        while word:
            branches[self.heads[word]], word = word, self.heads[word]
        subtree_roots, phrase_heads = {predicate, *branches, *arguments}, {}
        for argument in sorted(arguments):
            word = argument
            while self.relations[word] in _PHRASE_PARTS and self.heads[word] not in subtree_roots:
                word = self.heads[word]
            subtree_roots.add(word)
            phrase_heads[word] = argument
        owners = [0] * (len(self.heads) + 1)  # by word, the argument that it belongs to, or 0
        for word in self.breadth_first_order:
            head = self.heads[word]
            if word in phrase_heads:
                owners[word] = phrase_heads[word]
            elif word in subtree_roots:
                owners[word] = word if word in arguments else 0
            elif not (head in phrase_heads and self._is_outside(word, branches.get(head))):
                owners[word] = owners[head]
        spans: dict[int, Span] = {predicate: DerivedSpan((predicate, predicate))}
        return spans | {argument: self._find_span(argument, owners) for argument in arguments}

    def _is_outside(self, word: int, branch: int | None) -> bool:
        """Whether `word`, a dependent of an argument, is no part of it.

        `branch` is the dependent that leads to the predicate, if the argument is its ancestor.
        """
        relation = self.relations[word]
        if relation == "cc":
            return word < self.heads[word]
        if branch is None:
            return False
        if relation == "conj":
            return word in self._clause_heads
        if self.relations[branch] in _AUXILIARIES:  # `in` is part of `is in town`
            return relation in _CLAUSE_RELATIONS
        return relation in _CLAUSE_RELATIONS or relation in _MARKERS

    @cached_property
    def _clause_heads(self) -> set[int]:
        """The verbs, and the words with a subject or an auxiliary."""
        pairs = zip(self.heads, self.relations, strict=True)
        heads = {head for head, relation in pairs if relation in (*_SUBJECTS, *_AUXILIARIES)}
        return heads | {word for word, tag in enumerate(self.tags, 1) if tag == "VERB"}

    def _find_span(self, argument: int, owners: list[int]) -> Span:
        first = last = argument
        while owners[first - 1] == argument:
            first -= 1
        while owners[last + 1] == argument:
            last += 1
        counts = Counter(map(_PAIR_KINDS.get, self.forms[first - 1 : last]))

        def is_trimmed(word: int) -> bool:
            kind = _PAIR_KINDS.get(form := self.forms[word - 1])
            if word == argument or not (counts[kind] % 2 if kind else _SEPARATORS.issuperset(form)):
                return False
            counts[kind] -= 1
            return True

        while is_trimmed(last):
            last -= 1
        while is_trimmed(first):
            first += 1
        return DerivedSpan((first, last))
