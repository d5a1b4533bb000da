"""Networks that hold one set of weights per member and apply them in one batched product."""

import copy
import math
from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from offrl.nn.members import Members


def per_member(value: Tensor, like: Tensor) -> Tensor:
    """View one number per member so that it broadcasts over `like`."""
    return value.view(-1, *[1] * (like.ndim - 1))


class Linear(nn.Module):
    """[M, B, inputs] -> [M, B, outputs], with weights of variance 1 / inputs."""

    def __init__(self, members: Members, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(members.initial_weights.normal(inputs, outputs) / inputs**0.5)
        self.bias = nn.Parameter(members.full(0, 1, outputs))

    def forward(self, x: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, x, self.weight)


class MLP(nn.Module):
    """[M, B, inputs] -> [M, B, *outputs], with SELU after each hidden layer."""

    def __init__(
        self, members: Members, inputs: int, hidden: Sequence[int], outputs: int | tuple[int, ...]
    ) -> None:
        super().__init__()
        self.outputs = (outputs,) if isinstance(outputs, int) else outputs
        sizes = list(pairwise([inputs, *hidden, math.prod(self.outputs)]))
        self.hidden = nn.ModuleList(Linear(members, *size) for size in sizes[:-1])
        self.last = Linear(members, *sizes[-1])

    def features(self, x: Tensor) -> Tensor:
        for layer in self.hidden:
            x = torch.selu_(layer(x))
        return x

    def forward(self, x: Tensor) -> Tensor:
        return self.last(self.features(x)).unflatten(-1, self.outputs)


class Target(nn.Module):
    """A copy of a network that takes no gradient. The loop overwrites it every `period` updates."""

    def __init__(self, original: nn.Module, period: int) -> None:
        super().__init__()
        self.period = period
        self.network = copy.deepcopy(original).requires_grad_(False)
        self.pairs = list(zip(self.network.parameters(), original.parameters(), strict=True))

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.network(*inputs)

    @torch.no_grad()
    def overwrite(self) -> None:
        for own, original in self.pairs:
            own.copy_(original)


class Scaler(nn.Module):
    """Standardises [M, B, D] with each member's own statistics. Starts as the identity."""

    mean: Tensor
    spread: Tensor

    def __init__(self, members: Members, size: int) -> None:
        super().__init__()
        self.register_buffer("mean", members.full(0, 1, size))
        self.register_buffer("spread", members.full(1, 1, size))

    def forward(self, x: Tensor) -> Tensor:
        return (x - self.mean) / self.spread
