"""`convert_file`: conversion with the file handling of `transparse convert`."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from transparse.core.errors import OptionError
from transparse.core.file_io import PathLike
from transparse.core.progress import create_progress
from transparse.core.sentence import Sentence
from transparse.formats.conversion import Conversion, require_misc_column
from transparse.formats.frame_files import list_frame_files, read_frames
from transparse.formats.label_mapping import LabelMap, rename
from transparse.formats.output_guard import OutputGuard
from transparse.formats.reader import read
from transparse.formats.text import TEXT_FORMATS
from transparse.formats.treebanks import fetch, is_treebank_name
from transparse.formats.treebanks.merging import (
    MergeCounts,
    MergedSentences,
    list_role_files,
    read_role_files,
)
from transparse.formats.universal_propositions import SpanPropositions
from transparse.formats.writer import get_content_type, get_format_from_name, write_guarded


class ConvertedFile(NamedTuple):
    """The result of `convert_file`.

    Attributes:
        lost: The dropped annotation, as in `Conversion.lost`.
        unmatched_keys: By table, the keys of `names` that matched no value.
        merge_counts: With `merge`, the numbers of sentences that were joined and omitted.
    """

    lost: Counter[str]
    unmatched_keys: dict[str, list[str]]
    merge_counts: MergeCounts | None = None


def merge(
    roles: PathLike | Iterable[Sentence], treebank: PathLike | Iterable[Sentence]
) -> MergedSentences:
    """Join stand-off roles to the words and trees of their treebank, by `sent_id`.

    A treebank sentence is omitted and counted if it has no roles, or its words do not line up with
    them. The roles are held in memory.

    Args:
        roles: Sentences in the format `up2` or `propbank`; a file of them; or a directory, a zip or
            a tar archive of such files.
        treebank: CoNLL-U sentences, or their path as for `read`. Any roles in them are replaced.

    Returns:
        An iterator over the joined sentences, in the treebank's order. Once it is exhausted, its
            `counts` has `merged`, `mismatched`, `without_roles` and `unused`.

    Raises:
        InputError: An input is invalid or has no `sent_id`, or no sentence could be joined.
    """
    return MergedSentences(
        read_role_files(roles) if isinstance(roles, str | os.PathLike) else roles,
        read(treebank) if isinstance(treebank, str | os.PathLike) else treebank,
    )


def convert_file(
    input: PathLike,
    output: PathLike,
    *,
    to: str | None = None,
    names: LabelMap | PathLike | None = None,
    merge: PathLike | None = None,
    frames: PathLike | None = None,
    gold: bool = True,
    format: str | None = None,
    encoding: str = "utf-8",
    language: str | None = None,
    verbose: bool = False,
    overwrite: bool = False,
) -> ConvertedFile:
    """Convert a corpus to another format, or rename its tags and labels.

    Args:
        input: As for `read`.
        output: As for `write`.
        to: The output format; by default, the one that the output's name implies, or the input's.
        names: A map of tags and labels, as for `rename`.
        merge: The treebank to which the roles in `input` are joined, as by `transparse.merge`.
        frames: PropBank frame files, as for `read_frames`, whose descriptions the output gets.
        gold: For CoNLL-2009 input, keep the gold tags instead of the predicted ones.
        format: The input format; by default, detected from the content.
        encoding: The input's character encoding.
        language: As for `read`.
        verbose: Report downloads, dropped annotation and unmatched keys on standard error.
        overwrite: Allow the output to replace a model, the map, the roles to merge, or annotation
            in the input.

    Raises:
        InputError: An input is invalid.
        OutputError: The output can't be written, or may not be replaced.
    """
    if merge and format in TEXT_FORMATS:
        raise OptionError("--merge takes roles in the format up2 or propbank, not plain text")
    to = to or get_format_from_name(output) or (SpanPropositions.name if merge else None)
    conversion = Conversion(to, gold=gold)
    read_options: dict[str, Any] = {"format": format, "encoding": encoding, "language": language}
    corpus = merge or input  # the file that has the words
    guard = OutputGuard(
        output,
        get_content_type(conversion.to),
        inputs=[corpus],
        auxiliary_inputs=[
            None if isinstance(names, Mapping) else names,
            *list_frame_files(frames),
            *(list_role_files(input) if merge else ()),
        ],
        overwrite=overwrite,
        read_options={"encoding": encoding} if merge else read_options,
    )
    if is_treebank_name(corpus):
        fetch(str(corpus), verbose=verbose)  # shows any download, and the licence
    merged = renamed = None
    if merge:
        roles = read_role_files(input, format, encoding)
        merged = MergedSentences(roles, read(merge, encoding=encoding))
    sentences = merged or read(input, **read_options)
    if names:
        sentences = renamed = rename(sentences, names)
    if frames:
        sentences = map(read_frames(frames, verbose=verbose).describe, sentences)
        sentences = require_misc_column(sentences, to, "descriptions")
    write_guarded(map(conversion, sentences), guard, conversion.to)
    progress = create_progress(verbose)
    summaries = (
        merged.counts.format_summary() if merged else "",
        conversion.summary(),
        renamed.format_summary() if renamed else "",
    )
    for summary in filter(None, summaries):
        progress.log_message(summary)
    return ConvertedFile(
        conversion.lost,
        renamed.unmatched_keys if renamed else {},
        merged.counts if merged else None,
    )
