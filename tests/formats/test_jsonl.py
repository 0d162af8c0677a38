import gzip
import json

import transparse
from tests.support import EN_TEST, convert_to_tabs, read_corpus
from transparse import Frame, Role, Sentence


def test_record_structure(tmp_path):
    sentence = Sentence.from_words(["the", "c\u2028t", "sat"]).with_frames(
        [Frame(3, "sit.01", [Role(2, "A1")])]
    )
    parsed = sentence.with_tree([2, 3, 0], ["det", "nsubj", "root"])
    transparse.write([sentence, parsed], tmp_path / "out.jsonl.gz")
    text = gzip.decompress((tmp_path / "out.jsonl.gz").read_bytes()).decode()
    first, second = map(json.loads, text.splitlines())
    role = {"label": "A1", "argument": 2, "form": "c\u2028t"}
    frame = {"predicate": 3, "form": "sat", "roleset": "sit.01", "sense": "01", "roles": [role]}
    assert first == {"words": ["the", "c\u2028t", "sat"], "frames": [frame]}
    assert second["heads"] == [2, 3, 0]
    assert second["frames"][0]["roles"] == [role | {"span": [1, 2], "phrase": "the c\u2028t"}]


def test_parse_and_convert_write_jsonl(cli, get_trained_model, working_directory):
    model = get_trained_model("roles")
    assert cli("parse", model.path, EN_TEST, "--to", "jsonl", "-o", "parsed").exit_code == 0
    assert cli("convert", EN_TEST, "--to", "jsonl", "-o", "gold").exit_code == 0
    for name, sentences in (
        ("parsed", model.parser.pipe(model.test)),
        ("gold", read_corpus(EN_TEST)),
    ):
        records = map(json.loads, (working_directory / name).read_text().splitlines())
        assert [[frame["roleset"] for frame in record["frames"]] for record in records] == [
            [frame.roleset for frame in sentence.frames] for sentence in sentences
        ]


def test_gold_flag_selects_conll09_tags(write_file, cli):
    path = write_file(convert_to_tabs("1 meses mes mesar n v _ _ 0 0 root root _ _"))
    for flag, expected in {"--gold": ["mes", "n"], "--predicted": ["mesar", "v"]}.items():
        record = json.loads(cli("convert", path, "--to", "jsonl", flag).stdout)
        assert record["lemma"] + record["upos"] == expected
