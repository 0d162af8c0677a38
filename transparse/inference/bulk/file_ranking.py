"""`rank_file`: ranking with the file handling of `transparse rank`."""

import sys

from transparse.core.file_io import PathLike
from transparse.core.options.base import validate_integer
from transparse.formats import read
from transparse.formats.output_guard import OutputGuard
from transparse.formats.text.exceptions import check_exceptions_format
from transparse.formats.treebanks import fetch, is_treebank_name
from transparse.formats.writer import get_content_type, get_format_from_name, write_guarded
from transparse.inference.bulk.in_place import clear_predicted_columns
from transparse.inference.parser import load
from transparse.inference.uncertainty import Ranked, rank


def rank_file(
    model: PathLike,
    input: PathLike,
    output: PathLike,
    *,
    top: int | None = None,
    threads: int | None = None,
    format: str | None = None,
    encoding: str = "utf-8",
    language: str | None = None,
    exceptions: PathLike | None = None,
    bert: PathLike | None = None,
    verbose: bool = False,
    overwrite: bool = False,
) -> list[Ranked]:
    """Parse a file, and write its sentences by descending uncertainty, with `# doubt` comments.

    Args:
        model: The model file.
        input: As for `read`.
        output: As for `write`. It is checked before parsing starts.
        top: The maximum number of sentences to write.
        threads: The thread count; by default, one per core.
        format: The input format; by default, detected from the content.
        encoding: The input's character encoding.
        language: As for `Parser.create_tokenizer`.
        exceptions: As for `Parser.create_tokenizer`.
        bert: As for `load`.
        verbose: Show a treebank's download and licence on standard error.
        overwrite: Allow the output to replace a model, or annotation in the input.

    Returns:
        The whole ranking, including the sentences after `top`.

    Raises:
        OutputError: The output can't be written, or may not be replaced.
    """
    top = None if top is None else validate_integer("top", top, 1, sys.maxsize)
    check_exceptions_format(exceptions, format)
    output_format = get_format_from_name(output)
    guard = OutputGuard(
        output,
        get_content_type(output_format),
        inputs=[input],
        auxiliary_inputs=[exceptions, bert],
        overwrite=overwrite,
    )
    parser = load(model, bert=bert)
    tokenizer = parser.create_tokenizer(language, exceptions)
    guard.read_options = {"format": format, "encoding": encoding, "tokenizer": tokenizer}
    guard.check_input(lambda sentence: clear_predicted_columns(sentence, [parser], {}), top)
    if is_treebank_name(input):
        fetch(str(input), verbose=verbose)
    ranking = rank(parser, read(input, **guard.read_options), threads=threads)
    sentences = (ranked.get_commented_sentence() for ranked in ranking[:top])
    write_guarded(sentences, guard, output_format)
    return ranking
