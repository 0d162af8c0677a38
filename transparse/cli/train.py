"""`transparse train`"""

import signal
import sys
from contextlib import redirect_stderr
from functools import partial
from io import StringIO
from itertools import chain
from typing import Any

import click

import transparse
from transparse.cli.common import (
    PATH_TYPE,
    PREFIX_HELP,
    ComponentOptionsCommand,
    add_input_options,
    create_name_completer,
    create_system_option,
    create_visualization_option,
    drop_unset_options,
    overwrite_option,
    read_corpus,
    threads_option,
)
from transparse.core.options import CONFIGS, read_config
from transparse.formats import FORMATS, TEXT_FORMATS
from transparse.formats.content_type import ContentType
from transparse.formats.output_guard import check_output_path
from transparse.inference import registry
from transparse.training.neural.torchrun_environment import get_process_ranks

_DEFAULT_LEARNERS = "; ".join(
    f"{system}: {entry.learner}" for system, entry in registry.SYSTEMS.builtin_entries.items()
)


@click.command(
    cls=ComponentOptionsCommand,
    entries=lambda: [*registry.SYSTEMS.items(), *registry.LEARNERS.items()],
    repeatable_names=("features",),
    epilog="Example: transparse train --system arc-eager train.conllu -o ro.model",
)
@click.argument("files", type=PATH_TYPE, metavar="[TRAIN]...", nargs=-1)
@create_system_option(is_repeatable=True)
@click.option(
    "--learner",
    metavar="NAME",
    shell_complete=create_name_completer(registry.LEARNERS),
    help=f"The learner: liblinear, svm, perceptron, pointer, or a plug-in.  [{_DEFAULT_LEARNERS}]",
)
@click.option(
    "--dev",
    type=PATH_TYPE,
    metavar="FILE",
    help="A held-out corpus, used to score the model, choose an epoch and calibrate confidence.",
)
@click.option(
    "-o",
    "--output",
    type=PATH_TYPE,
    metavar="MODEL",
    help="The model file.  [default: SYSTEM.model]",
)
@click.option(
    "--config",
    type=PATH_TYPE,
    metavar="FILE",
    help=f"A TOML file of options, or one of {', '.join(CONFIGS)}. Flags override it.",
)
@click.option(
    "--columns",
    metavar="A,B",
    multiple=True,
    help=f"The columns to read, from form,lemma,upos,xpos,feats. {PREFIX_HELP}",
)
@click.option(
    "--language",
    metavar="CODE",
    help="The language, such as ro, for normalization and tokenization rules.",
)
@click.option(
    "--with-tagger",
    is_flag=True,
    default=None,
    help="Include a tokenizer and a tagger, for plain text.",
)
@click.option(
    "--tokenizer",
    type=click.Choice(["learned", "rules"]),
    help="How the model splits plain text.  [default: learned with --with-tagger, else rules]",
)
@click.option(
    "--tagger-learner",
    metavar="NAME",
    help="The tagger's learner.  [default: liblinear; a network tags by itself]",
)
@click.option(
    "--tagger-folds",
    type=int,
    metavar="N",
    help="Jackknifing folds of each earlier stage.  [default: 5]",
)
@click.option(
    "--self-train",
    type=PATH_TYPE,
    metavar="FILE",
    help="Also train on confident parses of this file.",
)
@click.option(
    "--self-train-format",
    type=click.Choice([*FORMATS, *TEXT_FORMATS]),
    help="The format of --self-train.  [default: detected from the content]",
)
@click.option(
    "--self-train-share", type=float, help="The fraction of --self-train to add.  [default: 0.5]"
)
@click.option(
    "--teacher",
    type=PATH_TYPE,
    metavar="MODEL",
    help="The model that parses --self-train.  [default: one trained on TRAIN]",
)
@click.option("--seed", type=int, help="The random seed.  [default: 1]")
@create_visualization_option(
    "--report",
    help="Write learning curves as HTML: by epoch, or else by training on subsets too.",
)
@overwrite_option
@threads_option
@add_input_options
def train(
    files: tuple[str, ...],
    system: tuple[str, ...],
    dev: str | None,
    output: str | None,
    overwrite: bool,
    config: str | None,
    format: str | None,
    encoding: str,
    **flags: Any,
) -> None:
    """Train a parser on annotated files, or on a small bundled sample."""
    if not get_process_ranks().is_main_process:  # click prints errors after closing the context
        click.get_current_context().with_resource(redirect_stderr(StringIO()))
    options = read_config(config, [*flags, "system"]) if config else {}
    options |= drop_unset_options(flags)
    configured = options.setdefault("system", list(system))
    if (names := configured if isinstance(configured, list) else [configured]) != list(system):
        raise click.UsageError(
            f"{config} is for system {' + '.join(map(str, names))}, not {' + '.join(system)}"
        )
    if config and (report := flags["report"]):
        content_type = ContentType.VISUALIZATION
        check_output_path(report, content_type, auxiliary_inputs=[config], overwrite=overwrite)
    if teacher_path := options.get("teacher"):
        options["teacher"] = transparse.load(str(teacher_path))
    read = partial(read_corpus, format=format, encoding=encoding)
    try:
        transparse.train_to_file(
            chain.from_iterable(map(read, files)) if files else None,
            output,
            dev=read(dev) if dev else None,
            encoding=encoding,
            overwrite=overwrite,
            verbose=True,
            **options,
        )
    except transparse.Interrupted:  # the best model so far has been saved
        sys.exit(128 + signal.SIGINT)
