"""Converting one sentence between formats, without reporting losses."""

import re
from collections.abc import Container

import attrs

from transparse.core.column_store import Cells
from transparse.core.errors import InputError, OptionError
from transparse.core.frame_columns import ARGUMENT_HEADS, is_role_column
from transparse.core.sentence import BLANK, CONLLU_COLUMNS, Sentence
from transparse.formats.conllu import COLUMNS_HEADER, ConlluPlus
from transparse.formats.detection import get_format
from transparse.formats.flat_spans import make_spans_disjoint
from transparse.formats.propbank import PropBank, create_propbank_columns
from transparse.formats.record_formats import RECORD_FORMATS
from transparse.formats.sdp import Sdp, convert_from_sdp, convert_to_sdp, is_sdp_2014
from transparse.formats.universal_propositions import SpanPropositions
from transparse.formats.wordless_files import is_stand_off, require_words

FORMATS_WITH_COMMENTS = ("conllu", "up", "up-multilingual", "up2")
FORMATS_EXTENDED_FOR_ROLES = ("conllu", "conllx")  # Universal Propositions adds columns to these
FORMATS_WITH_SPANS = ("up2", "propbank")
FORMATS_WITH_ROLES = ("conll08", "conll09", "up", "up-multilingual", *FORMATS_WITH_SPANS)
# The official scorers of these formats split lines at ASCII whitespace.
FORMATS_WITHOUT_SPACES = ("conll08", "conll09", "propbank")
_FORMATS_WITH_ONE_TAG = ("conll08", "conll09", "malt-tab", "dga", "corenlp", Sdp.name)
_FORMATS_WITH_GRAPHS = frozenset(["conllu", ConlluPlus.name, "up", "up2", Sdp.name])
_COLUMNS_NOT_IN_PROPBANK = frozenset(CONLLU_COLUMNS) - {"id", "form", "xpos"}
NO_HEAD = frozenset([BLANK, "-", "-1"])  # CoNLL-2009 files have all three
SPACE = re.compile(r"\s", re.ASCII)


def convert_sentence(sentence: Sentence, to: str, *, gold: bool = False) -> Sentence:
    """Return `sentence` in format `to`. The parameters are those of `transparse.convert`."""
    if is_in_format(sentence, to):
        return sentence
    if to in RECORD_FORMATS:
        raise OptionError(f"{to} is an output-only format: pass it to `write` as the format")
    if to == ConlluPlus.name:
        raise OptionError(f"{to} can be read and written back, but is not a conversion target")
    target_format = get_format(to)
    if is_stand_off(sentence):
        require_words(sentence)
    has_frames = not is_sdp_2014(sentence)
    sentence = convert_from_sdp(sentence) if sentence.format == Sdp.name else sentence
    columns = {name: cells for name, cells in sentence.columns.items() if not is_role_column(name)}
    if sentence.format == "conll09":
        columns |= select_conll09_columns(sentence, gold and not target_format.duplicate_columns)
    columns |= select_tree(sentence)
    if to in _FORMATS_WITH_ONE_TAG and "xpos" in columns and sentence.is_blank("upos"):
        columns["upos"] = columns["xpos"]
    source_duplicates = get_format(sentence.format).duplicate_columns
    for duplicate in source_duplicates.keys() - target_format.duplicate_columns.keys():
        columns.pop(duplicate, None)
    for duplicate in target_format.duplicate_columns.keys() - source_duplicates.keys():
        default_column = target_format.duplicate_columns[duplicate]
        columns[duplicate] = columns.get(default_column) or sentence.column(default_column)
    non_word_lines = sentence.non_word_lines if to in FORMATS_WITH_COMMENTS else ()
    non_word_lines = tuple(
        [(index, line) for index, line in non_word_lines if not line.startswith(COLUMNS_HEADER)]
    )
    if "fillpred" in sentence.columns:
        columns["fillpred"] = sentence.column("fillpred")
    converted = Sentence(columns, to, non_word_lines, sentence.origin)
    # Only a comment marks a sentence as unannotated. If that is dropped, so are the role columns.
    if (
        to in FORMATS_WITH_ROLES
        and "pred" in sentence.columns
        and (non_word_lines or sentence.has_roles)
    ):
        converted = attrs.evolve(converted, columns=_convert_roles(sentence, converted))
    if to == PropBank.name:
        columns = {**converted.columns, **create_propbank_columns(sentence)}
        converted = attrs.evolve(converted, columns=columns)
    normalize_cells = _replace_spaces if to in FORMATS_WITHOUT_SPACES else _fill_empty_cells
    output_columns = {
        name: normalize_cells(converted.column(name))
        for name in dict.fromkeys(("id", *target_format.get_layout(converted)))
    }
    converted = Sentence(output_columns, to, non_word_lines, sentence.origin)
    return convert_to_sdp(sentence, converted, has_frames) if to == Sdp.name else converted


def _convert_roles(source: Sentence, converted: Sentence) -> dict[str, Cells]:
    """Return the columns of `converted`, with the frames of `source` encoded for its format."""
    to, has_heads = converted.format, source.has_argument_heads
    if not (has_heads or to in FORMATS_WITH_SPANS):
        raise InputError(
            f"{source.format_location()}: {get_format(to).title} needs each argument's head word, "
            "and these roles have only spans; add the trees with `convert --merge TREEBANK`"
        )
    frames = make_spans_disjoint(source) if to == PropBank.name else source.bare_frames
    columns = dict(converted.with_frames(frames, store_spans=to in FORMATS_WITH_SPANS).columns)
    if not has_heads:
        del columns[ARGUMENT_HEADS]
    return columns | {"misc": converted.column("misc")}  # `with_frames` clears the confidence


def is_in_format(sentence: Sentence, format: str) -> bool:
    """Whether `sentence` can be written in `format` with no conversion."""
    if format == PropBank.name and ARGUMENT_HEADS in sentence.columns.names:  # from `with_frames`
        return False
    return sentence.format == format == get_default_format(sentence)


def get_default_format(sentence: Sentence) -> str:
    """Return the sentence's own format, or another if that can't hold its spans, tree or graph."""
    if sentence.has_spans:
        is_propbank = sentence.format == PropBank.name
        fits_propbank = is_propbank and _COLUMNS_NOT_IN_PROPBANK.isdisjoint(sentence.columns.names)
        return PropBank.name if fits_propbank else SpanPropositions.name
    names = sentence.columns.names
    has_extra_graph = sentence.format not in _FORMATS_WITH_GRAPHS and "deps" in names
    if has_extra_graph or (sentence.format == Sdp.name and "head" in names):
        return "up" if "pred" in names else "conllu"
    return sentence.format


def select_conll09_columns(sentence: Sentence, gold: bool) -> dict[str, Cells]:
    """Select the gold or the predicted lemma, tag and features; the other set if they are blank.

    A `-` in FEATS, which CoNLL-2009 allows, becomes `_`.
    """
    preferred, fallback = ("gold_", "") if gold else ("", "gold_")
    lemma_prefix, tag_prefix = (
        fallback if sentence.is_blank(preferred + column) else preferred
        for column in ("lemma", "upos")
    )
    # Blank FEATS may be correct, so they come from the same set of columns as the tags.
    sources = {
        "lemma": lemma_prefix + "lemma",
        "upos": tag_prefix + "upos",
        "feats": tag_prefix + "feats",
    }
    columns = {name: sentence.column(source) for name, source in sources.items()}
    columns["feats"] = _normalize_blanks(columns["feats"], {"-"})  # a lemma or a tag may be a dash
    return columns


def select_tree(sentence: Sentence) -> dict[str, Cells]:
    """HEAD and DEPREL for a format with one tree: PHEAD and PDEPREL if HEAD has no value."""
    if "phead" not in sentence.columns:
        return {}
    has_head, has_phead = (
        not NO_HEAD.issuperset(sentence.column(name)) for name in ("head", "phead")
    )
    head, deprel = ("phead", "pdeprel") if has_phead and not has_head else ("head", "deprel")
    return {
        "head": _normalize_blanks(sentence.column(head), NO_HEAD),
        "deprel": _normalize_blanks(sentence.column(deprel), sentence.get_blank_values(deprel)),
    }


def with_selected_tree(sentence: Sentence) -> Sentence:
    """Return `sentence` with the tree of `select_tree`, or itself if HEAD has a value."""
    if "phead" not in sentence.columns or not NO_HEAD.issuperset(sentence.column("head")):
        return sentence
    return attrs.evolve(sentence, columns={**sentence.columns, **select_tree(sentence)})


def _normalize_blanks(cells: Cells, blanks: Container[str]) -> Cells:
    return tuple([BLANK if cell in blanks else cell for cell in cells])


def _fill_empty_cells(cells: Cells) -> Cells:
    return tuple([cell or BLANK for cell in cells]) if "" in cells else cells


def _replace_spaces(cells: Cells) -> Cells:
    if SPACE.search("".join(cells)):
        cells = tuple([SPACE.sub("_", cell) for cell in cells])
    return _fill_empty_cells(cells)
