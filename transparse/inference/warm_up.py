"""Running a parser on a placeholder sentence, which compiles its kernels or loads them."""

from transparse.core.sentence import Sentence
from transparse.decoding.batch_decoder import BatchDecoder
from transparse.formats.text.reader import tokenize
from transparse.inference.parser import Parser

# With DEPS, since replacing that column takes a kernel of its own.
_SENTENCE = Sentence({"id": ("1", "2"), "form": ("A", "b"), "deps": ("0:a", "1:b")})


def warm_up_parser(parser: Parser) -> None:
    """Compile what `parser` needs to parse sentences or text with its default options."""
    if parser.learned_tokenizer:
        tokenize("A b.", tokenizer=parser.create_tokenizer())
    sentences = [_SENTENCE]
    for stage in parser.stages:
        if not stage.system.reads_text:
            sentences = list(stage.map_batches(BatchDecoder.decode, sentences, validate=False))
