"""Options and output that several commands share."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import attrs
import click

from transparse.core.errors import InputError, PluginError
from transparse.core.file_io import STANDARD_STREAM, open_atomic_write
from transparse.core.sentence import Sentence
from transparse.core.terminal_escaping import escape_terminal_text
from transparse.formats import FORMATS, TEXT_FORMATS, read
from transparse.formats.text.reader import TextTokenizer
from transparse.formats.treebanks import fetch, is_treebank_name
from transparse.inference.registry import SYSTEMS, Entry

NamedEntries = Iterable[tuple[str, Entry]]

_COMPONENT_OPTIONS_KEY = "transparse.component_options"  # in `click.Context.meta`
PREFIX_HELP = "With the prefix SYSTEM=, it applies to one stage, and may be repeated."
PATH_TYPE = click.Path(readable=False)  # validates nothing; makes a shell complete file names


def create_name_completer(names: Iterable[str]) -> Callable[..., list[str]]:
    """Return a `shell_complete` callback. It iterates over `names` only when a shell calls it."""
    return lambda context, parameter, prefix: [name for name in names if name.startswith(prefix)]


def create_system_option[Command: Callable[..., Any]](
    *, is_repeatable: bool = False
) -> Callable[[Command], Command]:
    return click.option(
        "--system",
        required=True,
        multiple=is_repeatable,
        metavar="NAME",
        shell_complete=create_name_completer(SYSTEMS),
        help=f"The transition system: {', '.join(SYSTEMS.builtin_entries)}, or a plug-in."
        + " Repeat it for the stages of a pipeline." * is_repeatable,
    )


output_option = click.option(
    "-o",
    "--output",
    type=PATH_TYPE,
    metavar="FILE",
    default=STANDARD_STREAM,
    help="The output file; .gz, .bz2 and .xz are compressed.  [default: standard output]",
)
overwrite_option = click.option(
    "--overwrite", is_flag=True, help="Replace the output even if annotation or a model is lost."
)
threads_option = click.option(
    "--threads", type=click.IntRange(min=1), metavar="N", help="Cores to use.  [default: all]"
)
numbers_option = click.option(
    "-n", "--numbers", metavar="LIST", help="Sentences by number, such as 1,5-8,20-."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


def create_visualization_option[Command: Callable[..., Any]](
    *flags: str, help: str
) -> Callable[[Command], Command]:
    """Return an option for a visualization file. Unlike a corpus, it is never compressed."""
    return click.option(*flags, type=PATH_TYPE, metavar="FILE", help=help)


def add_input_options[Command: Callable[..., Any]](
    command: Command, formats: Iterable[str] = FORMATS
) -> Command:
    encoding_option = click.option(
        "--encoding", default="utf-8", help="The input encoding.  [default: utf-8]"
    )
    format_option = click.option(
        "--format",
        type=click.Choice(list(formats)),
        help="The input format.  [default: detected from the content]",
    )
    return format_option(encoding_option(command))


bert_option = click.option(
    "--bert",
    type=PATH_TYPE,
    metavar="DIRECTORY",
    help="The new location of the model's frozen transformer.",
)
frames_option = click.option(
    "--frames",
    type=PATH_TYPE,
    metavar="PATH",
    help="Describe the roles by these PropBank frame files: one, a directory or an archive.",
)
exceptions_option = click.option(
    "--exceptions",
    type=PATH_TYPE,
    metavar="FILE",
    help="Abbreviations and fixed splits for plain text, one per line.",
)


def add_text_input_options[Command: Callable[..., Any]](command: Command) -> Command:
    """Add the input options of a command that also reads plain text."""
    language_option = click.option(
        "--language",
        metavar="CODE",
        help="The language of the tokenization rules, such as ro, where no tokenizer was learned.",
    )
    return add_input_options(language_option(command), [*FORMATS, *TEXT_FORMATS])


class ComponentOptionsCommand(click.Command):
    """A command that also has the options of systems and learners. Each defaults to None.

    They are created when the command is invoked, so that other commands don't load plug-ins.
    """

    def __init__(
        self,
        *args: Any,
        entries: Callable[[], NamedEntries],
        repeatable_names: Collection[str] = (),
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        self.get_entries, self.repeatable_names = entries, repeatable_names

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        tokens = {token for argument in args for token in argument.split("=")}

        def get_priority(named_entry: tuple[str, Entry]) -> int:
            """If options share a name, a plug-in named in `args` wins, then a built-in."""
            name, entry = named_entry
            return (-1 if name in tokens else 1) if entry.plugin else 0

        entries = sorted(self.get_entries(), key=get_priority)
        options = _create_component_options(entries, self.repeatable_names)
        declared_names = {parameter.name for parameter in self.params}
        ctx.meta[_COMPONENT_OPTIONS_KEY] = [
            option for option in options if option.name not in declared_names
        ]
        return super().parse_args(ctx, args)

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*super().get_params(ctx), *ctx.meta.get(_COMPONENT_OPTIONS_KEY, ())]


def _create_component_options(
    entries: NamedEntries, repeatable_names: Collection[str]
) -> Iterator[click.Option]:
    """Yield one option per name, with the type and help of the first component that has it."""
    fields_by_option: dict[str, dict[str, attrs.Attribute[Any]]] = {}
    for component, entry in entries:
        with suppress(PluginError):  # it is raised again if the user selects this plug-in
            for field in attrs.fields(entry.options):
                fields_by_option.setdefault(field.name, {})[component] = field
    for name, fields in fields_by_option.items():
        defaults = "; ".join(f"{component}: {field.default}" for component, field in fields.items())
        field = next(iter(fields.values()))
        choices, value_type = field.metadata["choices"], type(field.default)
        is_path, flag = field.default == "", name.replace("_", "-")
        is_repeatable = is_path and name in repeatable_names
        yield click.Option(
            [f"--{flag}/--no-{flag}" if value_type is bool else f"--{flag}"],
            type=click.Choice(choices) if choices else PATH_TYPE if is_path else value_type,
            is_flag=value_type is bool,
            multiple=is_repeatable,
            default=None,
            help=field.metadata["help"]
            + f" {PREFIX_HELP}" * is_repeatable
            + ("" if is_path else f"  [{defaults}]"),
        )


def drop_unset_options(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value not in (None, ())}


def read_input(
    path: str,
    format: str | None,
    encoding: str,
    language: str | None = None,
    tokenizer: TextTokenizer | None = None,
) -> Iterator[Sentence]:
    if is_treebank_name(path):
        fetch(path, verbose=True)  # shows the download's progress and the licence
    return read(path, format=format, encoding=encoding, language=language, tokenizer=tokenizer)


def read_corpus(path: str, format: str | None, encoding: str) -> Iterator[Sentence]:
    """Like `read_input`, but skip empty sentences and raise `InputError` if there are no others."""
    sentences = filter(len, read_input(path, format, encoding))
    if (first := next(sentences, None)) is None:
        raise InputError(f"{path}: the file is empty: it has no sentences")
    yield first
    yield from sentences


def print_message(text: str) -> None:
    click.echo(escape_terminal_text(text, multiline=True), err=True)


def print_lines(lines: Iterable[str]) -> None:
    """Write to standard output, in UTF-8 whatever the locale, as for corpora."""
    with open_atomic_write(STANDARD_STREAM) as stream:
        for line in lines:
            stream.write(f"{escape_terminal_text(line, multiline=True)}\n".encode())


def print_json(value: object) -> None:
    text = json.dumps(value, indent=1, ensure_ascii=False)
    print_lines([escape_terminal_text(text, is_json=True)])
