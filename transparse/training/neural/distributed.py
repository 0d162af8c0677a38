"""Communication between the processes of a run. Without `torchrun`, there is one process."""

import atexit
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, distributed

from transparse.training.neural.torchrun_environment import get_process_ranks


class ProcessGroup:
    def __init__(self, device: torch.device) -> None:
        ranks = get_process_ranks()
        self.rank = ranks.rank
        self.size = ranks.world_size
        self.is_main_process = ranks.is_main_process
        if self.size > 1 and not distributed.is_initialized():
            if device.type == "cuda":
                torch.cuda.set_device(device)  # else every process also opens GPU 0
                distributed.init_process_group("cpu:gloo,cuda:nccl", device_id=device)
            else:
                distributed.init_process_group("gloo")
            # Destroy the process group only at exit. A second `init_process_group` in one
            # `torchrun` job would read stale rendezvous addresses.
            atexit.register(distributed.destroy_process_group)

    def run_on_main_process[T](self, function: Callable[[], T]) -> T:
        """Call `function` in the main process only, and broadcast its result."""
        results: list[Any] = [function() if self.is_main_process else None]
        if self.size > 1:
            distributed.broadcast_object_list(results)
        return results[0]

    def sum_across_processes(self, tensor: Tensor) -> Tensor:
        if self.size > 1:
            distributed.all_reduce(tensor)
        return tensor
