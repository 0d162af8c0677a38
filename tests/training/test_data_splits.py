import pytest

import transparse
from tests.support import RO_TRAIN, create_sentence, read_corpus


def test_split_is_proportional_ordered_and_seeded():
    sentences = list(map(create_sentence, range(1, 101)))
    parts = [list(map(len, part)) for part in transparse.split(sentences, [7, 2, 1])]
    assert list(map(len, parts)) == [70, 20, 10]
    assert sorted(length for part in parts for length in part) == list(range(1, 101))
    assert parts == list(map(sorted, parts))
    assert transparse.split(sentences, seed=5) == transparse.split(sentences, seed=5)
    assert transparse.split(sentences, seed=5) != transparse.split(sentences, seed=6)
    with pytest.raises(transparse.InputError, match="too few"):
        transparse.split(sentences[:2])


def test_split_command_writes_only_new_files(cli):
    command = "split", RO_TRAIN, "-o", "data", "--parts", "train=9,test=1", "--seed", 3
    assert cli(*command).exit_code == 0
    written = [read_corpus(f"data/{name}.conllu") for name in ("train", "test")]
    assert written == transparse.split(read_corpus(RO_TRAIN), [9, 1], seed=3)
    assert "exists" in cli(*command).stderr
    for parts in ("a=1,a=2", "../a=1", "a", "a=0,b=1", "a=nan"):
        assert cli("split", RO_TRAIN, "-o", "other", "--parts", parts).exit_code == 2


def test_split_to_files_returns_sentence_counts(tmp_path):
    sentences = read_corpus(RO_TRAIN)[:10]
    counts = transparse.split_to_files(sentences, tmp_path / "new", {"a": 4, "b": 1})
    assert counts == {tmp_path / "new/a.conllu": 8, tmp_path / "new/b.conllu": 2}
    assert list(map(read_corpus, counts)) == transparse.split(sentences, [4, 1])


def test_conllu_plus_parts_keep_the_column_header(cli, write_file):
    text = "# global.columns = ID FORM HEAD DEPREL\n" + "1\ta\t0\troot\n\n" * 10
    cli("split", write_file(text), "-o", "data")
    for name in ("train", "dev", "test"):
        assert read_corpus(f"data/{name}.conllup")[0].heads() == [0]
