"""An HTML page that steps through derivations."""

from collections.abc import Iterable, Sequence
from itertools import count
from typing import NamedTuple

from transparse.core.errors import InputError
from transparse.core.sentence import Sentence
from transparse.display.diagram import DiagramArc
from transparse.display.diagram_creation import create_word_diagram
from transparse.display.svg_layout import layout_figure
from transparse.display.template_rendering import render_template
from transparse.display.text_metrics import format_display_text

_MAX_SEQUENCE_WORDS = 12  # showing whole buffers would make the page size quadratic
_MAX_NAME_CHARACTERS = 200  # of an action or a feature


class ViewerStep(NamedTuple):
    """One action of a derivation, with its configuration and scores."""

    sequences: dict[str, list[int]]  # word ids before the action, front first; 0 is the root
    action: str
    arc: tuple[int, int, str] | None  # the head, dependent and label that the action adds
    scores: list[tuple[str, float]]  # of the best actions
    features: list[tuple[str, float]]  # the largest contributions to the decision
    runner_up: str = ""  # the action that the contributions are relative to


def render_viewer_page(
    derivations: Iterable[tuple[Sentence, Sequence[ViewerStep]]],
    numbers: Iterable[int] | None = None,
) -> str:
    """Return a self-contained HTML page. Only the arcs that the steps add are drawn."""
    numbered = zip(numbers or count(1), derivations, strict=False)
    contexts = (_create_derivation_context(number, *derivation) for number, derivation in numbered)
    return "".join(render_template("viewer.html", derivations=contexts))


def _create_derivation_context(
    number: int, sentence: Sentence, steps: Sequence[ViewerStep]
) -> dict[str, object]:
    diagram = create_word_diagram(sentence, number)
    arcs = []
    for step_index, step in enumerate(steps):
        if step.arc is not None:
            head, dependent, label = step.arc
            endpoints = (
                _validate_word(sentence, head),
                _validate_word(sentence, dependent, minimum=1),
            )
            arcs.append(DiagramArc(*endpoints, format_display_text(label), step=step_index))
    data = {
        "words": ["ROOT", *diagram.forms],
        "steps": [_serialize_step(sentence, step) for step in steps],
    }
    return {"diagram": diagram, "figure": layout_figure(diagram, arcs, []), "data": data}


def _serialize_step(sentence: Sentence, step: ViewerStep) -> dict[str, object]:
    return {
        "sequences": [
            (
                format_display_text(name),
                [_validate_word(sentence, word) for word in words[:_MAX_SEQUENCE_WORDS]],
                len(words),
            )
            for name, words in step.sequences.items()
        ],
        "action": format_display_text(step.action, _MAX_NAME_CHARACTERS),
        "runnerUp": format_display_text(step.runner_up, _MAX_NAME_CHARACTERS),
        "scores": _format_weights(step.scores),
        "features": _format_weights(step.features),
    }


def _format_weights(pairs: list[tuple[str, float]]) -> list[tuple[str, str]]:
    """Format the values as strings, since JSON has no infinity."""
    return [
        (format_display_text(name, _MAX_NAME_CHARACTERS), f"{value:.3f}") for name, value in pairs
    ]


def _validate_word(sentence: Sentence, word: int, minimum: int = 0) -> int:
    if not minimum <= word <= len(sentence):
        raise InputError(
            f"{sentence.format_location()}: a step refers to word {word} of {len(sentence)}"
        )
    return int(word)
