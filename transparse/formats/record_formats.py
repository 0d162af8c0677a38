"""The output-only formats, which are for other programs and have no reader."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from transparse.core.sentence import Sentence
from transparse.formats import allennlp, jsonl, role_table


class RecordFormat(NamedTuple):
    title: str
    format_sentences: Callable[[Iterable[Sentence]], Iterator[str]]
    header: str = ""


RECORD_FORMATS = {
    jsonl.NAME: RecordFormat("JSON Lines", lambda sentences: map(jsonl.format_sentence, sentences)),
    allennlp.NAME: RecordFormat("AllenNLP's JSON", allennlp.format_sentences),
    role_table.NAME: RecordFormat("CSV", role_table.format_sentences, role_table.CSV_HEADER),
}
