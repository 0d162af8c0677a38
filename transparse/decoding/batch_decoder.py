"""Parses one batch: runs the beam search, and writes its derivations into the sentences."""

from collections.abc import Hashable, Sequence
from itertools import batched
from typing import NamedTuple

import attrs
import numpy as np

from transparse.core.errors import OptionError
from transparse.core.options import validate_integer
from transparse.core.sentence import Sentence
from transparse.decoding.beam_search import BeamSearch, SearchResult
from transparse.decoding.confidence import Calibration, DoubleMatrix, compute_confidence_features
from transparse.decoding.margin_search import MarginSearch
from transparse.decoding.scorer_protocol import Scorer
from transparse.systems.base import System
from transparse.systems.output_interface import ConstrainedParse

MAX_BEAM = 1000
_MAX_BEAM_DOUBLINGS = 4  # for a sentence that has fewer than k analyses


class Analysis(NamedTuple):
    """One of the k best analyses of a sentence.

    Attributes:
        sentence: The parsed sentence.
        score: The score of its best derivation: a log-probability, or for a global scorer a sum.
    """

    sentence: Sentence
    score: float


def _validate_beam(beam: int) -> int:
    return validate_integer("beam", beam, 1, MAX_BEAM)


@attrs.frozen
class BatchDecoder:
    system: System
    scorer: Scorer
    beam: int = attrs.field(default=1, converter=_validate_beam)
    keep_arcs: bool = False
    calibration: Calibration | None = None  # if set, arcs are annotated with their confidence

    def __attrs_post_init__(self) -> None:
        if self.keep_arcs and not self.system.keeps_arcs_by:
            raise OptionError(f"the system {type(self.system).__name__} can't keep fixed arcs")

    def decode(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        """Return the best parse of each sentence."""
        return self._search_and_annotate(sentences, self.beam, return_all=False)[1]

    def decode_k_best(self, k: int, sentences: Sequence[Sentence]) -> list[list[Analysis]]:
        """Return up to `k` distinct analyses of each sentence, best first.

        Several derivations may give the same analysis, so the beam must be wider than `k`.
        """
        analyses: list[list[Analysis]] = [[] for _ in sentences]
        pending, width = list(range(len(sentences))), max(self.beam, 2 * k)
        for doubling_count in range(_MAX_BEAM_DOUBLINGS + 1):
            incomplete = []
            # Halve the batches too, so that the wider beam takes no more memory.
            for indices in batched(pending, max(1, len(sentences) >> doubling_count)):
                batch = [sentences[index] for index in indices]
                result, parses = self._search_and_annotate(batch, width, return_all=True)
                offsets = result.sentence_indices.searchsorted(range(len(batch) + 1))
                for index, start, end in zip(indices, offsets, offsets[1:], strict=False):
                    distinct = _remove_duplicates(parses[start:end], result.scores[start:end])
                    analyses[index] = distinct[:k]
                    # Fewer than `width` results means that the search was exhaustive.
                    if len(distinct) < k and end - start >= width:
                        incomplete.append(index)
            pending, width = incomplete, 2 * width
        return analyses

    def decode_with_margins(
        self, sentences: Sequence[Sentence], width: int, return_all: bool = False
    ) -> tuple[SearchResult, DoubleMatrix]:
        """Return a search's result, and the column of `step_margins` for each of its steps."""
        options = {"keep_arcs": self.keep_arcs, "return_all": return_all}
        search = MarginSearch(self.system, self.scorer, sentences, width, **options)
        result = search.run()
        return result, np.hstack(search.step_margins)[:, result.nodes]

    def _search_and_annotate(
        self, sentences: Sequence[Sentence], width: int, *, return_all: bool
    ) -> tuple[SearchResult, list[Sentence]]:
        """Return a search's result, and one parsed sentence for each of its derivations."""
        system, options = self.system, {"keep_arcs": self.keep_arcs, "return_all": return_all}
        if self.calibration:
            result, step_margins = self.decode_with_margins(sentences, width, return_all)
        else:
            result = BeamSearch(system, self.scorer, sentences, width, **options).run()
        inputs = [sentences[index] for index in result.sentence_indices.tolist()]
        parses = annotated = system.annotate(inputs, result.derivations)
        if self.keep_arcs:
            parses = list(map(system.restore_fixed_annotation, annotated, inputs))
        if self.calibration:
            arcs = result.derivations.select_arcs()
            features = compute_confidence_features(result.derivations, step_margins)
            probabilities = self.calibration.compute_probabilities(features)
            if self.keep_arcs:
                versions = list(map(ConstrainedParse, inputs, annotated, parses))
                probabilities = system.adjust_fixed_arc_confidence(probabilities, arcs, versions)
            parses = system.annotate_confidence(parses, arcs, probabilities)
        return result, parses


def _remove_duplicates(parses: Sequence[Sentence], scores: DoubleMatrix) -> list[Analysis]:
    """Keep the first of the parses that are equal outside MISC, which holds the confidences."""
    analyses: dict[Hashable, Analysis] = {}
    for parse, score in zip(parses, scores, strict=True):
        key = tuple(cells for name, cells in parse.columns.items() if name != "misc")
        analyses.setdefault(key, Analysis(parse, float(score)))
    return list(analyses.values())
