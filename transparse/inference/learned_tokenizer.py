"""Running a learned tokenizer over a stream of text, or over many texts at once."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress, pairwise
from typing import ClassVar, NamedTuple, cast

import attrs
import numpy as np

from transparse.core.errors import InputError
from transparse.decoding.batch_decoder import BatchDecoder
from transparse.formats.text.addresses import find_addresses
from transparse.formats.text.exceptions import TokenizerExceptions
from transparse.formats.text.spacing import (
    MAX_SPACES,
    TextSpan,
    count_line_breaks,
    create_spans,
    ends_paragraph,
)
from transparse.inference.batch_scheduler import run_batches
from transparse.systems.token_system import REWRITE, TokenSystem
from transparse.systems.tokenization.boundary_columns import CONTEXT_LENGTH
from transparse.systems.tokenization.characters import BREAK_CODE, SPACE, Characters
from transparse.systems.tokenization.rewriting import rewrite_segment
from transparse.systems.tokenization.segments import CONTINUE, END_SENTENCE, END_TOKEN, END_WORD
from transparse.systems.tokenization.token_spans import BoundaryActions, SegmentSpans, find_segments
from transparse.systems.tokenization.windows import BoundaryWindow, split_boundaries

BUFFER_LENGTH = 2**16  # code points that are tokenized at a time

_SEPARATOR = "\n\n"  # between texts. No feature reads across a paragraph break.

_WordsByBoundary = dict[int, tuple[str, ...]]


class _BufferTokens(NamedTuple):
    """The tokens of a buffer. Offsets count code points from its start."""

    starts: list[int]
    ends: list[int]
    words: list[tuple[str, ...]]  # of a multiword token; else empty
    sentence_ends: list[int]  # each the index after its last token


@attrs.frozen
class LearnedTokenizer:
    """The `TextTokenizer` of a model."""

    decoder: BatchDecoder
    exceptions: TokenizerExceptions | None = None
    is_format_1: ClassVar[bool] = False

    @property
    def system(self) -> TokenSystem:
        return cast(TokenSystem, self.decoder.system)

    def split_stream(
        self, blocks: Iterable[str], source_name: str, by_line: bool
    ) -> Iterator[list[TextSpan]]:
        """A buffer starts with the context of its first sentence, and yields only the sentences
        whose right context it holds too. So the result does not depend on where buffers end.
        """
        text, start, offset, line = "", 0, 0, 1  # `text[start]` is in `line`; `text[0]` at `offset`
        threshold = BUFFER_LENGTH
        for block in chain(_limit_block_length(blocks), [None]):
            text += block or ""
            if block is not None and len(text) < threshold:
                continue
            characters = self._encode(text, by_line)
            _check_character_lengths(characters, text, start, source_name, line)
            tokens = self._find_tokens(text, characters, start, by_line)
            if block is not None:
                safe_end = characters.offsets[max(0, len(characters.codes) - CONTEXT_LENGTH)]
                safe_count = bisect_left(tokens.ends, safe_end)
                del tokens.sentence_ends[bisect_left(tokens.sentence_ends, safe_count) :]
            if tokens.sentence_ends:
                count = tokens.sentence_ends[-1]
                end = tokens.starts[count] if count < len(tokens.starts) else len(text)
                columns = tokens.starts[:count], tokens.ends[:count], tokens.words[:count]
                spans = create_spans(text[:end], start, *columns, offset=offset, line=line)
                yield from _split_list(spans, tokens.sentence_ends)
                line = spans[-1].line + count_line_breaks(spans[-1].after)
                context = max(0, int(characters.offsets.searchsorted(end)) - CONTEXT_LENGTH)
                dropped = int(characters.offsets[context])
                text, start, offset = text[dropped:], end - dropped, offset + dropped
            threshold = max(len(text) + BUFFER_LENGTH, 2 * len(text))

    def split_texts(
        self, texts: Sequence[str], source_name: str, by_line: bool
    ) -> Iterator[Iterable[list[TextSpan]]]:
        """Short texts are tokenized together, in one buffer."""
        is_short = [len(text) <= BUFFER_LENGTH for text in texts]
        joined = _SEPARATOR.join(compress(texts, is_short))
        tokens = self._find_tokens(joined, self._encode(joined, by_line), 0, by_line)
        start = first_token = first_sentence = 0
        for text, is_joined in zip(texts, is_short, strict=True):
            if not is_joined:
                yield self.split_stream([text], source_name, by_line)
                continue
            end = start + len(text)
            end_token = bisect_left(tokens.starts, end, first_token)
            end_sentence = bisect_left(tokens.sentence_ends, end_token + 1, first_sentence)
            starts, ends = (
                [offset - start for offset in offsets[first_token:end_token]]
                for offsets in (tokens.starts, tokens.ends)
            )
            spans = create_spans(text, 0, starts, ends, tokens.words[first_token:end_token])
            sentence_ends = tokens.sentence_ends[first_sentence:end_sentence]
            yield _split_list(spans, [index - first_token for index in sentence_ends])
            start, first_token, first_sentence = end + len(_SEPARATOR), end_token, end_sentence

    def _encode(self, text: str, by_line: bool) -> Characters:
        return self.system.encoder.encode(text, _has_line_break if by_line else ends_paragraph)

    def _find_tokens(
        self, text: str, characters: Characters, start: int, by_line: bool
    ) -> _BufferTokens:
        first = int(characters.offsets.searchsorted(start))
        actions = self._decode(characters, first, by_line)
        # Right to left, so that no span's end splits one that starts earlier.
        for span in sorted(find_addresses(text, start), reverse=True):
            _fix_tokens(characters, actions, span)
        fixed_words = self._apply_exceptions(text, characters, actions, start)
        segments = find_segments(characters, actions, first)
        return self._join_segments(text, characters, actions, segments, fixed_words)

    def _decode(self, characters: Characters, first: int, by_line: bool) -> BoundaryActions:
        """Return the actions after boundary `first`, which is the start of a sentence."""
        candidates = self.system.scan(characters)
        rows = slice(candidates.boundaries.searchsorted(first, "right"), None)
        boundaries, flags = candidates.boundaries[rows], candidates.flags[rows]
        if by_line:
            flags[flags & 1 << END_TOKEN != 0] &= ~(1 << END_SENTENCE)
        moves = np.full(len(characters.offsets), CONTINUE, np.int32)
        is_rewritten = np.zeros(len(moves), np.bool_)
        if windows := split_boundaries(candidates.values[rows], flags):
            decoded = run_batches(self.decoder.decode, [[*windows]], self.decoder.scorer, 1, None)
            actions = [window.actions for window in cast(Iterator[BoundaryWindow], decoded)]
            moves[boundaries], labels = np.concatenate(actions).T
            is_rewritten[boundaries] = labels == REWRITE
        # No word contains a line break or a tab. Masking CONTINUE there would favor END-SENTENCE.
        moves[:-1][characters.is_irregular_space & (moves[:-1] == CONTINUE)] = END_TOKEN
        return BoundaryActions(moves, is_rewritten)

    def _apply_exceptions(
        self, text: str, characters: Characters, actions: BoundaryActions, text_start: int
    ) -> _WordsByBoundary:
        """Overwrite the actions in each match. Return the words of fixed multiword tokens."""
        if not self.exceptions:
            return {}
        (moves, is_rewritten), offsets, fixed_words = actions, characters.offsets, {}
        spaces = np.flatnonzero(characters.classes == SPACE)
        starts, ends = [0, *offsets[spaces + 1].tolist()], [*offsets[spaces].tolist(), len(text)]
        runs = list(zip(starts, ends, strict=True))
        for index, (start, end) in enumerate(
            [*runs, *self.exceptions.find_unspaced(text, text_start)]
        ):
            if not (match := self.exceptions.match(text[start:end])):
                continue
            last = _fix_tokens(characters, actions, [start + offset for offset in match.offsets])
            if match.words:
                is_rewritten[last], fixed_words[last] = True, match.words
            is_at_break = last == len(characters.codes) or characters.codes[last] == BREAK_CODE
            if match.is_abbreviation and index < len(runs) and not is_at_break:
                next_run = text[slice(*runs[index + 1])] if offsets[last] == end else ""
                if not self.system.is_capitalized_common_word(next_run):
                    moves[last] = END_TOKEN
        return fixed_words

    def _join_segments(
        self,
        text: str,
        characters: Characters,
        actions: BoundaryActions,
        segments: SegmentSpans,
        fixed_words: _WordsByBoundary,
    ) -> _BufferTokens:
        starts, ends = characters.offsets[segments.starts], characters.offsets[segments.ends]
        is_rewritten = actions.is_rewritten[segments.ends]
        is_last = segments.moves != END_WORD
        is_first = np.roll(is_last, 1)
        words: list[tuple[str, ...]] = [()] * int(is_last.sum())
        in_multiword_token = np.flatnonzero(is_rewritten | ~(is_first & is_last))
        columns = is_first.cumsum() - 1, starts, ends, segments.ends, is_rewritten, is_last
        rules, normalization = self.system.rewrite_rules, self.system.normalization
        for token, start, end, boundary, rewrites, ends_token in zip(
            *(column[in_multiword_token].tolist() for column in columns), strict=True
        ):
            segment_words: Sequence[str] = (text[start:end],)
            if rewrites:
                segment_words = fixed_words.get(boundary) or rewrite_segment(
                    text[start:end], ends_token, rules, normalization
                )
            if words[token] or len(segment_words) > 1 or not ends_token:
                words[token] += tuple(segment_words)
        sentence_ends = np.flatnonzero(segments.moves[is_last] == END_SENTENCE) + 1
        return _BufferTokens(
            starts[is_first].tolist(), ends[is_last].tolist(), words, sentence_ends.tolist()
        )


def _fix_tokens(characters: Characters, actions: BoundaryActions, offsets: Sequence[int]) -> int:
    """Make a token of the text between each pair of `offsets`, and return the last boundary."""
    moves, is_rewritten = actions
    first, *inner, last = map(int, characters.offsets.searchsorted(offsets))
    moves[first + 1 : last], is_rewritten[first + 1 : last + 1] = CONTINUE, False
    before = first - int(first > 0 and characters.classes[first - 1] == SPACE)
    token_ends = [before, *inner, last]
    moves[token_ends] = np.maximum(moves[token_ends], END_TOKEN)
    return last


def _has_line_break(spacing: str) -> bool:
    return count_line_breaks(spacing) > 0


def _split_list[T](items: list[T], ends: list[int]) -> list[list[T]]:
    return [items[start:end] for start, end in pairwise([0, *ends])]


def _limit_block_length(blocks: Iterable[str]) -> Iterator[str]:
    for block in blocks:
        for start in range(0, len(block), BUFFER_LENGTH):
            yield block[start : start + BUFFER_LENGTH]


def _check_character_lengths(
    characters: Characters, text: str, start: int, source_name: str, line: int
) -> None:
    """Reject whitespace or a grapheme cluster past the limit. `text[start]` is in `line`."""
    for index in np.flatnonzero(np.diff(characters.offsets) > MAX_SPACES).tolist():
        line += count_line_breaks(text[start : characters.offsets[index]])
        name = "spaces" if characters.classes[index] == SPACE else "combining characters"
        raise InputError(
            f"{source_name}:{line}: at most {MAX_SPACES:,} consecutive {name} are allowed"
        )
