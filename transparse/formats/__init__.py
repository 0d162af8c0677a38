"""Streaming, lossless readers and writers."""

from transparse.formats.conversion import Conversion, convert
from transparse.formats.detection import FORMATS
from transparse.formats.label_mapping import rename
from transparse.formats.losses import ConversionWarning
from transparse.formats.reader import read
from transparse.formats.text import TEXT_FORMATS, detokenize, parse_language_code, tokenize
from transparse.formats.writer import OUTPUT_FORMATS, write

__all__ = [
    "FORMATS",
    "OUTPUT_FORMATS",
    "TEXT_FORMATS",
    "Conversion",
    "ConversionWarning",
    "convert",
    "detokenize",
    "parse_language_code",
    "read",
    "rename",
    "tokenize",
    "write",
]
