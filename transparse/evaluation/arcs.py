"""A common representation of the arcs of all structures, for comparing them with gold arcs."""

from collections.abc import Iterator
from typing import NamedTuple

from transparse.core.graph_columns import read_graph
from transparse.core.sentence import BLANK, Sentence
from transparse.evaluation.roles import normalize_sense
from transparse.evaluation.trees import find_unlabeled_words, get_label_key

LENGTH_BINS = ("ROOT", "0", "1", "2", "3-6", "7+")
SENSE_LABEL = "(sense)"


class ScoredArc(NamedTuple):
    """An arc is correct if it equals a gold arc, and is attached correctly if `endpoints` do."""

    endpoints: tuple[int, int]  # head and dependent
    key: str  # the normalized label
    label: str  # as shown in reports

    @property
    def length_bin(self) -> str:
        head, dependent = self.endpoints
        if not head:
            return "ROOT"
        distance = abs(head - dependent)
        return str(distance) if distance < 3 else "3-6" if distance < 7 else "7+"


def get_tree_arcs(
    sentence: Sentence, gold: Sentence, compare_subtypes: bool = False
) -> Iterator[ScoredArc]:
    """Yield the arc of each word that has a head. Its label is blank where the gold one is."""
    unlabeled_words = find_unlabeled_words(gold)
    for word in sentence:
        if word.head is not None:
            label = BLANK if word.id in unlabeled_words else word.deprel
            key = get_label_key(label, compare_subtypes)
            yield ScoredArc((word.head, word.id), key, key)


def get_graph_arcs(sentence: Sentence) -> Iterator[ScoredArc]:
    """Yield the arcs of `Sentence.graph`, in its order."""
    for head, word, label, _ in read_graph(sentence):
        yield ScoredArc((head, word), label, label)


def get_role_arcs(sentence: Sentence) -> Iterator[ScoredArc]:
    """Yield for each frame an arc from the root with its sense, and then one arc per role."""
    for frame in sentence.bare_frames:
        yield ScoredArc((0, frame.predicate), normalize_sense(frame.sense), SENSE_LABEL)
        for role in frame.roles:
            yield ScoredArc((frame.predicate, role.argument), role.label, role.label)


def get_coarse_tags(sentence: Sentence) -> tuple[str, ...]:
    """Return the coarsest nonblank tag column, preferring gold tags."""
    filled_columns = (name for name in ("gold_upos", "upos") if not sentence.is_blank(name))
    has_partial_gold_tags = sentence.format == "conll08"  # its GPOS is blank in split words
    return sentence.column("upos" if has_partial_gold_tags else next(filled_columns, "xpos"))
