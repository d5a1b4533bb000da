"""Action values for real-valued actions."""

import torch
from torch import Tensor, nn

from offrl.data.spaces import Spec
from offrl.models.networks import network
from offrl.nn import Members
from offrl.nn.layers import Activation
from offrl.training import Widths


class TwinQ(nn.Module):
    """Two critics: [M, B, D], [M, B, A] -> [M, 2, B]."""

    def __init__(
        self, members: Members, spec: Spec, hidden: Widths, layer_norm: bool = False
    ) -> None:
        super().__init__()
        activation: Activation = "normalized_relu" if layer_norm else "relu"
        self.network = network(
            members, spec, hidden, 1, activation, extra_inputs=spec.num_actions, ensemble=2
        )

    def forward(self, obs: Tensor, action: Tensor, frozen: bool = False) -> Tensor:
        """`frozen` passes gradients to the action alone, which saves a third of the work."""
        return self.network(torch.cat([obs, action], -1), frozen)[..., 0]


def squared_errors(q: Tensor, target: Tensor) -> Tensor:
    """Summed over the two critics: [M, 2, B], [M, B] -> [M, B]."""
    return (q - target[:, None]).square().sum(1)


def soft_minimum(q: Tensor) -> Tensor:
    """BCQ's blend of the lower and the higher critic: [M, 2, B] -> [M, B]."""
    return 0.75 * q.amin(1) + 0.25 * q.amax(1)


def repeat(obs: Tensor, times: int) -> Tensor:
    """Each row `times` times in a row: [M, B, D] -> [M, B * times, D]."""
    return obs[:, :, None].expand(-1, -1, times, -1).flatten(1, 2)
