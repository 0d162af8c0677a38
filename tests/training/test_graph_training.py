"""Training `graph-pointer` with each learner, alone and after a tree, and using its models."""

import json

import pytest
import spacy
from spacy.tokens import Doc
from udtools import Validator

import transparse
from tests.graph_corpora import read_enhanced_corpus, read_sdp_corpus
from tests.support import RO_TEST, RO_TRAIN, SMALL_NETWORK, blank_columns
from transparse import OptionError

pytestmark = pytest.mark.usefixtures("in_process_solver")

TRAIN, TEST = read_enhanced_corpus(RO_TRAIN), read_enhanced_corpus(RO_TEST)
UNPARSED = [blank_columns(sentence, "head", "deprel", "deps") for sentence in TEST]
PIPELINE = {"system": ["arc-eager", "graph-pointer"], "tagger_folds": 2, "threads": 1}
NETWORK = SMALL_NETWORK | {"learner": "pointer", "epochs": 2, "device": "cpu"}


@pytest.fixture
def pipeline(shared_model_directory):
    path = shared_model_directory / "graph-pipeline.model"
    if not path.exists():
        transparse.train(TRAIN, dev=TEST, **PIPELINE).save(path)
    return transparse.load(path)


def validate_file(path):
    """Return the classes of the UD validator's errors of levels 1 and 2."""
    validator = Validator(lang="ud", level=2, output=None, max_store=0)
    with path.open(encoding="utf-8") as stream:
        return set(validator.validate_file_handle(stream).error_tracker)


def test_graph_stage_enhances_the_tree(pipeline):
    parsed = list(pipeline.pipe(UNPARSED))
    assert parsed == list(pipeline.pipe(TEST))
    scores, copies = transparse.evaluate(TEST, parsed), pipeline.stages[0].pipe(TEST)
    assert scores["elas"] == pipeline.info()["dev_scores"]["elas"]
    assert scores["elas"] > transparse.evaluate(TEST, copies)["elas"]
    assert pipeline.info()["options"]["features"] == "graphs"


def test_dev_scores_from_running_text_include_elas(capsys):
    parser = transparse.train(TRAIN[:8], dev=TEST[:3], with_tagger=True, verbose=True, **PIPELINE)
    assert f"elas {parser.metadata.text_dev_scores['elas']:.2f}" in capsys.readouterr().err


def test_fixed_trees_are_enhanced(pipeline):
    trees = [blank_columns(sentence, "deps") for sentence in TEST]
    scores = transparse.evaluate(TEST, pipeline.pipe(trees, keep_arcs=True))
    assert scores["las_full"] == 100
    assert scores["elas"] > 85


def test_output_is_valid(pipeline, cli, tmp_path):
    transparse.write(TEST, "input")
    pipeline.save("model")
    result = cli("parse", "model", "input", "--confidence", "--beam", 2, "-o", "output")
    assert "Replaced" not in result.stderr
    assert validate_file(tmp_path / "input") == validate_file(tmp_path / "output") == set()
    assert "DEPS" in cli("parse", "model", "input", "--to", "conllx").stderr


def test_confidence_is_lower_for_wrong_arcs(pipeline):
    confidences = {True: [], False: []}
    for gold, parsed in zip(TEST, pipeline.pipe(TEST, confidence=True), strict=True):
        for arc in parsed.graph:
            confidences[arc._replace(confidence=None) in gold.graph].append(arc.confidence)
    correct, wrong = (sum(values) / len(values) for values in confidences.values())
    assert correct > wrong + 0.02


def test_k_best_graphs_are_distinct(pipeline, tmp_path):
    transparse.write_k_best([pipeline.k_best(UNPARSED[0], 4)], tmp_path / "best.jsonl")
    analyses = json.loads((tmp_path / "best.jsonl").read_text("utf-8"))["analyses"]
    assert len({json.dumps(analysis["graph"]) for analysis in analyses}) == 4


def test_errors_of_graphs_are_analyzed(pipeline):
    parsed = list(pipeline.pipe(TEST))
    scores, analysis = transparse.evaluate(TEST, parsed), transparse.analyze(TEST, parsed)
    assert analysis["by_label"].keys() >= {"obl:pe", "root"}
    comparison = transparse.compare(TEST, parsed, TEST, only="graphs")
    assert {name: result["first"] for name, result in comparison.items()} == {
        name: scores[name] for name in ("elas", "eulas")
    }


def test_spacy_doc_gets_the_graph(pipeline, tmp_path):
    pipeline.save(tmp_path / "model")
    nlp, sentence = spacy.blank("xx"), TEST[0]
    nlp.add_pipe("transparse", config={"model": str(tmp_path / "model")})
    names = {"words": "form", "lemmas": "lemma", "pos": "upos", "tags": "xpos", "morphs": "feats"}
    columns = {key: list(sentence.column(name)) for key, name in names.items()}
    doc = nlp(Doc(nlp.vocab, sent_starts=[word.id == 1 for word in sentence], **columns))
    assert [tuple(arc.values()) for arc in doc._.graph] == [
        (head - 1 if head else None, word - 1, label)
        for head, word, label, _ in pipeline.parse(sentence).graph
    ]


def test_tree_must_precede_graph(pipeline):
    with pytest.raises(OptionError, match="arc-eager must come before graph-pointer"):
        transparse.train(TRAIN, system=["graph-pointer", "arc-eager"])
    graph_parser = transparse.Parser(pipeline.system, pipeline.scorer)
    with pytest.raises(OptionError, match="trees must come first"):
        transparse.Chain(graph_parser, pipeline.stages[0])


@pytest.mark.parametrize("learner", ["liblinear", "svm", "perceptron", "pointer"])
def test_each_learner_learns_sdp_graphs(learner, tmp_path):
    corpus = sorted(read_sdp_corpus(RO_TEST), key=len)[:6]
    options = {"pointer": NETWORK | {"epochs": 30}, "perceptron": {"epochs": 4, "beam": 2}}
    options = {"learner": learner, "threads": 1} | options.get(learner, {})
    transparse.train(corpus * 2, dev=corpus, system="graph-pointer", **options).save(tmp_path / "m")
    parser = transparse.load(tmp_path / "m")
    parsed = parser.pipe(sentence.with_graph([]) for sentence in corpus)
    score = transparse.evaluate(corpus, parsed)["labeled_f1"]
    assert score == parser.info()["dev_scores"]["labeled_f1"] > 40


def test_bundled_sample_has_graphs(cli):
    result = cli("train", "--system", "graph-pointer", "--learner", "liblinear", "--rivals", 0)
    assert result.exit_code == 0
    assert "obl:[case]" in transparse.read_model_info("graph-pointer.model")["labels"]


def test_network_reads_the_predicted_tree():
    systems = ["tree-pointer", "graph-pointer"]
    parser = transparse.train(TRAIN[:20], dev=TEST[:3], system=systems, threads=1, **NETWORK)
    assert list(parser.pipe(UNPARSED)) == list(parser.pipe(TEST))
    configuration = transparse.Configuration(parser.system, TEST[0])
    assert list(configuration.sequences["Parent"]) == TEST[0].heads()[:1]
    alone = transparse.fit_system(TEST, system="graph-pointer")
    assert not transparse.Configuration(alone, TEST[0]).sequences["Parent"]
