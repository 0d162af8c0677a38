"""A sequence of parsers, each of which reads the output of the previous one."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import Self, Unpack

from transparse.core.errors import OptionError
from transparse.core.file_io import PathLike
from transparse.core.sentence import Sentence
from transparse.formats.text.reader import TextTokenizer
from transparse.inference.parser import Parser, load, load_parser, pipe_stages
from transparse.inference.text_parsing import ParseOptions, TextParser
from transparse.systems.base import System


class Chain(TextParser):
    """Parsers that run in order, such as a tree parser and then a role labeler.

    Args:
        *parsers: At most one for each output structure (tags, trees, graphs, roles).
    """

    def __init__(self, *parsers: Parser) -> None:
        if not (parsers and all(isinstance(parser, Parser) for parser in parsers)):
            raise OptionError("Chain takes Parser objects, as in Chain(load(...), load(...))")
        self.parsers = parsers
        systems = get_overwriting_systems(parsers)
        structures = [system.output_structure for system in systems]
        for structure in structures:
            if structures.count(structure) > 1:
                raise OptionError(
                    f"two models of {structure} in a chain: "
                    "the second would overwrite the first's output"
                )
        for earlier, later in combinations(systems, 2):
            if later.output_structure in earlier.overwritten_by:
                raise OptionError(
                    f"the model of {later.output_structure} must come first in a chain, "
                    f"since it also replaces the {earlier.output_structure}"
                )

    @classmethod
    def load(
        cls, paths: Sequence[PathLike], *, device: str | None = None, bert: PathLike | None = None
    ) -> Self:
        """Load a chain from model files.

        Args:
            paths: The model files, in the order in which they run.
            device: As for `transparse.load`; it applies to the models that are networks.
            bert: As for `transparse.load`; it applies to the models that have a transformer.
        """
        if len(paths) == 1:
            return cls(load(paths[0], device=device, bert=bert))
        return cls(*(load_parser(path, device, bert) for path in paths))

    def __repr__(self) -> str:
        return f"Chain{self.parsers}"

    @property
    def language(self) -> str | None:
        """The language of the first parser that has one."""
        return next(filter(None, (parser.language for parser in self.parsers)), None)

    def pipe(
        self,
        sentences: Iterable[Sentence],
        *,
        threads: int | None = None,
        **parse_options: Unpack[ParseOptions],
    ) -> Iterator[Sentence]:
        """Parse a stream with each parser in turn. The arguments are those of `Parser.pipe`.

        An option that only some of the parsers support is passed only to those.
        """
        stages = [stage for parser in self.parsers for stage in parser.get_pipeline()]
        return pipe_stages(stages, sentences, threads, **parse_options)

    def parse(self, sentence: Sentence, **parse_options: Unpack[ParseOptions]) -> Sentence:
        """Parse one sentence. The arguments are those of `Parser.parse`."""
        return next(self.pipe([sentence], threads=1, **parse_options))

    def create_tokenizer(
        self, language: str | None = None, exceptions: PathLike | None = None
    ) -> TextTokenizer:
        """The first learned tokenizer of the chain, or else rules."""
        parser = next((parser for parser in self.parsers if parser.learned_tokenizer), None)
        return (parser or self.parsers[0]).create_tokenizer(language or self.language, exceptions)


def get_overwriting_systems(parsers: Iterable[Parser]) -> list[System]:
    """Return the systems of all stages, except embedded taggers, which only fill blanks."""
    stages = (stage for parser in parsers for stage in parser.get_pipeline())
    return [stage.system for stage in stages if not stage.imputes]


def get_predicted_columns(parsers: Iterable[Parser]) -> frozenset[str]:
    """Return the columns that the parsers overwrite."""
    systems = get_overwriting_systems(parsers)
    return frozenset(name for system in systems for name in system.predicted_columns)
