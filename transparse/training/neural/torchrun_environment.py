"""The ranks that `torchrun` assigned to this process, read without importing torch."""

import os
from typing import NamedTuple


class ProcessRanks(NamedTuple):
    rank: int = 0
    world_size: int = 1
    local_rank: int = 0  # on this machine
    local_world_size: int = 1

    @property
    def is_main_process(self) -> bool:
        """Only the main process writes files and logs progress."""
        return self.rank == 0

    def divide_threads(self, threads: int) -> int:
        return max(1, threads // self.local_world_size)


def get_process_ranks() -> ProcessRanks:
    if "TORCHELASTIC_RUN_ID" not in os.environ:  # a job scheduler may also set RANK
        return ProcessRanks()
    return ProcessRanks(*(int(os.environ[name.upper()]) for name in ProcessRanks._fields))
