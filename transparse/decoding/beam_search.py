"""Beam search over a batch, for any system and any scorer. Greedy search has width 1.

`BeamSearch.run_search_loop` is the parser's main loop. It and the methods that it calls are written
once, and run either as Python or as one kernel (see `kernel_fusion`), so they may use only what
numba can compile.
"""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np
from numba.extending import overload

from transparse.core.errors import PluginError
from transparse.core.jit import Floats, Ints, Mask
from transparse.core.jit.array_operations import (
    create_range,
    find_indices,
    take_columns,
    take_elements,
)
from transparse.core.sentence import Sentence
from transparse.decoding.beam_kernels import (
    Doubles,
    append_backpointers,
    append_finished_hypotheses,
    copy_states,
    create_unlabeled_candidates,
    find_used_label_sets,
    prune_beams,
    select_active_hypotheses,
    select_top_k,
    store_label_candidates,
    trace_backpointers,
)
from transparse.decoding.constraints import NoConstraints, create_constraints
from transparse.decoding.kernel_fusion import call_fused
from transparse.decoding.label_table import LabelTable, select_deferred_labels
from transparse.decoding.scorer_protocol import DeferringSession, Scorer
from transparse.systems.actions import BatchDerivations
from transparse.systems.base import System
from transparse.systems.batch_rules import compile_batch_rules
from transparse.systems.state_layout import NONE, check_step_count

# A hypothesis is dropped if its log-probability trails the best by this plus the beam width.
_BASE_PRUNING_THRESHOLD = 2


def decode_batch(
    system: System, scorer: Scorer, sentences: Sequence[Sentence], beam: int = 1
) -> BatchDerivations:
    """Return the best derivation that a beam of width `beam` finds for each sentence."""
    return BeamSearch(system, scorer, sentences, beam).run().derivations


class SearchResult(NamedTuple):
    """Finished derivations, sorted by sentence and then by decreasing score."""

    sentence_indices: Ints
    scores: Doubles
    derivations: BatchDerivations  # its field `sentence` indexes the two arrays above
    nodes: Ints  # the history node of each step


class BeamSearch:
    """The hypotheses of all sentences' beams, sorted by sentence and then by decreasing score.

    A step has two stages: it selects a choice and then a label. Each stage keeps the `width` best
    hypotheses of a sentence. With `return_all`, the result has every finished hypothesis, and
    otherwise each sentence's best.
    """

    compiled_fields = """
        width max_candidates is_greedy is_local pruning_threshold beam_margin session constraints
        rules label_table states sentence_indices state_indices candidate_ranks cumulative_scores
        nodes history node_count finished best_finished_scores
    """
    can_defer_labels = True  # see `label_table`

    def __init__(
        self,
        system: System,
        scorer: Scorer,
        sentences: Sequence[Sentence],
        width: int,
        *,
        keep_arcs: bool = False,
        return_all: bool = False,
    ) -> None:
        self.system, self.sentences, self.width = system, sentences, width
        self.is_greedy, self.return_all = width == 1, return_all
        self.rules = compile_batch_rules(type(system))
        self.session, self.is_local = scorer.start(sentences), bool(scorer.is_local)
        can_defer = self.can_defer_labels and hasattr(self.session, "score_deferred_labels")
        defers_labels = can_defer and self.is_greedy and not keep_arcs
        self.deferred_sets = system.get_deferred_label_sets() if defers_labels else ()
        self.label_table = LabelTable(system, self.deferred_sets)
        self.constraints = (
            NoConstraints(system, sentences)
            if self.deferred_sets
            else create_constraints(system, sentences, keep_arcs)
        )
        can_prune = self.is_local and not return_all
        self.pruning_threshold = float(_BASE_PRUNING_THRESHOLD + width) if can_prune else np.inf
        # A global scorer may name the deficit from which a hypothesis hardly ever recovers.
        self.beam_margin = float((not return_all and getattr(scorer, "beam_margin", 0)) or np.inf)
        self.states = system.create_initial_states(sentences)
        # A hypothesis has at most this many successors in a stage. It is at least 2 unless the
        # search is greedy, since `select_top_k` does not normalize a single candidate.
        choice_count = len(system.moves) + system.points * self.states.shape[2]
        self.max_candidates = min(width, max(2, choice_count, *map(len, system.label_sets)))
        # By hypothesis: its sentence, its index in `states`, its rank among the candidates of its
        # parent, its score, and its last node in `history`.
        self.sentence_indices = create_range(0, len(sentences))
        self.state_indices = self.candidate_ranks = self.sentence_indices
        self.cumulative_scores = np.zeros(len(sentences))
        self.nodes = np.full(len(sentences), NONE, np.int32)
        # By node: its parent node, choice, label, head and dependent.
        self.history, self.node_count = np.empty((0, 5), np.int32), 0
        # By finished hypothesis: its sentence, its score and its last node.
        self.finished = np.empty((0, 3))
        self.best_finished_scores = np.full(len(sentences), -np.inf)

    def run(self) -> SearchResult:
        """Call `run_search_loop`, as one kernel if possible, and trace the derivations."""
        history, finished = call_fused(self, "run_search_loop")
        finished = finished[np.lexsort((-finished[:, 1], finished[:, 0]))]
        sentence_indices, scores, steps = trace_backpointers(history, finished, self.return_all)
        derivations = BatchDerivations(*steps[:-1])
        if self.deferred_sets:
            session = cast(DeferringSession, self.session)
            select_deferred_labels(self.system, session, self.sentences, derivations)
        return SearchResult(sentence_indices, scores, derivations, steps[-1])

    def run_search_loop(self) -> tuple[Ints, Doubles]:
        """Extend all hypotheses by one action at a time. Returns `history` and `finished`."""
        step_count = 0
        while self.remove_finished_hypotheses():
            step_count += 1
            check_step_count(self.states.shape[2], step_count)
            choices = self.select_choices()
            arcs = self.rules.arcs(self.states, self.state_indices, choices)
            parents, labels = self.select_labels(choices, arcs)
            if not self.is_greedy:
                choices, arcs = take_elements(choices, parents), take_columns(arcs, parents)
                # Hypotheses with the same parent have shared its state until now.
                self.states = copy_states(self.states, self.state_indices)
                self.state_indices = create_range(0, len(labels))
            self.rules.apply(self.states, self.state_indices, choices, labels)
            self.history = append_backpointers(
                self.history, self.node_count, self.nodes, choices, labels, arcs
            )
            self.nodes = create_range(self.node_count, self.node_count + len(labels))
            self.node_count += len(labels)
        return self.history, self.finished

    def remove_finished_hypotheses(self) -> bool:
        """Remove finished and low-scoring hypotheses. Returns whether any hypothesis is left."""
        sentence_indices, scores = self.sentence_indices, self.cumulative_scores
        is_unfinished = self.rules.unfinished(self.states, self.state_indices)
        active = select_active_hypotheses(
            is_unfinished,
            sentence_indices,
            scores,
            self.best_finished_scores,
            self.pruning_threshold,
        )
        if len(active) < len(sentence_indices):
            self.finished = append_finished_hypotheses(
                self.finished, is_unfinished, sentence_indices, scores, self.nodes
            )
            self.keep_hypotheses(active, take_elements(scores, active))
        return len(active) > 0

    def select_choices(self) -> Ints:
        """Run the first stage. Returns the choice of each surviving hypothesis."""
        states, state_indices = self.states, self.state_indices
        legal = self.rules.legal(states, state_indices)
        legal = self.constraints.filter_choices(states, state_indices, self.sentence_indices, legal)
        scores = self.session.score_choices(states, state_indices, self.sentence_indices, legal)
        hypotheses = create_range(0, len(state_indices))
        candidates, increments = self.rank_candidates(scores, legal, hypotheses)
        return self.prune_candidates(candidates, increments)[1]

    def select_labels(self, choices: Ints, arcs: Ints) -> tuple[Ints, Ints]:
        """Run the second stage. Returns the parent and the label of each surviving hypothesis."""
        candidates, increments = create_unlabeled_candidates(len(choices), self.max_candidates)
        for label_set in map(int, find_used_label_sets(arcs[2], self.label_table.set_count)):
            hypotheses = find_indices(arcs[2], label_set)
            label_ids = self.label_table.get_ids(label_set)
            if len(label_ids) == 1:  # needs no scores; the index NONE (-1) selects that label
                top_indices, top_increments = create_unlabeled_candidates(len(hypotheses), 1)
            else:
                heads = take_elements(arcs[0], hypotheses)
                dependents = take_elements(arcs[1], hypotheses)
                scores = self.session.score_labels(
                    label_set, hypotheses, take_elements(choices, hypotheses), heads, dependents
                )
                allowed = self.constraints.filter_labels(
                    label_set, take_elements(self.sentence_indices, hypotheses), heads, dependents
                )
                top_indices, top_increments = self.rank_candidates(scores, allowed, hypotheses)
            store_label_candidates(
                candidates, increments, hypotheses, label_ids, top_indices, top_increments
            )
        return self.prune_candidates(candidates, increments)

    def rank_candidates(
        self, scores: Floats, allowed: Mask, hypotheses: Ints
    ) -> tuple[Ints, Doubles]:
        """Return the best allowed columns of `scores` for `hypotheses`, and their increments."""
        scores = validate_scores(scores, allowed)
        return select_top_k(scores, allowed, self.max_candidates, self.is_local)

    def prune_candidates(self, candidates: Ints, increments: Doubles) -> tuple[Ints, Ints]:
        """Keep each sentence's `width` best candidates. Returns their parents and themselves."""
        if self.is_greedy:
            return create_range(0, len(candidates)), candidates.reshape(-1)
        parents, self.candidate_ranks, scores, selected = prune_beams(
            self.sentence_indices,
            self.cumulative_scores,
            candidates,
            increments,
            self.width,
            self.beam_margin,
        )
        self.keep_hypotheses(parents, scores)
        return parents, selected

    def keep_hypotheses(self, parents: Ints, cumulative_scores: Doubles) -> None:
        """Replace the hypotheses by those with the indices `parents`, which may repeat."""
        self.sentence_indices = take_elements(self.sentence_indices, parents)
        self.state_indices = take_elements(self.state_indices, parents)
        self.nodes, self.cumulative_scores = take_elements(self.nodes, parents), cumulative_scores
        self.session.reorder(parents)


def validate_scores(scores: Floats, allowed: Mask) -> Floats:
    """Check the shape of a scorer's output, which may be a plug-in's: kernels check no bounds."""
    scores = np.ascontiguousarray(scores, np.float32)
    if scores.shape != allowed.shape:
        raise PluginError(
            f"the scorer returned scores of shape {scores.shape}; expected {allowed.shape}"
        )
    return scores


# In compiled code, skip the shape check: only built-in scorers are compiled.
overload(validate_scores)(lambda scores, allowed: lambda scores, allowed: scores)
