"""What a model records about its training corpora. Local files are never named."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import attrs

from transparse.core.sentence import Sentence
from transparse.formats.treebanks import identify_cached_file

_LANGUAGE_CODE = re.compile(r"[a-z]{2,3}(?=_\w+-ud-)")  # in a UD file's name


@attrs.frozen
class CorpusRecord:
    """A corpus that was fetched by name. The field names are keys in `model.json`."""

    name: str  # with its prefix and release
    licence: str
    language: str | None
    sentence_count: int = 0  # how many the stage was trained on


def collect_corpus_records(sentences: Iterable[Sentence]) -> tuple[CorpusRecord, ...]:
    """Return a record of each fetched corpus that some of `sentences` were read from."""
    file_counts = Counter(sentence.origin.file for sentence in sentences if sentence.origin)
    counts: Counter[CorpusRecord] = Counter()
    for file, count in file_counts.items():
        if treebank := identify_cached_file(file):
            match = _LANGUAGE_CODE.match(Path(file).name)
            record = CorpusRecord(treebank.full_name, treebank.licence, match[0] if match else None)
            counts[record] += count
    return tuple(attrs.evolve(record, sentence_count=count) for record, count in counts.items())
