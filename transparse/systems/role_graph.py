"""Converting a sentence's frames to one graph and back (Fernández-González 2023).

A predicate is attached to the root with its sense as the label (`01`), and an argument to its
predicate. Several roles of one pair of words are joined (`A1|A2`). A predicate's role on itself is
appended to its sense (`01#A0`).

A roleset that is not of the form `stem.sense` has the label `=` if it equals the lemma. Otherwise
it is numbered among the rolesets of its lemma (`=1`, `=2`), which reduces the thousands of Czech
frame IDs to a few dozen labels.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from urllib.parse import unquote

from transparse.core.annotation import Frame, Role
from transparse.systems.actions import Arc
from transparse.systems.state_layout import ROOT

STEMLESS_PREFIX = "="


class SenseLabels:
    """The mapping between the rolesets of a corpus and their sense labels."""

    def __init__(self, roleset_counts: Counter[tuple[str, str]]) -> None:
        """`roleset_counts` counts the pairs of lemma and roleset."""
        self.labels: dict[tuple[str, str], str] = {}
        self.rolesets: dict[str, dict[str, str]] = {}  # lemma → label → most frequent roleset
        stemless_counts: Counter[str] = Counter()
        for (lemma, roleset), _ in roleset_counts.most_common():
            if not (label := create_sense_label(lemma, roleset)):
                stemless_counts[lemma] += 1
                label = f"{STEMLESS_PREFIX}{stemless_counts[lemma]}"
            self.labels[lemma, roleset] = label
            self.rolesets.setdefault(lemma, {}).setdefault(label, roleset)

    def get_label(self, lemma: str, roleset: str) -> str:
        return self.labels[lemma, roleset]


def create_sense_label(lemma: str, roleset: str) -> str:
    """Return the label of `roleset`, or "" if it has to be numbered."""
    sense = Frame(1, roleset).sense
    if roleset == lemma:
        return STEMLESS_PREFIX
    if sense == roleset or sense.startswith(STEMLESS_PREFIX):
        return ""
    return sense.replace("%", "%25").replace("#", "%23")


def get_sense(root_label: str) -> str:
    return root_label.partition("#")[0]


def get_role_names(label: str, is_root_label: bool) -> list[str]:
    """Return the roles that an arc with `label` gives its dependent."""
    return list(filter(None, (label.partition("#")[2] if is_root_label else label).split("|")))


def guess_roleset(lemma: str, sense: str) -> str:
    """Return a roleset for a `lemma` that did not occur with `sense` in training."""
    stem = re.sub(r"\s", "_", lemma)
    if not sense.startswith(STEMLESS_PREFIX):
        return f"{stem.replace('.', '_')}.{unquote(sense)}"  # a second dot would hide the sense
    return stem * 2 if stem in ("_", "-") else stem  # alone, these mean "no predicate"


def convert_frames_to_arcs(
    frames: Iterable[Frame], lemmas: tuple[str, ...], get_label: Callable[[str, str], str]
) -> list[Arc]:
    """`get_label` takes a lemma and a roleset."""
    arcs = []
    for frame in frames:
        roles: dict[int, list[str]] = {}
        for role in frame.roles:
            roles.setdefault(role.argument, []).append(role.label)
        label = get_label(lemmas[frame.predicate - 1], frame.roleset)
        if self_roles := roles.pop(frame.predicate, None):
            label += "#" + "|".join(self_roles)
        arcs.append(Arc(ROOT, frame.predicate, label))
        arcs += [Arc(frame.predicate, word, "|".join(labels)) for word, labels in roles.items()]
    return arcs


def convert_arcs_to_frames(
    arcs: Iterable[Arc], get_roleset: Callable[[int, str], str]
) -> list[Frame]:
    """`arcs` are ordered by dependent. `get_roleset` takes a word ID and its sense."""
    senses: dict[int, str] = {}
    roles: dict[int, list[Role]] = {}
    for head, dependent, label in arcs:
        if head == ROOT:
            senses[dependent] = get_sense(label)
        roles.setdefault(head or dependent, []).extend(
            Role(dependent, name) for name in get_role_names(label, head == ROOT)
        )
    return [Frame(word, get_roleset(word, sense), roles[word]) for word, sense in senses.items()]
