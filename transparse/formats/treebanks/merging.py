"""Joining stand-off roles or PropBank skeletons to the sentences of their treebank."""

import re
from collections.abc import Iterable, Iterator

import attrs

from transparse.core.errors import InputError
from transparse.core.file_io import PathLike
from transparse.core.frame_columns import ARGUMENT_HEADS, decode_frames, is_role_column
from transparse.core.progress import format_count
from transparse.core.sentence import BLANK, Sentence, validate_sentences
from transparse.formats.archives import iterate_members, list_files, wrap_archive_errors
from transparse.formats.conllu import COLUMNS_HEADER, Conllu
from transparse.formats.propbank import (
    SOURCE_COLUMNS,
    SOURCE_TAG_COLUMN,
    PropBank,
    list_sentence_ids,
)
from transparse.formats.sentence_conversion import convert_sentence
from transparse.formats.stream_reader import read_stream
from transparse.formats.universal_propositions import SpanPropositions
from transparse.formats.wordless_files import lacks_words

_ROLE_FILE_NAME = re.compile(
    r".*\.(?:gold_skel|gold_conll|propbank|conllup)(?:\.(?:gz|bz2|xz|zst))?"
)
# A skeleton has no words, so only its tags reveal words that are shifted against the treebank's.
# Treebanks also correct tags, so a shorter sentence is too little evidence.
_MIN_TAG_AGREEMENT, _MIN_WORDS_FOR_TAG_CHECK = 0.7, 6
_TEXT_MASK = "."  # a stand-off file has only the start of `# text`, followed by these


@attrs.define
class MergeCounts:
    """The numbers of sentences that `merge` joined and omitted.

    Attributes:
        merged: Treebank sentences that got their roles.
        mismatched: Treebank sentences whose `sent_id` has roles that do not fit its words.
        without_roles: Treebank sentences whose `sent_id` has no roles.
        unused: Sentences of roles whose `sent_id` is not in the treebank.
    """

    merged: int = 0
    mismatched: int = 0
    without_roles: int = 0
    unused: int = 0

    def format_summary(self) -> str:
        """Return a message with the nonzero counts."""
        omissions = [
            f"{count:,} {reason}"
            for count, reason in (
                (self.mismatched, "whose words do not line up with their roles"),
                (self.without_roles, "that the roles lack"),
            )
            if count
        ]
        total = format_count(self.merged + self.mismatched + self.without_roles, "sentence")
        summary = f"Merged {self.merged:,} of the treebank's {total}."
        if omissions:
            summary += f" Omitted {', and '.join(omissions)}."
        if self.unused:
            summary += f" The roles have {self.unused:,} more, which the treebank lacks."
        return summary


class RoleIndex:
    """Sentences of roles, by the `sent_id` of the treebank sentences that they annotate."""

    def __init__(self, roles: Iterable[Sentence]) -> None:
        self.sentences = list(filter(len, validate_sentences(roles)))
        self.unused_indices = set(range(len(self.sentences)))
        self.indices_by_id: dict[str, list[int]] = {}
        for index, sentence in enumerate(self.sentences):
            for sentence_id in _list_sentence_ids(sentence):
                self.indices_by_id.setdefault(sentence_id, []).append(index)

    def merge(self, treebank: Iterable[Sentence], counts: MergeCounts) -> Iterator[Sentence]:
        """Yield the sentences of `treebank` that have roles here, and update `counts`."""
        for sentence in filter(len, validate_sentences(treebank)):
            indices = self.indices_by_id.get(_get_sentence_id(sentence), [])
            self.unused_indices.difference_update(indices)
            candidates = map(self.sentences.__getitem__, indices)
            joined = [
                _join(roles, sentence) for roles in candidates if _is_aligned(roles, sentence)
            ]
            # A directory may have a sentence twice, as a skeleton and with its words.
            if joined and all(other == joined[0] for other in joined):
                counts.merged += 1
                yield joined[0]
            elif indices:
                counts.mismatched += 1
            else:
                counts.without_roles += 1


class MergedSentences(Iterator[Sentence]):
    """Joins sentences lazily. Once it is exhausted, `counts` is complete."""

    def __init__(self, roles: Iterable[Sentence], treebank: Iterable[Sentence]) -> None:
        self.counts = MergeCounts()
        self._sentences = self._merge(roles, treebank)

    def __next__(self) -> Sentence:
        return next(self._sentences)

    def _merge(self, roles: Iterable[Sentence], treebank: Iterable[Sentence]) -> Iterator[Sentence]:
        index = RoleIndex(roles)
        yield from index.merge(treebank, self.counts)
        self.counts.unused = len(index.unused_indices)
        if not self.counts.merged:
            raise InputError(
                f"the roles do not belong to this treebank. {self.counts.format_summary()}"
            )


def read_role_files(
    path: PathLike, format: str | None = None, encoding: str = "utf-8"
) -> Iterator[Sentence]:
    """Yield the sentences of a file of roles, or of all such files in a directory or an archive."""
    has_files = False
    with wrap_archive_errors(path):
        for source_name, stream, _ in iterate_members(path, _ROLE_FILE_NAME):
            has_files = True
            yield from read_stream(stream, source_name, format, encoding)
    if not has_files:
        raise InputError(f"{path}: no .gold_skel, .gold_conll, .propbank or .conllup file")


def list_role_files(path: PathLike) -> list[PathLike]:
    """Return the files that `read_role_files` opens, for the output guard."""
    return list_files(path, _ROLE_FILE_NAME)


def _list_sentence_ids(roles: Sentence) -> list[str]:
    if roles.format == PropBank.name:
        return list_sentence_ids(roles)
    if roles.format != SpanPropositions.name:
        raise InputError(
            f"{roles.format_location()}: the roles to merge must have the format up2 or propbank, "
            f"not {roles.format}"
        )
    return [_get_sentence_id(roles)]


def _get_sentence_id(sentence: Sentence) -> str:
    if not (sentence_id := sentence.metadata.get("sent_id")):
        raise InputError(f"{sentence.format_location()}: merging needs a `# sent_id` comment")
    return sentence_id


def _is_aligned(roles: Sentence, sentence: Sentence) -> bool:
    """Compare the words or, if `roles` has none, whatever evidence of them it has."""
    if len(roles) != len(sentence):
        return False
    if not lacks_words(roles):
        forms = (list(map(_normalize_form, side.column("form"))) for side in (roles, sentence))
        return next(forms) == next(forms)
    if roles.format == PropBank.name:
        if len(sentence) < _MIN_WORDS_FOR_TAG_CHECK or sentence.is_blank("xpos"):
            return True
        agreeing_count = sum(map(str.__eq__, roles.column("xpos"), sentence.column("xpos")))
        return agreeing_count / len(sentence) >= _MIN_TAG_AGREEMENT
    prefix = _normalize_form(roles.metadata.get("text", "")).rstrip(_TEXT_MASK)
    text = _normalize_form(sentence.metadata.get("text", prefix))
    ranges = ([token.words for token in side.multiword_tokens] for side in (roles, sentence))
    return text.startswith(prefix) and next(ranges) == next(ranges)


def _normalize_form(text: str) -> str:
    """PropBank has an underscore for a space in a word."""
    return "".join(text.replace("_", " ").split())


def _join(roles: Sentence, sentence: Sentence) -> Sentence:
    """Return `sentence` with the role columns of `roles` in place of its own."""
    if sentence.format not in (Conllu.name, "up", SpanPropositions.name):
        raise InputError(
            f"{sentence.format_location()}: the treebank must be CoNLL-U, not {sentence.format}"
        )
    columns = {name: cells for name, cells in sentence.columns.items() if not is_role_column(name)}
    lines = tuple(
        line for line in sentence.non_word_lines if not line[1].startswith(COLUMNS_HEADER)
    )
    sentence = Sentence(columns, Conllu.name, lines, sentence.origin)
    role_columns = {name: cells for name, cells in roles.columns.items() if is_role_column(name)}
    if roles.format == SpanPropositions.name:
        decode_frames(roles)  # raises for an invalid cell, with its own location
        converted = convert_sentence(sentence, SpanPropositions.name)
        return attrs.evolve(converted, columns={**converted.columns, **role_columns})
    # This has the columns of both formats, so a conversion to either one reports its losses.
    source_columns = {name: roles.column(name) for name in SOURCE_COLUMNS}
    tags = zip(roles.column("xpos"), sentence.column("xpos"), strict=True)
    source_columns[SOURCE_TAG_COLUMN] = tuple(
        [BLANK if source == tag else source for source, tag in tags]
    )
    joined = attrs.evolve(sentence, columns={**columns, **source_columns, **role_columns})
    if joined.create_span_finder() is None:
        return joined
    heads = joined.with_frames(joined.bare_frames).column(ARGUMENT_HEADS)
    return attrs.evolve(joined, columns={**joined.columns, ARGUMENT_HEADS: heads})
