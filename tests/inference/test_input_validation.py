import pytest

import transparse
from tests.support import RO_TRAIN, blank_columns, read_corpus, with_columns
from transparse import InputError, OptionError, Sentence
from transparse.inference.input_validation import ColumnValidator

FORMS, TAGS = ["Ana", "are", "mere"], ["PROPN", "VERB", "NOUN"]


def test_absent_column_is_rejected(get_trained_model):
    with pytest.raises(InputError, match=r"reads LEMMA, FEATS,.* --columns form,upos"):
        get_trained_model("liblinear").parser.parse(Sentence.from_words(FORMS, upos=TAGS))


def test_explicit_blank_is_accepted(get_trained_model):
    sentence = Sentence.from_words(FORMS, upos=TAGS, lemma=["_"] * 3, feats=["_"] * 3)
    assert get_trained_model("liblinear").parser.parse(sentence).heads() == [2, 0, 2]


@pytest.mark.parametrize("count", [1, 30])
def test_entirely_blank_file_is_rejected(get_trained_model, count):
    model = get_trained_model("svm")
    with pytest.raises(InputError, match=r"ro-test\.conllu:\d+.* reads UPOS"):
        list(
            model.parser.pipe([blank_columns(sentence, "upos") for sentence in model.test[:count]])
        )


def test_long_blank_run_is_reported_at_its_start(get_trained_model):
    model = get_trained_model("svm")
    blank_run = [blank_columns(sentence, "upos") for sentence in model.train[5:60]]
    with pytest.raises(InputError) as error_info:
        list(model.parser.pipe(model.test + blank_run + model.test))
    assert str(error_info.value).startswith(model.train[5].format_location())


def test_untagged_sentence_is_reported_with_location(get_trained_model):
    model = get_trained_model("svm")
    sentences = [*model.test[:9], blank_columns(model.test[9], "upos"), *model.test[10:]]
    with pytest.raises(InputError, match="reads UPOS") as error_info:
        list(model.parser.pipe(sentences))
    assert str(error_info.value).startswith(model.test[9].format_location())


@pytest.mark.parametrize(("column", "training_run"), [("upos", 3), ("feats", 0)])
def test_blank_sentence_is_accepted_if_blanks_are_values(column, training_run):
    filled, blank = (Sentence.from_words(FORMS, **{column: [tag] * 3}) for tag in "X_")
    sentences = [filled, blank, filled]
    assert ColumnValidator([column], {column: training_run}, {})(sentences) == sentences


@pytest.mark.parametrize("offset", range(0, 260, 13))
def test_blank_run_limit_is_exact_at_any_offset(offset):
    filled, blank = (Sentence.from_words(["a"], upos=[tag]) for tag in "X_")

    def validate_run(run_length):
        ColumnValidator(["upos"], {"upos": 0}, {})(
            [filled] * offset + [blank] * run_length + [filled] * 300
        )

    validate_run(200)
    with pytest.raises(InputError, match="reads UPOS"):
        validate_run(201)


def test_columns_option_selects_input_columns(in_process_solver):
    parser = transparse.train(read_corpus(RO_TRAIN), system="arc-eager", columns=["upos", "form"])
    assert parser.info()["columns"] == ["form", "upos"]
    parsed = parser.parse(Sentence.from_words(FORMS, upos=TAGS))
    assert [(word.head, word.deprel) for word in parsed] == [(2, "nsubj"), (0, "root"), (2, "obj")]


def test_requested_columns_must_exist():
    with pytest.raises(InputError, match="XPOS is empty in every sentence"):
        transparse.train(read_corpus(RO_TRAIN), system="arc-eager", columns=["form", "xpos"])
    with pytest.raises(OptionError, match="unknown column 'head'"):
        transparse.train(read_corpus(RO_TRAIN), system="arc-eager", columns=["form", "head"])


def test_unknown_tag_set_is_rejected(get_trained_model):
    model = get_trained_model("svm")
    retagged = [
        with_columns(sentence, upos=[tag[:2].title() for tag in sentence.column("upos")])
        for sentence in model.test
    ]
    with pytest.raises(InputError, match="most UPOS tags are new to the model, such as No, "):
        list(model.parser.pipe(retagged))


def test_unknown_tag_set_is_rejected_in_short_sentence(get_trained_model):
    sentence = Sentence.from_words(FORMS, upos=["NNP", "VBZ", "NNS"], lemma=FORMS, feats=["_"] * 3)
    with pytest.raises(InputError, match="such as NNP, NNS, VBZ"):
        get_trained_model("svm").parser.parse(sentence)


def test_dashes_are_blanks_in_conll_2009(get_trained_model):
    model = get_trained_model("roles")
    with pytest.raises(InputError, match="reads PLEMMA"):
        list(
            model.parser.pipe(
                [with_columns(sentence, lemma=("-",) * len(sentence)) for sentence in model.test]
            )
        )


def test_given_predicates_require_fillpred(get_trained_model):
    model = get_trained_model("roles")
    with pytest.raises(InputError, match="reads FILLPRED"):
        list(
            model.parser.pipe(
                [blank_columns(sentence, "fillpred") for sentence in model.train],
                given_predicates=True,
            )
        )


@pytest.mark.parametrize("get_tag_count", [lambda index: 1, lambda index: 1 if index % 4 else 999])
def test_mostly_untagged_input_is_rejected(get_trained_model, get_tag_count):
    model = get_trained_model("svm")
    partly_tagged = [
        with_columns(
            sentence,
            upos=(*sentence.column("upos")[: get_tag_count(index)], *"_" * len(sentence))[
                : len(sentence)
            ],
        )
        for index, sentence in enumerate(model.test)
    ]
    with pytest.raises(InputError, match=r"reads UPOS, which \d+ of \d+ words lack"):
        list(model.parser.pipe(partly_tagged))


def test_untagged_training_sentences_are_counted(capsys, in_process_solver):
    sentences = read_corpus(RO_TRAIN)[:30]
    sentences[20:] = [blank_columns(sentence, "upos") for sentence in sentences[20:]]
    transparse.train(sentences, system="arc-eager", verbose=True)
    assert "UPOS is empty in 10 of 30 sentences" in capsys.readouterr().err
