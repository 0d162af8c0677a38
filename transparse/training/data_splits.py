"""Splitting a corpus at random, for example into train, dev and test."""

import math
import random
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from itertools import accumulate, pairwise
from pathlib import Path

from transparse.core.errors import InputError, OptionError, OutputError
from transparse.core.file_io import PathLike
from transparse.core.sentence import Sentence, validate_sentences
from transparse.formats.content_type import ContentType
from transparse.formats.output_guard import OutputGuard
from transparse.formats.writer import get_format_suffix, write_guarded


def split(
    sentences: Iterable[Sentence], shares: Sequence[float] = (80, 10, 10), *, seed: int = 1
) -> list[list[Sentence]]:
    """Split a corpus at random.

    Args:
        sentences: The corpus. Empty sentences are dropped.
        shares: The relative size of each part.
        seed: The random seed.

    Returns:
        One list of sentences per share, each in the order of the corpus.

    Raises:
        OptionError: A share is not a finite positive number.
        InputError: A part would be empty.
    """
    if not (shares and all(0 < proportion < math.inf for proportion in shares)):
        raise OptionError(f"shares must be numbers above 0, not {shares}")
    corpus = list(filter(len, validate_sentences(sentences)))
    # Unlike `shuffle`, `random` is guaranteed to give the same result in every Python version.
    generator = random.Random(seed)
    order = sorted(range(len(corpus)), key=lambda _: generator.random())
    boundaries = [round(len(corpus) * total / sum(shares)) for total in (0, *accumulate(shares))]
    parts = [
        [corpus[index] for index in sorted(order[start:end])] for start, end in pairwise(boundaries)
    ]
    if not all(parts):
        raise InputError(f"{len(corpus):,} sentences are too few: a part would be empty")
    return parts


def split_to_files(
    sentences: Iterable[Sentence],
    directory: PathLike,
    shares: Mapping[str, float],
    *,
    seed: int = 1,
    overwrite: bool = False,
) -> dict[Path, int]:
    """Split a corpus as `split` does, and write each part to a file in the corpus's format.

    Args:
        sentences: The corpus.
        directory: The output directory, which is created if necessary.
        shares: Each part's relative size by name, such as `{"train": 9, "test": 1}`. A file's name
            is its part's name plus the format's suffix.
        seed: The random seed.
        overwrite: Replace existing files.

    Returns:
        The number of sentences in each file, by path.

    Raises:
        OutputError: A file exists or can't be written. No new file is left behind.
    """
    parts = split(sentences, list(shares.values()), seed=seed)
    paths = [Path(directory, name + get_format_suffix(parts[0][0].format)) for name in shares]
    try:
        Path(directory).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"{directory}: can't write: {error.strerror}") from error
    # The caller did not name these paths, so an existing file may not be an earlier output.
    guards = [
        OutputGuard(path, ContentType.CORPUS, overwrite=overwrite, conflict="exists")
        for path in paths
    ]
    with ExitStack() as rollback:  # files of an incomplete split would make a retry fail
        for path, guard, part in zip(paths, guards, parts, strict=True):
            if not path.exists():
                rollback.callback(path.unlink, missing_ok=True)
            write_guarded(part, guard, None)
        rollback.pop_all()
    return dict(zip(paths, map(len, parts), strict=True))
