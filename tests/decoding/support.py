"""Helpers that the decoder's tests share."""

from functools import cache

import attrs

import transparse
from tests.support import create_sentence


@cache
def create_unlabeled_system(name, many_roots=False):
    """Return a fitted tree system whose only labels are `root` and `x`."""
    sentence = create_sentence(3).with_tree([2, 0, 2], ["x", "root", "x"])
    return attrs.evolve(transparse.fit_system([sentence], system=name), many_roots=many_roots)
