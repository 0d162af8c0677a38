import pytest

import transparse
from tests.support import (
    EN_TEST,
    EN_TRAIN,
    blank_columns,
    get_data_parameters,
    read_corpus,
    train_role_labeler,
)
from transparse import Frame, Role, Sentence


def create_clause(lemma, roleset="unused"):
    sentence = Sentence.from_words(["it", lemma], lemma=["it", lemma])
    return sentence.with_frames([Frame(2, roleset, [Role(1, "A0")])])


def test_stemless_rolesets_are_numbered_and_restored():
    sentences = [
        create_clause(f"l{index}", f"v-w{index}f{sense}")
        for index in range(200)
        for sense in (1, 2)
    ]
    sentences += [create_clause("kniha", "kniha"), create_clause("2.5", "2.5")]
    derivations = list(transparse.derive(sentences, system="srl-pointer"))
    assert [derivation.rebuilt.frames for derivation in derivations] == [
        sentence.frames for sentence in sentences
    ]
    assert {derivation.actions[2] for derivation in derivations} == {
        "ARC-0(=)",
        "ARC-0(=1)",
        "ARC-0(=2)",
    }


@pytest.mark.parametrize(
    ("rolesets", "expected_rolesets"),
    [
        (["say.01", "go.02"], {"fresh.01", "fresh.02"}),
        (["llegar.b1", "otro._"], {"fresh.b1", "fresh._"}),
        (["v-w1757f1", "l1"], {"fresh"}),
        (["v-w1757f1", "v-w4f2"], {"fresh"}),
    ],
)
def test_rolesets_of_seen_and_unseen_lemmas(rolesets, expected_rolesets):
    sentences = [create_clause(f"l{index}", roleset) for index, roleset in enumerate(rolesets)]
    parser = train_role_labeler(sentences * 10, epochs=1)
    *seen, unseen = parser.pipe([*sentences, create_clause("fresh")], given_predicates=True)
    assert [sentence.frames[0].roleset for sentence in seen] == rolesets
    assert unseen.frames[0].roleset in expected_rolesets


def test_spelling_variants_have_same_rolesets():
    sentences = [create_clause("co-found", "found.02"), create_clause("beş", "beş.01")]
    parser = train_role_labeler(sentences * 10, epochs=1)
    variants = [
        create_clause(lemma) for lemma in ("co\u2011found", "co-fo\xadund", "bes\u0327", "e\xadş")
    ]
    *seen, unseen = (
        sentence.frames[0].roleset for sentence in parser.pipe(variants, given_predicates=True)
    )
    assert seen == ["found.02", "found.02", "beş.01"]
    assert unseen in ("eş.01", "eş.02")


def test_rolesets_are_looked_up_by_form_without_lemmas():
    train, test = (
        [blank_columns(sentence, "lemma") for sentence in read_corpus(path)]
        for path in (EN_TRAIN, EN_TEST)
    )
    parser = train_role_labeler(train, epochs=6)
    assert parser.info()["columns"] == ["form"]
    assert transparse.evaluate(test, parser.pipe(test))["roleset_f1"] > 50

    parser = train_role_labeler(
        [blank_columns(create_clause("șade", "say.01"), "lemma")] * 9, epochs=1
    )
    assert parser.parse(create_clause("Șade"), given_predicates=True).frames[0].roleset == "say.01"


@pytest.mark.parametrize("path", get_data_parameters("samples/*.*"))
def test_samples_parse_with_only_fillpred(path, write_file, working_directory):
    sentences = [sentence for sentence in read_corpus(path) if sentence.has_roles]
    transparse.write(sentences, "gold", format="conll09")
    lines = (working_directory / "gold").read_text().split("\n")
    unlabeled = read_corpus(
        write_file("\n".join("\t".join(line.split("\t")[:13]) for line in lines))
    )
    parser = train_role_labeler(read_corpus("gold"), given_predicates=True, epochs=1)
    assert "fillpred" in parser.info()["columns"]
    transparse.write(parser.pipe(unlabeled), "parsed")
    assert transparse.evaluate(read_corpus("gold"), read_corpus("parsed"))["roleset_f1"] > 60
    for gold, parsed in zip(sentences, read_corpus("parsed"), strict=True):
        assert [frame.predicate for frame in parsed.frames] == [
            frame.predicate for frame in gold.frames
        ]
