"""`srl-pointer` on a corpus with spans."""

from itertools import pairwise

import attrs
import pytest
from hypothesis import given
from hypothesis import strategies as st

import transparse
from tests.support import (
    EN_TEST,
    SMALL_NETWORK,
    ArbitraryScorer,
    blank_columns,
    create_sentence,
    get_data_parameters,
    read_corpus,
    with_columns,
)
from transparse import Frame, InputError, Role, Sentence
from transparse.core.misc_attributes import ROLE_CONFIDENCE
from transparse.core.options import RoleOptions
from transparse.formats.frame_files import FrameLexicon, Roleset
from transparse.systems.span_pointer import SpanPointer
from transparse.systems.srl_pointer import SrlPointer
from transparse.testing import check_system

pytestmark = pytest.mark.usefixtures("in_process_solver")

LABEL_SETS = ("01", "02#A0"), ("A0", "A1", "C-A1")


def list_spans(sentence):
    return [
        (frame.predicate, role.label, role.span)
        for frame in sentence.frames
        for role in frame.roles
    ]


def assert_spans_are_disjoint(sentence):
    for frame in sentence.frames:
        assert all(role.span[0] <= role.argument <= role.span[1] for role in frame.roles)
        spans = {role.argument: role.span for role in frame.roles}
        assert spans.setdefault(frame.predicate, (frame.predicate,) * 2) == (frame.predicate,) * 2
        assert all(left[1] < right[0] for left, right in pairwise(sorted(spans.values())))


def create_random_parser(seed):
    system = SpanPointer(RoleOptions(), LABEL_SETS, "form", {})
    return transparse.Parser(system, ArbitraryScorer(system, seed))


def create_clause(subject, verb, complement):
    """Create a sentence without a tree, in which the first and last word are in no span."""
    subject, complement = subject.split(), complement.split()
    predicate = len(subject) + 2
    roles = [
        Role(predicate - 1, "A0", span=(2, predicate - 1)),
        Role(predicate + 1, "A1", span=(predicate + 1, predicate + len(complement))),
    ]
    sentence = Sentence.from_words(["so", *subject, verb, *complement, "today"])
    return sentence.with_frames([Frame(predicate, f"{verb}.01", roles)])


PHRASES = ["cats", "the dog", "a big bird", "the very old cow"]
CLAUSES = [
    create_clause(subject, verb, complement)
    for subject in PHRASES
    for verb in ("saw", "fed")
    for complement in PHRASES
]
# Real sentences with trees, and the spans of those trees as annotation.
CORPUS = [
    sentence.with_frames(sentence.frames, store_spans=True) for sentence in read_corpus(EN_TEST)
]


@st.composite
def generate_disjoint_frames(draw):
    length, frames = draw(st.integers(2, 9)), []
    for predicate in sorted(draw(st.sets(st.integers(1, length), min_size=1, max_size=3))):
        starts = draw(st.sets(st.integers(1, length))) | {1, predicate, predicate + 1, length + 1}
        roles = [
            Role(
                draw(st.integers(start, next_start - 1)),
                draw(st.sampled_from(LABEL_SETS[1])),
                span=(start, next_start - 1),
            )
            for start, next_start in pairwise(sorted(starts))
            if start != predicate and draw(st.booleans())
        ]
        frames.append(Frame(predicate, "p.01", roles))
    return create_sentence(length).with_frames(frames, store_spans=True)


@st.composite
def generate_overlapping_frames(draw):
    words = st.integers(1, 8)
    spans = st.tuples(words, words).map(lambda span: tuple(sorted(span)))
    roles = st.lists(st.builds(Role, words, st.just("A0"), span=spans), max_size=4, unique=True)
    return create_sentence(8).with_frames([Frame(draw(words), "p.01", draw(roles))])


def test_oracle_actions():
    (derivation,) = transparse.derive(
        [create_clause("the dog", "saw", "a cow")], system="srl-pointer"
    )
    assert " ".join(derivation.actions) == (
        "SHIFT SHIFT ARC-4(A0) POINT-2 POINT-3 SHIFT ARC-0(01) SHIFT "
        "ARC-4(A1) POINT-5 POINT-6 SHIFT SHIFT SHIFT"
    )


@given(generate_disjoint_frames())
def test_oracle_rebuilds_disjoint_spans(sentence):
    _, derivation = transparse.derive([CLAUSES[0], sentence], system="srl-pointer")
    assert list_spans(derivation.rebuilt) == list_spans(sentence)
    assert derivation.is_exact
    assert derivation.rebuilt == sentence.with_frames(derivation.rebuilt.frames)


@given(generate_overlapping_frames())
def test_oracle_trims_overlapping_spans(sentence):
    _, derivation = transparse.derive([CLAUSES[0], sentence], system="srl-pointer")
    assert derivation.rebuilt.frames == sentence.frames  # equality ignores spans
    assert_spans_are_disjoint(derivation.rebuilt)
    assert derivation.is_exact == (list_spans(derivation.rebuilt) == list_spans(sentence))


@pytest.mark.parametrize("path", get_data_parameters("srl/*/dev.conllup*"))
def test_oracle_rebuilds_real_spans(path):
    derivations = transparse.derive(read_corpus(path)[:300], system="srl-pointer")
    assert transparse.score_derivations(derivations)["span_f1"] == 100


def test_rules_pass_check_system():
    check_system("srl-pointer", [sentence for sentence in CORPUS if len(sentence) < 12][:4])


@given(st.integers(1, 9), st.integers(0, 10**6))
def test_any_scores_give_disjoint_spans(length, seed):
    for analysis in create_random_parser(seed).k_best(create_sentence(length), 2):
        assert_spans_are_disjoint(analysis.sentence)


@given(generate_disjoint_frames(), st.integers(0, 10**6), st.data())
def test_fixed_roles_and_spans_are_kept(gold, seed, data):
    fixed_frames = [
        attrs.evolve(
            frame,
            roles=[
                attrs.evolve(role, span=data.draw(st.sampled_from([role.span, None])))
                for role in frame.roles
            ],
        )
        for frame in gold.frames
    ]
    source = gold.with_frames(fixed_frames)
    parsed = create_random_parser(seed).parse(source, keep_arcs=True)
    assert_spans_are_disjoint(parsed)
    assert {item for item in list_spans(source) if item[2]} <= set(list_spans(parsed))
    roles = {frame.predicate: set(frame.roles) for frame in parsed.frames}
    assert all(roles[frame.predicate].issuperset(frame.roles) for frame in fixed_frames)


@pytest.mark.parametrize(
    ("learner", "options"),
    [
        ("liblinear", {}),
        ("svm", {}),
        ("perceptron", {"epochs": 2, "beam": 2}),
        ("pointer", SMALL_NETWORK | {"batch_words": 40, "epochs": 15, "device": "cpu"}),
    ],
)
def test_each_learner_learns_spans_without_a_tree(learner, options, tmp_path):
    train, held_out = CLAUSES[:-2], CLAUSES[-2:]
    transparse.train(
        train, system="srl-pointer", learner=learner, dev=train[::5], threads=1, **options
    ).save(tmp_path / "roles.model")
    parser = transparse.load(tmp_path / "roles.model")
    assert parser.info()["system"] == "srl-pointer"
    for gold in held_out:
        words = Sentence.from_words(gold.column("form"))
        assert list_spans(parser.parse(words)) == list_spans(gold)
    parsed = parser.parse(held_out[0], confidence=True, given_predicates=True)
    assert [0 < role.confidence <= 1 for role in parsed.frames[0].roles] == [True, True]
    assert "POINT-2" in transparse.explain(parser, held_out[:1]).html()


def test_parsed_files_keep_their_spans_and_have_the_extension_of_up2(tmp_path):
    model, words = tmp_path / "roles.model", tmp_path / "words.conllu"
    transparse.train(CLAUSES, system="srl-pointer", learner="liblinear", threads=1).save(model)
    transparse.write([Sentence.from_words(CLAUSES[0].column("form"))], words)
    for output, to in [("out.conllu", "conllu"), ("default/", None), ("named/", "conllu")]:
        result = transparse.parse_files(model, words, f"{tmp_path}/{output}", to=to, threads=1)
        (path,) = result.written
        assert path.name == ("words.conllup" if output.endswith("/") else output)
        assert list_spans(read_corpus(path)[0]) == list_spans(CLAUSES[0])


def test_model_learns_from_spans_without_heads(tmp_path):
    transparse.write(CLAUSES, tmp_path / "train.gold_conll", format="propbank")
    corpus = read_corpus(tmp_path / "train.gold_conll")
    parser = transparse.train(corpus, system="srl-pointer", learner="liblinear", threads=1)
    assert list_spans(parser.parse(corpus[-1])) == list_spans(CLAUSES[-1])


def test_feature_file_without_boundary_features_gets_the_default_ones(write_file):
    pair = "Merge(InputColumn(FORM, Input[0]), InputColumn(FORM, Target[0]))\n"
    own_feature = "InputColumn(FORM, Boundary[1])"

    def get_boundary_features(text):
        features = str(write_file(text))
        parser = transparse.train(
            CLAUSES, system="srl-pointer", learner="liblinear", features=features, threads=1
        )
        return [name for name in map(str, parser.scorer.extractor.features) if "Boundary" in name]

    assert len(get_boundary_features(pair)) > 1
    assert get_boundary_features(pair + own_feature) == [own_feature]


def test_argument_becomes_the_head_of_its_span_only_in_a_predicted_tree():
    words = Sentence.from_words(["bought", "Activision", "Blizzard"], head=[0, 1, 2])
    sentence = words.with_frames([Frame(1, "buy.01", [Role(3, "A1", span=(2, 3))])])
    for columns, argument in [(["form"], 3), (["form", "head", "deprel"], 2)]:
        _, (arcs,) = SrlPointer.fit([sentence], RoleOptions(), columns)
        assert (arcs[-1].dependent, arcs[-1].span) == (argument, (2, 3))


def test_confidence_counts_a_wrong_span_as_an_error():
    gold = create_clause("the dog", "saw", "a cow")
    roles = [Role(2, "A0", span=(2, 3)), Role(5, "A1", span=(5, 5))]
    predicted = gold.with_frames([Frame(4, "saw.01", roles)])
    is_correct = create_random_parser(0).system.create_arc_checker(gold, predicted)
    assert [is_correct(0, 4), is_correct(4, 2), is_correct(4, 5)] == [True, True, False]


def test_parse_removes_the_descriptions_of_earlier_frames():
    lexicon = FrameLexicon({"saw.01": Roleset("cut", {"0": "cutter"})})
    parser = create_random_parser(0)
    assert parser.parse(lexicon.describe(CLAUSES[0])).is_blank("misc")


def test_parse_replaces_earlier_roles_and_their_confidence():
    sentence = Sentence.from_words(["a", "b"], misc=[f"{ROLE_CONFIDENCE}=2:0.5", "_"])
    annotated = with_columns(sentence, pred=("_", "b.01"), apred1=("A7", "V"))
    parser = create_random_parser(0)
    assert parser.parse(annotated) == parser.parse(blank_columns(sentence, "misc"))


def test_dev_corpus_without_spans_is_refused():
    with pytest.raises(InputError, match="use a dev corpus with spans"):
        transparse.train(CORPUS, system="srl-pointer", dev=read_corpus(EN_TEST))
