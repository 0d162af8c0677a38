"""The corpora that a model records, and its card."""

import re
import zipfile
from pathlib import Path

import attrs
import pytest
from huggingface_hub import ModelCard
from markdown_it import MarkdownIt

import transparse
from tests.formats.test_treebanks import create_zip
from tests.support import RO_TEST, RO_TRAIN, read_corpus
from transparse import OptionError


@pytest.fixture
def train_on_treebank(cache_directory, working_directory, in_process_solver):
    """A function that caches `ud:Old_Toy-X1` with the given files, and trains `model` on it."""

    def train_model(files, local_sentences=()):
        archive = cache_directory / "ud" / "UD_Old_Toy-X1-r2.19.zip"
        archive.parent.mkdir(parents=True)
        archive.write_bytes(create_zip({"ro_x1-ud-train.conllu": RO_TEST.read_bytes(), **files}))
        sentences = [*read_corpus("ud:Old_Toy-X1"), *local_sentences]
        transparse.train(sentences, system="arc-eager").save("model")
        return transparse.create_model_card(Path("model").resolve())

    return train_model


def test_card_has_the_corpus_and_its_licence(train_on_treebank):
    card = ModelCard(train_on_treebank({"README.md": "License: CC BY-NC-SA 4.0\n"}))
    assert transparse.read_model_info("model")["corpora"] == {
        "ud:Old_Toy-X1@2.19": "CC BY-NC-SA 4.0"
    }
    assert (card.data.language, card.data.library_name) == (["ro"], "transparse")
    assert "| ud:Old_Toy-X1@2.19 | CC BY-NC-SA 4.0 |" in card.text
    assert "The input needs the columns form" not in card.text
    assert "does not record" not in card.text


def test_model_and_card_have_no_local_path(train_on_treebank, tmp_path):
    card = train_on_treebank({"LICENSE.txt": "text"}, read_corpus(RO_TRAIN)[:5])
    assert "licence of some of its training data" in card
    for text in (card, zipfile.ZipFile("model").read("model.json").decode()):
        assert "LICENSE.txt" in text
        assert not any(name in text for name in (tmp_path.name, RO_TRAIN.name))


def test_card_of_a_pipeline_has_its_scores_and_a_working_example(
    cli, tagged_model_path, working_directory
):
    card = cli("info", tagged_model_path, "--card", "--repository", "owner/name").stdout
    assert card == transparse.create_model_card(tagged_model_path, repository="owner/name")
    for stage in transparse.read_model_info(tagged_model_path)["stages"]:
        (row,) = re.findall(rf"^\| {stage['system']} .*", card, re.MULTILINE)
        assert all(f"{name} {score}" in row for name, score in stage["dev_scores"].items())
    Path("input.txt").write_text("Ana are mere.")
    script, variables = re.findall(r"```python\n(.*?)```", card, re.DOTALL)[0], {}
    exec(script.replace("hf://owner/name/ro.model", str(tagged_model_path)), variables)
    assert [word.form for word in variables["sentences"][0]] == ["Ana", "are", "mere", "."]


def test_text_from_a_model_file_is_not_markup(get_trained_model, tmp_path):
    parser, text = get_trained_model("liblinear").parser, "<b>a</b> [b](c) *d* `e` | _f_\n\n# g"
    metadata = attrs.evolve(parser.metadata, language=text, dev_scores={text: 1.0})
    attrs.evolve(parser, metadata=metadata).save(tmp_path / "model")
    card = ModelCard(transparse.create_model_card(tmp_path / "model"))
    assert card.data.language == [text]
    html = MarkdownIt().enable("table").render(card.text)
    assert html.count("&lt;b&gt;a&lt;/b&gt; [b](c) *d* `e` | _f_ # g") == 2


def test_invalid_repository_is_rejected(tagged_model_path):
    with pytest.raises(OptionError, match="repository must be OWNER/REPO"):
        transparse.create_model_card(tagged_model_path, repository="name")
