"""Computation of one batch's gradient, in parallel threads or processes."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager, nullcontext
from functools import reduce
from itertools import chain
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from transparse.core.options import PointerOptions
from transparse.models.neural.devices import limit_threads, should_use_bfloat16, use_seed
from transparse.models.neural.layers import dropout_generator
from transparse.models.neural.network import Network
from transparse.training.learner import JointTask
from transparse.training.neural.batches import MICRO_BATCH_COUNT, TrainingBatch
from transparse.training.neural.derivations import compute_corpus_derivations
from transparse.training.neural.distributed import ProcessGroup
from transparse.training.neural.loss import TeacherForcingLoss


class GradientComputer:
    """Runs the micro-batches in the threads of one process."""

    supports_sparse_gradients = True

    def __init__(
        self, task: JointTask, options: PointerOptions, network: Network, batch_words: float
    ) -> None:
        self.sentences, self.thread_count = task.sentences, task.tasks[-1].threads
        self.batch_words, self.device = batch_words, network.device
        self.derivations_by_head = compute_corpus_derivations(task, network)
        self.loss_module: nn.Module = TeacherForcingLoss(network, options.char_dropout)
        self.parameters = network.get_trainable_parameters()
        self.uses_bfloat16 = should_use_bfloat16(options.precision, self.device, options.fine_tune)
        # Fine-tuning runs the micro-batches in sequence: a transformer's dropout uses torch's
        # global generator, and its matrix products parallelize well.
        self.is_sequential = options.fine_tune or self.device.type == "cuda"
        # Sparse gradients: a micro-batch uses few rows, and zeroing the rest is slow on a CPU.
        is_sparse = self.supports_sparse_gradients and self.device.type == "cpu"
        for embedding in network.encoder.embeddings.values():
            cast(nn.Embedding, embedding).sparse = is_sparse

    def compute_gradients(
        self, batch: TrainingBatch, random: np.random.Generator, pool: Executor
    ) -> Tensor:
        """Set each parameter's `grad`, and return the loss."""
        if self.device.type == "cuda":  # on a GPU, padding costs less than a second pass
            max_lengths = [len(self.sentences[micro_batch[0]]) for micro_batch in batch]
            batch = _merge_micro_batches(batch, max_lengths)
        seeds = random.integers(2**63, size=len(batch)).tolist()
        map_function = map if self.is_sequential else pool.map
        results = map_function(self._compute_micro_batch_gradients, batch, seeds)
        losses, gradients = zip(*results, strict=True)
        for parameter, *terms in zip(self.parameters, *gradients, strict=True):
            parameter.grad = _sum_gradients(parameter, terms)
        return sum(losses[1:], losses[0])

    def _compute_micro_batch_gradients(
        self, micro_batch: list[int], seed: int
    ) -> tuple[Tensor, Sequence[Tensor]]:
        with self._compute_loss(micro_batch, seed) as loss:
            scaled_loss = loss / self.batch_words
            gradients = torch.autograd.grad(scaled_loss, self.parameters, materialize_grads=True)
            return loss.detach(), gradients

    @contextmanager
    def _compute_loss(self, micro_batch: list[int], seed: int) -> Iterator[Tensor]:
        """Yield a micro-batch's loss. The thread limit and seed also cover its backward pass."""
        device, is_sequential = self.device, self.is_sequential
        sentences = [self.sentences[index] for index in micro_batch]
        derivations_by_head = [
            [derivations[index] for index in micro_batch]
            for derivations in self.derivations_by_head
        ]
        dropout_generator.set(None if is_sequential else torch.Generator().manual_seed(seed))
        thread_count = max(1, self.thread_count // (1 if is_sequential else MICRO_BATCH_COUNT))
        with (
            limit_threads(thread_count),
            use_seed(device, seed) if is_sequential else nullcontext(),
        ):
            with torch.autocast(
                device.type, torch.bfloat16, self.uses_bfloat16, cache_enabled=False
            ):
                loss = self.loss_module(sentences, derivations_by_head, np.random.default_rng(seed))
            yield loss


class DistributedGradientComputer(GradientComputer):
    """Runs one micro-batch in each `torchrun` process."""

    supports_sparse_gradients = False  # DDP would pass them to AdamW, which needs dense gradients

    def __init__(
        self,
        task: JointTask,
        options: PointerOptions,
        network: Network,
        batch_words: float,
        process_group: ProcessGroup,
    ) -> None:
        super().__init__(task, options, network, batch_words)
        self.process_group, self.is_sequential = process_group, True
        # Some of a transformer's parameters, such as the pooler's, get no gradient.
        self.loss_module = DistributedDataParallel(
            self.loss_module, find_unused_parameters=options.fine_tune, gradient_as_bucket_view=True
        )

    def compute_gradients(
        self, batch: TrainingBatch, random: np.random.Generator, pool: Executor
    ) -> Tensor:
        process_group, seeds = self.process_group, random.integers(2**63, size=len(batch)).tolist()
        # An epoch's last batch may have too few micro-batches, but every process must join the
        # all-reduce. A surplus process repeats a micro-batch with weight 0.
        index, contributes = process_group.rank % len(batch), process_group.rank < len(batch)
        self.loss_module.zero_grad()
        with self._compute_loss(batch[index], seeds[index]) as loss:
            scale = contributes * process_group.size  # DDP averages, and the sum is needed
            (loss / self.batch_words * scale).backward()
        for parameter in self.parameters:
            if parameter.grad is None:
                parameter.grad = torch.zeros_like(parameter)
        return process_group.sum_across_processes(loss.detach() * contributes)


def _sum_gradients(parameter: Tensor, gradients: list[Tensor]) -> Tensor:
    """Return the dense sum. It may reuse the memory of `parameter.grad` or of `gradients[0]`."""
    first, *others = gradients
    if first.is_sparse:
        total = torch.zeros_like(parameter) if parameter.grad is None else parameter.grad.zero_()
        others = [gradient.coalesce() for gradient in gradients]
    else:  # an LSTM's two biases may receive the same gradient tensor
        total = first.clone() if first.ndim == 1 else first.contiguous()
    return reduce(Tensor.add_, others, total)


def _merge_micro_batches(batch: TrainingBatch, max_lengths: list[int]) -> TrainingBatch:
    """Merge the micro-batches, unless a very long sentence would cause too much padding."""
    merged = list(chain(*batch))
    return [merged] if len(merged) * max(max_lengths) ** 2 < 2**23 else batch
