"""A trained parser: parsing with it, saving it and loading it."""

from collections.abc import Iterable, Iterator
from typing import Any, Unpack

import attrs

from transparse.core.errors import OptionError, PluginError
from transparse.core.file_io import PathLike
from transparse.core.options import validate_integer
from transparse.core.sentence import Sentence
from transparse.decoding.batch_decoder import MAX_BEAM, Analysis
from transparse.decoding.scorer_protocol import Scorer
from transparse.formats.text.reader import TextTokenizer
from transparse.inference.batch_scheduler import ThreadPool, create_thread_pool
from transparse.inference.model_file import (
    FORMAT_VERSION,
    Component,
    ModelMetadata,
    load_model,
    save_model,
)
from transparse.inference.pipeline import BatchFunction, Stage, Step, create_steps, run_steps
from transparse.inference.text_parsing import ParseOptions, TextParser, create_text_tokenizer
from transparse.systems.base import System, check_fitted

_STAGE_INFO_KEYS = ("system", "learner", "columns", "training", "dev_scores", "has_confidence")


@attrs.frozen(eq=False, repr=False)
class Parser(TextParser):
    """A transition system with its scorer, as `train` and `load` return it. It is thread-safe.

    In a model of several stages, these are the last stage's, and the earlier stages run first.

    Args:
        system: A system with fitted labels, as from `fit_system`.
        scorer: An object that implements `transparse.plugin.Scorer` for that system.
    """

    system: System
    scorer: Scorer
    metadata: ModelMetadata = attrs.field()
    previous: "Parser | None" = None  # the stages before this one
    tokenizer: "Parser | None" = attrs.field(default=None, kw_only=True)  # splits plain text
    format_version: int = attrs.field(default=FORMAT_VERSION, kw_only=True)  # of the loaded file

    @metadata.default
    def _create_default_metadata(self) -> ModelMetadata:
        return ModelMetadata(type(self.system).__name__, "", {}, (), {}, {}, {}, {})

    def __attrs_post_init__(self) -> None:
        check_fitted(self.system)
        for name in ("is_local", "batch_words", "start"):
            if not hasattr(self.scorer, name):
                raise PluginError(f"a scorer needs `{name}`, which {self.scorer!r:.60} lacks")

    def __repr__(self) -> str:
        metadata = self.metadata
        columns = ", ".join(metadata.columns)
        return f"<Parser {metadata.system}, {metadata.learner}, reads {columns}>"

    @property
    def language(self) -> str | None:
        """The code of the language whose rules tokenize plain text."""
        return self.metadata.language

    @property
    def learned_tokenizer(self) -> "Parser | None":
        """The component that splits text, which may be this parser itself."""
        return self if self.system.reads_text else self.tokenizer

    @property
    def stages(self) -> tuple["Parser", ...]:
        """For each stage after the tokenizer, the parser that ends with it."""
        return (*self.previous.stages, self) if self.previous else (self,)

    @property
    def components(self) -> tuple["Parser", ...]:
        """The tokenizer that precedes the stages, if there is one, and the stages."""
        return (self.tokenizer, *self.stages) if self.tokenizer else self.stages

    @property
    def tagger(self) -> "Parser | None":
        """The earlier stage that fills the tag columns that the input lacks."""
        taggers = (stage for stage in self.stages[:-1] if stage.system.predicted_tag_columns)
        return next(taggers, None)

    @property
    def filled_columns(self) -> frozenset[str]:
        """The tag columns that any stage fills."""
        return frozenset(
            name for stage in self.stages for name in stage.system.predicted_tag_columns
        )

    def get_pipeline(self, *, is_complete: bool = True) -> list[Stage]:
        """Return the input of `create_steps`. If not `is_complete`, more stages will follow."""
        return [
            Stage(stage.system, stage.scorer, stage.metadata, is_complete and stage is self)
            for stage in self.stages
        ]

    def pipe(
        self,
        sentences: Iterable[Sentence],
        *,
        threads: int | None = None,
        **parse_options: Unpack[ParseOptions],
    ) -> Iterator[Sentence]:
        """Parse a stream lazily, in batches.

        Args:
            sentences: The input, which is not modified.
            threads: The thread count; by default, one per core.
            beam: The beam width; by default, the model's. 1 is greedy search.
            given_predicates: Use exactly the predicates that the input marks.
            keep_arcs: Keep the input's arcs or frames, and predict the rest.
            confidence: Write each arc's probability to MISC. The model must be calibrated.

        Returns:
            Annotated copies of the sentences, in input order.

        Raises:
            OptionError: An option is invalid, or the model does not support it.
            InputError: The input lacks a column that the model reads.
        """
        return pipe_stages(self.get_pipeline(), sentences, threads, **parse_options)

    def create_tokenizer(
        self, language: str | None = None, exceptions: PathLike | None = None
    ) -> TextTokenizer:
        learned = self.learned_tokenizer
        return create_text_tokenizer(
            learned.get_pipeline()[-1].create_decoder() if learned else None,
            language or self.language,
            self.system.normalization,
            exceptions,
        )

    def parse(self, sentence: Sentence, **parse_options: Unpack[ParseOptions]) -> Sentence:
        """Return an annotated copy of one sentence. For many, `pipe` is much faster.

        Args:
            sentence: The input, which is not modified.
            **parse_options: As for `pipe`.
        """
        return next(self.pipe([sentence], threads=1, **parse_options))

    def pipe_k_best(
        self,
        sentences: Iterable[Sentence],
        k: int,
        *,
        threads: int | None = None,
        **parse_options: Unpack[ParseOptions],
    ) -> Iterator[list[Analysis]]:
        """Lazily yield each sentence's best distinct analyses, best first.

        Args:
            sentences: The input, which is not modified.
            k: The maximum number of analyses per sentence.
            threads: The thread count; by default, one per core.
            **parse_options: As for `pipe`.
        """
        k = validate_integer("k", k, 1, MAX_BEAM // 2)
        results = self.map_batches(
            lambda decoder, batch: decoder.decode_k_best(k, batch),
            sentences,
            create_thread_pool(threads),
            analysis_count=k,
            **parse_options,
        )
        return (
            [Analysis(result, 0)] if isinstance(result, Sentence) else result for result in results
        )

    def k_best(
        self, sentence: Sentence, k: int, **parse_options: Unpack[ParseOptions]
    ) -> list[Analysis]:
        """Return one sentence's best distinct analyses, best first.

        Args:
            sentence: The input, which is not modified.
            k: The maximum number of analyses.
            **parse_options: As for `pipe`.
        """
        return next(self.pipe_k_best([sentence], k, threads=1, **parse_options))

    def map_batches[T](
        self,
        function: BatchFunction[T],
        sentences: Iterable[Sentence],
        pool: ThreadPool = None,
        *,
        validate: bool = True,
        filled_columns: frozenset[str] = frozenset(),
        analysis_count: int = 0,
        **parse_options: Unpack[ParseOptions],
    ) -> Iterator[T]:
        """Lazily apply `function` to batches of the input, and yield the results in input order.

        K-best parsing, ranking, explanation and calibration run through this method.

        Args:
            function: Takes the last stage's decoder and a batch, and returns one result per
                sentence. It never receives an empty sentence, which is yielded as it is.
            sentences: The input.
            pool: From `create_thread_pool`. None runs `function` in the calling thread.
            validate: Whether to run the earlier stages, and to check the input's columns.
            filled_columns: Input columns that another model has predicted, so are never missing.
            analysis_count: The k of a k-best search, which needs smaller batches.
            **parse_options: The decoder's options.
        """
        if self.system.reads_text:
            raise OptionError(
                "this model is only a tokenizer, so it can't rank, explain or list k-best analyses"
            )
        stages = self.get_pipeline() if validate else self.get_pipeline()[-1:]
        *earlier, last = create_steps(stages, filled_columns, **parse_options)
        last = Step(last.decoder, function, last.validator if validate else None)
        return run_steps([*earlier, last], sentences, pool, analysis_count)

    def info(self) -> dict[str, Any]:
        """Return what the parser reads and predicts and how it was trained, as JSON values."""
        descriptions = [stage._describe_last_stage() for stage in self.stages]
        stages = [{key: fields[key] for key in _STAGE_INFO_KEYS} for fields in descriptions]
        return descriptions[-1] | {"stages": stages}

    def _describe_last_stage(self) -> dict[str, Any]:
        metadata, system = self.metadata, self.system
        tag_columns = list(system.predicted_tag_columns)
        return {
            "format_version": self.format_version,
            "system": metadata.system,
            "learner": metadata.learner,
            "columns": list(metadata.columns),
            **({"fills": tag_columns} if tag_columns else {}),
            "training": dict(metadata.training),
            "corpora": {
                corpus.name: corpus.licence
                for component in self.components
                for corpus in component.metadata.corpora
            },
            "dev_scores": dict(metadata.dev_scores),
            "text_dev_scores": dict(metadata.text_dev_scores),
            "language": metadata.language,
            "normalization": attrs.asdict(system.normalization),
            "tokenizer": self.tokenizer and self.tokenizer.info(),
            "tagger": self.tagger and self.tagger.info(),
            "stages": None,  # `info` sets it, at this position
            "has_confidence": metadata.calibration is not None,
            "plugins": dict(metadata.plugins),
            "options": dict(metadata.options),
            "labels": sorted(system.get_output_labels()),
            "tags": {column: list(tags) for column, tags in metadata.tags.items()},
        }

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the parser, with its tokenizer and all its stages, to a model file.

        Args:
            path: The output file. An existing model there is replaced.
            overwrite: Also replace a file that is not a model.

        Raises:
            ModelError: The scorer can't be stored, or the model exceeds the size limit.
            OutputError: The file can't be written, or may not be replaced.
        """
        components = [
            Component(parser.system, parser.scorer, parser.metadata) for parser in self.components
        ]
        save_model(path, components, overwrite=overwrite)


def pipe_stages(
    stages: list[Stage],
    sentences: Iterable[Sentence],
    threads: int | None,
    **parse_options: Unpack[ParseOptions],
) -> Iterator[Sentence]:
    """Lazily parse with each of `stages` in turn. A tokenizer among them changes nothing."""
    pool = create_thread_pool(threads)
    word_stages = [stage for stage in stages if not stage.system.reads_text]
    if not word_stages:  # only validate the options; all arcs are kept
        create_steps(stages, **parse_options | {"keep_arcs": False})
    return run_steps(create_steps(word_stages, **parse_options), sentences, pool)


def load(path: PathLike, *, device: str | None = None, bert: PathLike | None = None) -> Parser:
    """Load a parser from a model file. The file holds only data, so no code in it is run.

    Args:
        path: The model file, or `hf://OWNER/REPO[@REVISION]/FILE` on the Hugging Face Hub.
        device: For a network, "cpu", "cuda" or "cuda:N"; by default, CUDA if it is available.
        bert: The current directory of the model's frozen transformer, if that has moved.

    Raises:
        ModelError: The file is unavailable, damaged or not a model.
        OptionError: The model can't use `device` or `bert`.
        PluginError: The model needs a plug-in that is not installed.
    """
    parser = load_parser(path, device, bert)
    if bert and not parser.metadata.options.get("bert"):
        raise OptionError(f"{path} has no transformer")
    if device not in (None, "auto", "cpu") and not has_network(parser):
        raise OptionError(f"{path} is not a network, and runs only on the CPU")
    return parser


def read_model_info(path: PathLike) -> dict[str, Any]:
    """Return `load(path).info()`, without loading the model's transformer.

    Args:
        path: The model file.
    """
    return load_parser(path, None, None, skip_transformer=True).info()


def load_parser(
    path: PathLike, device: str | None, bert: PathLike | None, skip_transformer: bool = False
) -> Parser:
    """Like `load`, but ignore `device` and `bert` if the model can't use them."""
    parsers = [
        Parser(system, scorer, metadata, format_version=format_version)
        for system, scorer, metadata, format_version in load_model(
            path, device, bert, skip_transformer
        )
    ]
    tokenizer = parsers.pop(0) if len(parsers) > 1 and parsers[0].system.reads_text else None
    return attrs.evolve(link_stages(parsers), tokenizer=tokenizer)


def link_stages(parsers: Iterable[Parser]) -> Parser:
    """Return the parser whose stages are the last stages of `parsers`."""
    first, *others = parsers
    linked = attrs.evolve(first, previous=None)
    for parser in others:
        linked = attrs.evolve(parser, previous=linked)
    return linked


def has_network(parser: Parser) -> bool:
    """Return whether the scorer of any stage is neural."""
    return any(hasattr(stage.scorer, "network") for stage in parser.stages)
