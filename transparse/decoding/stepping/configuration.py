"""One configuration, with actions given by name."""

import re
from typing import Self

import numpy as np

from transparse.core.errors import ActionError, format_unknown_name_message
from transparse.core.jit import Floats, Ints, Mask
from transparse.core.sentence import Sentence
from transparse.decoding.beam_search import validate_scores
from transparse.decoding.scorer_protocol import Scorer
from transparse.decoding.stepping.batch import Batch
from transparse.systems.actions import Action, Arc
from transparse.systems.base import System
from transparse.systems.state_layout import NONE, ROOT


class Configuration:
    """A partial parse of one sentence. It starts in the initial state, and `apply` advances it.

    Args:
        system: A fitted system.
        sentence: The sentence. `oracle` and `cost` need gold annotation.
    """

    def __init__(self, system: System, sentence: Sentence) -> None:
        self.system, self.sentence, self._batch = system, sentence, Batch(system, [sentence])
        self._replay: _ScorerReplay | None = None

    def __repr__(self) -> str:
        forms = ("ROOT", *self.sentence.column("form"))
        stack = " ".join(forms[word] for word in self.stack)
        buffer = " ".join(forms[word] for word in self.buffer)
        arcs = ", ".join(
            f"{arc.label}({forms[arc.head]}, {forms[arc.dependent]})" for arc in self.arcs
        )
        return f"<Configuration stack=[{stack}] buffer=[{buffer}] arcs=[{arcs}]>"

    @property
    def is_final(self) -> bool:
        return self._batch.is_final

    @property
    def states(self) -> Ints:
        """The state array that the system's rules read, as a batch of one."""
        return self._batch.states

    @property
    def sequences(self) -> dict[str, list[int]]:
        """The word ids in each of the system's sequences, from index 0 on."""
        return {name: self._get_sequence(name) for name in self.system.sequences}

    def _get_sequence(self, *names: str) -> list[int]:
        """Return the word ids in the first of the sequences `names` that the system has."""
        names = tuple(name for name in names if name in self.system.sequences)[:1]
        addresses = [(name, index) for name in names for index in range(len(self.sentence) + 1)]
        words = self.system.locate(self._batch.states, np.zeros(1, np.int32), addresses)
        return words[words != NONE].tolist()

    @property
    def stack(self) -> list[int]:
        """The word ids on the stack, from the bottom up."""
        return self._get_sequence("WholeStack", "Stack")[::-1]

    @property
    def buffer(self) -> list[int]:
        """The word ids in the buffer, without the root."""
        return [word for word in self._get_sequence("Buffer", "Input") if word != ROOT]

    @property
    def arcs(self) -> list[Arc]:
        """The arcs, in the order in which they were added."""
        steps = (step[2:, 0].tolist() for step in self._batch.steps)
        labels = self.system.labels
        return [Arc(head, word, labels[label]) for label, head, word in steps if head != NONE]

    @property
    def history(self) -> list[Action]:
        """The actions that were applied."""
        return [self.system.decode_action(*step[1:3, 0].tolist()) for step in self._batch.steps]

    def copy(self) -> Self:
        """Return a configuration that can be advanced independently of this one."""
        clone = object.__new__(type(self))
        vars(clone).update(vars(self), _batch=self._batch.copy(), _replay=None)
        return clone

    __copy__ = copy

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_replay": None}

    def legal_actions(self) -> list[Action]:
        """Return every legal combination of move, target and label."""
        # The last entry is for the label set NONE (-1), of choices that add no arc.
        label_ids = [*(ids.tolist() for ids in self.system.label_ids_by_set), [NONE]]
        choices, arcs = self._get_legal_choices()
        return [
            self.system.decode_action(choice, label)
            for choice, label_set in zip(choices.tolist(), arcs[2].tolist(), strict=True)
            for label in label_ids[label_set]
        ]

    def oracle(self) -> Action:
        """Return the best action towards the sentence's gold annotation.

        Raises:
            ActionError: If the configuration is final, or a static oracle has no legal action.
        """
        self._check_unfinished()
        choices, labels = self._batch.oracle()
        return self.system.decode_action(int(choices[0]), int(labels[0]))

    def cost(self, action: Action | str) -> int:
        """Return how many gold arcs the move of `action` makes unreachable.

        Raises:
            ActionError: If the move is not legal.
            OptionError: If the system has no dynamic oracle.
        """
        choice, _ = self.encode_action(action)
        self._batch.arcs([choice])  # raises if the choice is not legal
        return int(self._batch.costs()[0, choice])

    def scores(self, scorer: Scorer) -> dict[Action, float]:
        """Score the legal actions.

        Args:
            scorer: A scorer for this system, such as `parser.scorer`.

        Returns:
            Log-probabilities if the scorer is local, and otherwise its raw scores. As in greedy
            parsing, actions are sorted by the score of the move and then by that of the label.
        """
        return {action: sum(pair) for action, pair in self.compute_staged_scores(scorer).items()}

    def compute_staged_scores(self, scorer: Scorer) -> dict[Action, tuple[float, float]]:
        """Like `scores`, but return the move's score and the label's score separately."""
        if self.is_final:
            return {}
        if not self._replay or self._replay.scorer is not scorer:
            self._replay = _ScorerReplay(self.system, scorer, self.sentence)
        choice_scores = self._replay.advance_to(self._batch)
        choices, (heads, dependents, label_sets) = self._get_legal_choices()
        # Each entry has a choice, a label and the label's score.
        entries = [(choice, NONE, 0.0) for choice in choices[label_sets == NONE].tolist()]
        get_label_mask = self.system.create_label_masker([self.sentence])
        for label_set, label_ids in enumerate(self.system.label_ids_by_set):
            if not len(indices := np.flatnonzero(label_sets == label_set)):
                continue
            zeros, words = np.zeros(len(indices), np.int32), dependents[indices]
            allowed = get_label_mask(label_set, zeros, words)
            if allowed is None:
                allowed = np.ones((len(indices), len(label_ids)), bool)
            scores = np.zeros(allowed.shape, np.float32)
            if len(label_ids) > 1:
                scores = self._replay.session.score_labels(
                    label_set, zeros, choices[indices], heads[indices], words
                )
            scores = _normalize_scores(scorer, scores, allowed)
            rows, columns = allowed.nonzero()
            fields = choices[indices][rows], label_ids[columns], scores[allowed]
            entries += zip(*(field.tolist() for field in fields), strict=True)
        entries.sort(key=lambda entry: (-choice_scores[entry[0]], entry[0], -entry[2]))
        return {
            self.system.decode_action(choice, label): (float(choice_scores[choice]), label_score)
            for choice, label, label_score in entries
        }

    def apply(self, action: Action | str) -> None:
        """Apply an action.

        Args:
            action: An `Action`, or its text, such as `"SHIFT"`, `"LEFT-ARC(det)"` or `"ARC-3(A0)"`.

        Raises:
            ActionError: If the action is unknown or not legal. The configuration is then unchanged.
        """
        choice, label = self.encode_action(action)
        self._batch.apply([choice], [label])

    def result(self) -> Sentence:
        """Return a copy of the sentence with the annotation that was built.

        Raises:
            ActionError: If the configuration is not final.
        """
        return self._batch.results()[0]

    def encode_action(self, action: Action | str) -> tuple[int, int]:
        """Return the choice and the label id of `action`, as `Batch.apply` takes them."""
        self._check_unfinished()
        system = self.system
        move, target, label = (
            action if isinstance(action, Action) else _parse_action(action, system.moves)
        )
        pointer_moves = ["ARC", "SHIFT" if system.shifts_by_pointing else "POINT"]
        move_names = [*system.moves, *pointer_moves * system.points]
        if move not in move_names:
            raise ActionError(format_unknown_name_message("move", str(move), move_names))
        if label is not None and label not in system.label_ids:
            raise ActionError(format_unknown_name_message("label", str(label), system.labels))
        if move in system.moves or move == "SHIFT":
            if target is not None:
                raise ActionError(f"{move} takes no target, but got {target}")
            target = int(self._batch.words()[0, 0])
        elif target not in range(len(self.sentence) + 1):
            raise ActionError(f"{move} needs a target from 0 to {len(self.sentence)}, not {target}")
        assert target is not None
        choice = system.moves.index(move) if move in system.moves else len(system.moves) + target
        return choice, NONE if label is None else system.label_ids[label]

    def _get_legal_choices(self) -> tuple[Ints, Ints]:
        """Return the legal choices, and their arcs as in `Batch.arcs`."""
        batch = self._batch
        choices = np.flatnonzero(batch.legal()).astype(np.int32)
        return choices, batch.rules.arcs(batch.states, np.zeros_like(choices), choices)

    def _check_unfinished(self) -> None:
        if self.is_final:
            raise ActionError("no action is legal: the configuration is final")


def _parse_action(text: str, moves: tuple[str, ...]) -> Action:
    """Parse `MOVE[-target][(label)]`. A name in `moves` may itself end in `-` and digits."""
    match = re.fullmatch(r"((.*?)(?:-(\d{1,9}))?)(?:\((.*)\))?", str(text), re.DOTALL)
    assert match
    full_name, move, target, label = match.groups()
    if full_name in moves or not target:
        return Action(full_name, None, label)
    return Action(move, int(target), label)


class _ScorerReplay:
    """Replays a derivation to a session, which may be stateful and must score each step once."""

    def __init__(self, system: System, scorer: Scorer, sentence: Sentence) -> None:
        self.scorer, self.batch = scorer, Batch(system, [sentence])
        self.session = scorer.start([sentence])
        self.choice_scores = self._score_choices()

    def advance_to(self, target: Batch) -> Floats:
        """Apply the new steps of `target`, and return the choice scores of its configuration."""
        for step in target.steps[len(self.batch.steps) :]:
            self.batch.apply(step[1], step[2])
            self.choice_scores = self._score_choices()
        return self.choice_scores

    def _score_choices(self) -> Floats:
        batch, legal = self.batch, self.batch.legal()
        scores = self.session.score_choices(batch.states, batch.active, batch.active, legal)
        return _normalize_scores(self.scorer, scores, legal)[0]


def _normalize_scores(scorer: Scorer, scores: Floats, allowed: Mask) -> Floats:
    """Mask `scores` with -inf, and apply log-softmax if the scorer is local."""
    scores = np.where(allowed, validate_scores(scores, allowed), -np.inf)
    return scores - np.logaddexp.reduce(scores, 1, keepdims=True) if scorer.is_local else scores
