"""Saving and loading models.

A model file is a zip archive of `model.json` and one safetensors file per component. The
components are an optional tokenizer, and then the stages in order. Stages that share an encoder
have one scorer description and one safetensors file, in the last of their components.
"""

import json
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from stat import S_ISREG
from typing import Any, NamedTuple, cast

import attrs
import cattrs
import safetensors.numpy
from numpy.typing import NDArray

from transparse.core.errors import InputError, ModelError, OptionError, PluginError
from transparse.core.file_io import READ_ERRORS, PathLike, format_os_error
from transparse.core.learning_curve import LearningCurve
from transparse.core.normalization import Normalization
from transparse.core.options import build_options
from transparse.decoding.confidence import Calibration, count_confidence_features
from transparse.decoding.scorer_protocol import Scorer
from transparse.formats.content_type import ContentType
from transparse.formats.hub import resolve_model_path
from transparse.formats.output_guard import open_output
from transparse.inference import registry
from transparse.inference.corpus_records import CorpusRecord
from transparse.inference.joint_scorer import JointScorer, group_by_encoder
from transparse.inference.model_migration import upgrade_format_1
from transparse.systems.base import System
from transparse.systems.stage_order import check_stage_order

FORMAT_NAME = "transparse"
FORMAT_VERSION = 2

MAX_BYTES = 16 * 10**9  # uncompressed; a fine-tuned XLM-R large has 2.3 billion
# Beyond a fixed allowance, the uncompressed size must be proportional to the file size, so a zip
# bomb is rejected before it is read.
_MAX_COMPRESSION_RATIO = 20
_ALLOWANCE_BYTES = 10**7

_MAX_COMPONENT_COUNT = 16

_INDEX_NAME = "model.json"
_TOKENIZER = "tokenizer"  # the name of the system
# With any other method, zipfile decompresses without a size limit.
_COMPRESSION_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_DAMAGED_FILE_ERRORS = (
    *(zipfile.BadZipFile, safetensors.SafetensorError, cattrs.BaseValidationError),
    *(InputError, OptionError, zlib.error, *READ_ERRORS),
    *(ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RuntimeError),
)


@attrs.frozen
class ModelMetadata:
    """How a parser was trained, and what it reads. The field names are keys in `model.json`."""

    system: str
    learner: str
    options: dict[str, Any]
    columns: tuple[str, ...]  # required in the input
    blank_runs: dict[str, int]  # by column, the longest run of blank cells in training
    tags: dict[str, list[str]]  # by tag column, the values seen in training
    training: dict[str, int]  # corpus sizes, and the seed
    dev_scores: dict[str, float]
    plugins: dict[str, str] = attrs.Factory(dict)  # the packages of its "system" and "learner"
    calibration: Calibration | None = None
    language: str | None = None  # selects the tokenizer's rules
    text_dev_scores: dict[str, float] = attrs.Factory(dict)  # of all components, from running text
    learning_curve: LearningCurve | None = None
    corpora: tuple[CorpusRecord, ...] = ()  # the training corpora that were fetched by name


class Component(NamedTuple):
    """A stage or a tokenizer, as objects."""

    system: System
    scorer: Scorer
    metadata: ModelMetadata
    format_version: int = FORMAT_VERSION  # of the source file; saving writes the current version


@attrs.frozen
class StoredComponent:
    """A stage or a tokenizer, as JSON values and arrays."""

    metadata: ModelMetadata
    vocabularies: dict[str, dict[str, Any]]  # under the keys "system" and "scorer"
    weights: dict[str, NDArray[Any]] | None  # None if a later component has its scorer
    format_version: int = FORMAT_VERSION


class _UnloadedScorer:
    """The scorer of a component that was loaded only for its description."""

    is_local, batch_words = True, 0

    def start(self, *arguments: object) -> None:
        raise ModelError("the model was loaded without its transformer")


def save_model(path: PathLike, components: Sequence[Component], *, overwrite: bool) -> None:
    groups = group_by_encoder(components, lambda component: component.scorer)
    stored = [component for group in groups for component in _store_group(group)]
    write_model_file(path, stored, overwrite=overwrite)


def load_model(
    path: PathLike, device: str | None, bert: PathLike | None, skip_transformer: bool = False
) -> list[Component]:
    """Load the components. `device` and `bert` override the options of those that have them."""
    components: list[Component] = []
    stored = read_model_file(path)
    for end, component in enumerate(stored, 1):
        if component.weights is not None:
            group = stored[len(components) : end]
            components += _restore_group(group, path, device, bert, skip_transformer)
    with _wrap_model_errors(path):
        check_stage_order([(part.metadata.system, type(part.system)) for part in components])
    return components


def load_text_components(path: PathLike) -> tuple[Component | None, str | None, Normalization]:
    """Return a model's learned tokenizer, language and normalization, and load nothing else."""
    stored = read_model_file(path)
    with _wrap_model_errors(path):
        fields = stored[-1].vocabularies["system"]["normalization"]
        normalization = cattrs.structure(fields, Normalization)
    has_tokenizer = stored[0].metadata.system == _TOKENIZER
    tokenizer = _restore_group(stored[:1], path, None, None)[0] if has_tokenizer else None
    return tokenizer, stored[-1].metadata.language, normalization


def load_systems(path: PathLike) -> list[System]:
    """Return the system of each of a model's components, and restore no scorer."""
    return [_restore_system(stored, path)[0] for stored in read_model_file(path)]


def _store_group(group: Sequence[Component]) -> list[StoredComponent]:
    """Store one component, or several that share an encoder."""
    *earlier, last = group
    if not (last.metadata.learner and hasattr(last.scorer, "store")):
        raise ModelError(
            "only a registered learner's scorer with `store` and `restore` can be saved"
        )
    scorers = [cast(JointScorer, component.scorer) for component in group]
    scorer_fields, weights = scorers[-1].store_jointly(scorers) if earlier else scorers[-1].store()
    return [
        *(StoredComponent(part.metadata, _store_system(part.system), None) for part in earlier),
        StoredComponent(
            last.metadata, _store_system(last.system) | {"scorer": scorer_fields}, weights
        ),
    ]


def _store_system(system: System) -> dict[str, dict[str, Any]]:
    fields = attrs.asdict(system)
    del fields["options"]  # they are stored in the metadata
    return {"system": fields}


def _restore_group(
    group: Sequence[StoredComponent],
    path: PathLike,
    device: str | None,
    bert: PathLike | None,
    skip_transformer: bool = False,
) -> list[Component]:
    """Restore components whose scorers are all stored in the last."""
    systems, all_options = zip(*(_restore_system(stored, path) for stored in group), strict=True)
    last, options = group[-1], all_options[-1]
    requested = {"device": device, "bert": last.metadata.options.get("bert") and bert}
    overrides = {
        name: value for name, value in requested.items() if value and hasattr(options, name)
    }
    options = attrs.evolve(options, **overrides)
    with _wrap_model_errors(path, propagate=OptionError):
        if last.weights is None or len({stored.metadata.learner for stored in group}) > 1:
            raise ValueError("a component has no weights")
        if any(array.dtype.kind == "c" for array in last.weights.values()):
            raise ValueError("some weights are complex numbers")
        learner_entry = registry.LEARNERS[last.metadata.learner]
        arguments = options, last.vocabularies["scorer"], last.weights
        if skip_transformer and last.metadata.options.get("bert"):
            scorers = [cast(Scorer, _UnloadedScorer())] * len(group)
        elif len(group) > 1:
            scorers = learner_entry.load_scorer().restore_jointly(systems, *arguments)
        else:
            scorers = [learner_entry.load_scorer().restore(systems[0], *arguments)]
        return [
            Component(system, scorer, stored.metadata, stored.format_version)
            for system, scorer, stored in zip(systems, scorers, group, strict=True)
        ]


def _restore_system(stored: StoredComponent, path: PathLike) -> tuple[System, Any]:
    """Return the component's system, and its learner's options."""
    metadata = stored.metadata
    _check_plugins_installed(metadata, path)
    with _wrap_model_errors(path):
        system_entry = registry.SYSTEMS.get_entry(metadata.system)
        learner_entry = registry.LEARNERS.get_entry(metadata.learner)
        system_options, learner_options = build_options(
            (system_entry.options, learner_entry.options), metadata.options, metadata.system
        )
        system_fields = stored.vocabularies["system"] | {"options": system_options}
        system = cattrs.structure(
            system_fields, system_entry.load().get_stored_class(system_fields)
        )
        _check_labels(system)
        if metadata.calibration:
            metadata.calibration.validate(count_confidence_features(system))
    return system, learner_options


def _check_plugins_installed(metadata: ModelMetadata, path: PathLike) -> None:
    for category, name, entries in (
        ("system", metadata.system, registry.SYSTEMS),
        ("learner", metadata.learner, registry.LEARNERS),
    ):
        if category in metadata.plugins and name not in entries:
            raise PluginError(
                f"{path}: the model's {category} {name!r} comes from the plug-in "
                f"{metadata.plugins[category]!r}; install that, or call "
                f"transparse.register_{category} first"
            )


def _check_labels(system: System) -> None:
    if any(len(set(labels)) < len(labels) for labels in system.label_sets):
        raise ValueError("a label is listed twice")
    encoded = "".join(system.labels).encode()  # raises for a lone surrogate
    if "\t" in "".join(system.get_output_labels()) or b"\n" in encoded or b"\r" in encoded:
        raise ValueError("a label contains a tab or a line break")


def write_model_file(
    path: PathLike, components: Sequence[StoredComponent], *, overwrite: bool = False
) -> None:
    """Write the archive. The same components always give the same bytes."""
    names = [_get_weights_name(component, component is components[-1]) for component in components]
    entries = [
        attrs.asdict(component.metadata) | {"weights": name, "vocabularies": component.vocabularies}
        for component, name in zip(components, names, strict=True)
    ]
    index = {"format": FORMAT_NAME, "format_version": FORMAT_VERSION, "components": entries}
    try:
        members = {_INDEX_NAME: json.dumps(index, separators=(",", ":")).encode()}
    except (TypeError, ValueError) as error:
        raise ModelError(
            f"the fields of the system and the scorer must be JSON values: {error}"
        ) from None
    for component, name in zip(components, names, strict=True):
        if name and component.weights is not None:
            members[name] = safetensors.numpy.save(component.weights)
    _check_size(path, sum(map(len, members.values())), MAX_BYTES)
    with (
        open_output(path, ContentType.MODEL, overwrite=overwrite) as stream,
        zipfile.ZipFile(stream, "w") as archive,
    ):
        for name, content in members.items():
            # Weights compress poorly, and decompressing them would slow every load.
            is_compressed = name == _INDEX_NAME and len(content) < _ALLOWANCE_BYTES
            method = zipfile.ZIP_DEFLATED if is_compressed else zipfile.ZIP_STORED
            archive.writestr(zipfile.ZipInfo(name), content, method)


def _get_weights_name(component: StoredComponent, is_last: bool) -> str | None:
    if component.weights is None:
        return None
    system = component.metadata.system
    stem = "parser" if is_last else f"{system} stage" if system == "parser" else system
    return f"{stem}.safetensors"


def read_model_file(path: PathLike) -> list[StoredComponent]:
    """Read the archive, and migrate its components to the current format."""
    with _open_model_file(path) as (archive, index):
        if (version := index["format_version"]) > FORMAT_VERSION:
            raise ModelError(
                f"{path}: the model has format version {version}, and this "
                f"transparse reads up to version {FORMAT_VERSION}; upgrade transparse"
            )
        if version not in range(1, FORMAT_VERSION + 1):
            raise ValueError(f"there is no format version {version}")
        if not 1 <= len(index["components"]) <= _MAX_COMPONENT_COUNT:
            raise ValueError(f"expected 1 to {_MAX_COMPONENT_COUNT} components")
        names = [entry["weights"] for entry in index["components"]]
        if not names[-1] or any(name and names.count(name) > 1 for name in names):
            raise ValueError("the last component needs weights, and no two may name one file")
        if version == 1:
            for entry in index["components"]:
                upgrade_format_1(entry)
        return [
            StoredComponent(
                cattrs.structure(entry, ModelMetadata),
                entry["vocabularies"],
                safetensors.numpy.load(_read_member(archive, name)) if name else None,
                version,
            )
            for entry, name in zip(index["components"], names, strict=True)
        ]


@contextmanager
def _open_model_file(path: PathLike) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
    """Yield the archive and its parsed `model.json`."""
    file = Path(resolve_model_path(path))
    try:
        if not S_ISREG(file.stat().st_mode):  # zipfile would read a device forever
            raise OSError("a model must be a regular file")
        archive = zipfile.ZipFile(file)
    except OSError as error:
        raise ModelError(f"{path}: can't read: {format_os_error(error)}") from error
    except _DAMAGED_FILE_ERRORS:
        raise ModelError(f"{path}: this is not a transparse model, or it is truncated") from None
    with archive, _wrap_model_errors(path):
        index = None
        if _INDEX_NAME in archive.namelist():
            max_bytes = _ALLOWANCE_BYTES + _MAX_COMPRESSION_RATIO * file.stat().st_size
            byte_count = sum(member.file_size for member in archive.infolist())
            _check_size(path, byte_count, min(MAX_BYTES, max_bytes))
            index = json.loads(_read_member(archive, _INDEX_NAME))
        elif Path(path).suffix == ".mco" or any(
            name.endswith("savedoptions.sop") for name in archive.namelist()
        ):
            raise ModelError(
                f"{path}: this is a MaltParser model, which transparse can't load; train a new one "
                'as described in docs/features.md, section "From MaltParser"'
            )
        if not isinstance(index, dict) or index.get("format") != FORMAT_NAME:
            raise ModelError(f"{path}: this is not a transparse model")
        yield archive, index


def _check_size(path: PathLike, byte_count: int, max_bytes: int) -> None:
    if byte_count > max_bytes:
        raise ModelError(
            f"{path}: the model unpacks to {byte_count / 1e6:,.0f} MB; the limit is "
            f"{MAX_BYTES / 1e6:,.0f} MB, and {_MAX_COMPRESSION_RATIO} times the size of the file"
        )


def _read_member(archive: zipfile.ZipFile, name: str) -> bytes:
    if name not in archive.namelist():
        raise KeyError(name)
    member = archive.getinfo(name)
    if member.compress_type not in _COMPRESSION_METHODS:
        raise ValueError(f"{name} uses an unsupported compression method")
    with archive.open(member) as stream:
        # Without the size argument, zipfile would decompress beyond a falsely declared size.
        return stream.read(member.file_size)


@contextmanager
def _wrap_model_errors(path: PathLike, propagate: type[Exception] = ModelError) -> Iterator[None]:
    """Report errors as damage to the model file, except those of type `propagate`."""
    try:
        yield
    except propagate:
        raise
    except MemoryError:
        raise ModelError(f"{path}: there is not enough memory to load the model") from None
    except _DAMAGED_FILE_ERRORS as error:
        raise ModelError(f"{path}: the model is damaged: {_describe_error(error):.200}") from error


def _describe_error(error: Exception) -> str:
    if isinstance(error, cattrs.BaseValidationError):
        return cattrs.transform_error(error)[0]
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    return f"{error} is missing" if isinstance(error, KeyError) else str(error)
