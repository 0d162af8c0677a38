"""The spaCy component. spaCy imports this by its entry point, so it must import nothing slow."""

__lazy_modules__ = ["transparse.inference.chain"]  # it imports numba

import tempfile
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import count, groupby, pairwise, takewhile
from pathlib import Path
from typing import Any, Self

import attrs
import numpy as np
import srsly
from spacy.language import Language
from spacy.parts_of_speech import IDS
from spacy.pipeline import Pipe
from spacy.tokens import Doc, Token
from spacy.training import Example
from spacy.util import minibatch, registry

from transparse.core.annotation import Frame, Word
from transparse.core.errors import OptionError
from transparse.core.graph_columns import GraphArc
from transparse.core.sentence import BLANK, TAG_COLUMNS, Sentence
from transparse.evaluation.content_words import FUNCTION_LABELS
from transparse.evaluation.trees import get_label_key
from transparse.formats.text.reader import tokenize_texts
from transparse.formats.text.sentence_segmentation import split_sentences
from transparse.formats.text.spacing import TextSpan
from transparse.inference.chain import Chain, get_predicted_columns

type _DocSentence = tuple[list[int], Sentence]  # with each word's token index in the document

# By column: spaCy's attribute ID, and the token attribute that gives the value as text.
_TAG_ATTRIBUTES = {
    "lemma": ("LEMMA", "lemma_"),
    "upos": ("POS", "pos_"),
    "xpos": ("TAG", "tag_"),
    "feats": ("MORPH", "morph"),
}

for _extension in ("frames", "graph"):
    if not Doc.has_extension(_extension):
        Doc.set_extension(_extension, default=None)
if not Token.has_extension("words"):
    Token.set_extension("words", default=None)


@Language.factory(  # type: ignore[untyped-decorator]
    "transparse",
    default_config={"model": "", "beam": None, "threads": 1},
    # spaCy declares these per factory, so they are the union over all types of model.
    assigns=[
        *("token.dep", "token.head", "token.is_sent_start", "doc.sents"),
        *("token.pos", "token.tag", "token.morph", "token.lemma"),
        *("token._.words", "doc._.frames", "doc._.graph"),
    ],
    default_score_weights={
        "dep_uas": 0.5,
        "dep_las": 0.5,
        **dict.fromkeys(("dep_las_per_type", "sents_p", "sents_r", "sents_f")),
        **dict.fromkeys(("pos_acc", "tag_acc", "morph_acc", "morph_per_feat", "lemma_acc")),
    },
)
def create_component(
    nlp: Language, name: str, model: str | list[str], beam: int | None, threads: int
) -> "ParserComponent":
    return ParserComponent(nlp, name, [model] if isinstance(model, str) else model, beam, threads)


class ParserComponent(Pipe):  # type: ignore[misc]
    """Models are loaded on first use, since a saved pipeline supplies them through `from_disk`."""

    def __init__(
        self, nlp: Language, name: str, paths: list[str], beam: int | None, threads: int
    ) -> None:
        self.name, self.beam, self.threads = name, beam, threads
        self.paths = list(filter(None, paths))
        self.function_words = frozenset(nlp.Defaults.stop_words)

    @cached_property
    def chain(self) -> "Chain":
        if not self.paths:
            raise OptionError('the component needs config={"model": PATH}')
        return Chain.load(self.paths)

    def __call__(self, doc: Doc) -> Doc:
        """Errors propagate: `Language.__call__` passes them to the error handler."""
        return self._annotate(self.chain, [doc])[0]

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        """A document that fails is passed to the error handler, and is not yielded."""
        for batch in minibatch(stream, batch_size):
            chain = self.chain  # a model that can't be loaded is not an error of one document
            try:
                docs: Iterable[Doc] = self._annotate(chain, batch)
            except Exception:
                docs = super().pipe(batch)  # retries each document, and calls the handler
            yield from docs

    def _annotate(self, chain: "Chain", docs: list[Doc]) -> list[Doc]:
        has_tokenizer = any(parser.learned_tokenizer for parser in chain.parsers)
        has_tagger = any(parser.filled_columns for parser in chain.parsers)
        tokenized_docs: Iterable[list[Sentence] | None] = [None] * len(docs)
        if has_tokenizer:
            texts = (doc.text for doc in docs)
            tokenized_docs = tokenize_texts(texts, "text", chain.create_tokenizer())
        inputs = [
            _read_doc(doc, tokenized, self.function_words, has_tagger)
            for doc, tokenized in zip(docs, tokenized_docs, strict=True)
        ]
        sentences = (sentence for doc_input in inputs for _, sentence in doc_input)
        # Parse all before modifying any document, so that a failed batch can be retried.
        parsed = iter(list(chain.pipe(sentences, beam=self.beam, threads=self.threads)))
        predicted_columns = get_predicted_columns(chain.parsers)
        for doc, doc_input in zip(docs, inputs, strict=True):
            doc_output = [(token_indices, next(parsed)) for token_indices, _ in doc_input]
            _write_doc(doc, doc_output, predicted_columns)
            if has_tokenizer and not doc.has_annotation("SENT_START"):  # no model predicts trees
                _write_sentence_starts(doc, doc_output)
        return docs

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        """For `nlp.evaluate`: apply spaCy's built-in scorers to what the models predict."""
        parsers = self.chain.parsers
        scorer_names = ["parser"] if "head" in get_predicted_columns(parsers) else []
        if any(parser.filled_columns for parser in parsers):
            scorer_names += ["tagger", "morphologizer", "lemmatizer"]
        examples = list(examples)
        scores: dict[str, Any] = {}
        for scorer_name in scorer_names:
            create_scorer = registry.get("scorers", f"spacy.{scorer_name}_scorer.v1")
            scores.update(create_scorer()(examples, **kwargs))
        return scores

    def to_disk(self, path: str | Path, exclude: Iterable[str] = ()) -> None:
        parsers, old_paths = self.chain.parsers, _list_model_paths(path)
        Path(path).mkdir(parents=True, exist_ok=True)
        for index, parser in enumerate(parsers):
            parser.save(_get_model_path(path, index))
        for stale_path in old_paths[len(parsers) :]:  # of a longer chain saved here before
            stale_path.unlink()

    def from_disk(self, path: str | Path, exclude: Iterable[str] = ()) -> Self:
        """Load the models stored in `path`, whichever the config names."""
        # Loading the absent first file of an empty directory raises the error that names it.
        self.chain = Chain.load(_list_model_paths(path) or [_get_model_path(path, 0)])
        return self

    def to_bytes(self, exclude: Iterable[str] = ()) -> bytes:
        with tempfile.TemporaryDirectory() as directory:
            self.to_disk(directory)
            return srsly.msgpack_dumps([path.read_bytes() for path in _list_model_paths(directory)])

    def from_bytes(self, content: bytes, exclude: Iterable[str] = ()) -> Self:
        with tempfile.TemporaryDirectory() as directory:
            for index, model in enumerate(srsly.msgpack_loads(content)):
                _get_model_path(directory, index).write_bytes(model)
            return self.from_disk(directory)

    def __reduce__(self) -> tuple[Any, ...]:
        """For worker processes. The `__reduce__` of `Pipe` would pickle the loaded models."""
        return _restore_component, (vars(self) | {"chain": self.to_bytes()},)


def _restore_component(state: dict[str, Any]) -> ParserComponent:
    component = ParserComponent.__new__(ParserComponent)
    component.__dict__.update(state)
    return component.from_bytes(state["chain"])


def _get_model_path(directory: str | Path, index: int) -> Path:
    return Path(directory, f"{index}.model")


def _list_model_paths(directory: str | Path) -> list[Path]:
    return list(takewhile(Path.exists, (_get_model_path(directory, index) for index in count())))


def _read_doc(
    doc: Doc, tokenized: list[Sentence] | None, function_words: Collection[str], has_tagger: bool
) -> list[_DocSentence]:
    """Omit whitespace tokens. `tokenized` is the output of a learned tokenizer, if there is one.

    A token is expanded if that has a multiword token with the same offsets.
    """
    words_by_offsets = {
        (token.start_char, token.end_char): [sentence.column("form")[i] for i in token.words]
        for sentence in tokenized or ()
        for token in sentence.multiword_tokens
    }
    attributes = {
        column: attribute
        for column, (attribute_id, attribute) in _TAG_ATTRIBUTES.items()
        if doc.has_annotation(attribute_id)
    }
    return [
        _create_sentence(group, attributes, words_by_offsets, has_tagger)
        for group in _group_tokens_by_sentence(doc, tokenized, function_words)
        if group
    ]


def _group_tokens_by_sentence(
    doc: Doc, tokenized: list[Sentence] | None, function_words: Collection[str]
) -> list[list[Token]]:
    """Use the boundaries of `doc`, or else those of `tokenized`, or else rules."""
    if doc.has_annotation("SENT_START"):
        return [[token for token in span if not token.is_space] for span in doc.sents]
    tokens = [token for token in doc if not token.is_space]
    if tokenized is not None:  # a boundary inside a token moves to its end
        starts = [sentence[0].start_char or 0 for sentence in tokenized[1:]]
        groups = groupby(tokens, lambda token: bisect_right(starts, token.idx))
        return [list(group) for _, group in groups]
    tokens_by_offset = {token.idx: token for token in tokens}
    span_groups = split_sentences(_iterate_text_spans(doc.text, tokens), function_words)
    return [[tokens_by_offset[span.start] for span in spans] for spans in span_groups]


def _iterate_text_spans(text: str, tokens: Sequence[Token]) -> Iterator[TextSpan]:
    for token, next_token in pairwise([*tokens, None]):
        assert token is not None
        whitespace = text[token.idx + len(token) : next_token.idx if next_token else None]
        yield TextSpan(token.text, token.idx, 0, whitespace)


def _create_sentence(
    tokens: Sequence[Token],
    attributes: dict[str, str],
    words_by_offsets: dict[tuple[int | None, int | None], list[str]],
    has_tagger: bool,
) -> _DocSentence:
    """The words of a multiword token inherit its tags only if no tagger can predict theirs."""
    rows: list[list[str]] = []  # by word: its form, MISC and tags
    token_indices, range_lines = [], []
    for token in tokens:
        form, spacing = _format_cell(token.text), BLANK if token.whitespace_ else "SpaceAfter=No"
        tags = [_format_cell(str(getattr(token, attribute))) for attribute in attributes.values()]
        if words := words_by_offsets.get((token.idx, token.idx + len(token))):
            ids = f"{len(rows) + 1}-{len(rows) + len(words)}"
            range_lines.append((len(rows), "\t".join([ids, form, *[BLANK] * 7, spacing])))
            rows += [
                [word, BLANK, *([BLANK] * len(tags) if has_tagger else tags)] for word in words
            ]
        else:
            rows.append([form, spacing, *tags])
        token_indices += [token.i] * len(words or [form])
    forms, *cells = zip(*rows, strict=True)
    sentence = Sentence.from_words(forms, **dict(zip(["misc", *attributes], cells, strict=True)))
    return token_indices, attrs.evolve(sentence, non_word_lines=tuple(range_lines))


def _format_cell(text: str) -> str:
    return " ".join(text.split()) or BLANK


def _write_doc(doc: Doc, parsed: Sequence[_DocSentence], predicted_columns: frozenset[str]) -> None:
    """Set a tag only if the token has none, unless one of the chain's models is a tagger."""
    overwrites_tags = not predicted_columns.isdisjoint(TAG_COLUMNS)
    head_words = [_select_head_words(sentence) for _, sentence in parsed]
    for (token_indices, sentence), words in zip(parsed, head_words, strict=True):
        for word in words:
            token = doc[token_indices[word.id - 1]]
            for column, (_, attribute) in _TAG_ATTRIBUTES.items():
                if column in sentence.columns and (
                    overwrites_tags or not str(getattr(token, attribute))
                ):
                    _set_tag(token, attribute, getattr(word, column))
        for _, _, indices in sentence.multiword_tokens:
            doc[token_indices[indices.start]]._.words = [
                _convert_word(sentence[index], token_indices) for index in indices
            ]
    if "head" in predicted_columns and len(doc):
        _write_trees(doc, parsed, head_words)
    if any(sentence.has_graph for _, sentence in parsed):
        doc._.graph = [
            _convert_graph_arc(arc, token_indices)
            for token_indices, sentence in parsed
            for arc in sentence.graph
        ]
    if "pred" in predicted_columns:
        doc._.frames = [
            _convert_frame(frame, token_indices)
            for token_indices, sentence in parsed
            for frame in sentence.frames
        ]


def _select_head_words(sentence: Sentence) -> list[Word]:
    """Return for each token the word nearest to the root, so that the tokens form a tree.

    Ties go to a content word, and then to the first. Without a tree, select the longest word.
    """
    words = list(sentence)

    def get_rank(word: Word) -> tuple[int, bool]:
        if word.head is None:
            return -len(word.form), False
        depth, head = 0, word.head
        while head:
            depth, head = depth + 1, words[head - 1].head or 0
        return depth, get_label_key(word.deprel) in FUNCTION_LABELS

    head_words = words.copy()
    for _, _, indices in reversed(sentence.multiword_tokens):
        span = slice(indices.start, indices.stop)
        head_words[span] = [min(words[span], key=get_rank)]
    return head_words


def _convert_word(word: Word, token_indices: list[int]) -> dict[str, Any]:
    """`head` is a token index, and `head_word` an index into that token's words."""
    record: dict[str, Any] = {name: getattr(word, name) for name in ("form", *TAG_COLUMNS)}
    if word.head is None:
        return record
    head_index = (word.head or word.id) - 1  # as in spaCy, the root is its own head
    return record | {
        "head": token_indices[head_index],
        "head_word": head_index - token_indices.index(token_indices[head_index]),
        "deprel": word.deprel if word.head else "ROOT",
    }


def _write_sentence_starts(doc: Doc, parsed: Sequence[_DocSentence]) -> None:
    starts = {0, *(token_indices[0] for token_indices, _ in parsed[1:])}
    for token in doc:
        token.is_sent_start = token.i in starts


def _set_tag(token: Token, attribute: str, cell: str) -> None:
    if attribute == "morph":
        token.set_morph(cell if "=" in cell else BLANK)
    elif cell != BLANK and (attribute != "pos_" or cell in IDS):  # `pos_` accepts only UD tags
        setattr(token, attribute, cell)


def _write_trees(doc: Doc, parsed: Sequence[_DocSentence], head_words: list[list[Word]]) -> None:
    """Attach a whitespace token to the previous word or, if there is none, to the first word."""
    word_indices = [index for token_indices, _ in parsed for index in token_indices] or [0]
    indices = np.arange(len(doc))
    heads = np.array(word_indices)[(np.searchsorted(word_indices, indices, "right") - 1).clip(0)]
    labels = ["ROOT" if head == index else "dep" for index, head in enumerate(heads)]
    for (token_indices, _), words in zip(parsed, head_words, strict=True):
        for word in words:
            index = token_indices[word.id - 1]
            heads[index] = token_indices[word.head - 1] if word.head else index
            labels[index] = word.deprel if word.head else "ROOT"
    label_ids = np.array(list(map(doc.vocab.strings.add, labels)), np.uint64)
    head_offsets = (heads - indices).astype(np.uint64)
    doc.from_array(["HEAD", "DEP"], np.column_stack([head_offsets, label_ids]))


def _convert_graph_arc(arc: GraphArc, token_indices: list[int]) -> dict[str, Any]:
    head = token_indices[arc.head - 1] if arc.head else None
    return {"head": head, "dependent": token_indices[arc.dependent - 1], "label": arc.label}


def _convert_frame(frame: Frame, token_indices: list[int]) -> dict[str, Any]:
    """Return built-in types, which `Doc.to_bytes` can store. A span's end is exclusive."""
    roles = [
        {
            "label": role.label,
            "argument": token_indices[role.argument - 1],
            "span": role.span
            and (token_indices[role.span[0] - 1], token_indices[role.span[1] - 1] + 1),
            "phrase": role.phrase,
        }
        for role in frame.roles
    ]
    predicate = token_indices[frame.predicate - 1]
    return {"predicate": predicate, "roleset": frame.roleset, "roles": roles}
