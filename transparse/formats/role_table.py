"""A flat table with one row per role, for data frames and spreadsheets."""

import csv
import io
from collections.abc import Iterable, Iterator

from transparse.core.annotation import Role
from transparse.core.errors import InputError
from transparse.core.sentence import Sentence, validate_sentences
from transparse.core.sentence_records import Record

NAME = "csv"
_FRAME_COLUMNS = (
    *("sent_id", "predicate", "predicate_form", "predicate_start_char", "predicate_end_char"),
    *("roleset", "roleset_description", "roleset_confidence"),
)
_ROLE_COLUMNS = (
    *("label", "description", "phrase", "argument", "argument_form"),
    *("first_word", "last_word", "start_char", "end_char", "confidence"),
)
COLUMNS = (*_FRAME_COLUMNS, *_ROLE_COLUMNS)
CSV_HEADER = ",".join(COLUMNS) + "\n"
# A spreadsheet evaluates a cell that starts with one of these, or with its full-width form.
_FORMULA_PREFIXES = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


def tabulate_roles(sentences: Iterable[Sentence]) -> list[Record]:
    """Return one row per role, as `pandas.DataFrame` accepts it.

    A predicate without roles has one row, with None in the role's columns.

    Args:
        sentences: Sentences with frames.

    Returns:
        Dictionaries that all have the same keys. For a sentence without a `sent_id`, that column
            has its first line in its file, or else its number in `sentences`.

    Raises:
        InputError: A sentence has no role annotation.
    """
    numbered_sentences = enumerate(validate_sentences(sentences), 1)
    return [
        row for number, sentence in numbered_sentences for row in _create_rows(sentence, number)
    ]


def format_sentences(sentences: Iterable[Sentence]) -> Iterator[str]:
    """Yield each sentence's CSV lines. An apostrophe precedes text that reads as a formula."""
    for number, sentence in enumerate(sentences, 1):
        lines = io.StringIO()
        csv.writer(lines, lineterminator="\n", quoting=csv.QUOTE_STRINGS).writerows(
            map(_escape_formula, row.values()) for row in _create_rows(sentence, number)
        )
        yield lines.getvalue()


def require_roles(sentence: Sentence) -> None:
    """Raise `InputError` for a sentence that was never labeled, whose output would be empty."""
    if len(sentence) and "pred" not in sentence.columns:
        raise InputError(
            f"{sentence.format_location()}: this output has only roles, and the sentence has "
            "no PRED column; parse it with a role labeler, or use --to jsonl"
        )


def _escape_formula(value: object) -> object:
    is_formula = isinstance(value, str) and value.lstrip().startswith(_FORMULA_PREFIXES)
    return f"'{value}" if is_formula else value


def _create_rows(sentence: Sentence, number: int) -> Iterator[Record]:
    require_roles(sentence)
    default_id = f"line {sentence.origin.line}" if sentence.origin else str(number)
    sentence_id = sentence.metadata.get("sent_id") or default_id
    for frame in sentence.frames:
        word = sentence[frame.predicate - 1]
        frame_cells = (
            *(sentence_id, word.id, word.form, word.start_char, word.end_char),
            *(frame.roleset, frame.description, frame.confidence),
        )
        role_rows = [_list_role_cells(sentence, role) for role in frame.roles]
        for role_cells in role_rows or [(None,) * len(_ROLE_COLUMNS)]:
            yield dict(zip(COLUMNS, (*frame_cells, *role_cells), strict=True))


def _list_role_cells(sentence: Sentence, role: Role) -> tuple[object, ...]:
    form = sentence.column("form")[role.argument - 1]
    return (
        *(role.label, role.description, role.phrase, role.argument, form),
        *(role.span or (None, None)),
        *(role.start_char, role.end_char, role.confidence),
    )
