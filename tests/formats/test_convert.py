import conllu
import pytest

import transparse
from tests.formats.test_round_trip import CONLLU
from tests.support import EN_TEST, RO_TEST, blank_columns, convert_to_tabs, read_corpus
from transparse.formats import OUTPUT_FORMATS, Conversion

# test_losses.py checks the warnings.
pytestmark = pytest.mark.filterwarnings("ignore::transparse.formats.ConversionWarning")


def convert_file(path, to, directory):
    transparse.write(read_corpus(path), directory / to, format=to)
    return read_corpus(directory / to)


@pytest.mark.parametrize("to", ["conllx", "conll09", "up", "up-multilingual"])
def test_conversion_preserves_trees(to, tmp_path):
    def get_word_fields(sentences):
        return [
            (word.form, word.lemma, word.upos, word.feats, word.head, word.deprel)
            for sentence in sentences
            for word in sentence
        ]

    assert get_word_fields(convert_file(RO_TEST, to, tmp_path)) == get_word_fields(
        read_corpus(RO_TEST)
    )


@pytest.mark.parametrize("to", ["conll08", "up", "up-multilingual"])
def test_roles_round_trip(to, tmp_path):
    assert [sentence.frames for sentence in convert_file(EN_TEST, to, tmp_path)] == [
        sentence.frames for sentence in read_corpus(EN_TEST)
    ]
    round_tripped = convert_file(tmp_path / to, "conll09", tmp_path)
    assert [blank_columns(sentence, "feats", "gold_feats") for sentence in round_tripped] == [
        blank_columns(sentence, "feats", "gold_feats") for sentence in read_corpus(EN_TEST)
    ]
    assert to == "conll08" or round_tripped == read_corpus(EN_TEST)


def get_losses(text, to, write_file, **options):
    conversion = Conversion(to, **options)
    conversion.write(read_corpus(write_file(text)), write_file("", "out"))
    return conversion.lost


CONLLU_LOSSES = {"comments": 2, "ranges": 1, "empty nodes": 1, "DEPS": 5, "MISC": 1}
GOLD_AND_PREDICTED = convert_to_tabs("""
    1 I i me N D - Case=Acc 2 0 S R _ _ A0
    2 go go go V V Tense=Pres - 0 1 R S Y go.01 _
    """)


@pytest.mark.parametrize(
    ("text", "to", "expected"),
    [
        (CONLLU, "conllu", {}),
        (CONLLU, "up", {}),
        (CONLLU, "up-multilingual", {"DEPS": 5, "MISC": 1}),
        (CONLLU, "conllx", CONLLU_LOSSES),
        (CONLLU, "conll09", CONLLU_LOSSES | {"spaces in FORM": 1}),
        (CONLLU, "malt-tab", CONLLU_LOSSES | {"LEMMA": 3}),
        (CONLLU, "jsonl", {"comments": 1, "ranges": 1, "empty nodes": 1, "MISC": 1}),
        (
            GOLD_AND_PREDICTED,
            "conllu",
            dict.fromkeys(["LEMMA", "POS", "FEAT", "predicates", "roles"], 1)
            | {"PHEAD": 2, "PDEPREL": 2},
        ),
        (convert_to_tabs("1 go go go V V _ _ _ _ _ _ Y"), "conll08", {"FILLPRED": 1}),
        (convert_to_tabs("# global.columns = ID FORM MY:NE\n1 Ana B"), "conllu", {"MY:NE": 1}),
    ],
)
def test_losses_are_counted(text, to, expected, write_file):
    assert get_losses(text, to, write_file) == expected


def test_convert_command_reports_losses(cli, write_file):
    result = cli("convert", write_file(CONLLU), "--to", "conll09")
    assert "\tNEW_YORK\t" in result.stdout
    assert result.stderr == (
        "CoNLL-2009 cannot represent: DEPS (5), MISC (1), comments (2), empty nodes (1), "
        "ranges (1), spaces in FORM (1).\n"
    )


def test_command_keeps_gold_tags_and_api_keeps_predicted_tags(cli, write_file):
    def parse_tags(text):
        return [(word["lemma"], word["upos"], word["feats"]) for word in conllu.parse(text)[0]]

    predicted = [("me", "D", {"Case": "Acc"}), ("go", "V", None)]
    arguments = "convert", write_file(GOLD_AND_PREDICTED), "--to", "conllu"
    assert parse_tags(cli(*arguments).stdout) == [("i", "N", None), ("go", "V", {"Tense": "Pres"})]
    assert "PFEAT (1), PHEAD (2), PLEMMA (1), PPOS (1)" in cli(*arguments).stderr
    assert parse_tags(cli(*arguments, "--predicted").stdout) == predicted
    transparse.write(
        read_corpus(arguments[1]), output_path := write_file("", "out"), format="conllu"
    )
    assert parse_tags(output_path.read_text()) == predicted


def test_gold_tags_replace_blank_predicted_tags(write_file):
    (sentence,) = read_corpus(write_file(convert_to_tabs("1 went go _ V _ Tense=Past _ 0 _ R _ _")))
    assert transparse.convert(sentence, "conllu")[0][2:6] == ("go", "V", "_", "Tense=Past")


@pytest.mark.parametrize("to", OUTPUT_FORMATS)
def test_keep_roles_writes_roles_or_raises(to, write_file):
    if to in ("malt-tab", "dga", "conllu-plus", "corenlp", "sdp"):
        with pytest.raises(transparse.OptionError, match="cannot represent roles"):
            Conversion(to, keep_roles=True)
    else:
        Conversion(to, keep_roles=True).write(
            read_corpus(write_file(GOLD_AND_PREDICTED)), output_path := write_file("", "out")
        )
        assert "go.01" in output_path.read_text() or to == "allennlp"  # it has no rolesets
        assert "A0" in output_path.read_text()


def test_only_ascii_spaces_are_replaced():
    sentence = transparse.Sentence.from_words(["a b", "10\xa0000", "c\u2028\x85d"])
    assert transparse.convert(sentence, "conll09").column("form") == (
        "a_b",
        *sentence.column("form")[1:],
    )


def test_conversion_to_same_format_returns_input():
    sentence = read_corpus(RO_TEST)[0]
    assert Conversion("conllu")(sentence) is sentence
    assert transparse.convert(sentence, "conllu") is sentence


@pytest.mark.parametrize("to", ["conll09", "up-multilingual"])
def test_unannotated_sentence_stays_unannotated(to, write_file):
    (sentence,) = read_corpus(
        write_file(convert_to_tabs("# propbank = no-up\n1 Go go VERB _ _ 0 root _ _ _"))
    )
    assert not transparse.convert(sentence, to).has_roles


def test_predicted_frames_of_unannotated_sentence_are_preserved(write_file):
    (sentence,) = read_corpus(
        write_file(convert_to_tabs("# propbank = no-up\n1 Go go VERB _ _ 0 root _ _ _"))
    )
    parsed = sentence.with_frames([transparse.Frame(1, "go.01")])
    assert transparse.convert(parsed, "conll09").frames == parsed.frames


def test_parse_preserves_predicted_roles(cli, get_trained_model):
    model = get_trained_model("roles")
    assert cli("parse", model.path, EN_TEST, "--to", "conllu", "-o", "out").exit_code == 0
    assert [sentence.frames for sentence in read_corpus("out")] == [
        sentence.frames for sentence in model.parser.pipe(model.test)
    ]
    assert "cannot represent roles" in cli("parse", model.path, EN_TEST, "--to", "dga").stderr


def test_parse_reports_losses(cli, get_trained_model):
    result = cli("parse", get_trained_model("svm").path, RO_TEST, "--to", "conllx")
    assert "CoNLL-X cannot represent: MISC (" in result.stderr
