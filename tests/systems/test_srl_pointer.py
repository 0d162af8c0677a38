import pytest
from hypothesis import given
from hypothesis import strategies as st

import transparse
from tests.support import (
    EN_TRAIN,
    ArbitraryScorer,
    create_sentence,
    generate_role_graphs,
    get_data_parameters,
    read_corpus,
)
from transparse import Frame, Role
from transparse.core.options import RoleOptions
from transparse.decoding import decode_batch
from transparse.systems.srl_pointer import SrlPointer


def get_graph(sentence):
    return [(frame.predicate, frame.sense, set(frame.roles)) for frame in sentence.frames]


def test_oracle_actions():
    want_frame = Frame(2, "want.01", [Role(1, "A0"), Role(3, "A1")])
    sentence = create_sentence(3).with_frames(
        [want_frame, Frame(3, "go.02", [Role(1, "A0"), Role(3, "A2")])]
    )
    (derivation,) = transparse.derive([sentence], system="srl-pointer")
    assert " ".join(derivation.actions) == (
        "ARC-2(A0) ARC-3(A0) SHIFT ARC-0(01) SHIFT ARC-0(02#A2) ARC-2(A1) SHIFT"
    )


@pytest.mark.parametrize("given_predicates", [False, True])
@given(st.lists(generate_role_graphs(), min_size=1, max_size=3))
def test_oracle_rebuilds_any_graph(given_predicates, sentences):
    for derivation in transparse.derive(
        sentences, system="srl-pointer", given_predicates=given_predicates
    ):
        assert get_graph(derivation.rebuilt) == get_graph(derivation.sentence)


def test_word_with_200_heads():
    frames = [Frame(word, "p.01", [Role(20, "A0")]) for word in range(1, 201)]
    (derivation,) = transparse.derive(
        [create_sentence(200).with_frames(frames)], system="srl-pointer"
    )
    assert derivation.rebuilt.frames == frames


@pytest.mark.parametrize(
    "path", [EN_TRAIN, *get_data_parameters("srl/*/dev.conll09*", "samples/*.*")]
)
def test_oracle_rebuilds_real_graphs(path):
    for derivation in transparse.derive(read_corpus(path), system="srl-pointer"):
        assert get_graph(derivation.rebuilt) == get_graph(derivation.sentence)


@pytest.mark.parametrize("given_predicates", [False, True])
@given(st.lists(generate_role_graphs(), min_size=1, max_size=3), st.integers(0, 10**6))
def test_random_derivations_end_in_frames(given_predicates, sentences, seed):
    options = RoleOptions(given_predicates)
    system = SrlPointer(options, (("01", "02#A0"), ("A0", "A1|A2")), "form", {})
    derivations = decode_batch(system, ArbitraryScorer(system, seed), sentences)
    arcs = derivations.select_arcs()
    for index, parsed in enumerate(system.annotate(sentences, derivations)):
        in_sentence = arcs.sentence == index
        pairs = list(zip(arcs.head[in_sentence], arcs.dependent[in_sentence], strict=True))
        predicates = [frame.predicate for frame in parsed.frames]
        assert len(set(pairs)) == len(pairs)
        assert {head for head, _ in pairs} <= {0, *predicates}
        assert {frame.sense for frame in parsed.frames} <= {"01", "02"}
        assert {role.label for frame in parsed.frames for role in frame.roles} <= {"A0", "A1", "A2"}
        if given_predicates:
            assert predicates == [frame.predicate for frame in sentences[index].frames]


def test_roleset_stem_may_differ_from_lemma():
    sentence = transparse.Sentence.from_words(["the", "killing"], lemma=["the", "killing"])
    sentence = sentence.with_frames([Frame(2, "kill.01", [Role(1, "A1")])])
    (derivation,) = transparse.derive([sentence], system="srl-pointer")
    assert derivation.rebuilt.frames[0].roleset == "kill.01"
