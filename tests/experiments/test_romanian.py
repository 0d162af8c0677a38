from click.testing import CliRunner

import transparse
from experiments.romanian.__main__ import main
from tests.support import EN_TEST, RO_TRAIN, read_corpus


def test_dga_directory_gives_three_tables(working_directory, in_process_solver):
    sentences = read_corpus(RO_TRAIN)[:60]
    for index in range(3):
        transparse.write(sentences[index::3], f"t{index}.xml", format="dga")
    result = CliRunner(catch_exceptions=False).invoke(main, [".", "--solver", "liblinear"])
    _, accuracy, _, tags, _, lengths = (part.splitlines() for part in result.stdout.split("\n\n"))
    assert [line.split()[1] for line in accuracy[2:]] == ["Default", "Romanian"]
    assert lengths[2].startswith("| ROOT |")
    _, test = transparse.split(transparse.read("."), [9, 1])
    assert sum(int(line.split("|")[2]) for line in tags[2:]) == sum(map(len, test))


def test_split_treebank_may_contain_roles_and_plain_text(working_directory, in_process_solver):
    for split in ("train", "test"):
        transparse.write(read_corpus(EN_TEST)[:10], f"en-ud-{split}.conll09")
        (working_directory / f"en-ud-{split}.txt").write_text("Just the text.")
    assert "Table 4" in CliRunner(catch_exceptions=False).invoke(main, ["."]).stdout
