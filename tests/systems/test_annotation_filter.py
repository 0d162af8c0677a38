import re

import attrs
import pytest

import transparse
from tests.support import EN_TRAIN, RO_TEST, RO_TRAIN, blank_columns, read_corpus, with_columns
from transparse.core.progress import create_progress
from transparse.inference import registry
from transparse.systems.annotation_filter import select_annotated_sentences

TREE_SYSTEMS = ["arc-eager", "arc-standard", "swap", "tree-pointer"]


def set_cell(column, value, get_index=lambda sentence: 1):
    def modify(sentence):
        cells = list(sentence.column(column))
        cells[get_index(sentence)] = value
        return with_columns(sentence, **{column: tuple(cells)})

    return modify


def get_predicate_index(sentence):
    return sentence.bare_frames[0].predicate - 1


def clear_columns(*names):
    return lambda sentence: blank_columns(sentence, *names)


def remove_columns(*prefixes):
    def modify(sentence):
        names = [name for name in sentence.columns if not name.startswith(prefixes)]
        return attrs.evolve(sentence, columns={name: sentence.columns[name] for name in names})

    return modify


def select_sentences(sentences, system):
    system_class = registry.SYSTEMS[system].load()
    return select_annotated_sentences(sentences, system_class, "dev", create_progress(True))


NO_SENSE, NO_ROLES = (
    "with predicates that have no sense",
    "with predicates whose roles are unspecified",
)
CASES = [
    *[(name, clear_columns("head", "deprel"), "without trees") for name in TREE_SYSTEMS],
    *[(name, set_cell("head", "_"), "with words that have no HEAD") for name in TREE_SYSTEMS],
    *[(name, set_cell("deprel", "_"), "with words that have no DEPREL") for name in TREE_SYSTEMS],
    ("arc-eager", clear_columns("deprel"), "with words that have no DEPREL"),
    ("srl-pointer", remove_columns("pred", "apred"), "without roles"),
    ("srl-pointer", remove_columns("apred"), NO_ROLES),
    ("srl-pointer", set_cell("apred1", "?"), NO_ROLES),
    ("srl-pointer", set_cell("pred", "_", get_predicate_index), NO_SENSE),
    ("srl-pointer", set_cell("pred", "?", get_predicate_index), NO_SENSE),
    ("tagger", clear_columns("lemma", "upos", "xpos", "feats"), "without tags"),
    ("tagger", set_cell("upos", "_"), "with words that have no UPOS"),
    ("tagger", clear_columns("lemma"), "without LEMMA"),
    ("tagger", clear_columns("xpos"), "without XPOS"),
    ("tagger", clear_columns("feats"), "without FEATS"),
]


@pytest.mark.parametrize(("system", "modify", "reason"), CASES)
def test_partly_annotated_sentences_are_skipped_and_counted(system, modify, reason, capsys):
    corpus = read_corpus(EN_TRAIN if system == "srl-pointer" else RO_TRAIN)
    corpus = [with_columns(sentence, xpos=sentence.column("upos")) for sentence in corpus]
    modified_indices = [
        index
        for index, sentence in enumerate(corpus)
        if len(sentence) > 8 and (sentence.bare_frames or not sentence.has_roles)
    ][1:4]
    modified = [
        modify(sentence) if index in modified_indices else sentence
        for index, sentence in enumerate(corpus)
    ]
    expected = [sentence for index, sentence in enumerate(corpus) if index not in modified_indices]
    assert select_sentences(modified, system) == expected
    pattern = f"Skipped 3 dev sentences {reason}, the first at (.*).\n"
    location = re.fullmatch(pattern, capsys.readouterr().err)[1]
    first_skipped = corpus[modified_indices[0]]
    assert location in {first_skipped.format_location(word.id) for word in first_skipped}


def test_train_filters_both_corpora(in_process_solver, capsys):
    first, *others = read_corpus(RO_TEST)[:10]
    corpus = [blank_columns(first, "head", "deprel"), *others]
    parser = transparse.train(corpus, dev=corpus, system="arc-eager", verbose=True)
    skipped = re.findall(r"Skipped 1 (\w+) sentence without trees", capsys.readouterr().err)
    assert skipped == ["training", "dev"]
    assert parser.info()["training"]["sentences"] == len(others)


def test_short_sentence_without_feats_is_selected():
    columns = {"lemma": ["!"], "upos": ["PUNCT"]}
    sentences = [*read_corpus(RO_TRAIN), transparse.Sentence.from_words(["!"], **columns)]
    assert select_sentences(sentences, "tagger") == sentences


def test_tagger_drops_sparse_column(in_process_solver, capsys):
    sentences = [
        blank_columns(sentence, "lemma") if index % 9 else sentence
        for index, sentence in enumerate(read_corpus(RO_TEST))
    ]
    parser = transparse.train(sentences, system="tagger", verbose=True)
    assert re.search(r"Skipped LEMMA, which only \d .*conllu:\d", capsys.readouterr().err)
    assert parser.info()["training"]["sentences"] == len(sentences)
    assert parser.system.columns == ("upos", "feats")


def test_blank_label_is_never_predicted(in_process_solver):
    sentences = [
        blank_columns(sentence, "deprel") if index % 4 else sentence
        for index, sentence in enumerate(read_corpus(RO_TRAIN)[:80])
    ]
    parser = transparse.train(sentences, system="arc-eager")
    assert all(
        word.deprel != "_" for sentence in parser.pipe(read_corpus(RO_TEST)) for word in sentence
    )


def test_labels_in_only_one_of_train_and_dev(in_process_solver):
    labeled = read_corpus(RO_TEST)
    unlabeled = [blank_columns(sentence, "deprel") for sentence in labeled]
    scores = transparse.train(unlabeled, dev=labeled, system="arc-eager").info()["dev_scores"]
    assert scores["las"] == scores["uas"] > 50
    with pytest.raises(transparse.InputError, match=r"conllu:\d+.*DEPREL is empty in the dev"):
        transparse.train(labeled, dev=unlabeled, system="arc-eager")


def test_corpus_without_complete_tree_is_rejected():
    with pytest.raises(transparse.InputError, match=r"conllu:\d+.*HEAD"):
        transparse.train(map(set_cell("head", "_"), read_corpus(RO_TEST)), system="arc-eager")
