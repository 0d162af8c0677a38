"""Plain text input. Whitespace is recorded in MISC, so the text can be reconstructed."""

from transparse.formats.text.reader import TEXT_FORMATS, read_text, tokenize
from transparse.formats.text.rule_tokenizer import parse_language_code
from transparse.formats.text.spacing import detokenize

__all__ = ["TEXT_FORMATS", "detokenize", "parse_language_code", "read_text", "tokenize"]
