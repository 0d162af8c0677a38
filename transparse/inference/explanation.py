"""The steps of a parser's or an oracle's derivations, for the HTML viewer."""

import math
from collections.abc import Iterable, Iterator, Sequence

import attrs

from transparse.core.file_io import PathLike
from transparse.core.sentence import Sentence, validate_sentences
from transparse.decoding import decode_batch
from transparse.decoding.batch_decoder import BatchDecoder
from transparse.decoding.scorer_protocol import ExplainableScorer, Scorer
from transparse.decoding.stepping import Configuration
from transparse.display.sentence_filter import SentenceNumbers, select_sentences
from transparse.display.viewer import ViewerStep, render_viewer_page
from transparse.formats.content_type import ContentType
from transparse.formats.output_guard import open_output
from transparse.inference.derivation import Derivation
from transparse.inference.parser import Parser
from transparse.systems.actions import Action
from transparse.systems.base import System

type _SentenceSteps = tuple[Sentence, Sequence[ViewerStep]]

_MAX_ACTIONS_PER_STEP = 5
_MAX_FEATURES_PER_STEP = 8


@attrs.frozen
class Explanation:
    """Derivations to step through in a browser, from `explain` or `explain_oracle`."""

    derivations: list[_SentenceSteps]
    numbers: list[int]  # each sentence's number in its corpus, from 1

    def html(self) -> str:
        """Return the viewer as a self-contained HTML page."""
        return render_viewer_page(self.derivations, self.numbers)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the HTML page.

        Args:
            path: The output file.
            overwrite: Replace the file even if it is a corpus or a model.
        """
        inputs = {sentence.origin.file for sentence, _ in self.derivations if sentence.origin}
        content_type = ContentType.VISUALIZATION
        with open_output(path, content_type, inputs=inputs, overwrite=overwrite) as stream:
            stream.write(self.html().encode())


def explain(
    parser: Parser,
    sentences: Iterable[Sentence],
    *,
    numbers: SentenceNumbers | None = None,
    beam: int | None = None,
) -> Explanation:
    """Record a parser's steps, with its best actions and, for a linear model, the main features.

    Args:
        parser: The parser.
        sentences: The input.
        numbers: The sentences to explain, numbered from 1, as integers or a string such as "1,5-8".
        beam: The beam width; by default, the model's.
    """
    selected = _select_by_number(sentences, numbers)
    derivations = parser.map_batches(_explain_batch, selected.values(), beam=beam)
    return Explanation(list(derivations), list(selected))


def explain_oracle(
    derivations: Iterable[Derivation], *, numbers: SentenceNumbers | None = None
) -> Explanation:
    """Record the steps of an oracle's derivations.

    Args:
        derivations: The result of `derive`.
        numbers: As for `explain`.
    """
    derivations = list(derivations)
    sentences = (derivation.sentence for derivation in derivations)
    selected_numbers = list(_select_by_number(sentences, numbers))
    explained = [
        _record_steps(derivation.system, derivation.sentence, derivation.actions, None)
        for derivation in (derivations[number - 1] for number in selected_numbers)
    ]
    return Explanation(explained, selected_numbers)


def _select_by_number(
    sentences: Iterable[Sentence], numbers: SentenceNumbers | None
) -> dict[int, Sentence]:
    return dict(select_sentences(filter(len, validate_sentences(sentences)), numbers, ()))


def _explain_batch(decoder: BatchDecoder, batch: Sequence[Sentence]) -> list[_SentenceSteps]:
    """Decode one sentence at a time, since the steps are then scored one sentence at a time."""
    system, scorer, explained = decoder.system, decoder.scorer, []
    for sentence in batch:
        derivation = decode_batch(system, scorer, [sentence], decoder.beam)
        actions = map(system.decode_action, derivation.choice.tolist(), derivation.label.tolist())
        explained.append(_record_steps(system, sentence, actions, scorer))
    return explained


def _record_steps(
    system: System, sentence: Sentence, actions: Iterable[Action | str], scorer: Scorer | None
) -> _SentenceSteps:
    steps = list(_iterate_steps(Configuration(system, sentence), actions, scorer))
    return system.select_viewer_columns(sentence), steps


def _iterate_steps(
    c: Configuration, actions: Iterable[Action | str], scorer: Scorer | None
) -> Iterator[ViewerStep]:
    system = c.system
    for action in actions:
        sequences = {"Stack": c.stack[::-1]} if "Stack" in system.sequences else {}
        sequences["Buffer"] = c.buffer
        choice, label = c.encode_action(action)
        head, dependent, _ = map(int, system.arc(c.states[0], choice))
        arc = None if label < 0 else (head, dependent, _format_action(system.labels[label]))
        scores = (
            _score_best_actions(c, system.decode_action(choice, label), scorer) if scorer else {}
        )
        runner_up = next((candidate for candidate in scores if candidate != action), None)
        features: list[tuple[str, float]] = []
        if runner_up and isinstance(scorer, ExplainableScorer):
            features = scorer.compute_feature_contributions(
                c.sentence, c.states, (choice, label), c.encode_action(runner_up)
            )[:_MAX_FEATURES_PER_STEP]
        named_scores = [(_format_action(candidate), score) for candidate, score in scores.items()]
        runner_up_name = _format_action(runner_up or "")
        yield ViewerStep(
            sequences, _format_action(action), arc, named_scores, features, runner_up_name
        )
        c.apply(action)


def _score_best_actions(c: Configuration, chosen: Action, scorer: Scorer) -> dict[Action, float]:
    """Score the best choices, each with its best label; for a forced choice, the best labels."""
    staged_scores = c.compute_staged_scores(scorer)
    best_by_choice = {action[:2]: action for action in reversed(staged_scores)}
    best_by_choice[chosen[:2]] = chosen
    stage = int(len(best_by_choice) == 1)  # stage 0 scores the choice, and stage 1 the label
    candidates = sorted(
        staged_scores if stage else best_by_choice.values(),
        key=lambda action: -staged_scores[action][stage],
    )
    convert_score = math.exp if scorer.is_local else float
    return {
        action: convert_score(staged_scores[action][stage])
        for index, action in enumerate(candidates)
        if index < _MAX_ACTIONS_PER_STEP or action == chosen
    }


def _format_action(action: Action | str) -> str:
    return str(action).replace("\t", " ")  # a tagger's label joins XPOS and FEATS with a tab
