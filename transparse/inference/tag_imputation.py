"""Predicting the tags that the input lacks, while keeping those that it has."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from itertools import groupby

import attrs

from transparse.core.sentence import Sentence
from transparse.decoding.batch_decoder import BatchDecoder
from transparse.systems.base import System

# For each column that has missing cells, one flag per word.
type _MissingMasks = dict[str, list[bool]]


@attrs.frozen(slots=False)
class TagImputer:
    system: System  # a tagger
    blank_runs: Mapping[str, int]  # by column, the longest run of blank cells in training
    prefilled_columns: Collection[str] = ()  # filled by an earlier model, so never missing

    def impute_batch(self, decoder: BatchDecoder, batch: Sequence[Sentence]) -> list[Sentence]:
        """Return the sentences with their missing cells predicted by `decoder`."""
        columns = self.system.predicted_tag_columns
        fills_all_columns = not any(name in self.prefilled_columns for name in columns)
        # None marks a sentence without any tag, which takes the tagger's whole output.
        masks_by_sentence = [
            None
            if fills_all_columns and all(map(sentence.is_blank, columns))
            else self._find_missing_cells(sentence)
            for sentence in batch
        ]
        indices = [index for index, masks in enumerate(masks_by_sentence) if masks != {}]
        results = list(batch)
        if indices:
            decoder = attrs.evolve(decoder, keep_arcs=any(masks_by_sentence))
            tagged_sentences = decoder.decode([batch[index] for index in indices])
            for index, tagged in zip(indices, tagged_sentences, strict=True):
                masks = masks_by_sentence[index]
                results[index] = _merge_tags(batch[index], tagged, masks) if masks else tagged
        return results

    def _find_missing_cells(self, sentence: Sentence) -> _MissingMasks:
        """`_` is also a valid value, so it counts as missing only if training makes it unlikely."""
        blank_masks = {}
        for name in self.system.predicted_tag_columns:
            if name in self.prefilled_columns:
                continue
            blank_values, cells = sentence.get_blank_values(name), sentence.column(name)
            if not blank_values.isdisjoint(cells):
                blank_masks[name] = [cell in blank_values for cell in cells]
        # A word is untagged if it is blank in a column that was never blank in training.
        required = [mask for name, mask in blank_masks.items() if not self.blank_runs.get(name)]
        is_untagged = list(map(any, zip(*required, [False] * len(sentence), strict=True)))
        missing_masks = {}
        for name, mask in blank_masks.items():
            longest_run = max(sum(run) for _, run in groupby(mask))
            are_all_blanks_missing = (
                longest_run > self.blank_runs.get(name, 0)
                or not sentence.has_column(name)
                or (all(mask) and not self._is_blank_expected(sentence, name))
            )
            if not are_all_blanks_missing:
                mask = list(map(all, zip(mask, is_untagged, strict=True)))
            if any(mask):
                missing_masks[name] = mask
        return missing_masks

    def _is_blank_expected(self, sentence: Sentence, name: str) -> bool:
        """Return whether `name` is FEATS, and every word has tags that usually have no FEATS."""
        tags = zip(sentence.column("upos"), sentence.column("xpos"), strict=True)
        return name == "feats" and self._featureless_tags.issuperset(tags)

    @cached_property
    def _featureless_tags(self) -> set[tuple[str, str]]:
        """The (UPOS, XPOS) pairs whose most frequent FEATS value is blank."""
        upos_labels, *other_label_sets = self.system.label_sets
        # Labels are in descending order of frequency, so in reverse the most frequent one wins.
        most_frequent_feats = {
            (upos, label.partition("\t")[0]): label.partition("\t")[2]
            for upos, morphology_labels in zip(upos_labels, other_label_sets[::2], strict=True)
            for label in reversed(morphology_labels)
        }
        return {pair for pair, feats in most_frequent_feats.items() if feats in ("_", "-")}


def _merge_tags(sentence: Sentence, tagged: Sentence, masks: _MissingMasks) -> Sentence:
    """Return `sentence` with its masked cells taken from `tagged`."""
    merged_columns = {
        name: tuple(
            predicted if is_missing else original
            for original, predicted, is_missing in zip(
                sentence.column(name), tagged.columns[name], mask, strict=True
            )
        )
        for name, mask in masks.items()
    }
    return attrs.evolve(sentence, columns={**sentence.columns, **merged_columns})
