"""Training a model of several stages."""

import attrs
import pytest

import transparse
from tests.support import EN_TEST, RO_TEST, SMALL_NETWORK, blank_columns, read_corpus, with_columns
from transparse import Frame, InputError, OptionError, Role, Sentence
from transparse.systems.srl_pointer import SrlPointer
from transparse.systems.tokenization.training_text import format_running_text
from transparse.training import fitting
from transparse.training.jackknife import annotate_keeping_gold

pytestmark = pytest.mark.usefixtures("in_process_solver")

SYSTEMS = ["arc-eager", "srl-pointer"]
CORPUS = read_corpus(EN_TEST)
TREE_FEATURE = "TreePath(InputColumn(DEPREL, Input[0]), Target[0])"


@pytest.fixture
def training_corpora(monkeypatch):
    """The system and the sentences of each separately trained model, in order."""
    corpora, create_task = [], fitting.create_task

    def record_corpus(config, sentences, dev):
        corpora.append((config.system_name, sentences))
        return create_task(config, sentences, dev)

    monkeypatch.setattr(fitting, "create_task", record_corpus)
    return corpora


def remove_roles(sentence):
    columns = {name: cells for name, cells in sentence.columns.items() if "pred" not in name}
    return attrs.evolve(sentence, columns=columns)


@pytest.mark.parametrize("layout", ["one file", "trees in both files", "roles without trees"])
def test_later_stage_is_trained_on_jackknifed_trees(layout, training_corpora, working_directory):
    """Each sentence has a unique label, which only a parser trained on it could predict."""
    train = [
        sentence.with_tree(sentence.heads(), [f"label{index}"] * len(sentence))
        for index, sentence in enumerate(CORPUS[:7])
    ]
    if layout != "one file":
        transparse.write(map(remove_roles, train), "trees.conll09")
        blank_names = ("head", "deprel") if layout == "roles without trees" else ()
        roles = [blank_columns(sentence, *blank_names) for sentence in train]
        train = [*map(remove_roles, read_corpus("trees.conll09")), *roles]
    parser = transparse.train(train, system=SYSTEMS, tagger_folds=3, threads=1)
    assert [name for name, _ in training_corpora] == ["arc-eager"] * 4 + ["srl-pointer"]
    for index, (sentence, gold) in enumerate(zip(training_corpora[-1][1], CORPUS[:7], strict=True)):
        assert f"label{index}" not in sentence.column("deprel")
        assert sentence.bare_frames == gold.bare_frames
    assert {"head", "deprel"} <= set(parser.info()["columns"])
    assert parser.info()["options"]["features"] == "roles-tree"


def test_each_stage_learns_from_sentences_with_its_annotation(training_corpora):
    trees = list(map(remove_roles, CORPUS[:4]))
    roles = [blank_columns(sentence, "head", "deprel") for sentence in CORPUS[4:10]]
    parser = transparse.train([*trees, *roles], system=SYSTEMS, dev=roles, threads=1)
    # The tree stage has seen no sentence with roles, so it needs no folds.
    assert [(name, len(corpus)) for name, corpus in training_corpora] == [
        ("arc-eager", 4),
        ("srl-pointer", 6),
    ]
    assert all(sentence.has_tree for sentence in training_corpora[-1][1])
    assert [bool(stage["dev_scores"]) for stage in parser.info()["stages"]] == [False, True]


def test_jackknifing_keeps_gold_that_a_tree_overwrites(get_trained_model):
    class DepsSystem(SrlPointer):
        target_column = "deps"

    parser, sentence = get_trained_model("liblinear").parser, read_corpus(RO_TEST)[0]
    sentence = with_columns(sentence, deps=("0:gold",) * len(sentence))
    (annotated,) = annotate_keeping_gold(parser, [sentence], DepsSystem, 1)
    assert annotated.column("deps") == sentence.column("deps")
    assert parser.parse(sentence).column("deps") != sentence.column("deps")


def test_command_distributes_options_and_prefixes(cli, write_file, training_corpora):
    features = write_file("InputColumn(LEMMA, Target[0])\nInputColumn(UPOS, Input[0])")
    flags = "--system arc-eager --system srl-pointer --cost 0.5 --marking path --given-predicates"
    flags += " --features default --columns arc-eager=form,upos --threads 1"
    assert not cli("train", EN_TEST, *flags.split(), f"--features=srl-pointer={features}").exit_code
    trees, roles = (stage.info() for stage in transparse.load("srl-pointer.model").stages)
    expected = {"cost": 0.5, "marking": "path", "features": "default"}
    assert trees["options"].items() >= expected.items()
    expected = {"cost": 0.5, "given_predicates": True, "features": features.name}
    assert roles["options"].items() >= expected.items()
    assert (trees["columns"], roles["columns"]) == (["form", "upos"], ["lemma", "upos", "fillpred"])
    assert len(training_corpora) == 2  # no feature reads the tree, so there are no folds


def test_named_tagger_equals_with_tagger(working_directory):
    options = {"tagger_folds": 2, "columns": ["form", "upos"], "threads": 1}
    named = transparse.train(CORPUS, system=["tagger", "arc-eager"], **options)
    implied = transparse.train(CORPUS, system="arc-eager", with_tagger=True, **options)
    assert named.info() == implied.info()
    assert list(named.pipe(CORPUS)) == list(implied.pipe(CORPUS))


def test_text_scores_end_with_last_stage_that_can_be_aligned():
    corpus = [
        transparse.convert(sentence.with_frames([Frame(1, "be.01", [Role(2, "ARG0")])]), "up")
        for sentence in read_corpus(RO_TEST)
    ]
    systems = ["tokenizer", "tagger", *SYSTEMS]
    parser = transparse.train(corpus[:6], system=systems, dev=corpus[6:], tagger_folds=2, threads=1)
    parsed = parser.parse_text(format_running_text(corpus[6:]))
    with pytest.raises(InputError, match="roles are scored only on the same words"):
        transparse.evaluate(corpus[6:], parsed)
    expected = transparse.evaluate(corpus[6:], parsed, only="trees")["las"]
    assert parser.info()["text_dev_scores"]["las"] == expected


def test_self_training_adds_predicted_trees_to_last_stage(training_corpora):
    unlabeled = [remove_roles(blank_columns(sentence, "head", "deprel")) for sentence in CORPUS[:4]]
    options = {"tagger_folds": 2, "self_train_share": 1.0, "threads": 1}
    parser = transparse.train(CORPUS[4:], system=SYSTEMS, self_train=unlabeled, **options)
    added = training_corpora[-1][1][-4:]
    assert [sentence.heads() for sentence in added] == [
        sentence.heads() for sentence in parser.previous.pipe(unlabeled)
    ]
    assert [stage["training"].get("self_trained") for stage in parser.info()["stages"]] == [None, 4]


@pytest.mark.parametrize(
    ("arguments", "expected_learner"),
    [
        ({}, "pointer"),
        ({"columns": ["form"]}, "pointer"),
        ({"columns": ["form", "upos"]}, "liblinear"),
        ({"tagger_learner": "perceptron"}, "perceptron"),
        (
            {"teacher": "liblinear"},
            "liblinear",
        ),  # that teacher needs tags before the network exists
    ],
)
def test_tagger_is_a_head_unless_tags_are_input(arguments, expected_learner, get_trained_model):
    corpus, options = read_corpus(RO_TEST), SMALL_NETWORK | {"epochs": 1, "device": "cpu"}
    if "teacher" in arguments:
        words = [Sentence.from_words(sentence.column("form")) for sentence in corpus[:2]]
        arguments = {"teacher": get_trained_model(arguments["teacher"]).parser, "self_train": words}
    options |= {"with_tagger": True, "tokenizer": "rules", "tagger_folds": 2, "threads": 1}
    parser = transparse.train(corpus[:4], system="tree-pointer", **options, **arguments)
    assert parser.tagger.info()["learner"] == expected_learner
    assert ("upos" in parser.info()["columns"]) == (expected_learner != "pointer")


def test_tree_feature_needs_earlier_stage(write_file):
    with pytest.raises(InputError, match="reads the tree of an earlier stage"):
        transparse.train(
            CORPUS, system="srl-pointer", learner="liblinear", features=write_file(TREE_FEATURE)
        )
    parser = transparse.train(CORPUS, system="srl-pointer", learner="liblinear", threads=1)
    assert not {"head", "deprel"} & set(parser.info()["columns"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"system": []}, "at least one"),
        ({"system": ["arc-eager", "swap"]}, "both predict trees"),
        ({"system": ["swap", "swap"]}, "both predict trees"),
        ({"system": ["arc-eager", "tagger"]}, "tagger must come before arc-eager"),
        ({"system": ["tagger", "tokenizer"]}, "tokenizer must come before tagger"),
        ({"features": "swap=rich"}, "swap, which is not among the stages"),
        ({"columns": {"tagger": ["form"]}}, "tagger, which is not among the stages"),
        ({"lazy": False}, "lazy"),
        ({"tagger_learner": "svm"}, "--with-tagger"),
    ],
)
def test_invalid_stage_arguments_are_rejected(arguments, message):
    with pytest.raises(OptionError, match=message):
        transparse.train(CORPUS, **{"system": SYSTEMS} | arguments)
