"""Ranking by uncertainty, and self-training."""

import pytest

import transparse
from tests.support import (
    RO_TEST,
    RO_TRAIN,
    SMALL_NETWORK,
    blank_columns,
    create_sentence,
    format_flags,
    read_corpus,
    with_columns,
)
from tests.tokenization.corpora import write_corpus
from transparse import InputError, OptionError

TRAIN, TEST = read_corpus(RO_TRAIN), read_corpus(RO_TEST)
UNLABELED = [blank_columns(sentence, "head", "deprel") for sentence in TRAIN[12:]]


def test_rank_only_reorders_parses(trained_model):
    ranking = transparse.rank(trained_model.parser, [create_sentence(0), *trained_model.test])
    assert [ranked.doubt for ranked in ranking] == sorted(
        (ranked.doubt for ranked in ranking), reverse=True
    )
    assert [ranked.sentence for ranked in sorted(ranking)] == list(
        trained_model.parser.pipe(trained_model.test)
    )


@pytest.mark.parametrize("options", [{}, {"learner": "perceptron", "epochs": 3}])
def test_uncertain_sentences_have_lower_las(options, in_process_solver):
    parser = transparse.train(TRAIN[:30], system="arc-eager", **options)
    ranking = transparse.rank(parser, TRAIN[30:])

    def compute_las(subset):
        gold = [TRAIN[30 + ranked.place] for ranked in subset]
        return transparse.evaluate(gold, [ranked.sentence for ranked in subset])["las"]

    assert compute_las(ranking[:30]) + 10 < compute_las(ranking[-30:])


def test_rank_command_writes_top_sentences_with_doubt(tagged_model_path, cli):
    cli("rank", tagged_model_path, RO_TEST, "--top", 3, "-o", "once")
    cli("rank", tagged_model_path, "once", "-o", "twice")
    expected = transparse.rank(transparse.load(tagged_model_path), TEST)[:3]
    assert read_corpus("once") == read_corpus("twice")
    assert [float(sentence.metadata["doubt"]) for sentence in read_corpus("once")] == pytest.approx(
        [ranked.doubt for ranked in expected], abs=1e-4
    )


def test_strong_teacher_improves_small_treebank(get_trained_model, in_process_solver):
    def compute_las(**options):
        parser = transparse.train(TRAIN[:12], system="arc-eager", **options)
        return transparse.evaluate(TEST, parser.pipe(TEST))["las"]

    assert (
        compute_las(
            self_train=UNLABELED, teacher=get_trained_model("svm").parser, self_train_share=1
        )
        > compute_las() + 3
    )


def test_self_training_ignores_existing_trees(working_directory, in_process_solver):
    for name, sentences in {"a": UNLABELED, "b": TRAIN[12:]}.items():
        transparse.train(TRAIN[:12], system="swap", self_train=sentences, threads=1).save(name)
    assert (working_directory / "a").read_bytes() == (working_directory / "b").read_bytes()
    assert 0 < transparse.load("a").info()["training"]["self_trained"] < len(UNLABELED)


def test_network_with_tagger_self_trains_on_plain_text(cli, write_file, in_process_solver):
    text_path = write_file("\n".join(" ".join(sentence.column("form")) for sentence in TEST))
    options = format_flags(
        SMALL_NETWORK | {"epochs": 1, "tagger_folds": 2, "self_train_format": "tokens"}
    )
    command = (
        "train",
        RO_TEST,
        "--system",
        "tree-pointer",
        "--with-tagger",
        "--self-train",
        text_path,
    )
    assert "Adding the most confident" in cli(*command, *options, "-o", "m").stderr
    assert transparse.load("m").parse_text("Ana are mere", format="tokens")[0].has_tree


def test_invalid_self_training_arguments_are_rejected(get_trained_model):
    with pytest.raises(OptionError, match="teacher must be a parser of trees"):
        transparse.train(
            TRAIN, system="swap", self_train=TEST, teacher=get_trained_model("roles").parser
        )
    with pytest.raises(OptionError, match="--self-train"):
        transparse.train(TRAIN, system="swap", teacher=get_trained_model("svm").parser)
    with pytest.raises(InputError, match="--with-tagger"):
        transparse.train(TRAIN, system="swap", self_train=[create_sentence(3)])


def test_model_reads_only_treebank_columns(in_process_solver):
    with_xpos = [with_columns(sentence, xpos=sentence.column("upos")) for sentence in UNLABELED]
    parser = transparse.train(TRAIN[:12], system="swap", self_train=with_xpos)
    assert "xpos" not in parser.info()["columns"]


@pytest.mark.parametrize("source", ["run", "teacher", "rules"])
def test_text_is_split_by_a_learned_tokenizer_if_there_is_one(
    source, tmp_path, write_file, in_process_solver
):
    sentences = read_corpus(write_corpus("unspaced", tmp_path / "train.conllu", 40))
    options = {"system": "arc-eager", "columns": ["form"], "threads": 1}
    if source == "teacher":
        options["teacher"] = transparse.train(sentences, tokenizer="learned", **options)
    path = transparse.train_to_file(
        sentences,
        tmp_path / "model",
        tokenizer="learned" if source == "run" else None,
        self_train=write_file("我们喜欢音乐。"),
        self_train_format="text",
        self_train_share=1,
        **options,
    )
    added_word_count = transparse.load(path).info()["training"]["words"] - sum(map(len, sentences))
    assert added_word_count == (2 if source == "rules" else 4)


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "can't read"), (b"\xef\xbb\xbf \n", "has no sentences"), (b"\xff", "not utf-8")],
)
def test_invalid_text_is_reported_before_training(cli, write_file, content, message):
    path = "missing" if content is None else write_file(content)
    flags = "--with-tagger", "--self-train", path, "--self-train-format", "lines"
    result = cli("train", "--system", "arc-eager", RO_TEST, *flags)
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert message in result.stderr
