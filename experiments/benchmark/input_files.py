"""Input files of a given size, with as many distinct sentences as the corpora have."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from random import Random

from experiments.benchmark.workspace import Workspace
from experiments.corpus import Corpus
from experiments.plain_text import create_running_text
from transparse import Sentence, convert, read, write

_REPEAT_MARKER = "Varied=Yes"  # in MISC, so that such a repeat is not counted as distinct


@dataclass(frozen=True)
class InputFile:
    corpus: str
    path: Path
    word_count: int
    distinct_word_count: int  # the words of the sentences that repeat no earlier one


def get_sample(workspace: Workspace, corpus: Corpus, word_count: int) -> InputFile:
    """Sample `word_count` words, times the workspace's scale, from all splits."""
    word_count = max(1, round(word_count * workspace.scale))
    return _get_cached_input(
        workspace,
        corpus.name,
        str(word_count),
        lambda: _repeat_to_size(_read_sentences(corpus.files.values()), word_count),
    )


def get_test_split(workspace: Workspace, corpus: Corpus) -> InputFile:
    return _get_cached_input(
        workspace, corpus.name, "test", lambda: _read_sentences([corpus.get_path("test")])
    )


def get_training_split(workspace: Workspace, corpus: Corpus) -> InputFile:
    """With a scale below 1, return that fraction of the split."""

    def read_fraction() -> list[Sentence]:
        sentences = _read_sentences([corpus.get_path("train")])
        return sentences[:: max(1, round(1 / workspace.scale))]

    return _get_cached_input(workspace, corpus.name, "train", read_fraction)


def get_median_sentence(workspace: Workspace, corpus: Corpus) -> InputFile:
    """Return the test sentence of median length."""

    def read_median_sentence() -> list[Sentence]:
        ordered = sorted(_read_sentences([corpus.get_path("test")]), key=len)
        return [ordered[len(ordered) // 2]]

    return _get_cached_input(workspace, corpus.name, "sentence", read_median_sentence)


def get_merged_treebank(workspace: Workspace, word_count: int) -> InputFile:
    """Merge all trees. Repeats get new forms, since a learner's memory grows with those."""
    corpora = [workspace.trees, *workspace.other_trees, workspace.roles, *workspace.other_roles]
    word_count = round(word_count * workspace.scale)

    def generate_sentences() -> Iterator[Sentence]:
        trees = (
            sentence
            for corpus in corpora
            for sentence in _read_sentences(corpus.files.values())
            if sentence.has_tree
        )
        return _repeat_to_size(
            [convert(sentence, "conllu") for sentence in trees], word_count, _prefix_forms
        )

    name = "+".join(dict.fromkeys(corpus.name for corpus in corpora))
    return replace(
        _get_cached_input(workspace, name, str(word_count), generate_sentences), corpus="all"
    )


def get_forms_only(workspace: Workspace, input_file: InputFile) -> InputFile:
    """Return a copy with forms only, as input for a tagger."""

    def write_forms(path: Path) -> None:
        write(
            (Sentence.from_words(sentence.column("form")) for sentence in read(input_file.path)),
            path,
        )

    return replace(
        input_file,
        path=workspace.get_or_create("inputs", f"forms.{input_file.path.name}", write_forms),
    )


def get_running_text(workspace: Workspace, input_file: InputFile) -> InputFile:
    """Return the plain text of the sentences. The word counts stay those of the gold words."""

    def write_text(path: Path) -> None:
        path.write_text(create_running_text(read(input_file.path)), encoding="utf-8")

    path = workspace.get_or_create("inputs", f"{input_file.path.name}.txt", write_text)
    return replace(input_file, path=path)


def get_json_copy(workspace: Workspace, input_file: InputFile) -> Path:
    """Convert to JSON for the peers, which cannot import transparse."""

    def write_json(path: Path) -> None:
        columns = [
            {key: [getattr(word, key) for word in sentence] for key in ("form", "head", "deprel")}
            for sentence in read(input_file.path)
        ]
        path.write_text(json.dumps(columns))

    return workspace.get_or_create("inputs", f"{input_file.path.name}.json", write_json)


def _read_sentences(paths: Iterable[Path]) -> list[Sentence]:
    return [sentence for path in paths for sentence in read(path) if len(sentence)]


def _repeat_to_size(
    sentences: list[Sentence],
    word_count: int,
    transform_repeat: Callable[[Sentence, int], Sentence] = lambda sentence, copy_index: sentence,
) -> Iterator[Sentence]:
    """Cycle in random order, so that short and long inputs have the same length distribution."""
    unique_sentences = list(
        {sentence.column("form"): sentence for sentence in reversed(sentences)}.values()
    )
    Random(0).shuffle(unique_sentences)
    for copy_index in count():
        for sentence in unique_sentences:
            if word_count <= 0:
                return
            word_count -= len(sentence)
            yield transform_repeat(sentence, copy_index) if copy_index else sentence


def _prefix_forms(sentence: Sentence, copy_index: int) -> Sentence:
    unchanged_columns = {
        name: sentence.column(name) for name in ("upos", "xpos", "feats", "head", "deprel")
    }
    forms, lemmas = (
        [f"{copy_index}{cell}" for cell in sentence.column(name)] for name in ("form", "lemma")
    )
    return Sentence.from_words(
        forms, lemma=lemmas, misc=[_REPEAT_MARKER] * len(forms), **unchanged_columns
    )


def _get_cached_input(
    workspace: Workspace, corpus: str, size: str, create_sentences: Callable[[], Iterable[Sentence]]
) -> InputFile:
    name = f"{corpus}.{size}"
    path = workspace.get_or_create(
        "inputs", f"{name}.conll", lambda path: write(create_sentences(), path)
    )

    def count_words(target: Path) -> None:
        word_count, unique_forms = 0, set()
        for sentence in read(path):
            word_count += len(sentence)
            if sentence.column("misc")[0] != _REPEAT_MARKER:
                unique_forms.add(sentence.column("form"))
        target.write_text(json.dumps([word_count, sum(map(len, unique_forms))]))

    word_count, distinct_word_count = json.loads(
        workspace.get_or_create("inputs", f"{name}.count", count_words).read_text()
    )
    return InputFile(corpus, path, word_count, distinct_word_count)
