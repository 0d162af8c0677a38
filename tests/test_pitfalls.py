"""Bugs that users have reported in other parsers, and that no other test module covers."""

import random
import re
from itertools import count
from types import SimpleNamespace

import pytest

import transparse
from tests.support import RO_TRAIN, convert_to_tabs, create_sentence, read_corpus
from transparse import Frame, Role, Sentence
from transparse.core.sentence import INPUT_COLUMNS


def collect_labels(sentences):
    tree_labels = {word.deprel for sentence in sentences for word in sentence}
    return tree_labels | {
        role.label for sentence in sentences for frame in sentence.frames for role in frame.roles
    }


def test_random_words_get_one_root_and_training_labels(trained_model):
    rng, words = random.Random(0), [word for sentence in trained_model.test for word in sentence]
    random_sentences = [
        Sentence.from_words(
            [word.form for word in sampled_words],
            **{name: [getattr(word, name) for word in sampled_words] for name in INPUT_COLUMNS[1:]},
        )
        for sampled_words in (rng.choices(words, k=length) for length in range(1, 30))
    ]
    parsed = list(trained_model.parser.pipe(random_sentences, threads=1))
    assert collect_labels(parsed) - {"_"} <= collect_labels(trained_model.train)
    for sentence in parsed if trained_model.parser.system.output_structure == "trees" else ():
        assert sentence.heads().count(0) == 1
        assert [word.head == 0 for word in sentence] == [word.deprel == "root" for word in sentence]


@pytest.mark.usefixtures("in_process_solver")
class TestTraining:
    def test_label_seen_once_can_be_predicted(self):
        sentences = read_corpus(RO_TRAIN)
        rare = sentences[0].with_tree(
            sentences[0].heads(), ["rare", *sentences[0].column("deprel")[1:]]
        )
        parser = transparse.train([rare, *sentences[1:]], system="arc-eager", min_count=1, cost=9)
        assert set(parser.info()["labels"]) == collect_labels([rare, *sentences[1:]])
        assert parser.parse(rare)[0].deprel == "rare"

    def test_crossing_arcs_are_counted_and_learned(self, capsys):
        crossing = create_sentence(4).with_tree([3, 0, 2, 2], ["a", "root", "b", "c"])
        parser = transparse.train([crossing] * 7, system="arc-eager", verbose=True)
        assert "Lifted 7 crossing arcs in 7 sentences" in capsys.readouterr().err
        assert parser.parse(create_sentence(4)) == crossing

    def test_forms_with_spaces_are_preserved(self, cli, write_file, working_directory):
        text = convert_to_tabs(
            "1 Hà~Nội Hà~Nội PROPN _ _ 2 nsubj _ _\n2 đẹp đẹp ADJ _ _ 0 root _ _"
        )
        path = write_file(text.replace("~", " ") * 5)
        assert cli("train", "--system", "arc-eager", path, "-o", "model").exit_code == 0
        assert cli("parse", "model", path).stdout == path.read_text("utf-8")

    def test_predicates_are_learned_without_verb_tags(self):
        def create_role_sentence(text, *frames):
            forms = text.split()
            return Sentence.from_words(forms, upos=["X"] * len(forms)).with_frames(frames)

        copula = create_role_sentence(
            "it is red", Frame(2, "is.01", [Role(1, "A1"), Role(3, "A2")])
        )
        greeting = create_role_sentence("good morning")
        parser = transparse.train([copula, greeting] * 9, system="srl-pointer", learner="liblinear")
        assert [parsed.frames for parsed in parser.pipe([copula, greeting])] == [copula.frames, []]

    def test_progress_shows_corpus_size_then_remaining_time(self, capsys, monkeypatch):
        clock = SimpleNamespace(monotonic=count(step=20).__next__)
        monkeypatch.setattr("transparse.core.progress.time", clock)
        transparse.train(
            read_corpus(RO_TRAIN)[:30],
            system="arc-eager",
            learner="perceptron",
            epochs=2,
            verbose=True,
        )
        stderr = capsys.readouterr().err
        assert re.match(r"(?s)[^%]* 30 sentences.* labels\..*\d+% in .*, about .* left", stderr)
