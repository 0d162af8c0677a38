"""Parsing valid CoNLL-U gives valid CoNLL-U, according to the official UD validator."""

import io
import re

import pytest
from udtools import Validator

import transparse
from tests.formats.support import format_sentence
from tests.support import DATA, RO_TEST, blank_columns, convert_to_tabs, needs_data, read_corpus

RANGE = convert_to_tabs("""
    # sent_id = range
    # text = Vine dintr-o casă 10~000.
    1 Vine veni VERB _ Mood=Ind 0 root 0:root _
    2-3 dintr-o _ _ _ _ _ _ _ _
    2 dintr- dintru ADP _ _ 4 case 4:case _
    3 o un DET _ _ 4 det 4:det _
    4 casă casă NOUN _ Case=Acc 1 obl 1:obl Gloss=house
    5 10~000 10~000 NUM _ _ 4 nummod 4:nummod SpaceAfter=No
    6 . . PUNCT _ _ 1 punct 1:punct _
    """).replace("~", " ")
EMPTY_NODE = RANGE.replace("= range", "= empty").replace(
    "\n5\t", "\n4.1\tvine\tveni\tVERB\t_\t_\t_\t_\t1:conj\t_\n5\t"
)
PARSE_OPTIONS = [{}, {"confidence": True, "beam": 2}, {"keep_arcs": True, "confidence": True}]


@pytest.fixture(scope="module")
def find_errors():
    """A function that returns the validator's errors of levels 1 and 2 (backbone and UD format)."""
    validator = Validator(lang="ud", level=2, output=None, max_store=0)

    def validate(sentences):
        state = validator.validate_file_handle(
            io.StringIO("".join(map(format_sentence, sentences)))
        )
        return {(error.level, error.testclass.name) for error in state.error_tracker}

    return validate


def test_validator_detects_errors(find_errors, write_file):
    assert find_errors(read_corpus(write_file(RANGE.replace("\t1\tobl", "\t0\troot"))))


@pytest.mark.parametrize("name", ["liblinear", "libsvm", "perceptron", "linear-pointer", "tagged"])
def test_parsed_trees_are_valid(
    name, get_trained_model, tagged_model_path, find_errors, write_file
):
    parser = (
        transparse.load(tagged_model_path) if name == "tagged" else get_trained_model(name).parser
    )
    parser = transparse.calibrate(parser, read_corpus(RO_TEST), threads=1)
    enhanced = read_corpus(write_file(RANGE + EMPTY_NODE))
    basic = [*read_corpus(RO_TEST)[:5], blank_columns(enhanced[0], "deps")]
    assert find_errors(basic) == find_errors(enhanced) == set()
    if name == "tagged":
        basic = [blank_columns(sentence, "lemma", "upos", "feats") for sentence in basic]
    for parse_options in PARSE_OPTIONS:
        assert find_errors(parser.pipe(basic, threads=1, **parse_options)) == set()
        assert find_errors(parser.pipe(enhanced[:1], threads=1, **parse_options)) == set()
        parsed = list(parser.pipe(enhanced, threads=1, **parse_options))
        assert [sentence.non_word_lines for sentence in parsed] == [
            sentence.non_word_lines for sentence in enhanced
        ]
        assert find_errors(parsed) == set()


@needs_data
@pytest.mark.parametrize("treebank", ["en_ewt", "sv_talbanken"])
def test_treebanks_with_empty_nodes_stay_valid(treebank, get_trained_model, find_errors):
    def has_empty_node(sentence):
        return any(re.match(r"\d+\.", line) for _, line in sentence.non_word_lines)

    sentences = read_corpus(DATA / "trees" / treebank / "dev.conllu.gz")
    sentences = [
        sentence
        for index, sentence in enumerate(sentences)
        if index < 20 or has_empty_node(sentence)
    ]
    assert set(map(has_empty_node, sentences)) == {False, True}
    parsed = list(get_trained_model("liblinear").parser.pipe(sentences, threads=1))
    assert [sentence.non_word_lines for sentence in parsed] == [
        sentence.non_word_lines for sentence in sentences
    ]
    assert find_errors(parsed) == set()


def test_ranked_sentences_are_valid_in_any_order(find_errors, write_file):
    first = "# newdoc id = news\n# newpar\n" + RANGE.replace("= range", "= first")
    last = RANGE.replace("1:punct\t_", "1:punct\tSpaceAfter=No")
    sentences = read_corpus(write_file(first + last))
    assert (find_errors(sentences), bool(find_errors(sentences[::-1]))) == (set(), True)
    ranked = [transparse.Ranked(0, item, 0.5).get_commented_sentence() for item in sentences[::-1]]
    assert find_errors(ranked) == set()
    assert ranked[1].metadata["original newdoc id"] == "news"


def test_tagger_output_is_valid(tagged_model_path, find_errors, write_file):
    tagger = transparse.load(tagged_model_path).tagger
    assert find_errors(tagger.pipe(read_corpus(write_file(RANGE + EMPTY_NODE)), threads=1)) == set()


@pytest.mark.parametrize("format", ["text", "lines", "tokens"])
def test_parsed_plain_text_is_valid(tagged_model_path, format, find_errors):
    text = "\ufeff Într-o zi,\tAna\xa0a plecat. # _ |\r\n\r\n„Unde?”\u2028întrebă el. 😀"
    assert (
        find_errors(
            transparse.load(tagged_model_path).parse_text(text, format=format, confidence=True)
        )
        == set()
    )


def test_lemmas_of_unusual_forms_are_valid(tagged_model_path, find_errors, write_file):
    forms = [
        prefix + suffix
        for prefix in ("x ", "10\xa0", "J\u030c")
        for suffix in ("t", "i", "ul", "ele")
    ]
    text = "".join(
        RANGE.replace("= range", f"= {index}").replace("casă", form)
        for index, form in enumerate(forms)
    )
    sentences = read_corpus(write_file(text))
    assert (
        find_errors(sentences)
        == find_errors(transparse.load(tagged_model_path).tagger.pipe(sentences, threads=1))
        == set()
    )
