"""Simulating, without parsing, which annotation a parse would replace in its input file."""

from collections.abc import Iterable

from transparse.core.sentence import Sentence
from transparse.inference.chain import get_overwriting_systems
from transparse.inference.parser import Parser
from transparse.inference.text_parsing import ParseOptions


def clear_predicted_columns(
    sentence: Sentence, parsers: Iterable[Parser], parse_options: ParseOptions
) -> Sentence:
    """Return the sentence without the values that `parsers` would overwrite.

    A parser's embedded tagger fills only blank cells, so it overwrites nothing.
    """
    if parse_options.get("keep_arcs"):
        return sentence
    given_predicates = parse_options.get("given_predicates", False)
    for system in get_overwriting_systems(parsers):
        sentence = system.clear_predictions(sentence, given_predicates)
    return sentence
