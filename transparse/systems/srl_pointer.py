"""The system `srl-pointer`: `HeadPointer`, or `SpanPointer` if its corpus has spans."""

from collections.abc import Mapping, Sequence
from typing import Any, Self, cast

from transparse.core.errors import InputError
from transparse.core.options import RoleOptions
from transparse.core.sentence import Sentence
from transparse.systems.actions import Arc
from transparse.systems.head_pointer import HeadPointer
from transparse.systems.role_spans import count_stored_spans, has_mostly_spans
from transparse.systems.span_pointer import SpanPointer


class SrlPointer(HeadPointer):
    @classmethod
    def fit(
        cls, sentences: Sequence[Sentence], options: RoleOptions, columns: Sequence[str]
    ) -> tuple[Self, list[list[Arc]]]:
        if has_mostly_spans(sentences):
            return cast(type[Self], SpanPointer).fit(sentences, options, columns)
        return super().fit(sentences, options, columns)

    @classmethod
    def get_stored_class(cls, fields: Mapping[str, Any]) -> type[Self]:
        return cast(type[Self], SpanPointer) if fields.get("has_spans") else cls

    @classmethod
    def adapt_dev_corpus(cls, dev: list[Sentence], corpus: list[Sentence]) -> list[Sentence]:
        if has_mostly_spans(corpus) and not count_stored_spans(dev)[0]:
            raise InputError(
                f"{dev[0].format_location()}: the training corpus has spans and the dev corpus has "
                "none, so span F1 can't be scored; use a dev corpus with spans"
            )
        return dev
