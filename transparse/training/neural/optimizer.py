"""AdamW with a learning-rate schedule, gradient clipping and a moving average of the weights."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.utils import clip_grads_with_norm_, get_total_norm
from torch.optim.swa_utils import get_ema_multi_avg_fn

from transparse.core.options import PointerOptions
from transparse.models.neural.network import Network

_WARM_UP_FRACTION = 0.04  # the fraction of steps during which the learning rate rises


class AveragingOptimizer:
    def __init__(
        self, network: Network, averaged_network: Network, options: PointerOptions
    ) -> None:
        self.options = options
        self.parameters = network.get_trainable_parameters()
        self.averaged_parameters = averaged_network.get_trainable_parameters()
        transformer_parameters = list(network.tuned.parameters()) if network.tuned else []
        parser_parameters = [
            parameter
            for module in (network.encoder, *network.heads)
            for parameter in module.parameters()
        ]
        self.peak_rates = options.learning_rate, options.bert_rate
        self.optimizer = torch.optim.AdamW(
            [{"params": parser_parameters}, {"params": transformer_parameters}],
            betas=(float(options.beta1), float(options.beta2)),
            eps=options.epsilon,
            weight_decay=options.weight_decay,
            fused=True,
        )

    def compute_rate_factor(self, step: int, step_count: int, plateau_count: int) -> float:
        if self.options.schedule == "plateau":
            return self.options.decay**plateau_count
        return max(
            0.02, min(step / (_WARM_UP_FRACTION * step_count), 1, 1.5 * (1 - step / step_count))
        )

    def step(self, step: int, rate_factor: float) -> None:
        """Update the parameters. `step` counts from 1, and `rate_factor` scales the peak rates."""
        for group, peak_rate in zip(self.optimizer.param_groups, self.peak_rates, strict=True):
            group["lr"] = peak_rate * rate_factor
        gradients = [parameter.grad for parameter in self.parameters if parameter.grad is not None]
        norm = get_total_norm(gradients, foreach=True)
        if (
            norm.is_cuda or norm > self.options.clip
        ):  # reading `norm` would synchronize with the GPU
            clip_grads_with_norm_(self.parameters, self.options.clip, norm, foreach=True)
        self.optimizer.step()
        if self.options.averaging:
            decay = 1 - 1 / (1 + self.options.averaging * step)
            get_ema_multi_avg_fn(decay)(self.averaged_parameters, self.parameters, None)

    def get_state(self) -> dict[str, Tensor]:
        moments = self.optimizer.state_dict()["state"]
        return {
            f"{index}.{name}": moments[index][name] for index in moments for name in moments[index]
        }

    def load_state(self, state: dict[str, Tensor]) -> None:
        moments: dict[int, dict[str, Any]] = {}
        for key, tensor in state.items():
            index, _, name = key.partition(".")
            moments.setdefault(int(index), {})[name] = tensor
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
