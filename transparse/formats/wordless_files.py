"""Refusing roles that are published without their words, where the words are needed."""

from transparse.core.errors import InputError
from transparse.core.sentence import Sentence

WORD_PLACEHOLDER = "[WORD]"  # a PropBank skeleton has it in place of each word


def is_stand_off(sentence: Sentence) -> bool:
    """Whether the sentence is from a file of roles with no FORM column."""
    return sentence.has_spans and bool(sentence.origin and "form" not in sentence.origin.layout)


def lacks_words(sentence: Sentence) -> bool:
    return sentence.has_spans and (
        is_stand_off(sentence) or {*sentence.column("form")} == {WORD_PLACEHOLDER}
    )


def require_words(sentence: Sentence) -> None:
    if lacks_words(sentence):
        raise InputError(
            f"{sentence.format_location()}: this file has roles, but no words; join it to its "
            "treebank with `transparse convert ROLES --merge TREEBANK`"
        )
