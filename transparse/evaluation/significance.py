"""Confidence intervals and p-values. Sentences are resampled, as their errors are correlated.

`SentenceCounts` has one row per sentence: (2 * correct arcs, gold + predicted arcs). The ratio of
the column sums is F1, which for trees is the attachment score.
"""

import numpy as np
from numpy.typing import NDArray

SentenceCounts = NDArray[np.int64]

_SAMPLE_COUNT = 10_000
_MAX_BATCH_ELEMENTS = 2_000_000  # of the samples that are drawn at once


def compute_f1(counts: SentenceCounts) -> NDArray[np.float64]:
    return 100 * counts[..., 0] / np.maximum(counts[..., 1], 1)


def compute_confidence_interval(counts: SentenceCounts) -> tuple[float, float]:
    """Return the 95% percentile bootstrap interval of F1."""
    # Sentences with equal counts are sampled as one category, so the cost does not grow with the
    # corpus.
    unique_rows, frequencies = np.unique(counts, axis=0, return_counts=True)
    generator = np.random.default_rng(0)
    samples = [
        generator.multinomial(len(counts), frequencies / len(counts), batch_size) @ unique_rows
        for batch_size in _get_batch_sizes(unique_rows)
    ]
    low, high = np.percentile(compute_f1(np.concatenate(samples)), [2.5, 97.5])
    return float(low), float(high)


def compute_p_value(first: SentenceCounts, second: SentenceCounts) -> float:
    """Return how often randomly swapping the outputs per sentence gives as large a difference."""
    unique_rows, frequencies = np.unique(second - first, axis=0, return_counts=True)
    generator, totals = np.random.default_rng(0), (first.sum(0), second.sum(0))
    swapped_counts = np.concatenate(
        [
            generator.binomial(frequencies, 0.5, (batch_size, len(frequencies))) @ unique_rows
            for batch_size in _get_batch_sizes(unique_rows)
        ]
    )
    differences = abs(
        compute_f1(totals[0] + swapped_counts) - compute_f1(totals[1] - swapped_counts)
    )
    observed = abs(compute_f1(totals[0]) - compute_f1(totals[1]))
    return (1 + int((differences >= observed - 1e-9).sum())) / (1 + _SAMPLE_COUNT)


def _get_batch_sizes(unique_rows: SentenceCounts) -> list[int]:
    """Split `_SAMPLE_COUNT` into batches of about `_MAX_BATCH_ELEMENTS` array elements."""
    batch_size = 1 + _MAX_BATCH_ELEMENTS // len(unique_rows)
    return [min(batch_size, _SAMPLE_COUNT - start) for start in range(0, _SAMPLE_COUNT, batch_size)]
