"""The public conversion API, which reports annotation that the target format cannot represent."""

from collections import Counter
from collections.abc import Iterable, Iterator

import attrs

from transparse.core.errors import OptionError, format_unknown_name_message
from transparse.core.file_io import PathLike
from transparse.core.sentence import Sentence, validate_sentences
from transparse.formats.detection import FORMATS
from transparse.formats.dga import Dga
from transparse.formats.losses import (
    convert_with_losses,
    count_losses,
    format_losses,
    get_format_title,
    warn_about_losses,
)
from transparse.formats.output_guard import OutputGuard
from transparse.formats.record_formats import RECORD_FORMATS
from transparse.formats.sentence_conversion import (
    FORMATS_EXTENDED_FOR_ROLES,
    FORMATS_WITH_ROLES,
    convert_sentence,
    get_default_format,
    is_in_format,
)
from transparse.formats.writer import (
    OUTPUT_FORMATS,
    get_content_type,
    get_format_from_name,
    write_guarded,
)


def convert(sentence: Sentence, to: str, *, gold: bool = False) -> Sentence:
    """Convert a sentence to another format. A `ConversionWarning` lists dropped annotation.

    Args:
        sentence: The sentence to convert. It is not modified.
        to: The name of the target format, such as `conllu` or `conll09`.
        gold: For CoNLL-2009 input, keep the gold tags instead of the predicted ones.

    Returns:
        The converted sentence, or `sentence` itself if it already has that format.

    Raises:
        OptionError: `to` is unknown, an output-only format such as `jsonl`, or `conllu-plus`.
    """
    converted = convert_sentence(sentence, to, gold=gold)
    if converted is not sentence:
        # Without counts, the default filter shows one warning for many similar sentences.
        warn_about_losses(count_losses(sentence, converted), to, with_counts=False)
    return converted


@attrs.define
class Conversion:
    """A reusable conversion that counts dropped annotation. Call it on a sentence, or use `write`.

    Args:
        to: The name of the target format. None keeps each sentence's, unless its spans need `up2`.
        gold: For CoNLL-2009 input, keep the gold tags instead of the predicted ones.
        keep_roles: Never drop roles. The targets `conllu` and `conllx` become `up`.
        lost: The counter to update. Its keys are `comments`, `ranges`, `empty nodes`, `predicates`,
            `roles`, `spans`, and column titles, which count the words that lost a value.
        ignored: Keys that are not counted in `lost`.

    Raises:
        OptionError: `to` is unknown, or cannot represent roles although `keep_roles` is true.
    """

    to: str | None
    gold: bool = attrs.field(default=False, kw_only=True)
    keep_roles: bool = attrs.field(default=False, kw_only=True)
    lost: Counter[str] = attrs.field(factory=Counter, kw_only=True)
    ignored: tuple[str, ...] = attrs.field(default=(), kw_only=True)

    def __attrs_post_init__(self) -> None:
        if self.to is not None and self.to not in OUTPUT_FORMATS:
            raise OptionError(format_unknown_name_message("format", self.to, OUTPUT_FORMATS))
        if self.keep_roles and self.to in FORMATS_EXTENDED_FOR_ROLES:
            self.to = "up"
        if self.keep_roles and self.to not in (None, *RECORD_FORMATS, *FORMATS_WITH_ROLES):
            title = get_format_title(self.to)
            raise OptionError(f"{title} cannot represent roles; use --to up2, up or conll09")

    def write(
        self, sentences: Iterable[Sentence], path: PathLike, *, overwrite: bool = False
    ) -> None:
        """Convert sentences and write them as `transparse.write` does, counting losses in `lost`.

        Args:
            sentences: The sentences to convert.
            path: The output file, or `-` for standard output.
            overwrite: Skip the checks that protect an existing file; see `transparse.write`.
        """
        # The copy shares the `lost` counter.
        conversion = attrs.evolve(self, to=self.to or get_format_from_name(path))
        guard = OutputGuard(path, get_content_type(conversion.to), overwrite=overwrite)
        write_guarded(map(conversion, validate_sentences(sentences)), guard, conversion.to)

    def __call__(self, sentence: Sentence) -> Sentence:
        """Return the converted `sentence`, and add its losses to `lost`."""
        to = self.to or get_default_format(sentence)
        if to != Dga.name and is_in_format(sentence, to):
            return sentence
        converted, losses = convert_with_losses(sentence, to, self.gold)
        self.lost.update(
            {name: count for name, count in losses.items() if name not in self.ignored}
        )
        return converted

    def summary(self) -> str:
        """Return a message that lists `lost`, or "" if nothing was dropped."""
        return format_losses(self.lost, self.to)


def require_misc_column(
    sentences: Iterable[Sentence], output_format: str | None, purpose: str
) -> Iterator[Sentence]:
    """Yield `sentences`, or raise `OptionError` if the output would drop their MISC."""
    for sentence in sentences:
        format = FORMATS.get(output_format or get_default_format(sentence))
        if format and len(sentence) and "misc" not in format.get_layout(sentence):
            suggestion = "up2" if sentence.has_spans else "up" if sentence.has_roles else "conllu"
            raise OptionError(
                f"{format.title} has no MISC column for {purpose}; "
                f"add --to jsonl or --to {suggestion}"
            )
        yield sentence
