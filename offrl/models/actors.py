"""Policy networks for actions in [-1, 1]."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from offrl.data.spaces import Spec
from offrl.models.networks import network
from offrl.nn import Gaussian, Members, SoftBounds, SquashedGaussian
from offrl.training import Count, Positive, Widths


class SquashedActor(nn.Module):
    def __init__(
        self, members: Members, spec: Spec, hidden: Widths, least_log_std: float = -5
    ) -> None:
        super().__init__()
        self.least_log_std = least_log_std
        self.network = network(members, spec, hidden, (2, spec.num_actions), "relu")

    def forward(self, obs: Tensor) -> SquashedGaussian:
        mean, log_std = self.network(obs).unbind(-2)
        return SquashedGaussian(Gaussian(mean, log_std.clamp(self.least_log_std, 2)))


class GaussianActor(nn.Module):
    """The mean is bounded, and a sample may lie beyond the bounds."""

    def __init__(self, members: Members, spec: Spec, hidden: Widths) -> None:
        super().__init__()
        self.network = network(members, spec, hidden, (2, spec.num_actions), "leaky_relu")
        self.log_std_bounds = SoftBounds(members, spec.num_actions, -10, 1)

    def forward(self, obs: Tensor) -> Gaussian:
        mean, log_std = self.network(obs).unbind(-2)
        return Gaussian(mean.tanh(), self.log_std_bounds(log_std))


@dataclass(frozen=True)
class CloningConfig:
    hidden: Widths
    batch_size: Count
    validate_every: Count
    lr: Positive


class Perturbation(nn.Module):
    """Moves an action by at most `limit` [M, 1] in each dimension."""

    def __init__(self, members: Members, spec: Spec, hidden: Widths, limit: Tensor) -> None:
        super().__init__()
        self.limit, size = limit[..., None], spec.num_actions
        self.network = network(members, spec, hidden, size, "relu", extra_inputs=size)

    def forward(self, obs: Tensor, action: Tensor) -> Tensor:
        shift = self.network(torch.cat([obs, action], -1)).tanh()
        return (action + self.limit * shift).clamp(-1, 1)
