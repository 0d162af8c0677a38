"""A streaming XML reader with line numbers. It fetches no DTD and rejects custom entities."""

import re
from collections.abc import Callable, Iterator
from typing import IO
from xml.sax import SAXParseException
from xml.sax.handler import ContentHandler
from xml.sax.xmlreader import AttributesImpl

import attrs
from defusedxml import DefusedXmlException
from defusedxml.expatreader import create_parser

from transparse.core.errors import InputError

_MAX_DEPTH = 100
# Limits on what is buffered for one record. A sentence of 10,000 words needs less than half.
_MAX_BYTES, _MAX_ELEMENTS = 2**23, 200_000
_READ_SIZE = 2**16
_SPACE_BEFORE_DECLARATION = re.compile(r"(\xef\xbb\xbf)?[ \t\r\n]+(?=<\?xml)")


@attrs.define
class Element:
    tag: str
    location: str  # `file:line`, for error messages
    line: int
    attributes: dict[str, str] = attrs.Factory(dict)
    text_parts: list[str] = attrs.Factory(list)
    children: list["Element"] = attrs.Factory(list)

    @property
    def text(self) -> str:
        """The text content, with each run of whitespace collapsed to one space."""
        return re.sub("[ \t\r\n]+", " ", "".join(self.text_parts)).strip(" ")


def iterate_elements(
    stream: IO[bytes] | IO[str], source_name: str, tags: tuple[str, str, str], encoding_hint: str
) -> Iterator[Element]:
    """Yield each record, such as a sentence, when its end tag is read.

    `tags` names the root, a record, and an item that may occur only inside a record. An element
    outside the records, such as the root, is yielded at its start tag, without content.
    `encoding_hint` is appended to errors that a wrong encoding may have caused.
    """
    parser = create_parser(forbid_external=False)  # external entities are skipped
    builder = _ElementBuilder(parser.getLineNumber, source_name, tags)
    parser.setContentHandler(builder)
    try:
        chunk, builder.skipped_line_count = _strip_leading_whitespace(stream.read(_READ_SIZE))
        buffered_bytes = 0
        while chunk:
            parser.feed(chunk)
            buffered_bytes = 0 if builder.completed_elements else buffered_bytes + len(chunk)
            if buffered_bytes > _MAX_BYTES:
                raise builder.create_error(
                    f"one <{builder.record_tag}> may have at most {_MAX_BYTES:,} bytes"
                )
            yield from builder.completed_elements
            builder.completed_elements.clear()
            chunk = stream.read(_READ_SIZE)
        parser.close()
    except SAXParseException as error:
        hint = f"; if the text is not UTF-8, {encoding_hint}" * ("token" in error.getMessage())
        raise builder.create_error(f"bad XML: {error.getMessage()}{hint}") from None
    except DefusedXmlException:
        raise builder.create_error("XML may not declare entities") from None
    except (LookupError, ValueError) as error:
        raise builder.create_error(f"{error}; {encoding_hint}") from None
    yield from builder.completed_elements


def _strip_leading_whitespace(prefix: bytes | str) -> tuple[bytes | str, int]:
    """Strip whitespace before the XML declaration, which XML forbids, and count its lines."""
    # one character per byte
    text = prefix if isinstance(prefix, str) else prefix.decode("latin-1")
    whitespace = _SPACE_BEFORE_DECLARATION.match(text)
    return (prefix[whitespace.end() :], whitespace[0].count("\n")) if whitespace else (prefix, 0)


class _ElementBuilder(ContentHandler):
    def __init__(
        self, get_parser_line: Callable[[], int | None], source_name: str, tags: tuple[str, ...]
    ) -> None:
        super().__init__()
        self.get_parser_line, self.source_name = get_parser_line, source_name
        self.root_tag, self.record_tag, self.item_tag = tags
        self.skipped_line_count = 0  # blank lines removed before the declaration
        self.depth = self.element_count = 0
        self.open_elements: list[Element] = []  # the current record and its open descendants
        self.completed_elements: list[Element] = []

    def get_line_number(self) -> int:
        return self.skipped_line_count + (self.get_parser_line() or 1)

    def create_error(self, problem: str) -> InputError:
        return InputError(f"{self.source_name}:{self.get_line_number()}: {problem}")

    def startElement(self, name: str, attributes: AttributesImpl) -> None:
        if not self.depth and name != self.root_tag:
            raise self.create_error(f"expected <{self.root_tag}>, found <{name[:60]}>")
        self.depth, self.element_count = self.depth + 1, self.element_count + 1
        if self.depth > _MAX_DEPTH:
            raise self.create_error(f"XML may nest at most {_MAX_DEPTH} deep")
        if self.element_count > _MAX_ELEMENTS:
            raise self.create_error(
                f"one <{self.record_tag}> may have at most {_MAX_ELEMENTS:,} elements"
            )
        line_number = self.get_line_number()
        element = Element(
            name, f"{self.source_name}:{line_number}", line_number, dict(attributes.items())
        )
        if self.open_elements or name == self.record_tag:
            self.open_elements.append(element)
        elif name == self.item_tag:
            raise self.create_error(f"<{name}> must be inside <{self.record_tag}>")
        else:
            self.completed_elements.append(element)

    def characters(self, content: str) -> None:
        if self.open_elements:
            self.open_elements[-1].text_parts.append(content)

    def skippedEntity(self, name: str) -> None:
        raise self.create_error(f"the entity &{name}; is in a DTD, which is never read")

    def endElement(self, name: str) -> None:
        self.depth -= 1
        if len(self.open_elements) > 1:
            child = self.open_elements.pop()
            self.open_elements[-1].children.append(child)
        elif self.open_elements:
            self.completed_elements.append(self.open_elements.pop())
            self.element_count = 0
