"""Plain text for self-training. It is read before training, and split once a tokenizer exists."""

from typing import Self

import attrs

from transparse.core.errors import InputError
from transparse.core.file_io import PathLike
from transparse.core.sentence import Sentence
from transparse.formats.reader import get_source_name, read_text_blocks
from transparse.formats.text.reader import TextTokenizer, read_text
from transparse.formats.text.runs import TEXT_RUN


@attrs.frozen
class UnlabeledText:
    blocks: list[str]
    source_name: str
    format: str

    @classmethod
    def read(cls, path: PathLike, format: str, encoding: str) -> Self:
        """Raise `InputError` if the file is unreadable, or has only spacing."""
        text = cls(list(read_text_blocks(path, encoding)), get_source_name(path), format)
        if not any(map(TEXT_RUN.search, text.blocks)):
            raise InputError(f"{text.source_name}: the self_train corpus has no sentences")
        return text

    def tokenize(self, tokenizer: TextTokenizer) -> list[Sentence]:
        return list(read_text(self.blocks, self.source_name, self.format, tokenizer))
