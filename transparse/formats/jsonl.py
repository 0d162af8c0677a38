"""JSON Lines output, with one object per sentence. There is no reader."""

import json
import re
from collections.abc import Sequence

from transparse.core.graph_columns import SDP, is_sdp_graph_column
from transparse.core.sentence import BLANK, INPUT_COLUMNS, Sentence
from transparse.core.sentence_records import Record, serialize_analysis, serialize_tokens
from transparse.core.spacing_attributes import SPACING_ATTRIBUTES

NAME = "jsonl"
_SENT_ID_COMMENT = re.compile(r"#\s*sent_id\s*=")
_TEXT_COMMENT = re.compile(r"#\s*(text\s*=|newpar$)")  # the text and its spacing represent these
# JSON allows these in a string, but some readers would end the line there.
_LINE_BREAK_ESCAPES = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def format_sentence(sentence: Sentence) -> str:
    return format_record(sentence.to_dict())


def format_k_best(analyses: Sequence[tuple[Sentence, float]]) -> str:
    records = [
        {"score": round(score, 4), **serialize_analysis(sentence)} for sentence, score in analyses
    ]
    return format_record(serialize_tokens(analyses[0][0]) | {"analyses": records})


def select_jsonl_columns(sentence: Sentence) -> Sentence:
    """Return `sentence` with only the columns, comments and ranges that JSON Lines represents."""
    names = ["id", *INPUT_COLUMNS, "head", "deprel", "deps", "frame", "pred"]
    names += filter(is_sdp_graph_column, sentence.columns)
    columns = {name: sentence.column(name) for name in names if name in sentence.columns}
    has_offsets = sentence.has_offsets
    attributes = SPACING_ATTRIBUTES if has_offsets else frozenset()
    if has_offsets:
        columns["misc"] = tuple(
            [_select_attributes(cell, attributes) for cell in sentence.column("misc")]
        )
    # By ID cell, the cells that a range line may have.
    ranges = {
        f"{token.words.start + 1}-{token.words.stop}": {
            *(token.form, _select_attributes(token.misc, attributes), BLANK)
        }
        for token in sentence.multiword_tokens
    }

    def is_represented(line: str) -> bool:
        if sentence.format == SDP:
            return line[1:].strip() == sentence.metadata.get("sent_id")
        if line[0] == "#":
            return bool(_SENT_ID_COMMENT.match(line) or (has_offsets and _TEXT_COMMENT.match(line)))
        ids, *cells = line.split("\t")
        return ids in ranges and ranges[ids].issuperset(cells)

    lines = tuple((index, line) for index, line in sentence.non_word_lines if is_represented(line))
    return Sentence(columns, sentence.format, lines)


def _select_attributes(cell: str, names: frozenset[str]) -> str:
    return "|".join([pair for pair in cell.split("|") if pair.partition("=")[0] in names]) or BLANK


def format_record(record: Record) -> str:
    if not record["words"]:
        return ""
    return json.dumps(record, ensure_ascii=False).translate(_LINE_BREAK_ESCAPES) + "\n"
