"""Parsing blocks of tab-separated lines into sentences, and diagnosing malformed blocks."""

import re
from collections.abc import Iterator

from transparse.core.column_store import ColumnStore
from transparse.core.errors import InputError
from transparse.core.sentence import BLANK, MAX_WORDS, Origin, Sentence, get_numerals
from transparse.formats.base import TabularFormat
from transparse.formats.block_scanner import ScannedBlock, is_non_word_line, scan_blocks

# The lines between two blank lines: (first line number, text). In the text, each line starts with a
# newline, which is fast to search for.
Block = tuple[int, str]

MAX_SENTENCE_CHARACTERS = 2**24
PLAIN_TEXT_HINT = "; plain text needs --format text"
TOO_MANY_WORDS_MESSAGE = (
    f"a sentence may have at most {MAX_WORDS:,} words; are the blank lines missing?"
)
TOO_MANY_CHARACTERS_MESSAGE = (
    f"a sentence may have at most {MAX_SENTENCE_CHARACTERS:,} characters and {MAX_WORDS:,} comments"
)
BLANK_LINES = re.compile(r"(\n[\s\ufeff]*)(?=\n)")

# A longer text may be mostly blank lines, for each of which a scan takes memory.
_MAX_SCAN_CHARACTERS = 2**22
_WORD_COLUMNS = ("form", "whole_form", "lemma", "gold_lemma", "whole_lemma")
# Word 0 or 1, or a range or an empty node that may precede word 1, with spaces for tabs.
_SPACED_FIRST_ROW = re.compile(r" *(?:[01]|1-\d+|0\.\d+) ")

are_comments = re.compile(r"(?:\n#.*+)++").fullmatch


def split_blocks(text: str, line_number: int) -> Iterator[Block]:
    """Split `text`, whose first line has the number `line_number`, at blank lines."""
    parts = BLANK_LINES.split(f"\n{text}\n\n")
    for block, separator in zip(parts[::2], parts[1::2], strict=False):
        if block:  # files joined by `cat` may have a byte-order mark here
            yield line_number, "\n" + block[2:] if block[1] == "\ufeff" else block
        line_number += block.count("\n") + separator.count("\n")


def split_lines(block: str) -> list[str]:
    return block.split("\n")[1:]


def split_cells(line: str) -> list[str]:
    """Split a line at tabs, or at spaces if it has no tab, and strip the cells.

    An empty cell, as a spreadsheet writes it, becomes `_`.
    """
    if "\t" in (line := line.strip(" \t")):
        return [cell.strip(" ") or BLANK for cell in line.split("\t")]
    return re.split(" +", line)


def parse_sentences(
    text: str, format: TabularFormat, source_name: str, line_number: int
) -> Iterator[Sentence]:
    """Yield the sentences of `text`, which starts at `line_number` of `source_name`."""
    if not format.has_ids:
        yield from (
            _parse_block_without_ids(split_lines(block), format, source_name, block_line_number)
            for block_line_number, block in split_blocks(text, line_number)
        )
        return
    comments: list[tuple[int, str]] = []  # separated from their words by a stray blank line
    for block, columns in _parse_blocks(text, format):
        block_line_number = line_number + block.line_index - len(comments)
        if len(comments) + len(block.non_word_lines) > MAX_WORDS or _is_too_long(block):
            raise InputError(f"{source_name}:{block_line_number}: {TOO_MANY_CHARACTERS_MESSAGE}")
        if not block.word_count and all(line[0] == "#" for _, line in block.non_word_lines):
            comments += block.non_word_lines
            continue
        if comments:
            block, comments = block._replace(non_word_lines=comments + block.non_word_lines), []
        non_word_lines = _normalize_non_word_lines(block.non_word_lines, format)
        if columns is None or non_word_lines is None:
            raise _diagnose_block(_restore_lines(block), format, source_name, block_line_number)
        origin = Origin(source_name, block_line_number, columns.names)
        if "form" not in columns.names:  # a stand-off file
            columns = ColumnStore({**columns, "form": (BLANK,) * columns.row_count})
        yield format.complete_sentence(Sentence(columns, format.name, non_word_lines, origin))
    if comments:
        yield Sentence({"form": ()}, format.name, tuple(comments))


def _parse_blocks(
    text: str, format: TabularFormat
) -> Iterator[tuple[ScannedBlock, ColumnStore | None]]:
    """Yield each block with its columns, or with None if normalizing it does not make it valid."""
    blocks = scan_blocks(text, allows_spaces=False) if len(text) < _MAX_SCAN_CHARACTERS else []
    stores = [_create_store(block, format) for block in blocks]
    if not blocks or any(
        block.word_count and store is None for block, store in zip(blocks, stores, strict=True)
    ):
        # A blank line may have whitespace, and a block may start with a byte-order mark.
        line_indices, texts = zip(*split_blocks(text, 0), (0, ""), strict=True)
        blocks = [
            block._replace(line_index=line_index)
            for block, line_index in zip(
                scan_blocks("\n".join(texts), allows_spaces=False), line_indices, strict=False
            )
        ]
        stores = [_create_store(block, format) for block in blocks]
        indices = [
            index
            for index, store in enumerate(stores)
            if store is None and blocks[index].word_count
        ]
        normalized = "\n\n".join(_normalize_word_lines(blocks[index], format) for index in indices)
        for index, block in zip(indices, scan_blocks(normalized, allows_spaces=True), strict=True):
            stores[index] = None if block.non_word_lines else _create_store(block, format)
    return zip(blocks, stores, strict=True)


def _create_store(block: ScannedBlock, format: TabularFormat) -> ColumnStore | None:
    column_names = format.get_column_names(block.width) if block.width else None
    if not column_names or (block.word_lines.endswith(b"\t\n") and not format.ends_in_empty_cells):
        return None
    return ColumnStore.from_text(block.word_lines, column_names, block.word_count)


def _is_too_long(block: ScannedBlock) -> bool:
    size = len(block.word_lines)
    for _, line in block.non_word_lines:
        size += len(line) + 1
    if size > MAX_SENTENCE_CHARACTERS:  # a character may have several bytes
        size = sum(len(line) + 1 for line in _restore_lines(block))
    return size > MAX_SENTENCE_CHARACTERS


def _decode_word_lines(block: ScannedBlock) -> list[str]:
    return block.word_lines.decode(errors="surrogatepass").split("\n")[:-1]


def _restore_lines(block: ScannedBlock) -> list[str]:
    lines = _decode_word_lines(block)
    for preceding_word_count, line in reversed(block.non_word_lines):
        lines.insert(preceding_word_count, line)
    return lines


def _normalize_word_lines(block: ScannedBlock, format: TabularFormat) -> str:
    return "\n".join([_normalize_row(line, format) for line in _decode_word_lines(block)])


def _normalize_non_word_lines(
    lines: list[tuple[int, str]], format: TabularFormat
) -> tuple[tuple[int, str], ...] | None:
    """Return None if a line that looks like a range is the continuation of a comment."""
    normalized = []
    for preceding_word_count, line in lines:
        if line[0] == "#":
            line = line.rstrip("\t")  # spreadsheets pad lines with tabs
        elif not preceding_word_count and _is_prose(line) and lines[0][1][0] == "#":
            return None
        elif not (format.ends_in_empty_cells and "\t" in line):
            line = _normalize_row(line, format)
        normalized.append((preceding_word_count, line))
    return tuple(normalized)


def _normalize_row(line: str, format: TabularFormat) -> str:
    return "\t".join(_split_row(line, format))


def _split_row(line: str, format: TabularFormat) -> list[str]:
    """Like `split_cells`, but a FORM that consists of spaces is preserved, as is its lemma."""
    cells = split_cells(line)
    if " \t" not in line:
        return cells
    raw_cells = line.rstrip(" \t").split("\t")
    # FORM comes first, so only the column count distinguishes it from indentation.
    if not format.has_ids:
        has_space_form = _is_spaces(raw_cells[0]) and len(raw_cells) == len(cells) + 1
        if has_space_form and format.get_column_names(len(raw_cells)):
            return [raw_cells[0], *cells]
        return cells
    names = format.get_column_names(len(cells)) or ()
    if (
        "form" in names
        and len(raw_cells) == len(cells)
        and _is_spaces(raw_cells[names.index("form")])
    ):
        for index, column_name in enumerate(names):
            if column_name in _WORD_COLUMNS and _is_spaces(raw_cells[index]):
                cells[index] = raw_cells[index]
    return cells


def _is_spaces(cell: str) -> bool:
    return set(cell) == {" "}


def _parse_block_without_ids(
    lines: list[str], format: TabularFormat, source_name: str, line_number: int
) -> Sentence:
    rows = [_split_row(line, format) for line in lines]
    names = format.get_column_names(len(rows[0])) or ()
    for index, row in enumerate(rows):
        if len(row) != len(names) or index == MAX_WORDS:
            problem = f"{len(row)} columns, but expected {len(names) or format.expected_widths}"
            problem = problem if index < MAX_WORDS else TOO_MANY_WORDS_MESSAGE
            location = f"{source_name}:{line_number + index}"
            raise InputError(f"{location}: {problem} ({format.title}): {row[0][:60]!r}")
    columns = dict(zip(names, zip(*rows, strict=True), strict=True))
    ids = {"id": get_numerals()[1 : len(rows) + 1]}
    origin = Origin(source_name, line_number, names, text="\n".join(lines) * format.aligns_columns)
    return format.complete_sentence(Sentence(ids | columns, format.name, (), origin))


def _is_first_word(line: str) -> bool:
    return split_cells(line)[0] == "1"


def _is_prose(line: str) -> bool:
    """Whether a line can't be the first row of a sentence, however its cells are separated."""
    return "\t" not in line.strip("\t") and not _SPACED_FIRST_ROW.match(line)


def _find_comment_continuation(lines: list[str]) -> int | None:
    """The index of a line of text between the comments and the first word, if there is one."""
    index = next((offset for offset, line in enumerate(lines) if not line.startswith("#")), 0)
    if not index or "\t" in lines[index].strip("\t"):
        return None
    next_word = next((line for line in lines[index + 1 :] if not is_non_word_line(line)), "")
    is_above_first_word = (
        "\t" in next_word and _is_first_word(next_word) and not is_non_word_line(lines[index])
    )
    return index if _is_prose(lines[index]) or is_above_first_word else None


def _diagnose_block(
    lines: list[str], format: TabularFormat, source_name: str, line_number: int
) -> InputError:
    """Return an error for the first line that prevents a block from being a sentence."""
    if index := _find_comment_continuation(lines):
        is_plain_text = not any("\t" in line for line in lines)
        return InputError(
            f"{source_name}:{line_number + index}: expected a comment or word 1, found "
            f"{lines[index].strip()[:60]!r}; a comment such as `# text` can't contain a line "
            f"break, so join this line to the one above{PLAIN_TEXT_HINT * is_plain_text}"
        )
    word_lines = [
        (row_number, line)
        for row_number, line in enumerate(lines, line_number)
        if not is_non_word_line(line)
    ]
    widths = [len(split_cells(line)) for _, line in word_lines]
    # If blank lines are missing, later sentences in the block may have other widths.
    restarts = (
        index for index, (_, line) in enumerate(word_lines) if index and _is_first_word(line)
    )
    sentence_widths = widths[: next(restarts, None)]
    common_width = max(
        dict.fromkeys(filter(format.get_column_names, sentence_widths)),
        key=sentence_widths.count,
        default=None,
    )
    for expected_id, ((row_number, line), width) in enumerate(
        zip(word_lines, widths, strict=True), 1
    ):
        actual_id = split_cells(line)[0]
        if expected_id == 1 and actual_id == "0":
            problem = "expected ID 1, found '0'; IDs must start at 1, since HEAD 0 means the root"
        elif _is_first_word(line) and expected_id > 1:
            problem = f"expected ID {expected_id}, found '1'"
            problem += "; sentences need a blank line between them"
        elif width != common_width:
            expectation = (
                f"this sentence has {common_width}"
                if common_width
                else f"expected {format.expected_widths}"
            )
            problem = f"{width} columns, but {expectation} ({format.title}): {line.strip()[:60]!r}"
            if "\t" not in line and width > 1:
                problem += "; separate the columns with tabs"
            elif line.endswith("\t"):
                problem += f"; write {BLANK} in an empty cell"
        elif expected_id > MAX_WORDS:
            problem = TOO_MANY_WORDS_MESSAGE
        elif actual_id != str(expected_id):
            problem = f"expected ID {expected_id}, found {actual_id[:20]!r}"
            if expected_id == 1 and actual_id.isdecimal():
                problem += "; is there a blank line in the middle of a sentence?"
        else:
            continue
        is_prose = expected_id == 1 and "\t" not in line and not actual_id.isdecimal()
        return InputError(f"{source_name}:{row_number}: {problem}{PLAIN_TEXT_HINT * is_prose}")
    return InputError(f"{source_name}:{line_number}: a range or an empty node, but no words")
