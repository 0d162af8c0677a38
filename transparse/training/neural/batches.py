"""Division of an epoch into batches and micro-batches.

Each micro-batch runs on its own thread, since an LSTM gains little from intra-op parallelism. The
micro-batch count is fixed, so that batches are the same on every machine, unless `torchrun` has
started more processes than that.
"""

import numpy as np

from transparse.core.batching import batch_by_length
from transparse.core.jit import Ints
from transparse.core.options import PointerOptions

TrainingBatch = list[list[int]]  # the sentence indices of each micro-batch

MICRO_BATCH_COUNT = 2
_MIN_BATCHES = 20  # per epoch; a small corpus gets smaller batches, for enough updates
# With `batch_sentences`, this bounds a micro-batch's padded size, and so its memory.
_MAX_PADDED_WORDS = 5000


def create_epoch_batches(
    lengths: Ints, options: PointerOptions, random: np.random.Generator, process_count: int = 1
) -> list[TrainingBatch]:
    """Return batches in random order. A micro-batch has sentences of similar length."""
    order = random.permutation(len(lengths))
    micro_batch_count = max(MICRO_BATCH_COUNT, process_count)
    if options.batch_sentences:
        max_words = _MAX_PADDED_WORDS
        max_sentences = -(-options.batch_sentences // micro_batch_count)
    else:
        max_words = (
            min(options.batch_words, int(lengths.sum()) // _MIN_BATCHES + 1) // micro_batch_count
        )
        max_sentences = len(lengths)
    micro_batches = [
        order[indices].tolist()
        for indices in batch_by_length(lengths[order].tolist(), max_words, max_sentences)
    ]
    micro_batches = [micro_batches[index] for index in random.permutation(len(micro_batches))]
    return [
        micro_batches[index : index + micro_batch_count]
        for index in range(0, len(micro_batches), micro_batch_count)
    ]
