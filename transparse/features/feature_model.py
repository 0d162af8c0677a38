"""Feature models: reading and writing them, and adapting them to the columns of a corpus."""

__lazy_modules__ = ["transparse.formats.xml_reader"]

import os
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from io import BytesIO
from pathlib import Path

from transparse.core.config_files import decode_text, read_small_file
from transparse.core.errors import InputError, OptionError, format_unknown_name_message
from transparse.features.address_steps import TREE_DEP
from transparse.features.expression_parser import FORM_DERIVED_COLUMNS, Expression, parse_expression
from transparse.formats.xml_reader import Element, iterate_elements
from transparse.systems.base import System

BUNDLED_MODELS = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.txt"))}
_BUNDLED_SEQUENCES = ("Stack", "Input", "Target", "Boundary", "Head", "Parent", "Predicate")
# As `System.feature_models`, for boundary steps.
BOUNDARY_MODELS = ("boundaries", "boundaries-single")
# Not standalone models. The first is of feature selection, and the gates of candidate pruning.
_INTERNAL_MODELS = (
    *("candidates", "gate", "boundaries-gate", "graphs-gate", "roles-gate"),
    *BOUNDARY_MODELS,
)
GUIDE_COLUMNS = ("phead", "pdeprel")  # columns that a model reads only if a feature names them

# The sentence columns that each feature column may read, in order of preference.
_COARSE_TAG_SOURCES, _FINE_TAG_SOURCES = ("upos", "xpos"), ("xpos", "upos")
_COLUMN_SOURCES = {
    **dict.fromkeys(("CPOSTAG", "UPOSTAG", "UPOS", "POSTAG"), _COARSE_TAG_SOURCES),
    **dict.fromkeys(("XPOSTAG", "XPOS"), _FINE_TAG_SOURCES),
    **dict.fromkeys(("FORM", *FORM_DERIVED_COLUMNS), ("form",)),
    "LEMMA": ("lemma", "form"),
    "FEATS": ("feats",),
    "DEPREL": ("deprel",),
    **{name.upper(): (name,) for name in GUIDE_COLUMNS},
}


MOVES_ONLY = "[moves]"  # features after this line are not used for labels

FeatureModel = dict[Expression, bool]  # feature → whether the label classifiers use it too


def list_bundled_models() -> dict[str, str]:
    """Return each model's name and description, which is the first line of its file."""
    return {
        name: path.read_text("utf-8").partition("\n")[0].lstrip("# ")
        for name, path in BUNDLED_MODELS.items()
        if name not in _INTERNAL_MODELS
    }


def read_features(name: str, system_class: type[System]) -> FeatureModel:
    """Read a bundled model, a MaltParser XML file, or a file with one expression per line."""
    if name in BUNDLED_MODELS:
        features = _read_bundled_model(name, system_class)
    elif os.path.lexists(name):
        features = _read_feature_file(
            Path(name), name, system_class, system_class.get_feature_sequences()
        )
        if not features:
            raise InputError(f"{name}: the file has no features")
    else:
        message = format_unknown_name_message("feature model", name, list_bundled_models())
        raise InputError(f"no such file, and {message}")
    _validate_outputs(features, system_class, name)
    return features


def get_system_columns(system: System | type[System]) -> tuple[str, ...]:
    """Return the columns that replace the usual ones for a system with numeric columns."""
    return system.numeric_columns and (*system.numeric_columns, *dict(system.outputs))


def _read_bundled_model(name: str, system_class: type[System]) -> FeatureModel:
    path, family = BUNDLED_MODELS[name], system_class.feature_family
    features = _read_feature_file(path, name, system_class, _BUNDLED_SEQUENCES)
    if family and (extension_path := path.with_suffix(f".{family}")).exists():
        sequences = (*_BUNDLED_SEQUENCES, *system_class.sequences)
        features |= _read_feature_file(extension_path, name, system_class, sequences)
    return {
        _translate_addresses(feature, system_class, name): for_labels
        for feature, for_labels in features.items()
    }


def _validate_outputs(features: FeatureModel, system_class: type[System], model_name: str) -> None:
    expressions, outputs = list(features), dict(system_class.outputs)
    for expression in expressions:
        expressions += expression.subexpressions
        if expression.name == "OutputColumn" and expression.arguments[0] not in outputs:
            raise InputError(
                f"{model_name}: {expression} names no output of this system: {', '.join(outputs)}"
            )


def _read_feature_file(
    path: Path, name: str, system_class: type[System], sequences: Sequence[str]
) -> FeatureModel:
    content, columns = read_small_file(path), get_system_columns(system_class)
    if content.removeprefix(BOM_UTF8).lstrip().startswith(b"<"):
        elements = _iterate_xml_features(content, name)
        return {
            parse_expression(element.text, sequences, element.location, columns): True
            for element in elements
        }
    features: FeatureModel = {}
    for_labels = True
    for line_number, line in enumerate(map(str.strip, decode_text(content, name).split("\n")), 1):
        if line == MOVES_ONLY:
            for_labels = False
        elif line and not line.startswith("#"):
            features.setdefault(
                parse_expression(line, sequences, f"{name}:{line_number}", columns), for_labels
            )
    return features


def _iterate_xml_features(content: bytes, name: str) -> Iterator[Element]:
    """Yield the features of the first model, as MaltParser does, with its submodels merged."""
    tags = "featuremodels", "featuremodel", "feature"
    elements = iterate_elements(BytesIO(content), name, tags, "save it as UTF-8")
    for model in [element for element in elements if element.tag == "featuremodel"][:1]:
        for child in model.children:
            for element in child.children if child.tag == "submodel" else [child]:
                if element.tag != "feature":
                    raise InputError(
                        f"{element.location}: expected <feature>, found <{element.tag}>"
                    )
                yield element


def _translate_addresses(
    expression: Expression, system_class: type[System], model_name: str
) -> Expression:
    if expression.name in _BUNDLED_SEQUENCES:
        sequence, k = system_class.own_address(expression.name, int(str(expression.arguments[0])))
        if sequence not in system_class.get_feature_sequences():
            raise OptionError(
                f"the feature model {model_name} reads {sequence}, and this system has only "
                f"{', '.join(system_class.get_feature_sequences())}; name another with --features"
            )
        return Expression(sequence, (k,))
    arguments = (
        _translate_addresses(argument, system_class, model_name)
        if isinstance(argument, Expression)
        else argument
        for argument in expression.arguments
    )
    return Expression(expression.name, tuple(arguments))


def format_feature_model(features: FeatureModel) -> str:
    """Return the text of a file that `read_features` can read."""
    move_features = [feature for feature, for_labels in features.items() if not for_labels]
    lines = [*filter(features.get, features), *[MOVES_ONLY][: len(move_features)], *move_features]
    return "".join(f"{line}\n" for line in lines)


def resolve_columns(features: FeatureModel, columns: Sequence[str], format: str) -> FeatureModel:
    """Make each feature read the best of the available `columns`; drop it if none fits."""
    sources = _COLUMN_SOURCES | ({"POSTAG": _FINE_TAG_SOURCES} if format == "conllx" else {})

    def resolve_expression(expression: Expression) -> Expression:
        arguments = [
            resolve_expression(argument) if isinstance(argument, Expression) else argument
            for argument in expression.arguments
        ]
        if expression.name == "InputColumn" and arguments[0] in sources:  # else it is numeric
            available_sources = (
                column for column in sources[str(arguments[0])] if column in columns
            )
            source = next(available_sources, "").upper()
            arguments[0] = (
                arguments[0] if source and arguments[0] in FORM_DERIVED_COLUMNS else source
            )
        return Expression(expression.name, tuple(arguments))

    resolved_features: FeatureModel = {}
    for feature, for_labels in zip(
        map(resolve_expression, features), features.values(), strict=True
    ):
        if "" not in get_input_columns(feature) and ("head" in columns or not feature.follows_tree):
            resolved_features.setdefault(feature, for_labels)
    return resolved_features


def get_input_columns(feature: Expression) -> set[str]:
    """Return the sentence columns that `feature` reads."""
    columns = {"head"} if feature.follows_tree else set()
    if feature.name == TREE_DEP:
        columns.add("deprel")
    if feature.name in ("InputColumn", "InputArc", "InputArcDir"):
        column = str(feature.arguments[0])
        is_in_sentence = column in _COLUMN_SOURCES and column not in FORM_DERIVED_COLUMNS
        columns.add(column.lower() if is_in_sentence or not column else "form")
    return columns.union(*map(get_input_columns, feature.subexpressions))
