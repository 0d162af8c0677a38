"""The decoder, which runs any transition system with any scorer.

A parse passes through `batch_decoder.BatchDecoder.decode`, `beam_search.BeamSearch.run` and
`BeamSearch.run_search_loop`. `kernel_fusion` compiles that loop into one kernel if the scorer
allows it, and `beam_kernels` has the array operations that it calls.
"""

from transparse.decoding.beam_search import BeamSearch, decode_batch
from transparse.decoding.oracle import (
    GoldStep,
    follow_oracle,
    iterate_oracle_batches,
    pack_gold,
    replay_oracle,
)

__all__ = [
    "BeamSearch",
    "GoldStep",
    "decode_batch",
    "follow_oracle",
    "iterate_oracle_batches",
    "pack_gold",
    "replay_oracle",
]
