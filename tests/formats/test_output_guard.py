"""The output guard, through every command and function that writes."""

import gzip
import shutil
import sys
from pathlib import Path

import pytest

import transparse
from tests.models_v1 import get_model_path
from tests.support import EN_TEST, RO_TEST, blank_columns, convert_to_tabs, read_corpus
from transparse import OutputError
from transparse.cli import commands
from transparse.formats import Conversion
from transparse.formats.content_type import ContentType
from transparse.formats.output_guard import check_output_path
from transparse.training.feature_selection.selection import Selection

UNPARSED = convert_to_tabs(
    "# sent_id = 1\n1 Ana Ana PROPN _ _ _ _ _ Gloss=Ann\n2 are avea VERB _ _ _ _ _ _"
)


@pytest.fixture(autouse=True)
def input_files(working_directory):
    shutil.copy(get_model_path("liblinear"), "model")
    shutil.copy(get_model_path("linear-roles"), "roles.model")
    shutil.copy(get_model_path("tagged"), "tagged.model")
    shutil.copy(RO_TEST, "gold")
    shutil.copy(EN_TEST, "gold.txt")
    Path("gold.gz").write_bytes(gzip.compress(RO_TEST.read_bytes()))
    Path("hard").hardlink_to("gold")
    Path("soft").symlink_to("gold")
    Path("empty").touch()
    Path("text").write_text("Ana are mere. Ion are pere.\n")
    Path("list").write_text("etc.\n")
    Path("config").write_text("seed = 2\n")
    Path("vectors").write_text("Ana 0.5 0.25\n")
    Path("selection").write_text("# Selected by transparse\nInputColumn(UPOS, Input[0])\n")
    Path("map").write_text('[upos]\nNOUN = "N"\n')
    transparse.write(
        [blank_columns(sentence, "head", "deprel") for sentence in read_corpus(RO_TEST)], "unparsed"
    )


def read_files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        *((f"parse model gold -o {name}", "drop HEAD") for name in ("gold", "hard", "soft")),
        ("parse model gold.gz -o gold.gz", "drop HEAD"),
        ("parse model gold -o gold --cluster local", "drop HEAD"),
        ("parse roles.model gold.txt -o gold.txt", "predicates, roles"),
        ("parse model unparsed --to conllx -o unparsed", "comments"),
        ("parse model unparsed --to jsonl -o unparsed", "can't be read back"),
        ("parse model unparsed --k-best 2 -o unparsed", "can't be read back"),
        ("parse model gold -o roles.model", "is a model"),
        ("rank model gold -o gold", "drop HEAD"),
        ("rank model unparsed --top 2 -o unparsed", "only 2 of its sentences"),
        ("rank model gold -o model", "is a model"),
        ("convert gold --to conllx -o gold", "comments"),
        ("convert gold --to jsonl -o gold", "can't be read back"),
        ("convert gold --map map -o gold", "drop UPOS"),
        ("convert gold --map map -o map", "is an input"),
        *(
            (f"{command} tagged.model text --format text --exceptions list -o list", "replace it")
            for command in ("parse", "rank", "explain")
        ),
        ("select-features gold --features selection -o selection", "replace it"),
        ("select-features gold --candidates selection -o selection", "replace it"),
        ("train --system swap gold --features selection -o selection", "is a feature selection"),
        ("train --system swap gold --config config -o config", "is not a model"),
        ("train --system tree-pointer gold --vectors vectors -o vectors", "is not a model"),
        ("convert gold.txt --to conllu -o gold.txt", "roles"),
        *((f"convert empty --to {to} -o gold.gz", "no sentences") for to in ("up", "dga", "jsonl")),
        ("evaluate gold.txt gold.txt --report gold.txt", "is a corpus"),
        ("evaluate gold gold --report model", "is a model"),
        ("show gold.txt -o gold.txt", "is a corpus"),
        ("show gold -o gold.gz --to text", "is a corpus"),
        ("explain model gold -n 1 -o gold.txt", "is a corpus"),
        ("explain tagged.model text --format text -o text", "is an input"),
        ("oracle --system swap gold -n 1 --html gold.txt", "is a corpus"),
        ("calibrate model gold -o gold", "is a corpus"),
        ("select-features gold -o gold", "is a corpus"),
        ("select-features gold -o new --journal model", "is a model"),
    ],
)
def test_loss_is_rejected_before_parsing(cli, monkeypatch, command, expected):
    def fail(*arguments, **options):
        pytest.fail("the work started")

    monkeypatch.setattr("transparse.inference.pipeline.Stage.create_decoder", fail)
    monkeypatch.setattr(transparse.Derivation, "__init__", fail)
    monkeypatch.setattr("transparse.training.linear.process_pool.ProcessPool.run", fail)
    original_files, result = read_files(), cli(*command.split())
    assert (result.exit_code, read_files() == original_files) == (1, True)
    assert expected in result.stderr
    assert "--overwrite" in result.stderr


@pytest.mark.parametrize(
    "command",
    [
        "parse model gold -o gold",
        "parse model empty -o gold",
        "rank model gold --top 1 -o gold",
        "convert gold --to jsonl -o gold",
        "evaluate gold gold --report gold",
        "show gold --to text -o gold",
        "explain model gold -n 1 -o gold",
        "oracle --system arc-eager gold -n 1 --html gold",
        "calibrate model gold -o gold",
    ],
)
def test_overwrite_bypasses_the_guard(cli, command):
    assert cli(*command.split()).exit_code == 1
    assert Path("gold").read_bytes() == RO_TEST.read_bytes()
    assert cli(*command.split(), "--overwrite").exit_code == 0
    assert Path("gold").read_bytes() != RO_TEST.read_bytes()


def test_writing_commands_have_overwrite_option():
    names = {
        name
        for name, command in commands.commands.items()
        if all(parameter.name != "overwrite" for parameter in command.params)
    }
    assert names == {"info", "list", "fetch", "compile"}


@pytest.mark.parametrize(
    "command",
    [
        "parse model unparsed --confidence",
        "parse model gold --keep-arcs --confidence",
        "parse tagged.model text --format text",
        "rank model unparsed",
        "rank tagged.model text --format text",
        "convert gold --to up",
        "convert gold.txt --to conll09",
    ],
)
def test_lossless_in_place_output_is_allowed(cli, command):
    arguments = command.split()
    path = arguments[1 if arguments[0] == "convert" else 2]
    expected = cli(*arguments).stdout_bytes
    assert cli(*arguments, "-o", path).exit_code == 0
    assert Path(path).read_bytes() == expected


def test_given_predicates_are_not_a_loss(cli):
    lines = EN_TEST.read_text().split("\n")
    Path("blind").write_text("\n".join("\t".join(line.split("\t")[:13]) for line in lines))
    command = "parse", "roles.model", "blind", "-o", "blind"
    assert "FILLPRED" in cli(*command).stderr
    assert cli(*command, "--given-predicates").exit_code == 0


def test_complete_output_is_checked(cli):
    """With --keep-arcs, no loss is predicted, and the enhanced graph is still replaced."""
    text = convert_to_tabs(
        "1 Ana Ana PROPN _ _ 2 nsubj 2:nsubj|2:obj _\n2 are a VERB _ _ 0 _ 0:root _"
    )
    Path("enhanced").write_text(text)
    assert "drop DEPS" in cli("parse", "model", "enhanced", "--keep-arcs", "-o", "enhanced").stderr
    assert Path("enhanced").read_text() == text


def test_redirected_standard_input_is_an_input(monkeypatch):
    with Path("gold").open() as stream:
        monkeypatch.setattr(sys, "stdin", stream)
        with pytest.raises(OutputError, match="drop HEAD"):
            transparse.parse_files("model", "-", "gold")
        with pytest.raises(OutputError, match="drop DEPREL"):
            transparse.write(
                (blank_columns(sentence, "deprel") for sentence in transparse.read("-")), "gold"
            )


def test_previous_output_is_replaced(cli):
    for command in ("parse model gold", "convert gold --to jsonl", "rank model gold --top 1") * 2:
        assert cli(*command.split(), "-o", "out").exit_code == 0
    for suffix in ("txt", "svg", "html") * 2:
        assert cli("show", "gold.txt", "-o", f"out.{suffix}").exit_code == 0


def test_write_stops_at_the_first_changed_sentence():
    sentences = iter([blank_columns(sentence, "head") for sentence in read_corpus("gold")])
    with pytest.raises(OutputError, match="drop HEAD at gold:"):
        transparse.write(sentences, "gold")
    assert len(list(sentences)) == len(read_corpus("gold")) - 1


def test_write_in_place_must_keep_every_sentence_in_any_order():
    sentences = read_corpus("gold")
    for subset in (
        sentences[1:],
        sentences[:-1],
        [*sentences[1:], blank_columns(sentences[0], "lemma")],
    ):
        with pytest.raises(OutputError, match="is an input"):
            transparse.write(subset, "gold")
    extended = [*read_corpus("unparsed"), *reversed(sentences)]
    transparse.write(extended, "gold")
    assert read_corpus("gold") == extended


def test_parsing_in_place_from_python():
    parser = transparse.load("model")
    with pytest.raises(OutputError, match="is an input"):
        transparse.write(parser.pipe(transparse.read("gold"), threads=1), "gold")
    with pytest.raises(OutputError, match="is an input"):
        transparse.write_k_best(parser.pipe_k_best(read_corpus("unparsed")[:1], 2), "unparsed")
    transparse.write(parser.pipe(transparse.read("unparsed"), threads=1), "unparsed")
    assert all(sentence.has_tree for sentence in read_corpus("unparsed"))


WRITERS = {
    "empty": lambda sentences, path, **options: transparse.write([], path, **options),
    "k-best": lambda sentences, path, **options: transparse.write_k_best([], path, **options),
    "conversion": lambda sentences, path, **options: Conversion("up").write([], path, **options),
    "drawing": lambda sentences, path, **options: transparse.draw(sentences).save(
        path, to="svg", **options
    ),
    "report": lambda sentences, path, **options: transparse.report(
        sentences, sentences, path, **options
    ),
    "explanation": lambda sentences, path, **options: transparse.Explanation([], []).save(
        path, **options
    ),
    "selection": lambda sentences, path, **options: Selection("", 1, 2).save(path, **options),
    "model": lambda sentences, path, **options: transparse.load(get_model_path("svm")).save(
        path, **options
    ),
}


@pytest.mark.parametrize(
    ("name", "path"),
    [
        (name, path)
        for name in WRITERS
        for path in ("model", "gold.txt", "gold.gz")
        if not name == path == "model"
    ],
)
def test_python_writers_use_guard(name, path):
    sentences, original_bytes = read_corpus(RO_TEST)[:2], Path(path).read_bytes()
    with pytest.raises(OutputError, match="overwrite=True"):
        WRITERS[name](sentences, path)
    assert Path(path).read_bytes() == original_bytes
    WRITERS[name](sentences, path, overwrite=True)
    assert Path(path).read_bytes() != original_bytes


def test_write_does_not_replace_a_model():
    with pytest.raises(OutputError, match="is a model"):
        transparse.write(read_corpus("gold"), "model")


@pytest.mark.parametrize(
    "content",
    [
        b"1\tbroken\n" + RO_TEST.read_bytes(),
        UNPARSED.encode("utf-16"),
        UNPARSED.replace("\t", " ").replace("Ana", "Ané").encode("latin-1"),
        b"Ana\tPROPN\t2\tnsubj\nare\tVERB\t0\troot\n",
        b"<DGAdoc><s><tok><orth>Ana</orth></tok></s></DGAdoc>",
    ],
    ids=["damaged", "utf-16", "latin-1", "malt-tab", "dga"],
)
def test_corpus_is_detected_by_content(content):
    Path("page.html").write_bytes(content)
    with pytest.raises(OutputError, match="is a corpus"):
        check_output_path("page.html", ContentType.VISUALIZATION)


def test_directory_outputs_need_overwrite_for_other_files(cli):
    Path("out").mkdir()
    for command, name in (("parse model gold", "gold"), ("split gold", "dev.conllu")):
        target = Path(shutil.copy("gold.txt", f"out/{name}"))
        assert "--overwrite" in cli(*command.split(), "-o", "out").stderr
        assert target.read_bytes() == EN_TEST.read_bytes()
        assert cli(*command.split(), "-o", "out", "--overwrite").exit_code == 0
        assert read_corpus(target)[0].format == "conllu"
    Path("gold").write_bytes(b"")
    assert "has no sentences" in cli("parse", "model", "gold", "-o", "out").stderr


@pytest.mark.parametrize(
    ("inputs", "options", "expected"),
    [
        (["x.conllu", "y.conllu.gz", "z.2019"], {"to": "jsonl"}, "x.jsonl y.jsonl.gz z.2019.jsonl"),
        (["x.conllu"], {"k_best": 2}, "x.jsonl"),
        (["x.conllu"], {"to": "dga"}, "x.xml"),
        (["x.conllu", "x.txt"], {"to": "conll09"}, "x.conllu.conll09 x.txt.conll09"),
        (["x.txt"], {}, "x.txt"),
        (["x.txt"], {"format": "text"}, "x.conllu"),
    ],
)
def test_directory_outputs_have_the_extension_of_their_format(inputs, options, expected):
    for name in inputs:
        Path(name).write_text("Ana are mere." if "format" in options else UNPARSED)
    first, second = (
        transparse.parse_files("tagged.model", inputs, "out/", threads=1, **options)
        for _ in range(2)
    )
    assert first.written == second.skipped == [Path("out", name) for name in expected.split()]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    "content",
    [
        "Otters\tNNS\t2\nAna\tN\t2\tS\nare\tV\t0\tR\n",
        "Ana\tN\nare\n\nIon\tN\textra\n",
        "Otters NNS 2\nAna N 2 S\nare V 0 R\n",
        "1 Ana _ N _ _ 2 S _ _\n2 are _ V _ _ 0 R _\n",
        '<?xml version="1.0"?>\n<DGAdoc>\n<s><tok><orth>Ana</orth>',
    ],
)
def test_drawing_does_not_replace_a_damaged_corpus(cli, content, encoding):
    Path("damaged").write_text(content, encoding)
    assert "is a corpus" in cli("show", "gold", "--to", "text", "-o", "damaged").stderr
    assert Path("damaged").read_text(encoding) == content


@pytest.mark.parametrize("corpus", ["gold", "gold.txt"])
@pytest.mark.parametrize("to", ["text", "svg", "html"])
def test_drawing_is_not_detected_as_a_corpus(cli, corpus, to):
    for _ in range(2):
        assert cli("show", corpus, "--to", to, "-o", "drawing").exit_code == 0


def test_input_directory_is_annotated_in_place():
    Path("inputs").mkdir()
    shutil.copy("unparsed", "inputs/a.conllu")
    transparse.parse_files("model", "unparsed", "expected")
    for _ in range(2):
        transparse.parse_files("model", "inputs/*", "inputs/")
        assert Path("inputs/a.conllu").read_bytes() == Path("expected").read_bytes()


def test_fully_fixed_tree_keeps_its_enhanced_graph(cli):
    fixed = convert_to_tabs(
        "1 Ana Ana PROPN Np _ 2 nsubj 2:nsubj|2:obl _\n2 are avea VERB Vmip3s _ 0 root 0:root _"
    )
    Path("enhanced").write_text(fixed)
    result = cli("parse", "tagged.model", "enhanced", "--keep-arcs")
    assert "2:nsubj|2:obl" in result.stdout
    assert "enhanced" not in result.stderr
    Path("enhanced").write_text(fixed.replace("\tnsubj", "\t_"))
    result = cli("parse", "tagged.model", "enhanced", "--keep-arcs")
    assert "2:nsubj|2:obl" not in result.stdout
    assert "Replaced the input's enhanced graphs" in result.stderr


def test_file_functions_return_their_summaries():
    ranking = transparse.rank_file("model", "unparsed", "ranked", top=2)
    assert len(ranking) == len(read_corpus("unparsed"))
    assert [sentence.text for sentence in read_corpus("ranked")] == [
        ranked.sentence.text for ranked in ranking[:2]
    ]
    result = transparse.convert_file("gold", "out", to="conllx", names={"upos": {"absent": "X"}})
    assert result.unmatched_keys == {"upos": ["absent"]}
    assert result.lost["comments"] == sum(
        line.startswith("#") for line in Path("gold").read_text().splitlines()
    )
