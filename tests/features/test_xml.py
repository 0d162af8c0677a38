import pytest

import transparse
from tests.support import RO_TEST, RO_TRAIN, blank_columns, read_corpus, with_columns
from transparse import InputError
from transparse.features.feature_model import read_features
from transparse.systems.arc_eager import ArcEager
from transparse.systems.swap import Swap

XML = r"""<?xml version="1.0" encoding="UTF-8"?>
<featuremodels>
  <featuremodel name="mine">
    <feature>InputColumn(POSTAG, Stack[0])</feature>
    <!-- <feature>left out</feature> -->
    <submodel name="T">
      <feature>Split(InputColumn(FEATS,
          Input[0]),\|)</feature>
    </submodel>
  </featuremodel>
  <featuremodel name="other"><feature>Exists(Stack[1])</feature></featuremodel>
</featuremodels>
"""


def test_xml_and_text_formats_agree(write_file):
    text_path = write_file(
        "InputColumn(POSTAG, Stack[0])\nSplit(InputColumn(FEATS, Input[0]), \\|)", "plain"
    )
    xml_path = write_file("\ufeff" + XML.replace("\n", "\r\n"))
    assert read_features(str(xml_path), ArcEager) == read_features(str(text_path), ArcEager)


def test_xml_error_marks_offending_token(write_file):
    with pytest.raises(InputError) as error:
        read_features(str(write_file(XML.replace("Stack[0]", "Stak[0]"))), ArcEager)
    message, expression, pointer = str(error.value).split("\n")
    assert ":4: unknown address 'Stak'; did you mean 'Stack'?" in message
    assert expression[pointer.index("^") :].startswith("Stak")


def test_only_bundled_addresses_are_translated(write_file):
    bundled = list(map(str, read_features("default", Swap)))
    assert [text[20:-1] for text in bundled[:4]] == [
        "Stack[1]",
        "Stack[2]",
        "Stack[0]",
        "Buffer[0]",
    ]
    text = "Merge(InputColumn(FORM, Stack[0]), InputColumn(FORM, Lookahead[1]))"
    assert list(map(str, read_features(str(write_file(text)), Swap))) == [text]


def test_guide_features_read_phead_and_pdeprel(write_file, working_directory, in_process_solver):
    def read_with_guide(path):
        return [
            with_columns(sentence, phead=sentence.column("head"), pdeprel=sentence.column("deprel"))
            for sentence in read_corpus(path)
        ]

    features = write_file(
        "Merge3(InputArc(PHEAD, Stack[0], Input[0]), InputArcDir(PHEAD, Input[0]),"
        " InputArcDir(PHEAD, Stack[0]))\nInputArc(PHEAD, Stack[1], Input[0])\n"
        "InputColumn(PDEPREL, Stack[0])\nInputColumn(PDEPREL, Input[0])"
    )
    transparse.train(read_with_guide(RO_TRAIN), system="arc-eager", features=features).save("model")
    parser, test = transparse.load("model"), read_with_guide(RO_TEST)
    assert transparse.evaluate(test, parser.pipe(test))["uas"] > 95
    with pytest.raises(InputError, match="reads PHEAD"):
        list(parser.pipe([blank_columns(sentence, "phead") for sentence in test]))
    with pytest.raises(InputError, match="which is empty"):
        transparse.train(read_corpus(RO_TRAIN), system="arc-eager", features=features)


@pytest.mark.parametrize("text", [XML.replace("mine", "é"), "\n\n# é\nExists(Stack[0])"], ids=len)
def test_non_utf8_file_is_rejected_with_advice(text, write_file):
    with pytest.raises(InputError, match=r":3: .*save it as UTF-8"):
        read_features(str(write_file(text.encode("latin-1"))), ArcEager)
