"""PropBank's frame files, which describe each roleset and its numbered roles."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import attrs

from transparse.core.errors import InputError
from transparse.core.file_io import PathLike
from transparse.core.misc_attributes import set_descriptions
from transparse.core.progress import create_progress, format_count
from transparse.core.sentence import Sentence
from transparse.formats.archives import Member, iterate_members, list_files, wrap_archive_errors
from transparse.formats.xml_reader import Element, iterate_elements

_FILE_NAME = re.compile(r".*\.xml", re.IGNORECASE)
_TAGS = ("frameset", "roleset", "role")
_MAX_CHARACTERS = 2**24  # of all identifiers and descriptions; release 3.1 has 1.5 million
# `ARG0` and `A0`; `ARGM-LOC` and `AM-LOC`; and their continuations and references.
_LABEL = re.compile(r"(?:[CR]-)?A(?:RG)?([0-9A]|M-[A-Z]+)(?:-.*)?")


class Roleset(NamedTuple):
    description: str
    roles: dict[str, str]  # descriptions, by the label without `ARG`: `0`, `M-LOC`


@attrs.frozen(repr=False)
class FrameLexicon:
    """The descriptions of rolesets and roles, from `read_frames`.

    Attributes:
        rolesets: By identifier, such as `give.01`, its `description` and its `roles`.
        errors: For each malformed file that was skipped, its name, line and problem.
    """

    rolesets: dict[str, Roleset]
    errors: list[str] = attrs.Factory(list)

    def __repr__(self) -> str:
        return f"<FrameLexicon of {len(self.rolesets):,} rolesets>"

    def describe(self, sentence: Sentence) -> Sentence:
        """Return a copy in which each known frame and role has its `description`.

        The descriptions are stored in the predicate's MISC.
        """
        if not (len(sentence) and sentence.has_column("pred")):
            return sentence
        # A sentence without frames gets MISC too, since that column decides the default format.
        cells = list(sentence.column("misc"))
        for frame in sentence.bare_frames:
            description, roles = self.rolesets.get(frame.roleset, ("", {}))
            role_descriptions = {
                role.label: roles[match[1]]
                for role in frame.roles
                if (match := _LABEL.fullmatch(role.label.upper())) and match[1] in roles
            }
            index = frame.predicate - 1
            cells[index] = set_descriptions(cells[index], description, role_descriptions)
        return attrs.evolve(sentence, columns={**sentence.columns, "misc": tuple(cells)})


def read_frames(path: PathLike, *, verbose: bool = False) -> FrameLexicon:
    """Read PropBank frame files of release 3.1 or 3.4.

    Published releases contain malformed files. In a directory or an archive, these are skipped,
    and listed in the result's `errors`.

    Args:
        path: An XML file, or a directory, a zip or a tar archive with such files at any depth.
        verbose: Report skipped files on standard error.

    Raises:
        InputError: `path` is unreadable or has no roleset, or is one file that is malformed.
    """
    rolesets: dict[str, Roleset] = {}
    errors: list[str] = []
    character_count = 0
    for identifier, roleset in _read_collection(path, errors):
        rolesets.setdefault(identifier, roleset)
        character_count += len(identifier) + len(repr(roleset))
        if character_count > _MAX_CHARACTERS:
            raise InputError(
                f"{path}: frame files may have at most {_MAX_CHARACTERS:,} characters of rolesets"
            )
    if not rolesets:
        raise InputError(errors[0] if errors else f"{path}: no frame file with a <roleset>")
    if errors:
        file_count = format_count(len(errors), "malformed frame file")
        create_progress(verbose).log_message(f"Skipped {file_count}, the first at {errors[0]}.")
    return FrameLexicon(rolesets, errors)


def list_frame_files(path: PathLike | None) -> list[PathLike]:
    """Return the files that `read_frames` opens, for the output guard."""
    return list_files(path, _FILE_NAME) if path else []


def _read_collection(path: PathLike, errors: list[str]) -> Iterator[tuple[str, Roleset]]:
    with wrap_archive_errors(path):
        for member in iterate_members(path, _FILE_NAME):
            try:
                yield from _read_rolesets(member)
            except InputError as error:
                if not member.is_in_collection:
                    raise
                errors.append(str(error))


def _read_rolesets(member: Member) -> Iterator[tuple[str, Roleset]]:
    hint = "declare its encoding in the XML declaration"
    for element in iterate_elements(member.stream, member.source_name, _TAGS, hint):
        if element.tag != "roleset":
            continue
        if not (identifier := _get_attribute(element, "id")):
            raise InputError(f"{element.location}: <roleset> has no id")
        groups = (child for child in element.children if child.tag == "roles")
        roles = {
            _get_role_key(role): description
            for group in groups
            for role in group.children
            if (description := _get_attribute(role, "descr"))
        }
        yield identifier, Roleset(_get_attribute(element, "name"), roles)


def _get_role_key(role: Element) -> str:
    number = _get_attribute(role, "n").upper()
    return f"M-{_get_attribute(role, 'f').upper()}" if number == "M" else number


def _get_attribute(element: Element, name: str) -> str:
    return " ".join(element.attributes.get(name, "").split())
