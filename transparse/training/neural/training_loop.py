"""The epoch loop: early stopping, time limit, checkpoints, and selection of the best epoch."""

import copy
import hashlib
import json
import math
import time
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from transparse.core.errors import TrainingError
from transparse.core.learning_curve import CurvePoint, LearningCurve
from transparse.core.options import PointerOptions, get_persisted_options
from transparse.core.progress import ProgressCallback, format_duration
from transparse.core.signatures import compute_signature
from transparse.models.neural.network import Network
from transparse.models.neural.scorer import NeuralScorer
from transparse.models.neural.transformer_properties import DEFAULT_PROPERTIES
from transparse.training.learner import JointTask, Learned
from transparse.training.neural import checkpoint
from transparse.training.neural.batches import (
    MICRO_BATCH_COUNT,
    TrainingBatch,
    create_epoch_batches,
)
from transparse.training.neural.checkpoint import Checkpoint
from transparse.training.neural.checkpoint_header import CheckpointHeader
from transparse.training.neural.distributed import ProcessGroup
from transparse.training.neural.embedding_cache import EmbeddingCache
from transparse.training.neural.gradients import DistributedGradientComputer, GradientComputer
from transparse.training.neural.history import EpochRecord, TrainingHistory
from transparse.training.neural.optimizer import AveragingOptimizer

_DIVERGED_LOSS = 1000  # per word; uniform guessing gives under 20
_ADJUSTABLE_OPTIONS = ("epochs", "patience", "beam")  # these may differ when a run is resumed


class TrainingLoop:
    def __init__(
        self,
        joint_task: JointTask,
        options: PointerOptions,
        network: Network,
        recorded_options: dict[str, str],
    ) -> None:
        self.joint_task, self.options, self.network = joint_task, options, network
        self.task = task = joint_task.tasks[-1]  # its metric selects the best epoch
        self.recorded_options = recorded_options
        self.process_group = process_group = ProcessGroup(network.device)
        self.deadline = time.monotonic() + (60 * options.max_minutes or math.inf)
        self.lengths = np.array(list(map(len, joint_task.sentences)), np.int32)
        self.steps_per_epoch = len(self.create_batches(np.random.default_rng(0)))
        self.history = TrainingHistory(task.system.metric, [])
        self.run_signature = self._compute_run_signature()
        invariants = _get_invariants(self._build_header())
        if process_group.run_on_main_process(lambda: invariants) != invariants:
            raise TrainingError(
                f"process {process_group.rank} has other data or options than process 0"
            )
        saved_checkpoint = process_group.run_on_main_process(self._load_resumed_checkpoint)

        if network.transformer and not network.tuned:
            network.context_encoder = EmbeddingCache(network.transformer, joint_task, options)
        # The moving average of the weights generalizes better, so it is evaluated and saved.
        self.averaged_network = _copy_for_evaluation(network, shares_weights=not options.averaging)
        arguments = joint_task, options, network, self.lengths.sum() / self.steps_per_epoch
        self.gradient_computer = (
            DistributedGradientComputer(*arguments, process_group)
            if process_group.size > 1
            else GradientComputer(*arguments)
        )
        self.optimizer = AveragingOptimizer(network, self.averaged_network, options)
        self.best: tuple[EpochRecord, dict[str, Tensor]] | None = None
        if saved_checkpoint:
            self.resume(saved_checkpoint)
        elif options.resume:
            task.progress.log_message(f"There is no {options.checkpoint} yet: starting a new run.")

    def train(self) -> list[Learned]:
        task, options, history = self.task, self.options, self.history
        weight_count = sum(tensor.numel() for tensor in self.network.parameters())
        device_description = (
            f"{self.process_group.size} processes"
            if self.process_group.size > 1
            else self.network.device
        )
        task.progress.log_message(
            f"The network has {weight_count:,} weights. Training on {device_description} in "
            f"{'bfloat16' if self.gradient_computer.uses_bfloat16 else 'float32'}, "
            f"for up to {options.epochs} epochs of {self.steps_per_epoch:,} batches."
        )
        step_count = max(0, options.epochs - len(history.epochs)) * self.steps_per_epoch
        was_interrupted, is_complete, resumed_epoch_count = False, True, len(history.epochs)
        try:
            with (
                ThreadPoolExecutor(min(task.threads, MICRO_BATCH_COUNT)) as pool,
                task.progress.track("Training", step_count) as advance,
            ):
                while is_complete and not self.is_finished():
                    is_complete = self.run_epoch(pool, advance)
                    if self.is_past_deadline():  # it may have passed in the epoch's last batch
                        break
        except KeyboardInterrupt:
            if not self.best:
                raise
            was_interrupted = True
        is_finished = is_complete and self.is_finished()
        if not is_finished:
            task.progress.log_message(
                "Interrupted." if was_interrupted else "Reached --max-minutes."
            )
            is_first_epoch = len(history.epochs) == resumed_epoch_count + 1
            if options.checkpoint and is_first_epoch and not is_complete:
                task.progress.log_message("No epoch was completed; resuming needs at least one.")
        elif len(history.epochs) < options.epochs:
            task.progress.log_message(
                f"Stopped: no improvement on dev in {options.patience} epochs."
            )
        return self.create_result(is_finished, was_interrupted)

    def is_finished(self) -> bool:
        options, history = self.options, self.history
        return len(history.epochs) >= options.epochs or history.should_stop_early(options.patience)

    def is_past_deadline(self) -> bool:
        """Whether any process is past it, since all must stop at the same step."""
        is_expired = torch.tensor(int(time.monotonic() > self.deadline))
        return bool(self.process_group.sum_across_processes(is_expired))

    def create_result(self, is_finished: bool, was_interrupted: bool) -> list[Learned]:
        assert self.best
        epoch, weights = self.best
        self.task.progress.log_message(f"Kept epoch {epoch.epoch}.")
        self.averaged_network.load_state_dict(weights)
        self.averaged_network.context_encoder = self.averaged_network.transformer
        statistics = {"epochs": len(self.history.epochs), "kept_epoch": epoch.epoch}
        statistics["finished"] = int(is_finished)
        scorers = NeuralScorer.create_for_heads(self.averaged_network)
        curves = map(self._create_learning_curve, range(len(scorers)))
        return [
            Learned(scorer, scores, statistics, self.recorded_options, was_interrupted, curve)
            for scorer, scores, curve in zip(
                scorers, [*epoch.earlier_stages, epoch.dev], curves, strict=True
            )
        ]

    def _create_learning_curve(self, stage_index: int) -> LearningCurve:
        """The stages have one loss, which is recorded with the last."""
        task, points = self.joint_task.tasks[stage_index], []
        for epoch in self.history.epochs:
            score = [*epoch.earlier_stages, epoch.dev][stage_index][task.system.metric]
            loss = round(epoch.loss, 4) if task is self.task else None
            points.append(CurvePoint(epoch.epoch, score, loss))
        return LearningCurve("epoch", points)

    def create_batches(self, random: np.random.Generator) -> list[TrainingBatch]:
        return create_epoch_batches(self.lengths, self.options, random, self.process_group.size)

    def run_epoch(self, pool: Executor, advance: ProgressCallback) -> bool:
        """Train on the corpus once or until the deadline. Return whether the epoch completed."""
        options, start_time = self.options, time.monotonic()
        epoch_number = len(self.history.epochs) + 1
        random = np.random.default_rng([self.task.seed, epoch_number])  # no generator state to save
        first_step = (epoch_number - 1) * self.steps_per_epoch + 1
        step_count = options.epochs * self.steps_per_epoch
        plateau_count = self.history.count_plateaus(options.plateau)
        loss, word_count, rate_factor = torch.zeros((), device=self.network.device), 0, 0.0
        for step, batch in enumerate(self.create_batches(random), first_step):
            loss += self.gradient_computer.compute_gradients(batch, random, pool)
            word_count += sum(int(self.lengths[indices].sum()) for indices in batch)
            rate_factor = self.optimizer.compute_rate_factor(step, step_count, plateau_count)
            self.optimizer.step(step, rate_factor)
            advance(1)
            if self.is_past_deadline():
                break
            # Reading the loss synchronizes with the GPU, so it is checked every 20 steps.
            if step % 20 == 0 and not loss < _DIVERGED_LOSS * word_count:
                break
        parameters = self.network.get_trainable_parameters()
        are_finite = all(parameter.isfinite().all() for parameter in parameters)
        if not (are_finite and loss < _DIVERGED_LOSS * word_count):
            raise TrainingError(
                f"the loss diverged in epoch {epoch_number}; try a lower --learning-rate"
            )
        scorers = NeuralScorer.create_for_heads(self.averaged_network)
        *earlier_scores, scores = self.process_group.run_on_main_process(
            lambda: self.joint_task.score_on_dev(scorers, 1)  # with beam 1, for speed
        )
        rate, seconds = rate_factor * options.learning_rate, round(time.monotonic() - start_time, 2)
        epoch = EpochRecord(
            epoch_number,
            loss.item() / word_count,
            rate,
            seconds,
            scores,
            word_count,
            earlier_scores,
        )
        is_complete = word_count == self.lengths.sum()
        self.record_epoch(epoch, is_complete)
        return is_complete

    def record_epoch(self, epoch: EpochRecord, is_complete: bool) -> None:
        options, history = self.options, self.history
        history.epochs.append(epoch)
        if history.best is epoch:
            weights = self.averaged_network.state_dict()
            self.best = epoch, {name: tensor.clone() for name, tensor in weights.items()}
        if options.checkpoint and is_complete and self.process_group.is_main_process:
            checkpoint.save_checkpoint(options.checkpoint, self.create_checkpoint())
        if options.log and self.process_group.is_main_process:
            history.write_log(options.log)
        dev_scores = ", ".join(
            f"{task.system.metric} {scores[task.system.metric]:.2f}"
            for task, scores in zip(
                self.joint_task.tasks, [*epoch.earlier_stages, epoch.dev], strict=True
            )
        )
        self.task.progress.log_message(
            f"Epoch {epoch.epoch} of {options.epochs}{'' if is_complete else ', in part'}: "
            f"loss {epoch.loss:.3f}, dev {dev_scores}, {format_duration(epoch.seconds)}"
        )

    def create_checkpoint(self) -> Checkpoint:
        assert self.best
        tensors = {"network": self.network.state_dict(), "moments": self.optimizer.get_state()}
        tensors["best"] = self.best[1]
        if self.options.averaging:
            tensors["average"] = self.averaged_network.state_dict()
        return Checkpoint(self._build_header(), tensors)

    def _build_header(self) -> CheckpointHeader:
        task, transformer = self.task, self.network.transformer
        arguments = {"seed": task.seed, **task.train_arguments}
        arguments |= self._get_persisted_options()
        return CheckpointHeader(
            self.run_signature,
            arguments,
            task.system.normalization,
            transformer.properties if transformer else DEFAULT_PROPERTIES,
            self.history.epochs,
            self.is_finished(),
        )

    def _get_persisted_options(self) -> dict[str, Any]:
        all_options = [*(task.system.options for task in self.joint_task.tasks), self.options]
        return reduce(dict.__or__, map(get_persisted_options, all_options))

    def resume(self, saved_checkpoint: Checkpoint) -> None:
        self.network.load_state_dict(saved_checkpoint.tensors["network"])
        if self.options.averaging:
            self.averaged_network.load_state_dict(saved_checkpoint.tensors["average"])
        self.optimizer.load_state(saved_checkpoint.tensors["moments"])
        self.history.epochs.extend(saved_checkpoint.header.epochs)
        self.best = self.history.best, saved_checkpoint.tensors["best"]
        self.task.progress.log_message(
            f"Resuming after epoch {len(saved_checkpoint.header.epochs)}."
        )

    def _load_resumed_checkpoint(self) -> Checkpoint | None:
        path = self.options.checkpoint
        is_resumed = self.options.resume and Path(path).exists()
        return checkpoint.load_checkpoint(path, self.run_signature) if is_resumed else None

    def _compute_run_signature(self) -> dict[str, Any]:
        """Return what a resumed run must match. Checkpoints store these keys and digests."""
        task, vectors, transformer = self.joint_task, self.network.vectors, self.network.transformer
        options = self._get_persisted_options() | {"seed": self.task.seed}
        columns = [[sentence.column(name) for name in task.columns] for sentence in task.sentences]
        gold = np.concatenate([gold.ravel() for stage in task.tasks for gold in stage.gold])
        corpus = columns, *(stage.system.labels for stage in task.tasks)
        return {name: options[name] for name in options if name not in _ADJUSTABLE_OPTIONS} | {
            "columns": list(task.columns),
            "the training corpus": _compute_array_signature(corpus, gold),
            "the dev corpus": compute_signature([dict(sentence.columns) for sentence in task.dev]),
            "vectors": vectors and _compute_array_signature(vectors.words, vectors.table.numpy()),
            "bert": transformer and transformer.source.revision,
        }


def _get_invariants(header: CheckpointHeader) -> tuple[object, ...]:
    """Return the values that all processes of a run must agree on."""
    return header.setting, header.normalization, header.transformer_properties


def _compute_array_signature(value: object, array: NDArray[Any]) -> str:
    """Like `compute_signature(value)`, with the bytes of `array` appended to the hashed data."""
    digest = hashlib.sha256(json.dumps(value).encode())
    digest.update(array.data)
    return digest.hexdigest()


def _copy_for_evaluation(network: Network, shares_weights: bool) -> Network:
    """Return a copy for evaluation, which shares every object that training does not modify."""
    shared: list[object] = [network.vocabulary, network.vectors]
    shared += [head.system for head in network.heads]
    if transformer := network.transformer:
        shared += (
            [transformer.subword_tokenizer]
            if network.tuned
            else [transformer, network.context_encoder]
        )
    shared += network.parameters() if shares_weights else []
    network_copy = copy.deepcopy(network, {id(value): value for value in shared})
    return network_copy.to(network.device).eval()  # `to` makes each LSTM's weights contiguous again
