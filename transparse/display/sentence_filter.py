"""Selecting sentences by number or `sent_id`."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence

from transparse.core.errors import InputError, OptionError
from transparse.core.sentence import Sentence
from transparse.evaluation.word_merging import MergedWords

SentenceNumbers = str | int | Iterable[int]

_RANGE = re.compile(r"([0-9]{1,15})(-([0-9]{1,15})?)?")


def select_sentences[Item: Sentence | MergedWords](
    items: Iterable[Item], numbers: SentenceNumbers | None, ids: str | Iterable[str]
) -> Iterator[tuple[int, Item]]:
    """Yield (number, item) in corpus order. Without `ids`, stop reading after the last number.

    Merged words are selected by any of their sentences, and numbered by the first predicted one.
    """
    ranges = [] if numbers is None else _parse_ranges(numbers)
    ids = {ids} if isinstance(ids, str) else set(ids)
    selects_all, missing_ids = numbers is None and not ids, set(ids)
    last_number = max((number_range[-1] for number_range in ranges), default=0)
    number = 0
    for item in items:
        gold, predicted = _get_sentences(item)
        first_number, number = number + 1, number + len(predicted)
        found_ids = ids and ids & {side.metadata.get("sent_id") for side in (*gold, *predicted)}
        if (
            selects_all
            or found_ids
            or any(
                number_range.start <= number and first_number < number_range.stop
                for number_range in ranges
            )
        ):
            yield first_number, item
        missing_ids -= found_ids
        if number >= last_number and not (ids or selects_all):
            return
    if missing_ids:
        raise InputError(f"no sentence has the sent_id {min(missing_ids)!r}")
    if missing_numbers := [
        number_range.start for number_range in ranges if number_range.start > number
    ]:
        raise InputError(f"there is no sentence {missing_numbers[0]}: the corpus has {number:,}")


def _get_sentences(item: Sentence | MergedWords) -> tuple[Sequence[Sentence], Sequence[Sentence]]:
    """Return the gold and the predicted sentences."""
    if isinstance(item, Sentence):
        return [], [item]
    return item.gold.sentences, item.predicted.sentences


def _parse_ranges(numbers: SentenceNumbers) -> list[range]:
    """Parse numbers and ranges such as `1,5-8,20-`."""
    if isinstance(numbers, str) or not isinstance(numbers, Iterable):
        parts = str(numbers).split(",")
    else:
        parts = list(map(str, numbers))
    ranges = []
    for part in parts:
        if match := _RANGE.fullmatch(part.strip()):
            last = match[3] or (sys.maxsize - 1 if match[2] else match[1])
            ranges.append(range(int(match[1]), int(last) + 1))
        if not (match and ranges[-1] and ranges[-1].start):
            raise OptionError(f"{part!r} is not a sentence number from 1, or a range such as 5-8")
    return ranges
