"""Copies of training sentences as people type them, since treebanks are cleaner than real text."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from random import Random

from transparse.systems.tokenization.segments import END_SENTENCE, END_TOKEN, Segment

Segments = list[Segment]

_PASSAGE_SENTENCES = 4
_INITIALS_PROBABILITY = 0.05
_EXTENSIONS = ("com", "org", "net", "io", "pdf", "html", "txt", "docx", "jpg", "py")
_EMOJI = range(0x1F600, 0x1F650)


def find_initials(sentences: Sequence[Segments]) -> list[Segments]:
    """Return each initial that precedes a name: `J.` or, in some treebanks, `J` and `.`."""
    initials = []
    for sentence in sentences:
        for index, name in enumerate(sentence):
            for start in range(max(0, index - 2), index) if name.text.istitle() else ():
                text = "".join(segment.text + segment.spacing for segment in sentence[start:index])
                if text[0].isupper() and text[1:] == ". ":
                    initials.append(sentence[start:index])
    return initials


def add_noise(sentences: Sequence[Segments], initials: list[Segments], random: Random) -> Segments:
    """Return some passages of `sentences`, each altered by one kind of noise."""
    segments: Segments = []
    noise = _NOISE | {partial(_add_initials, initials): _INITIALS_PROBABILITY if initials else 0}
    for start in range(0, len(sentences), _PASSAGE_SENTENCES):
        passage = sentences[start : start + _PASSAGE_SENTENCES]
        for alter, probability in noise.items():
            if random.random() < probability:
                segments += chain.from_iterable(alter(sentence, random) for sentence in passage)
                segments[-1] = segments[-1]._replace(spacing="\n\n")
    return segments


def _convert_to_lowercase(sentence: Segments, random: Random) -> Segments:
    return [segment._replace(text=segment.text.lower()) for segment in sentence]


def _convert_to_uppercase(sentence: Segments, random: Random) -> Segments:
    return [segment._replace(text=segment.text.upper()) for segment in sentence]


def _has_final_punctuation(sentence: Segments) -> bool:
    return len(sentence) > 1 and not sentence[-1].text[-1].isalnum()


def _drop_final_space(sentence: Segments, random: Random) -> Segments:
    if not _has_final_punctuation(sentence):
        return sentence
    return [*sentence[:-1], sentence[-1]._replace(spacing="")]


def _drop_final_punctuation(sentence: Segments, random: Random) -> Segments:
    if not _has_final_punctuation(sentence):
        return sentence
    return [*sentence[:-2], sentence[-2]._replace(move=END_SENTENCE, spacing=sentence[-1].spacing)]


def _add_footnotes(sentence: Segments, random: Random) -> Segments:
    """Append one or two marks such as `[3]`."""
    if not _has_final_punctuation(sentence):
        return sentence
    numbers = [str(int(random.paretovariate(0.7)) % 100) for _ in range(random.choice((1, 1, 2)))]
    marks = [Segment(text, END_TOKEN, "") for number in numbers for text in ("[", number, "]")]
    last = sentence[-1]
    stop = last._replace(move=END_TOKEN, spacing="")
    return [*sentence[:-1], stop, *marks[:-1], last._replace(text="]", words=())]


def _add_symbol(sentence: Segments, random: Random) -> Segments:
    """Put an emoji after a random token."""
    index = random.randrange(len(sentence))
    if sentence[index].move != END_TOKEN:
        return sentence
    symbol = Segment(chr(random.choice(_EMOJI)), END_TOKEN, sentence[index].spacing)
    token = sentence[index]._replace(spacing=random.choice(("", " ")))
    return [*sentence[:index], token, symbol, *sentence[index + 1 :]]


def _add_extension(sentence: Segments, random: Random) -> Segments:
    """Turn a random word into the name of a file or a site, whose period ends nothing."""
    index = random.randrange(len(sentence))
    word = sentence[index]
    if word.move != END_TOKEN or word.words or not (word.text.isalpha() and word.text.islower()):
        return sentence
    name = word._replace(text=f"{word.text}.{random.choice(_EXTENSIONS)}")
    return [*sentence[:index], name, *sentence[index + 1 :]]


def _end_with_letter(sentence: Segments, random: Random) -> Segments:
    """End as `vitamin C.` does. Treebanks seldom show that, and often show initials."""
    if sentence[-1].text != "." or len(sentence) < 3:
        return sentence
    if not ((word := sentence[-2].text).isalpha() and word.islower()):
        return sentence
    letter = Segment(random.choice(word).upper(), END_TOKEN, "")
    return [*sentence[:-2], sentence[-2]._replace(spacing=" "), letter, sentence[-1]]


def _add_initials(initials: list[Segments], sentence: Segments, random: Random) -> Segments:
    """Put one or two of `initials` before a name. Without them, `J. K.` would end a sentence."""
    for index in range(1, len(sentence)):
        previous = sentence[index - 1]
        if sentence[index].text.istitle() and previous.text.islower() and previous.spacing:
            added = chain(*random.choices(initials, k=random.choice((1, 2))))
            return [*sentence[:index], *added, *sentence[index:]]
    return sentence


# Each kind, with the probability that a passage is copied with it.
_NOISE: dict[Callable[[Segments, Random], Segments], float] = {
    _convert_to_lowercase: 0.15,
    _convert_to_uppercase: 0.08,
    _drop_final_space: 0.08,
    _drop_final_punctuation: 0.01,
    _add_footnotes: 0.03,
    _add_symbol: 0.01,
    _add_extension: 0.05,
    _end_with_letter: 0.02,
}
