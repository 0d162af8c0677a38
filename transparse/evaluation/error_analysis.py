"""Error analysis of one output, and significance tests between two outputs."""

from collections.abc import Iterable
from typing import Any

from transparse.core.errors import InputError
from transparse.core.sentence import Sentence, validate_sentences
from transparse.evaluation.arc_errors import ArcErrors
from transparse.evaluation.scores import score_alignments
from transparse.evaluation.sentence_alignment import (
    AlignedPair,
    MisalignedSpan,
    align_identical_words,
)
from transparse.evaluation.significance import compute_f1, compute_p_value
from transparse.evaluation.structures import ARC_STRUCTURES, find_analyzed_structure
from transparse.evaluation.word_errors import SegmentationErrors, TagErrors
from transparse.evaluation.word_merging import merge_words


def analyze(
    gold: Iterable[Sentence],
    predicted: Iterable[Sentence],
    *,
    only: str | None = None,
    punctuation: bool = True,
) -> dict[str, Any]:
    """Break down the errors of a parser. Of the arcs, roles are analyzed, else graphs, else trees.

    Args:
        gold: The annotated sentences.
        predicted: The parser's output for the same text.
        only: A structure, as in `evaluate`, to analyze only that one.
        punctuation: Whether punctuation counts in trees.

    Returns:
        A JSON-serializable dict. For arcs, `intervals` has 95% confidence intervals, `by_tag`,
            `by_label` and `by_length` have scores per group, and `confusions` has the most frequent
            wrong labels. `segmentation_errors` and `tag_errors` are present if there are any.

    Raises:
        InputError: The corpora can't be scored, as in `evaluate`.
    """
    return ErrorAnalysis(gold, predicted, only=only, punctuation=punctuation).serialize()


def compare(
    gold: Iterable[Sentence],
    first: Iterable[Sentence],
    second: Iterable[Sentence],
    *,
    only: str | None = None,
    punctuation: bool = True,
) -> dict[str, dict[str, float]]:
    """Compare two outputs with a paired, two-sided randomization test.

    Args:
        gold: The annotated sentences.
        first: One parser's output, with the same words.
        second: The other parser's output, with the same words.
        only: `trees`, `graphs` or `roles`. By default, the last that all corpora have.
        punctuation: Whether punctuation counts in trees.

    Returns:
        For each metric, the scores `first` and `second`, and the p-value `p`.

    Raises:
        InputError: The corpora have different words, or have no trees or roles in common.
    """
    gold, first, second = (list(validate_sentences(corpus)) for corpus in (gold, first, second))
    analyses = []
    for output in first, second:
        analyses.append(ErrorAnalysis(gold, output, only=only, punctuation=punctuation))
        list(align_identical_words(gold, output, "outputs are compared only on the same words"))
    all_scores = [analysis.scores for analysis in analyses]
    if not all(map(find_analyzed_structure, all_scores)):
        raise InputError("outputs can be compared only in their arcs, not in tags alone")
    if not (structure := find_analyzed_structure(*all_scores)):
        raise InputError("the two outputs have no structure in common, such as trees or roles")
    first_counts, second_counts = (
        analysis.arc_errors[structure.name].get_sentence_counts(analysis.scores)
        for analysis in analyses
    )
    return {
        name: {
            "first": round(float(compute_f1(first_counts[name].sum(0))), 2),
            "second": round(float(compute_f1(second_counts[name].sum(0))), 2),
            "p": round(compute_p_value(first_counts[name], second_counts[name]), 4),
        }
        for name in first_counts
        if name in second_counts
    }


class ErrorAnalysis:
    """The scores and error counts of an output, from one pass over both corpora.

    Each of `arc_errors` keeps the `worst_count` sentences with the most errors.
    """

    def __init__(
        self,
        gold: Iterable[Sentence],
        predicted: Iterable[Sentence],
        *,
        only: str | None = None,
        punctuation: bool = True,
        worst_count: int = 0,
    ) -> None:
        self.gold_sentence_count = self.gold_word_count = self._predicted_sentence_count = 0
        self.arc_errors = {
            name: ArcErrors(structure, punctuation, worst_count)
            for name, structure in ARC_STRUCTURES.items()
            if only in (None, name)
        }
        self._segmentation_errors, self._tag_errors = SegmentationErrors(), TagErrors()
        self._counters: list[ArcErrors | SegmentationErrors | TagErrors]
        self._counters = list(self.arc_errors.values())
        if only not in ARC_STRUCTURES:
            self._counters += self._segmentation_errors, self._tag_errors
        self.scores = score_alignments(gold, predicted, only, punctuation, self._add_alignment)

    def _add_alignment(self, alignment: AlignedPair | MisalignedSpan) -> None:
        words = merge_words(alignment)
        for counter in self._counters:
            counter.add(words, self._predicted_sentence_count + 1)
        self._predicted_sentence_count += len(words.predicted.sentences)
        self.gold_sentence_count += len(words.gold.sentences)
        self.gold_word_count += sum(map(len, words.gold.sentences))

    @property
    def segmentation_errors(self) -> SegmentationErrors | None:
        return self._segmentation_errors if "words" in self.scores else None

    @property
    def tag_errors(self) -> TagErrors | None:
        """None if the tags were copied from the input of a model that predicts arcs."""
        has_errors = self.scores.get("tags", 100) < 100
        is_tagger_output = "tags" in self.scores and not find_analyzed_structure(self.scores)
        return self._tag_errors if has_errors or is_tagger_output else None

    def serialize(self) -> dict[str, Any]:
        """Return the result of `analyze`."""
        structure = find_analyzed_structure(self.scores)
        result = self.arc_errors[structure.name].serialize(self.scores) if structure else {}
        sections = {"segmentation_errors": self.segmentation_errors, "tag_errors": self.tag_errors}
        return result | {
            name: errors.serialize(self.scores) for name, errors in sections.items() if errors
        }
