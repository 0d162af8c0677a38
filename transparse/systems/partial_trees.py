"""Trees in which only some heads are fixed. `heads[i]` is of word i + 1, and may be NONE."""

from collections.abc import Sequence

import attrs
import numpy as np

from transparse.core.errors import InputError
from transparse.core.sentence import BLANK, EMPTY_CELLS, Sentence
from transparse.systems.state_layout import NONE, ROOT


def get_fixed_heads(sentence: Sentence, many_roots: bool) -> list[int]:
    """Return the heads of `sentence`, or raise InputError if no tree can contain them."""
    heads = [NONE if word.head is None else word.head for word in sentence]
    for word, (head, label) in enumerate(zip(heads, sentence.column("deprel"), strict=True), 1):
        if head == NONE and label not in sentence.get_blank_values("deprel"):
            raise InputError(f"{sentence.format_location(word)}: DEPREL {label!r} requires a HEAD")
    roots = [word for word, head in enumerate(heads, 1) if head == ROOT]
    if len(roots) > 1 and not many_roots:
        raise InputError(
            f"{sentence.format_location(roots[1])}: words {roots[0]} and {roots[1]} are both "
            "fixed as the root, and this model's trees have one"
        )
    forest = tuple(str(max(head, ROOT)) for head in heads)
    attrs.evolve(sentence, columns={**sentence.columns, "head": forest}).heads()  # finds cycles
    return heads


def remove_crossing_arcs(heads: Sequence[int]) -> list[int]:
    """Greedily keep the arcs that fit in one projective tree: root arcs, then the shortest."""
    words = np.arange(len(heads) + 1)
    new_heads, starts, ends = np.full(len(words), NONE), words.copy(), words.copy()
    fixed_arcs = [(word, head) for word, head in enumerate(heads, 1) if head != NONE]
    for word, head in sorted(fixed_arcs, key=lambda arc: arc[1] and abs(arc[0] - arc[1])):
        start, end = sorted((word, head))
        crosses = ((starts < start) & (start < ends) & (ends < end)) | (
            (start < starts) & (starts < end) & (end < ends)
        )
        # No arc may span its grandparent: neither this arc, nor one from `word`.
        spans_head = (new_heads == word) & (starts < head) & (head < ends)
        if not (crosses.any() or spans_head.any() or start < new_heads[head] < end):
            new_heads[word], starts[word], ends[word] = head, start, end
    return new_heads[1:].tolist()


def is_tree_fixed(source: Sentence) -> bool:
    """Whether every head and label is fixed, and DEPS has no placeholder for an open arc."""
    return (
        EMPTY_CELLS.isdisjoint(source.column("head"))
        and source.get_blank_values("deprel").isdisjoint(source.column("deprel"))
        and not any(cell.endswith(f":{BLANK}") for cell in source.column("deps"))
    )


def restore_fixed_arcs(parsed: Sentence, source: Sentence, default_label: str) -> Sentence:
    """Return `parsed` with all arcs of `source`, including those that the search had to omit.

    A word that stops being a root gets `default_label`, unless `source` has its label.
    """
    heads, labels = [NONE, *parsed.heads()], [BLANK, *parsed.column("deprel")]
    fixed_words = {word.id: word for word in source if word.head is not None}
    for word_id, word in fixed_words.items():
        assert word.head is not None
        if heads[word_id] != word.head:
            ancestor, movable_word = word.head, NONE
            while ancestor not in (ROOT, word_id):
                if ancestor not in fixed_words or fixed_words[ancestor].head != heads[ancestor]:
                    movable_word = ancestor
                ancestor = heads[ancestor]
            if ancestor == word_id:
                # The new head is a descendant. To avoid a cycle, its branch takes the word's arc.
                heads[movable_word], labels[movable_word] = heads[word_id], labels[word_id]
            labels[word_id] = default_label if heads[word_id] == ROOT else labels[word_id]
            heads[word_id] = word.head
        if word.deprel not in source.get_blank_values("deprel"):
            labels[word_id] = word.deprel
    restored = parsed.with_tree(heads[1:], labels[1:])
    if source.is_blank("deps") or not is_tree_fixed(source):
        return restored
    # The tree is unchanged, so the enhanced graph still describes it.
    return attrs.evolve(restored, columns={**restored.columns, "deps": source.column("deps")})
