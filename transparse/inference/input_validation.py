"""Choosing the columns that a model reads, and rejecting input that lacks them.

Without one of its columns, a model parses badly and reports nothing. But `_` is also a valid value,
so a column counts as missing only if it is absent, or has a far longer blank run than in training.
UPOS and XPOS also count as missing if a sentence has none and training had no blank in them.
A column that a model has filled is never missing.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby

from transparse.core.batching import split_into_windows
from transparse.core.column_store import compile_column_pattern
from transparse.core.column_titles import get_column_title
from transparse.core.errors import InputError, OptionError, format_unknown_name_message
from transparse.core.sentence import BLANK, INPUT_COLUMNS, Sentence
from transparse.formats.wordless_files import require_words

_POS_COLUMNS = ("upos", "xpos")
_BLANK_VALUES = frozenset([BLANK, "-"])  # of all formats

# A blank run may be _RUN_FACTOR times the longest one in training, plus _EXTRA_RUN_WORDS. A file
# that is blank throughout does not get the extra words.
_RUN_FACTOR = 4
_EXTRA_RUN_WORDS = 200

_TAG_SAMPLE_SENTENCES = 100  # per window, for the check of the tag set
_TOLERATED_WORD_COUNT = 20  # so many words of a sample may have blank or unknown tags
_MIN_DISTINCT_TAGS = 3  # a sample is rejected if it has so many tags, and all are unknown


def parse_column_names(columns: Iterable[str] | str) -> tuple[str, ...]:
    """Validate a list or a comma-separated string of names, and return them in standard order."""
    is_list = isinstance(columns, Iterable) and not isinstance(columns, str)
    names = [
        str(name).strip().lower() for name in (columns if is_list else str(columns).split(","))
    ]
    for name in names or [""]:
        if name not in INPUT_COLUMNS:
            raise OptionError(format_unknown_name_message("column", name, INPUT_COLUMNS))
    return tuple(name for name in INPUT_COLUMNS if name in names)


def select_readable_columns(
    sentences: Sequence[Sentence],
    requested: Sequence[str] | None,
    readable: Sequence[str],
    filled_columns: Collection[str] = (),
) -> tuple[str, ...]:
    """Return the `requested` columns, or by default the `readable` ones that are not blank.

    An earlier stage predicts `filled_columns`, so they never count as blank.
    """
    if unreadable := [name for name in requested or () if name not in readable]:
        raise OptionError(f"this system predicts {unreadable[0]}, and reads {', '.join(readable)}")
    non_blank = [
        name
        for name in readable
        if name in filled_columns or not all(sentence.is_blank(name) for sentence in sentences)
    ]
    for name in requested or non_blank or ["form"]:
        if name not in non_blank:
            title = get_column_title(name, sentences[0].format)
            raise InputError(
                f"{sentences[0].format_location()}: {title} is empty in every sentence"
            )
    return tuple(requested or non_blank)


def iterate_forms(sentences: Iterable[Sentence]) -> Iterator[str]:
    return chain.from_iterable(sentence.column("form") for sentence in sentences)


def measure_blank_runs(sentences: Sequence[Sentence], columns: Iterable[str]) -> dict[str, int]:
    """Return, by column, the length of the longest run of consecutive blank cells."""

    def measure_longest_run(name: str) -> int:
        runs = groupby(
            cell in sentence.get_blank_values(name)
            for sentence in sentences
            for cell in sentence.column(name)
        )
        return max((sum(run) for is_blank, run in runs if is_blank), default=0)

    return {name: measure_longest_run(name) for name in columns}


def collect_tag_sets(sentences: Sequence[Sentence], columns: Iterable[str]) -> dict[str, list[str]]:
    """Return the sorted values of UPOS and XPOS, where `columns` includes them."""
    return {
        name: sorted({cell for sentence in sentences for cell in sentence.column(name)})
        for name in columns
        if name in _POS_COLUMNS
    }


def describe_untagged_sentences(
    sentences: Sequence[Sentence], columns: Iterable[str]
) -> Iterator[str]:
    """Yield a warning for each of UPOS and XPOS that is blank in some training sentences."""
    for name in filter(_POS_COLUMNS.__contains__, columns):
        if untagged := [sentence for sentence in sentences if sentence.is_blank(name)]:
            yield (
                f"{get_column_title(name, untagged[0].format)} is empty in {len(untagged):,} of "
                f"{len(sentences):,} sentences, the first at {untagged[0].format_location()}. "
                "The model will accept such input too; --with-tagger or --columns would parse it "
                "better."
            )


class ColumnValidator:
    """Validates one stream of sentences. Call it with each window in order."""

    def __init__(
        self,
        columns: Iterable[str],
        training_runs: Mapping[str, int],
        training_tags: Mapping[str, list[str]],
        filled_columns: Collection[str] = (),
    ) -> None:
        """`filled_columns` come from an earlier stage, so any number of blanks in them is valid."""
        self.columns = tuple(dict.fromkeys(columns))
        self.trackers = {
            name: _BlankRunTracker(name, training_runs.get(name))
            for name in self.columns
            if name not in filled_columns
        }
        self.training_runs = {**training_runs, **dict.fromkeys(filled_columns, math.inf)}
        self.training_tags = training_tags

    def __call__(self, window: list[Sentence]) -> list[Sentence]:
        """Return `window` unchanged, or raise InputError."""
        sentences = list(filter(len, window))
        if sentences:
            require_words(sentences[0])
        chunks = list(split_into_windows(sentences, _EXTRA_RUN_WORDS))
        layouts = {sentence.columns.names for sentence in sentences}
        texts = [sentence.columns.text for sentence in sentences]
        missing_from = {
            name: start
            for name, tracker in self.trackers.items()
            if (start := tracker.find_missing_start(chunks, layouts, texts))
        }
        if missing_from:
            raise self._create_missing_columns_error(missing_from)
        for name, tags in self.training_tags.items():
            _check_tags(sentences, name, tags, self.training_runs.get(name, 0))
        return window

    def _create_missing_columns_error(self, missing_from: Mapping[str, Sentence]) -> InputError:
        start = next(iter(missing_from.values()))
        titles = ", ".join(get_column_title(name, start.format) for name in missing_from)
        message = f"{start.format_location()}: the model reads {titles}, which this input lacks"
        present = [
            name for name in INPUT_COLUMNS if name in self.columns and name not in missing_from
        ]
        if present and "fillpred" not in missing_from:
            flags = f"--with-tagger or --columns {','.join(present)}"
            message += f"; fill that in, or train with {flags}"
        return InputError(message)


class _BlankRunTracker:
    """Counts the words of consecutive sentences that are entirely blank in one column."""

    def __init__(self, name: str, training_run: int | None) -> None:
        self.name = name
        # `training_run` is None for given predicates if training did not read their column. They
        # may be arbitrarily far apart.
        if training_run is None:
            self.max_run, self.max_blank_file_run = math.inf, _EXTRA_RUN_WORDS
        else:
            self.max_run = _RUN_FACTOR * training_run + _EXTRA_RUN_WORDS
            self.max_blank_file_run = _RUN_FACTOR * training_run + 1
        # If so, each sentence of two or more words must have a value.
        self.is_required = name in _POS_COLUMNS and training_run == 0
        self.has_seen_value = False
        self.run_length = 0
        self.run_start: Sentence | None = None

    def find_missing_start(
        self,
        chunks: Iterable[list[Sentence]],
        layouts: Iterable[tuple[str, ...]],
        texts: list[bytes],
    ) -> Sentence | None:
        """Return the sentence from which the column is missing, or None if it is not."""
        can_skip_chunks = all(self.name in layout for layout in layouts)
        if can_skip_chunks and self.is_required:  # much faster than `is_blank` for each sentence
            indices = {layout.index(self.name) for layout in layouts}
            patterns = (compile_column_pattern(index, _BLANK_VALUES) for index in indices)
            can_skip_chunks = not any(any(map(pattern.fullmatch, texts)) for pattern in patterns)
        for sentence in self._skip_short_runs(chunks) if can_skip_chunks else chain(*chunks):
            if not sentence.is_blank(self.name):
                self.run_length, self.run_start, self.has_seen_value = 0, None, True
                continue
            if not sentence.has_column(self.name):
                return sentence
            self.run_length += len(sentence)
            self.run_start = self.run_start or sentence
            if self.run_length > self.max_run or (self.is_required and len(sentence) > 1):
                return self.run_start
        start = self.run_start
        is_blank_file = not self.has_seen_value and start is not None and start.origin
        return start if is_blank_file and self.run_length > self.max_blank_file_run else None

    def _skip_short_runs(self, chunks: Iterable[list[Sentence]]) -> Iterator[Sentence]:
        """Yield the sentences of each chunk that ends in a blank sentence or continues a blank run.

        Other blank runs are shorter than `_EXTRA_RUN_WORDS`, so they can't exceed the limit.
        """
        for chunk in chunks:
            if self.run_length or chunk[-1].is_blank(self.name):
                yield from chunk
            else:
                self.has_seen_value = True


def _check_tags(
    sentences: Sequence[Sentence], name: str, training_tags: list[str], training_run: float
) -> None:
    """Raise InputError if most tags are blank, or are from another tag set than in training."""
    sample = sentences[:_TAG_SAMPLE_SENTENCES]
    tags = list(chain.from_iterable(sentence.column(name) for sentence in sample))
    if BLANK not in tags and not set(tags).difference(training_tags):
        return
    counts = Counter(tags)
    blank_count = counts.pop(BLANK, 0)
    # Training had at most `training_run` blanks per tag.
    max_blank_count = (_RUN_FACTOR * training_run + 1) * (counts.total() or 1)
    if blank_count > max(max_blank_count, _TOLERATED_WORD_COUNT):
        sentence = next(sentence for sentence in sample if BLANK in sentence.column(name))
        location = sentence.format_location(1 + sentence.column(name).index(BLANK))
        raise InputError(
            f"{location}: the model reads {get_column_title(name, sentence.format)}, which "
            f"{blank_count:,} of {len(tags):,} words lack here; fill that in, or train with "
            "--with-tagger"
        )
    unknown_counts = Counter({tag: counts[tag] for tag in counts.keys() - training_tags})
    # This detects another tag set even in one short sentence.
    are_all_unknown = len(unknown_counts) == len(counts) >= _MIN_DISTINCT_TAGS
    if are_all_unknown or unknown_counts.total() > max(counts.total() / 2, _TOLERATED_WORD_COUNT):
        examples = sorted(unknown_counts, key=lambda tag: (-unknown_counts[tag], tag))[:5]
        raise InputError(
            f"{sample[0].format_location()}: most {get_column_title(name, sample[0].format)} tags "
            f"are new to the model, such as {', '.join(examples)}; it knows "
            f"{', '.join(training_tags[:5])} and others"
        )
