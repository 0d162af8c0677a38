"""The model card: a README.md with the metadata that the Hugging Face Hub reads."""

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import huggingface_hub

from transparse.core.errors import OptionError
from transparse.core.file_io import PathLike
from transparse.formats.hub import URI_PREFIX, is_hub_uri
from transparse.inference.model_file import ModelMetadata
from transparse.inference.parser import Parser, load_parser

_PLACEHOLDER = "OWNER/REPO"
_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]<>|&~$]|(?<!\w)_|_(?!\w)")


def create_model_card(path: PathLike, *, repository: str | None = None) -> str:
    """Return the text of a model card. It names the model's file, but no local directory.

    Args:
        path: The model file, or its `hf://` URI.
        repository: The `OWNER/REPO` in the card's examples. Defaults to that of a URI.

    Raises:
        ModelError: The file is unreadable, damaged or not a model.
        OptionError: `repository` is not a valid name.
    """
    uri = _create_uri(path, repository)
    parser = load_parser(path, None, None, skip_transformer=True)
    records = [component.metadata for component in parser.components]
    codes = (parser.language, *(corpus.language for record in records for corpus in record.corpora))
    languages = list(dict.fromkeys(filter(None, codes)))
    card_data = huggingface_hub.ModelCardData(
        language=languages or None,
        library_name="transparse",
        pipeline_tag="token-classification",
        tags=["transparse", *(record.system for record in records)],
    )
    blocks = [
        f"---\n{card_data.to_yaml(line_break='\n')}\n---",
        f"# {_escape_markdown(Path(path).name)}",
        *_describe_model(parser.components, languages),
        "## Use",
        *_describe_usage(parser, uri),
        "## Stages",
        *_describe_stages(records),
        "## Training corpora",
        *_describe_corpora(records, parser.info()["corpora"]),
    ]
    return "\n\n".join(blocks) + "\n"


def _create_uri(path: PathLike, repository: str | None) -> str:
    if repository is None and is_hub_uri(path):
        return path
    if repository is not None and not re.fullmatch(r"[\w.-]+/[\w.-]+", repository, re.ASCII):
        raise OptionError(f"repository must be {_PLACEHOLDER}, not {repository!r}")
    return f"{URI_PREFIX}{repository or _PLACEHOLDER}/{Path(path).name}"


def _describe_model(components: Sequence[Parser], languages: Sequence[str]) -> Iterator[str]:
    structures = ", ".join(component.system.output_structure for component in components)
    yield f"A transparse model that predicts {structures}."
    if languages:
        yield f"Language: {_escape_markdown(', '.join(languages))}."
    if transformer := components[-1].metadata.options.get("bert"):
        yield f"Transformer: {_escape_markdown(str(transformer))}, which has its own licence."
    plugins = {name for component in components for name in component.metadata.plugins.values()}
    if plugins:
        yield f"Required plug-ins: {_escape_markdown(', '.join(sorted(plugins)))}."


def _describe_usage(parser: Parser, uri: str) -> Iterator[str]:
    input_columns, predicted_columns = [], {"form"}
    for stage in parser.stages:
        if not stage.system.reads_text:
            columns = stage.metadata.columns
            input_columns += [name for name in columns if name not in predicted_columns]
            predicted_columns.update(columns, stage.system.predicted_columns)
    if input_columns:
        yield f"The input needs the columns {_escape_markdown(', '.join(input_columns))}."
        arguments, call = "input.conllu", 'list(parser.pipe(transparse.read("input.conllu")))'
    else:
        yield "The input is plain text."
        arguments = "input.txt --format text"
        call = 'list(parser.parse_text(open("input.txt", encoding="utf-8").read()))'
    yield f"```sh\ntransparse parse {shlex.quote(uri)} {arguments}\n```"
    yield (
        f"```python\nimport transparse\n\nparser = transparse.load({uri!r})\n"
        f"sentences = {call}\n```"
    )


def _describe_stages(records: Sequence[ModelMetadata]) -> Iterator[str]:
    yield _format_table(
        ("System", "Learner", "Training words", "Dev scores"),
        (
            (
                record.system,
                record.learner,
                f"{record.training.get('words', 0):,}",
                _format_scores(record.dev_scores) or "not measured",
            )
            for record in records
        ),
    )
    if scores := _format_scores(records[-1].text_dev_scores):
        yield f"Dev scores from running text: {_escape_markdown(scores)}."


def _describe_corpora(records: Sequence[ModelMetadata], licences: dict[str, str]) -> Iterator[str]:
    if licences:
        yield _format_table(("Corpus", "Licence"), licences.items())
    if any(
        record.training.get("sentences") != sum(corpus.sentence_count for corpus in record.corpora)
        for record in records
    ):
        share = "some" if licences else "any"
        yield f"The model does not record the source or licence of {share} of its training data."


def _format_scores(scores: dict[str, float]) -> str:
    return ", ".join(f"{name} {score}" for name, score in scores.items())


def _format_table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [titles, ["---"] * len(titles), *rows]
    return "\n".join(f"| {' | '.join(map(_escape_markdown, cells))} |" for cells in lines)


def _escape_markdown(text: str) -> str:
    """Return `text` as one line without markup. It may come from a model file."""
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", " ".join(text.split()))
