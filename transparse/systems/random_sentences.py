"""Sentences with random annotation, on which `check_system` tests a system."""

from collections.abc import Iterable
from random import Random

import attrs

from transparse.core.annotation import Frame, Role
from transparse.core.graph_columns import SDP
from transparse.core.sentence import Sentence
from transparse.systems.pseudo_projective import projectivize
from transparse.systems.state_layout import ROOT


def create_random_tree(
    random: Random, length: int, is_projective: bool, many_roots: bool
) -> Sentence:
    heads, order = [ROOT] * length, random.sample(range(1, length + 1), length)
    for index, word in enumerate(order[1:], 1):
        heads[word - 1] = random.choice(order[:index] + [ROOT] * many_roots)
    if is_projective:
        heads, _ = projectivize(heads, [""] * length, "baseline")
    labels = [random.choice("abc") if head else "root" for head in heads]
    return Sentence.from_words(_create_forms(length)).with_tree(heads, labels)


def create_random_graph(random: Random, length: int, is_rooted: bool) -> Sentence:
    """Unless the graph `is_rooted`, it is in SDP's columns, and a word may have no head."""
    tree = create_random_tree(random, length, is_projective=False, many_roots=False)
    endpoints = set(zip(tree.heads(), range(1, length + 1), strict=True) if is_rooted else ())
    endpoints |= {(random.randint(0, length), random.randint(1, length)) for _ in range(length)}
    arcs = [
        (head, word, random.choice("abc") if head else "root")
        for head, word in sorted(endpoints)
        if head != word
    ]
    sentence = Sentence.from_words(_create_forms(length))
    return attrs.evolve(sentence, format="conllu" if is_rooted else SDP).with_graph(arcs)


def create_random_frames(random: Random, length: int) -> Sentence:
    def sample_words() -> list[int]:
        return sorted(random.sample(range(1, length + 1), random.randint(0, min(length, 3))))

    def sample_roles() -> list[Role]:
        return [Role(word, random.choice(["A0", "A1", "A2"])) for word in sample_words()]

    frames = [
        Frame(word, f"w{word}.0{random.randint(1, 2)}", sample_roles()) for word in sample_words()
    ]
    return Sentence.from_words(_create_forms(length)).with_frames(frames)


def create_random_tags(random: Random, length: int) -> Sentence:
    tag_sets = {"upos": "NVA", "xpos": "xyz", "lemma": ["w", "w1", "x"], "feats": ["_", "A=b"]}
    columns = {name: random.choices(tags, k=length) for name, tags in tag_sets.items()}
    return Sentence.from_words(_create_forms(length), **columns)


def sample_partial_tree(sentence: Sentence, random: Random) -> Sentence:
    words = _sample_subset(sentence, random.random(), random)
    return sentence.with_arcs((w.head, w.id, w.deprel) for w in words if w.head is not None)


def sample_partial_frames(sentence: Sentence, random: Random) -> Sentence:
    fraction = random.random()
    return sentence.with_frames(
        [
            attrs.evolve(frame, roles=_sample_subset(frame.roles, fraction, random))
            for frame in _sample_subset(sentence.bare_frames, fraction, random)
        ]
    )


def _sample_subset[T](items: Iterable[T], fraction: float, random: Random) -> list[T]:
    return [item for item in items if random.random() < fraction]


def _create_forms(length: int) -> list[str]:
    return [f"w{word}" for word in range(1, length + 1)]
