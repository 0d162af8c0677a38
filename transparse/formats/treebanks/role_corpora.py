"""`propbank:NAME` and `up:NAME`: published roles, joined to their treebank and cached as `up2`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from transparse.core.errors import InputError
from transparse.core.file_io import open_input
from transparse.core.frame_columns import decode_frames
from transparse.core.progress import Progress
from transparse.core.sentence import Sentence
from transparse.formats.archives import iterate_members, wrap_archive_errors
from transparse.formats.conllu import Conllu
from transparse.formats.serialization import encode_sentences
from transparse.formats.stream_reader import read_stream
from transparse.formats.treebanks.cache import (
    SPLITS,
    Download,
    Treebank,
    get_base_url,
    get_cache_directory,
    install_directory,
    wrap_cache_errors,
)
from transparse.formats.treebanks.merging import MergeCounts, RoleIndex
from transparse.formats.treebanks.universal_dependencies import fetch_treebank
from transparse.formats.universal_propositions import SpanPropositions

_LICENCE_FILE, _SUMMARY_FILE = "licence.txt", "summary.txt"


class RoleSource(NamedTuple):
    """A publisher of stand-off roles, with one GitHub repository per treebank or one for all."""

    title: str
    licence: str  # as the publisher states it
    release: str  # of Universal Dependencies, with which the roles line up
    url_variable: str
    default_url: str
    repository: str  # may contain {name}
    revision: str
    member_pattern: str  # matches the paths of the files of roles; may contain {split}
    names: tuple[str, ...] = ()  # the valid treebank names, unless each has its own repository


SOURCES = {
    "propbank": RoleSource(
        title="PropBank",
        licence="CC BY-SA 4.0",
        release="2.16",
        url_variable="TRANSPARSE_PROPBANK_URL",
        default_url="https://github.com/propbank",
        repository="propbank-release",
        revision="4abade0",
        member_pattern=r".*/google/ewt/.*\.gold_skel",
        names=("English-EWT",),
    ),
    "up": RoleSource(
        title="Universal Propositions 2.0",
        licence="CDLA-Sharing-1.0",
        release="2.9",
        url_variable="TRANSPARSE_UP_URL",
        default_url="https://github.com/UniversalPropositions",
        repository="UP_{name}",
        revision="HEAD",
        member_pattern=r"[^/]+/\w+-up-{split}[\w-]*\.conllup",
    ),
}


def fetch_role_corpus(prefix: str, name: str, release: str | None, progress: Progress) -> Treebank:
    """Return the corpus `prefix:name`, joined to `release` of its treebank or to the default."""
    source = SOURCES[prefix]
    if source.names and name not in source.names:
        raise InputError(f"{prefix}:{name}: {source.title} has only {', '.join(source.names)}")
    release, repository = release or source.release, source.repository.format(name=name)
    base_url = get_base_url(source.url_variable, source.default_url)
    directory = get_cache_directory(prefix) / f"{name}-r{release}"
    download = Download(
        f"{base_url}/{repository}/archive/{source.revision}.zip",
        directory.with_name(f"{repository}.zip"),
        f"{name} in {source.title}",
        source.default_url,
    )
    with wrap_cache_errors(directory):
        join_corpus = partial(_join_corpus, source, name, release, progress)
        install_directory(directory, download, join_corpus, progress)
        licence, summary = (
            (directory / file_name).read_text("utf-8")
            for file_name in (_LICENCE_FILE, _SUMMARY_FILE)
        )
    progress.log_message(
        f"{name}, {source.title} with Universal Dependencies {release}. Licences: {licence}"
    )
    progress.log_message(summary)
    train, dev, test = (list(directory.glob(f"*-{split}.conllup")) for split in SPLITS)
    return Treebank(name, release, directory, licence, train, dev, test, prefix)


def _join_corpus(
    source: RoleSource,
    name: str,
    release: str,
    progress: Progress,
    archive: Path,
    directory: Path,
    archive_name: str,
) -> None:
    """Write each split that has roles to `directory`, with the licences and the counts."""
    treebank, counts = fetch_treebank(name, release, progress), MergeCounts()
    progress.log_message("Joining the roles to the treebank.")
    read_index = cache(partial(_read_index, archive, archive_name))
    for split in SPLITS:
        index = read_index(source.member_pattern.format(split=split))
        sentences = chain.from_iterable(map(_read_file, getattr(treebank, split)))
        merged = index.merge(sentences, counts)
        if (first_sentence := next(merged, None)) is not None:
            with (directory / f"{name}-{split}.conllup").open("wb") as file:
                file.writelines(
                    encode_sentences(chain([first_sentence], merged), SpanPropositions.name)
                )
    if not counts.merged:
        raise InputError(
            f"{archive_name}: the archive has no roles of {source.title} for {name} "
            f"in Universal Dependencies {release}"
        )
    licence = f"{source.licence} ({source.title}); {treebank.licence} (Universal Dependencies)"
    (directory / _LICENCE_FILE).write_text(licence, "utf-8")
    (directory / _SUMMARY_FILE).write_text(counts.format_summary(), "utf-8")


def _read_index(archive: Path, archive_name: str, member_pattern: str) -> RoleIndex:
    return RoleIndex(_select_valid(_read_archive(archive, archive_name, member_pattern)))


def _read_archive(archive: Path, archive_name: str, member_pattern: str) -> Iterator[Sentence]:
    with wrap_archive_errors(archive_name):
        for member in iterate_members(archive, re.compile(member_pattern)):
            if not member.is_in_collection:
                raise InputError(f"{archive_name}: this is not a complete zip archive")
            source_name = archive_name + member.source_name.removeprefix(str(archive))
            yield from read_stream(member.stream, source_name)


def _select_valid(sentences: Iterator[Sentence]) -> Iterator[Sentence]:
    """Users can't correct a download, so a sentence with an invalid role counts as having none."""
    for sentence in sentences:
        with suppress(InputError):
            decode_frames(sentence)
            yield sentence


def _read_file(path: Path) -> Iterator[Sentence]:
    with open_input(path) as stream:
        yield from read_stream(stream, str(path), Conllu.name)
