"""Creating the diagram of a sentence, alone or compared with the gold annotation."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import attrgetter

import attrs

from transparse.core.multiword_tokens import Token, get_token_misc
from transparse.core.sentence import Sentence
from transparse.display.diagram import Diagram, DiagramArc, ErrorType
from transparse.display.text_metrics import format_display_text
from transparse.evaluation.arcs import ScoredArc, get_coarse_tags
from transparse.evaluation.graphs import repeats_tree
from transparse.evaluation.sentence_alignment import AlignedPair
from transparse.evaluation.structures import ARC_STRUCTURES, GRAPHS, ROLES, TREES, ArcStructure
from transparse.evaluation.word_merging import SENTENCE_END, MergedSide, MergedWords, merge_words

_MAX_PHRASE_CHARACTERS = 80
_MAX_TEXT_CHARACTERS = 1000
_ANNOTATION_TITLES = {"lemma": "lemma", "upos": "UPOS", "xpos": "XPOS", "feats": "features"}


def create_diagram(
    sentence: Sentence, number: int | None = None, *, only: str | None = None
) -> Diagram:
    """Return the diagram of `sentence`. `number` is for the title, and `only` as in `evaluate`."""
    arcs = {
        structure: list(_ARC_FACTORIES[structure](sentence))
        for structure in _select_structures([sentence], only)
    }
    return _add_arcs(create_word_diagram(sentence, number), arcs)


def create_word_diagram(sentence: Sentence, number: int | None) -> Diagram:
    """Return a diagram without arcs."""
    return create_merged_word_diagram(merge_words(AlignedPair(sentence, sentence)), number)


def create_comparison_diagram(
    words: MergedWords, number: int | None, *, only: str | None = None, punctuation: bool = True
) -> Diagram:
    """As `create_diagram`, and mark the arcs that LAS or labeled F1 counts as errors."""
    arcs, is_compared = {}, False
    for structure in _select_structures(words.predicted.sentences, only):
        indexed_arcs = _index_arcs(structure, words, words.predicted)
        if words.is_comparable(structure):
            gold_arcs = _index_arcs(structure, words, words.gold)
            excluded_words = words.find_excluded_words(structure, punctuation)
            indexed_arcs = _mark_errors(indexed_arcs, gold_arcs, excluded_words)
            if structure is ROLES and words.gold.sentences[0].has_spans:
                indexed_arcs = _mark_wrong_spans(indexed_arcs, gold_arcs)
            is_compared = True
        arcs[structure] = list(indexed_arcs.values())
    diagram = _add_arcs(create_merged_word_diagram(words, number), arcs)
    return attrs.evolve(diagram, is_compared=is_compared)


def create_merged_word_diagram(words: MergedWords, number: int | None) -> Diagram:
    """Return a diagram without arcs."""
    gold, predicted = words.gold, words.predicted
    first = predicted.sentences[0]
    # A parse of running text only numbers its sentences, so the gold id comes first.
    sentence_id = gold.sentences[0].metadata.get("sent_id") or first.metadata.get("sent_id", "")
    title_parts = dict.fromkeys([str(number or ""), format_display_text(sentence_id, 120)])
    comments = [sentence.metadata.get("text") for sentence in predicted.sentences]
    text = f"{SENTENCE_END} ".join(
        " ".join((comment or sentence.text).split())
        for comment, sentence in zip(comments, predicted.sentences, strict=True)
    )
    return Diagram(
        title=" · ".join(filter(None, title_parts)),
        forms=list(map(format_display_text, words.get_cells(lambda item: item.column("form")))),
        tags=words.get_cells(_format_tags),
        input_file=first.origin.file if first.origin else None,
        text=format_display_text(text, _MAX_TEXT_CHARACTERS),
        has_text_comment=any(comments),
        multiword_tokens=list(_iterate_multiword_tokens(predicted)),
        token_misc=words.get_cells(get_token_misc),
        annotations={
            title: _get_annotation_cells(words, name) for name, title in _ANNOTATION_TITLES.items()
        },
        word_errors=_find_word_errors(words),
    )


def _format_tags(sentence: Sentence) -> list[str]:
    blanks = sentence.get_blank_values("upos")
    return ["" if tag in blanks else format_display_text(tag) for tag in get_coarse_tags(sentence)]


def _get_annotation_cells(
    words: MergedWords, name: str
) -> tuple[list[str | None], list[str | None]]:
    def get_cells(sentence: Sentence, is_gold: bool) -> list[str | None]:
        blanks = sentence.get_blank_values(name)
        cells = sentence.get_gold_column(name) if is_gold else sentence.column(name)
        return [None if cell in blanks else cell for cell in cells]

    cells = words.predicted.get_cells(partial(get_cells, is_gold=False))
    if words.gold.sentences[0] is words.predicted.sentences[0]:
        return cells, cells
    return cells, words.gold.get_cells(partial(get_cells, is_gold=True))


def _iterate_multiword_tokens(side: MergedSide) -> Iterator[Token]:
    for sentence, ids in zip(side.sentences, side.ids, strict=True):
        for form, misc, indices in sentence.multiword_tokens:
            merged_indices = range(ids[indices.start + 1] - 1, ids[indices.stop])
            yield Token(format_display_text(form), misc, merged_indices)


def _find_word_errors(words: MergedWords) -> dict[int, ErrorType]:
    if not words.is_misaligned:
        return {}
    rows = enumerate(zip(words.gold.get_forms(), words.predicted.get_forms(), strict=True), 1)
    return {word: "missed" if forms[0] else "wrong" for word, forms in rows if None in forms}


def _select_structures(sentences: Sequence[Sentence], only: str | None) -> list[ArcStructure]:
    """A tree parser copies its tree into DEPS, which is then no structure of its own."""
    if only:
        return [ARC_STRUCTURES[only]]
    has_graph = any(sentence.has_graph and not repeats_tree(sentence) for sentence in sentences)
    return [item for item in ARC_STRUCTURES.values() if has_graph or item is not GRAPHS]


def _add_arcs(diagram: Diagram, arcs: dict[ArcStructure, list[DiagramArc]]) -> Diagram:
    tree, graph, roles = (arcs.get(structure, []) for structure in (TREES, GRAPHS, ROLES))
    get_key = attrgetter("head", "dependent", "label", "error_type")
    tree_keys = set(map(get_key, tree)) if graph else ()
    graph = [arc for arc in graph if get_key(arc) not in tree_keys]
    return attrs.evolve(diagram, tree=tree, graph=graph, roles=roles)


def _format_confidence(confidence: float | None) -> str:
    return "" if confidence is None else f"{confidence:.2f}"


def _create_tree_arcs(sentence: Sentence) -> Iterator[DiagramArc]:
    """Yield the tree arcs without validation, so that partial trees and cycles can be drawn."""
    blanks = sentence.get_blank_values("deprel")
    for word in sentence:
        if word.head is not None:
            label = "" if word.deprel in blanks else format_display_text(word.deprel)
            confidence = _format_confidence(word.confidence)
            yield DiagramArc(word.head, word.id, label, confidence=confidence)


def _create_graph_arcs(sentence: Sentence) -> Iterator[DiagramArc]:
    for head, word, label, confidence in sentence.graph:
        text = _format_confidence(confidence)
        yield DiagramArc(head, word, format_display_text(label), "graph", confidence=text)


def _create_role_arcs(sentence: Sentence) -> Iterator[DiagramArc]:
    for frame in sentence.frames:
        yield DiagramArc(
            0,
            frame.predicate,
            format_display_text(frame.roleset),
            "role",
            confidence=_format_confidence(frame.confidence),
            description=format_display_text(frame.description or "", _MAX_PHRASE_CHARACTERS),
        )
        for role in frame.roles:
            yield DiagramArc(
                frame.predicate,
                role.argument,
                format_display_text(role.label),
                "role",
                confidence=_format_confidence(role.confidence),
                phrase=format_display_text(role.phrase or "", _MAX_PHRASE_CHARACTERS),
                span=role.span,
                description=format_display_text(role.description or "", _MAX_PHRASE_CHARACTERS),
            )


# Each function yields its arcs in the order of `ArcStructure.get_arcs`.
_ARC_FACTORIES: dict[ArcStructure, Callable[[Sentence], Iterator[DiagramArc]]] = {
    TREES: _create_tree_arcs,
    GRAPHS: _create_graph_arcs,
    ROLES: _create_role_arcs,
}


def _index_arcs(
    structure: ArcStructure, words: MergedWords, side: MergedSide
) -> dict[ScoredArc, DiagramArc]:
    arcs = (
        _renumber_arc(arc, ids) if words.is_misaligned else arc
        for sentence, ids in zip(side.sentences, side.ids, strict=True)
        for arc in _ARC_FACTORIES[structure](sentence)
    )
    keys = (key for key, _ in words.iterate_arcs(structure, side))
    return dict(zip(keys, arcs, strict=True))


def _renumber_arc(arc: DiagramArc, ids: Sequence[int]) -> DiagramArc:
    span = arc.span and (ids[arc.span[0]], ids[arc.span[1]])
    return arc._replace(head=ids[arc.head], dependent=ids[arc.dependent], span=span)


def _mark_errors(
    predicted_arcs: dict[ScoredArc, DiagramArc],
    gold_arcs: dict[ScoredArc, DiagramArc],
    excluded_words: set[int],
) -> dict[ScoredArc, DiagramArc]:
    """Merge predicted and gold arcs, marking differences except those of `excluded_words`."""
    arcs = dict(predicted_arcs)
    for key, arc in (predicted_arcs | gold_arcs).items():
        if arc.dependent not in excluded_words and (key in predicted_arcs) != (key in gold_arcs):
            arcs[key] = arc._replace(error_type="wrong" if key in predicted_arcs else "missed")
    return arcs


def _mark_wrong_spans(
    arcs: dict[ScoredArc, DiagramArc], gold_arcs: dict[ScoredArc, DiagramArc]
) -> dict[ScoredArc, DiagramArc]:
    return arcs | {
        key: arc._replace(gold_phrase=gold_arc.phrase)
        for key, gold_arc in gold_arcs.items()
        if (arc := arcs[key]).span and arc.span != gold_arc.span
    }
