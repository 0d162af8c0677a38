import pickle
import shutil

import pytest
import spacy
from spacy.tokens import Doc

import transparse
from tests.support import EN_TEST, RO_TEST, convert_to_tabs, read_corpus

TEXT = "\nAna are mere.  Fratele ei citește\no carte."


@pytest.fixture
def nlp(tagged_model_path, working_directory):
    nlp = spacy.blank("ro")
    nlp.add_pipe("transparse", config={"model": shutil.copy(tagged_model_path, "copy.model")})
    return nlp


def get_annotations(doc):
    tokens = (token for token in doc if not token.is_space)
    return [(token.text, token.pos_, token.lemma_, token.head.text, token.dep_) for token in tokens]


def test_annotations_match_parser(nlp, tagged_model_path):
    doc, expected = nlp(TEXT), []
    for sentence in transparse.load(tagged_model_path).parse_text(TEXT):
        heads = [
            (sentence[word.head - 1].form, word.deprel) if word.head else (word.form, "ROOT")
            for word in sentence
        ]
        expected += [
            (word.form, word.upos, word.lemma, *head)
            for word, head in zip(sentence, heads, strict=True)
        ]
    assert get_annotations(doc) == expected
    assert [sentence.text.split()[0] for sentence in doc.sents] == ["Ana", "Fratele"]


def test_batch_is_parsed_in_one_call(nlp, monkeypatch):
    texts = [
        TEXT,
        "",
        " ",
        *(" ".join(sentence.column("form")) for sentence in read_corpus(RO_TEST)),
    ]
    expected = [get_annotations(nlp(text)) for text in texts]
    calls, pipe = [], transparse.Chain.pipe
    monkeypatch.setattr(
        transparse.Chain, "pipe", lambda *args, **kwargs: calls.append(1) or pipe(*args, **kwargs)
    )
    assert (list(map(get_annotations, nlp.pipe(texts))), len(calls)) == (expected, 1)


def test_existing_sentences_and_tags_are_kept(nlp):
    words, tags = ["Ana", "are", "mere", "Ion", "vine"], ["NOUN", "VERB", "NOUN", "PROPN", "VERB"]
    doc = nlp(Doc(nlp.vocab, words, pos=tags, sent_starts=[True, False, False, True, False]))
    assert ([token.pos_ for token in doc], list(map(len, doc.sents))) == (tags, [3, 2])


def test_serialized_pipeline_is_self_contained(nlp, working_directory):
    expected = get_annotations(nlp(TEXT))
    nlp.to_disk("pipeline")
    content, pickled = nlp.to_bytes(), pickle.dumps(nlp)
    (working_directory / "copy.model").unlink()
    blank = spacy.util.load_model_from_config(nlp.config)
    for restored in (spacy.load("pipeline"), blank.from_bytes(content), pickle.loads(pickled)):
        assert get_annotations(restored(TEXT)) == expected


def test_frames_use_token_indices_and_serialize(get_trained_model):
    model, nlp, sentences = get_trained_model("roles"), spacy.blank("en"), read_corpus(EN_TEST)[:2]
    nlp.add_pipe("transparse", config={"model": [str(model.path)]})
    words = [word for sentence in sentences for word in sentence]
    columns = {
        "lemmas": [word.lemma for word in words],
        "sent_starts": [word.id == 1 for word in words],
    }
    doc = nlp(Doc(nlp.vocab, [word.form for word in words], **columns))
    actual = [
        (doc[frame["predicate"]].text, doc[role["argument"]].text, role["label"])
        for frame in Doc(nlp.vocab).from_bytes(doc.to_bytes())._.frames
        for role in frame["roles"]
    ]
    assert actual == [
        (sentence[frame.predicate - 1].form, sentence[role.argument - 1].form, role.label)
        for sentence in model.parser.pipe(sentences)
        for frame in sentence.frames
        for role in frame.roles
    ]
    assert actual


def test_tagger_completes_attribute_ruler_tags(nlp):
    ruler = nlp.add_pipe("attribute_ruler", first=True)
    ruler.add([[{"ORTH": "Ana"}]], {"POS": "NOUN", "LEMMA": "ana"})
    actual = get_annotations(nlp(TEXT))
    assert actual[0][1:3] == ("NOUN", "ana")
    assert all(tag and lemma for _, tag, lemma, *_ in actual)


FRENCH_SENTENCE = """
    # text = {0} parle du {1}.
    1 {0} {0} PROPN _ _ 2 nsubj _ _
    2 parle parler VERB _ _ 0 root _ _
    3-4 du _ _ _ _ _ _ _ _
    3 de de ADP _ _ 5 case _ _
    4 le le DET _ _ 5 det _ _
    5 {1} {1} NOUN _ _ 2 obl _ SpaceAfter=No
    6 . . PUNCT _ _ 2 punct _ _
"""
PARTITIVE_SENTENCE = """
    # text = {0} mange du pain.
    1 {0} {0} PROPN _ _ 2 nsubj _ _
    2 mange manger VERB _ _ 0 root _ _
    3 du du DET _ _ 4 det _ _
    4 pain pain NOUN _ _ 2 obj _ SpaceAfter=No
    5 . . PUNCT _ _ 2 punct _ _
"""
# It has no final punctuation, so rules would not end it. The token's head word is not its first.
CLITIC_SENTENCE = """
    # text = {0} l'aime
    1 {0} {0} PROPN _ _ 3 nsubj _ _
    2-3 l'aime _ _ _ _ _ _ _ _
    2 l' le PRON _ _ 3 obj _ _
    3 aime aimer VERB _ _ 0 root _ _
"""


@pytest.mark.parametrize("system", ["arc-eager", "tagger"])
def test_learned_tokenizer_expands_tokens_and_finds_sentences(
    system, write_file, tmp_path, in_process_solver
):
    corpus = "".join(
        convert_to_tabs(template.format(name, noun))
        for name in ("Luc", "Anne", "Paul", "Marie", "Jean")
        for noun in ("chat", "chien", "livre", "train")
        for template in (CLITIC_SENTENCE, FRENCH_SENTENCE, PARTITIVE_SENTENCE)
    )
    options = {"with_tagger": True, "tagger_folds": 2} if system == "arc-eager" else {}
    transparse.train(
        transparse.read(write_file(corpus)),
        system=system,
        tokenizer="learned",
        threads=1,
        **options,
    ).save(tmp_path / "fr.model")
    nlp, words = spacy.blank("xx"), ["Luc", "l'aime", "Anne", "parle", "du", "chat", "."]
    nlp.add_pipe("transparse", config={"model": str(tmp_path / "fr.model")})
    doc = nlp(Doc(nlp.vocab, words, spaces=[True] * 5 + [False] * 2))
    doc = Doc(nlp.vocab).from_bytes(doc.to_bytes())
    assert [span.text for span in doc.sents] == ["Luc l'aime", "Anne parle du chat."]
    assert [token.text for token in doc] == words
    assert [(doc[index].pos_, doc[index].lemma_) for index in (1, 4)] == [
        ("VERB", "aimer"),
        ("ADP", "de"),
    ]
    assert {
        token.i: [(word["form"], word["upos"]) for word in token._.words]
        for token in doc
        if token._.words
    } == {1: [("l'", "PRON"), ("aime", "VERB")], 4: [("de", "ADP"), ("le", "DET")]}
    if system == "arc-eager":
        assert [token.head.i for token in doc] == [1, 1, 3, 3, 5, 3, 3]
        assert [
            (word["deprel"], word["head"], word["head_word"])
            for word in doc[1]._.words + doc[4]._.words
        ] == [("obj", 1, 1), ("ROOT", 1, 1), ("case", 5, 0), ("det", 5, 0)]
    assert [len(doc) for doc in nlp.pipe(["", " ", "du"])] == [0, 1, 1]
