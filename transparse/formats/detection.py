"""The formats by name, and the detection of a file's format from its first sentences."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from transparse.core.errors import InputError, get_by_name
from transparse.core.sentence import CONLLU_COLUMNS
from transparse.formats.base import Format, Rows, TabularFormat
from transparse.formats.block_scanner import is_non_word_line
from transparse.formats.conll08 import Conll08
from transparse.formats.conll09 import Conll09
from transparse.formats.conllu import (
    COLUMNS_HEADER,
    Conllu,
    ConlluPlus,
    has_conllu_features,
)
from transparse.formats.conllx import Conllx
from transparse.formats.corenlp import CoreNlp
from transparse.formats.dga import Dga
from transparse.formats.malt_tab import MaltTab, lacks_sentence_breaks
from transparse.formats.propbank import PropBank
from transparse.formats.sdp import Sdp, is_sdp_header
from transparse.formats.tabular_parser import (
    PLAIN_TEXT_HINT,
    Block,
    split_cells,
    split_lines,
)
from transparse.formats.universal_propositions import (
    MultilingualPropositions,
    Propositions,
    SpanPropositions,
)

_MULTILINGUAL_PROPOSITIONS, _SPAN_PROPOSITIONS = MultilingualPropositions(), SpanPropositions()
_SDP_2015, _SDP_2014 = Sdp(has_frames=True), Sdp(has_frames=False)
# A sentence votes for the first format that matches it, so the most specific come first.
_DETECTION_ORDER = (
    PropBank(),
    _SPAN_PROPOSITIONS,
    _MULTILINGUAL_PROPOSITIONS,
    _SDP_2015,
    _SDP_2014,
    Conll08(),
    Conll09(),
    Propositions(),
    Conllx(),
    Conllu(),
    ConlluPlus(),
    MaltTab(),
    CoreNlp(),
)
_TABULAR_FORMATS = {format.name: format for format in _DETECTION_ORDER}
FORMATS: dict[str, Format] = {**_TABULAR_FORMATS, Dga.name: Dga()}

# Detection reads at most this much of a file.
_MAX_SAMPLE_SENTENCES, _MAX_SAMPLE_CHARACTERS = 100, 2**21


def get_format(name: str) -> Format:
    return get_by_name("format", name, FORMATS)


def detect_format(
    blocks: Iterable[Block], source_name: str, requested_format: str | None
) -> TabularFormat:
    """Return the format of the file that starts with `blocks`.

    A `requested_format` overrides detection, except that a `# global.columns` header selects
    among CoNLL-U, CoNLL-U Plus and Universal Propositions 2.0, and the version of SDP is detected.
    """
    sample = list(islice(_sample_blocks(blocks), _MAX_SAMPLE_SENTENCES))
    if sample and 3 * (line := sample[0][1][0]).count("\0") > len(line) > 2:
        raise InputError(f"{source_name}:1: this looks like UTF-16; specify it with --encoding")
    if (
        sample
        and sample[0][1][0].startswith(COLUMNS_HEADER)
        and requested_format in (None, Conllu.name, ConlluPlus.name, SpanPropositions.name)
    ):
        line_number, (header, *_) = sample[0]
        return _select_declared_format(header, f"{source_name}:{line_number}", requested_format)
    if sample and is_sdp_header(sample[0][1][0]) and requested_format in (None, Sdp.name):
        return _SDP_2015
    if requested_format and requested_format != Sdp.name:
        return _TABULAR_FORMATS[requested_format]
    word_lines = [
        (line_number, line)
        for first_line_number, lines in sample
        for line_number, line in enumerate(lines, first_line_number)
        if not is_non_word_line(line)
    ]
    detected = _select_majority_format(
        (_extract_rows(lines), list(filter(is_non_word_line, lines))) for _, lines in sample
    )
    if requested_format:
        return _SDP_2015 if detected is _SDP_2015 else _SDP_2014
    if detected and not detected.has_ids and not any("\t" in line for _, line in word_lines):
        # Two space-separated cells per line could be any text, unlike lines with heads.
        detected = detected if all(len(split_cells(line)) > 2 for _, line in word_lines) else None
    if isinstance(detected, MaltTab) and len(sample) == 1 and lacks_sentence_breaks(sample[0][1]):
        raise InputError(
            f"{source_name}:{sample[0][0]}: the heads indicate several sentences, "
            "which need a blank line between them; if this is one sentence, "
            "add --format malt-tab"
        )
    if detected or not word_lines:
        return detected or _TABULAR_FORMATS[Conllu.name]
    line_number, line = word_lines[0]
    raise InputError(
        f"{source_name}:{line_number}: this is not CoNLL-U or another known format; "
        f"expected one word per line in tab-separated columns: "
        f"{line.strip()[:60]!r}{PLAIN_TEXT_HINT}"
    )


def _select_declared_format(
    header: str, location: str, requested_format: str | None
) -> TabularFormat:
    """Return the format of a file that starts with the `# global.columns` line `header`."""
    conllu_plus, propositions = ConlluPlus(header), SpanPropositions(header)
    columns = propositions.declared_columns
    is_propositions = propositions.declares_roles and requested_format != ConlluPlus.name
    if columns[:1] != ("id",) or not (is_propositions or "form" in columns):
        raise InputError(f"{location}: the columns must start with ID and include FORM")
    if is_propositions:
        return propositions
    if requested_format == SpanPropositions.name:
        raise InputError(
            f"{location}: the columns must include UP:PRED, UP:ARGHEADS and UP:ARGSPANS"
        )
    if columns != CONLLU_COLUMNS or requested_format == ConlluPlus.name:
        return conllu_plus
    return _TABULAR_FORMATS[Conllu.name]


def _sample_blocks(blocks: Iterable[Block]) -> Iterator[tuple[int, list[str]]]:
    """Yield (line number, lines) for the first blocks, up to about `_MAX_SAMPLE_CHARACTERS`."""
    character_count = 0
    for line_number, block in blocks:
        yield line_number, split_lines(block)
        if (character_count := character_count + len(block)) > _MAX_SAMPLE_CHARACTERS:
            return


def _extract_rows(lines: list[str]) -> Rows:
    """The cells of the word lines. Where some have tabs, lines without any are disregarded."""
    word_lines = [line for line in lines if not is_non_word_line(line)]
    return list(map(split_cells, [line for line in word_lines if "\t" in line] or word_lines))


def _select_majority_format(sentences: Iterable[tuple[Rows, list[str]]]) -> TabularFormat | None:
    """Return the format that most sentences match, so that one malformed line has no effect."""
    votes: Counter[TabularFormat] = Counter()
    conllu, conllx, is_conllu = _TABULAR_FORMATS["conllu"], _TABULAR_FORMATS["conllx"], False
    for rows, non_word_lines in sentences:
        if rows:
            width, _ = Counter(map(len, rows)).most_common(1)[0]
            rows = [row for row in rows if len(row) == width]
            votes.update(
                [
                    format
                    for format in _DETECTION_ORDER
                    if format.matches_rows(rows, non_word_lines)
                ][:1]
            )
            is_conllu = is_conllu or has_conllu_features(rows, non_word_lines)
    if is_conllu:  # one CoNLL-U feature outweighs any guess from the tags
        votes[conllu] += votes.pop(conllx, 0)
    # Their sentences without predicates look like other formats.
    for format in (_SPAN_PROPOSITIONS, _MULTILINGUAL_PROPOSITIONS):
        if votes[format]:
            return format
    return max(votes, key=votes.__getitem__, default=None)
