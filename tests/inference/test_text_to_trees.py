"""Models with a tagger, plain text, and chains."""

import json

import attrs
import pytest

import transparse
from tests.support import (
    EN_TEST,
    EN_TRAIN,
    RO_TEST,
    RO_TRAIN,
    blank_columns,
    read_corpus,
    with_columns,
)
from transparse import InputError, OptionError, Sentence
from transparse.training import fitting

TEST_SENTENCES, TAG_COLUMNS = (
    read_corpus(RO_TEST),
    ("lemma", "upos", "feats"),
)  # the sample has no XPOS
TEXT = "Ana are mere.  „Fratele ei citește\r\no carte.”\n"


def test_tagger_fills_only_missing_columns(tagged_model_path):
    parser = transparse.load(tagged_model_path)
    for missing in ([], ["lemma"], ["feats"], ["upos", "feats"], TAG_COLUMNS):
        parsed = list(parser.pipe(blank_columns(sentence, *missing) for sentence in TEST_SENTENCES))
        for name in set(TAG_COLUMNS) - {*missing}:
            assert [sentence.column(name) for sentence in parsed] == [
                sentence.column(name) for sentence in TEST_SENTENCES
            ]
        assert not any(all(sentence.is_blank(name) for sentence in parsed) for name in missing)
        assert transparse.evaluate(TEST_SENTENCES, parsed)["las"] > 55


def test_given_upos_constrains_feats(tagged_model_path):
    parser, forms = transparse.load(tagged_model_path), ["Ana", "are", "mere"]
    constrained = parser.parse(Sentence.from_words(forms, upos=["PROPN", "NOUN", "NOUN"]))
    assert "Tense" in parser.parse(Sentence.from_words(forms))[1].feats
    assert "Tense" not in constrained[1].feats


def test_blank_feats_are_kept_only_for_featureless_tags(tagged_model_path):
    def parse_feats(upos):
        sentence = Sentence.from_words(["mere"], lemma=["măr"], upos=[upos], feats=["_"])
        return [
            sentence[0].feats
            for sentence in transparse.load(tagged_model_path).pipe(
                [sentence, TEST_SENTENCES[0], sentence]
            )
        ]

    assert parse_feats("PUNCT")[::2] == ["_", "_"]
    assert parse_feats("NOUN")[0] == parse_feats("NOUN")[2] != "_"


def test_partly_tagged_sentence_is_completed(tagged_model_path):
    parser, untagged = (
        transparse.load(tagged_model_path),
        [blank_columns(sentence, *TAG_COLUMNS) for sentence in TEST_SENTENCES],
    )
    partly_tagged = [
        with_columns(sentence, upos=("X",) + ("_",) * (len(sentence) - 1)) for sentence in untagged
    ]
    parsed = list(parser.pipe(partly_tagged))
    assert {sentence[0].upos for sentence in parsed} == {"X"}
    assert not any("_" in (word.upos, word.lemma) for sentence in parsed for word in sentence)


def test_tagger_uses_conll_2009_gold_columns(in_process_solver):
    train, test = (
        [with_columns(sentence, upos=("junk",) * len(sentence)) for sentence in read_corpus(path)]
        for path in (EN_TRAIN, EN_TEST)
    )
    tagged = transparse.train(train, system="tagger").pipe(test)
    assert transparse.evaluate(test, tagged, only="tags")["upos"] > 85


def test_report_accepts_different_tokenization(tagged_model_path, cli, write_file):
    text = " ".join(" ".join(sentence.column("form")) for sentence in TEST_SENTENCES)
    cli("parse", tagged_model_path, write_file(text), "--format", "tokens", "-o", "out")
    result = cli("evaluate", RO_TEST, "out", "--report", "r.html", "--details")
    assert "Missed sentence ends" in result.stdout
    assert "--format text" in cli("parse", tagged_model_path, write_file(TEXT)).stderr


def test_parser_is_trained_on_jackknifed_tags(monkeypatch, in_process_solver):
    """Each sentence has a unique tag, which only a tagger trained on it could predict."""
    train = [
        with_columns(sentence, upos=(f"T{index}",) * len(sentence))
        for index, sentence in enumerate(TEST_SENTENCES[:6])
    ]
    corpora, create_task = [], fitting.create_task

    def record_corpus(config, sentences, *arguments):
        corpora.append(sentences)
        return create_task(config, sentences, *arguments)

    monkeypatch.setattr(fitting, "create_task", record_corpus)
    transparse.train(train, system="swap", with_tagger=True, tagger_folds=3)
    assert [sentence.heads() for sentence in corpora[-1]] == [
        sentence.heads() for sentence in train
    ]
    assert not any(
        f"T{index}" in sentence.column("upos") for index, sentence in enumerate(corpora[-1])
    )


def test_untagged_input_error_suggests_with_tagger(get_trained_model, cli, write_file):
    result = cli(
        "parse", get_trained_model("liblinear").path, write_file(TEXT), "--format", "tokens"
    )
    assert (result.exit_code, "--with-tagger" in result.stderr) == (1, True)


def test_text_file_matches_parse_text_and_detokenizes(tagged_model_path, cli, write_file):
    cli(
        "parse",
        tagged_model_path,
        write_file(TEXT),
        "--format",
        "text",
        "--confidence",
        "-o",
        "out",
    )
    parsed = transparse.load(tagged_model_path).parse_text(TEXT, confidence=True)
    assert list(map(list, read_corpus("out"))) == list(map(list, parsed))
    assert [word.head for word in parsed[0]] == [2, 0, 2, 2]
    assert transparse.detokenize(read_corpus("out")) == TEXT
    assert "nsubj" in cli("show", "out").stdout


def test_model_language_selects_rules(tagged_model_path):
    parser = attrs.evolve(transparse.load(tagged_model_path), tokenizer=None)
    assert parser.parse_text("într-o zi")[0].column("form") == ("într-", "o", "zi")
    assert len(parser.parse_text("într-o zi", language="en")[0]) != 3
    assert parser.info()["tagger"]["fills"] == list(TAG_COLUMNS)


def test_chain_predicts_trees_and_roles_with_phrases(cli, write_file, in_process_solver):
    tagger_flags = "--with-tagger", "--tagger-folds", 2
    cli(
        "train", "--system", "arc-eager", EN_TRAIN, *tagger_flags, "--language", "en", "-o", "trees"
    )
    cli("train", "--system", "srl-pointer", "--learner", "liblinear", EN_TRAIN, "-o", "roles")
    text = "\n".join(" ".join(sentence.column("form")) for sentence in read_corpus(EN_TEST))
    result = cli(
        "parse", "trees", write_file(text), "--then", "roles", "--format", "lines", "--to", "jsonl"
    )
    records = list(map(json.loads, result.stdout.splitlines()))
    phrases = [
        role["phrase"]
        for record in records
        for frame in record["frames"]
        for role in frame["roles"]
    ]
    chain = transparse.Chain(transparse.load("trees"), transparse.load("roles"))
    parsed = chain.parse_text(text, format="lines")
    assert phrases == [
        role.phrase for sentence in parsed for frame in sentence.frames for role in frame.roles
    ]
    assert sum(" " in phrase for phrase in phrases) > 10
    with_given_predicates = chain.pipe(read_corpus(EN_TEST), given_predicates=True)
    assert [len(sentence.frames) for sentence in with_given_predicates] == [
        len(sentence.frames) for sentence in read_corpus(EN_TEST)
    ]
    assert "overwrite" in cli("parse", "trees", EN_TEST, "--then", "trees").stderr


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"system": "tagger", "with_tagger": True}, OptionError, "reads no tags"),
        ({"tagger_folds": 3}, OptionError, "--with-tagger"),
        ({"with_tagger": True, "tagger_folds": 1}, OptionError, "from 2"),
        ({"language": "Romanian"}, OptionError, "ISO 639"),
        ({"with_tagger": True}, InputError, "corpus has no tags"),
    ],
)
def test_invalid_tagger_options_are_rejected(options, error, message):
    untagged = [blank_columns(sentence, *TAG_COLUMNS) for sentence in read_corpus(RO_TRAIN)]
    with pytest.raises(error, match=message):
        transparse.train(untagged, **{"system": "swap"} | options)
