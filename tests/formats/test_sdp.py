"""SDP 2014 and 2015."""

import json
import re
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings

import transparse
from tests.formats.support import mutate_texts
from tests.graph_corpora import GAPPING, SDP_2014, SDP_2015, SDP_ARCS
from tests.support import read_corpus
from transparse import GraphArc, InputError

VERSIONS = {"2014": SDP_2014, "2015": SDP_2015}
INPUT_FILES = {
    f"{version}-input": re.sub(r"\t[+-]\t[+-].*", "", text) for version, text in VERSIONS.items()
}


@pytest.mark.parametrize("format", [None, "sdp"])
@pytest.mark.parametrize("name", VERSIONS | INPUT_FILES)
def test_round_trip_is_exact(name, format, write_file, tmp_path):
    text = (VERSIONS | INPUT_FILES)[name]
    sentences = list(transparse.read(write_file(text), format=format))
    assert [sentence.format for sentence in sentences] == ["sdp"] * 2
    assert [sentence.has_graph for sentence in sentences] == [name in VERSIONS] * 2
    transparse.write(sentences, tmp_path / "output", format=format)
    assert (tmp_path / "output").read_text() == text


@pytest.mark.parametrize("version", VERSIONS)
def test_graph_has_arcs_and_tops(version, write_file, tmp_path):
    first, second = read_corpus(write_file(VERSIONS[version]))
    assert (first.graph, second.graph) == ([GraphArc(*arc) for arc in SDP_ARCS], [])
    assert first.metadata["sent_id"] == "20001001"
    assert first.with_graph([]).with_graph(SDP_ARCS[::-1]) == first
    first, second = read_corpus(write_file(INPUT_FILES[f"{version}-input"]))
    transparse.write([first.with_graph(SDP_ARCS), second.with_graph([])], tmp_path / "output")
    assert (tmp_path / "output").read_text() == re.sub(r"\w:[\w-]+", "_", VERSIONS[version])


def test_header_is_written_once_before_any_sentence(write_file, tmp_path):
    sentences = read_corpus(write_file(SDP_2015 * 2))
    transparse.write(sentences[::-1], tmp_path / "output")
    text = (tmp_path / "output").read_text()
    assert text.startswith("#SDP 2015\n#20001002\n")
    assert text.count("SDP") == 1
    assert read_corpus(write_file(SDP_2015.removeprefix("#SDP 2015\n"))) == sentences[:2]


def test_versions_are_not_mixed_in_one_file(write_file, tmp_path):
    sentences = [item for text in VERSIONS.values() for item in read_corpus(write_file(text))]
    with pytest.raises(InputError, match="can't mix SDP 2014 and SDP 2015"):
        transparse.write(sentences, tmp_path / "output")


def test_conversion_to_conllu_and_back_loses_nothing(write_file, tmp_path):
    assert not transparse.convert_file(write_file(SDP_2015), tmp_path / "ud", to="conllu").lost
    lines = (tmp_path / "ud").read_text().splitlines()
    assert lines[0] == "# sent_id = 20001001"
    assert lines[1].split("\t")[8:] == ["2:ARG1|4:ARG1", "Frame=n:x"]
    assert not transparse.convert_file(tmp_path / "ud", tmp_path / "sdp", to="sdp").lost
    assert (tmp_path / "sdp").read_text() == SDP_2015


@pytest.mark.parametrize("version", VERSIONS)
def test_added_tree_is_written_or_reported(version, write_file, tmp_path):
    parsed = [
        sentence.with_tree(range(len(sentence)), ["dep"] * len(sentence))
        for sentence in read_corpus(write_file(VERSIONS[version]))
    ]
    transparse.write(parsed, tmp_path / "default")
    written = read_corpus(tmp_path / "default")
    assert (written[0].heads(), written[0].graph) == (parsed[0].heads(), parsed[0].graph)
    with pytest.warns(transparse.formats.ConversionWarning, match="HEAD"):
        transparse.write(parsed, tmp_path / "sdp", format="sdp")
    assert (tmp_path / "sdp").read_text() == VERSIONS[version]


def test_conversion_counts_lost_arcs(write_file, tmp_path):
    lost = transparse.convert_file(write_file(SDP_2015), tmp_path / "x", to="conllx").lost
    assert lost == {"the graph": 3, "FRAME": 3, "comments": 2}
    lost = transparse.convert_file(write_file(GAPPING), tmp_path / "sdp", to="sdp").lost
    assert (lost["DEPS"], lost["empty nodes"]) == (3, 1)


def test_json_lines_have_graph_and_frames(write_file, tmp_path):
    assert not transparse.convert_file(write_file(SDP_2015), tmp_path / "output.jsonl").lost
    first, second = map(json.loads, (tmp_path / "output.jsonl").read_text().splitlines())
    assert [tuple(arc.values()) for arc in first["graph"]] == SDP_ARCS
    assert (first["sent_id"], first["sdp_frames"][0], second["graph"]) == ("20001001", "n:x", [])


def test_labels_are_renamed(write_file):
    first, _ = transparse.rename(read_corpus(write_file(SDP_2014)), {"deprel": {"ARG1": "A"}})
    assert [arc.label for arc in first.graph] == ["A", "A", "root", "ARG2"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SDP_2015.replace("TO\t-", "TO\tY"), r":5 .*TOP is 'Y'; expected \+ or -"),
        (SDP_2015.replace("TO\t-\t-", "TO\t-\t+"), r":3 .*in 3 rows, .* after FRAME is 2"),
        (SDP_2014.replace("TO\t-\t-", "TO\t-\t+"), r":2 .*in 3 rows, .* after PRED is 2"),
        (SDP_2015.replace("ARG2\t_", "ARG2"), ":6: 8 columns, but this sentence has 9"),
    ],
)
def test_malformed_graph_is_reported_with_its_line(text, message, write_file):
    with pytest.raises(InputError, match=message):
        read_corpus(write_file(text))


@settings(max_examples=50, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(text=mutate_texts([*VERSIONS.values(), *INPUT_FILES.values()]))
def test_mutated_file_is_rejected_or_written_back(text, write_file, tmp_path):
    sentences = []
    with suppress(InputError):
        sentences = list(filter(len, transparse.read(write_file(text), format="sdp")))
    transparse.write(sentences, tmp_path / "output", overwrite=True)
    written = transparse.read(tmp_path / "output", format="sdp")
    assert [item.to_dict() for item in written] == [item.to_dict() for item in sentences]
