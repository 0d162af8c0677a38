"""The XML of the Dependency Grammar Annotator, in which the RORIC-LING treebank is written.

In the XML, the root of n words has the ID n + 1; here it is 0. Elements and attributes outside
the format are not read. Their names go in the column `other markup`, which no format writes, so a
conversion counts them as dropped and the output guard protects their file.
"""

__lazy_modules__ = ["transparse.formats.xml_reader"]

import re
from collections.abc import Iterator
from html import escape
from typing import IO

import attrs

from transparse.core.errors import InputError
from transparse.core.sentence import BLANK, MAX_WORDS, Origin, Sentence, get_numerals
from transparse.formats.base import Format
from transparse.formats.xml_reader import Element, iterate_elements

_TAG_BY_COLUMN = {
    "id": "ordno",
    "form": "orth",
    "upos": "ctag",
    "head": "head",
    "deprel": "reltype",
}
_CHILD_TAGS = {
    "s": ("tok",),
    "tok": (*_TAG_BY_COLUMN.values(), "syn"),
    "syn": tuple(_TAG_BY_COLUMN.values()),
}
_OTHER_MARKUP = "other markup"
_INVALID_XML_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class Dga(Format):
    name, title = "dga", "DGA XML"
    footer = "</DGAdoc>\n"

    def format_header(self, sentence: Sentence) -> str:
        return '<?xml version="1.0" encoding="UTF-8"?>\n<DGAdoc>\n'

    def get_layout(self, sentence: Sentence) -> tuple[str, ...]:
        return tuple(_TAG_BY_COLUMN)[: None if "head" in sentence.columns else 3]


def read_dga(stream: IO[bytes] | IO[str], name: str) -> Iterator[Sentence]:
    elements = iterate_elements(
        stream, name, ("DGAdoc", "s", "tok"), "specify the encoding with --encoding"
    )
    # Other markup is recorded at the first word of its sentence or the next, or at the last word.
    pending_markup: set[str] = set()
    previous: Sentence | None = None
    for element in elements:
        pending_markup.update(
            _list_other_markup(element, is_supported=element.tag in ("DGAdoc", "s"))
        )
        if element.tag != "s":
            continue
        sentence = _parse_sentence(element, name)
        if len(sentence):
            sentence, pending_markup = _record_other_markup(sentence, 0, pending_markup), set()
        if previous is not None:
            yield previous
        previous = sentence
    if previous is not None:
        yield _record_other_markup(previous, -1, pending_markup)


def _list_other_markup(element: Element, *, is_supported: bool = True) -> Iterator[str]:
    """The names of the attributes and elements in `element` that are not read, itself included."""
    if not is_supported:
        yield f"<{element.tag}>"
        return
    yield from (f"<{element.tag}@{attribute}>" for attribute in element.attributes)
    for child in element.children:
        is_supported_child = child.tag in _CHILD_TAGS.get(element.tag, ())
        yield from _list_other_markup(child, is_supported=is_supported_child)


def _record_other_markup(sentence: Sentence, index: int, names: set[str]) -> Sentence:
    if not (names and len(sentence)):
        return sentence
    cells = list(sentence.column(_OTHER_MARKUP))
    cells[index] = "|".join(sorted({*cells[index].split("|"), *names} - {BLANK}))
    return attrs.evolve(sentence, columns={**sentence.columns, _OTHER_MARKUP: tuple(cells)})


def _parse_sentence(element: Element, name: str) -> Sentence:
    word_elements = element.children
    if len(word_elements) > MAX_WORDS:
        raise InputError(f"{element.location}: a sentence may have at most {MAX_WORDS:,} words")
    rows = [
        _parse_word(word_element, word_id, len(word_elements))
        for word_id, word_element in enumerate(word_elements, 1)
    ]
    has_tree = any(row["head"] != BLANK for row in rows)
    column_names = list(_TAG_BY_COLUMN)[: None if has_tree else 3]
    columns = {column: tuple(row[column] for row in rows) for column in column_names}
    line_numbers = tuple(word_element.line for word_element in word_elements)
    return Sentence(columns, Dga.name, (), Origin(name, element.line, tuple(columns), line_numbers))


def _parse_word(element: Element, word_id: int, word_count: int) -> dict[str, str]:
    if element.tag != "tok":
        raise InputError(f"{element.location}: expected <tok>, found <{element.tag}>")
    text_by_tag: dict[str, str] = {}
    for child in element.children:
        for field in child.children if child.tag == "syn" else [child]:
            if field.tag in text_by_tag:
                raise InputError(f"{field.location}: the word has a second <{field.tag}>")
            text_by_tag[field.tag] = field.text
            if field.tag == "orth" and not field.text:  # a whitespace token is a word
                raw_text = "".join(field.text_parts)
                text_by_tag["orth"] = raw_text if set(raw_text) == {" "} else ""
    cells = {column: text_by_tag.get(tag) or BLANK for column, tag in _TAG_BY_COLUMN.items()}
    if not text_by_tag.get("orth"):
        raise InputError(f"{element.location}: the word has no <orth>")
    if cells["id"] not in (str(word_id), BLANK):
        raise InputError(
            f"{element.location}: expected <ordno> {word_id}, found {cells['id'][:20]!r}"
        )
    head = "0" if cells["head"] == str(word_count + 1) else cells["head"]
    return cells | {"id": get_numerals()[word_id], "head": head}


def format_sentence(sentence: Sentence) -> str:
    lines = ["<s>"]
    for word in sentence:
        fields = {"orth": word.form, "ordno": word.id, "ctag": word.upos}
        arc = {"head": word.head or len(sentence) + 1, "reltype": word.deprel}
        line = _format_elements(fields) + (
            "" if word.head is None else f"<syn>{_format_elements(arc)}</syn>"
        )
        if _INVALID_XML_CHARACTER.search(line):
            raise InputError(
                f"{sentence.format_location(word.id)}: XML can't contain a control character"
            )
        lines.append(f"  <tok>{line}</tok>")
    return "\n".join([*lines, "</s>\n"])


def _format_elements(fields: dict[str, object]) -> str:
    return "".join(f"<{tag}>{escape(str(text), False)}</{tag}>" for tag, text in fields.items())
