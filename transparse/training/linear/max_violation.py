"""Finds where a beam most outscores the oracle's derivation (Huang, Fayong and Guo 2012).

The search prunes after each choice and after each label, so a violation can occur at either stage.
"""

from collections.abc import Sequence

import numpy as np

from transparse.core.jit import Floats, Ints, Keys, kernel
from transparse.core.sentence import Sentence
from transparse.decoding import BeamSearch
from transparse.decoding.beam_kernels import Doubles
from transparse.models.linear.scorer import LinearScorer
from transparse.models.linear.sessions import LinearSession
from transparse.systems.base import System
from transparse.systems.state_layout import NONE


class RecordedSearch(BeamSearch):
    """A beam search that writes one record per surviving hypothesis in each stage."""

    session: LinearSession
    can_defer_labels = False  # each label needs a record

    def __init__(
        self, system: System, scorer: LinearScorer, sentences: Sequence[Sentence], width: int
    ) -> None:
        super().__init__(system, scorer, sentences, width)
        self.is_greedy = False  # a greedy search keeps no cumulative scores
        # These lists have one array per stage (`atoms`: per step), to be stacked horizontally. The
        # rows of `records` are parent record, sentence, decision, label set and column of `atoms`.
        self.atoms: list[Keys] = []
        self.records: list[Ints] = []
        self.record_scores: list[Doubles] = []
        self.record_count = self.atom_column_count = 0
        self.last_records = np.full(len(sentences), NONE, np.int32)  # by hypothesis
        # During the label stage, each hypothesis's label set and column of `atoms`.
        self.label_stage_fields: Ints | None = None

    def select_labels(self, choices: Ints, arcs: Ints) -> tuple[Ints, Ints]:
        self.label_stage_fields = np.array([arcs[2], self.records[-1][-1]])
        return super().select_labels(choices, arcs)

    def prune_candidates(self, candidates: Ints, increments: Doubles) -> tuple[Ints, Ints]:
        parents, decisions = super().prune_candidates(candidates, increments)
        hypotheses = np.arange(len(decisions), dtype=np.int32)
        if self.label_stage_fields is None:
            self.atoms.append(self.session.extract_label_atoms(hypotheses, decisions))
            label_sets = np.full_like(hypotheses, NONE)
            atom_columns = self.atom_column_count + hypotheses
            self.atom_column_count += len(hypotheses)
        else:
            label_sets, atom_columns = self.label_stage_fields[:, parents]
            self.label_stage_fields = None
        fields = self.last_records, self.sentence_indices, decisions, label_sets, atom_columns
        self.records.append(np.array(fields))
        self.record_scores.append(self.cumulative_scores)
        self.last_records = self.record_count + hypotheses
        self.record_count += len(hypotheses)
        return parents, decisions

    def keep_hypotheses(self, parents: Ints, cumulative_scores: Doubles) -> None:
        super().keep_hypotheses(parents, cumulative_scores)
        self.last_records = self.last_records[parents]


@kernel
def find_max_violations(
    records: Ints, scores: Doubles, gold_decisions: Ints, gold_scores: Floats, gold_offsets: Ints
) -> tuple[Ints, Ints, Ints]:
    """Find each sentence's record that most outscores the gold prefix of the same depth.

    `gold_decisions` and `gold_scores` have two stages per step, and `gold_offsets` has each
    sentence's first stage. Returns the records to demote, their depths, and the gold stages to
    promote. The prefix that both derivations share is omitted.
    """
    parents, sentence_indices, decisions = records[0], records[1], records[2]
    sentence_count = len(gold_offsets) - 1
    gold_sums = np.concatenate((np.zeros(1), np.cumsum(gold_scores.astype(np.float64))))
    depths, prefix_lengths = np.zeros(len(scores), np.int32), np.zeros(len(scores), np.int32)
    max_records, max_violations = np.full(sentence_count, NONE, np.int32), np.zeros(sentence_count)
    for record in range(len(scores)):
        parent, sentence = parents[record], sentence_indices[record]
        start = gold_offsets[sentence]
        gold_length = gold_offsets[sentence + 1] - start
        depth, prefix = (depths[parent], prefix_lengths[parent]) if parent != NONE else (0, 0)
        prefix += (
            prefix == depth < gold_length and decisions[record] == gold_decisions[start + depth]
        )
        depths[record], prefix_lengths[record] = depth + 1, prefix
        gold_score = gold_sums[start + min(depth + 1, gold_length)] - gold_sums[start]
        violation = scores[record] - gold_score
        if prefix <= depth and violation >= max_violations[sentence]:
            max_records[sentence], max_violations[sentence] = record, violation
    demoted, promoted = [np.int32(0)][:0], [np.int32(0)][:0]  # typed empty lists
    for sentence_index in range(sentence_count):
        record = max_records[sentence_index]
        if record != NONE:
            start, prefix = gold_offsets[sentence_index], prefix_lengths[record]
            end = min(start + depths[record], gold_offsets[sentence_index + 1])
            for stage in range(start + prefix, end):
                promoted.append(np.int32(stage))
            while record != NONE and depths[record] > prefix:
                demoted.append(np.int32(record))
                record = parents[record]
    demoted_records = np.array(demoted)
    return demoted_records, depths[demoted_records], np.array(promoted)
