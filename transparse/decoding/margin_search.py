"""A beam search that records the margin of each decision, for confidence and ranking."""

from functools import cached_property

import numpy as np

from transparse.core.jit import Floats, Ints, Mask
from transparse.decoding.beam_kernels import Doubles, select_top_k
from transparse.decoding.beam_search import BeamSearch, validate_scores

# The rows of `step_margins`. There is one more row for each further focus word.
CHOICE_MARGIN, LABEL_MARGIN, FIRST_FOCUS_WORD = range(3)


class MarginSearch(BeamSearch):
    """A candidate's margin is its score minus the best alternative's, or inf if there is none."""

    can_defer_labels = False  # each step records the margin of its label
    # The current step's entry of `step_margins`, with one column per hypothesis.
    current_margins: Doubles | None = None

    @cached_property
    def step_margins(self) -> list[Doubles]:
        """One array per step. Stacked horizontally, they have one column per history node."""
        return []

    def select_choices(self) -> Ints:
        focus_words = self.system.locate(self.states, self.state_indices, self.system.focus)
        margins = np.zeros((FIRST_FOCUS_WORD, len(self.state_indices)))
        self.current_margins = np.vstack([margins, focus_words])
        self._begin_stage(CHOICE_MARGIN)
        return super().select_choices()

    def select_labels(self, choices: Ints, arcs: Ints) -> tuple[Ints, Ints]:
        self._begin_stage(LABEL_MARGIN)
        parents, labels = super().select_labels(choices, arcs)
        assert self.current_margins is not None
        self.step_margins.append(self.current_margins)
        return parents, labels

    def _begin_stage(self, stage: int) -> None:
        self.stage = stage
        self.candidate_margins = np.full((len(self.state_indices), self.max_candidates), np.inf)

    def rank_candidates(
        self, scores: Floats, allowed: Mask, hypotheses: Ints
    ) -> tuple[Ints, Doubles]:
        scores = validate_scores(scores, allowed)
        _, top_scores = select_top_k(scores, allowed, max(2, self.max_candidates), False)
        margins = top_scores - top_scores[:, :1]
        margins[:, 0] = -margins[:, 1]
        self.candidate_margins[hypotheses] = margins[:, : self.max_candidates]
        return super().rank_candidates(scores, allowed, hypotheses)

    def prune_candidates(self, candidates: Ints, increments: Doubles) -> tuple[Ints, Ints]:
        parents, selected = super().prune_candidates(candidates, increments)
        assert self.current_margins is not None
        ranks = 0 if self.is_greedy else self.candidate_ranks
        self.current_margins[self.stage] = self.candidate_margins[parents, ranks]
        return parents, selected

    def keep_hypotheses(self, parents: Ints, cumulative_scores: Doubles) -> None:
        super().keep_hypotheses(parents, cumulative_scores)
        if self.current_margins is not None:
            self.current_margins = self.current_margins[:, parents]
