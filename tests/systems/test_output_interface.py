"""A new kind of output needs only one class."""

import attrs
import pytest

import transparse
from tests.support import RO_TEST, RO_TRAIN, blank_columns, read_corpus, with_columns
from transparse import Arc, OptionError, Sentence
from transparse.inference import registry
from transparse.plugin import GOLD_LABEL, LENGTH, NONE, OWN_REGISTERS, REGISTERS, System
from transparse.testing import check_system

FOCUS = (REGISTERS, OWN_REGISTERS)


@attrs.frozen(slots=False)
class Chunker(System):
    """Labels each word in MISC."""

    output_structure, target_column, metric = "chunks", "misc", "accuracy"
    predicted_columns = ("misc",)
    network_columns = ("form",)
    moves, sequences, focus, compiled = ("LABEL",), ("Input",), (("Input", 0),), False

    @classmethod
    def fit(cls, sentences, options, columns):
        labels = {label for sentence in sentences for label in sentence.column("misc")}
        system = cls(options, (tuple(sorted(labels)),))
        return system, list(map(system.get_gold_arcs, sentences))

    @classmethod
    def is_annotated(cls, sentence):
        return not sentence.is_blank("misc")

    def get_gold_arcs(self, sentence):
        return [Arc(word.id, word.id, word.misc) for word in sentence]

    def annotate(self, sentences, derivations):
        labels = (self.labels[label] for label in derivations.label)
        return [
            with_columns(sentence, misc=tuple(next(labels) for _ in sentence))
            for sentence in sentences
        ]

    @classmethod
    def score_corpus(cls, gold, predicted):
        matches = [
            gold_word.misc == word.misc
            for pair in zip(gold, predicted, strict=True)
            for gold_word, word in zip(*pair, strict=True)
        ]
        return {"accuracy": 100 * sum(matches) / len(matches)}

    @classmethod
    def create_random_sentence(cls, random, length, many_roots):
        return Sentence.from_words(["w"] * length, misc=random.choices("BI", k=length))

    def prepare(self, states, sentences):
        states[:, *FOCUS] = 1

    @staticmethod
    def is_final(c):
        return c[FOCUS] > c[LENGTH]

    @staticmethod
    def why_not(c, move):
        return ""

    @staticmethod
    def arc(c, move):
        return c[FOCUS], c[FOCUS], 0

    @staticmethod
    def apply(c, move, label):
        c[FOCUS] += 1

    @staticmethod
    def oracle(c, gold):
        return 0, gold[c[FOCUS] - 1, GOLD_LABEL]

    @staticmethod
    def address(c, sequence, k):
        return c[FOCUS] + k if c[FOCUS] + k <= c[LENGTH] else NONE


def read_chunks(path):
    return [
        with_columns(sentence, misc=tuple("B" if word.upos == "ADP" else "I" for word in sentence))
        for sentence in read_corpus(path)[:40]
    ]


@pytest.fixture(autouse=True)
def register_chunker(monkeypatch):
    monkeypatch.setattr(registry.SYSTEMS, "registered_plugins", {})
    transparse.register_system("chunker", Chunker)


def test_new_output_passes_check_system():
    check_system("chunker")


def test_new_output_is_derived():
    corpus = read_chunks(RO_TEST)
    derivations = list(transparse.derive(corpus, system="chunker"))
    assert [derivation.rebuilt for derivation in derivations] == corpus
    assert all(derivation.is_exact for derivation in derivations)
    assert not derivations[0].system.is_exact_match(corpus[0], blank_columns(corpus[0], "misc"))


def test_new_output_is_trained_saved_and_predicted(write_file, tmp_path, in_process_solver):
    train, test = read_chunks(RO_TRAIN), read_chunks(RO_TEST)
    features = write_file("InputColumn(UPOS, Input[0])")
    transparse.train(train, dev=test, system="chunker", features=features).save(tmp_path / "m")
    parser = transparse.load(tmp_path / "m")
    assert parser.info()["dev_scores"] == {"accuracy": 100}
    inputs = list(map(parser.system.clear_predictions, test))
    assert all(sentence.is_blank("misc") for sentence in inputs)
    assert list(parser.pipe(inputs)) == test
    with pytest.raises(OptionError, match="confidence"):
        parser.parse(test[0], confidence=True)
    with pytest.raises(OptionError):
        parser.parse(test[0], keep_arcs=True)


def test_new_output_prints_its_metrics(cli):
    corpus = read_chunks(RO_TEST)
    transparse.write(corpus, "gold")
    transparse.write([with_columns(item, misc=("B",) * len(item)) for item in corpus], "predicted")
    assert cli("oracle", "--system", "chunker", "gold").stderr.split()[-2:] == [
        "accuracy",
        "100.00",
    ]
    tags = [word.upos for sentence in corpus for word in sentence]
    result = cli("evaluate", "gold", "predicted", "--system", "chunker")
    assert result.stdout.split() == ["accuracy", f"{100 * tags.count('ADP') / len(tags):.2f}"]


def test_system_without_fit_is_rejected():
    class Unfitted(Chunker):
        fit = vars(System)["fit"]

    with pytest.raises(transparse.PluginError, match="lacks fit"):
        transparse.register_system("unfitted", Unfitted)
