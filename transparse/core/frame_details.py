"""The phrases, offsets, confidence and descriptions of frames, from a sentence's words and MISC."""

from collections.abc import Iterable, Iterator
from functools import partial

from transparse.core.annotation import Frame, Role
from transparse.core.misc_attributes import parse_descriptions, parse_role_confidence
from transparse.core.multiword_tokens import (
    TokenSource,
    format_phrase,
    get_multiword_tokens,
    get_token_misc,
)
from transparse.core.spacing_attributes import parse_offsets


def add_frame_details(sentence: TokenSource, frames: Iterable[Frame]) -> Iterator[Frame]:
    """Yield a copy of each frame with its details. A role without a span has no phrase."""
    misc, token_misc = sentence.column("misc"), get_token_misc(sentence)
    multiword_tokens = get_multiword_tokens(sentence, strict=False)
    get_phrase = partial(format_phrase, sentence.column("form"), token_misc, multiword_tokens)
    for frame in frames:
        predicate, roles = frame.predicate, []
        description, role_descriptions = parse_descriptions(misc[predicate - 1])
        for role in frame.roles:
            phrase = start = end = None
            if span := role.span:
                phrase = get_phrase(range(span[0] - 1, span[1]))
                start = parse_offsets(token_misc[span[0] - 1])[0]
                end = parse_offsets(token_misc[span[1] - 1])[1]
            # A role on the predicate itself is predicted together with the sense.
            head = 0 if role.argument == predicate else predicate
            confidence = parse_role_confidence(misc[role.argument - 1], head)
            details = phrase, span, confidence, start, end, role_descriptions.get(role.label)
            roles.append(Role(role.argument, role.label, *details))
        sense_confidence = parse_role_confidence(misc[predicate - 1], 0)
        yield Frame(predicate, frame.roleset, roles, sense_confidence, description)
